//! Rewrites of the directive for another release.

use coreplan_syntax::{Edit, Node, Tree};

use crate::release::Direction;

type Edits = Result<Vec<Edit>, String>;

fn options<'a>(node: &'a Node, name: &'a str) -> impl Iterator<Item = &'a Node> {
    node.children().iter().filter(move |option| option.name() == name)
}

/// Earlier releases have to be told to follow ExternalName Services.
pub fn upstream(tree: &Tree, node: &Node, direction: Direction) -> Edits {
    let is_needed = direction == Direction::OutOf && options(node, "upstream").next().is_none();
    Ok(if is_needed { tree.append_inside(node, "upstream") } else { Vec::new() })
}

/// Neither side takes the other's form, and no answer depends on it.
pub fn resync_period(tree: &Tree, node: &Node, _: Direction) -> Edits {
    Ok(options(node, "resyncperiod").map(|option| tree.remove(option)).collect())
}

/// The last `transfer` option is the one that counts. It becomes a directive for the same zones.
pub fn transfer(tree: &Tree, node: &Node, direction: Direction) -> Edits {
    let Some(last) = options(node, "transfer").last().filter(|_| direction == Direction::Into) else {
        return Ok(Vec::new());
    };
    let written = |node: &Node| {
        let words = node.arguments().iter().map(|word| format!(" {}", &tree.content()[word.range.clone()]));
        words.collect::<String>()
    };
    let mut edits: Vec<Edit> = options(node, "transfer").map(|option| tree.remove(option)).collect();
    if last.arguments().len() > 1 {
        let directive = format!("transfer{} {{\n\t{}\n}}", written(node), written(last).trim_start());
        edits.push(tree.insert_after(node, &directive));
    }
    Ok(edits)
}
