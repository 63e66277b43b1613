//! The names worth asking.

use std::collections::{BTreeSet, HashMap, HashSet};

use coreplan_coredns::Servers;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::server::Block;

use super::Depth;
use super::pool::Group;
use super::sample::{self, FRESH_LABEL};

/// A directive's names beyond so many are data, such as hosts entries, and get fewer variations.
const MAX_VARIED: usize = 48;
/// So many of a directive's names are tried with near misses.
const MAX_MISSED: usize = 4;
/// A pattern is tried in so many zones besides its own.
const MAX_BASES: usize = 12;
/// How many names may be pulled back through rewrites, for each name that there was before.
const PULLED_PER_NAME: usize = 16;

/// How a name came up, from the most natural witness to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Familiar,
    Written,
    Sampled,
    Apex,
    Data,
    /// A pattern's sample, in a zone that another directive mentions.
    Crossed,
    Neighbour,
    Root,
}

pub struct Entry {
    pub name: String,
    pub origin: Origin,
    /// The group that it came from; `None` for a name that only an upstream has.
    pub group: Option<usize>,
    /// The name that a rewrite turns it into.
    pub target: Option<String>,
    /// The zone for whose other names it was made up.
    pub stands_for: Option<String>,
}

pub struct Names {
    /// A name is here once for each group that it came from.
    pub entries: Vec<Entry>,
    /// The types of the upstreams' records.
    pub types: BTreeSet<RecordType>,
    /// Whether there were too many to pull them all back.
    pub is_cut: bool,
}

struct Collector<'g> {
    entries: Vec<Entry>,
    taken: HashSet<&'g str>,
    is_thorough: bool,
}

pub fn collect(all: &[&Servers], groups: &[Group], depth: Depth) -> Names {
    let taken = groups
        .iter()
        .flat_map(|group| group.zones.iter().chain(&group.literals))
        .map(String::as_str)
        .collect();
    let mut collector = Collector {
        entries: Vec::new(),
        taken,
        is_thorough: depth == Depth::Thorough,
    };
    collector.zone(".", None);
    let mut types = BTreeSet::new();
    if collector.is_thorough {
        let resolvers = all
            .iter()
            .flat_map(|servers| servers.world.upstreams.values());
        let records = resolvers
            .flat_map(|resolver| resolver.records())
            .inspect(|record| _ = types.insert(record.record_type()));
        let owners: BTreeSet<String> = records.map(|record| name::key(&record.name)).collect();
        for (at, owner) in owners.iter().enumerate() {
            collector.literal(owner, at, None);
        }
    }
    let mut bases = Vec::new();
    for zone in groups
        .iter()
        .flat_map(|group| &group.zones)
        .filter(|_| collector.is_thorough)
    {
        if bases.len() < MAX_BASES && !bases.contains(&zone.as_str()) {
            bases.push(zone);
        }
    }
    for (at, group) in groups.iter().enumerate() {
        collector.group(at, group, &bases);
    }
    let is_cut = !pull_back(groups, &mut collector.entries);
    Names {
        entries: collector.entries,
        types,
        is_cut,
    }
}

impl Collector<'_> {
    fn add(&mut self, name: String, origin: Origin, group: Option<usize>) {
        let origin = match name.as_str() {
            "." => Origin::Root,
            sample::FRESH_NAME => Origin::Familiar,
            _ if name.starts_with("kubernetes.default.svc.") && origin == Origin::Written => {
                Origin::Familiar
            }
            _ => origin,
        };
        self.entries.push(Entry {
            name,
            origin,
            group,
            target: None,
            stands_for: None,
        });
    }

    fn group(&mut self, at: usize, group: &Group, bases: &[&str]) {
        let scope = group.scope();
        if !group.zones.is_empty() || !group.types.is_empty() || !group.networks.is_empty() {
            for zone in scope.iter() {
                self.zone(zone, Some(at));
            }
        }
        for (position, literal) in group.literals.iter().enumerate() {
            self.literal(literal, position, Some(at));
        }
        let most = if self.is_thorough { usize::MAX } else { 4 };
        for pattern in &group.patterns {
            let own = scope.iter().take(MAX_BASES).enumerate();
            let own = own.flat_map(|(at, zone)| {
                sample::guesses(pattern, zone, if at == 0 { most } else { 1 })
            });
            for (position, name) in own.enumerate() {
                if self.is_thorough && position < 2 {
                    self.neighbours(&name, Some(at));
                }
                self.add(name, Origin::Sampled, Some(at));
            }
            for zone in bases.iter().filter(|zone| !scope.contains(zone)) {
                let inside = sample::guesses(pattern, zone, 1)
                    .into_iter()
                    .filter(|guess| name::is_in(guess, zone));
                for name in inside {
                    self.add(name, Origin::Crossed, Some(at));
                }
            }
        }
    }

    fn zone(&mut self, zone: &str, group: Option<usize>) {
        let is_fresh = |child: &String| {
            name::ancestors(child)
                .take_while(|above| above.len() > zone.len())
                .all(|ancestor| !self.taken.contains(ancestor))
        };
        if let Some(child) = sample::children(zone).find(is_fresh) {
            if self.is_thorough {
                self.add(name::join("www", &child), Origin::Neighbour, group);
            }
            self.add(
                child,
                if zone == "." {
                    Origin::Familiar
                } else {
                    Origin::Sampled
                },
                group,
            );
            for entry in self.entries.last_mut().into_iter() {
                entry.stands_for = Some(zone.into());
            }
        }
        self.add(zone.into(), Origin::Apex, group);
        if self.is_thorough {
            self.neighbours(zone, group);
        }
    }

    fn literal(&mut self, literal: &str, position: usize, group: Option<usize>) {
        let is_data = position >= MAX_VARIED;
        self.add(
            literal.into(),
            if is_data {
                Origin::Data
            } else {
                Origin::Written
            },
            group,
        );
        if self.is_thorough && position < MAX_MISSED {
            self.neighbours(literal, group);
        } else if self.is_thorough {
            // A name with no records of its own still exists if one below it has some.
            let parent = name::parent(literal).filter(|parent| !self.taken.contains(parent));
            for parent in parent.into_iter() {
                self.add(parent.into(), Origin::Neighbour, group);
            }
        }
    }

    /// Its ancestors, a child, and names that only begin or end like it.
    fn neighbours(&mut self, literal: &str, group: Option<usize>) {
        let depth = if name::is_reverse(literal) { 1 } else { 3 };
        let above = name::ancestors(literal)
            .skip(1)
            .take(depth)
            .map(String::from);
        let near = [
            name::join(FRESH_LABEL, literal),
            format!("x{literal}"),
            format!("{literal}test."),
        ];
        for name in above.chain(near) {
            self.add(name, Origin::Neighbour, group);
        }
    }
}

/// Adds the names that a block's rewrites turn into those of its own, of its counterparts and of the upstreams.
/// Returns whether all were added.
fn pull_back(groups: &[Group], entries: &mut Vec<Entry>) -> bool {
    fn family(block: &Block) -> (Option<(&str, u16)>, Option<&str>) {
        (
            block
                .keys
                .iter()
                .map(|key| (key.zone.as_str(), key.port))
                .min(),
            block.view.as_deref(),
        )
    }
    let families: Vec<_> = groups.iter().map(|group| family(group.block)).collect();
    let mut members: HashMap<_, Vec<usize>> = HashMap::new();
    for (at, entry) in entries.iter().enumerate() {
        members
            .entry(entry.group.map(|group| families[group]))
            .or_default()
            .push(at);
    }
    for positions in members.values_mut() {
        let mut seen = HashSet::new();
        positions.sort_by_key(|at| entries[*at].origin);
        positions.retain(|at| {
            entries[*at].origin != Origin::Neighbour && seen.insert(entries[*at].name.as_str())
        });
    }
    let mut budget = entries.len() * PULLED_PER_NAME;
    let mut is_whole = true;
    let mut first = 0;
    for of_block in groups.chunk_by(|a, b| std::ptr::eq(a.block, b.block)) {
        let keys = first;
        let block = of_block[0].block;
        first += of_block.len();
        let shared = members[&None].iter().take(4 * MAX_VARIED);
        let mut targets: Vec<usize> = shared
            .chain(members.get(&Some(families[keys])).into_iter().flatten())
            .copied()
            .collect();
        for instance in block.plugins.iter().rev() {
            for position in 0..targets.len() {
                let target = &entries[targets[position]];
                let mut sources = instance.plugin.preimages(&target.name);
                let Some(left) = budget.checked_sub(sources.len()) else {
                    is_whole = false;
                    break;
                };
                budget = left;
                sources
                    .retain(|source| block.keys.iter().any(|key| name::is_in(source, &key.zone)));
                if sources.is_empty() {
                    continue;
                }
                let origin = target.origin.max(Origin::Sampled);
                let group = target
                    .group
                    .filter(|at| std::ptr::eq(groups[*at].block, block))
                    .or(Some(keys));
                let target = Some(target.target.clone().unwrap_or_else(|| target.name.clone()));
                targets.extend(entries.len()..entries.len() + sources.len());
                entries.extend(sources.into_iter().map(|name| Entry {
                    name,
                    origin,
                    group,
                    target: target.clone(),
                    stands_for: None,
                }));
            }
        }
    }
    is_whole
}
