use super::{Check, Rule};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    name: "bad-import",
    severity: Severity::Error,
    summary: "An `import` that CoreDNS cannot follow.",
    explanation: "`import` takes exactly one file, pattern or snippet name. A pattern may hold one `*`. A snippet is \
        defined once, and no import may lead back to itself.",
    cure: "Give each `import` one target, and break any cycle.",
    example: "
. {
    import a.conf b.conf # fires
}
",
    check: Check::Nothing,
};
