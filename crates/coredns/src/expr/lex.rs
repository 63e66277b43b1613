//! Cuts an expression into words.

use super::{NUMBER_FUNCTIONS, RAW_STRINGS, Result, Value, fail, require, unmodelled};
use crate::Release;
use crate::go::literal;

#[derive(Clone, Debug, Default)]
pub struct Lexeme<'a> {
    pub at: usize,
    /// As written. Empty at the end of the expression.
    pub text: &'a str,
    /// Set for a number or a string.
    pub value: Option<Value>,
}

const PAIRS: &[&str] = &[
    "==", "!=", "<=", ">=", "&&", "||", "**", "..", "??", "?.", "::",
];

pub fn is_word(next: char) -> bool {
    next == '_' || next == '$' || next.is_alphanumeric()
}

pub fn lex(source: &str, release: Release) -> Result<Vec<Lexeme<'_>>> {
    let mut lexemes = Vec::new();
    let mut rest = source.trim_start();
    while let Some(first) = rest.chars().next() {
        let at = source.len() - rest.len();
        let tail = &rest[first.len_utf8()..];
        if let Some(after) = after_comment(rest, at)? {
            require(release, &NUMBER_FUNCTIONS, at, "a comment")?;
            rest = after.trim_start();
            continue;
        }
        let (value, after) = match first {
            '\'' | '"' | '`' => {
                string(tail, first, at, release).map(|(value, after)| (Some(value), after))?
            }
            _ if rest
                .strip_prefix('.')
                .unwrap_or(rest)
                .starts_with(|next: char| next.is_ascii_digit()) =>
            {
                let (word, after) = rest.split_at(number_length(rest));
                (Some(number(word, at, release)?), after)
            }
            _ if first == '#' || is_word(first) => (None, tail.trim_start_matches(is_word)),
            _ if PAIRS.iter().any(|pair| rest.starts_with(pair)) => (None, &rest[2..]),
            _ if "()[]{},;:?.|&!=<>+-*/%^".contains(first) => (None, tail),
            _ => return fail(at, format!("`{first}` has no meaning in an expression")),
        };
        lexemes.push(Lexeme {
            at,
            text: &rest[..rest.len() - after.len()],
            value,
        });
        rest = after.trim_start();
    }
    lexemes.push(Lexeme {
        at: source.len(),
        ..Lexeme::default()
    });
    Ok(lexemes)
}

fn after_comment(text: &str, at: usize) -> Result<Option<&str>> {
    match text
        .strip_prefix("/*")
        .map(|comment| comment.split_once("*/"))
    {
        Some(Some((_, after))) => Ok(Some(after)),
        Some(None) => fail(at, "a comment is never closed"),
        None => Ok(text
            .strip_prefix("//")
            .map(|comment| comment.split_once('\n').map_or("", |(_, after)| after))),
    }
}

fn string(text: &str, quote: char, at: usize, release: Release) -> Result<(Value, &str)> {
    let split = if quote == '`' {
        text.split_once(quote)
    } else {
        literal::split_quoted(text, quote)
    };
    let Some((inside, after)) = split else {
        return fail(at, format!("a {quote} is never closed"));
    };
    if quote == '`' {
        require(release, &RAW_STRINGS, at, "a string in backticks")?;
        return if after.starts_with('`') {
            unmodelled("a doubled backtick")
        } else {
            Ok((inside.into(), after))
        };
    }
    match literal::unescape(inside, quote) {
        Some(pieces) => Ok((
            pieces
                .iter()
                .map(|(piece, _)| piece)
                .collect::<String>()
                .as_str()
                .into(),
            after,
        )),
        None if inside.contains("\\u{") => unmodelled("a `\\u{…}` escape"),
        None => fail(
            at,
            format!("{quote}{inside}{quote} has a bad escape; for a backslash, write two"),
        ),
    }
}

/// Letters are taken in too, so that they make the number wrong.
fn number_length(text: &str) -> usize {
    let is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    let continues = |(at, next): &(usize, char)| match next {
        '.' => !text[*at..].starts_with(".."),
        '+' | '-' => !is_hexadecimal && text[..*at].ends_with(['e', 'E']),
        _ => is_word(*next),
    };
    text.char_indices()
        .find(|next| !continues(next))
        .map_or(text.len(), |(at, _)| at)
}

fn number(word: &str, at: usize, release: Release) -> Result<Value> {
    let digits = word.replace('_', "");
    let whole = |digits, base| i64::from_str_radix(digits, base).ok().map(Value::Int);
    let value = match digits.as_bytes() {
        [b'0', b'x', ..] if release.has(&NUMBER_FUNCTIONS) || !digits.contains(['e', 'E']) => {
            whole(&digits[2..], 16)
        }
        [b'0', letter @ (b'X' | b'o' | b'O' | b'b' | b'B'), ..] => {
            require(
                release,
                &RAW_STRINGS,
                at,
                &format!("the prefix `0{}`", char::from(*letter)),
            )?;
            literal::unsigned(&digits, 0)
                .and_then(|number| number.try_into().ok())
                .map(Value::Int)
        }
        _ if digits.contains(['.', 'e', 'E']) => digits
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
            .map(Value::Float),
        _ => whole(&digits, 10),
    };
    let hint = if word.matches('.').count() > 1 {
        "; an address goes in single quotes"
    } else {
        ""
    };
    value.map_or_else(|| fail(at, format!("`{word}` is not a number{hint}")), Ok)
}
