//! Numbers and strings as Go's `strconv` reads and writes them.

/// Each letter that may follow a backslash, with the character that it stands for.
const ESCAPES: [(char, char); 8] = [
    ('a', '\x07'),
    ('b', '\x08'),
    ('f', '\x0c'),
    ('n', '\n'),
    ('r', '\r'),
    ('t', '\t'),
    ('v', '\x0b'),
    ('\\', '\\'),
];

/// `strconv.ParseUint`. Base 0 goes by the prefix, and allows underscores between digits.
pub fn unsigned(text: &str, base: u32) -> Option<u64> {
    if base != 0 {
        if !(2..=36).contains(&base) || text.starts_with('+') {
            return None;
        }
        return u64::from_str_radix(text, base).ok();
    }
    let (base, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'o' | b'O', ..] => (8, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    if text.starts_with('_') || text.ends_with('_') || text.contains("__") {
        return None;
    }
    unsigned(&digits.replace('_', ""), base)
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
            other if other == quote => {
                pieces.push((quote, false));
                continue;
            }
            other => {
                let (_, meant) = ESCAPES.iter().find(|(letter, _)| *letter == other)?;
                pieces.push((*meant, false));
                continue;
            }
        };
        let code = unsigned(whole.get(digits.clone())?, base)?;
        let is_byte = digits.end == 3;
        if is_byte && code > 255 {
            return None;
        }
        pieces.push((char::from_u32(code as u32)?, is_byte));
        rest = whole[digits.end..].chars();
    }
    Some(pieces)
}

/// Splits `text`, which follows an opening `quote`, around the closing one on the same line.
pub fn split_quoted(text: &str, quote: char) -> Option<(&str, &str)> {
    let mut is_escaped = false;
    for (offset, next) in text.char_indices() {
        if next == '\n' {
            return None;
        }
        if next == quote && !is_escaped {
            return Some((&text[..offset], &text[offset + 1..]));
        }
        is_escaped = next == '\\' && !is_escaped;
    }
    None
}

/// `strconv.Quote`, for ASCII.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for next in text.chars() {
        match ESCAPES.iter().find(|(_, meant)| *meant == next) {
            Some((letter, _)) => quoted.extend(['\\', *letter]),
            None if next == '"' => quoted += "\\\"",
            None if next.is_ascii_control() => quoted += &format!("\\x{:02x}", next as u8),
            None => quoted.push(next),
        }
    }
    quoted + "\""
}

/// The number as Go's `fmt` prints it with `%v`.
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
