use super::{Check, Rule};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    name: "variable-loop",
    severity: Severity::Error,
    summary: "A variable refers to itself.",
    explanation: "CoreDNS scans a variable's value for further variables, so it never finishes reading one that \
        names itself.",
    cure: "Change the variable's value.",
    example: r#"
=== {"env": {"ZONE": "a.{$ZONE}"}}
{$ZONE} { # fires
    whoami
}
"#,
    check: Check::Nothing,
};
