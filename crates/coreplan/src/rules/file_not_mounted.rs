use super::{Check, Rule};
use crate::Severity;

pub const RULE: Rule = Rule {
    name: "file-not-mounted",
    severity: Severity::Error,
    summary: "A file that CoreDNS needs is not in its container.",
    explanation: "The rule fires only where the container's files are known: from the workload's mounts, `--mount` \
        or `--closed-world`. Otherwise the file is unchecked.",
    cure: "Add the key to the ConfigMap and to the volume's `items`, or correct the path.",
    example: r#"
=== {"closed_world": true}
. {
    import extra.conf # fires
}
"#,
    check: Check::Nothing,
};
