//! Whether two replies differ, and in what way.

use std::collections::HashSet;

use coreplan_analysis::search::Probe;
use coreplan_coredns::dns::{Message, RData, Record, RecordType, ResponseCode, name};
use coreplan_coredns::plugin::{Matcher, Role};
use coreplan_coredns::server::{Act, Hop, Outcome, Reply};
use coreplan_syntax::Span;

use super::{ChangeClass, NEW, OLD, Sides};

/// How much a reply gives the client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReplyWorth {
    Failure,
    Denial,
    /// Whatever an upstream that was not supplied says.
    Upstream,
    Records,
}

pub fn worth_of(reply: &Reply) -> ReplyWorth {
    let Some(message) = &reply.message else {
        return ReplyWorth::Failure;
    };
    let is_forwarded = reply.outcome == Outcome::Forwarded;
    match message.metadata.response_code {
        ResponseCode::NoError
            if is_forwarded && message.answers.iter().all(Record::is_stand_in) =>
        {
            ReplyWorth::Upstream
        }
        ResponseCode::NoError if !message.answers.is_empty() => ReplyWorth::Records,
        ResponseCode::NoError | ResponseCode::NXDomain => ReplyWorth::Denial,
        _ => ReplyWorth::Failure,
    }
}

/// The plugin that answered and, if it only relayed the answer, the upstreams that it could ask.
pub fn source(reply: &Reply) -> (&'static str, Vec<String>) {
    let step = reply.ending();
    let hop = reply
        .hops
        .last()
        .filter(|_| step.is_some_and(|step| step.act == Act::Forwarded));
    let mut upstreams = hop.map(|hop| hop.to.clone()).unwrap_or_default();
    upstreams.sort();
    (step.map_or("server", |step| step.plugin), upstreams)
}

fn hops(reply: &Reply) -> Vec<(String, RecordType, &String)> {
    let each = reply.hops.iter().flat_map(|hop| {
        hop.to
            .iter()
            .map(|to| (hop.name.to_lowercase(), hop.record_type, to))
    });
    let mut hops: Vec<_> = each.collect();
    hops.sort();
    hops
}

/// Whether the data is the same, but for an SOA's serial and, if `ignores_minimum`, the TTL of denials.
fn is_same_data(before: &Record, after: &Record, ignores_minimum: bool) -> bool {
    let (RData::SOA(old), RData::SOA(new)) = (&before.data, &after.data) else {
        return before.data == after.data;
    };
    let mut old = old.clone();
    old.serial = new.serial;
    if ignores_minimum {
        old.minimum = new.minimum;
    }
    old == *new
}

/// The order of records is left out, as `loadbalance` shuffles them and clients must not rely on it.
fn have_same_records(sections: [&[Record]; 2], minds_ttl: bool) -> bool {
    let same = |a: &Record, b: &Record| {
        let same_data = is_same_data(a, b, a.ttl != b.ttl);
        (&a.name, a.dns_class) == (&b.name, b.dns_class)
            && same_data
            && (a.ttl == b.ttl || !minds_ttl)
    };
    let all_same = |a: &[&Record], b: &[&Record]| a.iter().zip(b).all(|(a, b)| same(a, b));
    let [before, after] = sections;
    before.len() == after.len()
        && (before.iter().zip(after).all(|(a, b)| same(a, b)) || {
            let [before, after] = sections.map(|section| {
                let mut sorted: Vec<&Record> = section.iter().collect();
                sorted.sort_by_cached_key(|record| {
                    (
                        record.name.clone(),
                        record.record_type(),
                        format!("{:?}", record.data),
                        record.ttl,
                    )
                });
                sorted
            });
            all_same(&before, &after)
        })
}

pub fn sections(message: &Message) -> [&[Record]; 3] {
    [&message.answers, &message.authorities, &message.additionals]
}

fn are_alike(before: &Reply, after: &Reply, minds_ttl: bool) -> bool {
    let head = |message: &Message| {
        let flags = message.metadata;
        (
            flags.response_code,
            flags.authoritative,
            flags.recursion_available,
            flags.truncation,
        )
    };
    let messages_agree = match (&before.message, &after.message) {
        (Some(a), Some(b)) => {
            let mut pairs = sections(a).into_iter().zip(sections(b));
            head(a) == head(b)
                && a.queries == b.queries
                && pairs.all(|(a, b)| have_same_records([a, b], minds_ttl))
        }
        (a, b) => a.is_none() && b.is_none(),
    };
    let same_hop =
        |(a, b): (&Hop, &Hop)| (&a.to, &a.name, a.record_type) == (&b.to, &b.name, b.record_type);
    let same_order = || {
        before.hops.len() == after.hops.len() && before.hops.iter().zip(&after.hops).all(same_hop)
    };
    before.outcome == after.outcome
        && messages_agree
        && (same_order() || hops(before) == hops(after))
}

pub fn are_same(before: &Reply, after: &Reply) -> bool {
    are_alike(before, after, true)
}

pub fn differ_at_most_in_ttl(before: &Reply, after: &Reply) -> bool {
    are_alike(before, after, false)
}

/// `None` if they are the same, or are not known to differ.
pub fn class(before: &Reply, after: &Reply) -> Option<ChangeClass> {
    if are_same(before, after) {
        return None;
    }
    let is_rerouted = hops(before) != hops(after) || source(before).0 != source(after).0;
    if let Some(unknown) = [before, after]
        .into_iter()
        .find(|reply| reply.outcome == Outcome::Unknown)
    {
        // Unknown text may say just what the other side does. A backend with unknown data is still another backend.
        let plugin = source(unknown).0;
        let is_new = [before, after]
            .iter()
            .any(|reply| reply.trace.iter().all(|step| step.plugin != plugin));
        return (plugin != "server" && is_new).then_some(ChangeClass::Rerouted);
    }
    let had = worth_of(before);
    let has = worth_of(after);
    // A Service that is only assumed to exist may as well not, so it is no gain.
    let is_certain = has != ReplyWorth::Records
        || after
            .message
            .iter()
            .flat_map(|message| &message.answers)
            .any(|record| !record.is_stand_in());
    Some(if has < had {
        ChangeClass::Lost
    } else if has > had && has > ReplyWorth::Denial && is_certain {
        ChangeClass::Gained
    } else if hops(before) == hops(after) && are_alike(before, after, false) {
        ChangeClass::Ttl
    } else if is_rerouted {
        ChangeClass::Rerouted
    } else {
        ChangeClass::Changed
    })
}

/// Whether neither has records and one says that the name exists. Adding or removing a name does that to all its
/// other types.
pub fn differs_only_in_existence(replies: &[Reply; 2]) -> bool {
    let is_empty = |reply: &Reply| {
        let exists = reply
            .message
            .as_ref()
            .is_some_and(|message| message.metadata.response_code == ResponseCode::NoError);
        exists && worth_of(reply) == ReplyWorth::Denial
    };
    replies
        .iter()
        .all(|reply| worth_of(reply) != ReplyWorth::Records)
        && replies.iter().any(is_empty)
}

/// The names of RFC 4892 and their like, which clients ask only in class CH.
const CHAOS_ZONES: [&str; 3] = ["bind.", "id.server.", "version.server."];

/// Whether clients do not normally send this question.
pub fn is_odd_question(probe: &Probe) -> bool {
    let asked = name::key(&probe.name);
    let is_reverse = name::is_reverse(&asked);
    match probe.record_type {
        RecordType::DS => true,
        RecordType::PTR if !is_reverse => true,
        RecordType::A | RecordType::AAAA if is_reverse => true,
        _ => CHAOS_ZONES.iter().any(|zone| name::is_in(&asked, zone)),
    }
}

/// An odd question counts only where a side holds records of its type, since someone put those there to be asked for.
pub fn is_never_asked(probe: &Probe, replies: &[Reply; 2]) -> bool {
    let mut answers = replies
        .iter()
        .flat_map(|reply| &reply.message)
        .flat_map(|message| &message.answers);
    is_odd_question(probe)
        && !answers.any(|record| record.record_type() == probe.record_type && !record.is_stand_in())
}

/// Knows which lines of each side take every name that nothing else does.
pub struct CatchAlls<'a> {
    sides: Sides<'a>,
    /// The lines whose zone is the root.
    lines: [HashSet<Span>; 2],
}

impl<'a> CatchAlls<'a> {
    pub fn new(sides: Sides<'a>) -> Self {
        let lines = sides.map(|side| {
            let mut lines = HashSet::new();
            side.servers.matchers(&mut |_, matcher, span| {
                if matches!(&matcher, Matcher::Zone(zone) if zone == ".") {
                    lines.insert(span);
                }
            });
            lines
        });
        Self { sides, lines }
    }

    /// A zone that had its own upstream and now falls to the catch-all is lost, since that one is unlikely to know it.
    pub fn aggravate(&self, class: ChangeClass, asked: &str, replies: &[Reply; 2]) -> ChangeClass {
        let falls = class == ChangeClass::Rerouted
            && worth_of(&replies[NEW]) == ReplyWorth::Upstream
            && source(&replies[OLD]).1 != source(&replies[NEW]).1
            && (self.takes(OLD, asked, &replies[OLD]) == Some(false)
                || self.is_taken_unseen(&replies[OLD]))
            && self.takes(NEW, asked, &replies[NEW]) == Some(true);
        if falls { ChangeClass::Lost } else { class }
    }

    /// Whether a backend of the old side takes the query, though its answer cannot be known.
    fn is_taken_unseen(&self, reply: &Reply) -> bool {
        let instance = reply
            .ending()
            .and_then(|step| self.sides[OLD].servers.blocks[step.block?].instance(step.plugin));
        reply.outcome == Outcome::Unknown
            && instance.is_some_and(|instance| {
                instance.plugin.role() == Role::Backend && instance.spec.name != "forward"
            })
    }

    /// Whether the catch-all forwarded the query. It is `None` if the query was not forwarded.
    fn takes(&self, side: usize, asked: &str, reply: &Reply) -> Option<bool> {
        let step = reply
            .final_ending()
            .filter(|step| step.act == Act::Forwarded)?;
        let block = &self.sides[side].servers.blocks[step.block?];
        let has_own_block = block
            .keys
            .iter()
            .any(|key| key.zone != "." && name::is_in(asked, &key.zone));
        Some(!has_own_block && self.lines[side].contains(&step.span?))
    }
}
