//! The Services that lead to a workload.

use std::net::IpAddr;

use super::pod::Pod;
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
        |port: &&Node| port.str_at("port") == Some("53") && port.str_at("protocol") == Some("UDP");
    let Some(target) = service
        .items_at("spec.ports")
        .iter()
        .find(is_dns)?
        .get("targetPort")
    else {
        return Some(53);
    };
    let target = pod.placeholders.resolve(target)?;
    let named = pod
        .workload
        .container
        .items_at("ports")
        .iter()
        .find(|port| port.str_at("name") == Some(&target));
    named
        .map_or(Some(target), |port| pod.string(port, "containerPort"))?
        .parse()
        .ok()
}
