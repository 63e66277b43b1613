//! Changes after which the Corefile loads, and the pods still never serve.

use super::{Cause, Difference};
use crate::loaded::Loaded;
use crate::{Finding, Severity, check, rules};

/// The rules whose errors are about the pod, which no simulated query shows.
const RULES: [&str; 4] = ["probe-without-plugin", "rbac", "bind-capability", "file-not-mounted"];

fn failure(loaded: &Loaded) -> Option<Finding> {
    // The whole check, which knows what is ignored, is too slow to run on every configuration.
    let mut problems = RULES.into_iter().filter_map(rules::find).flat_map(|rule| rule.problems(loaded));
    problems.next().filter(|_| loaded.may_start())?;
    check::findings(loaded).into_iter().find(|it| it.severity == Severity::Error && RULES.contains(&it.rule))
}

pub fn newly_failing(before: Option<&Loaded>, after: &Loaded) -> Option<Difference> {
    let finding = failure(after).filter(|_| before.and_then(failure).is_none())?;
    let cause = Cause { text: finding.message, location: Some(finding.location), notes: Vec::from_iter(finding.help) };
    Some(Difference::broken("the pods would not serve", cause))
}
