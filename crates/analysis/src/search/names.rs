//! Collects the names that are worth asking about.

use std::collections::{BTreeSet, HashMap, HashSet};

use coreplan_coredns::Servers;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::server::Block;

use super::plan::Depth;
use super::pool::Group;
use super::sample::{self, FRESH_LABEL};
use super::scope::{Purpose, Scope};

/// A directive's names beyond this many are data, such as hosts entries, and get fewer variations.
const MAX_VARIED: usize = 48;
/// This many of a directive's names are tried with near misses.
const MAX_MISSED: usize = 4;
/// A pattern gets examples in this many of its zones.
const MAX_ZONES: usize = 12;
/// How many names may be pulled back through rewrites, for each name that there was before.
const PULLED_PER_NAME: usize = 16;
/// A thorough search may pull back so many besides, since many rules can lead to the same few names.
const PULLED_BESIDES: usize = 100_000;

/// How a name came up, from the most natural witness to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Everyone knows it, like `example.org`.
    Familiar,
    /// The configuration spells it out.
    Written,
    /// It was made up to match a pattern or to lie in a zone.
    Sampled,
    /// It is a zone's own name.
    Apex,
    /// It is one of very many that a directive lists.
    Data,
    /// It stands for a class of names, such as those that match two patterns, which has no more natural example.
    Crossed,
    /// It narrowly misses a name that is mentioned.
    Neighbour,
    /// It is the root, `.`.
    Root,
}

/// One occurrence of a name.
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

impl Entry {
    pub fn new(name: String, origin: Origin) -> Self {
        Self {
            name,
            origin,
            group: None,
            target: None,
            stands_for: None,
        }
    }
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

/// The names that are not treated as the rest of their class is: those that tests spell out, the zones' own names, the
/// names that upstreams have, and those that rewrites turn into one of these. Each is asked by itself.
pub fn spelt_out(all: &[&Servers], groups: &[Group], scope: &Scope) -> HashSet<String> {
    let names = collect(all, groups, Depth::Thorough, scope).entries;
    let mut written = HashSet::new();
    written.extend(
        groups
            .iter()
            .flat_map(|group| group.zones.iter().chain(&group.literals))
            .cloned(),
    );
    let resolvers = all
        .iter()
        .flat_map(|servers| servers.world.upstreams.values());
    for record in resolvers.flat_map(|resolver| resolver.records()) {
        written.insert(name::key(&record.name));
    }
    let is_pulled = |entry: &Entry| {
        entry
            .target
            .as_ref()
            .is_some_and(|target| written.contains(target))
    };
    let pulled = Vec::from_iter(names.into_iter().filter(is_pulled).map(|entry| entry.name));
    written.extend(pulled);
    written
}

pub fn collect(all: &[&Servers], groups: &[Group], depth: Depth, scope: &Scope) -> Names {
    let taken = groups
        .iter()
        .flat_map(|group| group.zones.iter().chain(&group.literals))
        .map(String::as_str)
        .chain(scope.mentions())
        .collect();
    let mut collector = Collector {
        entries: Vec::new(),
        taken,
        is_thorough: depth == Depth::Thorough,
    };
    collector.zone(".", None);
    if scope.purpose != Purpose::Comparison {
        for zone in &scope.zones {
            collector.zone(zone, None);
        }
    }
    let mut types = BTreeSet::new();
    if collector.is_thorough {
        let resolvers = all
            .iter()
            .flat_map(|servers| servers.world.upstreams.values());
        let mut owners = BTreeSet::new();
        for record in resolvers.flat_map(|resolver| resolver.records()) {
            types.insert(record.record_type());
            owners.insert(name::key(&record.name));
        }
        for (position, owner) in owners.iter().enumerate() {
            collector.literal(owner, position, None);
        }
    }
    for (at, group) in groups.iter().enumerate() {
        collector.group(at, group);
    }
    let is_cut = !pull_back(groups, depth, &mut collector.entries);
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
            group,
            ..Entry::new(name, origin)
        });
    }

    /// Adds the names that one directive tells apart.
    fn group(&mut self, at: usize, group: &Group) {
        let scope = group.scope();
        if !group.zones.is_empty() || !group.types.is_empty() || !group.networks.is_empty() {
            for zone in scope.iter() {
                self.zone(zone, Some(at));
            }
        }
        for (position, literal) in group.literals.iter().enumerate() {
            self.literal(literal, position, Some(at));
        }
        // A thorough search has an example of every class besides, so one natural name will do.
        let most = if self.is_thorough { 1 } else { 4 };
        for pattern in &group.patterns {
            for (position, zone) in scope.iter().take(MAX_ZONES).enumerate() {
                let mut names =
                    sample::guesses(pattern, zone, if position == 0 { most } else { 1 });
                if self.is_thorough {
                    names.truncate(1);
                }
                for name in names {
                    self.add(name, Origin::Sampled, Some(at));
                }
            }
        }
    }

    /// Adds the zone itself, and a name in it that nothing else mentions.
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
            if let Some(entry) = self.entries.last_mut() {
                entry.stands_for = Some(zone.into());
            }
        }
        self.add(zone.into(), Origin::Apex, group);
        if self.is_thorough {
            self.neighbours(zone, group);
        }
    }

    /// Adds a name that is spelt out, as the one at `position` in its directive.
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
            if let Some(parent) = parent {
                self.add(parent.into(), Origin::Neighbour, group);
            }
        }
    }

    /// Adds the near misses of a name: its ancestors, a child, and names that only begin or end like it.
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
///
/// A name that only matters after a rewrite must be asked in its form from before the rewrite. So for each block, the
/// targets are the names of every block with the same key and view, on any side, and the names that belong to no
/// block. The block's plugins are walked from last to first, and each says which names it would turn into a target.
/// Those names become targets in turn, which follows a chain of rewrites back to its start. A budget bounds the total.
fn pull_back(groups: &[Group], depth: Depth, entries: &mut Vec<Entry>) -> bool {
    /// Blocks on different sides are counterparts if this is equal.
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
    let (besides, most_shared) = match depth {
        Depth::Quick => (0, 4 * MAX_VARIED),
        Depth::Thorough => (PULLED_BESIDES, usize::MAX),
    };
    let mut budget = entries.len() * PULLED_PER_NAME + besides;
    let mut is_whole = true;
    let mut first = 0;
    for of_block in groups.chunk_by(|a, b| std::ptr::eq(a.block, b.block)) {
        let first_group = first;
        let block = of_block[0].block;
        first += of_block.len();
        let shared = members[&None].iter().take(most_shared);
        let mut targets: Vec<usize> = shared
            .chain(
                members
                    .get(&Some(families[first_group]))
                    .into_iter()
                    .flatten(),
            )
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
                    .or(Some(first_group));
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
