//! The tokens of a zone file. Blanks are tokens too: CoreDNS's library counts on one between fields.

use std::collections::VecDeque;
use std::ops::Range;

/// The room that old releases have for a word or a comment.
const BUFFER: usize = 2048;
const OVERFLOW: Kind =
    Kind::Broken("this release reads no word, quoted text or comment of 2,048 bytes or more");
/// Ours, in bytes of text. A record on the wire has at most 64 KiB.
pub const LONGEST_RECORD: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A word that starts its line and is followed by a blank.
    Owner,
    /// A word followed by a blank, which may name a type or a class.
    Spaced,
    /// A word that ends its line, which may name a type.
    Last,
    /// Any other word, or what stands between quotes.
    Text,
    Blank,
    Quote,
    Newline,
    End,
    Broken(&'static str),
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    /// Escapes are kept.
    pub text: String,
    pub range: Range<usize>,
}

impl Token {
    pub fn is_word(&self) -> bool {
        matches!(self.kind, Kind::Spaced | Kind::Last | Kind::Text)
    }

    pub fn ends_line(&self) -> bool {
        matches!(self.kind, Kind::Newline | Kind::End)
    }

    pub fn describe(&self) -> String {
        match self.kind {
            Kind::Newline => "the end of the line".into(),
            Kind::End => "the end of the file".into(),
            Kind::Blank => "a space".into(),
            Kind::Quote => "a quote".into(),
            _ => format!("`{}`", self.text.chars().take(80).collect::<String>()),
        }
    }
}

#[derive(Default)]
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    ready: VecDeque<Token>,
    word: String,
    word_range: Range<usize>,
    /// Where each parenthesis that is still open stands.
    open: Vec<usize>,
    in_quotes: bool,
    after_blank: bool,
    past_owner: bool,
    has_fixed_buffers: bool,
    record_start: usize,
    /// The start of a record that was too long to read on.
    pub cut: Option<usize>,
    /// The end of the last word or quote handed out.
    pub reached: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, has_fixed_buffers: bool) -> Self {
        Self {
            text,
            has_fixed_buffers,
            ..Self::default()
        }
    }

    pub fn peek(&mut self) -> &Token {
        while self.ready.is_empty() {
            self.advance();
        }
        &self.ready[0]
    }

    pub fn take(&mut self) -> Token {
        self.peek();
        let token = self.ready.pop_front().expect("a token was just read");
        if token.kind == Kind::Quote || !token.text.is_empty() {
            self.reached = token.range.end;
        }
        token
    }

    fn mark(&mut self, kind: Kind, range: Range<usize>) {
        self.ready.push_back(Token {
            kind,
            text: String::new(),
            range,
        });
    }

    fn end_word(&mut self, kind: Kind) {
        if self.has_fixed_buffers && self.word.len() >= BUFFER {
            self.word.clear();
            self.mark(OVERFLOW, self.word_range.clone());
        } else if !self.word.is_empty() {
            self.ready.push_back(Token {
                kind,
                text: std::mem::take(&mut self.word),
                range: self.word_range.clone(),
            });
        }
    }

    /// Adds the next `length` bytes to the word.
    fn keep(&mut self, length: usize) {
        if self.word.is_empty() {
            self.word_range.start = self.at;
        }
        self.word.push_str(&self.text[self.at..self.at + length]);
        self.at += length;
        self.word_range.end = self.at;
    }

    fn advance(&mut self) {
        if self.cut.is_none() && self.at - self.record_start > LONGEST_RECORD {
            (self.cut, self.at) = (Some(self.record_start), self.text.len());
            return self.mark(Kind::Broken("this record is too long"), self.at..self.at);
        }
        let start = self.at;
        let rest = &self.text.as_bytes()[self.at..];
        let is_special = |byte: &u8| b" \t;\r\n\\\"()".contains(byte);
        let here = start..start + 1;
        match rest {
            [] => {
                self.end_word(Kind::Text);
                return match self.open.pop() {
                    Some(at) => self.mark(Kind::Broken("this `(` is never closed"), at..at + 1),
                    None => self.mark(Kind::End, start..start),
                };
            }
            [b'\\', next, ..] if is_special(next) && !b"\r\n".contains(next) => {
                return self.keep(2);
            }
            [b'\\', ..] => return self.keep(1),
            [b'"', ..] => {
                self.end_word(Kind::Text);
                self.mark(Kind::Quote, here);
                (self.in_quotes, self.after_blank) = (!self.in_quotes, false);
            }
            [first, ..] if !is_special(first) => {
                self.after_blank = false;
                return self.keep(rest.iter().position(is_special).unwrap_or(rest.len()));
            }
            _ if self.in_quotes => return self.keep(1),
            [b' ' | b'\t', ..] => {
                self.end_word(if self.past_owner {
                    Kind::Spaced
                } else {
                    Kind::Owner
                });
                self.past_owner = true;
                if !std::mem::replace(&mut self.after_blank, true) {
                    self.mark(Kind::Blank, here);
                }
            }
            [b';', ..] => {
                self.end_word(Kind::Text);
                self.at += rest
                    .iter()
                    .position(|byte| *byte == b'\n')
                    .unwrap_or(rest.len());
                if self.open.is_empty() {
                    self.record_start = self.at;
                }
                if self.has_fixed_buffers && self.at - start >= BUFFER {
                    self.mark(OVERFLOW, start..self.at);
                }
                if self.at == self.text.len() && self.open.is_empty() {
                    self.mark(Kind::Newline, start..start);
                }
                return;
            }
            [b'\n', ..] if self.open.is_empty() => {
                self.end_word(Kind::Last);
                self.mark(Kind::Newline, self.reached.max(self.word_range.end)..start);
                (self.past_owner, self.record_start) = (false, start + 1);
            }
            [b'(', ..] => self.open.push(start),
            [b')', ..] if self.open.pop().is_none() => {
                self.mark(Kind::Broken("this `)` closes nothing"), here)
            }
            // Parentheses, and line ends within them, do not even end a word.
            _ => {}
        }
        self.at += 1;
    }
}
