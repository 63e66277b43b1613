use super::{Check, Rule};
use crate::Severity;

pub const RULE: Rule = Rule {
    name: "plugin-arguments",
    severity: Severity::Error,
    summary: "A plugin refuses its arguments.",
    explanation: "Each plugin's arguments and options are checked as the chosen release checks them.",
    cure: "`coreplan explain PLUGIN` shows what the plugin takes.",
    example: "
. {
    forward . 10.0.0.53 {
        max_fails often # fires
    }
}
",
    check: Check::Nothing,
};
