//! Proves a test for every name in a zone, or finds the shortest name for which it fails.
//!
//! The search splits the zone's names into classes that the servers treat alike. One name of each is asked with every
//! type, from every network and at every listener that anything tells apart.

mod assumptions;
mod blind_spots;
mod queries;

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

use coreplan_analysis::search::{Purpose, Scope, Search};
use coreplan_analysis::server_text;
use coreplan_coredns::dns::ResponseCode;
use coreplan_coredns::plugins::forward::routes_in;
use coreplan_coredns::server::{Act, Outcome, Query, Reply};
use coreplan_coredns::world::{Outage, UpstreamName, UpstreamState};
use coreplan_sources::Error;
use coreplan_syntax::Span;
use serde::Serialize;

use super::case::{Case, Names, Test};
use super::destination::Upstreams;
use super::judge::{self, Failure};
use super::run::Judged;
use crate::query::{Answer, Route};
use assumptions::Assumptions;
use blind_spots::BlindSpots;
use queries::{Queries, Target};

/// A proof that would take more queries is undecided.
const MAX_QUERIES: usize = 2_000_000;
/// So many upstreams in a row are made to pass a query on.
const MAX_PASSES: usize = 16;

/// What became of a test of every name in a zone.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Proof {
    /// Only a policy that is proved passes.
    pub verdict: Verdict,
    /// How many queries were simulated. Together they stand for all that the policy covers.
    pub queries: usize,
    /// Who sends the query in the result's `reply`, and where.
    pub example: Option<Circumstances>,
    /// What was taken for granted, because it was not supplied.
    pub assumptions: Vec<String>,
}

/// Whether a policy holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It holds for every query that it covers.
    Proved,
    /// There is a counter-example.
    Refuted,
    /// None was found, but something that was not supplied, or that the search cannot cover, may hide one.
    Undecided,
}

/// The circumstances of the query that refutes a policy, or that leaves it undecided.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Circumstances {
    /// The address that asks.
    pub client: IpAddr,
    /// The name of the configuration that is asked, which may be a node cache.
    pub configuration: String,
    /// `IP:PORT`, or `:PORT` where CoreDNS's address is not known.
    pub server: String,
    /// The replies of upstreams that it takes, each as `--outage` has it.
    pub outages: Vec<String>,
}

/// A query whose reply fails the test, or may.
struct Finding {
    failures: Vec<Failure>,
    answer: Answer,
    example: Circumstances,
    /// The replies of upstreams that it takes.
    passing: Vec<Outage>,
}

struct Prover<'a> {
    route: Route<'a>,
    test: &'a Test,
    upstreams: &'a Upstreams,
    /// Those of the test itself.
    outages: Vec<Outage>,
    /// The codes after which each `forward` sends a query on to the next.
    passes: HashMap<Span, Vec<ResponseCode>>,
    blind_spots: BlindSpots,
    /// The kinds of reply that have been judged.
    judged: HashSet<u64>,
    assumptions: Assumptions,
    asked: usize,
    answers: Vec<Answer>,
    /// The first query of which it cannot be told whether it passes.
    open: Option<Finding>,
}

pub(super) fn prove(
    case: &Case,
    names: &Names,
    route: Route,
    upstreams: &Upstreams,
) -> Result<Judged, Error> {
    let test = &case.checks[0].test;
    for process in route.processes() {
        if let Err(refusal) = process.require_start("CoreDNS would not start") {
            return Ok(Judged::failing(refusal.message().into()));
        }
    }
    let scope = Scope {
        zones: vec![names.zone.clone()],
        except: names.except.clone(),
        ..Scope::new(Purpose::Proof {
            minds_records: test.answer.is_some(),
        })
    };
    let search = Search::thorough(&route.configurations(), &scope);
    let queries = Queries::new(&search, route, test)?;
    let mut prover = Prover {
        route,
        test,
        upstreams,
        outages: case.outages.iter().map(|outage| outage.0.clone()).collect(),
        passes: passes(route),
        blind_spots: BlindSpots::new(route, &search, &scope, test),
        judged: HashSet::new(),
        assumptions: Assumptions::default(),
        asked: 0,
        answers: Vec::new(),
        open: None,
    };
    // The queries after a counter-example are asked too, since they show which lines the policy reaches.
    let mut refutation = None;
    for (target, query) in queries.iter().take(MAX_QUERIES) {
        let finding = prover.try_either_way(target, query);
        refutation = refutation.or(finding);
    }
    if queries.len() > MAX_QUERIES {
        prover.blind_spots.add(format!(
            "it would take more than {MAX_QUERIES} queries to try every kind"
        ));
    }
    Ok(prover.conclude(refutation))
}

fn passes(route: Route) -> HashMap<Span, Vec<ResponseCode>> {
    let mut passes: HashMap<Span, Vec<ResponseCode>> = HashMap::new();
    let blocks = route
        .configurations()
        .into_iter()
        .flat_map(|servers| &servers.blocks);
    for forward in blocks.flat_map(routes_in) {
        let empty = forward.next_on_nodata.then_some(ResponseCode::NoError);
        passes
            .entry(forward.span)
            .or_default()
            .extend(forward.next.iter().copied().chain(empty));
    }
    passes
}

impl Prover<'_> {
    /// Of all the Services that a zone's names can stand for, some exist and some do not. So a query that rests on an
    /// assumption is asked again, this time assuming only the objects whose names a rule writes in full.
    fn try_either_way(&mut self, target: &Target, mut query: Query) -> Option<Finding> {
        let finding = self.try_query(target, &query, &[]);
        let assumed = self.assumptions.take_observed();
        if finding.is_some() || assumed.is_empty() {
            return finding;
        }
        query.from_search = true;
        let finding = self.try_query(target, &query, &[]);
        self.assumptions.compare_observed_with(&assumed);
        finding
    }

    /// Gives a counter-example if the query is one, when the upstreams in `passing` give those replies.
    fn try_query(&mut self, target: &Target, query: &Query, passing: &[Outage]) -> Option<Finding> {
        let outages = [&self.outages, passing].concat();
        let quiet = Query {
            explain: self.blind_spots.needs_full_traces(),
            ..query.clone()
        };
        let courses = self.route.replies(target.process, &quiet, &outages);
        self.asked += 1;
        if !courses.is_complete {
            self.blind_spots
                .add("chance picks among too many upstreams to follow every course".into());
        }
        let mut is_new = false;
        for course in &courses.all {
            if target.is_beside_the_point(&course.result) {
                return None;
            }
            self.blind_spots.observe(&course.result);
            self.assumptions.observe(&course.result);
            is_new |= self
                .judged
                .insert(queries::kind_of(query, &course.result, passing));
        }
        if is_new && let Some(finding) = self.judge(target, query, &outages, passing) {
            return Some(finding);
        }
        let further = Vec::from_iter(
            courses
                .all
                .iter()
                .flat_map(|course| self.ways_on(&course.result, passing)),
        );
        further
            .iter()
            .find_map(|passing| self.try_query(target, query, passing))
    }

    /// The replies of the last upstream that would send the query further, each added to those in `passing`.
    ///
    /// An upstream that was not supplied is taken to have an answer. A name is kept from another upstream only if that
    /// is so whatever the first one says.
    fn ways_on(&mut self, reply: &Reply, passing: &[Outage]) -> Vec<Vec<Outage>> {
        let Some(hop) = reply.hops.last() else {
            return Vec::new();
        };
        if self.test.never_forwarded_to.is_none() || reply.outcome != Outcome::Forwarded {
            return Vec::new();
        }
        let mut codes = self.passes.get(&hop.span).cloned().unwrap_or_default();
        if reply
            .trace
            .iter()
            .any(|step| step.plugin == "autopath" && step.act == Act::Passed)
        {
            codes.push(ResponseCode::NXDomain);
        }
        let mut upstreams = Vec::from_iter(hop.to.iter().map(|label| UpstreamName::parse(label)));
        upstreams.retain(|upstream| passing.iter().all(|outage| outage.upstream != *upstream));
        if upstreams.is_empty() || codes.is_empty() {
            return Vec::new();
        }
        if passing.len() >= MAX_PASSES || self.asked > MAX_QUERIES {
            self.blind_spots
                .add("the query may be passed on among too many upstreams to follow".into());
            return Vec::new();
        }
        let replying = |code: ResponseCode| {
            let state = UpstreamState::Replies(code);
            let more = upstreams.iter().map(|upstream| Outage {
                upstream: upstream.clone(),
                state,
            });
            passing.iter().cloned().chain(more).collect()
        };
        codes.into_iter().map(replying).collect()
    }

    fn judge(
        &mut self,
        target: &Target,
        query: &Query,
        outages: &[Outage],
        passing: &[Outage],
    ) -> Option<Finding> {
        let processes = self.route.processes();
        for course in self.route.replies(target.process, query, outages).all {
            let answer = Answer::among(&processes, target.process, query, course.result);
            let failures = match passing {
                [] => judge::failures(self.test, &answer, self.upstreams),
                _ => Vec::from_iter(judge::leak(self.test, &answer, self.upstreams)),
            };
            if failures.is_empty() {
                self.answers.push(answer);
                continue;
            }
            let loaded = processes[target.process];
            let example = Circumstances {
                client: query.client,
                configuration: loaded.configuration.name.clone(),
                server: server_text(
                    query.address.or(loaded.servers.world.address),
                    query.port.or(Some(53)),
                )
                .unwrap_or_default(),
                outages: passing
                    .iter()
                    .map(|outage| crate::query::Outage(outage.clone()).to_string())
                    .collect(),
            };
            let finding = Finding {
                failures,
                answer,
                example,
                passing: passing.to_vec(),
            };
            self.answers.push(finding.answer.clone());
            if finding.failures.iter().any(|failure| failure.is_certain) {
                return Some(finding);
            }
            self.open.get_or_insert(finding);
        }
        None
    }

    fn conclude(self, refutation: Option<Finding>) -> Judged {
        let is_refuted = refutation.is_some();
        let finding = refutation.or(self.open);
        let mut failures = Vec::new();
        if let Some(finding) = &finding {
            let opening = if is_refuted {
                "counter-example"
            } else {
                "undecided"
            };
            failures.push(format!("{opening}: {}", finding.describe(self.route)));
            failures.extend(finding.failures.iter().map(|failure| failure.text.clone()));
        }
        if !is_refuted {
            failures.extend(
                self.blind_spots
                    .met()
                    .map(|text| format!("undecided: {text}")),
            );
        }
        let verdict = if is_refuted {
            Verdict::Refuted
        } else if failures.is_empty() {
            Verdict::Proved
        } else {
            Verdict::Undecided
        };
        let assumptions = if is_refuted {
            Vec::new()
        } else {
            self.assumptions.behind(&self.answers, self.route)
        };
        let (reply, example) = finding
            .map(|finding| (finding.answer, finding.example))
            .unzip();
        Judged {
            failures,
            reply,
            others: self.answers,
            proof: Some(Proof {
                verdict,
                queries: self.asked,
                example,
                assumptions,
            }),
        }
    }
}

impl Finding {
    /// Such as "a.corp.internal. AAAA from 10.77.8.10 to :53".
    fn describe(&self, route: Route) -> String {
        let Circumstances {
            client,
            configuration,
            server,
            ..
        } = &self.example;
        let mut text = format!(
            "{} {} from {client} to {server}",
            self.answer.name, self.answer.record_type
        );
        if *configuration != route.cluster.configuration.name {
            text += &format!(" of {configuration}");
        }
        if !self.passing.is_empty() {
            let replies = self
                .passing
                .iter()
                .map(|Outage { upstream, state }| match state {
                    UpstreamState::Replies(ResponseCode::NoError) => {
                        format!("{upstream} has no records")
                    }
                    _ => format!("{upstream} answers {state}"),
                });
            text += &format!(", if {}", Vec::from_iter(replies).join(" and "));
        }
        text
    }
}
