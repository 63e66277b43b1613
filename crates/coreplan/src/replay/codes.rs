//! Compares logged response codes with simulated ones, and knows when a difference proves nothing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use coreplan_analysis::{Loaded, Question, server_text};
use coreplan_coredns::dns::{RecordType, ResponseCode, codes};
use coreplan_coredns::server::{Outcome, Protocol, Query, Reason, Reply, Response};

use super::destinations::Place;
use super::{Disagreement, Unchecked, UncheckedReason};
use crate::query::{Answer, Rcode};
use crate::traffic::{Arrival, Batch, LoggedCode, Weight, type_rewrites};

pub struct Codes<'a> {
    loaded: &'a Loaded,
    pub agreeing: u64,
    unchecked: BTreeMap<UncheckedReason, Unchecked>,
    groups: Vec<Group<'a>>,
    positions: HashMap<(LoggedCode, Option<Rcode>, Place), usize>,
}

/// The lines that disagree in one way.
struct Group<'a> {
    logged: LoggedCode,
    /// The first of the queries, which is the busiest.
    witness: Query,
    batches: Vec<Batch<'a>>,
}

enum Verdict {
    Agrees,
    Differs,
    /// The text says what was not supplied.
    Unchecked(UncheckedReason, Option<String>),
}

impl<'a> Codes<'a> {
    pub fn new(loaded: &'a Loaded) -> Self {
        Self {
            loaded,
            agreeing: 0,
            unchecked: BTreeMap::new(),
            groups: Vec::new(),
            positions: HashMap::new(),
        }
    }

    /// Counts `batch`, whose lines have one code, and returns the first of its `arrivals` that can have given that code.
    pub fn judge<'r>(&mut self, batch: Batch<'a>, arrivals: &'r [Arrival]) -> &'r Arrival {
        for arrival in arrivals {
            match self.verdict(batch, arrival) {
                Verdict::Differs => continue,
                Verdict::Agrees => self.agreeing += batch.count(),
                Verdict::Unchecked(reason, example) => {
                    let first = Unchecked {
                        reason,
                        queries: 0,
                        example,
                    };
                    self.unchecked.entry(reason).or_insert(first).queries += batch.count();
                }
            }
            return arrival;
        }
        self.add_disagreement(batch, &arrivals[0]);
        &arrivals[0]
    }

    fn verdict(&self, batch: Batch, arrival: &Arrival) -> Verdict {
        let reply = &arrival.reply;
        let logged = batch.lines[0].code;
        if logged == LoggedCode::Omitted {
            return Verdict::Unchecked(UncheckedReason::NotInLog, None);
        }
        if reply.outcome == Outcome::Forwarded {
            return Verdict::Unchecked(UncheckedReason::Upstream, None);
        }
        if let Some(Reason::Needs(need)) = &reply.reason {
            return Verdict::Unchecked(UncheckedReason::Unsupplied, Some(need.to_string()));
        }
        if fits(logged, reply) {
            return Verdict::Agrees;
        }
        if let Some(assumption) = self.assumption(arrival) {
            return Verdict::Unchecked(UncheckedReason::Unsupplied, Some(assumption));
        }
        let is_about_data = [ResponseCode::NoError, ResponseCode::NXDomain]
            .map(LoggedCode::of)
            .contains(&logged);
        if !is_about_data && !reply.hops.is_empty() {
            return Verdict::Unchecked(UncheckedReason::UpstreamFailure, None);
        }
        if is_about_data
            && reply.cache.is_some()
            && batch.codes_of_question().any(|code| fits(code, reply))
        {
            return Verdict::Unchecked(UncheckedReason::Cache, None);
        }
        if self.may_be_another_query(logged, arrival) {
            return Verdict::Unchecked(UncheckedReason::NotInLog, None);
        }
        Verdict::Differs
    }

    /// Something unverified on which the reply rests.
    fn assumption(&self, arrival: &Arrival) -> Option<String> {
        if let Some(assumption) = arrival.reply.assumptions.first() {
            return Some(assumption.clone());
        }
        // Only an explained reply tells whether another of the upstreams would have said otherwise.
        if arrival.reply.hops.is_empty() {
            return None;
        }
        let reply = self.loaded.servers.ask(&explained(&arrival.query));
        reply.assumptions.into_iter().next()
    }

    /// Whether the line may stand for another message than the one that was simulated.
    fn may_be_another_query(&self, logged: LoggedCode, arrival: &Arrival) -> bool {
        let Arrival { query, reply } = arrival;
        let record_type = query.request.record_type();
        // NOTIFY and UPDATE are logged like a query for the SOA, and a signed query like one that is not.
        if record_type == RecordType::SOA
            || reply.ending().is_some_and(|step| step.plugin == "tsig")
        {
            return true;
        }
        let Some(block) = reply.block else {
            return false;
        };
        let rewrites = type_rewrites(&self.loaded.servers.blocks[block]);
        rewrites
            .filter(|rewrite| rewrite.to == record_type)
            .any(|rewrite| {
                let mut original = query.clone();
                original.request.set_record_type(rewrite.from);
                let reply = self.loaded.servers.ask(&original);
                matches!(reply.outcome, Outcome::Forwarded | Outcome::Unknown)
                    || fits(logged, &reply)
            })
    }

    fn add_disagreement(&mut self, batch: Batch<'a>, arrival: &Arrival) {
        let logged = batch.lines[0].code;
        let simulated = code_of(&arrival.reply).map(Rcode);
        let key = (logged, simulated, Place::of(self.loaded, &arrival.reply));
        let position = *self.positions.entry(key).or_insert(self.groups.len());
        if position == self.groups.len() {
            self.groups.push(Group {
                logged,
                witness: Query {
                    client: batch.query().client,
                    ..explained(&arrival.query)
                },
                batches: Vec::new(),
            });
        }
        self.groups[position].batches.push(batch);
    }

    pub fn disagreements(&self) -> Vec<Disagreement> {
        let mut all: Vec<_> = self
            .groups
            .iter()
            .map(|group| self.disagreement(group))
            .collect();
        all.sort_by_key(|disagreement| Reverse(disagreement.traffic.queries));
        all
    }

    fn disagreement(&self, group: &Group) -> Disagreement {
        let reply = self.loaded.servers.ask(&group.witness);
        let cause = match (reply.ending(), &reply.reason) {
            (Some(step), _) => format!("{}: {}", step.plugin, step.text),
            (None, reason) => reason.iter().map(Reason::to_string).collect(),
        };
        let span = reply.ending().and_then(|step| step.span);
        Disagreement {
            logged: group.logged.sent().map(Rcode),
            simulated: code_of(&reply).map(Rcode),
            cause,
            location: span.map(|span| self.loaded.location(span)),
            witness: self.question(&group.witness),
            reply: Answer::new(self.loaded, &group.witness, reply),
            traffic: Weight::of(group.batches.iter().copied()),
        }
    }

    fn question(&self, query: &Query) -> Question {
        let request = &query.request;
        let mut question = Question::new(request.name(), &codes::type_text(request.record_type()));
        if query.client != Query::DEFAULT_CLIENT {
            question.client = Some(query.client);
        }
        if query.address.is_some() || query.port != self.loaded.configuration.port {
            question.server = server_text(query.address, query.port);
        }
        question.tcp = query.protocol == Protocol::Tcp;
        question.no_edns = request.edns.is_none();
        question
    }

    pub fn unchecked(&self) -> Vec<Unchecked> {
        self.unchecked.values().cloned().collect()
    }
}

fn explained(query: &Query) -> Query {
    Query {
        explain: true,
        ..query.clone()
    }
}

pub fn code_of(reply: &Reply) -> Option<ResponseCode> {
    Some(reply.message.as_ref()?.metadata.response_code)
}

/// Whether a server that gives `reply` can write `logged` in its log.
fn fits(logged: LoggedCode, reply: &Reply) -> bool {
    match (logged.sent(), code_of(reply)) {
        (Some(sent), Some(simulated)) => sent == simulated,
        // A query that goes round in a loop ends when a `forward` on its way gives up.
        (Some(sent), None) => sent == ResponseCode::ServFail && reply.reason == Some(Reason::Loop),
        // From 1.5.0 to 1.14.4, the log has no code where a plugin leaves it to the server to send an error.
        (None, Some(simulated)) => Response::code(simulated).leaves_reply_to_server(),
        (None, None) => true,
    }
}
