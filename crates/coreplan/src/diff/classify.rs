//! Whether two replies differ, and in what way.

use coreplan_coredns::dns::{Message, RData, Record, RecordType, ResponseCode};
use coreplan_coredns::server::{Act, Hop, Outcome, Reply};

use super::ChangeClass;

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

/// An SOA's minimum is the TTL of denials.
fn differ_in_minimum(before: &RData, after: &RData) -> bool {
    let (RData::SOA(before), RData::SOA(after)) = (before, after) else {
        return false;
    };
    let mut before = before.clone();
    before.minimum = after.minimum;
    before == *after
}

/// The order of records is left out, as `loadbalance` shuffles them and clients must not rely on it.
fn have_same_records(sections: [&[Record]; 2], minds_ttl: bool) -> bool {
    let same = |a: &Record, b: &Record| {
        let same_data = a.data == b.data || a.ttl != b.ttl && differ_in_minimum(&a.data, &b.data);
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
    Some(match () {
        () if has < had => ChangeClass::Lost,
        () if has > had && has > ReplyWorth::Denial => ChangeClass::Gained,
        () if hops(before) == hops(after) && are_alike(before, after, false) => ChangeClass::Ttl,
        () if is_rerouted => ChangeClass::Rerouted,
        () => ChangeClass::Changed,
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
