//! The Services that lead to a workload.

use std::net::IpAddr;

use coreplan_coredns::server::Protocol;

use super::pod::Pod;
use crate::configuration::PortMapping;
use crate::document::Node;

pub(super) fn addresses(service: &Node, pod: &Pod) -> Vec<IpAddr> {
    let written = service
        .at("spec.clusterIP")
        .into_iter()
        .chain(service.items_at("spec.clusterIPs"));
    let mut addresses: Vec<_> = written
        .filter_map(|address| pod.placeholders.resolve(address)?.parse().ok())
        .collect();
    addresses.dedup();
    addresses
}

/// The container's port behind the Service's UDP port 53.
pub(super) fn dns_port(service: &Node, pod: &Pod) -> Option<u16> {
    let is_dns =
        |mapping: &PortMapping| mapping.published == 53 && mapping.protocol == Protocol::Udp;
    ports(service, pod).into_iter().find(is_dns)?.target
}

/// The Service's ports, except for those that hold a placeholder.
pub(super) fn ports(service: &Node, pod: &Pod) -> Vec<PortMapping> {
    let entries = service.items_at("spec.ports").iter();
    entries.filter_map(|entry| mapping(entry, pod)).collect()
}

fn mapping(entry: &Node, pod: &Pod) -> Option<PortMapping> {
    let protocol = match entry.str_at("protocol").unwrap_or("TCP") {
        "UDP" => Protocol::Udp,
        "TCP" => Protocol::Tcp,
        _ => return None,
    };
    let target = pod
        .placeholders
        .resolve(entry.get("targetPort").or(entry.get("port"))?)?;
    // Kubernetes looks a name up among the container's ports of the same protocol.
    let is_named = |port: &&Node| {
        port.str_at("name") == Some(&target)
            && port.str_at("protocol").unwrap_or("TCP") == entry.str_at("protocol").unwrap_or("TCP")
    };
    let number = match pod
        .workload
        .container
        .items_at("ports")
        .iter()
        .find(is_named)
    {
        Some(port) => pod.string(port, "containerPort")?,
        None => target,
    };
    Some(PortMapping {
        published: pod.string(entry, "port")?.parse().ok()?,
        target: number.parse().ok(),
        protocol,
        place: entry.place(),
    })
}
