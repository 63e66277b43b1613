use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::kubernetes::NO_ENDPOINTS_PANICS;

use super::reading::stanzas;
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "noendpoints-panic",
    severity: Severity::Warning,
    summary: "`noendpoints` makes this release panic on ordinary queries.",
    explanation: "Up to 1.10.1, with `noendpoints`, CoreDNS panics on each query that needs endpoints: those for \
        headless Services, and reverse lookups of any address that is not a Service's. It recovers, and answers \
        SERVFAIL.",
    cure: "Remove `noendpoints`, or run 1.11.0 or later.",
    example: r#"
=== {"coredns": "1.10.1"}
. {
    kubernetes cluster.local in-addr.arpa {
        noendpoints # fires
    }
}
"#,
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let release = loaded.servers.release;
    if !release.has(&NO_ENDPOINTS_PANICS) {
        return Vec::new();
    }
    let message = format!(
        "with `noendpoints`, CoreDNS {release} answers SERVFAIL for headless Services and for pods' addresses"
    );
    let lines =
        stanzas(loaded).filter_map(|(_, stanza)| Some(stanza.option("noendpoints")?.span()));
    let problem = |line| {
        let removal = loaded.node(line).map(|(tree, node)| tree.remove(node));
        Problem::new(line, &message).fix("remove it", Safety::Unsafe, line.source, removal)
    };
    lines.map(problem).collect()
}
