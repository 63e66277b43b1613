//! How the CoreDNS process itself turns a host name into addresses.

use std::net::{IpAddr, SocketAddr};
use std::ops::Range;

use coreplan_syntax::{Entry, Lookup, Need};

use super::{ResolvConf, World};
use crate::dns::{RecordType, Request, name};

/// The words of each line of a hosts file, and where the line stands, without its comment.
pub fn hosts_lines(
    text: &str,
) -> impl Iterator<Item = (Range<usize>, std::str::SplitWhitespace<'_>)> {
    text.split_inclusive('\n').scan(0, |offset, line| {
        let entry = line.split('#').next().unwrap_or_default().trim_end();
        let range = *offset + entry.len() - entry.trim_start().len()..*offset + entry.len();
        *offset += line.len();
        Some((range, entry.split_whitespace()))
    })
}

impl World {
    /// Looks in `/etc/hosts`, then asks the servers of `/etc/resolv.conf`.
    pub fn lookup_host(&self, host: &str) -> Lookup<Vec<IpAddr>> {
        let read = |path| match self.host.read(path) {
            Lookup::Known(Entry::File(text)) => Some(text.content),
            _ => None,
        };
        let hosts = read("/etc/hosts").unwrap_or_default();
        let wanted = name::normalize(host);
        let listed = hosts_lines(&hosts).filter_map(|(_, mut words)| {
            words
                .next()?
                .parse()
                .ok()
                .filter(|_| words.any(|word| name::normalize(word) == wanted))
        });
        let listed: Vec<IpAddr> = listed.collect();
        if !listed.is_empty() {
            return Lookup::Known(listed);
        }
        if !host
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        {
            return Lookup::Absent;
        }
        let Some(conf) = read(ResolvConf::PATH).map(|text| ResolvConf::parse(&text)) else {
            return self.unresolved(host, "--resolv-conf FILE and --upstream ADDR=FILE");
        };
        let servers = conf
            .nameservers
            .iter()
            .filter_map(|server| Some(SocketAddr::new(server.parse().ok()?, 53)));
        let servers: Vec<SocketAddr> = servers.collect();
        let mut tried = conf
            .candidates(host)
            .into_iter()
            .map(|candidate| self.lookup_host_at(&candidate, &servers));
        tried
            .find(|found| *found != Lookup::Absent)
            .unwrap_or(Lookup::Absent)
    }

    /// Asks each of `servers` until one has addresses for the name.
    pub fn lookup_host_at(&self, host: &str, servers: &[SocketAddr]) -> Lookup<Vec<IpAddr>> {
        let Some(name) = name::parse(host) else {
            return Lookup::Absent;
        };
        for server in servers {
            let Some(resolver) = self.upstreams.get(server) else {
                match self.unresolved(
                    host.trim_end_matches('.'),
                    &format!("--upstream {}=FILE", server.ip()),
                ) {
                    Lookup::Absent => continue,
                    unknown => return unknown,
                }
            };
            let ask = |kind| resolver.answer(&Request::new(name.clone(), kind)).answers;
            let records = [RecordType::A, RecordType::AAAA].into_iter().flat_map(ask);
            let addresses: Vec<IpAddr> =
                records.filter_map(|record| record.data.ip_addr()).collect();
            if !addresses.is_empty() {
                return Lookup::Known(addresses);
            }
        }
        Lookup::Absent
    }

    fn unresolved(&self, host: &str, flag: &str) -> Lookup<Vec<IpAddr>> {
        if self.closed {
            Lookup::Absent
        } else {
            Lookup::Unknown(Need::new(format!("the address of {host}"), flag))
        }
    }
}

/// Whether an address is one that the Internet does not route.
pub fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_shared = matches!(address.octets(), [100, 64..=127, ..]);
            address.is_private()
                || address.is_loopback()
                || address.is_link_local()
                || address.is_unspecified()
                || is_shared
        }
        IpAddr::V6(address) => {
            address.is_unique_local()
                || address.is_loopback()
                || address.is_unicast_link_local()
                || address.is_unspecified()
        }
    }
}
