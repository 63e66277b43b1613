//! What the input tells of the cluster around CoreDNS.

use std::net::IpAddr;

use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::forward::{Route, Upstream};
use coreplan_coredns::plugins::kubernetes::Kubernetes;
use coreplan_coredns::server::Block;
use coreplan_sources::Node;

pub const USUAL_DOMAIN: &str = "cluster.local.";
/// A pod tries its search domains first for a name with fewer dots.
pub const POD_NDOTS: usize = 5;
const DNS_SERVICES: &[&str] = &[
    "kube-dns",
    "coredns",
    "kube-dns-upstream",
    "rke2-coredns-rke2-coredns",
];

/// The cluster domain that `settings` serves.
pub fn domain_of(settings: &Kubernetes) -> Option<&str> {
    settings
        .zones
        .names()
        .find(|zone| zone.len() > 1 && !zone.ends_with(".arpa."))
}

/// Each block with `kubernetes`, with its settings.
pub fn blocks(loaded: &Loaded) -> impl Iterator<Item = (&Block, &Kubernetes)> {
    loaded
        .servers
        .blocks
        .iter()
        .filter_map(|block| Some((block, block.plugin()?)))
}

/// The first cluster domain that is served.
pub fn domain(loaded: &Loaded) -> Option<&str> {
    blocks(loaded).find_map(|(_, settings)| domain_of(settings))
}

/// The addresses of the cluster's DNS Service, as far as they are known.
pub fn dns_addresses(loaded: &Loaded) -> Vec<IpAddr> {
    let world = &loaded.servers.world;
    let is_dns = |object: &&Node| {
        object.kind() == "Service"
            && DNS_SERVICES.contains(&object.name())
            && object
                .namespace()
                .is_none_or(|namespace| namespace == "kube-system")
    };
    let objects = loaded.configuration.objects.iter().filter(is_dns);
    let written = objects.filter_map(|service| service.str_at("spec.clusterIP")?.parse().ok());
    let listed = world.cluster.iter().flat_map(|cluster| {
        DNS_SERVICES
            .iter()
            .filter_map(|name| cluster.service("kube-system", name))
    });
    // The Service in front of this CoreDNS is the cluster's only if this CoreDNS serves the cluster domain.
    let own = if domain(loaded).is_some() {
        &world.service_addresses[..]
    } else {
        &[]
    };
    own.iter()
        .chain(listed.flat_map(|service| service.cluster_ips()))
        .copied()
        .chain(written)
        .collect()
}

/// Whether `route` leads to the cluster's DNS, or may for all that is known.
pub fn may_lead_to_dns(route: &Route, known: &[IpAddr]) -> bool {
    let may = |upstream: &Upstream| match upstream.address().map(|socket| socket.ip()) {
        Some(address) if !known.is_empty() => known.contains(&address),
        // Installers give the Service the tenth address of its range, and a node cache a link-local one.
        Some(IpAddr::V4(address)) => {
            let [first, _, third, last] = address.octets();
            last == 10
                && (address.is_link_local()
                    || third % 16 == 0 && (address.is_private() || first == 100))
        }
        Some(IpAddr::V6(address)) => {
            address.is_unique_local() && [0xa, 0x10].contains(&address.segments()[7])
        }
        None => !is_resolv_conf(upstream),
    };
    route.upstreams.iter().any(may)
}

/// Whether it stands for the nameservers of a file that was not supplied.
pub fn is_resolv_conf(upstream: &Upstream) -> bool {
    upstream.address().is_none() && upstream.label().ends_with("resolv.conf")
}

/// Where `route` sends queries, for a message.
pub fn upstreams(route: &Route) -> String {
    let labels: Vec<String> = route.upstreams.iter().map(Upstream::label).collect();
    labels
        .iter()
        .map(|label| label.strip_suffix(":53").unwrap_or(label))
        .collect::<Vec<_>>()
        .join(" or ")
}

/// Whether the two have an upstream in common.
pub fn share_upstream(one: &Route, other: &Route) -> bool {
    one.upstreams.iter().any(|ours| {
        other
            .upstreams
            .iter()
            .any(|theirs| ours.target == theirs.target)
    })
}
