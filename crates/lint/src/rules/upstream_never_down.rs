use coreplan_analysis::Loaded;
use coreplan_coredns::go::time_text;
use coreplan_coredns::plugins::forward::{Forward, Policy, Route};

use super::reading::settings;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "upstream-never-down",
    severity: Severity::Note,
    summary: "With `max_fails 0`, every query waits for a first upstream that is silent.",
    explanation: "Health probes normally mark a silent upstream as down within seconds, and then nobody waits for \
        it. `max_fails 0` turns them off. With `policy sequential` every query still starts at the first upstream, and \
        waits for its timeout, for as long as the outage lasts.",
    cure: "Remove `max_fails 0`.",
    example: "
. {
    forward . 10.0.0.53 10.0.0.54 { # fires
        policy sequential
        max_fails 0
    }
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    settings::<Forward>(loaded)
        .flat_map(|(_, forward)| &forward.routes)
        .filter_map(never_down)
        .collect()
}

fn never_down(route: &Route) -> Option<Problem> {
    let [first, _, ..] = &route.upstreams[..] else {
        return None;
    };
    if route.max_fails != 0 || route.policy != Policy::Sequential {
        return None;
    }
    let first = first.label();
    let message = format!(
        "while {first} is silent, every query waits {} for it, since `max_fails 0` never marks it as down",
        time_text(route.read_timeout)
    );
    Some(Problem::new(route.span, message).help(format!(
        "remove `max_fails 0`; `coreplan query NAME --outage {first}` shows the wait"
    )))
}
