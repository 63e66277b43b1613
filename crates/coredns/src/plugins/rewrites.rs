//! Rewrites that the migrations of several plugins share.

use coreplan_syntax::{Edit, Node, Tree};

use crate::release::Direction;

type Edits = Result<Vec<Edit>, String>;

/// Takes out the options that `is_gone` picks, and the braces too if nothing is left in them.
pub fn without_options(
    tree: &Tree,
    directive: &Node,
    is_gone: impl Fn(&Node) -> bool,
) -> Vec<Edit> {
    let gone: Vec<&Node> = directive
        .children()
        .iter()
        .filter(|option| is_gone(option))
        .collect();
    let body = directive
        .words
        .last()
        .map_or(directive.range.start, |last| last.range.end)..directive.range.end;
    if !gone.is_empty()
        && gone.len() == directive.children().len()
        && !tree.content()[body.clone()].contains('#')
    {
        return vec![Edit::delete(body)];
    }
    gone.into_iter().map(|option| tree.remove(option)).collect()
}

/// Deletes what follows the directive's first so many words, on the way to a release that no longer skips it.
fn cut_after(directive: &Node, words: usize, direction: Direction) -> Edits {
    let rest = directive.words[words - 1].range.end..directive.range.end;
    Ok(Vec::from_iter(
        (direction == Direction::Into && !rest.is_empty()).then(|| Edit::delete(rest)),
    ))
}

pub fn keep_name(_: &Tree, directive: &Node, direction: Direction) -> Edits {
    cut_after(directive, 1, direction)
}

pub fn drop_sub_block(_: &Tree, directive: &Node, direction: Direction) -> Edits {
    cut_after(directive, directive.words.len(), direction)
}

/// Keeps what several `except` lines mean: once only the last counted, and now all do.
pub fn except_lines(tree: &Tree, directive: &Node, direction: Direction) -> Edits {
    let lines: Vec<&Node> = directive
        .children()
        .iter()
        .filter(|line| line.name() == "except")
        .collect();
    let Some((last, earlier)) = lines.split_last().filter(|_| lines.len() > 1) else {
        return Ok(Vec::new());
    };
    let zones: Vec<&str> = earlier
        .iter()
        .flat_map(|line| line.arguments())
        .map(|word| &tree.content()[word.range.clone()])
        .collect();
    let joined = (direction == Direction::OutOf).then(|| tree.append_words(last, &zones.join(" ")));
    Ok(earlier
        .iter()
        .map(|line| tree.remove(line))
        .chain(joined)
        .collect())
}
