//! A name as a pod's C library looks it up, along the search list.

use std::net::SocketAddr;

use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::server::{self, Hop, Query, Reply};
use serde::Serialize;

use super::pod::Client;
use super::{Answer, Outcome, Question, Rcode, Record, Route};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Lookup {
    /// Such as "pod shop/web".
    pub client: String,
    pub search: Vec<String>,
    pub ndots: usize,
    /// Why the pod does not ask the cluster's DNS at all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bypass: Option<String>,
    /// The reply to each name that either library tries.
    pub attempts: Vec<Answer>,
    pub glibc: Walk,
    pub musl: Walk,
}

/// One library's way along the search list.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Walk {
    /// The names asked, in order.
    pub tried: Vec<String>,
    pub ending: Ending,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    Resolved,
    NotFound,
    /// The lookup ends in an error or a timeout.
    Failed,
    /// It is up to an upstream that was not supplied.
    Forwarded,
    Unknown,
}

/// A reply, as far as a search cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Seen {
    Records,
    NoData,
    NoName,
    ServerFailure,
    /// Another error, or nothing that the library takes for a reply.
    Silence,
    Forwarded,
    Unknown,
}

struct Attempt {
    answer: Answer,
    seen: Seen,
    /// For an address, the reply for the other family, which `getaddrinfo` asks at the same time.
    sibling: Option<Seen>,
}

struct Search<'a> {
    route: Route<'a>,
    client: &'a Client,
    query: Query,
    /// The name as it was given, made absolute.
    whole: String,
    attempts: Vec<Attempt>,
    assumptions: Vec<String>,
}

pub(super) fn walk(route: Route, client: &Client, question: &Question, mut query: Query) -> Answer {
    query.client = question.client.or(client.address).unwrap_or(query.client);
    let whole = name::text(query.request.qname());
    let suffixed = client
        .conf
        .search
        .iter()
        .filter_map(|domain| name::parse(&format!("{whole}{}", name::fqdn(domain))));
    let is_absolute = name::is_fqdn(&question.name);
    let suffixed: Vec<String> = suffixed
        .filter(|_| !is_absolute)
        .map(|name| name::text(&name))
        .collect();
    let is_whole_first = is_absolute || question.name.matches('.').count() >= client.conf.ndots;
    let mut search = Search {
        route,
        client,
        query,
        whole,
        attempts: Vec::new(),
        assumptions: client.assumptions.clone(),
    };
    let (glibc, decisive) = search.glibc(&suffixed, is_whole_first);
    let musl = search.musl(if is_whole_first { &[] } else { &suffixed });
    let attempts: Vec<Answer> = search
        .attempts
        .into_iter()
        .map(|attempt| attempt.answer)
        .collect();
    let mut assumptions = [
        search.assumptions,
        attempts
            .iter()
            .flat_map(|attempt| attempt.assumptions.clone())
            .collect(),
    ]
    .concat();
    let mut seen = std::collections::HashSet::new();
    assumptions.retain(|assumption| seen.insert(assumption.clone()));
    let last = attempts[decisive].clone();
    let conf = client.conf.clone();
    let bypass = client.bypass.clone();
    let lookup = Lookup {
        client: client.title.clone(),
        search: conf.search,
        ndots: conf.ndots,
        bypass,
        attempts,
        glibc,
        musl,
    };
    Answer {
        assumptions,
        lookup: Some(lookup),
        ..last
    }
}

impl Search<'_> {
    /// It goes on past anything but records, leaves the search list after a timeout, and always tries the whole name.
    fn glibc(&mut self, suffixed: &[String], is_whole_first: bool) -> (Walk, usize) {
        let mut names = suffixed.to_vec();
        names.insert(
            if is_whole_first { 0 } else { names.len() },
            self.whole.clone(),
        );
        let mut tried = Vec::new();
        let mut failure = None;
        let mut has_left_list = false;
        let mut last = 0;
        for name in names {
            if has_left_list && name != self.whole {
                continue;
            }
            last = self.attempt(&name);
            tried.push(name.clone());
            let Attempt {
                answer,
                seen,
                sibling,
            } = &self.attempts[last];
            let asked = answer.question.as_ref().is_none_or(|question| {
                question.eq_ignore_ascii_case(&format!("{name} {}", answer.record_type))
            });
            match (if asked { *seen } else { Seen::Silence }, *sibling) {
                (Seen::Records | Seen::Forwarded, _) if answer.rejected.is_some() => {
                    let text = format!(
                        "not found: it stops at {name}, whose records are for another name"
                    );
                    return (
                        Walk {
                            tried,
                            ending: Ending::NotFound,
                            text,
                        },
                        last,
                    );
                }
                (Seen::Records | Seen::Forwarded | Seen::Unknown, _) => {
                    return (ends(tried, answer, *seen), last);
                }
                (_, Some(Seen::Records)) if asked => {
                    return (
                        Walk {
                            tried,
                            ending: Ending::Resolved,
                            text: format!("resolves as {name}, in the other address family only"),
                        },
                        last,
                    );
                }
                (Seen::NoData | Seen::NoName, _) => {}
                (seen, _) => {
                    has_left_list |= seen == Seen::Silence && name != self.whole;
                    let why = if asked {
                        answer.headline().1
                    } else {
                        "a reply to another question".into()
                    };
                    failure.get_or_insert((format!("fails, after {why} for {name}"), last));
                }
            }
        }
        match failure {
            Some((text, at)) => (
                Walk {
                    tried,
                    ending: Ending::Failed,
                    text,
                },
                at,
            ),
            None => (
                Walk {
                    tried,
                    ending: Ending::NotFound,
                    text: "not found".into(),
                },
                last,
            ),
        }
    }

    /// It goes on only past NXDOMAIN, for either family, and has no search for a name with `ndots` dots.
    fn musl(&mut self, suffixed: &[String]) -> Walk {
        let mut tried = Vec::new();
        let mut hidden = None;
        for name in suffixed.iter().cloned().chain([self.whole.clone()]) {
            let at = self.attempt(&name);
            tried.push(name.clone());
            let Attempt {
                answer,
                seen,
                sibling,
            } = &self.attempts[at];
            // The replies are read in the order A, AAAA, and the first error decides.
            let mut both = [Some(*seen), *sibling];
            both.rotate_left(usize::from(answer.record_type == "AAAA"));
            let (ending, text) = match both
                .into_iter()
                .flatten()
                .find(|seen| matches!(seen, Seen::NoName | Seen::ServerFailure | Seen::Silence))
            {
                Some(Seen::NoName) => {
                    hidden = hidden.or((*seen == Seen::Records).then_some(name));
                    continue;
                }
                Some(_) if *seen == Seen::Records => (
                    Ending::Failed,
                    format!("fails at {name}, on the other address family"),
                ),
                Some(_) => (
                    Ending::Failed,
                    format!("fails, after {} for {name}", answer.headline().1),
                ),
                None if *seen != Seen::NoData => return ends(tried, answer, *seen),
                None if *sibling == Some(Seen::Records) => (
                    Ending::Resolved,
                    format!("resolves as {name}, in the other address family only"),
                ),
                None if name == self.whole => (Ending::NotFound, "not found".into()),
                None => (
                    Ending::NotFound,
                    format!("not found: it stops at the empty answer for {name}"),
                ),
            };
            return Walk {
                tried,
                ending,
                text,
            };
        }
        let text = hidden.map_or("not found".into(), |name| {
            format!("not found: the other address family gets NXDOMAIN for {name}")
        });
        Walk {
            tried,
            ending: Ending::NotFound,
            text,
        }
    }

    /// The position of the attempt at `name`, which is made only once.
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

    fn ask(&self, query: &Query) -> Answer {
        if self.client.bypass.is_none() {
            return self.route.ask_from_pod(query);
        }
        let loaded = self.route.cluster;
        let servers = &self.client.conf.nameservers;
        let sockets = servers.iter().map(|server| {
            server
                .parse()
                .map(|ip| SocketAddr::new(ip, 53))
                .map_err(|_| server)
        });
        let known = sockets
            .clone()
            .next()
            .and_then(|first| loaded.servers.world.upstreams.get(&first.ok()?));
        let to = sockets
            .map(|socket| socket.map_or_else(String::clone, |socket| socket.to_string()))
            .collect();
        let name = name::text(query.request.qname());
        let record_type = query.request.record_type();
        let outcome = if known.is_some() {
            server::Outcome::Answered
        } else {
            server::Outcome::Forwarded
        };
        let reply = Reply {
            message: known.map(|resolver| resolver.answer(&query.request)),
            hops: vec![Hop {
                to,
                name,
                record_type,
                span: Default::default(),
            }],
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

/// A search stops at a reply with records, even if none of them is of the type asked.
fn ends(tried: Vec<String>, answer: &Answer, seen: Seen) -> Walk {
    let is_wanted =
        |record: &Record| answer.record_type == "ANY" || record.record_type() == answer.record_type;
    let (ending, text) = match seen {
        Seen::Forwarded => (
            Ending::Forwarded,
            format!("{} is {}", answer.name, answer.headline().1),
        ),
        Seen::Unknown => (Ending::Unknown, format!("unknown at {}", answer.name)),
        _ if answer
            .answer
            .iter()
            .chain(&answer.unverified)
            .any(is_wanted) =>
        {
            (Ending::Resolved, format!("resolves as {}", answer.name))
        }
        _ => (
            Ending::NotFound,
            format!(
                "not found: {} is an alias that leads to no record",
                answer.name
            ),
        ),
    };
    Walk {
        tried,
        ending,
        text,
    }
}
