//! `$GENERATE START-STOP[/STEP] LINE`.

use super::lex::{Kind, Lexer, Token};
use super::{GENERATE_BOUNDED, ZoneError};
use crate::{Release, go};

/// CoreDNS's own limit on the lines of one directive.
const MAX_LINES: i64 = 65_536;

enum Piece {
    Literal(char),
    Counter {
        offset: i64,
        width: usize,
        base: char,
    },
}

/// The lines that the directive stands for. It stops early once they pass `room` bytes.
pub fn expand(
    range: &Token,
    lexer: &mut Lexer,
    room: usize,
    release: Release,
) -> Result<String, ZoneError> {
    let expected = || {
        ZoneError::expected(
            format_args!("START-STOP[/STEP] for at most {MAX_LINES} lines"),
            range,
        )
    };
    let (start, stop, step) = bounds(&range.text, release)
        .filter(|_| lexer.take().kind == Kind::Blank)
        .ok_or_else(expected)?;
    let mut line = String::new();
    loop {
        let token = lexer.take();
        line += match token.kind {
            Kind::Newline | Kind::End => break,
            Kind::Broken(message) => return Err(ZoneError::new(&token.range, message)),
            Kind::Blank => " ",
            Kind::Quote => "\"",
            _ => &token.text,
        };
    }
    let pieces = pieces(&line, start, stop).ok_or_else(|| {
        let message =
            "expected `${OFFSET,WIDTH,BASE}` with a base of d, o, x or X, and no negative result";
        ZoneError::new(&(range.range.end..lexer.reached), message)
    })?;
    let mut text = String::new();
    for counter in std::iter::successors(Some(start), |counter| {
        counter.checked_add(step).filter(|next| *next <= stop)
    }) {
        for piece in &pieces {
            match *piece {
                _ if text.len() > room => return Ok(text),
                Piece::Literal(character) => text.push(character),
                Piece::Counter {
                    offset,
                    width,
                    base,
                } => {
                    let value = counter + offset;
                    text += &match base {
                        'o' => format!("{value:0width$o}"),
                        'x' => format!("{value:0width$x}"),
                        'X' => format!("{value:0width$X}"),
                        _ => format!("{value:0width$}"),
                    };
                }
            }
        }
    }
    Ok(text)
}

fn bounds(text: &str, release: Release) -> Option<(i64, i64, i64)> {
    let (range, step) = text.split_once('/').unwrap_or((text, "1"));
    let (start, stop) = range.split_once('-')?;
    let start = go::int(start)?;
    let stop = go::int(stop)?;
    let step = go::int(step)?;
    let fits = || (stop - start) / step < MAX_LINES || !release.has(&GENERATE_BOUNDED);
    (step > 0 && (0..=stop).contains(&start) && fits()).then_some((start, stop, step))
}

fn pieces(line: &str, start: i64, stop: i64) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut rest = line.chars();
    while let Some(character) = rest.next() {
        match character {
            // Any other escaped character vanishes with its backslash.
            '\\' => pieces.extend(
                rest.next()
                    .filter(|next| matches!(next, '\\' | '$'))
                    .map(Piece::Literal),
            ),
            '$' if rest.as_str().starts_with('$') => pieces.extend(rest.next().map(Piece::Literal)),
            '$' if rest.as_str().starts_with('{') => {
                let (modifier, after) = rest.as_str()[1..].split_once('}')?;
                let mut parts = modifier.splitn(3, ',');
                let offset = go::int(parts.next()?)?;
                let width = u8::try_from(go::uint(parts.next().unwrap_or("0"))?)
                    .ok()?
                    .into();
                let base = parts
                    .next()
                    .unwrap_or("d")
                    .parse()
                    .ok()
                    .filter(|base| "doxX".contains(*base))?;
                if start.checked_add(offset)? < 0 || stop.checked_add(offset)? > i32::MAX.into() {
                    return None;
                }
                pieces.push(Piece::Counter {
                    offset,
                    width,
                    base,
                });
                rest = after.chars();
            }
            '$' => pieces.push(Piece::Counter {
                offset: 0,
                width: 0,
                base: 'd',
            }),
            _ => pieces.push(Piece::Literal(character)),
        }
    }
    pieces.push(Piece::Literal('\n'));
    Some(pieces)
}
