use super::{Check, Rule};
use crate::Severity;

pub const RULE: Rule = Rule {
    name: "block-structure",
    severity: Severity::Error,
    summary: "Braces that do not mean what they seem to.",
    explanation: "A brace counts only as a word of its own, and the `}` of a server block must start its line. \
        CoreDNS reports such a slip many lines later, if at all; this rule points at its cause.",
    cure: "Put a space before each `{`, and each closing `}` on a line of its own.",
    example: "
.:53{ # fires
    whoami
}
",
    check: Check::Nothing,
};
