//! A name as a pod looks it up: in its hosts file, and then along its search list.

mod resolvers;

use std::collections::HashSet;
use std::net::{IpAddr, SocketAddr};

use coreplan_coredns::dns::{RecordType, name, record};
use coreplan_coredns::server::{self, Hop, Query, Reply};
use serde::Serialize;

use super::pod::{Client, NameServer};
use super::{Answer, Outcome, Question, Rcode, Route};

/// How a pod looks a name up, along its search list.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Lookup {
    /// Such as "pod shop/web".
    pub client: String,
    /// The pod's search domains, in order.
    pub search: Vec<String>,
    /// A name with fewer dots than this is tried under the search domains first.
    pub ndots: usize,
    /// Why the pod does not ask the cluster's DNS at all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bypass: Option<String>,
    /// The reply to each name that any of the resolvers tries.
    pub attempts: Vec<Answer>,
    /// What programs built on the GNU C library do.
    pub glibc: Walk,
    /// What programs built on musl do, as in Alpine images.
    pub musl: Walk,
    /// What programs with Go's own resolver do.
    pub go: Walk,
}

/// One library's way along the search list.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Walk {
    /// The names asked, in order.
    pub tried: Vec<String>,
    /// How the lookup ends.
    pub ending: Ending,
    /// The ending in words.
    pub text: String,
}

/// How a lookup ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// The program gets records.
    Resolved,
    /// The program is told that there are none.
    NotFound,
    /// The lookup ends in an error or a timeout.
    Failed,
    /// It is up to an upstream that was not supplied.
    Forwarded,
    /// It depends on something else that was not supplied.
    Unknown,
}

/// A reply, as far as a search cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Seen {
    Records,
    NoData,
    NoName,
    ServerFailure,
    /// Another error, or nothing that a resolver takes for a reply.
    Silence,
    Forwarded,
    Unknown,
}

/// One name that was asked.
struct Attempt {
    answer: Answer,
    seen: Seen,
    /// For an address, the reply for the other family, which resolvers ask for at the same time.
    sibling: Option<Seen>,
}

/// One lookup. The resolvers share its attempts, so each name is asked only once.
struct Search<'a> {
    route: Route<'a>,
    client: &'a Client,
    query: Query,
    /// The name as it was given, made absolute.
    whole: String,
    /// The name under each search domain.
    suffixed: Vec<String>,
    /// Whether the name has enough dots to be tried before the search list.
    is_whole_first: bool,
    /// Whether the client is known only by its namespace, and not by an address.
    is_some_pod: bool,
    attempts: Vec<Attempt>,
    assumptions: Vec<String>,
}

pub(super) fn walk(route: Route, client: &Client, question: &Question, mut query: Query) -> Answer {
    query.client = question.client.or(client.address).unwrap_or(query.client);
    if let Some(answer) = from_hosts_file(route, client, question, &query) {
        return answer;
    }
    let whole = name::text(query.request.qname());
    let is_absolute = name::is_fqdn(&question.name);
    let domains = if is_absolute { &[][..] } else { &client.search };
    let suffixed = domains
        .iter()
        .filter_map(|domain| name::parse(&format!("{whole}{}", name::fqdn(domain))));
    let mut search = Search {
        route,
        client,
        query,
        suffixed: suffixed.map(|name| name::text(&name)).collect(),
        whole,
        is_whole_first: is_absolute || question.name.matches('.').count() >= client.ndots,
        is_some_pod: question.client.or(client.address).is_none(),
        attempts: Vec::new(),
        assumptions: client.assumptions.clone(),
    };
    if client.servers.len() > 1 {
        search.assumptions.push(
            "musl, which asks all the name servers at once, hears from them in their order".into(),
        );
    }
    let (glibc, decisive) = search.glibc();
    let musl = search.musl();
    let go = search.go();
    let attempts: Vec<Answer> = search
        .attempts
        .into_iter()
        .map(|attempt| attempt.answer)
        .collect();
    let mut assumptions = search.assumptions;
    assumptions.extend(
        attempts
            .iter()
            .flat_map(|attempt| attempt.assumptions.clone()),
    );
    let mut seen = HashSet::new();
    assumptions.retain(|assumption| seen.insert(assumption.clone()));
    let last = attempts[decisive].clone();
    let lookup = Lookup {
        attempts,
        musl,
        go,
        ..Lookup::new(client, glibc)
    };
    Answer {
        assumptions,
        lookup: Some(lookup),
        ..last
    }
}

impl Lookup {
    /// A lookup that asks nothing, and that every resolver ends as `walk` does.
    fn new(client: &Client, walk: Walk) -> Self {
        Self {
            client: client.title.clone(),
            search: client.search.clone(),
            ndots: client.ndots,
            bypass: client.bypass.clone(),
            attempts: Vec::new(),
            glibc: walk.clone(),
            musl: walk.clone(),
            go: walk,
        }
    }
}

/// Every resolver reads the pod's hosts file first, and asks no server for an address that is listed there.
fn from_hosts_file(
    route: Route,
    client: &Client,
    question: &Question,
    query: &Query,
) -> Option<Answer> {
    let kind = query.request.record_type();
    let listed = client
        .hosts
        .iter()
        .filter(|(name, _)| name.eq_ignore_ascii_case(&question.name));
    let addresses: Vec<IpAddr> = listed.map(|(_, address)| *address).collect();
    if addresses.is_empty() || !kind.is_ip_addr() {
        return None;
    }
    let mut message = query.request.reply();
    let records = addresses
        .iter()
        .map(|address| record::address(query.request.qname().clone(), 0, *address));
    message
        .answers
        .extend(records.filter(|record| record.record_type() == kind));
    let shown: Vec<String> = addresses.iter().map(IpAddr::to_string).collect();
    let text = format!(
        "resolves as {} from the pod's `hostAliases`, without a query",
        shown.join(", ")
    );
    let reply = Reply {
        message: Some(message),
        ..Reply::new(server::Outcome::Answered)
    };
    let walk = Walk {
        tried: Vec::new(),
        ending: Ending::Resolved,
        text,
    };
    Some(Answer {
        assumptions: Vec::new(),
        lookup: Some(Lookup::new(client, walk)),
        ..Answer::new(route.cluster, query, reply)
    })
}

impl Search<'_> {
    /// The position of the attempt at `name`.
    fn attempt(&mut self, name: &str) -> usize {
        if let Some(at) = self
            .attempts
            .iter()
            .position(|attempt| attempt.answer.name == name)
        {
            return at;
        }
        let mut query = Query {
            from_search: name != self.whole,
            in_own_namespace: self.is_some_pod
                && self.suffixed.first().is_some_and(|first| first == name),
            ..self.query.clone()
        };
        query
            .request
            .set_name(name::parse(name).unwrap_or_default());
        let answer = self.ask(&query);
        let mut seen = classify(&answer);
        // An upstream is unlikely to know a name that a search suffix made, unless a rewrite made it another.
        if seen == Seen::Forwarded
            && query.from_search
            && answer.forwarded.iter().all(|hop| hop.name == name)
        {
            self.assumptions.push(format!(
                "the upstream does not know {name} (--upstream ADDR=FILE)"
            ));
            seen = Seen::NoName;
        }
        let other = match query.request.record_type() {
            RecordType::A => Some(RecordType::AAAA),
            RecordType::AAAA => Some(RecordType::A),
            _ => None,
        };
        let sibling = other.map(|other| {
            query.request.set_record_type(other);
            classify(&self.ask(&query))
        });
        self.attempts.push(Attempt {
            answer,
            seen,
            sibling,
        });
        self.attempts.len() - 1
    }

    /// Asks the pod's name servers in turn, until one gives more than an error. NXDOMAIN is final.
    fn ask(&self, query: &Query) -> Answer {
        let mut failed: Option<Answer> = None;
        for server in &self.client.servers {
            let mut answer = match server {
                NameServer::Cluster => self.route.ask_from_pod(query),
                NameServer::Address(address) => self.ask_outside(query, Some(*address)),
                NameServer::OfNode => self.ask_outside(query, None),
            };
            if let Some(earlier) = failed.take() {
                answer.trace.splice(0..0, earlier.trace);
                answer.assumptions.extend(earlier.assumptions);
            }
            if !matches!(classify(&answer), Seen::ServerFailure | Seen::Silence) {
                return answer;
            }
            failed = Some(answer);
        }
        failed.unwrap_or_else(|| self.ask_outside(query, None))
    }

    /// Asks a server other than the cluster's. Without an address it is the node's, which is not known.
    fn ask_outside(&self, query: &Query, address: Option<IpAddr>) -> Answer {
        let loaded = self.route.cluster;
        let socket = address.map(|address| SocketAddr::new(address, 53));
        let known = socket.and_then(|socket| loaded.servers.world.upstreams.get(&socket));
        let outcome = if known.is_some() {
            server::Outcome::Answered
        } else {
            server::Outcome::Forwarded
        };
        let hop = Hop {
            to: vec![socket.map_or("the node's resolv.conf".into(), |socket| socket.to_string())],
            name: name::text(query.request.qname()),
            record_type: query.request.record_type(),
            span: Default::default(),
        };
        let reply = Reply {
            message: known.map(|resolver| resolver.answer(&query.request)),
            hops: vec![hop],
            ..Reply::new(outcome)
        };
        Answer {
            assumptions: Vec::new(),
            ..Answer::new(loaded, query, reply)
        }
    }
}

fn classify(answer: &Answer) -> Seen {
    match (answer.outcome, answer.rcode) {
        (Outcome::Unknown, _) => Seen::Unknown,
        (Outcome::Forwarded, _) => Seen::Forwarded,
        (_, Some(Rcode::NOERROR)) if answer.answer.is_empty() && answer.unverified.is_empty() => {
            Seen::NoData
        }
        (_, Some(Rcode::NOERROR)) => Seen::Records,
        (_, Some(Rcode::NXDOMAIN)) => Seen::NoName,
        (_, Some(Rcode::SERVFAIL)) => Seen::ServerFailure,
        _ => Seen::Silence,
    }
}
