//! Decides with which types, clients and listeners each name is asked.
//!
//! Asking every name with every type, from every client and at every listener would multiply the four counts. The
//! planner instead crosses a name only with what can change its reply, which comes from three places.
//!
//! 1. The directive that the name came from. A name that a `template` or an `acl` mentions needs the types and clients
//!    of that directive. Since a directive treats its names alike, only its first few names get all of them.
//! 2. The way into that directive's server block: the block's listeners, and the types and clients that its `view`
//!    tests. Without these the query would never reach the directive.
//! 3. In a thorough search, every other directive whose zone holds the name, or holds the name that a rewrite turns it
//!    into. These are the directives that the query may meet on its way.
//!
//! The same name may come up several times, from several directives. [`Planner::add`] keeps one subject for it, and
//! each time adds to what that subject is crossed with.

use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, Ipv4Addr};

use coreplan_coredns::Servers;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::server::Block;

use super::clients::Networks;
use super::names::{Entry, Origin};
use super::plan::{Depth, Mentions, Socket, Subject};
use super::pool::Group;

/// A name is crossed with at most this many clients, and this many listeners, from each source.
const MAX_CROSSED: usize = 24;
/// This many of a directive's names are crossed with all of its types and clients.
const REPRESENTATIVES: usize = 2;
/// If a directive mentions no more types than this, all its names are asked with them.
const FEW_TYPES: usize = 3;

pub(super) struct Planner<'a> {
    groups: &'a [Group<'a>],
    is_thorough: bool,
    /// The type that stands for all those that nothing mentions.
    other_type: Option<RecordType>,
    /// The clients that each group tells apart.
    clients: Vec<Vec<IpAddr>>,
    /// How many representatives each group has so far.
    representatives: Vec<usize>,
    by_zone: HashMap<&'a str, Mentions>,
    /// What it takes to enter each block, by the block's side and index.
    by_block: HashMap<(usize, usize), Mentions>,
    sockets: BTreeSet<Socket>,
    /// The index of each name in `subjects`.
    positions: HashMap<String, usize>,
    pub subjects: Vec<Subject>,
    /// Whether a limit left out some combination.
    pub is_cut: bool,
}

impl<'a> Planner<'a> {
    pub fn new(
        all: &[&Servers],
        groups: &'a [Group<'a>],
        depth: Depth,
        other_type: Option<RecordType>,
    ) -> Self {
        let mut planner = Self {
            groups,
            is_thorough: depth == Depth::Thorough,
            other_type,
            clients: clients(groups),
            representatives: vec![0; groups.len()],
            by_zone: HashMap::new(),
            by_block: HashMap::new(),
            sockets: BTreeSet::new(),
            positions: HashMap::new(),
            subjects: Vec::new(),
            is_cut: false,
        };
        // Where nothing listens on port 53, a query without a port goes to another one.
        let all_serve_53 = all
            .iter()
            .all(|servers| servers.listeners.iter().any(|listener| listener.port == 53));
        for index in 0..groups.len() {
            planner.note_mentions(index, all_serve_53);
        }
        if planner.is_thorough && planner.sockets.iter().any(|(address, _)| address.is_some()) {
            planner.sockets.extend(unbound(all, &planner.sockets));
        }
        if planner.sockets.is_empty() {
            planner.sockets.insert((None, None));
        }
        planner
    }

    /// Files what a group mentions under its block and under the zones in which it acts.
    fn note_mentions(&mut self, index: usize, all_serve_53: bool) {
        let group = &self.groups[index];
        let clients = &self.clients[index];
        let entrance = self
            .by_block
            .entry((group.side, group.block.index))
            .or_insert_with(|| {
                let sockets = sockets(group.block, all_serve_53);
                self.sockets.extend(&sockets);
                for key in &group.block.keys {
                    let mentions = self.by_zone.entry(key.zone.as_str()).or_default();
                    mentions.sockets.extend(&sockets);
                }
                Mentions {
                    sockets,
                    ..Mentions::default()
                }
            });
        if group.is_gate {
            entrance.types.extend(&group.types);
            entrance.clients.extend(clients);
        }
        for zone in group.scope() {
            let mentions = self.by_zone.entry(zone).or_default();
            mentions.types.extend(&group.types);
            // One more than the limit is kept, so that passing the limit can be noticed.
            mentions
                .clients
                .extend(clients.iter().take(MAX_CROSSED + 1));
        }
    }

    /// Takes in one occurrence of a name.
    pub fn add(&mut self, entry: Entry) {
        let is_new = !self.positions.contains_key(&entry.name);
        if is_new {
            self.positions
                .insert(entry.name.clone(), self.subjects.len());
            self.subjects
                .push(Subject::new(entry.name.clone(), entry.origin));
        }
        let position = self.positions[&entry.name];

        let subject = &mut self.subjects[position];
        subject.origin = subject.origin.min(entry.origin);
        subject.is_apex |= matches!(entry.origin, Origin::Apex | Origin::Root);
        if entry.stands_for.is_some() {
            subject.stands_for.clone_from(&entry.stands_for);
        }

        if let Some(group) = entry.group {
            self.cross_with_directive(position, group, entry.origin);
        } else if entry.origin == Origin::Familiar {
            // This name stands for all that no directive mentions, so it tries every listener.
            subject.crossed.types.extend(self.other_type);
            subject.crossed.sockets.extend(&self.sockets);
        }
        if self.is_thorough && (is_new || entry.target.is_some()) {
            self.cross_with_zones(position, &entry);
        }

        let sockets = &mut self.subjects[position].crossed.sockets;
        if sockets.is_empty() {
            sockets.extend(self.sockets.first());
        }
    }

    /// Steps 1 and 2 of the module's description.
    fn cross_with_directive(&mut self, position: usize, index: usize, origin: Origin) {
        let crossed = &mut self.subjects[position].crossed;
        let group = &self.groups[index];
        let entrance = &self.by_block[&(group.side, group.block.index)];

        let is_representative =
            self.representatives[index] < REPRESENTATIVES && origin < Origin::Data;
        if is_representative {
            self.representatives[index] += 1;
        }
        let takes_types = match origin {
            Origin::Data => self.is_thorough,
            _ => is_representative || group.types.len() <= FEW_TYPES,
        };
        if takes_types {
            crossed
                .types
                .extend(group.types.iter().chain(&entrance.types));
        }
        let max_clients = if is_representative {
            usize::MAX
        } else {
            MAX_CROSSED
        };
        crossed
            .clients
            .extend(self.clients[index].iter().take(max_clients));
        crossed
            .clients
            .extend(entrance.clients.iter().take(MAX_CROSSED));
        crossed.sockets.extend(&entrance.sockets);
    }

    /// Step 3 of the module's description.
    fn cross_with_zones(&mut self, position: usize, entry: &Entry) {
        let crossed = &mut self.subjects[position].crossed;
        let names = std::iter::once(&entry.name).chain(&entry.target);
        let zones = names.flat_map(|name| name::ancestors(name));
        for mentions in zones.filter_map(|zone| self.by_zone.get(zone)) {
            // Most other names are asked with every type that is mentioned anywhere, which `Search::probes` adds.
            if entry.origin == Origin::Data {
                crossed.types.extend(&mentions.types);
            }
            crossed
                .clients
                .extend(mentions.clients.iter().take(MAX_CROSSED));
            crossed
                .sockets
                .extend(mentions.sockets.iter().take(MAX_CROSSED));
            self.is_cut |= mentions.clients.len().max(mentions.sockets.len()) > MAX_CROSSED;
        }
    }
}

/// For each group, a client in each network that it mentions, and one outside them all.
fn clients(groups: &[Group]) -> Vec<Vec<IpAddr>> {
    let networks = Networks::new(groups.iter().flat_map(|group| &group.networks).copied());
    let outsider = networks.outsider();
    let of_group = |group: &Group| {
        if group.networks.is_empty() {
            return Vec::new();
        }
        let inside = group
            .networks
            .iter()
            .filter_map(|network| networks.client(*network));
        inside.chain(outsider).collect()
    };
    groups.iter().map(of_group).collect()
}

/// Where a block listens. Port 53 is left unsaid if every side serves it.
fn sockets(block: &Block, all_serve_53: bool) -> BTreeSet<Socket> {
    let mut addresses: Vec<Option<IpAddr>> = block
        .binds
        .iter()
        .map(|bind| bind.address.filter(|address| !address.is_unspecified()))
        .collect();
    if addresses.is_empty() {
        addresses.push(None);
    }
    let mut sockets = BTreeSet::new();
    for key in &block.keys {
        let port = if key.port == 53 && all_serve_53 {
            None
        } else {
            Some(key.port)
        };
        sockets.extend(addresses.iter().map(|address| (*address, port)));
    }
    sockets
}

/// For each port that is served on every address, a socket that no block is bound to. Without it, a query to CoreDNS's
/// own address, where that is not known, would reach a bound socket too.
fn unbound(all: &[&Servers], sockets: &BTreeSet<Socket>) -> Vec<Socket> {
    if all.iter().any(|servers| servers.world.address.is_some()) {
        return Vec::new();
    }
    let open = sockets.iter().filter(|(address, _)| address.is_none());
    let loopback =
        |port| (1..=u8::MAX).map(move |last| (Some(Ipv4Addr::new(127, 0, 0, last).into()), port));
    open.filter_map(|(_, port)| loopback(*port).find(|socket| !sockets.contains(socket)))
        .collect()
}

/// A socket for each listener of `servers`.
pub fn sockets_of(servers: &Servers) -> BTreeSet<Socket> {
    let blocks = servers.blocks.iter().filter(|block| !block.is_unreachable);
    let mut all: BTreeSet<Socket> = blocks.flat_map(|block| sockets(block, false)).collect();
    if all.iter().any(|(address, _)| address.is_some()) {
        all.extend(unbound(&[servers], &all));
    }
    all
}
