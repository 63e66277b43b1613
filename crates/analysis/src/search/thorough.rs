//! Puts a thorough search together, so that it has a name from every class.
//!
//! The steps depend on one another. The classes need every name that is spelt out, the entries can be thinned out only
//! once the classes are known, and a class needs an example only if none of the natural names is in it.

use std::collections::{BTreeSet, HashMap, HashSet};

use coreplan_coredns::Servers;
use coreplan_coredns::dns::name;
use coreplan_coredns::mapping::{Mapping, Match};
use coreplan_coredns::plugin::Branch;

use super::classes;
use super::entries::{Alike, Entries};
use super::examples::examples_of;
use super::literals::Literals;
use super::names::{self, Entry, Names, Origin};
use super::plan::{Depth, Search};
use super::pool::{self, Group};
use super::scope::{Purpose, Scope};
use crate::sets::{Class, Partition};

/// A name is followed through renamings to at most so many others.
const MAX_FORMS: usize = 32;

impl Search {
    /// A search that draws each combination of distinctions within `scope`, unless it is cut or has doubts.
    pub fn thorough(all: &[&Servers], scope: &Scope) -> Self {
        let placed = all.iter().flat_map(|servers| branches_of(servers));
        let branches = Vec::from_iter(placed.map(|(_, branch)| branch));
        let mut draft = Draft::new(all, scope, &branches);
        let (classes, doubts) = draft
            .needs_classes(&branches)
            .then(|| {
                draft.written = names::spelt_out(all, &draft.groups, scope);
                classes::split(all, scope, Literals::new(&draft.written, &draft.entries))
            })
            .unzip();
        let asked = draft.thin_out(classes.as_ref());
        let mut names = draft.natural_names(&asked);
        let examples = match &classes {
            Some(classes) => draft.add_examples(classes, &mut names),
            None => HashMap::new(),
        };

        let mut alike = HashMap::new();
        for (position, others) in asked {
            alike.extend(others.map(|others| (draft.entries.name(position), others)));
        }
        let mut search = Self::planned(all, &draft.groups, Depth::Thorough, names);
        for subject in &mut search.subjects {
            subject.class = examples.get(&subject.name).copied();
            subject.alike = alike.remove(subject.name.as_str());
        }
        search.doubts = doubts.unwrap_or_default();
        search.classes = classes.unwrap_or_else(Partition::nothing);
        search
    }
}

/// The positions of the entries that are asked, each with the others that it stands for.
type Asked = HashMap<usize, Option<Alike>>;

/// What the steps share.
struct Draft<'a> {
    all: &'a [&'a Servers],
    scope: &'a Scope,
    /// In the order in which a query meets them.
    mappings: Vec<&'a Mapping>,
    groups: Vec<Group<'a>>,
    entries: Entries,
    /// How many of the entries are listed in data. The others are the names that rewrites turn into those.
    listed: usize,
    /// Whether some of those others were left out.
    is_cut: bool,
    /// The other names that are spelt out. They are collected only if there are classes.
    written: HashSet<String>,
}

impl<'a> Draft<'a> {
    fn new(all: &'a [&'a Servers], scope: &'a Scope, branches: &'a [Branch]) -> Self {
        let renamings = branches.iter().filter_map(Branch::renaming);
        let mappings = Vec::from_iter(renamings.map(|renaming| &renaming.mapping));
        // Only a renaming leads from a name in the scope to an entry outside it.
        let counts_all = !mappings.is_empty() && !scope.zones.is_empty();
        let mut entries = Entries::new(all, scope);
        let groups = pool::groups(all, &mut |entry, site| {
            let counts = counts_all || scope.holds(entry.name);
            counts.then(|| entries.add(entry, site.side, site.group, site.owner))
        });
        let listed = entries.len();
        let is_cut = !entries.pull_back(mappings.iter().rev().copied());
        Self {
            all,
            scope,
            mappings,
            groups,
            entries,
            listed,
            is_cut,
            written: HashSet::new(),
        }
    }

    /// Where only zones and single names are tested, one made-up name in each zone is enough for a comparison.
    fn needs_classes(&self, branches: &[Branch]) -> bool {
        let is_pattern = |branch: &Branch| !matches!(branch.test, Match::Exact(_));
        self.scope.purpose != Purpose::Comparison
            || !self.scope.patterns.is_empty()
            || self.groups.iter().any(|group| !group.patterns.is_empty())
            || branches.iter().any(is_pattern)
    }

    /// Picks the entries to ask, and gives each group its own among them as literals.
    fn thin_out(&mut self, classes: Option<&Partition>) -> Asked {
        let tested = self.groups.iter().flat_map(|group| &group.zones);
        let zones = tested.map(String::as_str).chain(self.scope.mentions());
        let asked = self
            .entries
            .representatives(self.scope, &zones.collect(), classes);
        for group in &mut self.groups {
            let mut seen = HashSet::new();
            for position in &group.entries {
                if asked.contains_key(position) && seen.insert(position) {
                    group.literals.push(self.entries.name(*position).into());
                }
            }
        }
        asked
    }

    /// The names that are spelt out or made up from the text, as far as they are in the scope.
    fn natural_names(&self, asked: &Asked) -> Names {
        let mut names = names::collect(self.all, &self.groups, Depth::Thorough, self.scope);
        names.is_cut |= self.is_cut;
        let pulled = asked.keys().filter(|position| **position >= self.listed);
        for &position in BTreeSet::from_iter(pulled) {
            names.entries.push(Entry {
                target: self.entries.target(position).map(String::from),
                ..Entry::new(self.entries.name(position).into(), Origin::Data)
            });
        }
        // Outside the scope of a comparison, one name of each zone is cheap, and guards against a wrong scope.
        let guards = self.scope.purpose == Purpose::Comparison;
        names
            .entries
            .retain(|entry| self.scope.holds(&entry.name) || guards && entry.stands_for.is_some());
        names
    }

    /// Adds an example of each class to `names`, and returns the class of each example.
    fn add_examples(&self, classes: &Partition, names: &mut Names) -> HashMap<String, Class> {
        let is_literal = |name: &str| self.written.contains(name) || self.entries.contains(name);
        let found = examples_of(classes, &names.entries, self.scope, &is_literal);
        names.is_cut |= found.is_err();
        let mut examples = HashMap::new();
        for (class, example) in found.unwrap_or_default() {
            for form in forms(&example, &self.mappings) {
                names.entries.push(Entry {
                    target: Some(form),
                    ..Entry::new(example.clone(), Origin::Crossed)
                });
            }
            examples.insert(example, class);
        }
        examples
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
