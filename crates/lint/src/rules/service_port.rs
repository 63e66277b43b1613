use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_coredns::server::{Block, Endpoint, Listener};
use coreplan_coredns::zones::Transport;
use coreplan_sources::{Carrier, Node, Workload};
use coreplan_syntax::{Code, Token};

use super::reading::deployed::{self, manifest};
use super::reading::{compose, has_foreign_lines, has_gaps, respell};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "service-port",
    severity: Severity::Warning,
    summary: "A Service sends traffic to a port that CoreDNS does not serve.",
    explanation: "Each target port needs a listener that is not on a loopback address; `prometheus` without an \
        address is on `localhost`. Plain DNS needs both UDP and TCP, since large answers are asked again over TCP. On \
        Gardener, pods' queries arrive on port 8053, so a block on 53 gets none. The ports that Compose publishes are checked too, and one without a protocol is TCP alone. So is \
        the selector of the cluster's DNS Service. A lack of TCP is only a note for a \
        server that is not the cluster's own DNS.",
    cure: "Make the ports of the Service and of the Corefile agree.",
    example: manifest!(
        "
        prometheus # fires
        kubernetes cluster.local
",
        "
---
kind: Service
metadata: {name: kube-dns}
spec:
  selector: {k8s-app: kube-dns}
  ports:
    - {name: metrics, port: 9153}
"
    ),
    check: Check::IfItStarts(check),
};

/// One entry of a Service's `ports`.
struct Route<'a> {
    entry: &'a Node,
    target: u16,
    protocol: &'a str,
}

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut problems = beside_platforms_port(loaded);
    problems.extend(compose::unreachable_ports(loaded));
    problems.extend(selects_nothing(loaded));
    let has_unknown_port = loaded
        .servers
        .blocks
        .iter()
        .flat_map(|block| &block.written.keys)
        .any(|key| key.unknown.is_some())
        || loaded
            .configuration
            .reported()
            .any(|diagnostic| diagnostic.code == Code::Unchecked);
    if let Some(workload) = deployed::whole(loaded)
        && !has_gaps(loaded)
        && !has_unknown_port
    {
        let (routes, are_all_known) = routes(loaded, workload);
        let carried: HashSet<_> = routes
            .iter()
            .map(|route| (route.target, route.protocol))
            .collect();
        let endpoints = deployed::endpoints(loaded);
        let is_clusters = deployed::serves_cluster(loaded, workload);
        let half = |route: &Route| {
            // Many load balancers take one protocol only, so other servers often go without TCP on purpose.
            let severity = if is_clusters || route.protocol == "TCP" {
                Severity::Warning
            } else {
                Severity::Note
            };
            if !are_all_known {
                return None;
            }
            Some(half_open(loaded, route, &carried)?.severity(severity))
        };
        problems.extend(
            routes
                .iter()
                .filter_map(|route| unserved(loaded, route, &endpoints).or_else(|| half(route))),
        );
    }
    problems
}

/// The routes to CoreDNS's container, and whether there can be no others.
fn routes<'a>(loaded: &'a Loaded, workload: &'a Workload) -> (Vec<Route<'a>>, bool) {
    let mut routes = Vec::new();
    let mut are_all_known = true;
    for service in
        deployed::beside(loaded, workload, "Service").filter(|service| workload.is_behind(service))
    {
        are_all_known &= !service.may_lack_entries();
        for entry in service.items_at("spec.ports") {
            let target = entry
                .get("targetPort")
                .or(entry.get("port"))
                .and_then(|port| deployed::own_port(workload, port));
            match (target, entry.str_at("protocol").unwrap_or("TCP")) {
                (Some(target), protocol @ ("UDP" | "TCP")) => routes.push(Route {
                    entry,
                    target,
                    protocol,
                }),
                _ => are_all_known = false,
            }
        }
    }
    (routes, are_all_known)
}

fn takes(listener: &Listener, route: &Route) -> bool {
    let is_inside = listener
        .bind
        .as_ref()
        .and_then(|bind| bind.address)
        .is_some_and(|address| address.is_loopback());
    let speaks = match listener.transport {
        Transport::Dns => true,
        Transport::Quic | Transport::Https3 => route.protocol == "UDP",
        _ => route.protocol == "TCP",
    };
    listener.port == route.target && speaks && !is_inside
}

fn unserved(loaded: &Loaded, route: &Route, endpoints: &[(&str, &Endpoint)]) -> Option<Problem> {
    let Route {
        entry,
        target,
        protocol,
    } = *route;
    let mut endpoints = endpoints.to_vec();
    endpoints.retain(|(_, endpoint)| {
        protocol == "TCP"
            && endpoint
                .port
                .map_or(!endpoint.is_known, |port| port == target)
    });
    // The node cache, and out-of-tree plugins, open ports of their own.
    let may_be_other =
        loaded.configuration.carrier == Carrier::NodeCache || has_foreign_lines(loaded);
    let is_served = loaded
        .servers
        .listeners
        .iter()
        .any(|listener| takes(listener, route))
        || endpoints
            .iter()
            .any(|(_, endpoint)| !endpoint.is_loopback());
    if is_served || may_be_other || loaded.servers.blocks.is_empty() {
        return None;
    }
    if let Some((plugin, endpoint)) = endpoints.first() {
        let message = format!(
            "`{plugin}` listens only on {}, so connections through the Service are refused",
            endpoint.host
        );
        let problem = Problem::new(endpoint.span, message)
            .label(entry, "this leads to the pod's own address");
        return Some(deployed::open_up(problem, loaded, plugin, endpoint));
    }
    let message = format!(
        "CoreDNS does not listen on {protocol} port {target} of the pod's address, so this port leads nowhere"
    );
    Some(Problem::new(entry, message).help(match target {
        9153 => "add `prometheus :9153` to the Corefile, or remove the port",
        _ => "make `targetPort` the port of a server block that has no loopback `bind`",
    }))
}

fn half_open(loaded: &Loaded, route: &Route, carried: &HashSet<(u16, &str)>) -> Option<Problem> {
    let (other, effect) = match route.protocol {
        "UDP" => ("TCP", "answers that are too large for UDP fail"),
        _ => ("UDP", "ordinary lookups time out"),
    };
    let is_plain = loaded
        .servers
        .listeners
        .iter()
        .any(|listener| listener.transport == Transport::Dns && takes(listener, route));
    if !is_plain || carried.contains(&(route.target, other)) {
        return None;
    }
    let name = other.to_lowercase();
    let port = route.entry.str_at("port").unwrap_or_default();
    Some(
        Problem::new(
            route.entry,
            format!("no Service carries this DNS port over {other}, so {effect}"),
        )
        .help(match loaded.configuration.carrier {
            Carrier::Helm if other == "TCP" => {
                "give this zone `scheme: dns://` and `use_tcp: true`".into()
            }
            _ => format!(
                "add `- {{name: dns-{name}, port: {port}, targetPort: {}, protocol: {other}}}`",
                route.target
            ),
        }),
    )
}

/// Blocks on port 53, where the platform sends pods' queries to another.
fn beside_platforms_port(loaded: &Loaded) -> Vec<Problem> {
    let configuration = &loaded.configuration;
    // A `coredns-custom` is also tried on platforms that nothing in it hints at.
    let is_likely = configuration.settings.platform.is_some()
        || configuration.carrier != Carrier::Custom
        || !configuration.alternatives.is_empty();
    let is_moved = is_likely
        && configuration.carrier != Carrier::NodeCache
        && configuration.pod_port != Some(53);
    let Some(spec) = configuration
        .platform
        .map(|platform| platform.spec)
        .filter(|spec| is_moved && spec.port != 53)
    else {
        return Vec::new();
    };
    let problem = |block: &Block| {
        let is_known = block.written.keys.iter().all(|key| key.unknown.is_none());
        if !is_known || block.keys.iter().any(|key| key.port != 53) {
            return None;
        }
        let key = block.keys.first()?;
        let message = format!(
            "{} sends pods' queries to port {}, so this block gets none",
            spec.name, spec.port
        );
        let moved = |word: &Token| format!("{}:{}", word.text.trim_end_matches(":53"), spec.port);
        let keys: Vec<String> = block.written.keys.iter().map(moved).collect();
        Some(respell(
            Problem::new(key.span, message),
            loaded,
            block.head(),
            &keys.join(" "),
        ))
    };
    loaded.servers.blocks.iter().filter_map(problem).collect()
}

/// A Service that is named for the cluster's DNS, and whose selector takes no pod in the input.
fn selects_nothing(loaded: &Loaded) -> Option<Problem> {
    let workload =
        deployed::whole(loaded).filter(|workload| deployed::serves_cluster(loaded, workload))?;
    let services = || deployed::beside(loaded, workload, "Service");
    if services().any(|service| workload.is_behind(service)) {
        return None;
    }
    let service = services()
        .find(|service| ["kube-dns", workload.object.name()].contains(&service.name()))?;
    let selector = service.at("spec.selector")?;
    let has = |labels: &Node, (key, value): &(Node, Node)| {
        key.as_str().and_then(|key| labels.get(key)?.as_str()) == value.as_str()
    };
    let objects = loaded.configuration.objects.iter();
    let mut label_sets = objects.filter_map(|object| match object.kind() {
        "Pod" => object.at("metadata.labels"),
        _ => object.at("spec.template.metadata.labels"),
    });
    let is_plain = |node: &Node| {
        !node.may_lack_entries()
            && node
                .entries()
                .iter()
                .all(|(_, value)| value.as_str().is_some_and(deployed::is_plain))
    };
    let own = workload.pod.at("metadata.labels")?;
    if !is_plain(selector)
        || !is_plain(own)
        || label_sets.any(|labels| selector.entries().iter().all(|entry| has(labels, entry)))
    {
        return None;
    }
    let (key, value) = selector.entries().iter().find(|entry| !has(own, entry))?;
    let message = format!(
        "CoreDNS's pods lack the label `{}: {}`, so this Service sends them no queries",
        key.as_str()?,
        value.as_str()?
    );
    Some(
        Problem::new(key, message)
            .label(own, "their labels")
            .help("make the selector and the pods' labels agree"),
    )
}
