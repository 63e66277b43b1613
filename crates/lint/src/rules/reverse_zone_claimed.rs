use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::server::Block;

use super::evidence::claims::{self, Claim};
use super::evidence::{MAX_TRIALS, Trial, fixes, names};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "reverse-zone-claimed",
    severity: Severity::Warning,
    summary: "Reverse lookups of addresses outside the cluster get NXDOMAIN.",
    explanation: "With all of `in-addr.arpa` or `ip6.arpa` among its zones and no `fallthrough` for them, \
        `kubernetes` or `k8s_external` denies every address that is not the cluster's, although a later plugin could \
        answer.",
    cure: "Add `fallthrough in-addr.arpa ip6.arpa`, or list only the cluster's networks.",
    example: "
. {
    kubernetes cluster.local in-addr.arpa ip6.arpa # fires
    forward . 10.0.0.53
}
",
    check: Check::IfItStarts(check),
};

const REVERSE_ZONES: [&str; 2] = ["in-addr.arpa.", "ip6.arpa."];

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut problems = Vec::new();
    for block in &loaded.servers.blocks {
        let claims = claims::of(block);
        let from_cluster = claims
            .iter()
            .enumerate()
            .filter(|(_, claim)| matches!(claim.plugin(), "kubernetes" | "k8s_external"));
        problems.extend(
            from_cluster.filter_map(|(at, claim)| claimed(loaded, block, claim, &claims[at + 1..])),
        );
    }
    problems
}

fn claimed(loaded: &Loaded, block: &Block, claim: &Claim, behind: &[Claim]) -> Option<Problem> {
    let lost = |top: &'static str| {
        behind.iter().take(MAX_TRIALS).find_map(|later| {
            let zones = later.zones_in(block).into_iter();
            let zones = zones.filter_map(|zone| {
                if name::is_in(top, zone) {
                    Some(top)
                } else if name::is_in(zone, top) {
                    Some(zone)
                } else {
                    None
                }
            });
            let names = zones
                .flat_map(names::fresh)
                .filter(|name| !claim.falls_through(name));
            let mut trials =
                names.filter_map(|name| Trial::inside(loaded, block, &name, RecordType::PTR));
            Some((
                top,
                later,
                trials.find(|trial| trial.ends_in(claim.plugin()) && trial.answers().is_empty())?,
            ))
        })
    };
    let closed = REVERSE_ZONES
        .into_iter()
        .filter(|zone| claim.zones.contains(zone) && !claim.falls_through(zone));
    let lost: Vec<_> = closed.filter_map(lost).collect();
    let (_, later, trial) = lost.first()?;
    let zones: Vec<&str> = lost.iter().map(|(zone, ..)| *zone).collect();
    let family = if zones == ["ip6.arpa."] { "IPv6 " } else { "" };
    let message = format!(
        "reverse lookups of {family}addresses outside the cluster get {} and never reach `{}`",
        trial.failure(),
        later.plugin()
    );
    let problem = Problem::new(claim.span, message)
        .label(later.span, "these queries never get here")
        .witness(&trial.probe);
    Some(fixes::fall_through(
        problem,
        loaded,
        claim,
        &zones,
        Safety::Unsafe,
    ))
}
