//! The names that a search asks about, and the queries for each.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::OnceLock;

use coreplan_coredns::Servers;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::server::Query;

use super::Probe;
use super::doubt::Doubt;
use super::entries::Alike;
use super::names::{self, Names, Origin};
use super::planner::Planner;
use super::pool::{self, Group};
use super::scope::{Purpose, Scope};
use crate::sets::{Budget, Class, Extents, Partition, TooLarge};

/// The first of these that nothing mentions stands for all other types.
const OTHER_TYPES: [RecordType; 6] = [
    RecordType::TXT,
    RecordType::MX,
    RecordType::HTTPS,
    RecordType::CAA,
    RecordType::NAPTR,
    RecordType::Unknown(65_280),
];

/// How many queries a search may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Depth {
    /// Each distinction is drawn at least once.
    Quick,
    /// Each combination of distinctions is drawn too, unless [`Search::is_cut`].
    Thorough,
}

/// The address and port to which a query is sent, each of which is `None` for the default.
pub type Socket = (Option<IpAddr>, Option<u16>);

/// A name, and what it is crossed with.
#[derive(Clone)]
pub struct Subject {
    pub name: String,
    pub origin: Origin,
    /// The zone for whose other names it was made up.
    pub stands_for: Option<String>,
    /// The class of names that it stands for, unless it is spelt out or another name stands for that class.
    pub class: Option<Class>,
    /// The entries of data that it stands for.
    pub alike: Option<Alike>,
    pub(super) is_apex: bool,
    pub(super) crossed: Mentions,
}

impl Subject {
    pub(super) fn new(name: String, origin: Origin) -> Self {
        Self {
            name,
            origin,
            stands_for: None,
            class: None,
            alike: None,
            is_apex: false,
            crossed: Mentions::default(),
        }
    }
}

/// The types, clients and listeners that matter to a zone, a block or a name.
#[derive(Clone, Default)]
pub(super) struct Mentions {
    pub types: BTreeSet<RecordType>,
    pub clients: BTreeSet<IpAddr>,
    pub sockets: BTreeSet<Socket>,
}

/// The queries that tell some configurations apart.
pub struct Search {
    /// The names that make the most natural examples come first.
    pub subjects: Vec<Subject>,
    /// Whether combinations were left out to keep the search small.
    pub is_cut: bool,
    /// Whether it is cut so that some class of names is not asked at all.
    pub has_unasked_classes: bool,
    /// Why some names may not be treated as the one that stands for them is.
    pub doubts: Vec<Doubt>,
    /// The classes that subjects refer to.
    pub(super) classes: Partition,
    extents: OnceLock<Extents>,
    /// Every name is asked with these types, except the many of the origins `Data` and `Neighbour`.
    common_types: BTreeSet<RecordType>,
}

impl Search {
    /// A search that draws each distinction at least once.
    pub(super) fn quick(all: &[&Servers]) -> Self {
        let mut listed = Vec::new();
        let mut groups = pool::groups(all, &mut |entry, _| {
            listed.push(entry.name.to_string());
            Some(listed.len() - 1)
        });
        for group in &mut groups {
            let names = group
                .entries
                .iter()
                .map(|position| std::mem::take(&mut listed[*position]));
            group.literals.extend(names);
        }
        let names = names::collect(all, &groups, Depth::Quick, &Scope::new(Purpose::Comparison));
        Self::planned(all, &groups, Depth::Quick, names)
    }

    pub(super) fn planned(all: &[&Servers], groups: &[Group], depth: Depth, names: Names) -> Self {
        let mut types: BTreeSet<_> = groups
            .iter()
            .flat_map(|group| &group.types)
            .copied()
            .chain(names.types)
            .collect();
        let other = OTHER_TYPES.into_iter().find(|kind| !types.contains(kind));
        // The server routes DS apart, and many plugins pass on A and AAAA alike without saying so.
        types.extend(
            other
                .into_iter()
                .chain([RecordType::A, RecordType::AAAA, RecordType::DS]),
        );
        let mut planner = Planner::new(all, groups, depth, other);
        for entry in names.entries {
            planner.add(entry);
        }
        let is_cut = names.is_cut || planner.is_cut;
        let mut subjects = planner.subjects;
        subjects.sort_by_key(|subject| subject.origin);
        Self {
            subjects,
            is_cut,
            has_unasked_classes: names.is_cut,
            doubts: Vec::new(),
            classes: Partition::nothing(),
            extents: OnceLock::new(),
            common_types: if depth == Depth::Thorough {
                types
            } else {
                BTreeSet::new()
            },
        }
    }

    /// Also asks `name`, which is of the same class as the subject at `position`.
    pub fn add_sibling(&mut self, position: usize, name: String) {
        let sibling = Subject {
            name,
            origin: Origin::Sampled,
            stands_for: None,
            ..self.subjects[position].clone()
        };
        self.subjects.push(sibling);
    }

    fn extents(&self) -> &Extents {
        self.extents.get_or_init(|| Extents::new(&self.classes))
    }

    /// The set of the names of a subject's class.
    pub fn members(&self, class: Class, budget: &mut Budget) -> Result<Partition, TooLarge> {
        self.extents().set(&self.classes, class, budget)
    }

    /// The narrowest zone that holds every name for which `subject` stands. That may be its own name.
    pub fn extent<'s>(&self, subject: &'s Subject) -> &'s str {
        let of_class = subject
            .class
            .map(|class| self.extents().zone(&self.classes, class, &subject.name));
        let of_entries = subject.alike.as_ref().map(|alike| alike.zone.as_str());
        let zones = [of_class, of_entries, subject.stands_for.as_deref()];
        zones
            .into_iter()
            .flatten()
            .min_by_key(|zone| zone.len())
            .unwrap_or(&subject.name)
    }

    /// Every type that anything tells apart, and one that stands for the rest. A quick search has none.
    pub fn types(&self) -> &BTreeSet<RecordType> {
        &self.common_types
    }

    /// The queries for one name. Those that make the most natural examples come first.
    pub fn probes(&self, subject: &Subject) -> Vec<Probe> {
        let Some(name) = name::parse(&subject.name) else {
            return Vec::new();
        };
        let usual = match subject.name.as_str() {
            text if name::is_reverse(text) => RecordType::PTR,
            text if text.starts_with('_') => RecordType::SRV,
            _ => RecordType::A,
        };
        let mut types = vec![usual];
        types.extend(&subject.crossed.types);
        if !matches!(subject.origin, Origin::Data | Origin::Neighbour) {
            types.extend(&self.common_types);
        }
        let is_rare =
            |kind: &RecordType| ![RecordType::A, RecordType::AAAA, RecordType::TXT].contains(kind);
        types.sort_by_key(|kind| (*kind != usual, is_rare(kind), *kind));
        types.dedup();
        if !subject.is_apex {
            types.retain(|kind| !matches!(kind, RecordType::AXFR | RecordType::IXFR));
        }
        let others = subject
            .crossed
            .clients
            .iter()
            .copied()
            .filter(|client| *client != Query::DEFAULT_CLIENT);
        let mut probes = Vec::new();
        for client in [Query::DEFAULT_CLIENT].into_iter().chain(others) {
            for &(address, port) in &subject.crossed.sockets {
                probes.extend(types.iter().map(|kind| Probe {
                    client,
                    address,
                    port,
                    ..Probe::new(name.clone(), *kind)
                }));
            }
        }
        probes
    }
}
