use super::{Check, Rule};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    name: "unused-ignore",
    severity: Severity::Note,
    summary: "An `ignore` comment silences nothing.",
    explanation: "It has no brackets, or the rule that it names does not exist or finds nothing on that line in any \
        configuration. Left in place, it would hide a later mistake. It is not judged while the Corefile does not \
        load, or when only some configurations are selected.",
    cure: "Remove the name, or move the comment to the line of the finding.",
    example: "
. {
    # coreplan: ignore[forward-loop] fires
    forward . 10.0.0.53
}
",
    check: Check::Nothing,
};
