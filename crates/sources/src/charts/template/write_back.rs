//! Carries edits from rendered text back to the template's literal text, or to the value that was printed.
//!
//! An edit is cut into the runs of lines that it changes, and each is narrowed to the bytes that differ. It must then
//! lie in text that was copied from one place. New lines lose the indentation that the template added on the way.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use coreplan_syntax::Hole;
use coreplan_syntax::edit::{self, Edit};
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
    let mut copies = Vec::new();
    let mut holes = Vec::new();
    for segment in text.segments() {
        let content = &text.as_str()[segment.at.clone()];
        match &segment.origin {
            Some((spot, role)) => {
                builder.stand_for(content, &spot.text, spot.range.clone());
                copies.push(Copied {
                    role: *role,
                    padding: segment.padding,
                });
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
        .finish(Arc::new(Rendered { copies }))
        .with_holes(holes)
}

struct Rendered {
    /// One for each piece.
    copies: Vec<Copied>,
}

struct Copied {
    role: Role,
    padding: usize,
}

impl Codec for Rendered {
    fn lower(&self, text: &Located, edits: &[Edit]) -> Result<Lowered, String> {
        let edited = edit::apply(text.content(), edits).ok_or("two edits overlap")?;
        let mut lowered = Lowered::new();
        for change in changes(text.content(), &edited) {
            let ways = spellings(text.content(), change);
            let homes = ways.iter().flat_map(|way| {
                self.homes(text, way)
                    .into_iter()
                    .map(move |home| (way, home))
            });
            let carried = homes.filter_map(|(way, home)| {
                Some((self.rank(way, &home), self.carry(text, way, home)?))
            });
            let (_, best) = carried.min_by_key(|(rank, _)| *rank).ok_or(COMPUTED)?;
            lowered.push(best);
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
    /// The runs of pieces that could take an edit. An insertion between two pieces may go to either.
    fn homes(&self, text: &Located, edit: &Edit) -> Vec<RangeInclusive<usize>> {
        let pieces = text.pieces();
        let holding = |offset: usize| {
            let first = pieces.partition_point(|piece| piece.at.end < offset);
            (first..pieces.len()).take_while(move |at| pieces[*at].at.start <= offset)
        };
        if edit.range.is_empty() {
            return holding(edit.range.start).map(|only| only..=only).collect();
        }
        let ends = holding(edit.range.start)
            .last()
            .zip(holding(edit.range.end).next());
        Vec::from_iter(ends.map(|(first, last)| first..=last))
    }

    /// The lowest is the best. New lines belong in the outermost text, where no loop repeats them and no condition
    /// drops them, and in a template rather than in a value that ends there.
    fn rank(&self, edit: &Edit, home: &RangeInclusive<usize>) -> usize {
        match self.copies[*home.start()].role {
            _ if !edit.text.contains('\n') => 0,
            Role::Literal { depth } => depth,
            _ => usize::MAX,
        }
    }

    /// The same edit in the one text that the pieces `home` were copied from.
    fn carry(
        &self,
        text: &Located,
        edit: &Edit,
        home: RangeInclusive<usize>,
    ) -> Option<(Located, Edit)> {
        let touched = text.pieces().get(home.clone())?;
        let (head, tail) = touched.first().zip(touched.last())?;
        let is_one_run = touched.windows(2).all(|pair| {
            let glue = &text.content()[pair[0].at.end..pair[1].at.start];
            pair[0].parent == pair[1].parent
                && pair[0].from.end == pair[1].from.start
                && glue.trim().is_empty()
        });
        let copies = &self.copies[home];
        if !is_one_run || !copies.iter().all(|copy| can_hold(copy.role, &edit.text)) {
            return None;
        }
        let Range { start, end } = edit.range;
        let ending = match copies[0].role {
            // Lines at the very end would be meant for the whole file, and not for the block that it ends in.
            Role::Literal { depth }
                if depth > 1
                    && edit.text.contains('\n')
                    && text.content()[start..].trim().is_empty() =>
            {
                return None;
            }
            Role::Literal { .. } => edit::line_ending(head.parent.content()),
            _ => "\n",
        };
        let from = head.from.start + start - head.at.start..tail.from.start + end - tail.at.start;
        let padded = format!("\n{}", " ".repeat(copies[0].padding));
        let new_text = edit
            .text
            .replace("\r\n", "\n")
            .replace(&padded, "\n")
            .replace('\n', ending);
        Some((head.parent.clone(), Edit::new(from, new_text)))
    }
}

fn can_hold(role: Role, text: &str) -> bool {
    match role {
        Role::Literal { .. } => !text.contains("{{"),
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
