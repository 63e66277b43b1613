use coreplan_analysis::Loaded;
use coreplan_coredns::server::Key;

use super::evidence::shown;
use super::reading::{is_stand_in, respell};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "upper-case-zone",
    severity: Severity::Warning,
    summary: "A server block whose zone has capitals.",
    explanation: "Before 1.14.7 CoreDNS puts each query's name in lower case, but not the zones of its blocks. A zone \
        with a capital matches no query, in any spelling.",
    cure: "Write the zone in lower case.",
    example: r#"
=== {"coredns": "1.12.1"}
Corp.Internal { # fires
    forward . 10.0.0.53
}
"#,
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let has_capitals = |key: &&Key| {
        key.unknown.is_none()
            && key.zone.bytes().any(|byte| byte.is_ascii_uppercase())
            && !key
                .zone
                .split('.')
                .any(|label| label.contains('_') && is_stand_in(label))
    };
    let problem = |key: &Key| {
        let release = loaded.servers.release;
        let zone = shown(&key.zone);
        let message =
            format!("CoreDNS {release} matches no query to `{zone}`, because of its capitals");
        respell(
            Problem::new(key.span, message),
            loaded,
            key.span,
            &loaded
                .servers
                .sources
                .slice(key.span)
                .replace(zone, &zone.to_lowercase()),
        )
    };
    loaded
        .servers
        .blocks
        .iter()
        .flat_map(|block| &block.keys)
        .filter(has_capitals)
        .map(problem)
        .collect()
}
