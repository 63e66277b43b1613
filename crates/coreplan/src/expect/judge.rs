//! Compares a reply with what a test expects. What is not known never passes.

use std::time::Duration;

use coreplan_coredns::go::time_text;

use super::case::{Test, Words};
use crate::query::{Answer, Ending, Outcome, Record, seconds_text};

pub(super) fn failures(test: &Test, answer: &Answer) -> Vec<String> {
    let got = answer.headline().1;
    if answer.outcome == Outcome::Unknown {
        return vec![format!("the reply is {got}")];
    }
    let hint = if answer.outcome == Outcome::Forwarded {
        "; give that upstream's records under `upstreams:`"
    } else {
        ""
    };
    let is_certain = answer.unverified.is_empty();
    let rcode = test.rcode.as_ref().filter(|expected| {
        !is_certain
            || answer
                .rcode
                .as_ref()
                .is_none_or(|got| !got.to_string().eq_ignore_ascii_case(expected))
    });
    let by = answer.answered_by;
    let reached: Vec<&String> = answer.forwarded.iter().flat_map(|hop| &hop.to).collect();
    // A search sends other names on its way, and those may leak too.
    let attempts = answer.lookup.iter().flat_map(|lookup| &lookup.attempts);
    let every_hop = || {
        attempts
            .clone()
            .chain([answer])
            .flat_map(|attempt| &attempt.forwarded)
    };
    let forbidden = test.never_forwarded_to.iter().flat_map(Words::all);
    let leak = forbidden
        .flat_map(|forbidden| {
            every_hop()
                .flat_map(|hop| hop.to.iter().map(move |to| (hop, to)))
                .find(|(_, to)| is_upstream(forbidden, to))
        })
        .next();
    [
        rcode.map(|rcode| format!("expected {rcode}, got {got}{hint}")),
        test.answer
            .as_ref()
            .and_then(|expected| records_differ(expected.all(), answer, hint)),
        test.answered_by
            .as_ref()
            .filter(|plugin| Some(plugin.as_str()) != by)
            .map(|plugin| match by {
                Some(other) => {
                    format!("expected an answer from `{plugin}`, but it came from `{other}`")
                }
                None => format!("expected an answer from `{plugin}`, got {got}"),
            }),
        test.forwarded_to
            .as_ref()
            .map(Words::all)
            .filter(|expected| !same_upstreams(expected, &reached))
            .map(|expected| {
                let to = if reached.is_empty() {
                    "nowhere".into()
                } else {
                    join(&reached)
                };
                format!(
                    "expected it to be forwarded to {}, but it goes {}{to}",
                    join(expected),
                    if reached.is_empty() { "" } else { "to " }
                )
            }),
        leak.map(|(hop, to)| format!("{} is forwarded to {to}", hop.name)),
        test.within.and_then(|limit| lateness(limit.0, answer)),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn lateness(limit: Duration, answer: &Answer) -> Option<String> {
    let got = if answer.outcome == Outcome::Dropped {
        "none comes".into()
    } else if answer.waited > limit.as_secs_f64() {
        format!("it takes {}", seconds_text(answer.waited))
    } else {
        return None;
    };
    Some(format!(
        "expected a reply within {}, but {got}",
        time_text(limit)
    ))
}

fn join(words: &[impl AsRef<str>]) -> String {
    if words.is_empty() {
        "nothing".into()
    } else {
        words
            .iter()
            .map(AsRef::as_ref)
            .collect::<Vec<_>>()
            .join(", ")
    }
}

fn is_upstream(expected: &str, actual: &str) -> bool {
    let actual_ip = actual
        .parse::<std::net::SocketAddr>()
        .map(|socket| socket.ip());
    expected == "*" || expected == actual || actual_ip.is_ok_and(|ip| expected.parse() == Ok(ip))
}

fn same_upstreams(expected: &[String], reached: &[&String]) -> bool {
    expected
        .iter()
        .all(|upstream| reached.iter().any(|to| is_upstream(upstream, to)))
        && reached
            .iter()
            .all(|to| expected.iter().any(|upstream| is_upstream(upstream, to)))
}

/// An expected item is the end of a record: its data, `TYPE DATA`, or the whole.
fn records_differ(expected: &[String], answer: &Answer, hint: &str) -> Option<String> {
    let words = |text: &str| {
        text.split_whitespace()
            .map(|word| word.trim_matches(['"', '.']).to_lowercase())
            .collect::<Vec<_>>()
    };
    let matches = |item: &String, record: &Record| {
        let item = words(item);
        let record = words(&record.to_string());
        record.ends_with(&item) && item.len() + 4 >= record.len()
    };
    let is_asked_for = |record: &&Record| record.record_type() == answer.record_type;
    let agrees = expected
        .iter()
        .all(|item| answer.answer.iter().any(|record| matches(item, record)))
        && answer
            .answer
            .iter()
            .filter(is_asked_for)
            .all(|record| expected.iter().any(|item| matches(item, record)));
    let musl = answer.lookup.as_ref().filter(|lookup| {
        lookup.glibc.ending == Ending::Resolved && lookup.musl.text != lookup.glibc.text
    });
    let data: Vec<String> = answer
        .answer
        .iter()
        .map(|record| format!("{} {}", record.record_type(), record.data()))
        .collect();
    let got = match &answer.rejected {
        _ if answer.outcome != Outcome::Answered => format!("{}{hint}", answer.headline().1),
        _ if !answer.unverified.is_empty() => {
            "a Service that was not supplied; give it under `services:`".into()
        }
        _ if !agrees && data.is_empty() => answer.headline().1,
        _ if !agrees => join(&data),
        Some(why) => format!("that, but {why}"),
        None => format!("that with glibc, but musl differs: {}", musl?.musl.text),
    };
    Some(format!("expected {}, got {got}", join(expected)))
}
