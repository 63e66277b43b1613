use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::name;
use coreplan_coredns::server::Block;

use super::evidence::claims::{self, Claim};
use super::evidence::{shown, unless_imported};
use super::reading::odd_character;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "zone-outside-block",
    severity: Severity::Warning,
    summary: "A plugin is given only zones that its server block does not serve.",
    explanation: "A query goes to a server block first, by the block's own zones. A `forward`, `template` or `file` \
        for any other zone is never asked. The rule is silent if the block has a `rewrite`, which may lead there, or \
        if another block imports the same line and uses it.",
    cure: "Correct the zone, or move the line to the block that serves it.",
    example: "
corp.internal {
    forward corp.intenral 10.0.0.53 # fires
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let is_for_zones =
        |claim: &Claim| claim.route.is_some() || matches!(claim.plugin(), "template" | "file");
    let mut idle = Vec::new();
    let mut settled = HashSet::new();
    for block in &loaded.servers.blocks {
        let may_get_any = may_get_any_name(block);
        for claim in claims::of(block).into_iter().filter(is_for_zones) {
            if may_get_any
                || !claim.zones.iter().copied().all(is_name)
                || !claim.zones_in(block).is_empty()
            {
                settled.insert(claim.span);
            } else {
                idle.push((block, claim));
            }
        }
    }
    let idle = idle.iter().filter(|(_, claim)| settled.insert(claim.span));
    let problems = idle.filter_map(|(block, claim)| {
        let plugin = claim.plugin();
        let zone = shown(claim.zones.first()?);
        let own = shown(&block.keys.first()?.zone);
        let problem = Problem::new(
            claim.span,
            format!("no query for {zone} comes to this block, so this `{plugin}` is never asked"),
        )
        .label(block.head(), "the block's zones")
        .help(format!(
            "write `{own}` in its place, or move the line to a block that serves {zone}"
        ));
        Some(unless_imported(problem, loaded, block))
    });
    problems.collect()
}

fn may_get_any_name(block: &Block) -> bool {
    block.instance("rewrite").is_some()
        || block.instance("autopath").is_some()
        || !block.gaps.is_empty()
        || block
            .keys
            .iter()
            .any(|key| key.unknown.is_some() || !is_name(&key.zone))
}

/// Other rules report addresses, capitals and stray characters.
fn is_name(zone: &str) -> bool {
    let is_address = shown(zone).parse::<std::net::IpAddr>().is_ok();
    !zone.is_empty()
        && !is_address
        && odd_character(zone).is_none()
        && name::normalize(zone) == zone
}
