use super::{Check, Rule};
use crate::Severity;

pub const RULE: Rule = Rule {
    name: "view-order",
    severity: Severity::Error,
    summary: "A block with a `view` follows one without.",
    explanation: "Blocks for one zone are tried in file order. Up to 1.14.2 this stops the start; from 1.14.3 the \
        view is never chosen.",
    cure: "Put the block without a view last.",
    example: r#"
=== {"coredns": "1.12.1"}
. {
    whoami
}
. { # fires
    view office {
        expr incidr(client_ip(), '10.1.0.0/16')
    }
    whoami
}
"#,
    check: Check::Nothing,
};
