//! Cuts a template into text and the words of its actions.

use std::ops::Range;

use super::{ACTIONS_SPAN_LINES, Result, SyntaxError, Value, fail, unmodelled};
use crate::Release;
use crate::go::literal;

#[derive(Clone, Debug, PartialEq)]
pub enum Lexeme<'a> {
    Text(&'a str),
    Open,
    Close,
    Space,
    /// A keyword or a function's name.
    Word(&'a str),
    /// Without its dot.
    Field(&'a str),
    Variable(&'a str),
    Constant(Result<Value>),
    Sign(&'a str),
    End,
}

const SPACES: [char; 4] = [' ', '\t', '\r', '\n'];

fn is_word(next: char) -> bool {
    next == '_' || next.is_alphanumeric()
}

/// What follows the `}}` at the start of `text`, trimmed if it asks for that.
fn after_close(text: &str) -> Option<&str> {
    let trimming = text
        .strip_prefix(SPACES)
        .and_then(|rest| rest.strip_prefix("-}}"));
    trimming
        .map(|rest| rest.trim_start_matches(SPACES))
        .or_else(|| text.strip_prefix("}}"))
}

/// Each lexeme, with its bytes in `source`.
pub fn lex(
    source: &str,
    release: Release,
) -> std::result::Result<Vec<(Lexeme<'_>, Range<usize>)>, SyntaxError> {
    let mut lexer = Lexer {
        source,
        rest: source,
        lexemes: Vec::new(),
    };
    match lexer.run(release) {
        Ok(()) => Ok(lexer.lexemes),
        Err(fault) => Err(SyntaxError {
            fault,
            offset: lexer.offset(),
        }),
    }
}

struct Lexer<'a> {
    source: &'a str,
    rest: &'a str,
    lexemes: Vec<(Lexeme<'a>, Range<usize>)>,
}

impl<'a> Lexer<'a> {
    fn offset(&self) -> usize {
        self.source.len() - self.rest.len()
    }

    fn push(&mut self, lexeme: Lexeme<'a>, length: usize) {
        let start = self.offset();
        self.lexemes.push((lexeme, start..start + length));
    }

    fn run(&mut self, release: Release) -> Result<()> {
        while let Some((text, action)) = self.rest.split_once("{{") {
            let trimming = action
                .strip_prefix('-')
                .and_then(|action| action.strip_prefix(SPACES));
            let kept = match trimming {
                Some(_) => text.trim_end_matches(SPACES),
                None => text,
            };
            self.push(Lexeme::Text(kept), kept.len());
            self.rest = &self.rest[text.len()..];
            let inside = trimming.unwrap_or(action);
            if let Some(comment) = inside.strip_prefix("/*") {
                let end = comment.split_once("*/");
                match end.and_then(|(_, after)| after_close(after)) {
                    Some(after) => self.rest = after,
                    None => return fail("a comment must end with `*/}}`"),
                }
                continue;
            }
            self.push(Lexeme::Open, "{{".len());
            self.rest = inside;
            self.action(release)?;
        }
        self.push(Lexeme::Text(self.rest), self.rest.len());
        Ok(())
    }

    fn action(&mut self, release: Release) -> Result<()> {
        loop {
            if let Some(after) = after_close(self.rest) {
                let close = self.rest[..self.rest.len() - after.len()].trim_end_matches(SPACES);
                self.push(Lexeme::Close, close.len());
                self.rest = after;
                return Ok(());
            }
            if self.rest.starts_with(['\r', '\n']) && !release.has(&ACTIONS_SPAN_LINES) {
                return fail(format!(
                    "an action of several lines {}",
                    ACTIONS_SPAN_LINES.releases.absence(release)
                ));
            }
            let (lexeme, after) = next(self.rest)?;
            let follows_space = matches!(self.lexemes.last(), Some((Lexeme::Space, _)));
            if lexeme != Lexeme::Space || !follows_space {
                self.push(lexeme, self.rest.len() - after.len());
            }
            self.rest = after;
        }
    }
}

fn next(text: &str) -> Result<(Lexeme<'_>, &str)> {
    let Some(first) = text.chars().next() else {
        return fail("a `{{` is never closed");
    };
    let rest = &text[first.len_utf8()..];
    match first {
        _ if SPACES.contains(&first) => Ok((Lexeme::Space, rest)),
        ':' if rest.starts_with('=') => Ok((Lexeme::Sign(":="), &rest[1..])),
        '=' | '|' | '(' | ')' | ',' => Ok((Lexeme::Sign(&text[..1]), rest)),
        '`' => match rest.split_once('`') {
            Some((raw, after)) => Ok((Lexeme::Constant(Ok(raw.replace('\r', "").into())), after)),
            None => fail("a raw string is never closed"),
        },
        '"' | '\'' => quoted(rest, first),
        '+' | '-' | '0'..='9' => number(text),
        '.' if rest.starts_with(|next: char| next.is_ascii_digit()) => number(text),
        _ if matches!(first, '.' | '$') || is_word(first) => {
            let after = rest.trim_start_matches(is_word);
            let word = &text[..text.len() - after.len()];
            let ends = |next: &char| {
                SPACES.contains(next) || ".,|:()".contains(*next) || after.starts_with("}}")
            };
            if let Some(stray) = after.chars().next().filter(|next| !ends(next)) {
                return fail(format!("`{stray}` may not follow `{word}`"));
            }
            let lexeme = match (first, word) {
                (_, ".") => Lexeme::Sign("."),
                (_, "true" | "false") => Lexeme::Constant(Ok(Value::Bool(word == "true"))),
                ('.', _) => Lexeme::Field(&word[1..]),
                ('$', _) => Lexeme::Variable(word),
                _ => Lexeme::Word(word),
            };
            Ok((lexeme, after))
        }
        _ => fail(format!("`{first}` has no meaning in an action")),
    }
}

fn quoted(text: &str, quote: char) -> Result<(Lexeme<'_>, &str)> {
    let Some((inside, after)) = literal::split_quoted(text, quote) else {
        return fail(format!("a `{quote}` is never closed"));
    };
    let value = match (literal::unescape(inside, quote).as_deref(), quote) {
        (None, _) => return fail(format!("{quote}{inside}{quote} has a bad escape")),
        (Some([(one, _)]), '\'') => Ok(Value::Int(*one as i64)),
        (Some(_), '\'') => {
            return fail(format!(
                "'{inside}' is not one character; strings take double quotes"
            ));
        }
        (Some(pieces), _)
            if pieces
                .iter()
                .any(|(piece, is_byte)| *is_byte && !piece.is_ascii()) =>
        {
            unmodelled("a string of raw bytes")
        }
        (Some(pieces), _) => Ok(pieces
            .iter()
            .map(|(piece, _)| piece)
            .collect::<String>()
            .into()),
    };
    Ok((Lexeme::Constant(value), after))
}

fn number(text: &str) -> Result<(Lexeme<'_>, &str)> {
    let tail = text[1..].find(|next: char| !is_word(next) && !".+-".contains(next));
    let (word, after) = text.split_at(tail.map_or(text.len(), |length| length + 1));
    let digits = word.strip_prefix(['+', '-']).unwrap_or(word);
    let sign = if word.starts_with('-') { -1 } else { 1 };
    let float = |text: &str| {
        let is_plain = text
            .trim_start_matches(['+', '-'])
            .starts_with(|character: char| character == '.' || character.is_ascii_digit());
        text.replace('_', "")
            .parse::<f64>()
            .ok()
            .filter(|number| is_plain && number.is_finite())
    };
    let is_complex = |text: &str| {
        let split = text.rfind(['+', '-']).filter(|at| *at > 0);
        float(text)
            .or_else(|| split.and_then(|at| float(&text[..at]).and(float(&text[at..]))))
            .is_some()
    };
    let value = match (literal::unsigned(digits, 0), float(word)) {
        (Some(size), _) => match i64::try_from(i128::from(size) * sign) {
            Ok(int) => Ok(Value::Int(int)),
            Err(_) if digits == word => fail(format!("{word} is too large for an int")),
            Err(_) => return fail(format!("{word} is too large")),
        },
        (None, Some(float)) if word.contains(['.', 'e', 'E']) => Ok(Value::Float(float)),
        _ if word.strip_suffix('i').is_some_and(is_complex) => unmodelled("a complex number"),
        _ if digits.to_lowercase().starts_with("0x") && word.contains(['p', 'P']) => {
            unmodelled("a hexadecimal float")
        }
        _ => return fail(format!("`{word}` is not a number")),
    };
    Ok((Lexeme::Constant(value), after))
}
