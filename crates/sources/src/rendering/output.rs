//! The text that a template renders, and how an edit to it is written back.

use std::ops::Range;
use std::sync::Arc;

use coreplan_syntax::{Edit, Hole, Need};

use crate::text::{Builder, Codec, Located, Lowered, Verbatim, narrow};

#[derive(Default)]
pub(crate) struct Output {
    builder: Builder,
    /// The offsets at which the text of a condition or a loop ends.
    region_ends: Vec<usize>,
    /// The last thing that was added, if it is unknown.
    last_need: Option<Need>,
}

impl Output {
    pub fn content(&self) -> &str {
        self.builder.content()
    }

    /// Adds bytes as they are written.
    pub fn literal(&mut self, source: &Located, range: Range<usize>) {
        if !range.is_empty() {
            let hole = source.text().hole_in(&(range.end - 1..range.end));
            self.last_need = hole.map(|hole| hole.need.clone());
        }
        self.builder.copy(source, range);
    }

    /// Adds text that findings place at the bytes `tag` of `source`.
    pub fn computed(&mut self, text: &str, source: &Located, tag: Range<usize>) {
        if !text.is_empty() {
            self.last_need = None;
        }
        self.builder.stand_for(text, source, tag);
    }

    /// Adds text that is written nowhere, such as indentation.
    pub fn glue(&mut self, text: &str) {
        if !text.is_empty() {
            self.last_need = None;
        }
        self.builder.glue(text);
    }

    /// Adds the value of a tag. Whole lines keep their own places, and a word takes the tag's.
    pub fn value(&mut self, value: &Located, source: &Located, tag: Range<usize>) {
        if value.content().contains('\n') || has_holes(value) {
            self.text(value, source, tag);
        } else {
            self.computed(value.content(), source, tag);
        }
    }

    /// Adds the value of a tag, which keeps its own places.
    pub fn text(&mut self, value: &Located, source: &Located, tag: Range<usize>) {
        let content = value.content();
        match self.last_need.clone() {
            // Unknown text may or may not end its line, so lines that are glued to it are unknown too.
            Some(need) if content.contains('\n') && !content.starts_with('\n') => {
                let bases: String = value
                    .text()
                    .holes
                    .iter()
                    .map(|hole| hole.need.basis())
                    .collect();
                self.unknown(source, tag, need.based_on(content).based_on(&bases));
            }
            _ => self.literal(value, 0..content.len()),
        }
    }

    /// Adds a tag as it is written, as a hole.
    pub fn unknown(&mut self, source: &Located, tag: Range<usize>, need: Need) {
        let hole = Hole {
            range: tag.clone(),
            need,
        };
        self.literal(&source.with_holes(vec![hole]), tag);
    }

    /// Notes that a condition or a loop ends here.
    pub fn end_region(&mut self) {
        self.region_ends.push(self.content().len());
    }

    pub fn finish(self) -> Located {
        self.builder.finish(Arc::new(Rendered {
            region_ends: self.region_ends,
        }))
    }
}

pub(crate) fn has_holes(text: &Located) -> bool {
    !text.text().holes.is_empty()
}

/// A part of a text, which keeps its places.
pub(crate) fn slice(text: &Located, range: Range<usize>) -> Located {
    let mut builder = Builder::default();
    builder.copy(text, range);
    builder.finish(Arc::new(Verbatim))
}

struct Rendered {
    region_ends: Vec<usize>,
}

impl Rendered {
    /// Text that is added after a condition or a loop goes after its closing tag, and not inside it.
    fn after_region(&self, text: &Located, edit: &Edit) -> Option<(Located, Edit)> {
        let at = edit.range.start;
        if !edit.range.is_empty() || !self.region_ends.contains(&at) {
            return None;
        }
        let next = text
            .pieces()
            .iter()
            .find(|piece| piece.at.start == at && !piece.at.is_empty());
        let piece = next.or(text.pieces().last())?;
        let offset = if next.is_some() {
            piece.from.start
        } else {
            piece.from.end
        };
        Some((piece.parent.clone(), Edit::new(offset..offset, &edit.text)))
    }
}

impl Codec for Rendered {
    fn lower(&self, text: &Located, edits: &[Edit]) -> Result<Lowered, String> {
        let mut lowered = Lowered::new();
        for edit in edits {
            match self.after_region(text, &narrow(text.content(), edit)) {
                Some(insertion) => lowered.push(insertion),
                None => lowered.extend(Verbatim.lower(text, std::slice::from_ref(edit))?),
            }
        }
        for (parent, edit) in &lowered {
            let copies = text.pieces().iter().filter(|piece| {
                let holds_edit =
                    piece.from.start <= edit.range.start && edit.range.end <= piece.from.end;
                holds_edit && !piece.from.is_empty() && piece.parent == *parent
            });
            let mut starts: Vec<usize> = copies.map(|piece| piece.from.start).collect();
            starts.sort_unstable();
            let repeats = starts.chunk_by(|a, b| a == b).map(<[usize]>::len).max();
            let same_edits = lowered
                .iter()
                .filter(|(other, same)| other == parent && same == edit);
            if repeats.unwrap_or_default() > same_edits.count() {
                return Err(
                    "the template repeats this text, and its other copies would change too".into(),
                );
            }
        }
        Ok(lowered)
    }
}
