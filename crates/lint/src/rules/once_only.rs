use super::{Check, Rule};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    name: "once-only",
    severity: Severity::Error,
    summary: "A plugin that allows one use in a block has two.",
    explanation: "Imports splice lines in and merge nothing, so an override cannot repeat a plugin that the \
        platform's block has.",
    cure: "Merge the two into one, or move the second to a server block of its own.",
    example: "
. {
    cache 30
    cache 60 # fires
}
",
    check: Check::Nothing,
};
