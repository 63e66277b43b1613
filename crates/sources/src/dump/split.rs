//! Finds where the objects of a dump begin and end, without parsing it.
//!
//! These are only guesses, for the forms that kubectl prints. A wrong one gives a part that does not parse, or that is
//! no object, and such a part is kept whole.

use super::outline::Outline;
use crate::document::{json, yaml};

/// A format must show itself within so many bytes.
const LONGEST_LEAD: usize = 1 << 10;

pub(super) enum Splitter {
    Json(Braces),
    /// `kubectl get -o kyaml` prints this.
    YamlInBraces(Braces),
    YamlInLines(Lines),
}

impl Splitter {
    /// `None` until there is enough of the text to tell its format.
    pub fn for_start(start: &str) -> Option<Self> {
        if start.len() < LONGEST_LEAD && !start.contains(':') {
            return None;
        }
        Some(match json::after_first_brace(start) {
            Some(rest) if rest.trim_start().starts_with('"') => Self::Json(Braces::default()),
            Some(_) => Self::YamlInBraces(Braces::default()),
            None => Self::YamlInLines(Lines::default()),
        })
    }

    /// `None` unless `part` is valid on its own.
    pub fn outline(&self, part: &str) -> Option<Outline> {
        match self {
            Self::Json(_) => Outline::new(json::events(part)),
            Self::YamlInBraces(_) | Self::YamlInLines(_) => Outline::new(yaml::events(part)),
        }
    }

    /// The length of the part that starts `text`, or `None` if its end has not come yet.
    ///
    /// The next call must be given the text after that part or, after `None`, this text with more at its end.
    pub fn next_part(&mut self, text: &str) -> Option<usize> {
        match self {
            Self::Json(braces) | Self::YamlInBraces(braces) => braces.next_part(text),
            Self::YamlInLines(lines) => lines.next_part(text),
        }
    }
}

/// Splits a text whose lists and maps stand in brackets.
#[derive(Default)]
pub(super) struct Braces {
    /// How many bytes of the part have been looked at.
    scanned: usize,
    /// How many brackets are open.
    depth: usize,
    is_in_string: bool,
    /// Whether the bracket that is open inside the document is that of `items`.
    is_in_items: bool,
}

impl Braces {
    fn next_part(&mut self, text: &str) -> Option<usize> {
        let bytes = text.as_bytes();
        loop {
            let rest = bytes.get(self.scanned..)?;
            let found = if self.is_in_string {
                rest.iter().position(|byte| matches!(byte, b'"' | b'\\'))
            } else {
                let is_mark = |byte: &u8| matches!(byte, b'"' | b'{' | b'}' | b'[' | b']');
                rest.iter().position(is_mark)
            };
            let Some(found) = found else {
                self.scanned = bytes.len();
                return None;
            };
            let offset = self.scanned + found;
            self.scanned = offset + 1;
            if let Some(length) = self.pass(bytes[offset], &text[..offset]) {
                self.scanned -= length;
                return Some(length);
            }
        }
    }

    /// Takes the `mark` that follows `before`. If a part ends on either side of it, this returns that part's length.
    fn pass(&mut self, mark: u8, before: &str) -> Option<usize> {
        match mark {
            b'"' => self.is_in_string = !self.is_in_string,
            b'\\' => self.scanned += 1,
            b'{' | b'[' => {
                let starts_object = self.is_between_objects();
                if self.depth == 1 {
                    self.is_in_items = mark == b'[' && ends_with_items_key(before);
                }
                self.depth += 1;
                if starts_object {
                    return Some(before.len());
                }
            }
            _ => {
                self.depth = self.depth.saturating_sub(1);
                if self.is_between_objects() {
                    return Some(before.len() + 1);
                }
            }
        }
        None
    }

    fn is_between_objects(&self) -> bool {
        self.depth == 0 || self.depth == 2 && self.is_in_items
    }
}

fn ends_with_items_key(text: &str) -> bool {
    let key = text.trim_end_matches([' ', '\t', '\r', '\n', ':', '"']);
    key.ends_with("items")
}

/// Splits YAML whose lists and maps are laid out in lines.
#[derive(Default)]
pub(super) struct Lines {
    /// Where the next line starts in the part.
    line_start: usize,
    /// How many bytes of the part have been searched for that line's end.
    scanned: usize,
    section: Section,
}

/// Where in a document a line stands.
#[derive(Clone, Copy, Default)]
enum Section {
    #[default]
    Top,
    /// After the key `items`, and before its first item.
    BeforeItems,
    /// Among items whose dashes have this indentation.
    Items(usize),
}

impl Lines {
    fn next_part(&mut self, text: &str) -> Option<usize> {
        while let Some(found) = text[self.scanned..].find('\n') {
            let line = self.line_start..self.scanned + found + 1;
            if self.starts_part(&text[line.clone()]) {
                self.line_start = line.len();
                self.scanned = line.len();
                return Some(line.start);
            }
            self.line_start = line.end;
            self.scanned = line.end;
        }
        self.scanned = text.len();
        None
    }

    /// Takes the next line, and returns whether it is the first of a part.
    fn starts_part(&mut self, line: &str) -> bool {
        let content = line.trim_start_matches(' ');
        let indent = line.len() - content.len();
        let is_item = matches!(content.as_bytes(), [b'-', b' ' | b'\r' | b'\n', ..]);
        match self.section {
            Section::BeforeItems if is_item => self.section = Section::Items(indent),
            Section::Items(dashes) if is_item => return indent == dashes,
            _ if indent > 0 || content.starts_with(['#', '\r', '\n']) => return false,
            _ if line.trim_start_matches('\u{feff}').trim_end() == "items:" => {
                self.section = Section::BeforeItems;
                return false;
            }
            Section::Top => return line.starts_with("---"),
            Section::BeforeItems | Section::Items(_) => self.section = Section::Top,
        }
        true
    }
}
