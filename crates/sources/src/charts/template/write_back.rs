//! Carries edits from rendered text back to the template's literal text, or to the value that was printed.
//!
//! An edit is cut into the runs of lines that it changes, and each is narrowed to the bytes that differ. It must then
//! lie in text that was copied from one place. New lines lose the indentation that the template added on the way.

use std::ops::Range;
use std::sync::Arc;

use coreplan_syntax::Hole;
use coreplan_syntax::edit::{self, Edit, indentation};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::doubt::Extent;
use super::text::{Role, Text};
use crate::text::{Builder, Codec, Located, Lowered, Piece, narrow};

const COMPUTED: &str =
    "the template computes this text, so change the template or its values by hand";
const SHARED: &str =
    "the template prints this text more than once, and the edit is not meant for every copy";

/// The text with its source map. Each stand-in for an unknown value is a hole.
pub(super) fn located(text: &Text) -> Located {
    let mut builder = Builder::default();
    let mut roles = Vec::new();
    let mut holes = Vec::new();
    for segment in text.segments() {
        let content = &text.as_str()[segment.at.clone()];
        match &segment.origin {
            Some((spot, role)) => {
                builder.stand_for(content, &spot.text, spot.range.clone());
                roles.push(*role);
            }
            None => builder.glue(content),
        }
        if let Some(doubt) = &segment.doubt
            && doubt.extent == Extent::Value
        {
            holes.push(Hole {
                range: segment.at.clone(),
                need: doubt.hole_need(),
            });
        }
    }
    builder
        .finish(Arc::new(Rendered { roles }))
        .with_holes(holes)
}

struct Rendered {
    /// One for each piece.
    roles: Vec<Role>,
}

impl Codec for Rendered {
    fn lower(&self, text: &Located, edits: &[Edit]) -> Result<Lowered, String> {
        let edited = edit::apply(text.content(), edits).ok_or("two edits overlap")?;
        let mut lowered = Lowered::new();
        for change in changes(text.content(), &edited) {
            let mut ways = spellings(text.content(), change).into_iter();
            lowered.push(
                ways.find_map(|way| self.carry(text, &way))
                    .ok_or(COMPUTED)?,
            );
        }
        for (parent, edit) in &lowered {
            let prints_it = |piece: &&Piece| {
                piece.parent == *parent
                    && piece.from.start <= edit.range.start
                    && edit.range.end <= piece.from.end
                    && edit.range.start < piece.from.end
            };
            let copies = text.pieces().iter().filter(prints_it).count();
            let same = lowered
                .iter()
                .filter(|other| other.0 == *parent && other.1 == *edit);
            if same.count() < copies {
                return Err(SHARED.into());
            }
        }
        Ok(lowered)
    }
}

impl Rendered {
    /// The same edit in the one text that its bytes were copied from.
    fn carry(&self, text: &Located, edit: &Edit) -> Option<(Located, Edit)> {
        let Range { start, end } = edit.range;
        let pieces = text.pieces();
        let is_copy = |at: &usize| self.roles[*at] != Role::Computed;
        let holding = |offset: usize| {
            let first = pieces.partition_point(|piece| piece.at.end < offset);
            let later = first..pieces.len();
            later
                .take_while(move |at| pieces[*at].at.start <= offset)
                .filter(is_copy)
        };
        let (first, last) = if start == end {
            // New lines belong in the template rather than in a value that ends there.
            let takes_lines = |at: &usize| self.roles[*at] == Role::Literal;
            let for_lines = holding(start)
                .find(takes_lines)
                .filter(|_| edit.text.contains('\n'));
            let only = for_lines.or_else(|| holding(start).next())?;
            (only, only)
        } else {
            (holding(start).last()?, holding(end).next()?)
        };
        let touched = pieces.get(first..=last).filter(|run| !run.is_empty())?;
        let is_one_run = touched.windows(2).all(|pair| {
            let glue = &text.content()[pair[0].at.end..pair[1].at.start];
            pair[0].parent == pair[1].parent
                && pair[0].from.end == pair[1].from.start
                && glue.trim().is_empty()
        });
        let roles = &self.roles[first..=last];
        if !is_one_run || !roles.iter().all(|role| can_hold(*role, &edit.text)) {
            return None;
        }
        let (head, tail) = (&pieces[first], &pieces[last]);
        let from = head.from.start + start - head.at.start..tail.from.start + end - tail.at.start;
        let printed = indentation(text.content(), start).len();
        let written = indentation(head.parent.content(), from.start).len();
        let added = format!("\n{}", " ".repeat(printed.saturating_sub(written)));
        let ending = match roles[0] {
            Role::Literal => edit::line_ending(head.parent.content()),
            _ => "\n",
        };
        let new_text = edit.text.replace("\r\n", "\n").replace(&added, "\n");
        let new_text = new_text.replace('\n', ending);
        Some((head.parent.clone(), Edit::new(from, new_text)))
    }
}

fn can_hold(role: Role, text: &str) -> bool {
    match role {
        Role::Literal => !text.contains("{{"),
        Role::Value => true,
        Role::Quoted => !text.contains(['"', '\'', '`', '\\', '\n']),
        Role::Computed => false,
    }
}

/// The runs of whole lines that differ. A line that replaces one other is a run of its own.
fn changes(old: &str, new: &str) -> Vec<Edit> {
    let old_lines: Vec<&str> = old.split_inclusive('\n').collect();
    let new_lines: Vec<&str> = new.split_inclusive('\n').collect();
    let mut starts = vec![0];
    for line in &old_lines {
        starts.push(starts[starts.len() - 1] + line.len());
    }
    let mut changes = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines) {
        let (tag, from, to) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        if from.len() == to.len() {
            let line = |(from, to): (usize, usize)| {
                Edit::new(starts[from]..starts[from + 1], new_lines[to])
            };
            changes.extend(from.zip(to).map(line));
        } else {
            let range = starts[from.start]..starts[from.end];
            changes.push(Edit::new(range, new_lines[to].concat()));
        }
    }
    changes
}

/// Ways to make the same change. Whole lines can come with the line break before them or with the one after.
fn spellings(content: &str, change: Edit) -> Vec<Edit> {
    let Range { start, end } = change.range;
    let is_replacement = start < end && !change.text.is_empty();
    if is_replacement {
        return vec![narrow(content, &change)];
    }
    let break_before = |text: &str| text.len() - without_line_end(text).len();
    let (before_start, before_end) = (
        break_before(&content[..start]),
        break_before(&content[..end]),
    );
    if before_start == 0 || before_end == 0 {
        return vec![change];
    }
    let shifted = match without_line_end(&change.text) {
        _ if change.text.is_empty() => String::new(),
        lines => format!("\n{lines}"),
    };
    vec![
        Edit::new(start - before_start..end - before_end, shifted),
        change,
    ]
}

fn without_line_end(text: &str) -> &str {
    let Some(text) = text.strip_suffix('\n') else {
        return text;
    };
    text.strip_suffix('\r').unwrap_or(text)
}
