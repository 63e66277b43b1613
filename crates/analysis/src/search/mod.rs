//! Finds the queries that tell configurations, and the parts of one, apart.
//!
//! Each plugin lists the distinctions that it draws between queries. `pool` gathers those into a group for each
//! directive, `names` and `sample` make up natural names on both sides of each distinction, and `planner` crosses each
//! name with the types, clients and listeners that can matter to it.
//!
//! That is all of a quick search. A `thorough` one also splits every name into `classes`, and adds an example of each
//! class that has none yet. Of the `entries` that are treated alike, it keeps only a few.

mod classes;
mod clients;
mod doubt;
mod entries;
mod examples;
mod literals;
mod names;
mod plan;
mod planner;
mod pool;
mod sample;
mod scope;
mod thorough;

use std::net::IpAddr;

use coreplan_coredns::Servers;
use coreplan_coredns::dns::{Name, RecordType, codes, name};
use coreplan_coredns::server::{Query, Reply};

use crate::question::Question;

pub use classes::may_reenter;
pub use clients::Networks;
pub use doubt::Doubt;
pub use entries::Alike;
pub use names::Origin;
pub use plan::{Search, Socket, Subject};
pub use planner::sockets_of;
pub use sample::{guesses, is_name};
pub use scope::{Purpose, Scope};
pub use thorough::branches_of;

/// One query of the search.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    pub name: Name,
    pub record_type: RecordType,
    pub client: IpAddr,
    /// Where it is sent, unless that is the default.
    pub address: Option<IpAddr>,
    pub port: Option<u16>,
}

impl Probe {
    pub fn new(name: Name, record_type: RecordType) -> Self {
        Self {
            name,
            record_type,
            client: Query::DEFAULT_CLIENT,
            address: None,
            port: None,
        }
    }

    pub fn query(&self) -> Query {
        let Self {
            client,
            address,
            port,
            ..
        } = *self;
        Query {
            client,
            address,
            port,
            explain: false,
            ..Query::new(self.name.clone(), self.record_type)
        }
    }

    /// The reply. To save time, the steps of its trace have no descriptions.
    pub fn ask(&self, servers: &Servers) -> Reply {
        servers.ask(&self.query())
    }

    /// The question that a user would ask to send this query.
    pub fn question(&self) -> Question {
        let mut question =
            Question::new(&name::text(&self.name), &codes::type_text(self.record_type));
        question.client = Some(self.client).filter(|client| *client != Query::DEFAULT_CLIENT);
        question.server = crate::question::server_text(self.address, self.port);
        question
    }
}

/// Probes for the distinctions that any of `all` draws, the most natural first. Each name is asked with the types and
/// from the clients that its own directive and block mention; [`Search::thorough`] crosses them further.
pub fn probes(all: &[&Servers]) -> Vec<Probe> {
    let search = Search::quick(all);
    let mut first = Vec::new();
    let mut rest = Vec::new();
    for subject in &search.subjects {
        let mut probes = search.probes(subject).into_iter();
        first.extend(probes.next());
        rest.extend(probes);
    }
    first.append(&mut rest);
    first
}
