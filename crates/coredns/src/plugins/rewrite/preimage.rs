//! Runs name rules backwards. Each guess is checked by running the rule forwards.

use std::collections::HashSet;

use regex_syntax::hir::{Class, Hir, HirKind};

use super::{Mapping, Match, Rule};
use crate::dns::name;
use crate::go::regex::Pattern;
use crate::mapping::{Piece, pieces};
use crate::text_index::Index;

/// A rule may turn endlessly many names into one. So many are tried at each choice.
const MAX_GUESSES: usize = 16;
/// Bounds the ways through `continue` rules, beyond the rules that give the name directly.
const MAX_CHAINED: usize = 256;
/// Bounds the search for the ways in which a name fits a template.
const MAX_STEPS: usize = 4_096;

/// Names that one rule, or a chain of them, turns into `name`, whether or not an earlier rule would stop them.
pub fn through(rules: &[Rule], by_target: &Index, name: &str) -> Vec<String> {
    // Each name, with the position of the rule that takes it further.
    let mut found = vec![(name.to_string(), rules.len())];
    let mut seen = HashSet::new();
    let mut done = 0;
    while done <= MAX_CHAINED
        && let Some((target, end)) = found.get(done).cloned()
    {
        for at in by_target
            .find(&target)
            .into_iter()
            .filter(|at| *at < end && (done == 0 || !rules[*at].stops))
        {
            let sources = rules[at]
                .rename()
                .map(|rename| invert(&rename.mapping, &target))
                .unwrap_or_default();
            found.extend(
                sources
                    .into_iter()
                    .filter(|source| source != name && seen.insert(source.clone()))
                    .map(|source| (source, at)),
            );
        }
        done += 1;
    }
    found
        .into_iter()
        .skip(1)
        .map(|(source, _)| source)
        .collect()
}

/// Text that every name which `mapping` makes contains.
pub fn literal(mapping: &Mapping) -> &str {
    let Match::Regex(pattern, _) = &mapping.from else {
        return &mapping.to;
    };
    let pieces = pieces(&mapping.to, pattern.groups()).into_iter();
    let texts = pieces.filter_map(|piece| match piece {
        Piece::Text(text) => Some(text),
        Piece::Group(_) => None,
    });
    texts.max_by_key(|text| text.len()).unwrap_or_default()
}

fn invert(mapping: &Mapping, target: &str) -> Vec<String> {
    let to = mapping.to.as_str();
    let mut guesses = match &mapping.from {
        Match::Exact(from) => vec![from.clone()],
        Match::Prefix(_) | Match::Suffix(_) => Vec::from_iter(mapping.only_source(target)),
        Match::Substring(from) => {
            let once = |(at, _): (usize, &str)| {
                format!("{}{from}{}", &target[..at], &target[at + to.len()..])
            };
            target
                .match_indices(to)
                .map(once)
                .chain([target.replace(to, from)])
                .collect()
        }
        Match::Regex(pattern, _) => regex_guesses(pattern, to, target),
    };
    let is_name =
        |guess: &str| name::parse(guess).is_some_and(|parsed| name::key(&parsed) == guess);
    guesses
        .retain(|guess| is_name(guess) && mapping.apply(guess).is_some_and(|made| made == target));
    guesses
}

/// The text that each group must have matched, where the target settles that.
type Groups<'t> = Vec<Option<&'t str>>;

/// The ways in which `target` fits the template.
fn fits<'t>(pieces: &[Piece], groups: usize, target: &'t str) -> Vec<Groups<'t>> {
    let mut open = vec![(pieces, target, vec![None; groups + 1])];
    let mut found = Vec::new();
    for _ in 0..MAX_STEPS {
        let Some((pieces, rest, groups)) = open.pop() else {
            break;
        };
        match pieces {
            [] if rest.is_empty() => found.push(groups),
            [Piece::Text(text), later @ ..] => {
                open.extend(rest.strip_prefix(text).map(|rest| (later, rest, groups)));
            }
            [Piece::Group(group), Piece::Text(next), later @ ..] => {
                let splits = (0..=rest.len()).filter_map(|length| rest.split_at_checked(length));
                for (taken, rest) in splits {
                    if let Some(rest) = rest.strip_prefix(next)
                        && groups[*group].is_none_or(|earlier| earlier == taken)
                    {
                        let mut groups = groups.clone();
                        groups[*group] = Some(taken);
                        open.push((later, rest, groups));
                    }
                }
            }
            _ => {}
        }
    }
    found
}

fn regex_guesses(pattern: &Pattern, template: &str, target: &str) -> Vec<String> {
    let ways = fits(
        &pieces(template, pattern.groups()),
        pattern.groups(),
        target,
    );
    if ways.is_empty() {
        return Vec::new();
    }
    let Ok(tree) = regex_syntax::parse(pattern.as_str()) else {
        return Vec::new();
    };
    let matches = ways.iter().flat_map(|groups| {
        groups[0].map_or_else(|| samples(&tree, groups), |text| vec![text.into()])
    });
    // The pattern need not cover the whole name.
    matches
        .map(|text| {
            name::fqdn(&if text.starts_with('.') {
                format!("x{text}")
            } else {
                text
            })
        })
        .collect()
}

/// Texts that `tree` may match, with the groups that are settled filled in.
fn samples(tree: &Hir, groups: &Groups) -> Vec<String> {
    let mut texts: Vec<String> = match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![String::new()],
        HirKind::Literal(literal) => vec![String::from_utf8_lossy(&literal.0).into()],
        // On its own, a `.` is nearly always meant as a dot.
        HirKind::Class(class) => Vec::from_iter(member(class, ".x")),
        HirKind::Capture(group) => match groups[group.index as usize] {
            Some(text) => vec![text.into()],
            None => samples(&group.sub, groups),
        },
        HirKind::Repetition(repeat) => {
            let once = match repeat.sub.kind() {
                HirKind::Class(class) => Vec::from_iter(member(class, "x")),
                _ => samples(&repeat.sub, groups),
            };
            let repeated = once
                .into_iter()
                .map(|text| text.repeat(repeat.min.max(1) as usize));
            repeated
                .chain((repeat.min == 0).then(String::new))
                .collect()
        }
        HirKind::Concat(parts) => parts.iter().fold(vec![String::new()], |heads, part| {
            let tails = samples(part, groups);
            let joined = heads
                .iter()
                .flat_map(|head| tails.iter().map(move |tail| format!("{head}{tail}")));
            joined.take(MAX_GUESSES).collect()
        }),
        HirKind::Alternation(branches) => branches
            .iter()
            .flat_map(|branch| samples(branch, groups))
            .collect(),
    };
    texts.truncate(MAX_GUESSES);
    texts
}

/// The first of `preferred`, or else of the characters usual in names, that `class` holds.
fn member(class: &Class, preferred: &str) -> Option<String> {
    let Class::Unicode(class) = class else {
        return None;
    };
    let mut usual = preferred
        .chars()
        .chain('a'..='z')
        .chain('0'..='9')
        .chain("-_.".chars());
    usual
        .find(|character| {
            class
                .iter()
                .any(|range| (range.start()..=range.end()).contains(character))
        })
        .map(String::from)
}
