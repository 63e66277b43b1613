//! The two versions that are compared.

use coreplan_analysis::Loaded;
use coreplan_analysis::search::Probe;
use coreplan_coredns::server::{Query, Reply};

/// The old version of a configuration, and then the new one.
pub type Sides<'a> = [&'a Loaded; 2];
pub const OLD: usize = 0;
pub const NEW: usize = 1;

/// The probe as each side gets it. Pods follow the Service if it moves to another port.
pub fn queries(sides: Sides, probe: &Probe) -> [Query; 2] {
    let ports = sides.map(|side| side.configuration.pod_port);
    let follows =
        ports.iter().all(Option::is_some) && ports.contains(&Some(probe.port.unwrap_or(53)));
    ports.map(|port| Query {
        port: if follows { port } else { probe.port },
        ..probe.query()
    })
}

/// Like [`queries`], but the replies get their full traces.
pub fn explained_queries(sides: Sides, probe: &Probe) -> [Query; 2] {
    queries(sides, probe).map(|query| Query {
        explain: true,
        ..query
    })
}

pub fn ask(sides: Sides, queries: &[Query; 2]) -> [Reply; 2] {
    [OLD, NEW].map(|side| sides[side].servers.ask(&queries[side]))
}

/// Whether the probe goes to a listener other than the one that pods use.
pub fn is_aimed(loaded: &Loaded, probe: &Probe) -> bool {
    let is_elsewhere = probe.address.is_some() && probe.address != loaded.servers.world.address;
    is_elsewhere || probe.port.unwrap_or(53) != loaded.configuration.port.unwrap_or(53)
}
