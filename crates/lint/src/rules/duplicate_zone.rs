use super::{Check, Rule};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    name: "duplicate-zone",
    severity: Severity::Error,
    summary: "Two server blocks serve the same zone on the same port.",
    explanation: "Keys are compared after imports and defaults: port 53, `dns://`, letter case and the final dot. \
        Blocks may share a zone only on different ports or bound addresses, or with a `view`.",
    cure: "Merge the two blocks into one; `coreplan merge` does that.",
    example: "
corp.internal {
    forward . 10.0.0.53
}
corp.internal.:53 { # fires
    forward . 10.0.0.54
}
",
    check: Check::Nothing,
};
