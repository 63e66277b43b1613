use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::forward::{FAILOVER_SPINS, Forward};

use super::reading::settings;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "failover-floods",
    severity: Severity::Note,
    summary: "In CoreDNS 1.13.0 to 1.14.6, `failover` floods upstreams that all give its code.",
    explanation: "If every upstream replies with a code that `failover` names, these releases ask them again and again, \
        without pause, for five seconds. One name that cannot be resolved then causes thousands of upstream queries, and \
        its client gets SERVFAIL after its own timeout. From 1.14.7 each upstream is asked once.",
    cure: "Upgrade to CoreDNS 1.14.7 or later.",
    example: r#"
=== {"coredns": "1.14.6"}
. {
    forward . 10.0.0.53 10.0.0.54 { # fires
        failover SERVFAIL
    }
}
"#,
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let release = loaded.servers.release;
    if !release.has(&FAILOVER_SPINS) {
        return Vec::new();
    }
    let message = format!(
        "if every upstream gives a `failover` code, CoreDNS {release} asks them without pause for 5 seconds"
    );
    settings::<Forward>(loaded)
        .flat_map(|(_, forward)| &forward.routes)
        .filter(|route| !route.failover.is_empty())
        .map(|route| Problem::new(route.span, &message).help("upgrade to CoreDNS 1.14.7 or later"))
        .collect()
}
