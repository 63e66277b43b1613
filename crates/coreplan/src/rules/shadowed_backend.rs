use coreplan_coredns::plugin::Role;
use coreplan_coredns::server::{Act, Block, Instance};

use super::{Check, Rule};
use crate::check::Problem;
use crate::loaded::Loaded;
use crate::search::Probe;
use crate::{Safety, Severity};

pub const RULE: Rule = Rule {
    name: "shadowed-backend",
    severity: Severity::Warning,
    summary: "A plugin ends queries that a later one was written for.",
    explanation: "Plugins run in a fixed order, whatever the written one. A backend without `fallthrough` ends every \
        query in its zones, and by default those are all of the block's.",
    cure: "Add `fallthrough`, or give the plugin its own zones.",
    example: "
. {
    forward . 10.0.0.53
    hosts { # fires
        10.0.0.9 nas.lan
    }
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let in_block = |block: &Block| {
        let hosts = block.instance("hosts").filter(|hosts| hosts.stanzas[0].option("fallthrough").is_none())?;
        let behind = block.chain().skip_while(|it| it.spec.name != "hosts").skip(1);
        let later = behind.filter(|it| it.plugin.role() == Role::Backend).last()?;
        let fails_there = |probe: &&Probe| {
            let trace = probe.ask(&loaded.servers).trace;
            trace
                .iter()
                .any(|step| step.act == Act::Failed && step.plugin == "hosts" && step.block == Some(block.index))
        };
        Some(problem(loaded, hosts, later).witness(loaded.probes().iter().find(fails_there)?))
    };
    loaded.servers.blocks.iter().filter_map(in_block).collect()
}

fn problem(loaded: &Loaded, hosts: &Instance, later: &Instance) -> Problem {
    let message = "`hosts` has no `fallthrough`, so every name that it does not list gets SERVFAIL";
    let edits = loaded.node(hosts.head()).map(|(tree, node)| tree.append_inside(node, "fallthrough"));
    Problem::new(hosts.head(), message)
        .label(later.head(), "these queries never get here")
        .note(format!("`hosts` runs before `{}`, wherever it is written", later.spec.name))
        .fix("add `fallthrough`", Safety::Safe, hosts.head().source, edits.unwrap_or_default())
}
