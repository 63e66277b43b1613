//! Pulls a partition back through a rewrite, and compares two rewrites.

mod captures;
mod substring;

use coreplan_coredns::mapping::{Mapping, Match, Piece, pieces};
use coreplan_coredns::plugin::Matcher;
use regex_syntax::escape;

use super::partition::{Budget, NO_MATCH, Partition, TooLarge};
use super::symbols::{Symbol, Symbols};
use super::{Class, Style};

/// A mapping as a pattern, and the parts of the name that it makes.
struct Template<'m> {
    pattern: String,
    /// Texts and groups take turns, with a text at each end.
    pieces: Vec<Piece<'m>>,
}

impl<'m> Template<'m> {
    /// It is `None` for a `substring` rule, which replaces every occurrence.
    fn of(mapping: &'m Mapping) -> Option<Self> {
        let to = Piece::Text(&mapping.to);
        let [empty, rest] = [Piece::Text(""), Piece::Group(1)];
        let (pattern, pieces) = match &mapping.from {
            Match::Exact(text) => (format!("^{}$", escape(text)), vec![to]),
            Match::Prefix(text) => (format!("^{}(.*)$", escape(text)), vec![to, rest, empty]),
            Match::Suffix(text) => (format!("^(.*){}$", escape(text)), vec![empty, rest, to]),
            Match::Regex(pattern, _) => (
                pattern.as_str().into(),
                pieces(&mapping.to, pattern.groups()),
            ),
            Match::Substring(_) => return None,
        };
        Some(Self { pattern, pieces })
    }

    /// The set of the names that it matches, split by whether `group` holds a marked character.
    fn marks_in(&self, group: usize, budget: &mut Budget) -> Result<Partition, TooLarge> {
        let has_mark = Partition::set(vec![
            (NO_MATCH, vec![(Symbols::only(Symbol::MARK), 1)]),
            (1, Vec::new()),
        ]);
        let pieces = [Piece::Text(""), Piece::Group(group), Piece::Text("")];
        captures::pull_back(&self.pattern, &pieces, &has_mark, budget)
    }
}

/// The texts with which every name that `mapping` makes starts and ends.
pub fn fixed_ends(mapping: &Mapping) -> [&str; 2] {
    match Template::of(mapping)
        .as_ref()
        .map(|template| &template.pieces[..])
    {
        Some(&[Piece::Text(start), .., Piece::Text(end)]) => [start, end],
        Some(&[Piece::Text(whole)]) => [whole, whole],
        _ => ["", ""],
    }
}

impl Partition {
    /// The set of the names that pass a test of the name. Any other test gives the empty set.
    pub fn matching(matcher: &Matcher, budget: &mut Budget) -> Result<Self, TooLarge> {
        Ok(match matcher {
            Matcher::Name(name) => Self::name(name),
            Matcher::Zone(zone) => Self::zone(zone),
            Matcher::Suffix(text) => Self::suffix(text),
            Matcher::Prefix(text) => Self::pattern(&format!("^{}", escape(text)), budget)?,
            Matcher::Substring(text) => Self::pattern(&escape(text), budget)?,
            Matcher::Regex(pattern) | Matcher::Form(pattern) => Self::pattern(pattern, budget)?,
            Matcher::Type(_) | Matcher::Class(_) | Matcher::Client(_) | Matcher::Opaque(_) => {
                Self::nothing()
            }
        })
    }

    /// The names that `mapping` matches, split by the class here of the text that it makes of them. That class is their
    /// [`Self::part`] at position 0.
    pub fn pulled_back(&self, mapping: &Mapping, budget: &mut Budget) -> Result<Self, TooLarge> {
        match Template::of(mapping) {
            Some(template) => {
                captures::pull_back(&template.pattern, &template.pieces, self, budget)
            }
            None => substring::pull_back(mapping.from.literal(), &mapping.to, self, budget),
        }
    }
}

/// Whether two mappings make the same of every name that both match.
#[derive(Debug, PartialEq)]
pub enum Agreement {
    Same,
    /// It could not be shown. These names, if any, are the likeliest to show a difference.
    Doubtful(Vec<String>),
}

/// Compares two mappings on the names in the set `among`.
///
/// They agree if they have the same fixed texts, and each group between those captures the same characters. A group
/// captures other characters if some name, with one character marked, has the mark inside the group on one side only.
pub fn agreement(
    mappings: [&Mapping; 2],
    among: &Partition,
    budget: &mut Budget,
) -> Result<Agreement, TooLarge> {
    let [Some(old), Some(new)] = mappings.map(Template::of) else {
        return Ok(Agreement::Doubtful(Vec::new()));
    };
    if old.pieces.len() != new.pieces.len() {
        return Ok(Agreement::Doubtful(Vec::new()));
    }
    for pair in old.pieces.iter().zip(&new.pieces) {
        let marks = match pair {
            (Piece::Group(before), Piece::Group(after)) => [
                old.marks_in(*before, budget)?,
                new.marks_in(*after, budget)?,
            ],
            (before, after) if before == after => continue,
            _ => return Ok(Agreement::Doubtful(Vec::new())),
        };
        let both = among.split_by(&[&marks[0], &marks[1]], budget)?;
        let differs = |class: Class| {
            let [before, after] = [1, 2].map(|position| both.part(class, position));
            before != NO_MATCH
                && after != NO_MATCH
                && marks[0].part(before, 0) != marks[1].part(after, 0)
        };
        let differing = both.select(differs);
        if !differing.is_empty() {
            let examples = [Style::Natural, Style::Varied(0), Style::Varied(1)];
            let names = examples
                .into_iter()
                .filter_map(|style| differing.example(style));
            return Ok(Agreement::Doubtful(names.collect()));
        }
    }
    Ok(Agreement::Same)
}
