use coreplan_analysis::Loaded;
use coreplan_sources::Node;

use super::reading::deployed::{Fleet, manifest};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "budget-blocks-drain",
    severity: Severity::Note,
    summary: "A disruption budget lets no DNS pod be evicted.",
    explanation: "It asks for every replica to stay up, so `kubectl drain` and upgrades of the nodes wait for ever on \
        a node that has one.",
    cure: "Write `maxUnavailable: 1`, with two replicas or more.",
    example: manifest!(
        "
        kubernetes cluster.local
",
        "
  replicas: 2
---
kind: PodDisruptionBudget
metadata: {name: coredns}
spec:
  minAvailable: 2 # fires
  selector:
    matchLabels: {k8s-app: kube-dns}
"
    ),
    check: Check::Always(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let Some(fleet) = Fleet::of(loaded) else {
        return Vec::new();
    };
    let problems = fleet.budgets(loaded).filter_map(|budget| blocking(&fleet, budget)).map(|limit| {
        let message = "this budget lets no pod be evicted, so every drain of a node that runs CoreDNS hangs";
        Problem::new(limit, message).help("write `maxUnavailable: 1` in its place, and run two replicas or more")
    });
    problems.collect()
}

/// The limit of the budget, if it lets no pod be evicted.
fn blocking<'a>(fleet: &Fleet, budget: &'a Node) -> Option<&'a Node> {
    if let Some(most) = budget.at("spec.maxUnavailable") {
        return Some(most).filter(|most| matches!(most.as_str(), Some("0" | "0%")));
    }
    let least = budget.at("spec.minAvailable")?;
    if least.as_str()? == "100%" {
        return Some(least);
    }
    let replicas = fleet.replicas?;
    let needed = match least.as_str()?.strip_suffix('%') {
        Some(share) => replicas.checked_mul(share.parse().ok()?)?.div_ceil(100),
        None => least.as_str()?.parse().ok()?,
    };
    if replicas == 0 || fleet.autoscaler.is_some() || needed < replicas {
        return None;
    }
    Some(least)
}
