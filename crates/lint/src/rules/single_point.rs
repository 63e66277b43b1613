use coreplan_analysis::Loaded;

use super::reading::deployed::{Fleet, manifest};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "single-point",
    severity: Severity::Note,
    summary: "The cluster has one DNS pod.",
    explanation: "When that pod or its node fails, no name resolves in the whole cluster until another has started. \
        The rule is silent for a DaemonSet, and if an autoscaler in the input sets the count.",
    cure: "Run two replicas or more. On a cluster of one node, ignore this rule.",
    example: manifest!(
        "
        kubernetes cluster.local
",
        "
  replicas: 1 # fires
"
    ),
    check: Check::Always(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let fleet =
        Fleet::of(loaded).filter(|fleet| fleet.replicas == Some(1) && fleet.autoscaler.is_none());
    let problem = fleet.map(|fleet| {
        let message =
            "with one replica, the whole cluster has no DNS while that pod or its node is down";
        Problem::new(fleet.count_line(), message).help(if fleet.is_charted {
            "set in the chart's values:\nreplicaCount: 2"
        } else {
            "set in the Deployment:\nspec:\n  replicas: 2"
        })
    });
    problem.into_iter().collect()
}
