//! Finds the queries that tell configurations, and the parts of one, apart.

use std::collections::BTreeSet;
use std::net::IpAddr;

use coreplan_coredns::Servers;
use coreplan_coredns::dns::{Name, RecordType, codes, name};
use coreplan_coredns::plugin::Matcher;
use coreplan_coredns::server::{Query, Reply};

use crate::Question;

/// One query of the search.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Probe {
    pub name: Name,
    pub record_type: RecordType,
    pub client: IpAddr,
    /// Where it is sent, unless that is the default.
    pub address: Option<IpAddr>,
    pub port: Option<u16>,
}

impl Probe {
    pub fn new(name: Name, record_type: RecordType) -> Self {
        Self { name, record_type, client: Query::DEFAULT_CLIENT, address: None, port: None }
    }

    pub fn query(&self) -> Query {
        let Self { client, address, port, .. } = *self;
        Query { client, address, port, explain: false, ..Query::new(self.name.clone(), self.record_type) }
    }

    /// The reply, whose trace has places and acts but no words.
    pub fn ask(&self, servers: &Servers) -> Reply {
        servers.ask(&self.query())
    }

    /// As a user would ask it.
    pub fn question(&self) -> Question {
        let mut question = Question::new(&name::text(&self.name), &codes::type_text(self.record_type));
        question.client = Some(self.client).filter(|client| *client != Query::DEFAULT_CLIENT);
        question.server = crate::query::server_text(self.address, self.port);
        question
    }
}

/// Probes for the distinctions that any of `all` draws, the most telling first.
pub(crate) fn probes(all: &[&Servers]) -> Vec<Probe> {
    let mut names = BTreeSet::new();
    for servers in all {
        servers.matchers(&mut |block, matcher, _| {
            let port = block.keys.first().map(|key| key.port).filter(|port| *port != 53);
            if let Matcher::Name(literal) | Matcher::Zone(literal) = matcher {
                names.extend([(name::join("example", &literal), port), (literal, port)]);
            }
        });
    }
    let probe = |(text, port): (String, _)| Some(Probe { port, ..Probe::new(name::parse(&text)?, RecordType::A) });
    names.into_iter().filter_map(probe).collect()
}
