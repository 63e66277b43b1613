//! Says when a reply depends on a client's address that the user did not give.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr};

use coreplan_coredns::server::Query;
use coreplan_sources::Error;

use super::{Answer, Question, Route};

/// How many of the networks that a configuration mentions are tried.
const MAX_NETWORKS: usize = 16;

/// An address for documentation, which stands for a client on the internet.
const OUTSIDER: IpAddr = IpAddr::V4(Ipv4Addr::new(198, 51, 100, 7));

/// The route's answer, with an assumption if another client would get another reply.
pub(super) fn answer(route: Route, question: &Question) -> Result<Answer, Error> {
    let mut answer = route.answer(question)?;
    if question.client.is_some() || question.pod.is_some() || question.namespace.is_some() {
        return Ok(answer);
    }
    for client in other_clients(route) {
        let mut other = question.clone();
        other.client = Some(client);
        if !route.answer(&other)?.has_same_result(&answer) {
            answer.assumptions.push(format!(
                "the client is {}; {client} gets another reply (--client IP)",
                Query::DEFAULT_CLIENT
            ));
            break;
        }
    }
    Ok(answer)
}

/// A client in each network that the configuration mentions, and one outside them.
fn other_clients(route: Route) -> Vec<IpAddr> {
    let networks = route.cluster.client_networks().iter();
    let listed: BTreeSet<IpAddr> = networks
        .filter_map(|network| network.hosts().next())
        .collect();
    if listed.is_empty() {
        return Vec::new();
    }
    let inside = listed.into_iter().filter(|client| !client.is_unspecified());
    inside.take(MAX_NETWORKS).chain([OUTSIDER]).collect()
}
