//! Converts between the library's positions and the protocol's.
//!
//! The library counts characters from 1, after any byte-order mark, and ends lines at `\n`. The protocol counts from 0,
//! in the units that were agreed with the editor, and ends lines at a lone `\r` too.

use std::sync::Arc;

use coreplan::Location;
use coreplan::assist::Position;
use lsp_types::{self as lsp, Range, TextEdit};

/// The units in which the protocol's columns count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
    /// These are characters.
    Utf32,
}

impl Encoding {
    fn width(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }

    /// How many units `text` has.
    fn count(self, text: &str) -> usize {
        if text.is_ascii() {
            return text.len();
        }
        text.chars().map(|character| self.width(character)).sum()
    }

    /// How many bytes the whole characters in the first `units` of `line` have.
    fn bytes(self, line: &str, units: usize) -> usize {
        let mut seen = 0;
        for (offset, character) in line.char_indices() {
            seen += self.width(character);
            if seen > units {
                return offset;
            }
        }
        line.len()
    }
}

/// A document's text, with its positions.
#[derive(Clone)]
pub struct Lines {
    text: Arc<str>,
    encoding: Encoding,
    /// The offsets at which the library's lines start.
    library_starts: Vec<usize>,
    /// The offsets at which the protocol's lines start.
    protocol_starts: Vec<usize>,
}

impl Lines {
    pub fn new(text: Arc<str>, encoding: Encoding) -> Self {
        let mark = text.len() - text.strip_prefix('\u{feff}').unwrap_or(&text).len();
        let mut library_starts = vec![mark];
        let mut protocol_starts = vec![0];
        for (offset, byte) in text.bytes().enumerate() {
            if byte == b'\n' {
                library_starts.push(offset + 1);
            }
            if byte == b'\n' || byte == b'\r' && !text[offset..].starts_with("\r\n") {
                protocol_starts.push(offset + 1);
            }
        }
        Self {
            text,
            encoding,
            library_starts,
            protocol_starts,
        }
    }

    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    /// The offset that lies `units` into the line of this index. A column past the end of a line stays on that line.
    fn offset(&self, starts: &[usize], line: usize, units: usize, encoding: Encoding) -> usize {
        let Some(&start) = starts.get(line) else {
            return self.text.len();
        };
        let end = starts.get(line + 1).copied().unwrap_or(self.text.len());
        let line = self.text[start..end].trim_end_matches(['\r', '\n']);
        start + encoding.bytes(line, units)
    }

    /// The index of the line that holds `offset`, and the units before it on that line.
    fn position(&self, starts: &[usize], offset: usize, encoding: Encoding) -> (usize, usize) {
        let line = starts.partition_point(|start| *start <= offset).max(1) - 1;
        let start = starts[line].min(offset);
        (line, encoding.count(&self.text[start..offset]))
    }

    fn offset_of(&self, position: lsp::Position) -> usize {
        let line = position.line as usize;
        let units = position.character as usize;
        self.offset(&self.protocol_starts, line, units, self.encoding)
    }

    fn position_at(&self, offset: usize) -> lsp::Position {
        let (line, units) = self.position(&self.protocol_starts, offset, self.encoding);
        lsp::Position::new(line as u32, units as u32)
    }

    pub fn to_library(&self, position: lsp::Position) -> Position {
        let offset = self.offset_of(position);
        let (line, characters) = self.position(&self.library_starts, offset, Encoding::Utf32);
        Position {
            line: line + 1,
            column: characters + 1,
        }
    }

    pub fn to_protocol(&self, line: usize, column: usize) -> lsp::Position {
        let line = line.saturating_sub(1);
        let characters = column.saturating_sub(1);
        self.position_at(self.offset(&self.library_starts, line, characters, Encoding::Utf32))
    }

    pub fn range(&self, location: &Location) -> Range {
        Range::new(
            self.to_protocol(location.line, location.column),
            self.to_protocol(location.end_line, location.end_column),
        )
    }

    /// The text with `range` replaced.
    pub fn replaced(&self, range: Range, new: &str) -> Self {
        let start = self.offset_of(range.start);
        let end = self.offset_of(range.end).max(start);
        let text = [&self.text[..start], new, &self.text[end..]].concat();
        Self::new(text.into(), self.encoding)
    }

    /// One edit that gives `after`, and leaves the lines before and after the change alone.
    pub fn edit(&self, after: &str) -> TextEdit {
        let start = shared_length(self.text.split_inclusive('\n'), after.split_inclusive('\n'));
        let tail = shared_length(
            self.text[start..].split_inclusive('\n').rev(),
            after[start..].split_inclusive('\n').rev(),
        );
        let end = self.text.len() - tail;
        TextEdit {
            range: Range::new(self.position_at(start), self.position_at(end)),
            new_text: after[start..after.len() - tail].into(),
        }
    }
}

/// The bytes in the lines that both begin with.
fn shared_length<'a>(
    old: impl Iterator<Item = &'a str>,
    new: impl Iterator<Item = &'a str>,
) -> usize {
    let shared = old.zip(new).take_while(|(old, new)| old == new);
    shared.map(|(line, _)| line.len()).sum()
}
