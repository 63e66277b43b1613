//! Compares a reply with what a test expects. What is not known never passes.

use std::time::Duration;

use coreplan_coredns::go::time_text;

use super::case::{Test, Words};
use super::destination::Upstreams;
use crate::query::{Answer, Ending, Outcome, Record, seconds_text};

const UPSTREAM_HINT: &str = "; give that upstream's records under `upstreams:`";

/// An expectation that does not hold, or that cannot be shown to.
pub(super) struct Failure {
    pub text: String,
    /// Whether it is known not to hold.
    pub is_certain: bool,
}

impl Failure {
    fn certain(text: String) -> Self {
        Self {
            text,
            is_certain: true,
        }
    }

    fn open(text: String) -> Self {
        Self {
            text,
            is_certain: false,
        }
    }

    /// A failure about what the reply says, which an upstream or a Service that was not supplied leaves open.
    fn about_content(text: String, answer: &Answer) -> Self {
        match answer.outcome {
            Outcome::Forwarded => Self::open(text + UPSTREAM_HINT),
            _ if !answer.unverified.is_empty() => Self::open(text),
            _ => Self::certain(text),
        }
    }
}

pub(super) fn failures(test: &Test, answer: &Answer, upstreams: &Upstreams) -> Vec<Failure> {
    if answer.outcome == Outcome::Unknown {
        return vec![unknown(answer)];
    }
    let each = [
        test.rcode
            .as_ref()
            .and_then(|rcode| other_rcode(rcode, answer)),
        test.answer
            .as_ref()
            .and_then(|records| other_records(records.all(), answer)),
        test.answered_by
            .as_ref()
            .and_then(|plugin| other_plugin(plugin, answer)),
        test.forwarded_to
            .as_ref()
            .and_then(|expected| other_upstreams(expected.all(), answer, upstreams)),
        leak(test, answer, upstreams),
        test.within.and_then(|limit| lateness(limit.0, answer)),
    ];
    each.into_iter().flatten().collect()
}

fn unknown(answer: &Answer) -> Failure {
    Failure::open(format!("the reply is {}", answer.headline().1))
}

fn other_rcode(expected: &str, answer: &Answer) -> Option<Failure> {
    let agrees = answer
        .rcode
        .as_ref()
        .is_some_and(|got| got.to_string().eq_ignore_ascii_case(expected));
    if agrees && answer.unverified.is_empty() {
        return None;
    }
    let text = format!("expected {expected}, got {}", answer.headline().1);
    Some(Failure::about_content(text, answer))
}

fn other_plugin(expected: &str, answer: &Answer) -> Option<Failure> {
    let got = match answer.answered_by {
        Some(plugin) if plugin == expected => return None,
        Some(other) => format!("but it came from `{other}`"),
        None => format!("got {}", answer.headline().1),
    };
    Some(Failure::certain(format!(
        "expected an answer from `{expected}`, {got}"
    )))
}

/// The failure of `never_forwarded_to` alone.
pub(super) fn leak(test: &Test, answer: &Answer, upstreams: &Upstreams) -> Option<Failure> {
    let mut open = None;
    // A search sends other names on its way, and those may leak too.
    let attempts = answer
        .lookup
        .iter()
        .flat_map(|lookup| &lookup.attempts)
        .chain([answer]);
    for attempt in attempts {
        for forbidden in test.never_forwarded_to.iter().flat_map(Words::all) {
            for hop in &attempt.forwarded {
                for to in &hop.to {
                    let text = format!("{} is forwarded to {to}", hop.name);
                    match upstreams.is(forbidden, to) {
                        Ok(true) => return Some(Failure::certain(text)),
                        Ok(false) => {}
                        Err(need) => {
                            open = open.or(Some(Failure::open(format!("{text}, and {need}"))))
                        }
                    }
                }
            }
            if attempt.outcome == Outcome::Unknown {
                open = open.or(Some(unknown(attempt)));
            }
        }
    }
    open
}

fn other_upstreams(expected: &[String], answer: &Answer, upstreams: &Upstreams) -> Option<Failure> {
    let reached: Vec<&String> = answer.forwarded.iter().flat_map(|hop| &hop.to).collect();
    let fits = |value: &String, to: &String| upstreams.is(value, to) == Ok(true);
    let is_expected =
        |to: &&String| upstreams.is_cluster(to) || expected.iter().any(|value| fits(value, to));
    let is_reached = |value: &String| reached.iter().any(|to| fits(value, to));
    if reached.iter().all(is_expected) && expected.iter().all(is_reached) {
        return None;
    }
    let goes = if reached.is_empty() {
        "nowhere".into()
    } else {
        format!("to {}", join(&reached))
    };
    let text = format!(
        "expected it to be forwarded to {}, but it goes {goes}",
        join(expected)
    );
    let need = reached.iter().find_map(|to| {
        expected
            .iter()
            .find_map(|value| upstreams.is(value, to).err())
    });
    Some(match need {
        Some(need) => Failure::open(format!("{text}, and {need}")),
        None => Failure::certain(text),
    })
}

fn lateness(limit: Duration, answer: &Answer) -> Option<Failure> {
    let got = if answer.outcome == Outcome::Dropped {
        "none comes".into()
    } else if answer.waited > limit.as_secs_f64() {
        format!("it takes {}", seconds_text(answer.waited))
    } else {
        return None;
    };
    Some(Failure::certain(format!(
        "expected a reply within {}, but {got}",
        time_text(limit)
    )))
}

fn join(words: &[impl AsRef<str>]) -> String {
    if words.is_empty() {
        return "nothing".into();
    }
    Vec::from_iter(words.iter().map(AsRef::as_ref)).join(", ")
}

/// An expected item is the end of a record: its data, `TYPE DATA`, or the whole.
fn other_records(expected: &[String], answer: &Answer) -> Option<Failure> {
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
        _ if answer.outcome != Outcome::Answered => answer.headline().1,
        _ if !answer.unverified.is_empty() => {
            "a Service that was not supplied; give it under `services:`".into()
        }
        _ if !agrees && data.is_empty() => answer.headline().1,
        _ if !agrees => join(&data),
        Some(why) => format!("that, but {why}"),
        None => format!("that with glibc, but musl differs: {}", musl?.musl.text),
    };
    Some(Failure::about_content(
        format!("expected {}, got {got}", join(expected)),
        answer,
    ))
}
