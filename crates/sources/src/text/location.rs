//! Places as reports give them.
#![warn(missing_docs)]

use std::fmt;

use serde::Serialize;

use super::Place;

/// A range in one of the user's files. Lines and columns count from 1, columns in characters; the end is exclusive.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Location {
    /// A path, or the name of text that a platform supplies, such as "k3s base".
    pub file: String,
    /// The line on which the range starts.
    pub line: usize,
    /// The column at which it starts.
    pub column: usize,
    /// The line on which it ends.
    pub end_line: usize,
    /// The column just after its last character.
    pub end_column: usize,
    #[serde(skip)]
    #[doc(hidden)]
    pub place: Place,
}

impl Location {
    #[doc(hidden)]
    pub fn new(place: Place) -> Self {
        let (line, column) = place.start();
        let (end_line, end_column) = place.end();
        Self {
            file: place.file().into(),
            line,
            column,
            end_line,
            end_column,
            place,
        }
    }
}

/// `FILE:LINE`, or the name alone where there is no file to open.
impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.place.is_preset() {
            out.write_str(&self.file)
        } else {
            write!(out, "{}:{}", self.file, self.line)
        }
    }
}
