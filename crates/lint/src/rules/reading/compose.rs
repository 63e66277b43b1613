//! The Compose service that runs CoreDNS.

use coreplan_analysis::Loaded;
use coreplan_coredns::server::{Listener, Protocol};
use coreplan_coredns::zones::Transport;
use coreplan_sources::{Node, PortMapping};

use super::{has_foreign_lines, has_gaps};
use crate::finding::Severity;
use crate::problem::Problem;

/// The entry of the service's `volumes` that binds one file or folder of the host at exactly `path`.
pub fn bind_mount<'a>(service: &'a Node, path: &str) -> Option<&'a Node> {
    service
        .items_at("volumes")
        .iter()
        .find(|volume| match volume.as_str() {
            Some(short) => short.split(':').skip(1).any(|part| part == path),
            None => volume.str_at("target") == Some(path) && volume.str_at("type") == Some("bind"),
        })
}

/// The ports that a service publishes. `None` if one of them cannot be read, as with a variable or a range.
fn published(service: &Node) -> Option<Vec<PortMapping>> {
    let mapping = |entry: &Node| {
        let (published, target, protocol) = match entry.as_str() {
            Some(short) => {
                let (ports, protocol) = short.split_once('/').unwrap_or((short, "tcp"));
                let mut parts = ports.rsplit(':');
                let target = parts.next()?;
                (parts.next(), target, protocol)
            }
            None => (
                entry.str_at("published"),
                entry.str_at("target")?,
                entry.str_at("protocol").unwrap_or("tcp"),
            ),
        };
        let target = target.parse().ok()?;
        Some(PortMapping {
            published: published
                .and_then(|port| port.parse().ok())
                .unwrap_or(target),
            target: Some(target),
            protocol: match protocol.to_lowercase().as_str() {
                "udp" => Protocol::Udp,
                "tcp" => Protocol::Tcp,
                _ => return None,
            },
            place: entry.place(),
        })
    };
    service.items_at("ports").iter().map(mapping).collect()
}

/// The ports of a Compose service that lead nowhere, or that carry plain DNS over one protocol only.
pub fn unreachable_ports(loaded: &Loaded) -> Vec<Problem> {
    let configuration = &loaded.configuration;
    let Some(service) = &configuration.compose_service else {
        return Vec::new();
    };
    let has_unknown_key = loaded
        .servers
        .blocks
        .iter()
        .flat_map(|block| &block.keys)
        .any(|key| key.unknown.is_some());
    let ports = published(service).unwrap_or_default();
    if has_gaps(loaded)
        || has_unknown_key
        || service
            .get("network_mode")
            .or(service.get("extends"))
            .is_some()
    {
        return Vec::new();
    }
    let mut problems = Vec::new();
    for port in &ports {
        let Some(target) = port.target else { continue };
        let on_port = || {
            loaded
                .servers
                .listeners
                .iter()
                .filter(|listener| listener.port == target)
        };
        let carries = |protocol| {
            ports
                .iter()
                .any(|other| other.target == Some(target) && other.protocol == protocol)
        };
        let is_plain = on_port().any(|listener| listener.transport == Transport::Dns);
        let is_inside = |listener: &Listener| {
            listener
                .bind
                .as_ref()
                .and_then(|bind| bind.address)
                .is_some_and(|address| address.is_loopback())
        };
        let is_meant_for_dns =
            port.protocol == Protocol::Udp || [port.published, target].contains(&53);
        let problem = if is_meant_for_dns
            && on_port().all(is_inside)
            && !has_foreign_lines(loaded)
            && !loaded.servers.blocks.is_empty()
        {
            let message = format!(
                "CoreDNS does not listen on port {target} of the container's address, so this port leads nowhere"
            );
            Problem::new(port.place.clone(), message)
                .help("publish the port of a server block that has no loopback `bind`")
        } else if is_plain && !carries(Protocol::Udp) {
            Problem::new(
                port.place.clone(),
                "this port is published over TCP alone, so ordinary lookups time out",
            )
            .note("a port without a protocol is TCP")
            .help(format!("add `\"{}:{target}/udp\"`", port.published))
        } else if is_plain && !carries(Protocol::Tcp) {
            Problem::new(
                port.place.clone(),
                "this port is published over UDP alone, so answers that are too large for UDP fail",
            )
            .severity(Severity::Note)
            .help(format!("add `\"{}:{target}/tcp\"`", port.published))
        } else {
            continue;
        };
        problems.push(problem);
    }
    problems
}
