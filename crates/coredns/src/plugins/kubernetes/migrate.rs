//! Rewrites of the directive for another release.

use coreplan_syntax::{Edit, Node, Tree};

use crate::plugins::rewrites::without_options;
use crate::release::Direction;

type Edits = Result<Vec<Edit>, String>;

fn options<'a>(node: &'a Node, name: &'a str) -> impl Iterator<Item = &'a Node> {
    node.children()
        .iter()
        .filter(move |option| option.name() == name)
}

/// Earlier releases have to be told to follow ExternalName Services.
pub fn upstream(tree: &Tree, node: &Node, direction: Direction) -> Edits {
    let is_needed = direction == Direction::OutOf && options(node, "upstream").next().is_none();
    Ok(if is_needed {
        tree.append_inside(node, "upstream")
    } else {
        Vec::new()
    })
}

/// Neither side takes the other's form, and no answer depends on it.
pub fn resync_period(tree: &Tree, node: &Node, _: Direction) -> Edits {
    Ok(without_options(tree, node, |option| {
        option.name() == "resyncperiod"
    }))
}

/// On the way down, the others would come into use.
pub fn first_endpoint(_: &Tree, node: &Node, _: Direction) -> Edits {
    let others = |option: &Node| match option.arguments() {
        [first, .., last] => Some(Edit::delete(first.range.end..last.range.end)),
        _ => None,
    };
    Ok(options(node, "endpoint").filter_map(others).collect())
}
