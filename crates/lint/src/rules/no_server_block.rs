use coreplan_analysis::Loaded;

use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "no-server-block",
    severity: Severity::Warning,
    summary: "A Corefile with no server block.",
    explanation: "CoreDNS starts with a built-in block instead, which answers every query with the client's own \
        address and no record for the name. An empty value, or one that is all comment, does this.",
    cure: "Add a server block.",
    example: "
(common) { # fires
    errors
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let servers = &loaded.servers;
    // An import may match files that were not supplied.
    let is_known =
        servers.gaps.is_empty() && servers.diagnostics.is_empty() && servers.assumptions.is_empty();
    if !servers.blocks.is_empty() || !is_known {
        return Vec::new();
    }
    let message =
        "this Corefile has no server block, so CoreDNS runs only `whoami` and resolves nothing";
    let help = match loaded.configuration.text().text().unread_line_end() {
        Some(_) => {
            "save it with LF line ends: CR alone ends no line, so the first comment takes the whole file"
        }
        None => "add a block, such as `.:53 { … }`",
    };
    vec![Problem::new(loaded.configuration.home.clone(), message).help(help)]
}
