use std::collections::HashMap;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::name;
use coreplan_coredns::plugins::forward::Route;
use coreplan_coredns::server::Block;

use super::evidence::claims::{self, Claim};
use super::evidence::{MAX_TRIALS, Trial, cluster, fixes, names, shown};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "forward-shadowed",
    severity: Severity::Warning,
    summary: "An earlier `forward` takes every query that a later one was written for.",
    explanation: "Within one block, the first `forward` whose zone holds the name takes it, not the most specific \
        one. An imported line counts where its `import` stands. The rule is silent if the earlier line has `except` \
        for the zone, or passes replies on with `next`.",
    cure: "Put the more specific line first, or give its zone a server block of its own.",
    example: "
. {
    forward . 198.51.100.53
    forward corp.internal 10.0.0.53 # fires
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut problems = Vec::new();
    for block in loaded
        .servers
        .blocks
        .iter()
        .filter(|block| claims::routes_of(block).nth(1).is_some())
    {
        let mut finals = HashMap::<&str, &Route>::new();
        let mut trials = 0;
        for claim in claims::of(block)
            .iter()
            .filter(|claim| claim.plugin() == "forward")
        {
            let Some(route) = claim.route else { continue };
            let above = name::ancestors(&route.from).filter_map(|zone| finals.get(zone));
            let earlier = above
                .filter(|earlier| !earlier.except.covers(&route.from) && earlier.span != route.span)
                .last();
            if let Some(earlier) = earlier
                && trials < MAX_TRIALS
            {
                trials += 1;
                problems.extend(shadowed(loaded, block, earlier, claim, route));
            }
            if route.next.is_empty() && !route.next_on_nodata {
                finals.entry(&route.from).or_insert(route);
            }
        }
    }
    problems
}

fn shadowed(
    loaded: &Loaded,
    block: &Block,
    earlier: &Route,
    claim: &Claim,
    later: &Route,
) -> Option<Problem> {
    // An override is there to take the place of the line below its import.
    let is_overridden = earlier.from == later.from
        && earlier.span.source != later.span.source
        && later.span.source == block.head().source;
    if is_overridden || earlier.except.names().any(|zone| later.takes(zone)) {
        return None;
    }
    let names = claim.zones_in(block).into_iter().flat_map(names::fresh);
    let mut trials =
        names.filter_map(|name| Trial::inside(loaded, block, &name, names::usual_type(&name)));
    let trial = trials.find(|trial| trial.ends_in("forward") && !trial.ends_at(later.span))?;
    let taken = cluster::upstreams(earlier);
    let meant = cluster::upstreams(later);
    let what = if later.from == "." {
        "queries".into()
    } else {
        format!("queries for {}", shown(&later.from))
    };
    let message = if taken == meant {
        format!("this `forward` is never used, because an earlier one takes all {what}")
    } else {
        format!("{what} go to {taken}, and never to {meant}")
    };
    let problem = Problem::new(later.span, message)
        .label(earlier.span, "this takes them first")
        .note("the first `forward` whose zone holds the name takes it, not the most specific one")
        .witness(&trial.probe);
    if later.from == earlier.from && loaded.place(earlier.span).is_preset() {
        return Some(problem.help("an imported line cannot replace the platform's: give each zone a server block of its own"));
    }
    if later.from == earlier.from {
        return Some(problem.help("list all the upstreams on one line, or remove one of the two"));
    }
    let edits = fixes::move_above(loaded, later.span, earlier.span);
    if edits.is_empty() {
        return Some(problem.help(format!(
            "give {} a server block of its own",
            shown(&later.from)
        )));
    }
    Some(problem.fix(
        "move it above the wider `forward`",
        Safety::Unsafe,
        later.span.source,
        edits,
    ))
}
