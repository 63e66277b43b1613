//! The values with which an author can declare a change: zones, or patterns where no zone holds its names.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use coreplan_analysis::search::{Search, Subject, branches_of};
use coreplan_analysis::sets::{Budget, Partition, TooLarge};
use coreplan_coredns::Release;
use coreplan_coredns::dns::name;
use coreplan_coredns::go::regex::Pattern;
use coreplan_coredns::mapping::Match;
use coreplan_coredns::plugin::Matcher;

use super::Sides;
use super::describe::bare;

/// More zones than this are replaced by one above them all.
const MAX_ZONES: usize = 10;

/// The regular expression in a value such as `/^db-/`.
pub fn between_slashes(value: &str) -> Option<&str> {
    let inside = value.strip_prefix('/')?.strip_suffix('/')?;
    (!inside.is_empty()).then_some(inside)
}

/// A declaration has the syntax of a Corefile's regular expressions, so that one of those can be copied.
pub fn compile(expression: &str) -> Option<Pattern> {
    Pattern::new(expression, Release::newest()).ok()
}

pub fn matcher(pattern: &Pattern) -> Matcher {
    Matcher::Regex(pattern.as_str().into())
}

/// The patterns that take changed names in every zone, as one does that lacks a final `$`.
///
/// The zones that hold their names would declare many other changes too, so each is offered in place of those.
pub struct Declarations<'a> {
    search: &'a Search,
    /// Each value, with the names of the subjects that it covers.
    patterns: Vec<(String, HashSet<&'a str>)>,
}

impl<'a> Declarations<'a> {
    pub fn new(sides: Sides, search: &'a Search, changed: &[&'a Subject]) -> Self {
        let mut unconfined = changed.to_vec();
        unconfined.retain(|subject| search.extent(subject) == ".");
        let mut budget = Budget::default();
        let mut patterns = Vec::new();
        // Most changes are confined to zones, and a search may have thousands of tests.
        let candidates = (!unconfined.is_empty()).then(|| candidates(sides));
        for (expression, pattern) in candidates.into_iter().flatten() {
            if !unconfined
                .iter()
                .any(|subject| pattern.is_match(&subject.name))
            {
                continue;
            }
            let Ok(covered) = covered_by(&pattern, search, changed, &mut budget) else {
                break;
            };
            let count = unconfined.len();
            unconfined.retain(|subject| !covered.contains(subject.name.as_str()));
            if unconfined.len() < count {
                patterns.push((format!("/{expression}/"), covered));
            }
        }
        Self { search, patterns }
    }

    /// The fewest values that cover `subjects`, which are among the changed ones.
    pub fn covering(&self, subjects: &[&Subject]) -> Vec<String> {
        let mut values = BTreeSet::new();
        let mut extents = BTreeSet::new();
        for subject in subjects {
            let mut patterns = self.patterns.iter();
            match patterns.find(|(_, covered)| covered.contains(subject.name.as_str())) {
                Some((value, _)) => values.insert(value),
                None => extents.insert(self.search.extent(subject)),
            };
        }
        let zones = zones_holding(&extents);
        if zones == ["."] {
            return zones;
        }
        values.into_iter().cloned().chain(zones).collect()
    }
}

/// The names of those `subjects` that stand only for names which match `pattern`.
fn covered_by<'s>(
    pattern: &Pattern,
    search: &Search,
    subjects: &[&'s Subject],
    budget: &mut Budget,
) -> Result<HashSet<&'s str>, TooLarge> {
    let outside = Partition::matching(&matcher(pattern), budget)?.complement();
    let mut covered = HashSet::new();
    for subject in subjects {
        if !pattern.is_match(&subject.name) || subject.alike.is_some() {
            continue;
        }
        if let Some(class) = subject.class
            && !search
                .members(class, budget)?
                .and(&outside, budget)?
                .is_empty()
        {
            continue;
        }
        covered.insert(subject.name.as_str());
    }
    Ok(covered)
}

/// The patterns of both sides' rules. Those with the most fixed text come first, since they tend to take the fewest names.
fn candidates(sides: Sides) -> Vec<(String, Pattern)> {
    let mut expressions = BTreeSet::new();
    for side in sides {
        // A matcher has its regular expression in Rust's syntax, so the one that the user wrote is preferred.
        let mut written = HashMap::new();
        for (_, branch) in branches_of(&side.servers) {
            if let Match::Regex(pattern, text) = branch.test {
                written.insert(pattern.as_str().to_string(), text);
            }
        }
        side.servers.matchers(&mut |_, matcher, _| {
            let fixed = |text: &str| regex::escape(text).replace(r"\-", "-");
            expressions.extend(match matcher {
                Matcher::Prefix(text) => Some(format!("^{}", fixed(&text))),
                Matcher::Suffix(text) => Some(format!("{}$", fixed(&text))),
                Matcher::Substring(text) => Some(fixed(&text)),
                Matcher::Regex(text) => Some(written.get(&text).cloned().unwrap_or(text)),
                _ => None,
            });
        });
    }
    let with_pattern =
        |expression: String| compile(&expression).map(|pattern| (expression, pattern));
    let mut all = Vec::from_iter(expressions.into_iter().filter_map(with_pattern));
    all.sort_by_key(|(_, pattern)| Reverse(pattern.literal().len()));
    all
}

/// The fewest zones that hold all of these names, which have their final dots.
pub fn zones_holding(all: &BTreeSet<&str>) -> Vec<String> {
    let is_outermost = |zone: &&str| {
        name::ancestors(zone)
            .skip(1)
            .all(|above| !all.contains(above))
    };
    let mut zones: Vec<&str> = all.iter().copied().filter(is_outermost).collect();
    if zones.len() > MAX_ZONES {
        let common = name::ancestors(zones[0])
            .find(|above| zones.iter().all(|zone| name::is_in(zone, above)));
        zones = vec![common.unwrap_or(".")];
    }
    zones.into_iter().map(|zone| bare(zone).into()).collect()
}
