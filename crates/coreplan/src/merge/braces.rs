//! Braces that stood on one line, or were empty, before a merge put lines between them.
//!
//! The merged text itself tells `--remove` how they stood. A `}` that was pushed off its line keeps the space before
//! it, and empty braces on two lines get a blank line at their end.

use std::ops::Range;

use coreplan_analysis::{Loaded, SourceEdit};
use coreplan_syntax::edit::{indentation, line_end, line_ending, line_start};
use coreplan_syntax::{Edit, SourceId};

use super::plan::{Phase, Target};

fn braces(target: Target) -> Option<(usize, usize)> {
    let body = target.node.body.as_ref()?;
    Some((body.open.as_ref()?.end, body.close.as_ref()?.start))
}

/// Gives `lines` to a directive that has no options.
pub(super) fn fill(target: Target, lines: &str) -> Vec<Edit> {
    let content = target.tree.content();
    let mut edits = target.tree.append_inside(target.node, lines);
    let apart = braces(target).filter(|(open, close)| content[*open..*close].contains('\n'));
    edits.extend(
        apart.map(|(_, close)| Edit::insert(line_start(content, close), line_ending(content))),
    );
    edits
}

/// The blank line above the `}`.
pub(super) fn spare_line(target: Target) -> Option<Range<usize>> {
    let content = target.tree.content();
    let ending = line_ending(content);
    let end = line_start(content, braces(target)?.1);
    let above = content[..end]
        .strip_suffix(ending)
        .filter(|above| above.ends_with('\n'))?;
    Some(above.len()..end).filter(|line| line.start > target.node.range.start)
}

pub(super) fn were_empty(target: Target) -> bool {
    let content = target.tree.content();
    let is_pushed = |(open, close)| is_pushed_off(content, open, line_start(content, close));
    braces(target).is_some_and(is_pushed) || spare_line(target).is_some()
}

/// Whether the line that starts at `start` is a `}` that stands one space deeper than the line that holds `home`.
fn is_pushed_off(content: &str, home: usize, start: usize) -> bool {
    content[start..]
        .strip_prefix(indentation(content, home))
        .is_some_and(|rest| rest.starts_with(" }"))
}

/// Removes `target`. If it follows a `{`, the next line's words take its place.
pub(super) fn removal(target: Target) -> Edit {
    let content = target.tree.content();
    let range = &target.node.range;
    let end = line_end(content, range.end);
    let ends_line = content[range.end..end]
        .trim_start()
        .chars()
        .next()
        .is_none_or(|next| next == '#');
    match content[end..].find('\n') {
        Some(newline)
            if ends_line
                && content[..range.start]
                    .trim_end_matches([' ', '\t'])
                    .ends_with('{') =>
        {
            Edit::delete(range.start..end + newline + 1)
        }
        _ => target.tree.remove(target.node),
    }
}

/// `edits`, with each run of removals widened over the white space that had only made room for its lines.
pub(super) fn close_up(
    loaded: &Loaded,
    mut edits: Vec<SourceEdit>,
    phase: Phase,
) -> Vec<SourceEdit> {
    edits.sort_by_key(|(source, edit)| (*source, edit.range.start, edit.range.end));
    edits.dedup();
    edits.dedup_by(|(source, next): &mut (SourceId, Edit), (same, run)| {
        let joins = source == same
            && run.range.end == next.range.start
            && run.text.is_empty()
            && next.text.is_empty();
        run.range.end = if joins { next.range.end } else { run.range.end };
        joins
    });
    for (source, edit) in edits.iter_mut().filter(|(_, edit)| edit.text.is_empty()) {
        let content = loaded.tree(*source).content();
        let range = &mut edit.range;
        if !content[..range.end].ends_with('\n') {
            continue;
        }
        if line_start(content, range.start) < range.start {
            range.end += indentation(content, range.end).len();
        } else if phase == Phase::Undo && content[..range.start].ends_with('\n') {
            let above = line_start(content, range.start - 1);
            let words = &content[above..line_end(content, above)];
            if !words.trim().is_empty()
                && !words.contains('#')
                && is_pushed_off(content, above, range.end)
            {
                *range = above + words.len()..range.end + indentation(content, above).len();
            }
        }
    }
    edits
}
