//! Changes after which the Corefile loads, and the pods still never serve.

use coreplan_analysis::Loaded;
use coreplan_lint::RuleId;

use super::{Cause, Difference};
use crate::check::{Finding, Severity};

/// The rules whose errors are about the pod, which no simulated query shows.
const RULES: [RuleId; 4] = [
    RuleId::ProbeWithoutPlugin,
    RuleId::Rbac,
    RuleId::BindCapability,
    RuleId::FileNotMounted,
];

fn failure(loaded: &Loaded) -> Option<Finding> {
    // The whole check, which knows what is ignored, is too slow to run on every configuration.
    let mut problems = RULES
        .into_iter()
        .map(RuleId::rule)
        .flat_map(|rule| rule.problems(loaded));
    problems.next().filter(|_| loaded.may_start())?;
    coreplan_lint::findings(loaded)
        .into_iter()
        .find(|finding| finding.severity == Severity::Error && RULES.contains(&finding.rule))
}

pub fn newly_failing(before: Option<&Loaded>, after: &Loaded) -> Option<Difference> {
    let finding = failure(after).filter(|_| before.and_then(failure).is_none())?;
    let cause = Cause {
        text: finding.message,
        location: Some(finding.location),
        notes: Vec::from_iter(finding.help),
    };
    Some(Difference::broken("the pods would not serve", cause))
}
