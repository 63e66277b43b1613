use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{ResponseCode, name};
use coreplan_coredns::plugins::forward::{Forward, Route};

use super::reading::settings;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "next-not-fallback",
    severity: Severity::Note,
    summary: "`next SERVFAIL` does not cover an upstream that is dead or silent.",
    explanation: "`next` hands a query to the following `forward` only after an upstream has replied with one of its \
        codes. If no upstream replies at all, CoreDNS makes a SERVFAIL of its own and sends it to the client, and the \
        following `forward` is not asked.",
    cure: "List the fallback as a further upstream of the same `forward`, with `policy sequential` and `failover SERVFAIL`.",
    example: "
. {
    forward . 10.0.0.53 { # fires
        next SERVFAIL
    }
    forward . 10.0.0.54
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (_, forward) in settings::<Forward>(loaded) {
        for (position, route) in forward.routes.iter().enumerate() {
            if route.next.contains(&ResponseCode::ServFail) {
                problems.extend(false_fallback(route, &forward.routes[position + 1..]));
            }
        }
    }
    problems
}

fn false_fallback(route: &Route, later: &[Route]) -> Option<Problem> {
    let fallback = later
        .iter()
        .find(|other| other.takes(&route.from) || name::is_in(&other.from, &route.from))?;
    let message = "if no upstream of this `forward` replies, clients get SERVFAIL, and `next SERVFAIL` does not ask the following one";
    let problem = Problem::new(route.span, message)
        .label(fallback.span, "this is asked only after a real reply")
        .help("list both sets of upstreams in one `forward`, with `policy sequential`");
    Some(problem)
}
