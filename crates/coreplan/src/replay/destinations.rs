//! Sorts queries by the directive at which they end.

use std::cmp::Reverse;
use std::collections::HashMap;

use coreplan_analysis::Loaded;
use coreplan_coredns::server::{Act, Instance, Outcome, Reply, Step};
use coreplan_coredns::setup::Stanza;
use coreplan_syntax::Span;

use super::{Destination, Ending};
use crate::traffic::{Batch, Weight};

/// Where and how a query ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    block: Option<usize>,
    plugin: &'static str,
    ending: Ending,
    directive: Option<Span>,
}

impl Place {
    pub fn of(loaded: &Loaded, reply: &Reply) -> Self {
        let step = reply.ending();
        let ending = match step.map(|step| step.act) {
            Some(Act::Answered) => Ending::Answered,
            Some(Act::Forwarded) => Ending::Forwarded,
            Some(Act::Unknown) => Ending::Unknown,
            None if reply.outcome == Outcome::Unknown => Ending::Unknown,
            _ => Ending::Failed,
        };
        Self {
            block: step.and_then(|step| step.block),
            plugin: step.map_or("server", |step| step.plugin),
            ending,
            directive: step.and_then(|step| directive(loaded, step)),
        }
    }
}

/// The first line of the directive that took `step`, which may itself point at one entry or into a zone file.
fn directive(loaded: &Loaded, step: &Step) -> Option<Span> {
    let span = step.span?;
    let Some(instance) = loaded.servers.blocks[step.block?].instance(step.plugin) else {
        return Some(span);
    };
    Some(stanza_of(loaded, instance, span).map_or(instance.head(), Stanza::head))
}

/// The directive of `instance` that holds `span`, or that names the file in which it is.
pub fn stanza_of<'a>(loaded: &Loaded, instance: &'a Instance, span: Span) -> Option<&'a Stanza> {
    let path = &loaded.servers.sources[span.source].path;
    let reads_file = |stanza: &Stanza| stanza.files.iter().any(|file| file.path == *path);
    instance
        .stanzas
        .iter()
        .find(|stanza| stanza.span.contains(span) || reads_file(stanza))
}

pub struct Destinations<'a> {
    loaded: &'a Loaded,
    groups: Vec<Group<'a>>,
    positions: HashMap<Place, usize>,
}

struct Group<'a> {
    place: Place,
    upstreams: Vec<String>,
    batches: Vec<Batch<'a>>,
}

impl<'a> Destinations<'a> {
    pub fn new(loaded: &'a Loaded) -> Self {
        Self {
            loaded,
            groups: Vec::new(),
            positions: HashMap::new(),
        }
    }

    pub fn add(&mut self, batch: Batch<'a>, reply: &Reply) {
        let place = Place::of(self.loaded, reply);
        let position = *self.positions.entry(place).or_insert(self.groups.len());
        if position == self.groups.len() {
            let span = reply.ending().and_then(|step| step.span);
            let hop = reply.hops.iter().find(|hop| Some(hop.span) == span);
            self.groups.push(Group {
                place,
                upstreams: hop.map(|hop| hop.to.clone()).unwrap_or_default(),
                batches: Vec::new(),
            });
        }
        self.groups[position].batches.push(batch);
    }

    pub fn finish(self) -> Vec<Destination> {
        let loaded = self.loaded;
        let destination = |group: Group| Destination {
            block: group
                .place
                .block
                .map(|block| loaded.servers.blocks[block].title()),
            plugin: group.place.plugin,
            ending: group.place.ending,
            upstreams: group.upstreams,
            location: group.place.directive.map(|span| loaded.location(span)),
            traffic: Weight::of(group.batches),
        };
        let mut all: Vec<_> = self.groups.into_iter().map(destination).collect();
        all.sort_by_key(|destination| Reverse(destination.traffic.queries));
        all
    }
}
