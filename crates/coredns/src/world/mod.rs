//! Everything outside the Corefile that CoreDNS's behaviour depends on.

pub mod cluster;
mod image;
mod lookup;
mod outage;
mod resolv_conf;
mod resolver;

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use coreplan_syntax::Host;

pub use cluster::Cluster;
pub use image::{Effect, ExternalPlugin, Image, ZoneWords};
pub use lookup::{hosts_lines, is_private};
pub use outage::{Outage, UpstreamName, UpstreamState};
pub use resolv_conf::ResolvConf;
pub use resolver::Resolver;

#[derive(Clone)]
pub struct World {
    pub host: Arc<dyn Host>,
    /// `None` when no objects were supplied, which is not the same as an empty cluster.
    pub cluster: Option<Arc<Cluster>>,
    pub upstreams: BTreeMap<SocketAddr, Arc<Resolver>>,
    /// The upstreams that are failing.
    pub outages: Vec<Outage>,
    /// CoreDNS's own address, on `eth0`.
    pub address: Option<IpAddr>,
    /// Other addresses that lead to this CoreDNS, such as its Service's.
    pub service_addresses: Vec<IpAddr>,
    /// The value of `-dns.port`, which plain DNS blocks without a port get.
    pub default_port: Option<u16>,
    /// Whether what was not supplied does not exist.
    pub closed: bool,
    pub image: Image,
}

impl World {
    pub fn new(host: Arc<dyn Host>) -> Self {
        Self {
            host,
            cluster: None,
            upstreams: BTreeMap::new(),
            outages: Vec::new(),
            address: None,
            service_addresses: Vec::new(),
            default_port: None,
            closed: false,
            image: Image::default(),
        }
    }

    /// Whether a packet that CoreDNS sends to `address` comes back to its own pod.
    pub fn is_own(&self, address: IpAddr) -> bool {
        let is_local = address.is_loopback() || address.is_unspecified();
        is_local || self.address == Some(address) || self.service_addresses.contains(&address)
    }

    /// Whether a socket can be bound to `address`. In an open world, any may be the pod's.
    pub fn can_bind(&self, address: IpAddr) -> bool {
        let is_everywhere =
            address.is_loopback() || address.is_unspecified() || address.is_multicast();
        !self.closed || is_everywhere || self.address == Some(address)
    }
}
