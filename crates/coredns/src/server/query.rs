//! A question, with who asks it and where.

use std::net::{IpAddr, Ipv4Addr};

use crate::dns::{Name, Protocol, RecordType, Request};

/// One question put to the servers.
#[derive(Clone, Debug)]
pub struct Query {
    pub request: Request,
    pub client: IpAddr,
    pub protocol: Protocol,
    /// Where it is sent. By default, CoreDNS's own address.
    pub address: Option<IpAddr>,
    /// By default 53 or, if nothing listens there and the world is open, the first port that is served.
    pub port: Option<u16>,
    /// Whether a search suffix or a proof made the name up. Only a name that someone wrote in full is assumed to exist.
    pub from_search: bool,
    /// Whether the client is a pod that was not supplied, and the name ends in the search domain of its namespace.
    pub in_own_namespace: bool,
    /// Whether the trace has words and every rule tried. Without, it is cheaper, and has only places and acts.
    pub explain: bool,
    /// Whether plugins that change no reply, such as `loop`, see it.
    pub is_observed: bool,
}

impl Query {
    /// Stands for some pod, where the user names no client.
    pub const DEFAULT_CLIENT: IpAddr = IpAddr::V4(Ipv4Addr::new(10, 244, 1, 10));

    pub fn new(name: Name, record_type: RecordType) -> Self {
        Self {
            request: Request::new(name, record_type),
            client: Self::DEFAULT_CLIENT,
            protocol: Protocol::Udp,
            address: None,
            port: None,
            from_search: false,
            in_own_namespace: false,
            explain: true,
            is_observed: false,
        }
    }
}
