//! Text to lexemes. The lexemes tile the text, and every text can be lexed.

use std::borrow::Cow;
use std::ops::Range;

use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take_till, take_till1, take_while, take_while1};
use nom::character::complete::{anychar, char, line_ending};
use nom::combinator::{opt, recognize};
use nom::multi::many0_count;
use nom::{IResult, Parser};

use crate::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LexemeKind {
    ByteOrderMark,
    Space,
    Newline,
    Comment,
    /// A `#` inside a word, which hides only the rest of that word.
    GluedComment,
    Word,
    Quoted,
    /// A quote that runs to the end of the file.
    Unclosed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lexeme {
    pub kind: LexemeKind,
    pub range: Range<usize>,
}

impl Lexeme {
    /// The word that CoreDNS reads here, if it reads one.
    pub fn value<'a>(&self, content: &'a str) -> Option<Cow<'a, str>> {
        let written = &content[self.range.clone()];
        match self.kind {
            LexemeKind::Word if written.contains('\r') => Some(written.replace('\r', "").into()),
            LexemeKind::Word => Some(written.into()),
            LexemeKind::Quoted => Some(unescape(&written[1..written.len() - 1]).into()),
            LexemeKind::Unclosed => {
                Some(unescape(&written[1..]).into()).filter(|value: &Cow<str>| !value.is_empty())
            }
            _ => None,
        }
    }
}

/// Only `\"` is an escape. Any other pair stays as two characters.
fn unescape(inner: &str) -> String {
    let mut value = String::with_capacity(inner.len());
    let mut characters = inner.chars();
    while let Some(character) = characters.next() {
        match (
            character,
            (character == '\\').then(|| characters.next()).flatten(),
        ) {
            (_, Some('"')) => value.push('"'),
            (_, Some(escaped)) => value.extend(['\\', escaped]),
            ('\\', None) => {}
            _ => value.push(character),
        }
    }
    value
}

/// How to write `value` so that it is read back as one word.
pub fn quote(value: &str) -> Cow<'_, str> {
    if value.is_empty()
        || value.starts_with('"')
        || value.contains(|c: char| c.is_whitespace() || c == '#')
    {
        format!("\"{}\"", value.replace('"', "\\\"")).into()
    } else {
        value.into()
    }
}

pub(crate) fn lex(text: &Text) -> Vec<Lexeme> {
    let masked = mask_holes(text);
    let mut lexemes: Vec<Lexeme> = Vec::new();
    let mut rest: &str = &masked;
    while !rest.is_empty() {
        let start = masked.len() - rest.len();
        let parsed = match lexemes.last().map(|last| last.kind) {
            None => alt((tag("\u{feff}").map(|_| LexemeKind::ByteOrderMark), lexeme)).parse(rest),
            Some(LexemeKind::Word) => alt((glued_comment, lexeme)).parse(rest),
            Some(_) => lexeme(rest),
        };
        let (after, kind) = parsed.expect("every character starts some lexeme");
        let mut end = masked.len() - after.len();
        if kind == LexemeKind::Word && is_brace_before_hole(text, start, &masked[start..end]) {
            end = start + 1;
        } else if matches!(
            kind,
            LexemeKind::Word | LexemeKind::Comment | LexemeKind::GluedComment
        ) {
            end = start + masked[start..end].trim_end_matches('\r').len();
        } else if kind == LexemeKind::Space
            && end - start > 1
            && masked.as_bytes()[end - 1..].starts_with(b"\r\n")
        {
            end -= 1;
        }
        lexemes.push(Lexeme {
            kind,
            range: start..end,
        });
        rest = &masked[end..];
    }
    lexemes
}

/// A placeholder that is glued to a brace, as in `}${more}`, brings its own line break or is empty.
fn is_brace_before_hole(text: &Text, start: usize, word: &str) -> bool {
    let is_brace = word.starts_with('}') || word.starts_with('{') && !word.contains('}');
    is_brace && word.len() > 1 && text.hole_in(&(start + 1..start + 2)).is_some()
}

/// Placeholders may hold spaces, quotes and braces, none of which CoreDNS will see.
fn mask_holes(text: &Text) -> Cow<'_, str> {
    let mut masked = Cow::from(&*text.content);
    for hole in text.holes.iter() {
        masked
            .to_mut()
            .replace_range(hole.range.clone(), &"_".repeat(hole.range.len()));
    }
    masked
}

fn lexeme(input: &str) -> IResult<&str, LexemeKind> {
    alt((
        line_ending.map(|_| LexemeKind::Newline),
        take_while1(|c: char| c.is_whitespace() && c != '\n').map(|_| LexemeKind::Space),
        (char('#'), take_till(|c| c == '\n')).map(|_| LexemeKind::Comment),
        quoted,
        take_till1(|c| ends_word(c) || c == '#').map(|_| LexemeKind::Word),
    ))
    .parse(input)
}

/// CoreDNS deletes a carriage return, so it separates nothing.
fn ends_word(character: char) -> bool {
    character.is_whitespace() && character != '\r'
}

fn glued_comment(input: &str) -> IResult<&str, LexemeKind> {
    (take_while(|c| c == '\r'), char('#'), take_till(ends_word))
        .map(|_| LexemeKind::GluedComment)
        .parse(input)
}

fn quoted(input: &str) -> IResult<&str, LexemeKind> {
    let content = many0_count(alt((is_not("\\\""), recognize((char('\\'), opt(anychar))))));
    (char('"'), content, opt(char('"')))
        .map(|(_, _, close)| {
            if close.is_some() {
                LexemeKind::Quoted
            } else {
                LexemeKind::Unclosed
            }
        })
        .parse(input)
}
