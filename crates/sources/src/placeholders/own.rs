//! Tells the `template` plugin's `{{ … }}` from those of Helm, Jinja and the like.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::tags::{Role, Tag};

/// What the plugin offers its templates, and the methods of those values.
const FIELDS: &[&str] = &[
    "Zone", "Name", "Regex", "Match", "Group", "Class", "Type", "Message", "Question", "Remote",
    "Var", "Meta",
];
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "if", "else", "end", "range", "with", "break", "continue", "define", "block", "template", "true", "false", "nil",
    "and", "or", "not", "call", "html", "js", "urlquery", "index", "slice", "len", "print", "printf", "println", "eq",
    "ne", "lt", "le", "gt", "ge", "parseInt",
];

static RECORDS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u:\b)(?:answer|additional|authority)[ \t]+(?:"(?:[^"\\]|\\.)*"|[^\n])*"#)
        .expect("it is valid")
});
static TERM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\\"[^"]*"|/\*.*\*/|`[^`{}]*`|["'`]|[$.0-9A-Za-z_]+"#).expect("it is valid")
});

/// Removes the tags that CoreDNS itself will run.
pub(super) fn remove(tags: &mut Vec<Tag>, text: &str) {
    if !tags
        .iter()
        .any(|tag| text[tag.range.clone()].starts_with("{{"))
    {
        return;
    }
    let records: Vec<Range<usize>> = RECORDS.find_iter(text).map(|found| found.range()).collect();
    // A condition is the plugin's only if all of the record's conditions are, or else its `end` would be lost.
    let mut own = vec![false; tags.len()];
    for record in records {
        let within = tags.partition_point(|tag| tag.range.start < record.start)
            ..tags.partition_point(|tag| tag.range.start < record.end);
        let declares = text[record].contains(":=");
        let is_own = |tag: &Tag| is_own(&text[tag.range.clone()], declares);
        let controls = || tags[within.clone()].iter().filter(|tag| tag.is_control());
        let count = |role| controls().filter(|tag| tag.role == role).count();
        let owns_controls = controls().all(is_own) && count(Role::Open) >= count(Role::Close);
        for at in within {
            own[at] = is_own(&tags[at]) && (owns_controls || !tags[at].is_control());
        }
    }
    let mut own = own.into_iter();
    tags.retain(|_| own.next() != Some(true));
}

/// Whether a tag uses only words that the `template` plugin knows.
fn is_own(written: &str, declares_variables: bool) -> bool {
    let is_field = |path: &str| {
        let first = path.split('.').next().unwrap_or_default();
        first.is_empty() || FIELDS.iter().any(|field| field.eq_ignore_ascii_case(first))
    };
    let is_known = |term: &str| match term.strip_prefix("$.").or(term.strip_prefix('.')) {
        Some(path) => is_field(path),
        None if term.starts_with('$') => declares_variables,
        // A bare quote would end the Corefile's string, so it must be gone before CoreDNS reads it.
        None => {
            WORDS.contains(&term)
                || term.len() > 1 && term.starts_with(['\\', '/', '`'])
                || term.starts_with(|c: char| c.is_ascii_digit())
        }
    };
    written.starts_with("{{") && TERM.find_iter(written).all(|term| is_known(term.as_str()))
}
