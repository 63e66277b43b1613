//! Rewrites for the options that zone plugins had in old releases.

use coreplan_syntax::{Edit, Node, Tree};

use crate::go;
use crate::release::Direction;

/// Takes out the options that `is_gone` picks, and the braces too if nothing is left in them.
pub fn without_options(tree: &Tree, directive: &Node, is_gone: impl Fn(&Node) -> bool) -> Vec<Edit> {
    let gone: Vec<&Node> = directive.children().iter().filter(|option| is_gone(option)).collect();
    let body = directive.words.last().map_or(directive.range.start, |last| last.range.end)..directive.range.end;
    if !gone.is_empty() && gone.len() == directive.children().len() && !tree.content()[body.clone()].contains('#') {
        return vec![Edit::delete(body)];
    }
    gone.into_iter().map(|option| tree.remove(option)).collect()
}

pub fn upstream(tree: &Tree, directive: &Node, direction: Direction) -> Result<Vec<Edit>, String> {
    let is_upstream = |option: &Node| option.name() == "upstream";
    match direction {
        Direction::OutOf => Ok(without_options(tree, directive, is_upstream)),
        // There, `auto` takes the option only with the addresses of servers.
        Direction::Into if directive.name() == "auto" || directive.children().iter().any(is_upstream) => Ok(Vec::new()),
        Direction::Into => Ok(tree.append_inside(directive, "upstream")),
    }
}

pub fn no_reload(tree: &Tree, directive: &Node, direction: Direction) -> Result<Vec<Edit>, String> {
    let old =
        directive.children().iter().filter(|option| direction == Direction::OutOf && option.name() == "no_reload");
    Ok(old.map(|option| tree.replace(option, "reload 0")).collect())
}

pub fn reload(tree: &Tree, directive: &Node, direction: Direction) -> Result<Vec<Edit>, String> {
    let new = directive.children().iter().filter(|option| direction == Direction::OutOf && option.name() == "reload");
    new.map(|option| match option.arguments().first().and_then(|word| go::duration(&word.text)) {
        Some(0) => Ok(tree.replace(option, "no_reload")),
        _ => Err("that release cannot set how often zone files are read again; remove `reload`".into()),
    })
    .collect()
}
