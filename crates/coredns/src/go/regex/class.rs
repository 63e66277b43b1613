//! The parts of Go's syntax that stand for one character: escapes and classes.
//!
//! Each reader takes its part off the front of `rest`, and fails with what is wrong.

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::unicode::{self, negated};

/// Each POSIX class, with the first and last member of each of its ranges.
#[rustfmt::skip]
const POSIX: &[(&str, &str)] = &[
    ("alnum", "09AZaz"), ("alpha", "AZaz"), ("ascii", "\0\x7f"), ("blank", "\t\t  "), ("cntrl", "\0\x1f\x7f\x7f"),
    ("digit", "09"), ("graph", "!~"), ("lower", "az"), ("print", " ~"), ("punct", "!/:@[`{~"), ("space", "\t\r  "),
    ("upper", "AZ"), ("word", "09AZ__az"), ("xdigit", "09AFaf"),
];
const NOTHING: &str = r"[^\x00-\x{10FFFF}]";

/// Takes `prefix` off the front of `rest`, and returns whether it was there.
pub fn take(rest: &mut &str, prefix: &str) -> bool {
    let Some(after) = rest.strip_prefix(prefix) else {
        return false;
    };
    *rest = after;
    true
}

pub fn next(rest: &mut &str) -> Option<char> {
    let first = rest.chars().next()?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}

/// A class in the `regex` crate's syntax.
pub fn spell(class: &ClassUnicode) -> String {
    let one = |member: char| {
        if member.is_ascii_graphic() {
            regex_syntax::escape(member.encode_utf8(&mut [0; 4]))
        } else {
            format!(r"\x{{{:X}}}", u32::from(member))
        }
    };
    let range = |range: &ClassUnicodeRange| format!("{}-{}", one(range.start()), one(range.end()));
    match class.ranges() {
        [] => NOTHING.into(),
        [only] if only.start() == only.end() => one(only.start()),
        ranges => format!("[{}]", ranges.iter().map(range).collect::<String>()),
    }
}

/// One character, plain or escaped.
pub fn character(rest: &mut &str) -> Result<u32, String> {
    let start = *rest;
    match next(rest) {
        Some('\\') if rest.is_empty() => Err("it ends in a backslash".into()),
        Some('\\') => escape(rest)
            .ok_or_else(|| format!("Go has no escape `{}`", &start[..start.len() - rest.len()])),
        Some(plain) => Ok(plain.into()),
        None => Err("a `[` is never closed".into()),
    }
}

fn escape(rest: &mut &str) -> Option<u32> {
    let octal = rest
        .bytes()
        .take(3)
        .take_while(|byte| (b'0'..=b'7').contains(byte))
        .count();
    // A lone digit would be a backreference.
    if octal > 1 || rest.starts_with('0') {
        let digits;
        (digits, *rest) = rest.split_at(octal);
        return u32::from_str_radix(digits, 8).ok();
    }
    match next(rest)? {
        'x' => {
            let digits;
            (digits, *rest) = if take(rest, "{") {
                rest.split_once('}')?
            } else {
                rest.split_at_checked(2)?
            };
            u32::from_str_radix(digits, 16)
                .ok()
                .filter(|code| *code <= char::MAX.into() && !digits.starts_with('+'))
        }
        sign if sign.is_ascii() && !sign.is_ascii_alphanumeric() => Some(sign.into()),
        letter => "afnrtv"
            .find(letter)
            .map(|at| b"\x07\x0c\n\r\t\x0b"[at].into()),
    }
}

/// Reads classes under one setting of the flags.
pub struct Classes {
    pub ignores_case: bool,
    pub has_aliases: bool,
    /// How many more `\p` classes to write out. The pattern is too large once it is negative.
    pub room: isize,
}

impl Classes {
    /// The code points from `low` to `high`. Surrogates are no characters to the `regex` crate.
    pub fn between(&self, low: u32, high: u32) -> ClassUnicode {
        let low = char::from_u32(low).unwrap_or('\u{E000}');
        let high = char::from_u32(high).unwrap_or('\u{D7FF}');
        if low > high {
            return ClassUnicode::empty();
        }
        self.cased(ClassUnicode::new([ClassUnicodeRange::new(low, high)]))
    }

    /// `\d`, `\pL` and their like, if one comes next.
    pub fn named(&mut self, rest: &mut &str) -> Result<Option<ClassUnicode>, String> {
        let [b'\\', letter, ..] = rest.as_bytes() else {
            return Ok(None);
        };
        let is_negated = letter.is_ascii_uppercase();
        let ends = match letter.to_ascii_lowercase() {
            b'd' => "09",
            b's' => "\t\n\x0c\r  ",
            b'w' => "09AZ__az",
            b'p' => {
                *rest = &rest[2..];
                return self.unicode(rest, is_negated).map(Some);
            }
            _ => return Ok(None),
        };
        *rest = &rest[2..];
        Ok(Some(self.ascii(ends, is_negated)))
    }

    /// What follows a `[`, up to and including its `]`. Go's classes do not nest, and have no operators.
    pub fn bracketed(&mut self, rest: &mut &str) -> Result<ClassUnicode, String> {
        let is_negated = take(rest, "^");
        let mut is_first = true;
        let mut ranges = Vec::new();
        // A `]` that comes first is a member.
        while is_first || !take(rest, "]") {
            is_first = false;
            let members = match rest
                .strip_prefix("[:")
                .and_then(|inside| inside.split_once(":]"))
            {
                Some((name, after)) => {
                    *rest = after;
                    self.posix(name)?
                }
                None => self.named(rest)?.map_or_else(|| self.range(rest), Ok)?,
            };
            ranges.extend_from_slice(members.ranges());
        }
        Ok(negated(ClassUnicode::new(ranges), is_negated))
    }

    fn posix(&self, written: &str) -> Result<ClassUnicode, String> {
        let mut name = written;
        let is_negated = take(&mut name, "^");
        match POSIX.iter().find(|(known, _)| *known == name) {
            Some((_, ends)) => Ok(self.ascii(ends, is_negated)),
            None => Err(format!("Go has no class `[:{written}:]`")),
        }
    }

    fn unicode(&mut self, rest: &mut &str, mut is_negated: bool) -> Result<ClassUnicode, String> {
        let split = if take(rest, "{") {
            rest.split_once('}')
        } else {
            rest.split_at_checked(1)
        };
        let (mut name, after) = split.ok_or(r"`\p` needs a letter, or a name in braces")?;
        *rest = after;
        is_negated ^= take(&mut name, "^");
        self.room -= 1;
        if self.room < 0 {
            return Ok(ClassUnicode::empty());
        }
        let class = unicode::class(name, self.has_aliases, self.ignores_case);
        Ok(negated(
            class.ok_or_else(|| format!("Go has no Unicode class `{name}`"))?,
            is_negated,
        ))
    }

    fn range(&self, rest: &mut &str) -> Result<ClassUnicode, String> {
        let start = *rest;
        let low = character(rest)?;
        let high = if !rest.starts_with("-]") && take(rest, "-") {
            character(rest)?
        } else {
            low
        };
        if high < low {
            return Err(format!(
                "the range `{}` runs backwards",
                &start[..start.len() - rest.len()]
            ));
        }
        Ok(self.between(low, high))
    }

    fn ascii(&self, ends: &str, is_negated: bool) -> ClassUnicode {
        let ranges = ends
            .as_bytes()
            .chunks(2)
            .map(|ends| ClassUnicodeRange::new(ends[0].into(), ends[1].into()));
        // Go adds the other cases before it negates.
        negated(self.cased(ClassUnicode::new(ranges)), is_negated)
    }

    /// The class, with the other letter cases of its members if the flags ask for that.
    fn cased(&self, class: ClassUnicode) -> ClassUnicode {
        if self.ignores_case {
            unicode::folded(&class)
        } else {
            class
        }
    }
}
