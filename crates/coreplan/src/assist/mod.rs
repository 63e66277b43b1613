//! Help for an editor: what a word means, what may be typed, and how to colour it.
//!
//! All of it reads the lossless tree, so it works on text that CoreDNS would refuse.

mod complete;
mod folder;
mod highlight;
mod hover;
mod passage;
mod usage;

use coreplan_syntax::edit::line_end;
use serde::{Deserialize, Serialize};

pub use complete::{Completion, Completions};
pub use folder::Readers;
pub use highlight::{Highlight, WordKind};
pub use hover::Hover;

/// A place in a file. Lines and columns count from 1, columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

impl Position {
    /// The offset of its byte in `content`. A column past the end of the line stands for the end of the line.
    fn offset(self, content: &str) -> Option<usize> {
        let first_line = content.len() - content.trim_start_matches('\u{feff}').len();
        let later_lines = content.match_indices('\n').map(|(offset, _)| offset + 1);
        let start = std::iter::once(first_line)
            .chain(later_lines)
            .nth(self.line.checked_sub(1)?)?;
        let line = &content[start..line_end(content, start)];
        let character = line.char_indices().nth(self.column.checked_sub(1)?);
        Some(start + character.map_or(line.len(), |(offset, _)| offset))
    }
}
