//! The Corefiles that a template may render, where its conditions choose between plain texts.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Configuration;
use crate::tags::{self, Role};

/// Each further condition doubles the number of Corefiles.
const MAX_CONDITIONS: usize = 3;

/// The tag of a condition, and not of a loop.
static IF: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:\{\{|\{%|%\{)\s*if\s").expect("the pattern is valid"));

/// Every way in which the conditions of a Corefile can turn out.
pub struct Branches {
    /// The text of each condition, from its first tag to its last.
    pub conditions: Vec<String>,
    /// One for each choice of branches, in an order that depends only on `conditions`.
    pub configurations: Vec<Configuration>,
}

/// An `if` whose branches hold no further tag.
struct Condition {
    range: Range<usize>,
    /// The text that is rendered if it holds, and if it does not.
    branches: [Range<usize>; 2],
}

impl Configuration {
    /// It is `None` unless all that is unknown in the Corefile is a few such conditions.
    pub fn branches(&self) -> Option<Branches> {
        let text = self.text();
        let content = text.content();
        let holes = text.text().holes.iter();
        let conditions: Vec<Condition> = holes
            .map(|hole| condition(content, hole.range.clone()))
            .collect::<Option<_>>()?;
        if !(1..=MAX_CONDITIONS).contains(&conditions.len()) {
            return None;
        }
        let plain = text.with_holes(Vec::new());
        let mut configurations = Vec::new();
        for choice in 0..1 << conditions.len() {
            let mut cuts = Vec::new();
            for (at, condition) in conditions.iter().enumerate() {
                let kept = &condition.branches[(choice >> at) & 1];
                cuts.push((condition.range.start..kept.start, ""));
                cuts.push((kept.end..condition.range.end, ""));
            }
            configurations.push(self.with_files([(self.corefile.clone(), plain.filled(cuts))]));
        }
        let conditions = conditions
            .into_iter()
            .map(|condition| content[condition.range].into())
            .collect();
        Some(Branches {
            conditions,
            configurations,
        })
    }
}

fn condition(content: &str, range: Range<usize>) -> Option<Condition> {
    let mut found = tags::find(&content[range.clone()]);
    found.retain(|tag| tag.role != Role::Word);
    let roles: Vec<_> = found.iter().map(|tag| tag.role).collect();
    let places: Vec<_> = found
        .iter()
        .map(|tag| range.start + tag.range.start..range.start + tag.range.end)
        .collect();
    let branches = match (&roles[..], &places[..]) {
        ([Role::Open, Role::Close], [open, close]) => {
            [open.end..close.start, close.start..close.start]
        }
        // An `else if` would be a third branch.
        ([Role::Open, Role::Else, Role::Close], [open, other, close])
            if !content[other.clone()].contains("if") =>
        {
            [open.end..other.start, other.end..close.start]
        }
        _ => return None,
    };
    let is_whole = places[0].start == range.start && places[places.len() - 1].end == range.end;
    let is_plain = IF.is_match(&content[range.clone()])
        && places
            .iter()
            .all(|place| leaves_words_alone(content, place));
    (is_whole && is_plain).then_some(Condition { range, branches })
}

/// Whether a tag joins no words or lines, under any template language's rules for white space.
fn leaves_words_alone(content: &str, tag: &Range<usize>) -> bool {
    let marks = ['-', '~', '+'];
    let inner = &content[tag.start + 2..tag.end];
    let is_trimming =
        inner.starts_with(marks) || inner.trim_end_matches(['}', '%']).ends_with(marks);
    // Jinja may drop the line break that follows a tag.
    let ends_line = content[tag.end..].starts_with(['\r', '\n']);
    let starts_line = content[..tag.start]
        .rsplit('\n')
        .next()
        .is_some_and(|before| before.trim().is_empty());
    !is_trimming && (starts_line || !ends_line)
}
