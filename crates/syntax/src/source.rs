//! Texts that CoreDNS reads, and positions in them.

use std::ops::{Index, Range};
use std::sync::Arc;

use crate::Need;

/// Of one Corefile, imported file or overlay. A word costs hundreds of bytes once it is loaded.
pub const LARGEST_TEXT: usize = 8 << 20;
const MAX_WORDS: usize = 500_000;

/// Why `content` is too large to be read as Corefile text, if it is.
pub fn excess(content: &str) -> Option<String> {
    // A quoted word needs no space after it.
    let words = || content.split_whitespace().count() + content.matches('"').count() / 2;
    (content.len() > LARGEST_TEXT || content.len() > MAX_WORDS && words() > MAX_WORDS).then(|| {
        format!(
            "this text has more than {MAX_WORDS} words or {} MiB",
            LARGEST_TEXT >> 20
        )
    })
}

/// A file's content as CoreDNS would find it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    pub content: Arc<str>,
    /// In order, and not overlapping.
    pub holes: Arc<[Hole]>,
}

/// A placeholder that something else fills before CoreDNS reads the file. It is read as part of one word.
#[derive(Clone, Debug, PartialEq)]
pub struct Hole {
    pub range: Range<usize>,
    pub need: Need,
}

impl Text {
    /// The first hole that overlaps `range`.
    pub fn hole_in(&self, range: &Range<usize>) -> Option<&Hole> {
        let first = self
            .holes
            .partition_point(|hole| hole.range.end <= range.start);
        self.holes
            .get(first)
            .filter(|hole| hole.range.start < range.end)
    }

    /// The first CR, if the lines end in nothing else. CoreDNS ends a line only at LF.
    pub fn unread_line_end(&self) -> Option<usize> {
        Some(self.content.trim_end())
            .filter(|text| !text.contains('\n'))?
            .find('\r')
    }
}

impl From<&str> for Text {
    fn from(content: &str) -> Self {
        Self {
            content: content.into(),
            holes: Arc::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(u32);

impl SourceId {
    /// The Corefile itself.
    pub const ROOT: Self = Self(0);
}

/// A range of bytes in one source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub source: SourceId,
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(source: SourceId, range: Range<usize>) -> Self {
        Self {
            source,
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Extends to the end of `last`, unless an import put that elsewhere.
    pub fn to(self, last: Span) -> Self {
        if last.source == self.source && last.end > self.end {
            Self {
                end: last.end,
                ..self
            }
        } else {
            self
        }
    }

    pub fn contains(self, other: Span) -> bool {
        self.source == other.source && self.start <= other.start && other.end <= self.end
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    /// Absolute, as CoreDNS sees it.
    pub path: String,
    pub text: Text,
}

/// Every file that one load has read.
#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<Source>);

impl Sources {
    pub fn add(&mut self, path: String, text: Text) -> SourceId {
        self.0.push(Source { path, text });
        SourceId(self.0.len() as u32 - 1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (SourceId, &Source)> {
        (0..).map(SourceId).zip(&self.0)
    }

    /// The text under `span`, as written.
    pub fn slice(&self, span: Span) -> &str {
        &self[span.source].text.content[span.range()]
    }
}

impl Index<SourceId> for Sources {
    type Output = Source;

    fn index(&self, id: SourceId) -> &Source {
        &self.0[id.0 as usize]
    }
}
