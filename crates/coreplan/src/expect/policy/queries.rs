//! The queries that together stand for all that a policy covers.

use std::collections::BTreeSet;
use std::net::IpAddr;

use coreplan_analysis::search::{Networks, Search, sockets_of};
use coreplan_coredns::dns::{Name, RecordType, name, record};
use coreplan_coredns::plugin::{Matcher, digest};
use coreplan_coredns::server::{Act, Query, Reply};
use coreplan_coredns::world::Outage;
use coreplan_sources::Error;
use ipnet::{IpNet, Ipv4Net, Ipv6Net};

use crate::expect::case::Test;
use crate::query::Route;

/// A listener of one of the route's processes.
pub struct Target {
    pub process: usize,
    address: Option<IpAddr>,
    port: Option<u16>,
    /// Whether it is asked only because it is there. Clients are not known to send the zone's queries to it.
    is_incidental: bool,
}

impl Target {
    /// Whether `reply` only says that this listener is for other zones.
    pub fn is_beside_the_point(&self, reply: &Reply) -> bool {
        let is_turned_away = |act: Act| matches!(act, Act::Failed | Act::Skipped);
        self.is_incidental && reply.trace.iter().all(|step| is_turned_away(step.act))
    }
}

pub struct Queries {
    /// The shortest first.
    names: Vec<Name>,
    types: Vec<RecordType>,
    clients: Vec<IpAddr>,
    targets: Vec<Target>,
}

impl Queries {
    pub fn new(search: &Search, route: Route, test: &Test) -> Result<Self, Error> {
        let written = route.query_for(&test.question())?;
        let mut names = Vec::from_iter(search.subjects.iter().map(|subject| subject.name.as_str()));
        names.sort_by_key(|name| name.len());
        Ok(Self {
            names: names.into_iter().filter_map(name::parse).collect(),
            types: match test.record_type {
                Some(_) => vec![written.request.record_type()],
                None => types(search),
            },
            clients: clients(route, test.client.map(|client| client.0)),
            targets: targets(route, &written, test.server.is_some()),
        })
    }

    pub fn len(&self) -> usize {
        self.names.len() * self.types.len() * self.clients.len() * self.targets.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Target, Query)> {
        let names = self.names.iter();
        let aimed = names.flat_map(|name| self.targets.iter().map(move |target| (name, target)));
        aimed.flat_map(move |(name, target)| {
            self.clients.iter().flat_map(move |&client| {
                self.types.iter().map(move |&kind| {
                    let query = Query {
                        client,
                        address: target.address,
                        port: target.port,
                        ..Query::new(name.clone(), kind)
                    };
                    (target, query)
                })
            })
        })
    }
}

/// The usual types come first. A zone transfer is no query for a name, so it is left out.
fn types(search: &Search) -> Vec<RecordType> {
    let usual = [RecordType::A, RecordType::AAAA];
    let mut types = Vec::from_iter(search.types().iter().copied());
    types.retain(|kind| !matches!(kind, RecordType::AXFR | RecordType::IXFR));
    types.sort_by_key(|kind| (!usual.contains(kind), *kind == RecordType::DS));
    types
}

/// A client for each part of `among` that the networks in the configurations tell apart.
fn clients(route: Route, among: Option<IpNet>) -> Vec<IpAddr> {
    let everyone = vec![IpNet::V4(Ipv4Net::default()), IpNet::V6(Ipv6Net::default())];
    let covered = among.map_or(everyone, |network| vec![network.trunc()]);
    let mut mentioned = BTreeSet::from_iter(covered.iter().copied());
    for servers in route.configurations() {
        servers.matchers(&mut |_, matcher, _| {
            if let Matcher::Client(network) = matcher {
                mentioned.insert(network.trunc());
            }
        });
    }
    let networks = Networks::new(mentioned.iter().copied());
    let inside = mentioned
        .iter()
        .filter(|network| covered.iter().any(|wider| wider.contains(*network)));
    let mut clients = Vec::from_iter(inside.filter_map(|network| networks.client(*network)));
    clients.sort_by_key(|client| *client != Query::DEFAULT_CLIENT);
    clients
}

/// The listener that a plain test would ask comes first. It is the only one if the test names it.
fn targets(route: Route, written: &Query, is_named: bool) -> Vec<Target> {
    let cluster = route.cluster_process();
    let mut targets = vec![Target {
        process: cluster,
        address: written.address,
        port: written.port,
        is_incidental: false,
    }];
    if is_named {
        return targets;
    }
    for (process, servers) in route.configurations().into_iter().enumerate().rev() {
        for (address, port) in sockets_of(servers) {
            if (process, address, port) != (cluster, None, written.port.or(Some(53))) {
                targets.push(Target {
                    process,
                    address,
                    port,
                    is_incidental: true,
                });
            }
        }
    }
    targets
}

/// It is equal for replies that every expectation judges alike.
pub fn kind_of(query: &Query, reply: &Reply, passing: &[Outage]) -> u64 {
    let steps = reply
        .trace
        .iter()
        .map(|step| (step.configuration, step.block, step.act, step.span));
    let upstreams = Vec::from_iter(reply.hops.iter().map(|hop| &hop.to));
    let message = reply.message.as_ref().map(|message| {
        let records = message.answers.iter().map(|record| {
            (
                record.name == *query.request.qname(),
                record.record_type(),
                record::data_text(&record.data),
            )
        });
        (
            u16::from(message.metadata.response_code),
            Vec::from_iter(records),
        )
    });
    let kind = query.request.record_type();
    digest((
        kind,
        Vec::from_iter(steps),
        upstreams,
        message,
        (reply.outcome, reply.waited),
        passing,
    ))
}
