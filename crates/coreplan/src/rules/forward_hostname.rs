use super::{Check, Rule};
use crate::Severity;

pub const RULE: Rule = Rule {
    name: "forward-hostname",
    severity: Severity::Error,
    summary: "An upstream is a host name.",
    explanation: "Before 1.14.4 an upstream of `forward` must be an address or the path of a resolv.conf file.",
    cure: "Write the upstream's address.",
    example: r#"
=== {"coredns": "1.12.1"}
. {
    forward . dns.example.org # fires
}
"#,
    check: Check::Nothing,
};
