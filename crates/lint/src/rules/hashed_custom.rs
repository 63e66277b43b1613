use coreplan_analysis::Loaded;

use super::reading::deployed;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "hashed-custom",
    severity: Severity::Warning,
    summary: "`coredns-custom` gets a hash on its name.",
    explanation: "The platform mounts that ConfigMap by its exact name, and starts without it. Kustomize adds a hash \
        to the name of each ConfigMap that it generates, and cannot update a Deployment that is not among its \
        resources.",
    cure: "Set `disableNameSuffixHash: true` in the generator's `options`.",
    example: "
--- kustomization.yaml
configMapGenerator:
  - name: coredns-custom # fires
    literals: [log.override=log]
",
    check: Check::Always(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    hashed(loaded).into_iter().collect()
}

fn hashed(loaded: &Loaded) -> Option<Problem> {
    let configuration = &loaded.configuration;
    let custom = configuration.custom.as_ref()?;
    // Kustomize updates the reference in a workload that is among its resources.
    if configuration.workload.is_some() || !custom.name().starts_with("coredns-custom") {
        return None;
    }
    let name = deployed::hashed_name(loaded, custom)?;
    let message = "Kustomize adds a hash to this name, so the platform never mounts the ConfigMap";
    let help = "add to its entry in `configMapGenerator`:\noptions:\n  disableNameSuffixHash: true";
    Some(Problem::new(name, message).help(help))
}
