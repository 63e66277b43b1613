//! The parts of Go's syntax that stand for one character: escapes and classes.
//!
//! Each reader takes its part off the front of `rest`, and fails with what is wrong.

use super::CLASS_ALIASES;
use crate::Release;

/// The `regex` crate has the same, and they are ASCII in both.
const POSIX: &str = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
const NOTHING: &str = r"[^\x00-\x{10FFFF}]";

pub fn take(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

pub fn next(rest: &mut &str) -> Option<char> {
    let first = rest.chars().next()?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}

/// A code point, spelt so that it means itself both inside and outside brackets.
pub fn spell(code: u32) -> String {
    match char::from_u32(code) {
        Some(plain) if plain.is_ascii_graphic() => regex_syntax::escape(plain.encode_utf8(&mut [0; 4])),
        Some(_) => format!(r"\x{{{code:X}}}"),
        None => NOTHING.into(),
    }
}

/// One character, plain or escaped.
pub fn character(rest: &mut &str) -> Result<u32, String> {
    let start = *rest;
    match next(rest) {
        Some('\\') if rest.is_empty() => Err("it ends in a backslash".into()),
        Some('\\') => escape(rest).ok_or_else(|| format!("Go has no escape `{}`", &start[..start.len() - rest.len()])),
        Some(plain) => Ok(plain.into()),
        None => Err("a `[` is never closed".into()),
    }
}

fn escape(rest: &mut &str) -> Option<u32> {
    let octal = rest.bytes().take(3).take_while(|byte| (b'0'..=b'7').contains(byte)).count();
    // A lone digit would be a backreference.
    if octal > 1 || rest.starts_with('0') {
        let digits;
        (digits, *rest) = rest.split_at(octal);
        return u32::from_str_radix(digits, 8).ok();
    }
    match next(rest)? {
        'x' => {
            let digits;
            (digits, *rest) = if take(rest, "{") { rest.split_once('}')? } else { rest.split_at_checked(2)? };
            u32::from_str_radix(digits, 16).ok().filter(|code| *code <= char::MAX.into() && !digits.starts_with('+'))
        }
        sign if sign.is_ascii() && !sign.is_ascii_alphanumeric() => Some(sign.into()),
        letter => "afnrtv".find(letter).map(|at| b"\x07\x0c\n\r\t\x0b"[at].into()),
    }
}

/// `\d`, `\pL` and their like, if one comes next.
pub fn named(rest: &mut &str, release: Release) -> Result<Option<String>, String> {
    let [b'\\', letter, ..] = rest.as_bytes() else { return Ok(None) };
    let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
    let members = match letter.to_ascii_lowercase() {
        b'd' => "0-9",
        b's' => r"\t\n\f\r\x20",
        b'w' => "0-9A-Za-z_",
        b'p' => {
            *rest = &rest[2..];
            return unicode(rest, !negation.is_empty(), release).map(Some);
        }
        _ => return Ok(None),
    };
    *rest = &rest[2..];
    Ok(Some(format!("[{negation}{members}]")))
}

fn unicode(rest: &mut &str, mut is_negated: bool, release: Release) -> Result<String, String> {
    let split = if take(rest, "{") { rest.split_once('}') } else { rest.split_at_checked(1) };
    let (mut name, after) = split.ok_or(r"`\p` needs a letter, or a name in braces")?;
    *rest = after;
    is_negated ^= take(&mut name, "^");
    // Surrogates are no characters to the `regex` crate.
    if name == "Cs" {
        return Ok(if is_negated { format!("[^{NOTHING}]") } else { NOTHING.into() });
    }
    let has_aliases = release.has(&CLASS_ALIASES);
    let is_capitalised = name.starts_with(|first: char| first.is_ascii_uppercase());
    let is_tidy = name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_- ".contains(&byte));
    let is_short = name == "Any" || name.len() <= 2 && !["Cn", "LC"].contains(&name);
    let known = |property: &str| {
        let class = format!(r"\{}{{{property}={name}}}", if is_negated { 'P' } else { 'p' });
        (is_tidy && (has_aliases || is_capitalised) && regex_syntax::parse(&class).is_ok()).then_some(class)
    };
    let category = known("gc").filter(|_| has_aliases || is_short);
    category.or_else(|| known("sc")).ok_or_else(|| format!("Go has no Unicode class `{name}`"))
}

/// What follows a `[`, up to and including its `]`. Go's classes do not nest, and have no operators.
pub fn bracketed(rest: &mut &str, release: Release) -> Result<String, String> {
    let mut class = String::from(if take(rest, "^") { "[^" } else { "[" });
    let empty = class.len();
    while class.len() == empty || !take(rest, "]") {
        if let Some((name, after)) = rest.strip_prefix("[:").and_then(|inside| inside.split_once(":]")) {
            if !POSIX.split(' ').any(|known| known == name.strip_prefix('^').unwrap_or(name)) {
                return Err(format!("Go has no class `[:{name}:]`"));
            }
            class += &format!("[:{name}:]");
            *rest = after;
        } else if let Some(members) = named(rest, release)? {
            class += &members;
        } else {
            class += &range(rest)?;
        }
    }
    Ok(class + "]")
}

fn range(rest: &mut &str) -> Result<String, String> {
    let start = *rest;
    let low = character(rest)?;
    if rest.starts_with("-]") || !take(rest, "-") {
        return Ok(spell(low));
    }
    let high = character(rest)?;
    if high < low {
        return Err(format!("the range `{}` runs backwards", &start[..start.len() - rest.len()]));
    }
    let (low, high) = (char::from_u32(low).unwrap_or('\u{E000}'), char::from_u32(high).unwrap_or('\u{D7FF}'));
    Ok(if low <= high { format!("{}-{}", spell(low.into()), spell(high.into())) } else { NOTHING.into() })
}
