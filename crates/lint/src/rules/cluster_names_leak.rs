use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::plugins::kubernetes::Kubernetes;
use coreplan_coredns::server::Block;

use super::evidence::{Trial, cluster, shown};
use super::reading::respell;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "cluster-names-leak",
    severity: Severity::Warning,
    summary: "Names in the cluster domain that do not exist are sent upstream.",
    explanation: "A `fallthrough` without zones holds for the cluster domain too. A pod tries every outside name under \
        three search domains first, and each of those queries then leaves the cluster, with the pod's namespace in it. \
        The rule is silent if `fallthrough` names the cluster domain, or if those names go to a server that is meant \
        for them.",
    cure: "Write `fallthrough in-addr.arpa ip6.arpa`.",
    example: "
. {
    kubernetes cluster.local in-addr.arpa ip6.arpa {
        fallthrough # fires
    }
    forward . 10.0.0.53
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    cluster::blocks(loaded)
        .filter_map(|(block, kubernetes)| leak(loaded, block, kubernetes))
        .collect()
}

fn leak(loaded: &Loaded, block: &Block, kubernetes: &Kubernetes) -> Option<Problem> {
    let domain = cluster::domain_of(kubernetes)?;
    let is_for_all = kubernetes.fallthrough.longest(domain)?.name == ".";
    // A `forward` in a block for the cluster domain alone can only be there for these names.
    let is_root_block = block.keys.iter().any(|key| key.zone == ".");
    if !is_for_all || !is_root_block {
        return None;
    }
    let searched = name::join("www.example.com.default.svc", domain);
    let trial = Trial::inside(loaded, block, &searched, RecordType::A)?;
    let route = trial.route(loaded)?;
    // A further zone may be shared with the upstream, and need the `fallthrough`.
    let has_own_zones = kubernetes
        .zones
        .names()
        .filter(|zone| !zone.ends_with(".arpa."))
        .count()
        > 1;
    if route.from != "." || has_own_zones || cluster::may_lead_to_dns(route, &[]) {
        return None;
    }
    let line = block.instance("kubernetes")?.stanzas[0]
        .option("fallthrough")?
        .span();
    let message = format!(
        "names that do not exist under {} go to {}, as do a pod's first three tries for each outside name",
        shown(domain),
        cluster::upstreams(route)
    );
    let problem = Problem::new(line, message)
        .label(route.span, "they leave the cluster here")
        .witness(&trial.probe);
    Some(respell(
        problem,
        loaded,
        line,
        "fallthrough in-addr.arpa ip6.arpa",
    ))
}
