//! Crosses each name with the types, clients and listeners that can matter to it.

use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, Ipv4Addr};

use coreplan_coredns::Servers;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::server::{Block, Query};

use super::Probe;
use super::clients::Networks;
use super::names::{self, Entry, Origin};
use super::pool::{self, Group};

/// A name is crossed with so many clients, and so many listeners, besides those of its own directive.
const MAX_CROSSED: usize = 24;
/// So many of a directive's names are crossed with all of its own types and clients.
const REPRESENTATIVES: usize = 2;
/// The first of these that nothing mentions stands for all other types.
const OTHER_TYPES: [RecordType; 6] = [
    RecordType::TXT,
    RecordType::MX,
    RecordType::HTTPS,
    RecordType::CAA,
    RecordType::NAPTR,
    RecordType::Unknown(65_280),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Each distinction is drawn at least once.
    Quick,
    /// So is each combination of them, unless [`Search::is_cut`].
    Thorough,
}

/// Where a query is sent, in so far as that is not the default.
type Socket = (Option<IpAddr>, Option<u16>);

/// A name, and what it is crossed with.
pub struct Subject {
    pub name: String,
    pub origin: Origin,
    /// The zone for whose other names it was made up.
    pub stands_for: Option<String>,
    is_apex: bool,
    types: BTreeSet<RecordType>,
    clients: BTreeSet<IpAddr>,
    sockets: BTreeSet<Socket>,
}

/// What is mentioned for a zone or a block.
#[derive(Default)]
struct Mentions {
    types: BTreeSet<RecordType>,
    clients: BTreeSet<IpAddr>,
    sockets: BTreeSet<Socket>,
}

pub struct Search {
    /// The most natural first.
    pub subjects: Vec<Subject>,
    /// Whether combinations were left out to keep the search small.
    pub is_cut: bool,
    /// For names that are not mere data.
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
        for entry in names.entries.into_iter() {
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

    /// The most natural first.
    pub fn probes(&self, subject: &Subject) -> Vec<Probe> {
        let Some(name) = name::parse(&subject.name) else {
            return Vec::new();
        };
        let usual = match subject.name.as_str() {
            text if name::is_reverse(text) => RecordType::PTR,
            text if text.starts_with('_') => RecordType::SRV,
            _ => RecordType::A,
        };
        let common = self
            .common_types
            .iter()
            .filter(|_| !matches!(subject.origin, Origin::Data | Origin::Neighbour));
        let mut types: Vec<_> = subject
            .types
            .iter()
            .chain(common)
            .copied()
            .chain([usual])
            .collect();
        let rank =
            |kind: &RecordType| ![RecordType::A, RecordType::AAAA, RecordType::TXT].contains(kind);
        types.sort_by_key(|kind| (*kind != usual, rank(kind), *kind));
        types.dedup();
        if !subject.is_apex {
            types.retain(|kind| !matches!(kind, RecordType::AXFR | RecordType::IXFR));
        }
        let others = subject
            .clients
            .iter()
            .copied()
            .filter(|client| *client != Query::DEFAULT_CLIENT);
        let mut probes = Vec::new();
        for client in [Query::DEFAULT_CLIENT].into_iter().chain(others) {
            for &(address, port) in &subject.sockets {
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

struct Planner<'a> {
    groups: &'a [Group<'a>],
    is_thorough: bool,
    other_type: Option<RecordType>,
    /// Of each group, with how many of its names were seen.
    clients: Vec<(Vec<IpAddr>, usize)>,
    by_zone: HashMap<&'a str, Mentions>,
    /// What it takes to enter each block.
    by_block: HashMap<(usize, usize), Mentions>,
    sockets: BTreeSet<Socket>,
    positions: HashMap<String, usize>,
    subjects: Vec<Subject>,
    is_cut: bool,
}

impl<'a> Planner<'a> {
    fn new(
        all: &[&Servers],
        groups: &'a [Group<'a>],
        depth: Depth,
        other_type: Option<RecordType>,
    ) -> Self {
        let networks = Networks::new(groups.iter().flat_map(|group| &group.networks).copied());
        let outsider = groups
            .iter()
            .any(|group| !group.networks.is_empty())
            .then(|| networks.outsider())
            .flatten();
        let clients = groups.iter().map(|group| {
            let inside = group
                .networks
                .iter()
                .filter_map(|network| networks.client(*network));
            (
                inside
                    .chain(outsider.filter(|_| !group.networks.is_empty()))
                    .collect::<Vec<_>>(),
                0,
            )
        });
        let clients: Vec<_> = clients.collect();
        // Where nothing listens on 53, a query without a port goes to another one.
        let has_default = all
            .iter()
            .all(|servers| servers.listeners.iter().any(|listener| listener.port == 53));
        let mut by_zone = HashMap::<_, Mentions>::new();
        let mut by_block = HashMap::new();
        for (group, (clients, _)) in groups.iter().zip(&clients) {
            let gate = by_block
                .entry((group.side, group.block.index))
                .or_insert_with(|| {
                    let sockets = sockets(group.block, has_default);
                    for key in &group.block.keys {
                        by_zone
                            .entry(key.zone.as_str())
                            .or_default()
                            .sockets
                            .extend(&sockets);
                    }
                    Mentions {
                        sockets,
                        ..Mentions::default()
                    }
                });
            if group.is_gate {
                gate.types.extend(&group.types);
                gate.clients.extend(clients);
            }
            for zone in group.scope() {
                let mentions = by_zone.entry(zone).or_default();
                mentions.types.extend(&group.types);
                mentions
                    .clients
                    .extend(clients.iter().take(MAX_CROSSED + 1));
            }
        }
        let mut sockets: BTreeSet<Socket> = by_block
            .values()
            .flat_map(|mentions| &mentions.sockets)
            .copied()
            .collect();
        if depth == Depth::Thorough && sockets.iter().any(|(address, _)| address.is_some()) {
            sockets.extend(unbound(all, &sockets));
        }
        if sockets.is_empty() {
            sockets.insert((None, None));
        }
        let (positions, subjects, is_cut) = Default::default();
        let is_thorough = depth == Depth::Thorough;
        Self {
            groups,
            is_thorough,
            other_type,
            clients,
            by_zone,
            by_block,
            sockets,
            positions,
            subjects,
            is_cut,
        }
    }

    fn add(&mut self, entry: Entry) {
        let Entry {
            name,
            origin,
            group,
            target,
            stands_for,
        } = entry;
        let is_new = !self.positions.contains_key(&name);
        if is_new {
            self.positions.insert(name.clone(), self.subjects.len());
            let (types, clients, sockets) = Default::default();
            self.subjects.push(Subject {
                name: name.clone(),
                origin,
                stands_for: None,
                is_apex: false,
                types,
                clients,
                sockets,
            });
        }
        let subject = &mut self.subjects[self.positions[&name]];
        subject.origin = subject.origin.min(origin);
        subject.stands_for = stands_for.or(subject.stands_for.take());
        subject.is_apex |= matches!(origin, Origin::Apex | Origin::Root);
        if let Some(at) = group {
            let (group, (clients, seen)) = (&self.groups[at], &mut self.clients[at]);
            let gate = &self.by_block[&(group.side, group.block.index)];
            let is_representative = *seen < REPRESENTATIVES && origin < Origin::Data;
            *seen += usize::from(is_representative);
            let is_narrow = group.types.len() <= 3 && origin != Origin::Data;
            if is_representative || is_narrow || self.is_thorough && origin == Origin::Data {
                subject.types.extend(group.types.iter().chain(&gate.types));
            }
            let most = if is_representative {
                usize::MAX
            } else {
                MAX_CROSSED
            };
            subject.clients.extend(
                clients
                    .iter()
                    .take(most)
                    .chain(gate.clients.iter().take(MAX_CROSSED)),
            );
            subject.sockets.extend(&gate.sockets);
        } else if origin == Origin::Familiar {
            subject.types.extend(self.other_type);
            subject.sockets.extend(&self.sockets);
        }
        if self.is_thorough && (is_new || target.is_some()) {
            let zones = name::ancestors(&name)
                .chain(target.iter().flat_map(|target| name::ancestors(target)));
            for mentions in zones.filter_map(|zone| self.by_zone.get(zone)) {
                subject
                    .types
                    .extend(mentions.types.iter().filter(|_| origin == Origin::Data));
                subject
                    .clients
                    .extend(mentions.clients.iter().take(MAX_CROSSED));
                subject
                    .sockets
                    .extend(mentions.sockets.iter().take(MAX_CROSSED));
                self.is_cut |= mentions.clients.len().max(mentions.sockets.len()) > MAX_CROSSED;
            }
        }
        if subject.sockets.is_empty() {
            subject.sockets.extend(self.sockets.first());
        }
    }
}

fn sockets(block: &Block, has_default: bool) -> BTreeSet<Socket> {
    let bound = block
        .binds
        .iter()
        .map(|bind| bind.address.filter(|address| !address.is_unspecified()));
    let addresses = bound.chain(block.binds.is_empty().then_some(None));
    let ports = || {
        block
            .keys
            .iter()
            .map(|key| Some(key.port).filter(|port| *port != 53 || !has_default))
    };
    addresses
        .flat_map(|address| ports().map(move |port| (address, port)))
        .collect()
}

/// For each port that is served on every address, one that nothing is bound to. Without it, a query to CoreDNS's
/// own address, where that is not known, would reach a bound socket too.
fn unbound(all: &[&Servers], sockets: &BTreeSet<Socket>) -> Vec<Socket> {
    let open = sockets.iter().filter(|(address, _)| {
        address.is_none() && all.iter().all(|servers| servers.world.address.is_none())
    });
    let loopback =
        |port| (1..=u8::MAX).map(move |last| (Some(Ipv4Addr::new(127, 0, 0, last).into()), port));
    open.filter_map(|(_, port)| loopback(*port).find(|socket| !sockets.contains(socket)))
        .collect()
}
