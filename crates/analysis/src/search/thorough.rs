//! Puts a thorough search together, so that it has a name from every class.
//!
//! The steps depend on one another. The classes need every name that is spelt out, the entries can be thinned out only
//! once the classes are known, and a class needs an example only if none of the natural names is in it.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use coreplan_coredns::Servers;
use coreplan_coredns::dns::name;
use coreplan_coredns::mapping::{Mapping, Match};
use coreplan_coredns::plugin::Branch;

use super::entries::{Alike, Entries};
use super::literals::Literals;
use super::names::{self, Entry, Origin};
use super::plan::{Depth, Search};
use super::sample::is_name;
use super::scope::{Purpose, Scope};
use super::{classes, pool};
use crate::sets::{Budget, Class, Extents, Partition, Style, TooLarge};

/// A name is followed through renamings to at most so many others.
const MAX_FORMS: usize = 32;
/// The text of the longest name that a query can have.
const LONGEST_NAME: usize = 254;

impl Search {
    /// A search that draws each combination of distinctions within `scope`, unless it is cut or has doubts.
    pub fn thorough(all: &[&Servers], scope: &Scope) -> Self {
        let placed = all.iter().flat_map(|servers| branches_of(servers));
        let branches = Vec::from_iter(placed.map(|(_, branch)| branch));
        let mappings = Vec::from_iter(
            branches
                .iter()
                .filter_map(Branch::renaming)
                .map(|renaming| &renaming.mapping),
        );
        let mut entries = Entries::new(all, scope);
        let mut groups = pool::groups(all, &mut |entry, site| {
            // Only a renaming leads from a name in the scope to an entry outside it.
            let counts = !mappings.is_empty() && !scope.zones.is_empty() || scope.holds(entry.name);
            counts.then(|| entries.add(entry, site.side, site.group, site.owner))
        });
        let listed = entries.len();
        let is_cut = !entries.pull_back(mappings.iter().rev().copied());

        let has_patterns = groups.iter().any(|group| !group.patterns.is_empty())
            || branches
                .iter()
                .any(|branch| !matches!(branch.test, Match::Exact(_)));
        let mut written = HashSet::new();
        let mut classes = None;
        if has_patterns || scope.purpose != Purpose::Comparison {
            written = names::spelt_out(all, &groups, scope);
            classes = Some(classes::split(
                all,
                scope,
                Literals::new(&written, &entries),
            ));
        }
        let (classes, doubts) = classes.unzip();

        let tested = groups
            .iter()
            .flat_map(|group| &group.zones)
            .map(String::as_str);
        let mut asked = entries.representatives(
            scope,
            &tested.chain(scope.mentions()).collect(),
            classes.as_ref(),
        );
        for group in &mut groups {
            let mut seen = HashSet::new();
            let kept = group
                .entries
                .iter()
                .filter(|position| asked.contains_key(position) && seen.insert(**position));
            group
                .literals
                .extend(kept.map(|position| entries.name(*position).to_string()));
        }
        let mut names = names::collect(all, &groups, Depth::Thorough, scope);
        names.is_cut |= is_cut;
        let pulled =
            BTreeSet::from_iter(asked.keys().copied().filter(|position| *position >= listed));
        for position in pulled {
            let target = entries.target(position).map(String::from);
            names.entries.push(Entry {
                target,
                ..Entry::new(entries.name(position).into(), Origin::Data)
            });
        }
        // Outside the scope of a comparison, one name of each zone is cheap, and guards against a wrong scope.
        let guards = scope.purpose == Purpose::Comparison;
        names
            .entries
            .retain(|entry| scope.holds(&entry.name) || guards && entry.stands_for.is_some());

        let mut examples = HashMap::new();
        if let Some(classes) = &classes {
            let is_literal = |name: &str| written.contains(name) || entries.contains(name);
            let found = examples_of(classes, &names.entries, scope, &is_literal);
            names.is_cut |= found.is_err();
            for (class, example) in found.unwrap_or_default() {
                for form in forms(&example, &mappings) {
                    names.entries.push(Entry {
                        target: Some(form),
                        ..Entry::new(example.clone(), Origin::Crossed)
                    });
                }
                examples.insert(example, class);
            }
        }

        let mut alike: HashMap<&str, Alike> = HashMap::new();
        alike.extend(
            asked
                .drain()
                .filter_map(|(position, others)| Some((entries.name(position), others?))),
        );
        let mut search = Self::planned(all, &groups, Depth::Thorough, names);
        for subject in &mut search.subjects {
            subject.class = examples.get(&subject.name).copied();
            subject.alike = alike.remove(subject.name.as_str());
        }
        if let Some(classes) = classes {
            search.doubts = doubts.unwrap_or_default();
            search.classes = classes;
        }
        search
    }
}

/// The branches of every plugin, each with the index of its block, in the order in which a query meets them.
pub fn branches_of(servers: &Servers) -> impl Iterator<Item = (usize, Branch)> {
    servers.blocks.iter().flat_map(move |block| {
        let choices = block
            .plugins
            .iter()
            .flat_map(|instance| instance.plugin.choices(servers));
        choices
            .flat_map(|choice| choice.branches)
            .map(|branch| (block.index, branch))
    })
}

/// For each class that has any, a name which is not spelt out anywhere, and so is treated as the rest of the class is.
fn examples_of(
    classes: &Partition,
    natural: &[Entry],
    scope: &Scope,
    is_literal: &dyn Fn(&str) -> bool,
) -> Result<Vec<(Class, String)>, TooLarge> {
    let mut chosen = HashMap::new();
    let style = match scope.purpose {
        Purpose::Comparison => Style::Natural,
        Purpose::Proof { .. } => Style::Shortest,
    };
    if style == Style::Natural {
        let made_up = natural
            .iter()
            .filter(|entry| entry.origin <= Origin::Sampled);
        for entry in made_up.filter(|entry| !is_literal(&entry.name) && is_name(&entry.name)) {
            chosen
                .entry(classes.class_of(&entry.name))
                .or_insert(&entry.name);
        }
    }
    let mut budget = Budget::default();
    let extents = LazyCell::new(|| Extents::new(classes));
    let mut examples = Vec::new();
    for (example, class) in classes.examples(style).into_iter().zip(0..) {
        let example = match (chosen.get(&Some(class)), example) {
            (_, None) => None,
            (Some(natural), _) => Some(natural.to_string()),
            (None, Some(example)) if is_name(&example) && !is_literal(&example) => Some(example),
            (None, Some(_)) => other_example(
                extents.set(classes, class, &mut budget)?,
                is_literal,
                &mut budget,
            )?,
        };
        examples.extend(example.map(|example| (class, example)));
    }
    Ok(examples)
}

/// The shortest name of `set` that is not spelt out, if it has one.
fn other_example(
    mut set: Partition,
    is_literal: &dyn Fn(&str) -> bool,
    budget: &mut Budget,
) -> Result<Option<String>, TooLarge> {
    // The one class of a search that gave up holds texts that are no names.
    set = set.and(&Partition::names(), budget)?;
    while let Some(example) = set.example(Style::Shortest) {
        if example.len() > LONGEST_NAME {
            break;
        }
        if !is_name(&example) {
            // One of its labels is too long, which may not be so for every other name of the set.
            return Err(TooLarge);
        }
        if !is_literal(&example) {
            return Ok(Some(example));
        }
        set = set.and(&Partition::name(&example).complement(), budget)?;
    }
    Ok(None)
}

/// The name, and those that renamings may turn it into.
fn forms(name: &str, mappings: &[&Mapping]) -> Vec<String> {
    let mut forms = vec![name.to_string()];
    let mut done = 0;
    while done < forms.len() && forms.len() < MAX_FORMS {
        for form in mappings
            .iter()
            .filter_map(|mapping| mapping.apply(&forms[done]))
            .collect::<Vec<_>>()
        {
            let form = name::normalize(&form);
            if !forms.contains(&form) {
                forms.push(form);
            }
        }
        done += 1;
    }
    forms
}
