//! Lines up a scalar's value with the bytes that spell it.

use std::ops::Range;

use super::Style;
use crate::text::{Located, Piece};

/// Pieces that tile `value`, which the bytes `range` of `source` spell in `style`.
pub(super) fn pieces(
    source: &Located,
    range: Range<usize>,
    value: &str,
    style: Style,
) -> Vec<Piece> {
    let is_quoted = matches!(style, Style::SingleQuoted | Style::DoubleQuoted);
    let start = range.start + usize::from(is_quoted);
    let end = range.end - usize::from(is_quoted);
    // Only a block scalar has an indentation, and a line of JSON may be as long as its file.
    let indent = match style {
        Style::Literal | Style::Folded => last_line(&source.content()[..range.start]).len(),
        _ => 0,
    };
    let mut raw = start;
    let mut at = 0;
    let mut pieces = Vec::<Piece>::new();
    if matches!(style, Style::Literal | Style::Folded) {
        // The range starts at the first line with text.
        at = value[..value.len() - value.trim_start().len()]
            .rfind('\n')
            .map_or(0, |last| last + 1);
    }
    while raw < end && at < value.len() {
        let written = &source.content()[raw..end];
        let rest = &value[at..];
        let (read, made) = match source.text().hole_in(&(raw..raw + 1)) {
            Some(hole) => (hole.range.end.min(end) - raw, hole.range.end.min(end) - raw),
            None => step(written, rest, style, indent),
        };
        let made = rest.floor_char_boundary(made);
        match pieces.last_mut() {
            Some(last) if last.is_exact() && read == made => {
                (last.at.end, last.from.end) = (at + made, raw + read)
            }
            _ => pieces.push(Piece {
                at: at..at + made,
                parent: source.clone(),
                from: raw..raw + read,
            }),
        }
        (raw, at) = (raw + read, at + made);
    }
    if pieces.is_empty() {
        pieces.push(Piece {
            at: 0..value.len(),
            parent: source.clone(),
            from: start..start,
        });
    }
    pieces
}

/// YAML ends a line at LF, at CRLF, and at a CR that stands alone.
fn count_line_breaks(text: &str) -> usize {
    text.matches(['\r', '\n']).count() - text.matches("\r\n").count()
}

fn last_line(text: &str) -> &str {
    text.rsplit(['\r', '\n']).next().unwrap_or_default()
}

/// How many bytes of `written` make how many of `value`, for one character, escape or run of line breaks.
fn step(written: &str, value: &str, style: Style, indent: usize) -> (usize, usize) {
    let width = |text: &str| text.chars().next().map_or(0, char::len_utf8);
    let blank = |text: &str| text.len() - text.trim_start_matches([' ', '\t', '\r', '\n']).len();
    let breaks = |text: &str| count_line_breaks(&text[..blank(text)]);
    match (style, written.as_bytes()) {
        (Style::Literal | Style::Folded, [b'\r' | b'\n', ..]) => {
            let read = blank(written);
            let made = blank(value);
            let kept = if read < written.len() {
                last_line(&written[..read]).len().saturating_sub(indent)
            } else {
                0
            };
            (read - kept, made.saturating_sub(kept))
        }
        (Style::Literal | Style::Folded, _) => (width(written), width(written)),
        (Style::SingleQuoted, [b'\'', b'\'', ..]) => (2, 1),
        (Style::DoubleQuoted, [b'\\', b'\r' | b'\n', ..]) => (
            1 + blank(&written[1..]),
            breaks(&written[1..]).saturating_sub(1),
        ),
        (Style::DoubleQuoted, [b'\\', b'x', ..]) => (4, width(value)),
        (Style::DoubleQuoted, [b'\\', b'u', ..]) => {
            (if width(value) == 4 { 12 } else { 6 }, width(value))
        }
        (Style::DoubleQuoted, [b'\\', b'U', ..]) => (10, width(value)),
        (Style::DoubleQuoted, [b'\\', ..]) => (1 + width(&written[1..]), width(value)),
        _ => match breaks(written) {
            0 => (
                blank(written).max(width(written)),
                blank(written).max(width(written)),
            ),
            count => (blank(written), (count - 1).max(1)),
        },
    }
}

/// `value` with the text of the holes that were masked from the parser put back.
pub(super) fn unmask(source: &Located, range: Range<usize>, value: &str, style: Style) -> String {
    let mut restored = String::with_capacity(value.len());
    let mut done = 0;
    for piece in pieces(source, range, value, style) {
        restored.push_str(&value[done..piece.at.start]);
        done = piece.at.end;
        let read = &value[piece.at.clone()];
        let written = &source.content()[piece.from.clone()];
        if piece.is_exact() && source.text().hole_in(&piece.from).is_some() {
            // A folded line break is as long as the space that it makes.
            restored.extend(
                written
                    .char_indices()
                    .map(|(at, c)| if read.as_bytes()[at] == b' ' { ' ' } else { c }),
            );
        } else {
            restored.push_str(read);
        }
    }
    restored.push_str(&value[done..]);
    restored
}
