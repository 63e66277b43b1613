//! Converts between the lines and columns of reports, which count characters, and the offsets of JavaScript's strings,
//! which count UTF-16 code units.

use coreplan::assist::Position;

pub struct Offsets {
    /// The offset of each character, then the text's length.
    characters: Vec<usize>,
    /// The index in `characters` at which each line starts.
    lines: Vec<usize>,
}

impl Offsets {
    pub fn new(text: &str) -> Self {
        // A byte order mark takes up no column.
        let mut offsets = Self {
            characters: vec![0],
            lines: vec![usize::from(text.starts_with('\u{feff}'))],
        };
        let mut end = 0;
        for (character, next) in text.chars().zip(1..) {
            end += character.len_utf16();
            offsets.characters.push(end);
            if character == '\n' {
                offsets.lines.push(next);
            }
        }
        offsets
    }

    /// A place past the end of its line, or of the text, stands for that end.
    pub fn offset(&self, line: usize, column: usize) -> usize {
        let line = line.max(1);
        let last = self.characters.len() - 1;
        let start = self.lines.get(line - 1).copied().unwrap_or(last);
        let end = self.lines.get(line).map_or(last, |next| next - 1);
        self.characters[start.saturating_add(column.saturating_sub(1)).min(end)]
    }

    pub fn position(&self, offset: usize) -> Position {
        let index =
            (self.characters.partition_point(|&start| start <= offset) - 1).max(self.lines[0]);
        let line = self.lines.partition_point(|&start| start <= index);
        Position {
            line,
            column: index - self.lines[line - 1] + 1,
        }
    }
}
