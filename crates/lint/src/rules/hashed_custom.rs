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
    let configuration = &loaded.configuration;
    let custom = configuration
        .custom
        .as_ref()
        .filter(|_| configuration.workload.is_none());
    let custom = custom.filter(|map| map.name().starts_with("coredns-custom"));
    let problem = custom.and_then(|map| deployed::hashed_name(loaded, map)).map(|name| {
        let message = "Kustomize adds a hash to this name, so the platform never mounts the ConfigMap";
        Problem::new(name, message)
            .help("add to its entry in `configMapGenerator`:\noptions:\n  disableNameSuffixHash: true")
    });
    problem.into_iter().collect()
}
