//! Rewrites for the options that zone plugins had in old releases.

use coreplan_syntax::{Edit, Node, Tree};

use crate::go;
use crate::plugins::rewrites::without_options;
use crate::release::Direction;

pub fn upstream(tree: &Tree, directive: &Node, direction: Direction) -> Result<Vec<Edit>, String> {
    let is_upstream = |option: &Node| option.name() == "upstream";
    match direction {
        Direction::OutOf => Ok(without_options(tree, directive, is_upstream)),
        // There, `auto` takes the option only with the addresses of servers.
        Direction::Into
            if directive.name() == "auto" || directive.children().iter().any(is_upstream) =>
        {
            Ok(Vec::new())
        }
        Direction::Into => Ok(tree.append_inside(directive, "upstream")),
    }
}

pub fn no_reload(tree: &Tree, directive: &Node, direction: Direction) -> Result<Vec<Edit>, String> {
    let old = directive
        .children()
        .iter()
        .filter(|option| direction == Direction::OutOf && option.name() == "no_reload");
    Ok(old.map(|option| tree.replace(option, "reload 0")).collect())
}

pub fn reload(tree: &Tree, directive: &Node, direction: Direction) -> Result<Vec<Edit>, String> {
    let new = directive
        .children()
        .iter()
        .filter(|option| direction == Direction::OutOf && option.name() == "reload");
    new.map(|option| {
        match option
            .arguments()
            .first()
            .and_then(|word| go::duration(&word.text))
        {
            Some(0) => Ok(tree.replace(option, "no_reload")),
            _ => Err(
                "that release cannot set how often zone files are read again; remove `reload`"
                    .into(),
            ),
        }
    })
    .collect()
}

/// The seconds after `directory` become `reload`, unless the directive has said already how to reload.
pub fn scan_interval(tree: &Tree, auto: &Node, direction: Direction) -> Result<Vec<Edit>, String> {
    let has_reload = auto
        .children()
        .iter()
        .any(|option| matches!(option.name(), "reload" | "no_reload"));
    let mut edits = Vec::new();
    for option in auto
        .children()
        .iter()
        .filter(|child| direction == Direction::OutOf && child.name() == "directory")
    {
        let [_, _, template, seconds] = option.arguments() else {
            continue;
        };
        let interval = go::int(&seconds.text)
            .ok_or("the interval after `directory` is not a number; use `reload`")?;
        edits.push(Edit::delete(template.range.end..seconds.range.end));
        edits.extend(
            (!has_reload)
                .then(|| tree.insert_after(option, &format!("reload {}s", interval.max(1)))),
        );
    }
    Ok(edits)
}
