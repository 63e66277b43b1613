use coreplan_analysis::Loaded;

use super::reading::deployed::{Fleet, manifest};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "pinned-replicas",
    severity: Severity::Note,
    summary: "A fixed `replicas` undoes scaling.",
    explanation: "Each time the manifest is applied, the count goes back to the one written. That undoes the work of \
        an autoscaler, and on k3s, which applies its manifests at every start, that of `kubectl scale`.",
    cure: "Leave `replicas` out.",
    example: manifest!(
        "
        kubernetes cluster.local
",
        "
  replicas: 2 # fires
---
kind: HorizontalPodAutoscaler
metadata: {name: coredns}
spec:
  scaleTargetRef: {kind: Deployment, name: coredns}
"
    ),
    check: Check::Always(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    pinned(loaded).into_iter().collect()
}

fn pinned(loaded: &Loaded) -> Option<Problem> {
    // An object that was read from a cluster always has a count.
    let fleet =
        Fleet::of(loaded).filter(|fleet| fleet.workload.object.at("metadata.uid").is_none())?;
    let line = fleet.workload.object.at("spec.replicas")?;
    let count = fleet.replicas?;
    let platform = loaded.configuration.platform.map(|platform| platform.spec);
    let problem = match fleet.autoscaler {
        Some(autoscaler) => Problem::new(
            line,
            format!("each apply sets the count back to {count}, whatever the autoscaler chose"),
        )
        .label(
            autoscaler.at("metadata.name").unwrap_or(autoscaler),
            "this scales it",
        ),
        None if !fleet.is_charted && platform?.reapplies_manifests => Problem::new(
            line,
            format!(
                "{} applies this at every start, which scales CoreDNS back to {count}",
                platform?.title
            ),
        ),
        None => return None,
    };
    Some(problem.help(format!("remove `replicas: {count}`")))
}
