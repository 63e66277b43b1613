//! Picks a few of the names that data lists, to stand for all that are treated alike.
//!
//! Two entries are alike if every directive gives them the same shape, no test of the name tells them apart, and neither
//! has other data on one side than on the other. A million blocked hosts are then one class.

use std::collections::{HashMap, HashSet};

use coreplan_coredns::Servers;
use coreplan_coredns::dns::name;
use coreplan_coredns::mapping::{Mapping, Match};
use coreplan_coredns::plugin::{Entry, digest};
use indexmap::IndexMap;

use super::scope::{Purpose, Scope};
use crate::sets::Partition;

/// Every name of a class is asked if there are no more than this, so that a report can list them.
const FEW: usize = 24;
/// This many names stand for a larger class.
const REPRESENTATIVES: usize = 4;
/// How many names may be pulled back through rewrites: so many for each entry, and so many besides.
const PULLED_PER_ENTRY: usize = 4;
const PULLED_BESIDES: usize = 1_000_000;
/// So many of them are kept once there are too many. The search is then cut anyway, and should end soon.
const KEPT_WHEN_CUT: usize = 1_000;

/// All that is listed under one name.
#[derive(Clone, Copy, Default)]
struct Listing {
    shape: u64,
    /// The data on the first side, and that on the others.
    content: [Option<u64>; 2],
    /// The position of the entry that a rewrite turns this name into.
    target: Option<usize>,
}

/// The names that any directive lists, in the order in which they came.
#[derive(Default)]
pub struct Entries {
    listings: IndexMap<String, Listing>,
    /// The position after that of the name which came last.
    next: usize,
    /// Whether entries count as alike though their addresses differ, by how many sides have them.
    ignores_data: [bool; 2],
}

/// The names that one entry stands for besides itself.
#[derive(Clone, Debug)]
pub struct Alike {
    pub count: usize,
    /// The narrowest zone that holds them all.
    pub zone: String,
}

impl Entries {
    pub fn new(all: &[&Servers], scope: &Scope) -> Self {
        let blocks = all.iter().flat_map(|servers| &servers.blocks);
        let mut plugins = blocks.flat_map(|block| &block.plugins);
        let is_data_tested = plugins.any(|instance| !instance.plugin.record_tests().is_empty());
        let ignores_data = match scope.purpose {
            _ if is_data_tested => [false, false],
            // The other side may give some of the names that only one side lists the very same records.
            Purpose::Comparison => [false, true],
            Purpose::Proof { minds_records } => [!minds_records; 2],
        };
        Self {
            listings: IndexMap::new(),
            next: 0,
            ignores_data,
        }
    }

    /// Adds an entry of the group with this index, and returns the position of its name. `owner` is equal for a plugin
    /// and its counterpart on another side.
    pub fn add(&mut self, entry: Entry, side: usize, group: usize, owner: u64) -> usize {
        // The second side mostly lists the names of the first in the same order, and a search among millions is slow.
        let position = match self.listings.get_index(self.next) {
            Some((expected, _)) if expected == entry.name => self.next,
            _ => {
                let place = self.listings.entry(entry.name.into());
                let position = place.index();
                place.or_default();
                position
            }
        };
        self.next = position + 1;
        let listing = &mut self.listings[position];
        // Sums are the same in whichever order the entries come.
        listing.shape = listing.shape.wrapping_add(digest((group, entry.shape)));
        let content = listing.content[side.min(1)].get_or_insert(0);
        *content = content.wrapping_add(digest((owner, entry.content)));
        position
    }

    pub fn name(&self, position: usize) -> &str {
        self.listings
            .get_index(position)
            .expect("the position came from `add`")
            .0
    }

    /// The name that a rewrite turns the one at `position` into.
    pub fn target(&self, position: usize) -> Option<&str> {
        self.listings[position]
            .target
            .map(|target| self.name(target))
    }

    pub fn len(&self) -> usize {
        self.listings.len()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.listings.contains_key(name)
    }

    /// Each name, with what it has in common with the entries that are alike. An entry that changed has no such.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, Option<(u64, u64)>)> {
        self.listings.iter().map(|(name, listing)| {
            let (content, ignores_data) = match listing.content {
                [Some(old), Some(new)] if old != new => return (name.as_str(), None),
                [Some(content), Some(_)] => (content, self.ignores_data[1]),
                [old, new] => (old.or(new).unwrap_or_default(), self.ignores_data[0]),
            };
            (
                name.as_str(),
                Some((listing.shape, if ignores_data { 0 } else { content })),
            )
        })
    }

    /// Adds the name that each prefix or suffix rule turns into an entry, for rules from the last to the first. Returns
    /// whether all were added.
    pub fn pull_back<'m>(&mut self, mappings: impl Iterator<Item = &'m Mapping>) -> bool {
        let listed = self.len();
        let most = listed * (1 + PULLED_PER_ENTRY) + PULLED_BESIDES;
        for (rule, mapping) in mappings.enumerate() {
            if !matches!(mapping.from, Match::Prefix(_) | Match::Suffix(_)) {
                continue;
            }
            for position in 0..self.len() {
                let Some(source) = mapping.only_source(self.name(position)) else {
                    continue;
                };
                let target = self.listings[position];
                let listing = self.listings.entry(source).or_default();
                listing.shape = listing.shape.wrapping_add(digest((rule, target.shape)));
                listing.target = target.target.or(Some(position));
                for (own, more) in listing.content.iter_mut().zip(target.content) {
                    if let Some(more) = more {
                        *own = Some(own.unwrap_or(0).wrapping_add(more));
                    }
                }
            }
            if self.len() > most {
                self.listings.truncate(listed + KEPT_WHEN_CUT);
                return false;
            }
        }
        true
    }

    /// The positions of the entries that are asked, each with the others that it stands for.
    ///
    /// `zones` are all those that anything tests, and `classes` has every other test of the name.
    pub fn representatives(
        &self,
        scope: &Scope,
        zones: &HashSet<&str>,
        classes: Option<&Partition>,
    ) -> HashMap<usize, Option<Alike>> {
        let mut asked = HashMap::new();
        let mut alike: HashMap<_, Vec<usize>> = HashMap::new();
        for (position, (name, kind)) in self.kinds().enumerate() {
            // A name outside the scope is still the target of rewrites.
            let zone = name::ancestors(name).find(|zone| zones.contains(zone));
            let class = classes.map_or(Some(0), |classes| classes.class_of(name));
            if kind.is_some() && class.is_some() {
                alike.entry((kind, zone, class)).or_default().push(position);
            } else if scope.holds(name) {
                asked.insert(position, None);
            }
        }
        for members in alike.into_values() {
            let (first, rest) = members.split_at(if members.len() > FEW {
                REPRESENTATIVES
            } else {
                members.len()
            });
            asked.extend(first.iter().map(|position| (*position, None)));
            if !rest.is_empty() {
                let mut zone = self.name(first[0]);
                for name in rest.iter().map(|position| self.name(*position)) {
                    zone = name::ancestors(zone)
                        .find(|zone| name::is_in(name, zone))
                        .unwrap_or(".");
                }
                let others = Alike {
                    count: rest.len(),
                    zone: zone.into(),
                };
                asked.insert(first[0], Some(others));
            }
        }
        asked
    }
}
