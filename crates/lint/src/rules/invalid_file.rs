use super::{Check, Rule};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    name: "invalid-file",
    severity: Severity::Error,
    summary: "A file in a searched folder seems to hold a Corefile, and cannot be read.",
    explanation: "It is invalid YAML, or a kustomization that cannot be built, so it cannot be applied either. The \
        other configurations are still checked. A template that cannot be read is only `unchecked`.",
    cure: "Correct the file, or add it to `exclude` in coreplan.toml.",
    example: "
. {
    whoami
}
--- coredns.yaml
data:
  Corefile: . { whoami }: # fires
",
    check: Check::Nothing,
};
