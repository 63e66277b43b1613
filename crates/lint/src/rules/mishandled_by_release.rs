use coreplan_analysis::Loaded;
use coreplan_coredns::go::SECOND;
use coreplan_coredns::plugins::bufsize::{ADDS_EDNS, Bufsize};
use coreplan_coredns::plugins::health::{Health, NO_LAMEDUCK_ON_RELOAD};
use coreplan_sources::Node;

use super::reading::settings;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "mishandled-by-release",
    severity: Severity::Warning,
    summary: "A setting that this release takes, and then handles badly.",
    explanation: "Up to 1.9.1, `bufsize` adds EDNS to queries that had none, so those clients get replies that are \
        larger than they can read. Up to 1.9.3, each reload waits out `lameduck` with `/ready` closed, so all pods turn \
        unready together if that outlasts the readiness probe. Without the workload, the probe's defaults are assumed.",
    cure: "Run a later release, or change the setting as the finding says.",
    example: r#"
=== {"coredns": "1.8.4"}
. {
    bufsize 1232 # fires
    forward . 10.0.0.53
}
"#,
    check: Check::IfItStarts(check),
};

/// The most bytes that a client without EDNS reads from a UDP reply.
const PLAIN_SIZE: u16 = 512;
const DEFAULT_PERIOD: i64 = 10;
const DEFAULT_THRESHOLD: i64 = 3;

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut problems = Vec::new();
    let release = loaded.servers.release;
    if release.has(&ADDS_EDNS) {
        let sizes = settings::<Bufsize>(loaded).map(|(_, bufsize)| bufsize);
        problems.extend(
            sizes
                .filter(|bufsize| bufsize.size > PLAIN_SIZE)
                .map(|bufsize| oversized(loaded, bufsize)),
        );
    }
    if !release.has(&NO_LAMEDUCK_ON_RELOAD) {
        problems.extend(
            settings::<Health>(loaded).find_map(|(_, health)| unready_on_reload(loaded, health)),
        );
    }
    problems
}

fn oversized(loaded: &Loaded, bufsize: &Bufsize) -> Problem {
    let message = format!(
        "CoreDNS {} sends clients without EDNS up to {} bytes, without the flag that makes them retry over TCP",
        loaded.servers.release, bufsize.size
    );
    Problem::new(bufsize.span, message)
        .note(format!(
            "`bufsize` adds EDNS to their queries {}; musl and older Go programs are such clients",
            ADDS_EDNS.releases
        ))
        .help("run a later release, or write `bufsize 512`")
}

fn unready_on_reload(loaded: &Loaded, health: &Health) -> Option<Problem> {
    let lameduck = health.lameduck?;
    let has = |plugin| {
        loaded
            .servers
            .blocks
            .iter()
            .any(|block| block.instance(plugin).is_some())
    };
    if !has("reload") || !has("ready") {
        return None;
    }
    let probe = match &loaded.configuration.workload {
        Some(workload) => Some(
            workload
                .container
                .get("readinessProbe")
                .filter(|probe| asks_ready(probe))?,
        ),
        None => None,
    };
    let number = |key: &str, default: i64| match probe.and_then(|probe| probe.str_at(key)) {
        Some(text) => text.parse().ok(),
        None => Some(default),
    };
    let patience = number("periodSeconds", DEFAULT_PERIOD)?
        .checked_mul(number("failureThreshold", DEFAULT_THRESHOLD)?)?;
    let seconds = lameduck.nanoseconds? / SECOND;
    if seconds < patience {
        return None;
    }
    let message = format!(
        "CoreDNS {} closes /ready for these {seconds} seconds at each reload, so every pod turns unready after an edit",
        loaded.servers.release
    );
    let problem = Problem::new(lameduck.span, message)
        .note(format!(
            "reloads do not wait for `lameduck` {}",
            NO_LAMEDUCK_ON_RELOAD.releases
        ))
        .help(format!(
            "run a later release, or keep `lameduck` well below {patience} seconds"
        ));
    Some(match probe {
        Some(probe) => problem.label(probe, format!("this gives up after {patience} seconds")),
        None => problem,
    })
}

fn asks_ready(probe: &Node) -> bool {
    probe
        .str_at("httpGet.path")
        .is_some_and(|path| path.trim_start_matches('/') == "ready")
}
