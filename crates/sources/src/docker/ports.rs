//! The `ports` of a Compose service.

use coreplan_coredns::server::Protocol;

use crate::configuration::PortMapping;
use crate::document::Node;

pub(crate) struct Port<'a> {
    pub mapping: PortMapping,
    /// The host's address, if the port is published on one alone.
    pub address: Option<&'a str>,
}

/// Reads `[ADDRESS:]PUBLISHED:TARGET[/PROTOCOL]` or its long form. Ranges and random ports give `None`.
pub(crate) fn read(entry: &Node) -> Option<Port<'_>> {
    let (address, published, target, protocol) = match entry.as_str() {
        Some(text) => {
            let (ports, protocol) = text.split_once('/').unwrap_or((text, "tcp"));
            let mut parts = ports.rsplitn(3, ':');
            let target = parts.next();
            let published = parts.next();
            (parts.next(), published, target, protocol)
        }
        None => (
            entry.str_at("host_ip"),
            entry.str_at("published"),
            entry.str_at("target"),
            entry.str_at("protocol").unwrap_or("tcp"),
        ),
    };
    let mapping = PortMapping {
        published: published?.parse().ok()?,
        target: Some(target?.parse().ok()?),
        protocol: if protocol.eq_ignore_ascii_case("udp") {
            Protocol::Udp
        } else {
            Protocol::Tcp
        },
        place: entry.place(),
    };
    Some(Port {
        mapping,
        address: address.filter(|address| *address != "0.0.0.0"),
    })
}
