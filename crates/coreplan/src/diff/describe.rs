//! Puts a change in a few words.

use std::collections::HashSet;

use coreplan_analysis::search::{Origin, Subject};
use coreplan_coredns::dns::{Message, RData, ResponseCode, codes, name, record};
use coreplan_coredns::server::{Outcome, Reply};
use indexmap::IndexSet;

use super::ChangeClass;
use super::classify::{ReplyWorth, sections, source, worth_of};

pub const MAX_NAMES: usize = 20;

/// A name as people write it.
pub fn bare(name: &str) -> &str {
    name.strip_suffix('.')
        .filter(|rest| !rest.is_empty())
        .unwrap_or(name)
}

/// The first few names of `subjects`, and how many there are. Each zone takes the place of the names in it. Made-up near
/// misses are left out if that leaves any.
pub fn names(subjects: &[&Subject]) -> (Vec<String>, usize) {
    let zones: HashSet<&str> = subjects
        .iter()
        .filter_map(|subject| subject.stands_for.as_deref())
        .collect();
    let is_made_up =
        |subject: &&Subject| matches!(subject.origin, Origin::Crossed | Origin::Neighbour);
    let keeps_all = subjects.iter().all(is_made_up);
    let mut names = IndexSet::new();
    let mut unlisted = 0;
    for subject in subjects
        .iter()
        .filter(|subject| keeps_all || !is_made_up(subject))
    {
        let zone = name::ancestors(&subject.name)
            .filter(|ancestor| zones.contains(ancestor))
            .last();
        names.insert(match zone {
            Some(".") => "*".to_string(),
            Some(zone) => format!("*.{}", bare(zone)),
            None => bare(&subject.name).into(),
        });
        if let (None, Some(alike)) = (zone, &subject.alike) {
            unlisted += alike.count;
        }
    }
    let count = names.len() + unlisted;
    (names.into_iter().take(MAX_NAMES).collect(), count)
}

/// How much a summary says of one reply.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    /// Its records, and the name that the upstream is asked.
    Full,
    /// Only what it has in common with the replies for other names.
    Outline,
}

/// What kind of reply each side gives, and from where.
pub fn outline(replies: &[Reply; 2], asked: &str) -> String {
    let [before, after] = replies
        .each_ref()
        .map(|reply| gist(reply, asked, Detail::Outline));
    if before == after {
        format!("{before}, with other content")
    } else {
        format!("{before} → {after}")
    }
}

/// A summary that is true of several names whose own summaries differ.
pub fn general_summary(class: ChangeClass, replies: &[Reply; 2], asked: &str) -> String {
    match class {
        ChangeClass::Ttl => "the TTLs change".into(),
        _ => outline(replies, asked),
    }
}

pub fn summary(class: ChangeClass, replies: &[Reply; 2], asked: &str) -> String {
    let ttls = |reply: &Reply| {
        reply
            .message
            .iter()
            .flat_map(Message::all_sections)
            .map(|record| record.ttl)
            .collect::<Vec<_>>()
    };
    let ttl = |reply: &Reply, at: usize| {
        let record = reply
            .message
            .as_ref()
            .and_then(|message| message.all_sections().nth(at));
        record
            .and_then(|record| record.ttl.seconds())
            .map_or("the upstream's".into(), |ttl| ttl.to_string())
    };
    if class == ChangeClass::Ttl {
        let at = ttls(&replies[0])
            .iter()
            .zip(ttls(&replies[1]))
            .position(|(a, b)| *a != b)
            .unwrap_or(0);
        return format!("TTL {} → {}", ttl(&replies[0], at), ttl(&replies[1], at));
    }
    let [before, after] = replies
        .each_ref()
        .map(|reply| gist(reply, asked, Detail::Full));
    if before != after {
        return format!("{before} → {after}");
    }
    let [Some(old), Some(new)] = replies
        .each_ref()
        .map(|reply| reply.message.as_ref().map(details))
    else {
        return before;
    };
    match old.into_iter().zip(new).find(|(old, new)| old != new) {
        Some((old, new)) => format!("{old} → {new}"),
        None => format!("{before}, with other records"),
    }
}

/// What a reply says, and where that comes from.
fn gist(reply: &Reply, asked: &str, detail: Detail) -> String {
    let (plugin, upstreams) = source(reply);
    let upstreams: Vec<&str> = upstreams
        .iter()
        .map(|upstream| upstream.strip_suffix(":53").unwrap_or(upstream))
        .collect();
    let mut from = if upstreams.is_empty() {
        plugin.into()
    } else {
        upstreams.join(" or ")
    };
    if let Some(hop) = reply
        .hops
        .last()
        .filter(|hop| !upstreams.is_empty() && !hop.name.eq_ignore_ascii_case(asked))
    {
        from += " as ";
        from += if detail == Detail::Full {
            bare(&hop.name)
        } else {
            "another name"
        };
    }
    let Some(message) = &reply.message else {
        return if reply.outcome == Outcome::Unknown {
            format!("{from} (answer unknown)")
        } else {
            "no reply".into()
        };
    };
    let what = match worth_of(reply) {
        ReplyWorth::Upstream => return from,
        ReplyWorth::Records if detail == Detail::Outline => "records".into(),
        ReplyWorth::Records => {
            let known = message
                .answers
                .iter()
                .filter(|record| !record.is_stand_in());
            let mut data: Vec<String> = known
                .map(|record| record::data_text(&record.data))
                .collect();
            if data.len() > 3 {
                data = vec![format!("{} and {} more", data[0], data.len() - 1)];
            }
            if data.is_empty() {
                "the Service's records".into()
            } else {
                data.join(", ")
            }
        }
        _ if message.metadata.response_code == ResponseCode::NoError => "no records".into(),
        _ => codes::rcode_text(message.metadata.response_code),
    };
    if from == "server" {
        what
    } else {
        format!("{what} ({from})")
    }
}

/// What the gist leaves out.
fn details(message: &Message) -> [String; 9] {
    let flag = |is_set: bool, name: &str| format!("{}{name}", if is_set { "" } else { "not " });
    let [answer, authority, additional] = sections(message);
    let question = message.queries.first().map(|question| {
        format!(
            "{} {}",
            name::text(&question.name),
            codes::type_text(question.query_type)
        )
    });
    let object = answer.iter().find_map(|record| match &record.data {
        RData::Unsupplied(_, object) => object.as_deref(),
        _ => None,
    });
    [
        crate::text::count(answer.len(), "record"),
        format!("the records of {}", object.unwrap_or("no Service")),
        format!(
            "owner {}",
            answer
                .first()
                .map(|record| name::key(&record.name))
                .unwrap_or_default()
        ),
        format!("question {}", question.unwrap_or_default()),
        flag(message.metadata.authoritative, "authoritative"),
        flag(message.metadata.recursion_available, "recursive"),
        flag(message.metadata.truncation, "truncated"),
        crate::text::count(authority.len(), "authority record"),
        crate::text::count(additional.len(), "additional record"),
    ]
}
