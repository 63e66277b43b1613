use super::{Check, Rule};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    name: "server-key",
    severity: Severity::Error,
    summary: "A server block's key is not a zone.",
    explanation: "A key is `[SCHEME://]ZONE[:PORT]`, where the zone may be a network in CIDR form.",
    cure: "Correct the zone, scheme or port.",
    example: "
example.org:70000 { # fires
    whoami
}
",
    check: Check::Nothing,
};
