//! Replays the timelines that were recorded on real CoreDNS.
//!
//! `TIMELINES=FILE` replays that file instead of `tests/conformance/timelines`.
#![allow(clippy::disallowed_methods)]

use std::sync::Arc;
use std::time::Duration;

use coreplan_coredns::dns::{Record, codes, name, record, zonefile};
use coreplan_coredns::plugins::reload::{Uptake, uptake};
use coreplan_coredns::server::session::{Dice, Event, Session, explore};
use coreplan_coredns::server::{Query, Reply};
use coreplan_coredns::world::{Resolver, UpstreamName, UpstreamState};
use coreplan_coredns::{Release, Servers, World, load};
use coreplan_syntax::MemoryHost;
use serde_json::Value;

use crate::recordings::{files_in, list, read, rig, text};

/// How many replies the timelines hold, so that a lost file does not pass.
const REPLIES: usize = 2_586;
const WAIT_SLACK: f64 = 0.6;
const TTL_SLACK: u32 = 1;

/// The configuration at the start, and then the one after each step that replaces files.
fn configurations(case: &Value, world: &World, common: &MemoryHost) -> Vec<Servers> {
    let release = Release::parse(text(&case["release"])).unwrap();
    let mut host = common.clone();
    let mut all = Vec::new();
    for files in [case]
        .into_iter()
        .chain(list(&case["steps"]))
        .filter_map(|step| step["files"].as_object())
    {
        for (path, content) in files {
            host.files
                .insert(format!("/etc/coredns/{path}"), text(content).into());
        }
        let path = "/etc/coredns/Corefile";
        let world = World {
            host: Arc::new(host.clone()),
            ..world.clone()
        };
        all.push(load(path, &host.files[path], release, &world));
    }
    all
}

fn upstream_event(step: &Value) -> Event {
    let upstream = UpstreamName::parse(text(&step["upstream"]));
    if let Some(state) = step["state"].as_str() {
        return Event::State(upstream, UpstreamState::parse(state).unwrap());
    }
    let lines: Vec<&str> = list(&step["records"]).iter().map(text).collect();
    let records = zonefile::records(&lines.join("\n")).unwrap();
    Event::Records(upstream, Arc::new(Resolver::new(records)))
}

/// Our reply to each question, with the step that asks it.
fn play<'a>(
    case: &'a Value,
    configurations: &[&Servers],
    dice: Dice,
) -> (Vec<(&'a Value, Reply)>, Dice) {
    let mut session = Session::new(&[], dice);
    let reload = |configuration| Event::Reload {
        process: 0,
        configuration,
    };
    let mut running = 0;
    let mut last_read = 0;
    let mut edits = 0;
    let mut tickets = Vec::new();
    for step in list(&case["steps"]) {
        let at = Duration::from_secs_f64(step["at"].as_f64().unwrap());
        if step["upstream"].is_string() {
            session.schedule(at, upstream_event(step));
        } else if step["reload"] == true {
            session.schedule(at, reload(running));
        } else if step["files"].is_object() {
            edits += 1;
            let uptake = uptake(
                configurations[0],
                configurations[last_read],
                configurations[edits],
            );
            if uptake != Uptake::CannotRead {
                last_read = edits;
            }
            if let Uptake::Reloads(within) = uptake {
                session.schedule(at + within.unwrap(), reload(edits));
                running = edits;
            }
        } else {
            let kind = codes::record_type(text(&step["type"])).unwrap();
            let mut query = Query::new(name::parse(text(&step["name"])).unwrap(), kind);
            query.client = step["client"]
                .as_str()
                .map_or(query.client, |client| client.parse().unwrap());
            tickets.push((step, session.submit(at, 0, query)));
        }
    }
    let replies = tickets
        .into_iter()
        .map(|(step, ticket)| (step, session.finish(configurations, ticket)))
        .collect();
    (replies, session.into_dice())
}

/// Each record without its TTL, and the TTL, in order.
fn split(lines: impl Iterator<Item = String>) -> Vec<(String, u32)> {
    let mut records = Vec::new();
    for line in lines {
        let mut words: Vec<&str> = line.split_whitespace().collect();
        let ttl = words.remove(1).parse().unwrap();
        records.push((words.join(" ").to_lowercase(), ttl));
    }
    records.sort();
    records
}

fn same_records(real: &Value, ours: &[Record]) -> bool {
    let real = split(list(real).iter().map(|line| text(line).into()));
    let ours = split(ours.iter().map(record::text));
    real.len() == ours.len()
        && real
            .iter()
            .zip(&ours)
            .all(|(real, ours)| real.0 == ours.0 && real.1.abs_diff(ours.1) <= TTL_SLACK)
}

fn agrees(real: &Value, ours: &Reply) -> bool {
    let Some(message) = &ours.message else {
        return real["outcome"] == "dropped";
    };
    real["rcode"] == codes::rcode_text(message.metadata.response_code)
        && real["authoritative"] == message.metadata.authoritative
        && real["recursion_available"] == message.metadata.recursion_available
        && same_records(&real["answer"], &message.answers)
        && same_records(&real["authority"], &message.authorities)
        && (real["waited"].as_f64().unwrap() - ours.waited.as_secs_f64()).abs() <= WAIT_SLACK
}

/// The disagreements of the course that fits best. CoreDNS picks any upstream while they are all down.
fn disagreements(case: &Value, configurations: &[&Servers]) -> Vec<String> {
    let courses = explore(64, |dice| play(case, configurations, dice));
    let each = courses.all.iter().map(|course| {
        let wrong = course
            .result
            .iter()
            .filter(|(step, ours)| !agrees(&step["reply"], ours));
        let describe = |(step, ours): &(&Value, Reply)| {
            let records = ours
                .message
                .iter()
                .flat_map(|message| message.all_sections());
            let records: Vec<String> = records.map(record::text).collect();
            let code = ours
                .message
                .as_ref()
                .map(|message| message.metadata.response_code);
            format!(
                "[{}] {} at {}: {}\n    ours: {code:?} {records:?}, {:?} after {:?}",
                case["release"], case["id"], step["at"], step["reply"], ours.cache, ours.waited
            )
        };
        wrong.map(describe).collect::<Vec<_>>()
    });
    each.min_by_key(Vec::len).unwrap()
}

#[test]
fn agrees_with_every_timeline() {
    let chosen = std::env::var("TIMELINES").ok();
    let paths = chosen
        .as_ref()
        .map_or_else(|| files_in("timelines"), |path| vec![path.into()]);
    let (world, host) = rig();
    let mut compared = 0;
    let mut wrong = Vec::new();
    for line in paths.iter().map(read).collect::<String>().lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let configurations = configurations(&case, &world, &host);
        compared += list(&case["steps"])
            .iter()
            .filter(|step| step["reply"].is_object())
            .count();
        wrong.extend(disagreements(
            &case,
            &configurations.iter().collect::<Vec<_>>(),
        ));
    }
    println!(
        "{} of {compared} timed replies agree",
        compared - wrong.len()
    );
    assert!(compared > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
    if chosen.is_none() {
        assert_eq!(
            compared, REPLIES,
            "a change to the timelines must change this count too"
        );
    }
}
