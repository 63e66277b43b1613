use std::net::IpAddr;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{RData, RecordType, name};
use coreplan_coredns::plugins::file::{Placed, Zone};
use coreplan_coredns::server::Block;
use coreplan_coredns::world::is_private;

use super::evidence::{Trial, claims, shown};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "open-resolver",
    severity: Severity::Warning,
    summary: "A server for a public zone also resolves any name for anyone.",
    explanation: "A zone file gives its name server a public address, so the Internet can reach this listener. A \
        `forward` on the same listener then serves strangers too, who use such servers to amplify attacks. The rule is \
        silent if an `acl` or a `view` turns them away, or if the block binds only private addresses.",
    cure: "Limit the forwarding block to your own networks with `acl`, `view` or `bind`.",
    example: "
example.org {
    file db.example.org
}
. {
    forward . 9.9.9.9 # fires
}
--- db.example.org
@  60 SOA ns admin 1 3600 600 86400 60
@  60 NS  ns
ns 60 A   203.0.113.53
",
    check: Check::IfItStarts(check),
};

const OUTSIDE_NAME: &str = "unlisted.example.net.";

fn check(loaded: &Loaded) -> Vec<Problem> {
    // A copy of a public zone inside a cluster serves its pods, and not the Internet.
    let blocks = &loaded.servers.blocks;
    if blocks
        .iter()
        .any(|block| block.instance("kubernetes").is_some())
        || loaded.configuration.platform.is_some()
    {
        return Vec::new();
    }
    blocks
        .iter()
        .find_map(|block| open(loaded, block))
        .into_iter()
        .collect()
}

fn address(placed: &Placed) -> Option<IpAddr> {
    match &placed.record.data {
        RData::A(address) => Some(address.0.into()),
        RData::AAAA(address) => Some(address.0.into()),
        _ => None,
    }
}

/// The record that gives one of the zone's own name servers a public address.
fn public_name_server(zone: &Zone) -> Option<&Placed> {
    let records = zone.records()?;
    let nodes = records
        .name_servers
        .iter()
        .filter_map(|placed| match &placed.record.data {
            RData::NS(server) => records.nodes.get(&name::key(&server.0)),
            _ => None,
        });
    let is_public = |address: IpAddr| !is_private(address) && !address.is_unspecified();
    nodes
        .flat_map(|node| &node.records)
        .find(|placed| address(placed).is_some_and(is_public))
}

fn open(loaded: &Loaded, block: &Block) -> Option<Problem> {
    let (zone, server) =
        claims::zone_files(block).find_map(|(_, zone)| Some((zone, public_name_server(zone)?)))?;
    let is_inside = !block.binds.is_empty()
        && block
            .binds
            .iter()
            .all(|bind| bind.address.is_none_or(is_private));
    let own = Trial::from_internet(loaded, block, &zone.origin, RecordType::SOA)?;
    if is_inside || own.answers().is_empty() {
        return None;
    }
    let trial = Trial::from_internet(loaded, block, OUTSIDE_NAME, RecordType::A)?;
    let route = trial.route(loaded)?;
    let message = format!(
        "this resolves any name for any client, on the listener that serves {} to the Internet",
        shown(&zone.origin)
    );
    let problem = Problem::new(route.span, message)
        .label(server.span, "the zone's name server has a public address")
        .help("limit this block to your own networks with `acl`, `view` or `bind`");
    Some(problem.witness(&trial.probe))
}
