//! Collects the matchers of some configurations, by the directive that has them.

use std::collections::HashMap;

use coreplan_coredns::Servers;
use coreplan_coredns::dns::RecordType;
use coreplan_coredns::plugin::{Entry, Matcher, digest};
use coreplan_coredns::server::{Block, Instance};
use coreplan_syntax::Span;
use ipnet::IpNet;

/// The tests of one directive, or a block's keys. They are the ones most likely to matter together.
pub struct Group<'a> {
    /// The index of its configuration.
    pub side: usize,
    pub block: &'a Block,
    /// Whether it decides if a query enters the block at all.
    pub is_gate: bool,
    pub literals: Vec<String>,
    /// The positions of the names that its data lists, in the table of whoever asked for the groups.
    pub entries: Vec<usize>,
    pub zones: Vec<String>,
    pub patterns: Vec<Matcher>,
    pub types: Vec<RecordType>,
    pub networks: Vec<IpNet>,
}

impl<'a> Group<'a> {
    fn new(side: usize, block: &'a Block, is_gate: bool) -> Self {
        Self {
            side,
            block,
            is_gate,
            literals: Vec::new(),
            entries: Vec::new(),
            zones: Vec::new(),
            patterns: Vec::new(),
            types: Vec::new(),
            networks: Vec::new(),
        }
    }

    fn add(&mut self, matcher: Matcher) {
        match matcher {
            Matcher::Name(name) => self.literals.push(name),
            Matcher::Zone(zone) => self.zones.push(zone),
            Matcher::Type(kind) if !self.types.contains(&kind) => self.types.push(kind),
            Matcher::Client(network) => self.networks.push(network),
            Matcher::Type(_) | Matcher::Class(_) | Matcher::Form(_) | Matcher::Opaque(_) => {}
            pattern => self.patterns.push(pattern),
        }
    }

    /// The zones in which its tests apply.
    pub fn scope(&self) -> Vec<&str> {
        if self.zones.is_empty() {
            self.block
                .keys
                .iter()
                .map(|key| key.zone.as_str())
                .collect()
        } else {
            self.zones.iter().map(String::as_str).collect()
        }
    }
}

/// Where an entry is listed.
#[derive(Clone, Copy)]
pub struct Site {
    pub side: usize,
    /// The index of its group.
    pub group: usize,
    /// It is equal for a plugin and its counterpart on another side.
    pub owner: u64,
}

/// Takes note of an entry, and gives its position unless it does not count.
pub type Table<'t> = &'t mut dyn FnMut(Entry, Site) -> Option<usize>;

/// The groups of all the configurations. Those of one block are next to each other.
pub fn groups<'a>(all: &[&'a Servers], table: Table) -> Vec<Group<'a>> {
    let mut groups = Vec::new();
    for (side, servers) in all.iter().enumerate() {
        for block in &servers.blocks {
            let mut keys = Group::new(side, block, false);
            for key in block.keys.iter().filter(|key| key.unknown.is_none()) {
                keys.add(Matcher::Zone(key.zone.to_lowercase()));
            }
            groups.push(keys);
            for instance in &block.plugins {
                add_groups(side, servers, block, instance, &mut groups, table);
            }
        }
    }
    groups
}

/// Adds a group for each use of one plugin in a block.
fn add_groups<'a>(
    side: usize,
    servers: &Servers,
    block: &'a Block,
    instance: &Instance,
    groups: &mut Vec<Group<'a>>,
    table: Table,
) {
    let mut heads: Vec<_> = instance
        .stanzas
        .iter()
        .map(|stanza| stanza.head())
        .collect();
    heads.sort_unstable();
    let stanza_of = |span: Span| {
        let before = heads.partition_point(|head| {
            (head.source, head.range().start) <= (span.source, span.range().start)
        });
        before
            .checked_sub(1)
            .filter(|at| heads[*at].source == span.source)
    };
    let mut current = None;
    let mut by_stanza = HashMap::new();
    instance.plugin.matchers(servers, &mut |matcher, span| {
        // What stands in a data file belongs to the directive before it.
        let stanza = stanza_of(span).or(current).unwrap_or(0);
        if current.replace(stanza) != Some(stanza) {
            by_stanza.insert(stanza, groups.len());
            groups.push(Group::new(side, block, instance.plugin.is_gate()));
        }
        if let Some(group) = groups.last_mut() {
            group.add(matcher);
        }
    });
    let owner = digest((block.title(), instance.spec.name));
    instance.plugin.entries(servers, &mut |entry| {
        let own = stanza_of(entry.directive).and_then(|stanza| by_stanza.get(&stanza));
        let group = own.copied().unwrap_or(groups.len() - 1);
        groups[group]
            .entries
            .extend(table(entry, Site { side, group, owner }));
    });
}
