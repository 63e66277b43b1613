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

    /// The whole file.
    pub fn content(&self) -> &str {
        self.text.content()
    }

    /// Line and column, both from 1; columns count characters.
    pub fn start(&self) -> (usize, usize) {
        self.text.position(self.range.start)
    }

    pub fn end(&self) -> (usize, usize) {
        self.text.position(self.range.end)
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
