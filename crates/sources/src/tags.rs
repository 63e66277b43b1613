//! Finds the tags of the template languages that people put over a Corefile.

use std::ops::Range;
use std::sync::LazyLock;

use coreplan_syntax::{Hole, Need};
use regex::Regex;

/// An opening mark that is not closed within this many bytes is plain text.
const LONGEST_TAG: usize = 4096;
const DEEPEST_BRACKETS: usize = 16;

/// What a tag does in its template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It is replaced by a value.
    Value,
    /// `NAME`, `$NAME` or `[NAME]`, which may as well be meant as it stands.
    Word,
    /// It starts a condition or a loop.
    Open,
    /// It starts another branch of one.
    Else,
    /// It ends one.
    Close,
}

#[derive(Clone, Debug)]
pub(crate) struct Tag {
    pub range: Range<usize>,
    pub role: Role,
}

/// The first alternative is CoreDNS's own variables, which are passed over.
static START: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u)
        \{\$[\w.-]*\}
        | \{\{+ | \{% | \{\# | <% | \$?\$\{ | %\{ | \$\(
        | %%[A-Za-z_][\w.-]*%% | ---[A-Z][A-Z0-9_]*--- | __[A-Z][A-Z0-9_]*__
        | \[[A-Z][A-Z0-9_]+\] | \$?\b[A-Z][A-Z0-9_]+\b";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Whether two bytes could be part of a match of [`START`].
fn may_start_tag(pair: &[u8]) -> bool {
    matches!(
        pair,
        [b'$' | b'%', _] | [_, b'%'] | [b'{', b'{' | b'#'] | [b'A'..=b'Z', b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-']
    )
}

/// The tags in `text`, in order and not overlapping.
pub(crate) fn find(text: &str) -> Vec<Tag> {
    // Compiling the pattern takes longer than running every rule on a stock Corefile.
    if !text.as_bytes().windows(2).any(may_start_tag) {
        return Vec::new();
    }
    let mut tags = Vec::new();
    let mut at = 0;
    while let Some(found) = START.find_at(text, at) {
        let mark = found.as_str();
        let mut range = found.range();
        at = range.end;
        let role = match mark {
            _ if mark.starts_with("{$") => None,
            "{%" | "{#" | "<%" | "${" | "$${" | "%{" | "$(" => enclosed(text, &mut range),
            _ if mark.starts_with("{{") => {
                range.start = range.end - 2;
                enclosed(text, &mut range)
            }
            _ if mark.starts_with(['%', '-', '_'])
                || mark.starts_with('[') && mark.contains('_') =>
            {
                Some(Role::Value)
            }
            // No Corefile has a word that is glued to a block's closing brace.
            _ if follows_closing_brace(&text[..range.start]) => Some(Role::Value),
            _ => Some(Role::Word),
        };
        at = at.max(range.end);
        tags.extend(role.map(|role| Tag { range, role }));
    }
    tags
}

fn follows_closing_brace(before: &str) -> bool {
    before
        .strip_suffix('}')
        .is_some_and(|rest| rest.ends_with(char::is_whitespace))
}

/// Extends `range` from an opening mark to its closing one, and tells what stands between.
fn enclosed(text: &str, range: &mut Range<usize>) -> Option<Role> {
    let mark = &text[range.clone()];
    let rest = &text[range.end..text.floor_char_boundary(range.end + LONGEST_TAG)];
    let close = match mark {
        "{{" if rest.starts_with(['\r', '\n']) => return None,
        "{{" => "}}",
        "{%" => "%}",
        "{#" => "#}",
        "<%" => "%>",
        _ if rest.starts_with(|c: char| c.is_ascii_digit() || c == '-') => return None,
        "$(" => ")",
        _ => "}",
    };
    if !rest.contains(close) {
        return None;
    }
    let is_comment = mark == "{#" || rest.trim_start_matches(['-', ' ']).starts_with("/*");
    let length = if is_comment {
        rest.find(close)?
    } else {
        end_of_code(rest, close)?
    };
    let inner = &rest[..length];
    if close.len() == 1 && inner.contains('\n') && !inner.contains(['(', '[']) {
        return None;
    }
    let has_last_mark = mark == "%{" && is_name(inner) && rest[inner.len() + 1..].starts_with('%');
    let role = if has_last_mark {
        Some(Role::Value)
    } else {
        role(mark, inner)
    };
    range.end += inner.len() + close.len() + usize::from(has_last_mark);
    role
}

/// Where `close` first stands outside strings and inner brackets.
fn end_of_code(code: &str, close: &str) -> Option<usize> {
    let bytes = code.as_bytes();
    let mut at = 0;
    let mut depth = 0_usize;
    let (opener, closer) = if close == ")" {
        (b'(', b')')
    } else {
        (b'{', b'}')
    };
    while depth < DEEPEST_BRACKETS
        && let Some(&byte) = bytes.get(at)
    {
        if depth == 0 && bytes[at..].starts_with(close.as_bytes()) {
            return Some(at);
        }
        if b"\"'`".contains(&byte) {
            let length = bytes[at + 1..]
                .iter()
                .take_while(|next| **next != b'\n')
                .position(|next| *next == byte);
            at += length.map_or(0, |length| length + 1);
        }
        if byte == opener {
            depth += 1;
        } else if byte == closer {
            depth = depth.saturating_sub(1);
        }
        at += 1;
    }
    None
}

/// The role of the tag that opens with `mark` and holds `inner`, or `None` if it is no tag.
fn role(mark: &str, inner: &str) -> Option<Role> {
    let code = inner.trim_matches(|c: char| c.is_whitespace() || "-+~".contains(c));
    let (word, rest) = code.split_at(
        code.find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(code.len()),
    );
    Some(match (mark, word) {
        ("{{", "if" | "range" | "with" | "block" | "define")
            if rest.starts_with([' ', '.', '$']) =>
        {
            Role::Open
        }
        ("{%", "if" | "for" | "macro" | "call" | "filter" | "block" | "with")
            if !rest.is_empty() =>
        {
            Role::Open
        }
        ("{%", "set") if !rest.is_empty() && !rest.contains('=') => Role::Open,
        ("%{", "if" | "for") | ("<%", "if" | "unless" | "for") => Role::Open,
        ("<%", _) if code.ends_with(" do") || code.contains(" do |") => Role::Open,
        ("{{" | "{%" | "%{" | "<%", "else") | ("{%", "elif") | ("<%", "elsif") => Role::Else,
        ("{{" | "<%", "end") if rest.is_empty() => Role::Close,
        (
            "{%" | "%{",
            "endif" | "endfor" | "endmacro" | "endcall" | "endfilter" | "endblock" | "endwith"
            | "endset",
        ) => Role::Close,
        ("{%", "raw" | "endraw") => Role::Value,
        // This is CoreDNS's own `{%NAME%}`.
        ("{%", _) if !inner.contains(char::is_whitespace) => return None,
        _ => Role::Value,
    })
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

/// The name by which `--var` fills the tag that is `written` so, unless it holds an expression.
pub(crate) fn name(written: &str) -> Option<&str> {
    let inner = match written
        .strip_prefix("__")
        .and_then(|rest| rest.strip_suffix("__"))
    {
        Some(inner) => inner.strip_prefix("PILLAR__").unwrap_or(inner),
        None if written.starts_with("{%") || written.starts_with("{#") => return None,
        None => written.trim_matches(|c: char| c.is_whitespace() || "{}[]()<>$%=-~.".contains(c)),
    };
    // The shell allows a default after the name, as in `${NAME:-default}`.
    let name = if written.starts_with('$') {
        inner.split([':', '=']).next()?
    } else {
        inner
    };
    Some(name).filter(|name| is_name(name))
}

impl Tag {
    pub fn is_control(&self) -> bool {
        matches!(self.role, Role::Open | Role::Else | Role::Close)
    }

    pub fn hole(&self, text: &str) -> Hole {
        let written = &text[self.range.clone()];
        let need = match name(written) {
            Some(name) if !self.is_control() => {
                Need::placeholder(format!("the value of `{written}`"), name)
            }
            _ => templated(),
        };
        Hole {
            range: self.range.clone(),
            need,
        }
    }
}

/// What a condition, a loop or an expression needs.
pub(crate) fn templated() -> Need {
    Need::remote("what the template renders here")
}

/// Sorts the holes, and joins those that overlap.
pub(crate) fn united(mut holes: Vec<Hole>) -> Vec<Hole> {
    holes.sort_by_key(|hole| (hole.range.start, std::cmp::Reverse(hole.range.end)));
    holes.dedup_by(|later, kept| {
        let overlaps = later.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(later.range.end);
            kept.need = kept.need.clone().based_on(later.need.basis());
        }
        overlaps
    });
    holes
}
