//! JSON, as events that have their places. `serde_json` tells no places, and a YAML parser is several times as slow.
//!
//! Like kubectl, it takes any number of documents, one after another.

use std::borrow::Cow;

use super::event::{Event, EventKind, Layout, SyntaxError};
use super::yaml::Style;

/// What follows the opening brace, if the first document of `text` is a map in braces.
pub(crate) fn after_first_brace(text: &str) -> Option<&str> {
    text[separator_length(text)..].strip_prefix('{')
}

/// The length of what joining files leaves between documents: blanks, byte-order marks and lines of `---`.
fn separator_length(text: &str) -> usize {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', '\u{feff}']);
        match rest.strip_prefix("---") {
            Some(after) if after.starts_with(['\r', '\n']) => rest = after,
            _ => return text.len() - rest.len(),
        }
    }
}

/// The events of `text`. Nothing follows an error.
pub(crate) fn events(text: &str) -> impl Iterator<Item = Result<Event<'_>, SyntaxError>> {
    Reader {
        text,
        offset: 0,
        closers: Vec::new(),
        expected: Expected::Document,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Expected {
    Document,
    /// The first member of a map or a list, or its closing bracket.
    FirstMember,
    /// A comma and another member, or the closing bracket.
    NextMember,
    /// A colon, and the value of the key before it.
    Value,
    Nothing,
}

struct Reader<'a> {
    text: &'a str,
    offset: usize,
    /// The bracket that will close each open collection.
    closers: Vec<u8>,
    expected: Expected,
}

impl<'a> Iterator for Reader<'a> {
    type Item = Result<Event<'a>, SyntaxError>;

    fn next(&mut self) -> Option<Self::Item> {
        let event = match self.expected {
            Expected::Nothing => return None,
            Expected::Document => {
                self.offset += separator_length(&self.text[self.offset..]);
                match self.peek()? {
                    b'{' => self.value(),
                    _ => Err(self.error("expected `{`, or the end of the file")),
                }
            }
            Expected::FirstMember | Expected::NextMember => self.member(),
            Expected::Value => self.take(b':', "expected `:`").and_then(|()| self.value()),
        };
        if event.is_err() {
            self.expected = Expected::Nothing;
        }
        Some(event)
    }
}

impl<'a> Reader<'a> {
    /// Moves to the next byte that is not blank, and returns it.
    fn peek(&mut self) -> Option<u8> {
        let mut rest = &self.text.as_bytes()[self.offset..];
        // Most of what kubectl prints is indentation.
        while let [b' ', b' ', b' ', b' ', after @ ..]
        | [b' ' | b'\n' | b'\r' | b'\t', after @ ..] = rest
        {
            rest = after;
        }
        self.offset = self.text.len() - rest.len();
        rest.first().copied()
    }

    fn take(&mut self, mark: u8, otherwise: &str) -> Result<(), SyntaxError> {
        if self.peek() != Some(mark) {
            return Err(self.error(otherwise));
        }
        self.offset += 1;
        Ok(())
    }

    fn error(&self, message: &str) -> SyntaxError {
        SyntaxError {
            offset: self.offset,
            message: message.into(),
        }
    }

    /// The event for the next `length` bytes, which are passed over.
    fn event(&mut self, kind: EventKind<'a>, length: usize) -> Event<'a> {
        let start = self.offset;
        self.offset += length;
        Event {
            kind,
            range: start..self.offset,
            anchor: None,
        }
    }

    /// The next key of the open map, the next item of the open list, or its end.
    fn member(&mut self) -> Result<Event<'a>, SyntaxError> {
        let closer = self.closers.last().copied();
        let is_map = closer == Some(b'}');
        if self.peek() == closer {
            self.closers.pop();
            self.expected = if self.closers.is_empty() {
                Expected::Document
            } else {
                Expected::NextMember
            };
            let end = if is_map {
                EventKind::MapEnd
            } else {
                EventKind::ListEnd
            };
            return Ok(self.event(end, 1));
        }
        if self.expected == Expected::NextMember {
            self.take(b',', "expected a comma or a closing bracket")?;
        }
        if !is_map {
            return self.value();
        }
        if self.peek() != Some(b'"') {
            return Err(self.error("expected a key in double quotes"));
        }
        self.expected = Expected::Value;
        self.string()
    }

    fn value(&mut self) -> Result<Event<'a>, SyntaxError> {
        self.expected = Expected::NextMember;
        match self.peek() {
            Some(b'{') => Ok(self.open(EventKind::MapStart(Layout::Flow), b'}')),
            Some(b'[') => Ok(self.open(EventKind::ListStart, b']')),
            Some(b'"') => self.string(),
            _ => self.word(),
        }
    }

    fn open(&mut self, kind: EventKind<'a>, closer: u8) -> Event<'a> {
        self.closers.push(closer);
        self.expected = Expected::FirstMember;
        self.event(kind, 1)
    }

    fn string(&mut self) -> Result<Event<'a>, SyntaxError> {
        let rest = &self.text[self.offset..];
        let mut has_escape = false;
        let mut end = 1;
        loop {
            match rest.as_bytes().get(end) {
                Some(b'"') => break,
                Some(b'\\') => {
                    has_escape = true;
                    end += 2;
                }
                Some(b' '..) => end += 1,
                Some(_) => return Err(self.error("this string has a control character")),
                None => {
                    self.offset = self.text.len();
                    return Err(self.error("expected a closing quote"));
                }
            }
        }
        let value = if has_escape {
            let decoded = serde_json::from_str(&rest[..=end]);
            Cow::Owned(decoded.map_err(|_| self.error("this string has an invalid escape"))?)
        } else {
            Cow::Borrowed(&rest[1..end])
        };
        Ok(self.event(EventKind::Scalar(value, Style::DoubleQuoted), end + 1))
    }

    /// A number, `true`, `false` or `null`.
    fn word(&mut self) -> Result<Event<'a>, SyntaxError> {
        let rest = &self.text[self.offset..];
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let word = &rest[..rest.bytes().take_while(is_in_word).count()];
        if !matches!(word, "true" | "false" | "null") && word.parse::<f64>().is_err() {
            return Err(self.error("expected a value"));
        }
        Ok(self.event(EventKind::Scalar(word.into(), Style::Plain), word.len()))
    }
}
