use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::name;
use coreplan_coredns::plugins::forward::{Forward, Upstream};
use coreplan_coredns::plugins::kubernetes::Kubernetes;

use super::reading::{settings, stanzas};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "forward-hostname",
    severity: Severity::Error,
    summary: "An upstream is a host name.",
    explanation: "Before 1.14.4 an upstream of `forward` must be an address or the path of a resolv.conf file. Later \
        releases look the name up once, as they start; there it is a warning if only this very server knows the \
        name.",
    cure: "Write the upstream's address.",
    example: r#"
=== {"coredns": "1.12.1"}
. {
    forward . dns.example.org # fires
}
"#,
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let domains: HashSet<_> = settings::<Kubernetes>(loaded)
        .filter_map(|(_, kubernetes)| kubernetes.primary_zone())
        .collect();
    let with_resolver = stanzas(loaded).filter(|(_, stanza)| stanza.option("resolver").is_some());
    let with_resolver: HashSet<_> = with_resolver.map(|(_, stanza)| stanza.head()).collect();
    let problem = |upstream: &Upstream| {
        let (Some(host), None) = (&upstream.host_name, upstream.address()) else {
            return None;
        };
        let full = name::normalize(host);
        let is_in_cluster =
            name::ancestors(&full).any(|zone| zone != "." && domains.contains(zone));
        let is_short_service = full.ends_with(".svc.") && !domains.is_empty();
        if !is_in_cluster && !is_short_service {
            return None;
        }
        let message = format!(
            "CoreDNS looks up `{host}` before it serves, so it cannot start while no other replica runs"
        );
        let problem = Problem::new(upstream.span, message).help("write the Service's cluster IP");
        Some(problem.severity(Severity::Warning))
    };
    let routes = settings::<Forward>(loaded).flat_map(|(_, forward)| &forward.routes);
    routes
        .filter(|route| !with_resolver.contains(&route.span))
        .flat_map(|route| &route.upstreams)
        .filter_map(problem)
        .collect()
}
