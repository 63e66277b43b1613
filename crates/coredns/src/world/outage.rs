//! Upstreams that fail, and the ways in which they do.

use std::fmt;
use std::net::{IpAddr, SocketAddr};

use crate::dns::{ResponseCode, codes};

/// An upstream that is in one state from the start.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Outage {
    pub upstream: UpstreamName,
    pub state: UpstreamState,
}

/// How a user names an upstream.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum UpstreamName {
    /// Every port of this address.
    Ip(IpAddr),
    Socket(SocketAddr),
    /// A file, variable or host name, as the Corefile has it.
    Written(String),
}

impl UpstreamName {
    pub fn parse(text: &str) -> Self {
        if let Ok(address) = text.parse() {
            return Self::Ip(address);
        }
        text.parse()
            .map_or_else(|_| Self::Written(text.into()), Self::Socket)
    }

    /// Whether it names the upstream that a trace shows as `label`.
    pub fn covers(&self, label: &str) -> bool {
        match (self, Self::parse(label)) {
            (Self::Ip(address), Self::Socket(socket)) => *address == socket.ip(),
            (name, other) => *name == other,
        }
    }
}

impl fmt::Display for UpstreamName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ip(address) => address.fmt(out),
            Self::Socket(address) => address.fmt(out),
            Self::Written(text) => text.fmt(out),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum UpstreamState {
    #[default]
    Up,
    /// It never replies, though a TCP connection still opens.
    Drops,
    /// Its ports are closed, so every attempt fails at once.
    Refuses,
    /// Its TCP port is closed, and UDP works.
    NoTcp,
    /// It gives this code to every query, health probes included.
    Replies(ResponseCode),
}

impl UpstreamState {
    pub fn parse(text: &str) -> Option<Self> {
        match text.to_lowercase().as_str() {
            "up" => Some(Self::Up),
            "drops" => Some(Self::Drops),
            "refuses" => Some(Self::Refuses),
            "no-tcp" => Some(Self::NoTcp),
            _ => codes::rcode(&text.to_uppercase()).map(Self::Replies),
        }
    }

    pub fn refuses_tcp(self) -> bool {
        matches!(self, Self::Refuses | Self::NoTcp)
    }
}

impl fmt::Display for UpstreamState {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Up => out.write_str("up"),
            Self::Drops => out.write_str("drops"),
            Self::Refuses => out.write_str("refuses"),
            Self::NoTcp => out.write_str("no-tcp"),
            Self::Replies(code) => out.write_str(&codes::rcode_text(*code)),
        }
    }
}
