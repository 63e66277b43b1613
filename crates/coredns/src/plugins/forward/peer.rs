//! What stands at an upstream's address, and how a query gets there.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use super::upstream::Target;
use super::{Route, Upstream};
use crate::server::session::Destination;
use crate::server::{Exchange, Protocol, Via};
use crate::world::{Resolver, UpstreamName, World};
use crate::zones::Transport;

/// An upstream, with what the world has at its address. Events may since have given it records or a state.
pub struct Peer<'a> {
    pub upstream: &'a Upstream,
    pub names: Vec<UpstreamName>,
    pub kind: PeerKind,
}

#[derive(Clone, Debug)]
pub enum PeerKind {
    Resolver(Arc<Resolver>),
    /// A listener of this very CoreDNS.
    Own(Destination),
    /// A listener of another CoreDNS of the session.
    Linked(Destination),
    NotSupplied,
    /// The world is closed, and has nothing there.
    Absent,
    /// No packet can be sent there.
    Unusable,
}

impl<'a> Peer<'a> {
    pub fn new(route: &Route, upstream: &'a Upstream, exchange: &Exchange) -> Self {
        let names = upstream.names();
        let kind = match (exchange.linked_destination(&names), &upstream.target) {
            (Some(destination), _) => PeerKind::Linked(destination),
            (None, Target::Address(address)) => at_address(route, upstream, *address, exchange),
            (None, Target::Unknown(_)) => PeerKind::NotSupplied,
            (None, Target::Unusable(_)) => PeerKind::Unusable,
        };
        Self {
            upstream,
            names,
            kind,
        }
    }

    /// The transport, for a query that came in over `protocol`.
    pub fn via(&self, route: &Route, protocol: Protocol) -> Via {
        match self.upstream.transport {
            Transport::Tls => Via::Tls,
            Transport::Https | Transport::Https3 => Via::Https,
            Transport::Quic => Via::Quic,
            Transport::Grpc => Via::Grpc,
            Transport::Dns | Transport::Unix if route.forces_tcp => Via::Tcp,
            Transport::Dns | Transport::Unix if route.prefers_udp || protocol == Protocol::Udp => {
                Via::Udp
            }
            Transport::Dns | Transport::Unix => Via::Tcp,
        }
    }
}

impl PeerKind {
    pub fn is_reachable(&self) -> bool {
        !matches!(self, Self::Absent | Self::Unusable)
    }

    /// The simulated listener that it is, if it is one.
    pub fn destination(&self) -> Option<Destination> {
        match self {
            Self::Own(destination) | Self::Linked(destination) => Some(*destination),
            _ => None,
        }
    }
}

fn at_address(
    route: &Route,
    upstream: &Upstream,
    address: SocketAddr,
    exchange: &Exchange,
) -> PeerKind {
    let world = &exchange.servers.world;
    if route
        .source
        .is_some_and(|source| !can_send(source, address.ip(), world))
    {
        return PeerKind::Unusable;
    }
    // A supplied upstream on port 53 speaks plain DNS only.
    let speaks_it = upstream.transport == Transport::Dns || address.port() != 53;
    if speaks_it && let Some(resolver) = world.upstreams.get(&address) {
        return PeerKind::Resolver(resolver.clone());
    }
    if let Some(listener) = upstream.own_listener(exchange.servers) {
        let to = if address.ip().is_unspecified() {
            localhost(address.ip())
        } else {
            address.ip()
        };
        let from = route.source.unwrap_or_else(|| usual_source(to, world));
        return PeerKind::Own(exchange.own_destination(listener, from, to));
    }
    if world.closed {
        PeerKind::Absent
    } else {
        PeerKind::NotSupplied
    }
}

/// Whether the kernel takes a packet from `source` to `target`. A loopback address reaches only the pod itself.
fn can_send(source: IpAddr, target: IpAddr, world: &World) -> bool {
    source.is_unspecified()
        || world.can_bind(source)
            && source.is_ipv4() == target.is_ipv4()
            && (!source.is_loopback() || world.is_own(target))
}

/// The source address that the kernel picks for a packet to one of the pod's own addresses, or to its Service.
fn usual_source(target: IpAddr, world: &World) -> IpAddr {
    if target.is_loopback() {
        return localhost(target);
    }
    match world.address {
        Some(own) if world.service_addresses.contains(&target) => own,
        _ => target,
    }
}

fn localhost(family: IpAddr) -> IpAddr {
    if family.is_ipv4() {
        Ipv4Addr::LOCALHOST.into()
    } else {
        Ipv6Addr::LOCALHOST.into()
    }
}
