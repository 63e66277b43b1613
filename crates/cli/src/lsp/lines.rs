//! Converts between the library's positions and the protocol's.
//!
//! The library counts characters from 1, after any byte-order mark, and ends lines at `\n`. The protocol counts UTF-16
//! units from 0, and ends lines at a lone `\r` too.

use coreplan::Location;
use coreplan::assist::Position;
use lsp_types::{self as lsp, Range, TextEdit};

/// A document's text, with its positions.
pub struct Lines {
    text: String,
    /// There is one for each character, and one for the end of the text. Both kinds of position ascend.
    places: Vec<Place>,
}

#[derive(Clone, Copy)]
struct Place {
    library: Position,
    protocol: lsp::Position,
}

impl Lines {
    pub fn new(text: &str) -> Self {
        let has_mark = text.starts_with('\u{feff}');
        let mut place = Place {
            library: Position {
                line: 1,
                column: if has_mark { 0 } else { 1 },
            },
            protocol: lsp::Position::new(0, 0),
        };
        let mut places = vec![place];
        for (offset, character) in text.char_indices() {
            if character == '\n' {
                place.library = Position {
                    line: place.library.line + 1,
                    column: 1,
                };
            } else {
                place.library.column += 1;
            }
            let is_lone_return = character == '\r' && !text[offset..].starts_with("\r\n");
            if character == '\n' || is_lone_return {
                place.protocol = lsp::Position::new(place.protocol.line + 1, 0);
            } else {
                place.protocol.character += character.len_utf16() as u32;
            }
            places.push(place);
        }
        Self {
            text: text.into(),
            places,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The last place that `is_reached`, so that a column past the end of a line stays on that line.
    fn last(&self, is_reached: impl Fn(&Place) -> bool) -> Place {
        self.places[self.places.partition_point(is_reached).saturating_sub(1)]
    }

    pub fn to_library(&self, position: lsp::Position) -> Position {
        let Position { line, column } = self.last(|place| place.protocol <= position).library;
        Position {
            line,
            column: column.max(1),
        }
    }

    pub fn to_protocol(&self, line: usize, column: usize) -> lsp::Position {
        self.last(|place| place.library <= Position { line, column })
            .protocol
    }

    pub fn range(&self, location: &Location) -> Range {
        Range::new(
            self.to_protocol(location.line, location.column),
            self.to_protocol(location.end_line, location.end_column),
        )
    }

    /// One edit that gives `after`, and leaves the lines before and after the change alone.
    pub fn edit(&self, after: &str) -> TextEdit {
        let old: Vec<&str> = self.text.split_inclusive('\n').collect();
        let new: Vec<&str> = after.split_inclusive('\n').collect();
        let same_at_start = old
            .iter()
            .zip(&new)
            .take_while(|(old, new)| old == new)
            .count();
        let from_end = old[same_at_start..]
            .iter()
            .rev()
            .zip(new[same_at_start..].iter().rev());
        let same_at_end = from_end.take_while(|(old, new)| old == new).count();
        let start_of = |line: usize| {
            let characters: usize = old[..line].iter().map(|line| line.chars().count()).sum();
            self.places[characters].protocol
        };
        TextEdit {
            range: Range::new(start_of(same_at_start), start_of(old.len() - same_at_end)),
            new_text: new[same_at_start..new.len() - same_at_end].concat(),
        }
    }
}
