//! Zones as they are written in keys and arguments: with schemes, ports and CIDR notation.

use std::net::IpAddr;

use coreplan_syntax::Span;
use ipnet::IpNet;

use crate::dns::name;
use crate::go;
use crate::matcher::Matcher;
use crate::release::{Release, since, until};

changes! {
    CIDR_SPLITS: since("1.8.4")
        => "A CIDR zone off an octet boundary stands for each of its subnets, not for one rounded zone.";
    CIDR_NIBBLES: since("1.8.5") => "IPv6 CIDR zones split at nibbles, and none may start with `:` or `0`.";
    INVALID_ZONES_DROPPED: since("1.8.4") => "A zone argument that is not a valid name is dropped in silence.";
    INVALID_ZONES_ARE_ROOT: until("1.6.4") => "A zone argument that is not a valid name stands for the root zone.";
    FINAL_BACKSLASH_REFUSED: since("1.11.4") => "A zone name may not end in a backslash.";
    QUIC_SCHEME: since("1.11.0") => "`quic://` and `unix://` are schemes, not part of a name.";
    HTTPS3_SCHEME: since("1.13.2") => "`https3://` is a scheme, not part of a name.";
}

pub const LONGEST: usize = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Transport {
    Dns,
    Tls,
    Grpc,
    Https,
    Quic,
    Https3,
    Unix,
}

impl Transport {
    /// Takes the scheme off `text`. One that the release does not know stays on.
    pub fn split(text: &str, release: Release) -> (Self, &str) {
        match text.split_once("://") {
            Some(("dns", rest)) => (Self::Dns, rest),
            Some(("tls", rest)) => (Self::Tls, rest),
            Some(("grpc", rest)) => (Self::Grpc, rest),
            Some(("https", rest)) => (Self::Https, rest),
            Some(("quic", rest)) if release.has(&QUIC_SCHEME) => (Self::Quic, rest),
            Some(("unix", rest)) if release.has(&QUIC_SCHEME) => (Self::Unix, rest),
            Some(("https3", rest)) if release.has(&HTTPS3_SCHEME) => (Self::Https3, rest),
            _ => (Self::Dns, text),
        }
    }

    pub fn scheme(self) -> &'static str {
        match self {
            Self::Dns => "dns",
            Self::Tls => "tls",
            Self::Grpc => "grpc",
            Self::Https => "https",
            Self::Quic => "quic",
            Self::Https3 => "https3",
            Self::Unix => "unix",
        }
    }

    pub fn default_port(self) -> u16 {
        match self {
            Self::Dns => 53,
            Self::Tls | Self::Quic => 853,
            Self::Grpc | Self::Https | Self::Https3 => 443,
            Self::Unix => 0,
        }
    }
}

/// One word that names zones.
#[derive(Clone, Debug, PartialEq)]
pub struct Written {
    pub transport: Transport,
    /// With a final dot, in the letter case written. A CIDR may give several.
    pub names: Vec<String>,
    pub port: Option<i64>,
    pub network: Option<IpNet>,
}

/// Fails with a reason that can follow "… is not a zone: ".
pub fn parse(word: &str, release: Release) -> Result<Written, &'static str> {
    let (transport, text) = Transport::split(word, release);
    let (host, port) = match text.rsplit_once(':') {
        Some((_, "")) => return Err("no port follows its colon"),
        Some((host, port)) => go::int(port).map_or((text, None), |port| (host, Some(port))),
        None => (text, None),
    };
    if host.len() > LONGEST {
        return Err("it is longer than 255 bytes");
    }
    let is_tolerated = host.ends_with('\\') && !release.has(&FINAL_BACKSLASH_REFUSED);
    name::validate(
        &if is_tolerated {
            name::fqdn(host)
        } else {
            host.into()
        },
        release,
    )?;
    let Some(network) = go::cidr(host, release) else {
        return Ok(Written {
            transport,
            names: vec![name::fqdn(host)],
            port,
            network: None,
        });
    };
    if release.has(&CIDR_NIBBLES) && network.addr().is_ipv6() && host.starts_with([':', '0']) {
        return Err("an IPv6 network may not start with `:` or `0`");
    }
    Ok(Written {
        transport,
        names: reverse_zones(network, release),
        port,
        network: Some(network),
    })
}

/// The lower-case zones that a plugin's argument stands for; none if it is invalid.
pub fn normalize(word: &str, release: Release) -> Vec<String> {
    match parse(word, release) {
        Ok(written) => written
            .names
            .iter()
            .map(|name| name.to_lowercase())
            .collect(),
        Err(_) if release.has(&INVALID_ZONES_DROPPED) => Vec::new(),
        Err(_) if release.has(&INVALID_ZONES_ARE_ROOT) => vec![".".into()],
        Err(_) => vec![String::new()],
    }
}

fn reverse_zones(network: IpNet, release: Release) -> Vec<String> {
    let digit = if network.addr().is_ipv4() { 8 } else { 4 };
    let zone = |address: IpAddr, host_bits: u8| {
        let labels = usize::from((host_bits + host_bits % digit) / digit);
        name::reverse(address)
            .splitn(labels + 1, '.')
            .last()
            .unwrap_or_default()
            .to_string()
    };
    if !release.has(&CIDR_SPLITS) {
        return vec![zone(
            network.addr(),
            network.max_prefix_len() - network.prefix_len(),
        )];
    }
    let length = network
        .prefix_len()
        .next_multiple_of(if release.has(&CIDR_NIBBLES) { digit } else { 8 });
    let subnets = network.trunc().subnets(length).into_iter().flatten();
    subnets
        .map(|subnet| zone(subnet.addr(), network.max_prefix_len() - length))
        .collect()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Zone {
    /// Lower-case, with a final dot. Empty where an old release keeps an invalid zone, which matches nothing.
    pub name: String,
    /// The argument that gave it, or the server key that it was inherited from.
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Zones(pub Vec<Zone>);

impl Zones {
    /// The longest zone that holds the lower-case `name`.
    pub fn longest(&self, name: &str) -> Option<&Zone> {
        self.0
            .iter()
            .rev()
            .filter(|zone| name::is_in(name, &zone.name))
            .max_by_key(|zone| zone.name.len())
    }

    pub fn covers(&self, name: &str) -> bool {
        self.0.iter().any(|zone| name::is_in(name, &zone.name))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|zone| zone.name.as_str())
    }

    pub fn matchers(&self, found: &mut dyn FnMut(Matcher, Span)) {
        self.0
            .iter()
            .filter(|zone| !zone.name.is_empty())
            .for_each(|zone| found(Matcher::Zone(zone.name.clone()), zone.span));
    }
}
