//! Names the clients to which a change is confined.

use std::collections::BTreeSet;
use std::net::IpAddr;

use coreplan_coredns::plugin::Matcher;
use ipnet::IpNet;

use super::Sides;

/// The networks that either side tells apart.
pub struct Networks(BTreeSet<IpNet>);

impl Networks {
    pub fn new(sides: Sides) -> Self {
        let mut networks = BTreeSet::new();
        for side in sides {
            side.servers.matchers(&mut |_, matcher, _| {
                if let Matcher::Client(network) = matcher {
                    networks.insert(network.trunc());
                }
            });
        }
        Self(networks)
    }

    /// The narrowest network that holds `client`, which the search lets that client stand for.
    fn of(&self, client: IpAddr) -> IpNet {
        let holders = self.0.iter().filter(|network| network.contains(&client));
        let everyone = IpNet::new(client, 0)
            .expect("every family has a prefix of 0")
            .trunc();
        holders
            .max_by_key(|network| network.prefix_len())
            .copied()
            .unwrap_or(everyone)
    }

    /// Phrases such as "10.0.0.0/8 except 10.0.0.0/16". There are none if every client that was tried is affected.
    pub fn describe(&self, affected: &BTreeSet<IpAddr>, tried: &BTreeSet<IpAddr>) -> Vec<String> {
        let inside: BTreeSet<IpNet> = affected.iter().map(|client| self.of(*client)).collect();
        let outside: BTreeSet<IpNet> = tried
            .difference(affected)
            .map(|client| self.of(*client))
            .collect();
        if outside.is_empty() {
            return Vec::new();
        }
        let parent = |network: &IpNet| {
            let wider = inside
                .iter()
                .chain(&outside)
                .filter(|other| *other != network && other.contains(network));
            wider.max_by_key(|other| other.prefix_len())
        };
        let outermost = inside
            .iter()
            .filter(|network| parent(network).is_none_or(|wider| !inside.contains(wider)));
        let phrase = |network: &IpNet| {
            let holes = outside.iter().filter(|hole| {
                network.contains(*hole) && parent(hole).is_some_and(|wider| inside.contains(wider))
            });
            let holes: Vec<String> = holes.map(IpNet::to_string).collect();
            if holes.is_empty() {
                network.to_string()
            } else {
                format!("{network} except {}", holes.join(", "))
            }
        };
        outermost.map(phrase).collect()
    }
}
