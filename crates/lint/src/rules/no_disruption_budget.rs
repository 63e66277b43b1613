use coreplan_analysis::Loaded;

use super::reading::deployed::{Fleet, manifest};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "no-disruption-budget",
    severity: Severity::Note,
    summary: "A drain may evict all DNS pods at once.",
    explanation: "No PodDisruptionBudget in the input covers the pods, so an upgrade of the nodes can stop them all \
        together.",
    cure: "Add a PodDisruptionBudget with `maxUnavailable: 1`.",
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
    let fleet = Fleet::of(loaded)
        .filter(|fleet| fleet.has_several_pods() && fleet.budgets(loaded).next().is_none());
    let problem = fleet.map(|fleet| {
        let object = &fleet.workload.object;
        let namespace = object.namespace().map(|namespace| format!(", namespace: {namespace}")).unwrap_or_default();
        let manifest = format!(
            "add:\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {{name: {}{namespace}}}\nspec:\n  \
             maxUnavailable: 1\n  selector:\n    matchLabels: {}",
            object.name(),
            fleet.labels()
        );
        let values = "add to the chart's values:\npodDisruptionBudget:\n  maxUnavailable: 1";
        Problem::new(fleet.count_line(), "no disruption budget covers these pods, so drains may evict all at once")
            .help(if fleet.is_charted { values } else { &manifest })
    });
    problem.into_iter().collect()
}
