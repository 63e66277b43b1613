//! Replays every recording of real CoreDNS in process.
//!
//! `ONLY=forward/` keeps the cases whose id starts so (commas separate several), `RELEASE=1.14.7` keeps one release,
//! and `CASES=FILE` replays that file instead of `tests/conformance/cases`.
#![allow(clippy::disallowed_methods)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use coreplan_coredns::dns::{Record, codes, name, record, zonefile};
use coreplan_coredns::server::{Outcome, Query, Reply, Starts};
use coreplan_coredns::world::{Cluster, Resolver};
use coreplan_coredns::{Release, Servers, World, load};
use coreplan_syntax::{Grade, MemoryHost};
use serde_json::{Value, json};

/// How many verdicts and replies the cases hold, so that a lost file does not pass.
const RECORDINGS: usize = 72_222;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/conformance")
}

pub fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(path).unwrap()
}

pub fn files_in(path: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder().join(path))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths.collect::<BTreeSet<_>>().into_iter().collect()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The rig's world, and the files that every case has.
pub fn rig() -> (World, MemoryHost) {
    let mut host = MemoryHost {
        working_directory: "/etc/coredns".into(),
        ..MemoryHost::default()
    };
    for file in ["hosts", "resolv.conf"] {
        host.files.insert(
            format!("/etc/{file}"),
            read(folder().join("world").join(file)).as_str().into(),
        );
    }
    let objects: Vec<Value> =
        serde_saphyr::from_multiple(&read(folder().join("world/cluster.yaml"))).unwrap();
    let mut world = World::new(Arc::new(host.clone()));
    world.cluster = Some(Arc::new(Cluster::from_objects(&objects).unwrap()));
    (world.closed, world.address) = (true, Some([10, 244, 0, 2].into()));
    for zone in files_in("world/upstreams") {
        let address = format!("{}:53", zone.file_stem().unwrap().display())
            .parse()
            .unwrap();
        world.upstreams.insert(
            address,
            Arc::new(Resolver::new(zonefile::records(&read(zone)).unwrap())),
        );
    }
    (world, host)
}

fn sorted(records: impl Iterator<Item = String>) -> Value {
    let mut lines: Vec<String> = records
        .map(|it| {
            it.to_lowercase()
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect();
    lines.sort();
    json!(lines)
}

fn reply_difference(real: &Value, ours: &Reply) -> Option<String> {
    let outcome = format!("{:?}", ours.outcome).to_lowercase();
    if real["outcome"] != outcome {
        return Some(format!(
            "{}, not {outcome} {:?}",
            real["outcome"], ours.reason
        ));
    }
    let message = ours
        .message
        .as_ref()
        .filter(|_| ours.outcome == Outcome::Answered)?;
    let question = message.queries.iter().map(|it| {
        format!(
            "{} {}",
            record::name_text(&it.name),
            codes::type_text(it.query_type)
        )
    });
    let recorded =
        |field: &str| sorted(list(&real[field]).iter().map(|line| text(line).to_string()));
    let section = |records: &[Record]| sorted(records.iter().map(record::text));
    let real_hops: BTreeSet<_> = list(&real["forwarded"])
        .iter()
        .map(|hop| format!("{} {}", text(&hop["name"]), text(&hop["type"])).to_lowercase())
        .collect();
    let our_hops: BTreeSet<_> = ours
        .hops
        .iter()
        .map(|hop| format!("{} {}", hop.name, codes::type_text(hop.record_type)).to_lowercase())
        .collect();
    let is_listed = |real: &Value| {
        ours.hops.iter().any(|hop| {
            hop.name.eq_ignore_ascii_case(text(&real["name"]))
                && hop.to.iter().any(|to| real["to"] == *to)
        })
    };
    let fields = [
        (
            "rcode",
            real["rcode"].clone(),
            json!(codes::rcode_text(message.metadata.response_code)),
        ),
        (
            "authoritative",
            real["authoritative"].clone(),
            json!(message.metadata.authoritative),
        ),
        (
            "recursion_available",
            real["recursion_available"].clone(),
            json!(message.metadata.recursion_available),
        ),
        (
            "question",
            json!(text(&real["question"]).to_lowercase()),
            json!(question.collect::<String>().to_lowercase()),
        ),
        ("answer", recorded("answer"), section(&message.answers)),
        (
            "authority",
            recorded("authority"),
            section(&message.authorities),
        ),
        (
            "additional",
            recorded("additional"),
            section(&message.additionals),
        ),
        ("forwarded", json!(real_hops), json!(our_hops)),
        (
            "upstream among those listed",
            json!(true),
            json!(list(&real["forwarded"]).iter().all(is_listed)),
        ),
    ];
    let differing = fields.iter().filter(|(_, real, ours)| real != ours);
    differing
        .map(|(field, real, ours)| format!("{field}: {real}, not {ours}"))
        .reduce(|a, b| format!("{a}; {b}"))
}

fn startup_difference(real: &Value, servers: &Servers) -> Option<String> {
    // The rig sees a crash that comes at once as a failure to start.
    let crashes = servers
        .diagnostics
        .iter()
        .any(|diagnostic| diagnostic.grade == Grade::Crash);
    let agrees = match (real["starts"] == true, servers.starts()) {
        (true, Starts::Yes) | (false, Starts::No) => true,
        (false, Starts::Yes) => crashes,
        _ => false,
    };
    let said: Vec<&str> = servers
        .diagnostics
        .iter()
        .map(|diagnostic| diagnostic.message.as_str())
        .take(2)
        .collect();
    (!agrees).then(|| {
        format!(
            "CoreDNS: {}; ours: {:?} {said:?}",
            real.get("error").unwrap_or(&json!("starts")),
            servers.starts()
        )
    })
}

/// What was compared, with any difference.
fn replay(
    case: &Value,
    release: &Value,
    real: &Value,
    world: &World,
) -> Vec<(String, Option<String>)> {
    let corefile = text(&case["files"]["Corefile"]).into();
    let servers = load(
        "/etc/coredns/Corefile",
        &corefile,
        Release::parse(text(release)).unwrap(),
        world,
    );
    let mut results = vec![(
        text(&case["id"]).to_string(),
        startup_difference(real, &servers),
    )];
    for asked in list(&case["queries"]) {
        let real = list(&asked["replies"])
            .iter()
            .find(|reply| list(&reply["releases"]).contains(release));
        let Some(real) = real.filter(|real| real["outcome"] != "malformed") else {
            continue;
        };
        let kind = codes::record_type(text(&asked["type"])).unwrap();
        let mut query = Query::new(name::parse(text(&asked["name"])).unwrap(), kind);
        query.client = asked["client"]
            .as_str()
            .unwrap_or("10.244.1.10")
            .parse()
            .unwrap();
        let what = format!(
            "{} {} {}",
            text(&case["id"]),
            text(&asked["name"]),
            text(&asked["type"])
        );
        results.push((what, reply_difference(real, &servers.ask(&query))));
    }
    results
}

#[test]
fn agrees_with_every_recording() {
    let setting = |name| std::env::var(name).unwrap_or_default();
    let only = setting("ONLY");
    let chosen_release = setting("RELEASE");
    let paths = std::env::var("CASES").map_or_else(|_| files_in("cases"), |path| vec![path.into()]);
    let (mut world, common) = rig();
    let mut compared = 0;
    let mut misses = BTreeMap::<String, Vec<String>>::new();
    for line in paths.iter().map(read).collect::<String>().lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        if !only
            .split(',')
            .any(|prefix| text(&case["id"]).starts_with(prefix))
        {
            continue;
        }
        let mut host = common.clone();
        let entries = |field: &str| case[field].as_object().into_iter().flatten();
        host.files.extend(
            entries("files")
                .map(|(path, content)| (format!("/etc/coredns/{path}"), text(content).into())),
        );
        host.env
            .extend(entries("env").map(|(name, value)| (name.clone(), text(value).into())));
        world.host = Arc::new(host);
        for real in list(&case["startup"]) {
            for release in list(&real["releases"])
                .iter()
                .filter(|it| chosen_release.is_empty() || **it == chosen_release)
            {
                for (what, difference) in replay(&case, release, real, &world) {
                    compared += 1;
                    if let Some(difference) = difference {
                        misses
                            .entry(format!("{what}\n    {difference}"))
                            .or_default()
                            .push(text(release).into());
                    }
                }
            }
        }
    }
    for (miss, releases) in misses.iter().take(40) {
        println!("[{}] {miss}", releases.join(" "));
    }
    let wrong: usize = misses.values().map(Vec::len).sum();
    println!(
        "{} of {compared} verdicts and replies agree",
        compared - wrong
    );
    assert!(compared > 0 && wrong == 0);
    if ["ONLY", "RELEASE", "CASES"]
        .into_iter()
        .all(|name| setting(name).is_empty())
    {
        assert_eq!(
            compared, RECORDINGS,
            "a change to the cases must change this count too"
        );
    }
}
