//! Between the library's positions and the protocol's.
//!
//! The library counts characters from 1, after any byte-order mark, and ends lines at `\n`. The protocol counts UTF-16
//! units from 0, and ends lines at a lone `\r` too.

use coreplan::Location;
use coreplan::assist::Position;
use serde_json::{Value, json};

pub struct Lines {
    text: String,
    /// For each character and the end of the text, its position in the two systems. Both ascend.
    places: Vec<Place>,
}

#[derive(Clone, Copy)]
struct Place {
    library: (u32, u32),
    protocol: (u32, u32),
}

impl Lines {
    pub fn new(text: &str) -> Self {
        let mut place = Place {
            library: (1, u32::from(!text.starts_with('\u{feff}'))),
            protocol: (0, 0),
        };
        let mut places = vec![place];
        for (at, character) in text.char_indices() {
            let Place {
                library: (line, column),
                protocol: (row, unit),
            } = place;
            let ends_row =
                character == '\n' || character == '\r' && !text[at..].starts_with("\r\n");
            place = Place {
                library: if character == '\n' {
                    (line + 1, 1)
                } else {
                    (line, column + 1)
                },
                protocol: if ends_row {
                    (row + 1, 0)
                } else {
                    (row, unit + character.len_utf16() as u32)
                },
            };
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

    /// Reads one of the protocol's positions.
    pub fn read(&self, position: &Value) -> Option<Position> {
        let wanted = (position["line"].as_u64()?, position["character"].as_u64()?);
        let (line, column) = self
            .last(|place| (place.protocol.0.into(), place.protocol.1.into()) <= wanted)
            .library;
        Some(Position {
            line: line as usize,
            column: column.max(1) as usize,
        })
    }

    /// The protocol's line and character.
    pub fn units(&self, line: usize, column: usize) -> (u32, u32) {
        self.last(|place| (place.library.0 as usize, place.library.1 as usize) <= (line, column))
            .protocol
    }

    pub fn range(&self, location: &Location) -> Value {
        range(
            self.units(location.line, location.column),
            self.units(location.end_line, location.end_column),
        )
    }

    /// One edit that gives `after`, and leaves the lines before and after the change alone.
    pub fn edit(&self, after: &str) -> Value {
        let [old, new] =
            [self.text(), after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let head = old
            .iter()
            .zip(&new)
            .take_while(|(old, new)| old == new)
            .count();
        let tail = old[head..]
            .iter()
            .rev()
            .zip(new[head..].iter().rev())
            .take_while(|(old, new)| old == new)
            .count();
        let start_of = |line: usize| {
            self.places[old[..line]
                .iter()
                .map(|line| line.chars().count())
                .sum::<usize>()]
            .protocol
        };
        json!({ "range": range(start_of(head), start_of(old.len() - tail)), "newText": new[head..new.len() - tail].concat() })
    }
}

pub fn range(start: (u32, u32), end: (u32, u32)) -> Value {
    let position = |(line, character): (u32, u32)| json!({ "line": line, "character": character });
    json!({ "start": position(start), "end": position(end) })
}
