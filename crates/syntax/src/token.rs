//! Words as CoreDNS sees them, each remembering where it was written.

use std::fmt;

use crate::lex::{LexemeKind, lex};
use crate::{Need, SourceId, Span, Text};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Token {
    pub text: String,
    pub span: Span,
    /// The innermost `import` that brought it here.
    pub via: Option<ImportId>,
    /// Set when part of it is a variable or placeholder with no known value. That part stays in `text` as written.
    pub unknown: Option<Need>,
    pub(crate) line: u32,
    pub(crate) last_line: u32,
    pub(crate) quoting: Quoting,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Quoting {
    #[default]
    Bare,
    Quoted,
    Unclosed,
}

impl Token {
    /// Whether a plugin takes this for an argument of `previous`. Imported tokens keep their own file and line.
    pub fn shares_line_with(&self, previous: &Token) -> bool {
        self.span.source == previous.span.source && self.line == previous.last_line
    }

    /// Whether the parser sees a new line here. Not the opposite of sharing a line: a snippet can step backwards.
    pub fn starts_line_after(&self, previous: &Token) -> bool {
        self.span.source != previous.span.source || self.line > previous.last_line
    }

    /// The line of its file on which it starts, as CoreDNS counts lines.
    pub fn line(&self) -> u32 {
        self.line
    }

    pub fn is(&self, word: &str) -> bool {
        self.text == word
    }

    pub fn is_quoted(&self) -> bool {
        self.quoting != Quoting::Bare
    }

    /// The same place with other text.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            unknown: self.unknown.clone(),
            ..*self
        }
    }
}

impl fmt::Display for Token {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

pub(crate) fn count_lines(text: &str) -> u32 {
    text.bytes().filter(|byte| *byte == b'\n').count() as u32
}

pub(crate) fn tokenize(source: SourceId, text: &Text) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut line = 1;
    for lexeme in lex(text) {
        if lexeme.kind == LexemeKind::Newline {
            line += 1;
        }
        let Some(value) = lexeme.value(&text.content) else {
            continue;
        };
        let last_line = line + count_lines(&value);
        tokens.push(Token {
            text: value.into_owned(),
            unknown: text.hole_in(&lexeme.range).map(|hole| hole.need.clone()),
            span: Span::new(source, lexeme.range),
            via: None,
            line,
            last_line,
            quoting: match lexeme.kind {
                LexemeKind::Quoted => Quoting::Quoted,
                LexemeKind::Unclosed => Quoting::Unclosed,
                _ => Quoting::Bare,
            },
        });
        line = last_line;
    }
    tokens
}

/// Identifies one use of an `import` line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImportId(pub(crate) u32);

impl ImportId {
    /// Its position in [`Expanded::imports`](crate::Expanded::imports).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
