//! Reads Go's syntax, and writes the `regex` crate's.
//!
//! The two look alike, but each accepts patterns that the other refuses, and some patterns mean different things. So
//! the pattern is read by recursive descent as Go reads it, and each part is written again in a form that can mean only
//! one thing: a class becomes its ranges, and a flag is applied to each part that it affects. Every part carries its
//! size and depth, so that the limits are enforced before the `regex` crate compiles anything.

use std::collections::HashSet;
use std::sync::OnceLock;

use regex_syntax::hir::ClassUnicode;

use super::class::{self, Classes, next, take};
use super::{CLASS_ALIASES, Error, Pattern, SHORT_GROUP_NAMES};
use crate::Release;

/// Go's limit on a counted repeat, and on the product of nested ones.
const MAX_REPEATS: usize = 1_000;
/// The next two limits are coreplan's own. Size is in characters, once counted repeats are written out.
const DEEPEST: usize = 50;
const LARGEST: usize = 200_000;
const UNICODE_CLASS_SIZE: usize = 200;

/// The flags that are in force at some point of the pattern.
#[derive(Clone, Copy, Default)]
struct Flags {
    ignores_case: bool,
    is_multiline: bool,
    dot_takes_newline: bool,
    is_lazy: bool,
}

/// A translated piece of the pattern.
#[derive(Default)]
struct Part {
    text: String,
    /// The only character that it matches, if there is just one.
    literal: Option<char>,
    is_repeat: bool,
    /// The largest product of counted repeats inside it.
    repeats: usize,
    size: usize,
    depth: usize,
}

impl Part {
    fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            repeats: 1,
            size: 1,
            ..Self::default()
        }
    }

    fn flagged(text: &str, flag: char, is_set: bool) -> Self {
        if is_set {
            Self::new(format!("(?{flag}:{text})"))
        } else {
            Self::new(text)
        }
    }

    fn class(class: &ClassUnicode) -> Self {
        let literal = match class.ranges() {
            [only] if only.len() == 1 => Some(only.start()),
            _ => None,
        };
        Self {
            literal,
            ..Self::new(class::spell(class))
        }
    }
}

/// How often a part repeats.
#[derive(Clone, Copy)]
struct Bounds {
    least: usize,
    /// `None` if there is no upper bound.
    most: Option<usize>,
}

struct Reader<'a> {
    rest: &'a str,
    release: Release,
    groups: usize,
    names: HashSet<&'a str>,
    named: Vec<(String, usize)>,
    classes: Classes,
}

pub fn translate(pattern: &str, release: Release) -> Result<Pattern, Error> {
    let room = (LARGEST / UNICODE_CLASS_SIZE).cast_signed();
    let classes = Classes {
        ignores_case: false,
        has_aliases: release.has(&CLASS_ALIASES),
        room,
    };
    let mut reader = Reader {
        rest: pattern,
        release,
        groups: 0,
        names: HashSet::new(),
        named: Vec::new(),
        classes,
    };
    let branches = reader.branches(Flags::default(), 0)?;
    if !reader.rest.is_empty() {
        return Err(invalid("a `)` has no `(`"));
    }
    // The longest run of plain characters is in every match, so a text without it needs no search.
    let sequence = if let [only] = branches.as_slice() {
        only.as_slice()
    } else {
        &[]
    };
    let run = sequence
        .split(|part| part.literal.is_none())
        .max_by_key(|run| run.len())
        .unwrap_or_default();
    let literal = run.iter().filter_map(|part| part.literal).collect();
    let whole = join(&branches);
    if whole.size > LARGEST {
        return Err(Error::TooLarge(format!(
            "it stands for more than {LARGEST} characters"
        )));
    }
    Ok(Pattern {
        translated: whole.text,
        groups: reader.groups,
        named: reader.named,
        literal,
        compiled: OnceLock::new(),
    })
}

fn invalid(why: impl Into<String>) -> Error {
    Error::Invalid(why.into())
}

fn check_depth(depth: usize) -> Result<(), Error> {
    if depth > DEEPEST {
        Err(Error::TooLarge(format!(
            "it nests more than {DEEPEST} deep"
        )))
    } else {
        Ok(())
    }
}

fn join(branches: &[Vec<Part>]) -> Part {
    let texts: Vec<String> = branches
        .iter()
        .map(|branch| branch.iter().map(|part| part.text.as_str()).collect())
        .collect();
    let parts = || branches.iter().flatten();
    Part {
        text: texts.join("|"),
        repeats: parts().map(|part| part.repeats).max().unwrap_or(1),
        size: parts().fold(branches.len(), |size, part| size.saturating_add(part.size)),
        depth: parts().map(|part| part.depth).max().unwrap_or(0),
        ..Part::default()
    }
}

impl<'a> Reader<'a> {
    /// Reads up to a `)` or the end.
    fn branches(&mut self, mut flags: Flags, depth: usize) -> Result<Vec<Vec<Part>>, Error> {
        check_depth(depth)?;
        let mut branches = Vec::new();
        let mut parts = Vec::new();
        let mut follows_repeat = false;
        while !self.rest.is_empty() && !self.rest.starts_with(')') {
            self.classes.ignores_case = flags.ignores_case;
            let start = self.rest;
            let bounds = self.bounds();
            if let Some(bounds) = bounds {
                let operator = &start[..start.len() - self.rest.len()];
                if follows_repeat {
                    return Err(invalid(format!("`{operator}` follows another repeat")));
                }
                let part = parts
                    .pop()
                    .ok_or_else(|| invalid(format!("`{operator}` has nothing to repeat")))?;
                let is_lazy = take(&mut self.rest, "?") != flags.is_lazy;
                parts.push(repeat(part, operator, bounds, is_lazy)?);
            } else if take(&mut self.rest, "|") {
                branches.push(std::mem::take(&mut parts));
            } else if take(&mut self.rest, "(") {
                parts.extend(self.group(&mut flags, depth)?);
            } else if take(&mut self.rest, r"\Q") {
                let quoted;
                (quoted, self.rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
                parts.extend(
                    quoted.chars().map(|plain| {
                        Part::class(&self.classes.between(plain.into(), plain.into()))
                    }),
                );
            } else {
                parts.push(self.atom(flags).map_err(invalid)?);
            }
            follows_repeat = bounds.is_some();
        }
        branches.push(parts);
        Ok(branches)
    }

    /// Reads a repeat operator, if one comes next. Any other `{` is plain text.
    fn bounds(&mut self) -> Option<Bounds> {
        let number = |rest: &mut &str| {
            let digits;
            (digits, *rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
            let is_number = digits == "0" || !digits.is_empty() && !digits.starts_with('0');
            if !is_number {
                return None;
            }
            Some(digits.parse().unwrap_or(usize::MAX))
        };
        let mut rest = self.rest;
        let (least, most) = match next(&mut rest)? {
            '*' => (0, None),
            '+' => (1, None),
            '?' => (0, Some(1)),
            '{' => {
                let least = number(&mut rest)?;
                let most = if !take(&mut rest, ",") {
                    Some(least)
                } else if rest.starts_with('}') {
                    None
                } else {
                    Some(number(&mut rest)?)
                };
                if !take(&mut rest, "}") {
                    return None;
                }
                (least, most)
            }
            _ => return None,
        };
        self.rest = rest;
        Some(Bounds { least, most })
    }

    fn atom(&mut self, flags: Flags) -> Result<Part, String> {
        let flagged = [
            (".", 's', flags.dot_takes_newline),
            ("^", 'm', flags.is_multiline),
            ("$", 'm', flags.is_multiline),
        ];
        for (mark, flag, is_set) in flagged {
            if take(&mut self.rest, mark) {
                return Ok(Part::flagged(mark, flag, is_set));
            }
        }
        let anchors = [
            (r"\A", "^"),
            (r"\z", "$"),
            (r"\b", r"(?-u:\b)"),
            (r"\B", r"(?-u:\B)"),
        ];
        for (mark, text) in anchors {
            if take(&mut self.rest, mark) {
                return Ok(Part::new(text));
            }
        }
        let room = self.classes.room;
        let class = if take(&mut self.rest, "[") {
            self.classes.bracketed(&mut self.rest)?
        } else if let Some(class) = self.classes.named(&mut self.rest)? {
            class
        } else {
            let code = class::character(&mut self.rest)?;
            self.classes.between(code, code)
        };
        Ok(Part {
            size: 1 + UNICODE_CLASS_SIZE * room.abs_diff(self.classes.room),
            ..Part::class(&class)
        })
    }

    /// What follows a `(`. A group that only sets flags gives no part.
    fn group(&mut self, outer: &mut Flags, depth: usize) -> Result<Option<Part>, Error> {
        if ["?=", "?!", "?<=", "?<!"]
            .iter()
            .any(|opening| self.rest.starts_with(opening))
        {
            return Err(invalid("Go has no look-ahead or look-behind"));
        }
        if self.rest.starts_with("?<") && !self.release.has(&SHORT_GROUP_NAMES) {
            let absence = SHORT_GROUP_NAMES.releases.absence(self.release);
            return Err(invalid(format!("`(?<name>` {absence}; write `(?P<name>`")));
        }
        let mut flags = *outer;
        let mut opening = String::from("(");
        if take(&mut self.rest, "?P<") || take(&mut self.rest, "?<") {
            opening += &self.name()?;
        } else if take(&mut self.rest, "?") {
            flags = self
                .flags(flags)
                .ok_or_else(|| invalid("`(?` takes the flags i, m, s and U, then `:` or `)`"))?;
            if next(&mut self.rest) == Some(')') {
                *outer = flags;
                return Ok(None);
            }
            opening += "?:";
        }
        if opening != "(?:" {
            self.groups += 1;
        }
        let inside = join(&self.branches(flags, depth + 1)?);
        if !take(&mut self.rest, ")") {
            return Err(invalid("a `(` is never closed"));
        }
        Ok(Some(Part {
            text: format!("{opening}{})", inside.text),
            depth: inside.depth + 1,
            ..inside
        }))
    }

    /// Reads a group's name. Only Go allows one that is repeated or starts with a digit, so that is left out.
    fn name(&mut self) -> Result<String, Error> {
        let is_word = |name: &str| {
            !name.is_empty()
                && name
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let name;
        (name, self.rest) = (self.rest.split_once('>').filter(|(name, _)| is_word(name)))
            .ok_or_else(|| invalid("a group's name is letters, digits and `_`, then `>`"))?;
        self.named.push((name.into(), self.groups + 1));
        let is_kept = !name.as_bytes()[0].is_ascii_digit() && self.names.insert(name);
        Ok(if is_kept {
            format!("?P<{name}>")
        } else {
            String::new()
        })
    }

    /// Reads up to the `:` or `)`.
    fn flags(&mut self, mut flags: Flags) -> Option<Flags> {
        let letters;
        (letters, self.rest) = self.rest.split_at(self.rest.find([':', ')'])?);
        let (set, cleared) = letters.split_once('-').unwrap_or((letters, ""));
        for (letter, value) in set
            .chars()
            .map(|letter| (letter, true))
            .chain(cleared.chars().map(|letter| (letter, false)))
        {
            match letter {
                'i' => flags.ignores_case = value,
                'm' => flags.is_multiline = value,
                's' => flags.dot_takes_newline = value,
                'U' => flags.is_lazy = value,
                _ => return None,
            }
        }
        if letters.ends_with('-') {
            None
        } else {
            Some(flags)
        }
    }
}

fn repeat(
    part: Part,
    operator: &str,
    Bounds { least, most }: Bounds,
    is_lazy: bool,
) -> Result<Part, Error> {
    let times = most.unwrap_or(least.max(1));
    let repeats = part.repeats.saturating_mul(times).max(1);
    if least > times {
        return Err(invalid(format!(
            "the bounds of `{operator}` are the wrong way round"
        )));
    }
    if repeats > MAX_REPEATS {
        return Err(invalid(format!(
            "with `{operator}` it repeats more than {MAX_REPEATS} times"
        )));
    }
    check_depth(part.depth + 1)?;
    let text = if part.is_repeat {
        format!("(?:{})", part.text)
    } else {
        part.text
    };
    Ok(Part {
        text: text + operator + if is_lazy { "?" } else { "" },
        literal: None,
        is_repeat: true,
        repeats,
        size: part.size.saturating_mul(times.max(1)),
        depth: part.depth + 1,
    })
}
