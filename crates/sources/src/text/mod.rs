//! Text that knows where it came from.
//!
//! A Corefile may stand in a string of YAML, in a string of YAML, with placeholders filled. Each step is one
//! [`Located`], made of pieces of the one before, so positions and edits pass through any depth.

mod abridged;
mod codec;
mod location;
mod place;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use coreplan_syntax::{Hole, Text};

pub use abridged::Abridged;
pub(crate) use abridged::{NARROWER_DUMP, Omission};
pub(crate) use codec::narrow;
pub use codec::{Codec, Lowered, Verbatim};
pub use location::Location;
pub use place::Place;

#[derive(Clone)]
pub struct Located(Arc<Inner>);

struct Inner {
    text: Text,
    origin: Origin,
    /// The offset at which each line starts.
    line_starts: OnceLock<Vec<usize>>,
}

#[derive(Clone)]
enum Origin {
    File(Arc<str>),
    /// A file of which parts were left out.
    Abridged(Arc<str>, Arc<[Omission]>),
    Preset(Arc<str>),
    Derived {
        pieces: Arc<[Piece]>,
        codec: Arc<dyn Codec>,
    },
}

/// The bytes `at` of a text stand for the bytes `from` of `parent`: one for one, if the two are equally long.
#[derive(Clone, Debug)]
pub struct Piece {
    pub at: Range<usize>,
    pub parent: Located,
    pub from: Range<usize>,
}

impl Piece {
    pub fn is_exact(&self) -> bool {
        self.at.len() == self.from.len()
    }

    fn source_offset(&self, offset: usize, otherwise: usize) -> usize {
        let within = offset.clamp(self.at.start, self.at.end) - self.at.start;
        if self.is_exact() {
            self.parent
                .content()
                .floor_char_boundary(self.from.start + within)
        } else {
            otherwise
        }
    }
}

impl Located {
    fn new(text: Text, origin: Origin) -> Self {
        Self(Arc::new(Inner {
            text,
            origin,
            line_starts: OnceLock::new(),
        }))
    }

    pub fn file(path: &str, content: Arc<str>) -> Self {
        Self::new(
            Text {
                content,
                holes: Arc::default(),
            },
            Origin::File(path.into()),
        )
    }

    /// What was kept of the file at `path`. Its places have the lines and columns of the whole file.
    pub fn abridged(path: &str, file: Abridged) -> Self {
        Self::new(
            Text {
                content: file.text,
                holes: Arc::default(),
            },
            Origin::Abridged(path.into(), file.omissions),
        )
    }

    /// Text that coreplan supplies, under a name such as "k3s base".
    pub fn preset(name: &str, content: &str) -> Self {
        Self::new(content.into(), Origin::Preset(name.into()))
    }

    /// Text made of `pieces`: at least one, in order. Holes in the parents' exact pieces carry over.
    pub fn derived(content: Arc<str>, pieces: Vec<Piece>, codec: Arc<dyn Codec>) -> Self {
        let mut holes: Vec<Hole> = Vec::new();
        for piece in pieces.iter().filter(|piece| piece.is_exact()) {
            let theirs = &piece.parent.text().holes;
            let first = theirs.partition_point(|hole| hole.range.end <= piece.from.start);
            for hole in theirs[first..]
                .iter()
                .take_while(|hole| hole.range.start < piece.from.end)
            {
                // A piece may be as long as its source by chance, and so have its characters at other offsets.
                let shift = |offset: usize| {
                    let within = offset.clamp(piece.from.start, piece.from.end) - piece.from.start;
                    content.floor_char_boundary(piece.at.start + within)
                };
                holes.push(Hole {
                    range: shift(hole.range.start)..shift(hole.range.end),
                    need: hole.need.clone(),
                });
            }
        }
        Self::new(
            Text {
                content,
                holes: holes.into(),
            },
            Origin::Derived {
                pieces: pieces.into(),
                codec,
            },
        )
    }

    /// The same text with these holes in place of its own. They are in order and do not overlap.
    pub fn with_holes(&self, holes: Vec<Hole>) -> Self {
        Self::new(
            Text {
                content: self.0.text.content.clone(),
                holes: holes.into(),
            },
            self.0.origin.clone(),
        )
    }

    /// The bytes `range` as a text of their own.
    pub(crate) fn part(&self, range: Range<usize>) -> Self {
        let mut part = Builder::default();
        part.copy(self, range);
        part.finish(Arc::new(Verbatim))
    }

    /// The text with each range replaced. The ranges are in order and do not overlap.
    pub fn filled<'a>(&self, fills: impl IntoIterator<Item = (Range<usize>, &'a str)>) -> Self {
        let mut builder = Builder::default();
        let mut copied = 0;
        for (range, value) in fills {
            builder.copy(self, copied..range.start);
            copied = range.end;
            builder.stand_for(value, self, range);
        }
        builder.copy(self, copied..self.content().len());
        builder.finish(Arc::new(Verbatim))
    }

    pub fn text(&self) -> &Text {
        &self.0.text
    }

    pub fn content(&self) -> &str {
        &self.0.text.content
    }

    /// The path of the file, or the name of the preset, where it starts.
    pub fn name(&self) -> &str {
        match &self.0.origin {
            Origin::File(name) | Origin::Abridged(name, _) | Origin::Preset(name) => name,
            Origin::Derived { pieces, .. } => pieces[0].parent.name(),
        }
    }

    /// Whether none of it is the user's.
    pub fn is_preset(&self) -> bool {
        match &self.0.origin {
            Origin::File(_) | Origin::Abridged(..) => false,
            Origin::Preset(_) => true,
            Origin::Derived { pieces, .. } => pieces.iter().all(|piece| piece.parent.is_preset()),
        }
    }

    /// Whether it is a file of which parts were left out.
    pub(crate) fn is_abridged(&self) -> bool {
        matches!(self.0.origin, Origin::Abridged(..))
    }

    /// The last point before the byte `end` at which a part of the file was left out.
    fn omission_before(&self, end: usize) -> Option<&Omission> {
        let Origin::Abridged(_, omissions) = &self.0.origin else {
            return None;
        };
        omissions[..omissions.partition_point(|omission| omission.offset < end)].last()
    }

    /// Empty for a file or a preset.
    pub fn pieces(&self) -> &[Piece] {
        match &self.0.origin {
            Origin::Derived { pieces, .. } => pieces,
            _ => &[],
        }
    }

    /// Whether the two are one value, which is quicker to tell than whether they are equal.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn codec(&self) -> Option<&dyn Codec> {
        match &self.0.origin {
            Origin::Derived { codec, .. } => Some(&**codec),
            _ => None,
        }
    }

    /// One step back: the text and bytes that `range` was made from.
    pub fn source_of(&self, range: Range<usize>) -> Option<(&Located, Range<usize>)> {
        let pieces = self.pieces();
        let first = pieces
            .get(pieces.partition_point(|piece| piece.at.end <= range.start))
            .or(pieces.last())?;
        let is_past = range.start >= first.at.end;
        let start = first.source_offset(
            range.start,
            if is_past {
                first.from.end
            } else {
                first.from.start
            },
        );
        let last = pieces[..pieces.partition_point(|piece| piece.at.start < range.end)].last();
        let last = last
            .filter(|last| last.parent == first.parent && last.from.start >= first.from.start)
            .unwrap_or(first);
        let end = if range.is_empty() {
            start
        } else {
            last.source_offset(range.end, last.from.end).max(start)
        };
        Some((&first.parent, start..end))
    }

    /// Where `range` stands in the user's files.
    pub fn place(&self, range: Range<usize>) -> Place {
        match self.source_of(range.clone()) {
            Some((parent, range)) => parent.place(range),
            None => Place {
                text: self.clone(),
                range,
            },
        }
    }

    /// The place of its first line that is not blank.
    pub fn first_line(&self) -> Place {
        let content = self.content();
        let start = content.len()
            - content
                .trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
                .len();
        self.place(start..coreplan_syntax::edit::line_end(content, start))
    }

    /// The line and the column that `offset` has in the file, given the last `omission` before it.
    /// Both count from 1, and columns count characters.
    fn position(&self, offset: usize, omission: Option<&Omission>) -> (usize, usize) {
        let content = self.content();
        let starts = self.0.line_starts.get_or_init(|| {
            // A byte-order mark is no part of the first line.
            let first = content.len() - content.strip_prefix('\u{feff}').unwrap_or(content).len();
            let later = content.match_indices('\n').map(|(end, _)| end + 1);
            std::iter::once(first).chain(later).collect()
        });
        let line_of = |offset| starts.partition_point(|start| *start <= offset).max(1);
        let columns_from = |start: usize| content[start.min(offset)..offset].chars().count();
        let line = line_of(offset);
        let Some(omission) = omission else {
            return (line, 1 + columns_from(starts[line - 1]));
        };
        match line - line_of(omission.offset) {
            0 => (
                omission.line,
                omission.column + columns_from(omission.offset),
            ),
            below => (omission.line + below, 1 + columns_from(starts[line - 1])),
        }
    }
}

/// Two are equal when they are the same text from the same place, though each was read on its own.
impl PartialEq for Located {
    fn eq(&self, other: &Self) -> bool {
        let same_start = || match (self.pieces().first(), other.pieces().first()) {
            (Some(ours), Some(theirs)) => ours.from == theirs.from && ours.parent == theirs.parent,
            (None, None) => self.name() == other.name(),
            _ => false,
        };
        let same_text = || {
            Arc::ptr_eq(&self.0.text.content, &other.0.text.content)
                || self.content() == other.content()
        };
        Arc::ptr_eq(&self.0, &other.0) || same_start() && same_text()
    }
}

impl fmt::Debug for Located {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} bytes from {}", self.content().len(), self.name())
    }
}

/// Puts a text together from parts of others.
#[derive(Default)]
pub struct Builder {
    content: String,
    pieces: Vec<Piece>,
}

impl Builder {
    pub fn content(&self) -> &str {
        &self.content
    }

    pub fn copy(&mut self, parent: &Located, from: Range<usize>) {
        self.stand_for(&parent.content()[from.clone()], parent, from);
    }

    /// Adds `text`, which findings will place at the bytes `from` of `parent`.
    pub fn stand_for(&mut self, text: &str, parent: &Located, from: Range<usize>) {
        let at = self.content.len()..self.content.len() + text.len();
        self.content.push_str(text);
        self.pieces.push(Piece {
            at,
            parent: parent.clone(),
            from,
        });
    }

    /// Adds text that stands nowhere, such as the braces that a chart prints.
    pub fn glue(&mut self, text: &str) {
        self.content.push_str(text);
    }

    pub fn finish(self, codec: Arc<dyn Codec>) -> Located {
        if self.pieces.is_empty() {
            return Located::preset("generated text", &self.content);
        }
        Located::derived(self.content.into(), self.pieces, codec)
    }
}
