use super::{Check, Rule};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    name: "unchecked",
    severity: Severity::Note,
    summary: "Something could not be checked.",
    explanation: "It depends on a file, variable, placeholder or plugin that was not supplied. coreplan never calls \
        that an error.",
    cure: "Pass the flag that the note names.",
    example: "
. {
    forward . {$UPSTREAM} # fires
}
",
    check: Check::Nothing,
};
