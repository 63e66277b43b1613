//! Numbers and strings as Go's `strconv` reads and writes them.

use std::fmt::Write;

/// `strconv.ParseUint`. Base 0 goes by the prefix, and allows underscores between digits.
pub fn unsigned(text: &str, base: u32) -> Option<u64> {
    if base != 0 {
        return u64::from_str_radix(text, Some(base).filter(|radix| (2..=36).contains(radix))?)
            .ok()
            .filter(|_| !text.starts_with('+'));
    }
    let (base, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'o' | b'O', ..] => (8, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let is_tidy = !text.starts_with('_') && !text.ends_with('_') && !text.contains("__");
    unsigned(&digits.replace('_', ""), base).filter(|_| is_tidy)
}

/// Resolves the escapes in what stands between two `quote`s. Each piece says whether it was given as a raw byte.
pub fn unescape(text: &str, quote: char) -> Option<Vec<(char, bool)>> {
    let mut pieces = Vec::new();
    let mut rest = text.chars();
    while let Some(next) = rest.next() {
        if next != '\\' {
            pieces.push((next, false));
            continue;
        }
        let whole = rest.as_str();
        let (digits, base) = match rest.next()? {
            'x' => (1..3, 16),
            'u' => (1..5, 16),
            'U' => (1..9, 16),
            '0'..='7' => (0..3, 8),
            other => {
                let named = "abfnrtv\\"
                    .find(other)
                    .map(|at| char::from(b"\x07\x08\x0c\n\r\t\x0b\\"[at]));
                pieces.push((named.or((other == quote).then_some(quote))?, false));
                continue;
            }
        };
        let code = unsigned(whole.get(digits.clone())?, base)?;
        let is_byte = digits.end == 3;
        pieces.push((
            char::from_u32(code as u32).filter(|_| !is_byte || code < 256)?,
            is_byte,
        ));
        rest = whole[digits.end..].chars();
    }
    Some(pieces)
}

/// Splits `text`, which follows an opening `quote`, around the closing one on the same line.
pub fn split_quoted(text: &str, quote: char) -> Option<(&str, &str)> {
    let mut is_escaped = false;
    let (end, last) = text.char_indices().find(|(_, next)| {
        let ends = *next == '\n' || *next == quote && !is_escaped;
        is_escaped = *next == '\\' && !is_escaped;
        ends
    })?;
    (last == quote).then(|| (&text[..end], &text[end + 1..]))
}

/// `strconv.Quote`, for ASCII.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for next in text.chars() {
        match "\x07\x08\x0c\n\r\t\x0b\\\"".find(next) {
            Some(at) => quoted.extend(['\\', char::from(b"abfnrtv\\\""[at])]),
            None if next.is_ascii_control() => drop(write!(quoted, "\\x{:02x}", next as u8)),
            None => quoted.push(next),
        }
    }
    quoted + "\""
}

/// As `fmt` prints it with `%v`.
pub fn float_text(number: f64) -> String {
    let scientific = format!("{number:e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)))
    {
        Some((digits, power)) if !(-4..6).contains(&power) => format!("{digits}e{power:+03}"),
        _ => number.to_string(),
    }
}
