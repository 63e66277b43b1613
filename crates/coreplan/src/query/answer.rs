//! What became of a question.

use coreplan_analysis::{Loaded, Location};
use coreplan_coredns::dns::{self, Message, codes, name, record};
use coreplan_coredns::server::{self, Act, Query, Reply, StepReason};
use serde::Serialize;

use super::timing::seconds;
use super::{CacheUse, Chance, Lookup, Outlives, Patience, Rcode, Record, UpstreamAttempt};

/// The reply to a question, and how it came about.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Answer {
    /// The name that was asked, with its final dot.
    pub name: String,
    /// The record type that was asked for.
    #[serde(rename = "type")]
    pub record_type: String,
    /// Whether there is a reply, and whether it is known.
    pub outcome: Outcome,
    /// Only where the outcome is [`Outcome::Answered`].
    pub rcode: Option<Rcode>,
    /// The reply's AA flag.
    pub authoritative: bool,
    /// The reply's RA flag.
    pub recursion_available: bool,
    /// The reply's TC flag.
    pub truncated: bool,
    /// The reply's question, as `NAME TYPE`.
    pub question: Option<String>,
    /// Records, as zone-file text.
    pub answer: Vec<Record>,
    /// The records of the authority section.
    pub authority: Vec<Record>,
    /// The records of the additional section.
    pub additional: Vec<Record>,
    /// Records of the answer whose data is not known offline, as `OWNER TTL IN TYPE ?`. A TTL may be `?` too.
    pub unverified: Vec<Record>,
    /// The questions that were sent to other servers.
    pub forwarded: Vec<Forwarded>,
    /// The keys of the server block that took it.
    pub block: Option<String>,
    /// The steps that the query took, in order.
    pub trace: Vec<Step>,
    /// What was taken for granted, because it was not supplied.
    pub assumptions: Vec<String>,
    /// The longest that a `cache` on its way keeps it, in seconds.
    pub cached_for: Option<u32>,
    /// How long an old reply for this name can outlive a change. It is null if no `cache` is on the query's way.
    pub outlives: Option<Outlives>,
    /// What the first `cache` on its way did. It is null if there is none.
    pub cache: Option<CacheUse>,
    /// How many seconds the client waited. For a question from a pod, it is the time of glibc's whole lookup.
    pub waited: f64,
    /// Whether clients still wait for the reply. It is left out if the reply comes at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patience: Option<Patience>,
    /// Each try at an upstream, in order.
    pub upstream_attempts: Vec<UpstreamAttempt>,
    /// Each result with its share, if chance decides among several. The other fields are then those of the first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chances: Vec<Chance>,
    /// Why some clients will not use the reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejected: Option<String>,
    /// For a question from a pod, the names that it tries. The other fields are then those of glibc's last reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lookup: Option<Lookup>,
    /// Why it is unknown or dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The plugin that gave the reply. A `forward` to another simulated listener is only a hop.
    #[serde(skip)]
    pub(crate) answered_by: Option<&'static str>,
}

/// How a query ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// A reply comes, and its response code is known.
    Answered,
    /// The answer comes from an upstream that was not supplied.
    Forwarded,
    /// No reply comes.
    Dropped,
    /// It depends on something that was not supplied.
    Unknown,
}

/// A question sent to another server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Forwarded {
    /// Every upstream that could be chosen: `ADDRESS:PORT`, or a file or variable that was not supplied.
    pub to: Vec<String>,
    /// The name that the upstream is asked for.
    pub name: String,
    /// The record type that it is asked for.
    #[serde(rename = "type")]
    pub record_type: String,
}

/// One step of a trace.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Step {
    /// A plugin's name, or "server".
    pub plugin: &'static str,
    /// What the plugin did.
    pub action: Action,
    /// A description of the step, for people.
    pub text: String,
    /// How many times the query has re-entered the server to get here.
    pub depth: usize,
    /// The line that caused it, if there is one.
    #[serde(flatten)]
    pub location: Option<Location>,
    #[serde(skip)]
    pub(crate) reason: Option<StepReason>,
}

/// What a plugin did with a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// A server block was chosen.
    Entered,
    /// A rule or zone was tried and did not match.
    Skipped,
    /// It matched, and the query went on unchanged.
    Passed,
    /// The query was changed on its way down.
    Rewrote,
    /// The reply was changed on its way back.
    Altered,
    /// It gave the reply.
    Answered,
    /// It asked another server.
    Forwarded,
    /// It ended the query with an error, or dropped it.
    Failed,
    /// What it does depends on something that was not supplied.
    Unknown,
}

impl Answer {
    /// Whether a client gets the same from both, whichever lines gave it.
    pub(super) fn has_same_result(&self, other: &Self) -> bool {
        let ending = |answer: &Self| {
            answer
                .lookup
                .as_ref()
                .map(|lookup| [lookup.glibc.ending, lookup.musl.ending, lookup.go.ending])
        };
        (self.outcome, self.rcode, self.truncated) == (other.outcome, other.rcode, other.truncated)
            && (&self.answer, &self.unverified) == (&other.answer, &other.unverified)
            && (&self.forwarded, &self.reason) == (&other.forwarded, &other.reason)
            && ending(self) == ending(other)
    }

    /// The records of the answer that tell something. One that stands for an unknown answer to the question does not.
    pub(crate) fn telling_records(&self) -> impl Iterator<Item = &Record> {
        let tells = |record: &&Record| {
            record.ttl().is_some()
                || record.name() != self.name
                || record.record_type() != self.record_type
        };
        self.answer
            .iter()
            .chain(self.unverified.iter().filter(tells))
    }

    pub(crate) fn lowest_ttl(&self) -> Option<u32> {
        let records = self
            .answer
            .iter()
            .chain(&self.unverified)
            .chain(&self.authority);
        records.filter_map(Record::ttl).min()
    }

    pub(crate) fn new(loaded: &Loaded, query: &Query, reply: Reply) -> Self {
        Self::among(&[loaded], 0, query, reply)
    }

    /// The answer to a query that was sent to one of a session's processes, and may have gone on to others.
    pub(crate) fn among(processes: &[&Loaded], first: usize, query: &Query, reply: Reply) -> Self {
        let loaded = processes[first];
        let mut assumptions = loaded.assumptions();
        if let Some(step) = reply.trace.iter().find(|step| step.configuration != first) {
            assumptions.extend(processes[step.configuration].assumptions());
            assumptions.push(
                "cluster DNS sees the pod's address; behind a node cache it really sees the node's"
                    .into(),
            );
        }
        assumptions.extend(reply.assumptions.iter().cloned());
        let outcome = match reply.outcome {
            server::Outcome::Answered => Outcome::Answered,
            server::Outcome::Forwarded => Outcome::Forwarded,
            server::Outcome::Dropped => Outcome::Dropped,
            server::Outcome::Unknown => Outcome::Unknown,
        };
        let message = reply.message.as_ref();
        let flags = match outcome {
            Outcome::Answered => message.map(|message| message.metadata),
            _ => None,
        };
        let section = |of: fn(&Message) -> &[dns::Record]| {
            message
                .map_or(&[][..], of)
                .iter()
                .filter(|record| !record.is_stand_in())
                .cloned()
                .map(Record)
                .collect()
        };
        let question = message.and_then(|message| message.queries.first());
        let answered_by = reply.final_ending().map(|step| step.plugin);
        let ttls = message
            .iter()
            .flat_map(|message| &message.answers)
            .filter_map(|record| record.ttl.seconds());
        let raised_ttl = ttls
            .min()
            .filter(|ttl| reply.kept_for.is_some_and(|kept| *ttl > kept));
        let hops = reply.hops.into_iter();
        Self {
            name: name::text(query.request.qname()),
            record_type: codes::type_text(query.request.record_type()),
            outcome,
            rcode: flags.map(|flags| Rcode(flags.response_code)),
            authoritative: flags.is_some_and(|flags| flags.authoritative),
            recursion_available: flags.is_some_and(|flags| flags.recursion_available),
            truncated: flags.is_some_and(|flags| flags.truncation),
            question: question.map(|question| {
                [
                    record::name_text(&question.name),
                    codes::type_text(question.query_type),
                ]
                .join(" ")
            }),
            answer: section(|message| &message.answers),
            authority: section(|message| &message.authorities),
            additional: section(|message| &message.additionals),
            unverified: message
                .iter()
                .flat_map(|message| &message.answers)
                .filter(|record| record.is_stand_in())
                .cloned()
                .map(Record)
                .collect(),
            forwarded: hops
                .map(|hop| Forwarded {
                    to: hop.to,
                    name: hop.name,
                    record_type: codes::type_text(hop.record_type),
                })
                .collect(),
            block: reply
                .block
                .map(|block| loaded.servers.blocks[block].title()),
            trace: reply
                .trace
                .into_iter()
                .map(|step| Step::new(processes[step.configuration], step))
                .collect(),
            assumptions,
            cached_for: reply.kept_for,
            outlives: reply.lives.map(|lives| Outlives::new(lives, raised_ttl)),
            cache: reply.cache.map(CacheUse::from),
            waited: seconds(reply.waited),
            patience: if reply.waited.is_zero() || message.is_none() {
                None
            } else {
                Some(Patience::after(reply.waited))
            },
            upstream_attempts: reply
                .attempts
                .into_iter()
                .map(UpstreamAttempt::from)
                .collect(),
            chances: Vec::new(),
            rejected: message.and_then(|message| rejection(query, message)),
            lookup: None,
            reason: reply.reason.as_ref().map(ToString::to_string),
            answered_by,
        }
    }
}

/// Resolvers match a reply's question to theirs, and most take only records that lead on from the name that they asked.
fn rejection(query: &Query, message: &Message) -> Option<String> {
    let asked = query.request.qname();
    let kind = query.request.record_type();
    if let Some(other) = message
        .queries
        .first()
        .filter(|question| question.name != *asked || question.query_type != kind)
    {
        let name = name::text(&other.name);
        let kind = codes::type_text(other.query_type);
        return Some(format!(
            "the reply is to another question, {name} {kind}, so dig and glibc wait on and time out"
        ));
    }
    let first = message
        .answers
        .first()
        .filter(|_| message.answers.iter().all(|record| record.name != *asked))?;
    let owner = name::text(&first.name);
    Some(format!(
        "the records are for {owner}, not the name asked, so glibc finds no answer"
    ))
}

impl Step {
    fn new(loaded: &Loaded, step: server::Step) -> Self {
        let action = match step.act {
            Act::Entered => Action::Entered,
            Act::Skipped => Action::Skipped,
            Act::Passed => Action::Passed,
            Act::Rewrote => Action::Rewrote,
            Act::Altered => Action::Altered,
            Act::Answered => Action::Answered,
            Act::Forwarded => Action::Forwarded,
            Act::Failed => Action::Failed,
            Act::Unknown => Action::Unknown,
        };
        let location = step.span.map(|span| loaded.location(span));
        Self {
            plugin: step.plugin,
            action,
            text: step.text,
            depth: step.depth,
            location,
            reason: step.reason,
        }
    }
}
