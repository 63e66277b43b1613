//! The names that a search asks about, and the queries for each.

use std::collections::BTreeSet;
use std::net::IpAddr;

use coreplan_coredns::Servers;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::server::Query;

use super::names::{self, Origin};
use super::planner::Planner;
use super::{Probe, pool};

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
pub enum Depth {
    /// Each distinction is drawn at least once.
    Quick,
    /// Each combination of distinctions is drawn too, unless [`Search::is_cut`].
    Thorough,
}

/// The address and port to which a query is sent, each of which is `None` for the default.
pub(super) type Socket = (Option<IpAddr>, Option<u16>);

/// A name, and what it is crossed with.
pub struct Subject {
    pub name: String,
    pub origin: Origin,
    /// The zone for whose other names it was made up.
    pub stands_for: Option<String>,
    pub(super) is_apex: bool,
    pub(super) crossed: Mentions,
}

impl Subject {
    pub(super) fn new(name: String, origin: Origin) -> Self {
        Self {
            name,
            origin,
            stands_for: None,
            is_apex: false,
            crossed: Mentions::default(),
        }
    }
}

/// The types, clients and listeners that matter to a zone, a block or a name.
#[derive(Default)]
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
    /// Every name is asked with these types, except the many of the origins `Data` and `Neighbour`.
    common_types: BTreeSet<RecordType>,
}

impl Search {
    pub fn new(all: &[&Servers], depth: Depth) -> Self {
        let groups = pool::groups(all);
        let names = names::collect(all, &groups, depth);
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
        let mut planner = Planner::new(all, &groups, depth, other);
        for entry in names.entries {
            planner.add(entry);
        }
        let is_cut = names.is_cut || planner.is_cut;
        let mut subjects = planner.subjects;
        subjects.sort_by_key(|subject| subject.origin);
        Self {
            subjects,
            is_cut,
            common_types: if depth == Depth::Thorough {
                types
            } else {
                BTreeSet::new()
            },
        }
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
