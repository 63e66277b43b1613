use coreplan_analysis::Loaded;
use coreplan_coredns::go::SECOND;
use coreplan_coredns::plugins::health::{Health, Lameduck};
use coreplan_sources::{Carrier, Workload};

use super::reading::deployed::{self, manifest};
use super::reading::{add_inside, has_gaps, respell, settings};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "lameduck",
    severity: Severity::Note,
    summary: "CoreDNS stops while queries are still sent to it.",
    explanation: "A pod that is told to stop stays behind its Service for a few seconds. Without `lameduck` or a \
        `preStop` hook, the lookups that reach it then time out, at each rollout and drain. It is a warning if \
        `lameduck` outlasts the grace period, since the kubelet then kills the process.",
    cure: "Add `lameduck 5s` to `health`, and keep it below `terminationGracePeriodSeconds`.",
    example: manifest!(
        "
        health # fires
        kubernetes cluster.local
",
        "
"
    ),
    check: Check::IfItStarts(check),
};

const DEFAULT_GRACE: &str = "30";

fn check(loaded: &Loaded) -> Vec<Problem> {
    let is_rolled =
        |workload: &&Workload| matches!(workload.object.kind(), "Deployment" | "DaemonSet");
    let Some(workload) = deployed::whole(loaded).filter(is_rolled) else {
        return Vec::new();
    };
    if loaded.configuration.carrier == Carrier::NodeCache {
        return Vec::new();
    }
    let delays: Vec<Lameduck> = settings::<Health>(loaded)
        .filter_map(|(_, health)| health.lameduck)
        .collect();
    let has_delay = delays
        .iter()
        .any(|delay| delay.nanoseconds.is_none_or(|delay| delay > 0));
    if has_delay || has_gaps(loaded) || workload.container.at("lifecycle.preStop").is_some() {
        return delays
            .iter()
            .filter_map(|delay| too_long(workload, delay))
            .collect();
    }
    let message = "without `lameduck`, CoreDNS stops while it is still sent queries, so some fail at each rollout";
    let problem = match (
        delays.first(),
        loaded
            .servers
            .blocks
            .iter()
            .find_map(|block| block.instance("health")),
    ) {
        (Some(zero), _) => Some(respell(
            Problem::new(zero.span, message),
            loaded,
            zero.span,
            "lameduck 5s",
        )),
        (None, Some(health)) => Some(add_inside(
            Problem::new(health.head(), message),
            loaded,
            health.head(),
            "lameduck 5s",
            Safety::Safe,
        )),
        (None, None) => deployed::main_block(loaded).map(|block| {
            Problem::new(block.head(), message)
                .help("add to the block:\nhealth {\n    lameduck 5s\n}")
        }),
    };
    problem.into_iter().collect()
}

fn too_long(workload: &Workload, delay: &Lameduck) -> Option<Problem> {
    let written = workload.pod.at("spec.terminationGracePeriodSeconds");
    let grace: i64 = written
        .map_or(Some(DEFAULT_GRACE), |node| node.as_str())?
        .parse()
        .ok()?;
    let seconds = delay
        .nanoseconds
        .filter(|delay| *delay > 0 && delay / SECOND >= grace)?
        / SECOND;
    let message =
        format!("the kubelet kills CoreDNS after {grace} seconds, before its `lameduck` is over");
    let problem = Problem::new(delay.span, message)
        .help(format!(
            "shorten it, or set `terminationGracePeriodSeconds: {}` on the pod",
            seconds + 10
        ))
        .severity(Severity::Warning);
    Some(written.into_iter().fold(problem, |problem, node| {
        problem.label(node, "the grace period")
    }))
}
