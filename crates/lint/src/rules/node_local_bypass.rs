use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::RecordType;
use coreplan_coredns::plugins::forward::Route;
use coreplan_coredns::server::Block;

use super::evidence::customisations::{self, Customisation};
use super::evidence::{Trial, cluster, names, shown};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "node-local-bypass",
    severity: Severity::Warning,
    summary: "The node cache sends a customised name past the cluster's CoreDNS.",
    explanation: "NodeLocal DNSCache sends only the cluster domain and reverse zones to CoreDNS, and all else straight \
        upstream. Entries, rewrites, templates, zone files, stub zones and upstreams in CoreDNS's own Corefile then do \
        nothing for pods. The rule needs both ConfigMaps in the input.",
    cure: "In the node cache's Corefile, forward those zones to the cluster's DNS.",
    example: "
--- dns.yaml
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    . {
      hosts {
        10.0.0.20 db.corp.internal # fires
        fallthrough
      }
      kubernetes cluster.local
      forward . /etc/resolv.conf
    }
---
kind: ConfigMap
metadata: {name: node-local-dns, namespace: kube-system}
data:
  Corefile: |
    cluster.local {
      forward . 10.96.0.10
    }
    . {
      forward . /etc/resolv.conf
    }
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let Some(domain) = cluster::domain(loaded) else {
        return Vec::new();
    };
    let caches = loaded
        .node_caches
        .iter()
        .cloned()
        .map(Loaded::new)
        .filter(Loaded::may_start);
    caches
        .flat_map(|cache| bypassed(loaded, &cache, domain))
        .collect()
}

fn ask(cache: &Loaded, name: &str, kind: RecordType) -> Option<Trial> {
    Trial::beside(cache, cache.servers.blocks.first()?, name, kind)
}

fn bypassed(loaded: &Loaded, cache: &Loaded, domain: &str) -> Vec<Problem> {
    let known = cluster::dns_addresses(loaded);
    let to_cluster =
        ask(cache, &names::api_service(domain), RecordType::A).and_then(|trial| trial.route(cache));
    let leads_here = |route: &Route| {
        to_cluster.is_some_and(|own| cluster::share_upstream(own, route))
            || cluster::may_lead_to_dns(route, &known)
    };
    let mut problems = Vec::new();
    for block in &loaded.servers.blocks {
        // One entry or record speaks for its plugin, and one zone for its line.
        let mut reported = HashSet::new();
        for custom in customisations::all(block) {
            let line = match custom.plugin {
                "rewrite" | "template" | "forward" => Some(custom.span),
                _ => None,
            };
            if reported.contains(&(custom.plugin, line)) {
                continue;
            }
            let Some(cached) = ask(cache, &custom.name, custom.kind) else {
                continue;
            };
            let Some(route) = cached.route(cache).filter(|route| !leads_here(route)) else {
                continue;
            };
            if let Some(problem) = differs(loaded, block, &custom, &cached, route) {
                problems
                    .push(problem.label(cache.place(route.span), "the node cache sends it here"));
                reported.insert((custom.plugin, line));
            }
        }
    }
    problems
}

fn differs(
    loaded: &Loaded,
    block: &Block,
    custom: &Customisation,
    cached: &Trial,
    route: &Route,
) -> Option<Problem> {
    let trial = Trial::inside(loaded, block, &custom.name, custom.kind)
        .filter(|trial| custom.is_kind_used_by(trial))?;
    let is_repeated = match trial.route(loaded) {
        // The node's own resolvers are what the cache uses too, under whatever name.
        Some(own) if custom.plugin == "forward" => {
            cluster::share_upstream(own, route) || own.upstreams.iter().any(cluster::is_resolv_conf)
        }
        _ => custom.is_kind_used_by(cached),
    };
    let is_for_pods = loaded.configuration.pod_port.unwrap_or(53) == trial.probe.port.unwrap_or(53);
    if is_repeated || !is_for_pods || loaded.place(custom.span).is_preset() {
        return None;
    }
    let name = shown(&custom.name);
    let noun = custom.noun();
    let upstreams = cluster::upstreams(route);
    let what = if custom.plugin == "forward" {
        format!("names such as {name}")
    } else {
        name.into()
    };
    let message =
        format!("pods never get to this {noun}: the node cache sends {what} to {upstreams}");
    let help = "in the node cache's Corefile, forward this zone to the cluster's DNS";
    Some(
        Problem::new(custom.span, message)
            .help(help)
            .witness(&trial.probe),
    )
}
