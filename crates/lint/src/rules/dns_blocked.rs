use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_sources::Node;

use super::reading::deployed::{self, lists, selects_labels};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "dns-blocked",
    severity: Severity::Warning,
    summary: "A NetworkPolicy keeps queries from reaching CoreDNS.",
    explanation: "Once a policy selects a pod, only the traffic that some policy allows gets through. The rule fires if \
        none lets the selected pods send to CoreDNS over UDP, or lets CoreDNS's pods receive. It is a warning in a dump \
        of a cluster, and a note among manifests, where another policy may be applied from elsewhere. It is silent if \
        the input has policies of Cilium or Calico, or cluster-wide ones.",
    cure: "Allow port 53, over UDP and TCP, to the namespace in which CoreDNS runs.",
    example: "
--- dump.yaml
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    . {
        kubernetes cluster.local
    }
---
kind: NetworkPolicy
metadata: {name: default-deny, namespace: shop, uid: 6f1c} # fires
spec:
  podSelector: {}
  policyTypes: [Egress]
",
    check: Check::Always(check),
};

const NAME_LABEL: &str = "kubernetes.io/metadata.name";

fn check(loaded: &Loaded) -> Vec<Problem> {
    let objects = loaded.configuration.objects.iter();
    let policies: Vec<&Node> = objects
        .filter(|object| object.kind().ends_with("NetworkPolicy"))
        .collect();
    let is_standard = |policy: &&Node| {
        let group = policy
            .str_at("apiVersion")
            .unwrap_or("networking.k8s.io/v1");
        policy.kind() == "NetworkPolicy"
            && group.starts_with("networking.k8s.io/")
            && !policy.may_lack_entries()
    };
    if !deployed::is_cluster_dns(loaded) || !policies.iter().all(is_standard) {
        return Vec::new();
    }
    let mut problems = Vec::from_iter(closed_to_queries(loaded, &policies));
    let mut reported = HashSet::new();
    for policy in policies.iter().filter(|policy| limits(policy, "Egress")) {
        let Some(namespace) = policy.namespace() else {
            continue;
        };
        let mut neighbours = policies
            .iter()
            .filter(|other| other.may_share_namespace(policy) && may_overlap(policy, other));
        let is_allowed = neighbours.any(|other| {
            other
                .items_at("spec.egress")
                .iter()
                .any(|rule| lets_out(loaded, rule, namespace))
        });
        if !is_allowed && reported.insert(namespace) {
            let message = format!(
                "no policy lets the pods that this selects in `{namespace}` send DNS queries over UDP, so their lookups time out"
            );
            let help = format!(
                "add to `egress`:\n- to: [{{namespaceSelector: {{matchLabels: {{{NAME_LABEL}: {}}}}}}}]\n  ports: {}",
                deployed::namespace(loaded),
                both_protocols(loaded)
            );
            problems.push(problem(policy, message).help(help));
        }
    }
    problems
}

fn problem(policy: &Node, message: String) -> Problem {
    let problem = Problem::new(policy.at("metadata.name").unwrap_or(policy), message);
    if policy.at("metadata.uid").is_some() {
        return problem;
    }
    problem
        .severity(Severity::Note)
        .note("a policy that is not in the input may allow it")
}

fn pod_port(loaded: &Loaded) -> u16 {
    loaded.configuration.pod_port.unwrap_or(53)
}

fn both_protocols(loaded: &Loaded) -> String {
    let port = pod_port(loaded);
    format!("[{{port: {port}, protocol: UDP}}, {{port: {port}, protocol: TCP}}]")
}

/// Whether the policy isolates its pods in this direction. Without `policyTypes`, that always holds for `Ingress`.
fn limits(policy: &Node, direction: &str) -> bool {
    if policy.items_at("spec.policyTypes").is_empty() {
        return direction == "Ingress" || !policy.items_at("spec.egress").is_empty();
    }
    lists(policy, "spec.policyTypes", &[direction])
}

/// Whether some pod could be selected by both policies.
fn may_overlap(one: &Node, other: &Node) -> bool {
    let (Some(ours), Some(theirs)) = (
        one.at("spec.podSelector.matchLabels"),
        other.at("spec.podSelector.matchLabels"),
    ) else {
        return true;
    };
    ours.entries().iter().all(|(key, value)| {
        let their_value = key.as_str().and_then(|key| theirs.get(key));
        their_value.is_none_or(|their_value| their_value.as_str() == value.as_str())
    })
}

/// Whether a rule's ports take UDP queries. A port that is given by name may be the right one.
fn opens_port(loaded: &Loaded, rule: &Node) -> bool {
    let takes = |entry: &Node| {
        let number = |key| entry.str_at(key).and_then(|text| text.parse::<u16>().ok());
        let range = number("port").map(|first| first..=number("endPort").unwrap_or(first));
        entry.str_at("protocol") == Some("UDP")
            && range.is_none_or(|range| range.contains(&pod_port(loaded)))
    };
    let ports = rule.items_at("ports");
    ports.is_empty() || ports.iter().any(takes)
}

/// Whether an egress rule of a policy in `namespace` may let queries out. Addresses and unknown labels may be right.
fn lets_out(loaded: &Loaded, rule: &Node, namespace: &str) -> bool {
    let home = deployed::namespace(loaded);
    let may_be_dns = |peer: &Node| {
        let is_in_namespace = match peer.get("namespaceSelector") {
            Some(selector) => {
                let name = selector
                    .get("matchLabels")
                    .and_then(|labels| labels.get(NAME_LABEL));
                name.is_none_or(|name| name.as_str() == Some(home))
            }
            None => namespace == home,
        };
        let selector = peer.get("podSelector");
        let is_selected = loaded.configuration.workload.is_none()
            || selector.is_none_or(|selector| {
                selects_labels(selector, |key| deployed::pod_label(loaded, key))
            });
        peer.get("ipBlock").is_some() || is_in_namespace && is_selected
    };
    let peers = rule.items_at("to");
    opens_port(loaded, rule) && (peers.is_empty() || peers.iter().any(may_be_dns))
}

/// A policy that isolates CoreDNS's own pods, where none opens their port.
fn closed_to_queries(loaded: &Loaded, policies: &[&Node]) -> Option<Problem> {
    let is_on_dns = |policy: &&&Node| {
        let selector = policy.at("spec.podSelector");
        policy.namespace() == Some(deployed::namespace(loaded))
            && limits(policy, "Ingress")
            && selector.is_none_or(|selector| {
                selects_labels(selector, |key| deployed::pod_label(loaded, key))
            })
    };
    let isolating: Vec<&&Node> = policies.iter().filter(is_on_dns).collect();
    // A rule whose sources all lack a namespace or a network admits only the pods beside CoreDNS.
    let admits_others = |rule: &Node| {
        let peers = rule.items_at("from");
        peers.is_empty()
            || peers.iter().any(|peer| {
                peer.get("namespaceSelector")
                    .or(peer.get("ipBlock"))
                    .is_some()
            })
    };
    let mut rules = isolating
        .iter()
        .flat_map(|policy| policy.items_at("spec.ingress"));
    if rules.any(|rule| opens_port(loaded, rule) && admits_others(rule)) {
        return None;
    }
    let message = "no policy lets CoreDNS's pods take UDP queries from other namespaces, so lookups there time out";
    Some(problem(isolating.first()?, message.into()).help(format!(
        "add to `ingress`:\n- ports: {}",
        both_protocols(loaded)
    )))
}
