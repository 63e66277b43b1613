use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::name;
use coreplan_coredns::plugins::out_of_tree::OutOfTree;
use coreplan_coredns::server::Block;

use super::evidence::customisations::{self, Customisation};
use super::evidence::{Trial, names, shown};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "stranded-by-block",
    severity: Severity::Warning,
    summary: "A more specific server block takes the names of a rewrite, `hosts` entry or template.",
    explanation: "A query goes to the one block with the longest zone, and no other block sees it. Adding a stub zone \
        therefore switches off what the root block does for names in that zone. The rule is silent where the other \
        block repeats the customisation.",
    cure: "Move the line to the block that takes its names.",
    example: "
. {
    rewrite name app.corp.internal app.shop.svc.cluster.local # fires
    kubernetes cluster.local
    forward . 198.51.100.53
}
corp.internal {
    forward . 10.0.0.53
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let blocks = &loaded.servers.blocks;
    let zones: HashSet<&str> = blocks
        .iter()
        .flat_map(|block| &block.keys)
        .map(|key| key.zone.as_str())
        .collect();
    let above: HashSet<&str> = zones
        .iter()
        .flat_map(|zone| name::ancestors(zone).skip(1))
        .collect();
    let mut problems = Vec::new();
    for block in blocks.iter().filter(|block| {
        block
            .keys
            .iter()
            .any(|key| above.contains(key.zone.as_str()))
    }) {
        let own: HashSet<&str> = block.keys.iter().map(|key| key.zone.as_str()).collect();
        let mut listed = HashSet::new();
        for custom in customisations::customised(block) {
            let Some(zone) = name::ancestors(&custom.name).find_map(|zone| zones.get(zone)) else {
                continue;
            };
            let is_below =
                !own.contains(zone) && name::ancestors(zone).any(|ancestor| own.contains(ancestor));
            // One entry speaks for all that a zone takes.
            if is_below
                && custom.is_written_in(zone)
                && !(custom.plugin == "hosts" && listed.contains(zone))
            {
                let found = stranded(loaded, block, &custom);
                if found.is_some() && custom.plugin == "hosts" {
                    listed.insert(*zone);
                }
                problems.extend(found);
            }
        }
    }
    problems
}

fn stranded(loaded: &Loaded, block: &Block, custom: &Customisation) -> Option<Problem> {
    let is_fed =
        custom.plugin != "rewrite" || names::rules_of(block).iter().any(|rule| !rule.stops);
    let is_rewritten_to = is_fed
        && block
            .instance("rewrite")
            .is_some_and(|instance| !instance.plugin.preimages(&custom.name).is_empty());
    let has_several_ports = block.keys.iter().any(|key| key.port != block.keys[0].port);
    if is_rewritten_to || has_several_ports || loaded.place(custom.span).is_preset() {
        return None;
    }
    let trial = Trial::beside(loaded, block, &custom.name, custom.kind)
        .filter(|trial| !trial.entered(block))?;
    let other = &loaded.servers.blocks[trial.reply.block?];
    let is_unknown = trial.reply.message.is_none()
        && (!other.gaps.is_empty() || other.plugin::<OutOfTree>().is_some());
    let comes_back = trial
        .reply
        .trace
        .iter()
        .any(|step| step.block == Some(block.index));
    if other.view.is_some() || is_unknown || comes_back || custom.is_kind_used_by(&trial) {
        return None;
    }
    let noun = custom.noun();
    let name = shown(&custom.name);
    let message = format!(
        "this {noun} is never used for {name}, because the block `{}` takes the query",
        other.title()
    );
    let problem = Problem::new(custom.span, message)
        .label(
            other.head(),
            "the longest zone wins, and no other block sees the query",
        )
        .help(format!("move the {noun} to that block"));
    Some(problem.witness(&trial.probe))
}
