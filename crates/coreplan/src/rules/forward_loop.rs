use super::{Check, Rule};
use crate::Severity;

pub const RULE: Rule = Rule {
    name: "forward-loop",
    severity: Severity::Error,
    summary: "CoreDNS forwards queries to itself.",
    explanation: "A query that is forwarded to CoreDNS's own address comes back to the same block without end. With \
        `loop` the process exits at start; without it, queries time out.",
    cure: "Forward to a resolver outside this server.",
    example: "
. {
    loop
    forward . 127.0.0.1 # fires
}
",
    check: Check::Nothing,
};
