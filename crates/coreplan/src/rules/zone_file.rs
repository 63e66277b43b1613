use super::{Check, Rule};
use crate::Severity;

pub const RULE: Rule = Rule {
    name: "zone-file",
    severity: Severity::Error,
    summary: "A zone file that CoreDNS cannot use.",
    explanation: "The file does not parse, or has no SOA record.",
    cure: "Correct the record.",
    example: "
. {
    file db.example.org example.org
}
--- db.example.org
www 60 IN A 10.0.0.999 ; fires
",
    check: Check::Nothing,
};
