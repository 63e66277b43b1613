//! A range of bytes in one of the user's files.

use std::fmt;
use std::ops::Range;

use crate::text::Located;

#[derive(Clone, Debug)]
pub struct Place {
    /// A file or a preset, never a text derived from one.
    pub(crate) text: Located,
    pub range: Range<usize>,
}

impl Place {
    /// The file's path, or a preset's name such as "k3s base".
    pub fn file(&self) -> &str {
        self.text.name()
    }

    /// Whether it lies in text that coreplan supplied, which the user cannot open.
    pub fn is_preset(&self) -> bool {
        self.text.is_preset()
    }

    /// The text that `range` counts in: the whole file, or what was kept of a large dump.
    pub fn content(&self) -> &str {
        self.text.content()
    }

    /// Line and column, both from 1; columns count characters.
    pub fn start(&self) -> (usize, usize) {
        let omission = self.text.omission_before(self.range.start + 1);
        self.text.position(self.range.start, omission)
    }

    pub fn end(&self) -> (usize, usize) {
        // What was left out just after the range is no part of it.
        let end = self.range.end.max(self.range.start + 1);
        let omission = self.text.omission_before(end);
        self.text.position(self.range.end, omission)
    }

    /// The file that it lies in.
    pub fn text(&self) -> &Located {
        &self.text
    }

    /// Whether a part of the file was left out between its start and that of `other`, which lies in the same file.
    pub fn is_cut_off_from(&self, other: &Self) -> bool {
        let omission = |place: &Self| self.text.omission_before(place.range.start + 1);
        omission(self) != omission(other)
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.range == other.range && self.file() == other.file()
    }
}

impl Eq for Place {}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (line, column) = self.start();
        write!(out, "{}:{line}:{column}", self.file())
    }
}
