use coreplan_analysis::Loaded;
use coreplan_coredns::plugin::Coverage;
use coreplan_coredns::plugins::autopath::Autopath;
use coreplan_coredns::server::Block;

use super::evidence::{claims, unless_imported};
use super::reading::{has_foreign_lines, settings};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "autopath-dead-end",
    severity: Severity::Warning,
    summary: "`autopath` stands in a block that cannot resolve outside names.",
    explanation: "`autopath` walks a client's search list with the later plugins of its own block, and never with \
        another block. At the end of the list it asks for the name as it was written. If no plugin there takes outside \
        names, the client's first query for each of them gets SERVFAIL.",
    cure: "Add a `forward .` to the block, or move `autopath` and `kubernetes` to the root block.",
    example: "
cluster.local {
    autopath @kubernetes # fires
    kubernetes cluster.local {
        pods verified
    }
}
. {
    forward . 10.0.0.53
}
",
    check: Check::IfItStarts(check),
};

const OUTSIDE_NAME: &str = "www.example.com.";

fn check(loaded: &Loaded) -> Vec<Problem> {
    if has_foreign_lines(loaded) {
        return Vec::new();
    }
    settings::<Autopath>(loaded)
        .filter_map(|(block, autopath)| dead_end(loaded, block, autopath))
        .collect()
}

fn dead_end(loaded: &Loaded, block: &Block, autopath: &Autopath) -> Option<Problem> {
    let is_unknown = block.plugins.iter().any(|instance| instance.gap.is_some());
    let resolves = claims::of(block)
        .iter()
        .any(|claim| claim.coverage != Coverage::Listed && claim.covers(OUTSIDE_NAME));
    // In a root block, outside names fail with or without `autopath`, which `no-last-resort` reports.
    let is_root_block = block
        .keys
        .iter()
        .any(|key| key.zone == "." || key.unknown.is_some());
    if is_unknown || resolves || is_root_block {
        return None;
    }
    let message = "`autopath` looks outside names up in this block, where no plugin takes them, so they get SERVFAIL";
    let problem = Problem::new(autopath.span, message)
        .note(
            "it walks the search list with the plugins of its own block, never with another block",
        )
        .help("add a `forward .` to this block");
    Some(unless_imported(problem, loaded, block))
}
