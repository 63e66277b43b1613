use super::reading::deployed;
use super::{Check, Rule};
use crate::Severity;
use crate::check::Problem;
use crate::loaded::Loaded;

pub const RULE: Rule = Rule {
    name: "hashed-custom",
    severity: Severity::Warning,
    summary: "`coredns-custom` gets a hash on its name.",
    explanation: "The platform mounts that ConfigMap by its exact name, and starts without it. Kustomize adds a hash \
        to the name of each ConfigMap that it generates, and cannot update a Deployment that is not among its \
        resources.",
    cure: "Set `disableNameSuffixHash: true` in the generator's `options`.",
    example: "
--- custom.yaml
kind: ConfigMap
metadata: {name: coredns-custom-7g9h2bk5mt} # fires
data:
  log.override: |
    log
",
    check: Check::Always(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let configuration = &loaded.configuration;
    let custom = configuration.custom.as_ref().filter(|_| configuration.workload.is_none());
    let problem = custom.filter(|map| map.name().starts_with("coredns-custom") && deployed::is_hashed(map)).map(|map| {
        let message = "Kustomize adds a hash to this name, so the platform never mounts the ConfigMap and its keys have no effect";
        Problem::new(map.at("metadata.name").unwrap_or(map), message)
            .help("add to its entry in `configMapGenerator`:\noptions:\n  disableNameSuffixHash: true")
    });
    problem.into_iter().collect()
}
