use coreplan_analysis::Loaded;
use coreplan_sources::{Node, Workload};

use super::reading::deployed::{Fleet, manifest, selects};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "no-spreading",
    severity: Severity::Note,
    summary: "All DNS pods may land on one node.",
    explanation: "Without pod anti-affinity or a topology spread constraint that selects its own pods, the scheduler \
        may put every replica on one node, and they then fail together.",
    cure: "Add a topology spread constraint on `kubernetes.io/hostname`.",
    example: manifest!(
        "
        kubernetes cluster.local
",
        "
  replicas: 2 # fires
"
    ),
    check: Check::Always(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let fleet =
        Fleet::of(loaded).filter(|fleet| fleet.has_several_pods() && !is_spread(fleet.workload));
    let problem = fleet.map(|fleet| {
        let home = if fleet.is_charted { "the chart's values" } else { "the pod's `spec`" };
        let help = format!(
            "add to {home}:\ntopologySpreadConstraints:\n  - maxSkew: 1\n    topologyKey: kubernetes.io/hostname\n    \
             whenUnsatisfiable: ScheduleAnyway\n    labelSelector:\n      matchLabels: {}",
            fleet.labels()
        );
        Problem::new(fleet.count_line(), "nothing keeps these pods apart, so one node can take all DNS down").help(help)
    });
    problem.into_iter().collect()
}

fn is_spread(workload: &Workload) -> bool {
    let apart = workload
        .pod
        .at("spec.affinity.podAntiAffinity")
        .map_or(&[][..], Node::entries);
    let terms = apart
        .iter()
        .flat_map(|(_, terms)| terms.items())
        .map(|term| term.get("podAffinityTerm").unwrap_or(term));
    let mut terms = terms.chain(workload.pod.items_at("spec.topologySpreadConstraints"));
    let is_own = |term: &Node| {
        term.get("labelSelector")
            .is_some_and(|selector| selects(selector, workload))
    };
    // Two pods cannot have one port of a node.
    let is_on_host = workload.pod.str_at("spec.hostNetwork") == Some("true");
    let holds_port = workload
        .container
        .items_at("ports")
        .iter()
        .any(|port| is_on_host || port.get("hostPort").is_some());
    let is_unknown = ["spec.affinity", "spec.topologySpreadConstraints"]
        .iter()
        .any(|keys| workload.pod.str_at(keys).is_some());
    terms.any(is_own) || holds_port || is_unknown
}
