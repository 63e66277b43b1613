use super::{Check, Rule};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    name: "not-in-release",
    severity: Severity::Error,
    summary: "A plugin, option or argument that this release lacks.",
    explanation: "The message says whether it was removed, is not yet added or is out of tree. CoreDNS refuses the \
        whole file.",
    cure: "Correct the name, run `coreplan migrate`, or declare an out-of-tree plugin with `--plugin`.",
    example: "
. {
    proxy . 10.0.0.53 # fires
}
",
    check: Check::Nothing,
};
