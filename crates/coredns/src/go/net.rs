//! Addresses as Go's `net` package reads them.

use std::net::{IpAddr, Ipv4Addr};

use coreplan_syntax::{Edit, Node, Tree, Word};
use ipnet::IpNet;

use crate::release::{Direction, Release, since};

changes! {
    STRICT_OCTETS: since("1.8.5"), migrate unpad_octets => "An IPv4 address may not have leading zeros.";
}

/// Earlier releases read such octets as decimal. The address may have a scheme, a port or a prefix length.
fn unpad_octets(tree: &Tree, directive: &Node, direction: Direction) -> Result<Vec<Edit>, String> {
    if direction != Direction::Into {
        return Ok(Vec::new());
    }
    let words = directive
        .arguments()
        .iter()
        .chain(directive.children().iter().flat_map(|line| &line.words));
    let unpadded = |word: &Word| {
        let written = &tree.content()[word.range.clone()];
        let start = written.find("://").map_or(0, |scheme_end| scheme_end + 3);
        let padded = written[start..].split([':', '/']).next()?;
        let plain = ip(padded, Release::all().next()?)
            .filter(IpAddr::is_ipv4)?
            .to_string();
        if plain == padded {
            return None;
        }
        let start = word.range.start + start;
        Some(Edit::new(start..start + padded.len(), plain))
    };
    Ok(words.filter_map(unpadded).collect())
}

/// `net.ParseIP`. An IPv4-mapped address counts as IPv4, as it does wherever Go calls `To4`.
pub fn ip(text: &str, release: Release) -> Option<IpAddr> {
    let padded = || {
        let octets: Option<Vec<u8>> = text
            .split('.')
            .map(|octet| super::uint(octet)?.try_into().ok())
            .collect();
        Some(Ipv4Addr::from(<[u8; 4]>::try_from(octets?).ok()?).into())
    };
    match text.parse::<IpAddr>() {
        Ok(address) => Some(address.to_canonical()),
        Err(_) if release.has(&STRICT_OCTETS) => None,
        Err(_) => padded(),
    }
}

/// `net.ParseCIDR`. The host bits are kept.
pub fn cidr(text: &str, release: Release) -> Option<IpNet> {
    let (address, length) = text.split_once('/')?;
    let address = address.parse().ok().or_else(|| ip(address, release))?;
    IpNet::new(address, super::uint(length)?.try_into().ok()?).ok()
}

/// `net.SplitHostPort`. Either part may be empty, and the port is any text.
pub fn split_host_port(text: &str) -> Option<(&str, &str)> {
    let (host, port) = text.rsplit_once(':')?;
    let host = match host.strip_prefix('[') {
        Some(bracketed) => bracketed.strip_suffix(']')?,
        None if host.contains(':') => return None,
        None => host,
    };
    if host.contains(['[', ']']) || port.contains(['[', ']']) {
        return None;
    }
    Some((host, port))
}

pub fn join_host_port(host: &str, port: &str) -> String {
    if host.contains(':') {
        format!("[{host}]:{port}")
    } else {
        format!("{host}:{port}")
    }
}
