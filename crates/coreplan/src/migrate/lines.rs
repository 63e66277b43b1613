//! Directives as text that can be put elsewhere, comments included.

use std::ops::Range;

use coreplan_syntax::edit::{indentation, line_end, line_start};
use coreplan_syntax::{Edit, Node, Tree};

/// A node with the comment lines above it and the comment after it.
pub(super) fn with_comments(tree: &Tree, node: &Node) -> Range<usize> {
    let content = tree.content();
    let mut start = node.range.start;
    let end = line_end(content, node.range.end);
    while let line = line_start(content, start)
        && content[line..start].trim().is_empty()
        && content[..line].ends_with('\n')
        && let above = line_start(content, line - 1)
        && content[above..line].trim_start().starts_with('#')
    {
        start = above + indentation(content, above).len();
    }
    start..if content[node.range.end..end].trim_start().starts_with('#') {
        end
    } else {
        node.range.end
    }
}

/// The lines of `range`, one level deep, in the form that [`Tree::insert_after`] takes.
pub(super) fn copy(tree: &Tree, range: Range<usize>) -> String {
    let margin = indentation(tree.content(), range.start);
    let step = tree.indent_step();
    let line = |line: &str| {
        let inner = line.strip_prefix(margin).unwrap_or(line);
        let words = inner.trim_start_matches(step);
        format!(
            "{}{words}\n",
            "\t".repeat(1 + (inner.len() - words.len()) / step.len())
        )
    };
    tree.content()[range].lines().map(line).collect()
}

/// Removes a node with its comments.
pub(super) fn cut(tree: &Tree, node: &Node) -> Edit {
    tree.remove(&Node {
        words: Vec::new(),
        body: None,
        range: with_comments(tree, node),
    })
}
