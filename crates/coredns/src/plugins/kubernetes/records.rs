//! Records for what a search found. A name that no message can hold makes a record that cannot be sent.

use std::collections::HashSet;

use super::WEIGHT_AT_LEAST_ONE;
use super::search::{PortNumber, Target};
use crate::Release;
use crate::dns::{Name, RData, Record, RecordType, Ttl, name, rdata};
use crate::world::cluster::Host;

/// A CNAME, NS or PTR record.
pub fn pointing(owner: &Name, ttl: impl Into<Ttl>, kind: RecordType, target: &str) -> Record {
    let data = name::parse(target).map_or(RData::Unsendable(kind), |target| match kind {
        RecordType::NS => RData::NS(rdata::NS(target)),
        RecordType::PTR => RData::PTR(rdata::PTR(target)),
        _ => RData::CNAME(rdata::CNAME(target)),
    });
    Record::from_rdata(owner.clone(), ttl, data)
}

/// A serial that CoreDNS takes from the clock is 0.
pub fn soa(
    zone: &str,
    ttl: u32,
    [server, mailbox]: [&str; 2],
    serial: u32,
    negative_ttl: u32,
) -> Record {
    let [server, mailbox] = [server, mailbox].map(|prefix| name::parse(&name::join(prefix, zone)));
    let data =
        server
            .zip(mailbox)
            .map_or(RData::Unsendable(RecordType::SOA), |(server, mailbox)| {
                RData::SOA(rdata::SOA::new(
                    server,
                    mailbox,
                    serial,
                    7200,
                    1800,
                    86400,
                    negative_ttl,
                ))
            });
    Record::from_rdata(name::parse(zone).unwrap_or_default(), ttl, data)
}

/// The target's address under `owner`, if it has one.
pub fn address(owner: &Name, ttl: u32, target: &Target) -> Option<Record> {
    let data = match target.host {
        Host::Address(address) => address.into(),
        Host::Unsupplied(kind) => RData::Unsupplied(kind, Some(target.owner.clone())),
        Host::Name(_) => return None,
    };
    Some(Record::from_rdata(owner.clone(), ttl, data))
}

/// The target's address under its own name.
pub fn glue(zone: &str, ttl: u32, target: &Target) -> Option<Record> {
    address(&name::parse(&name::join(&target.owner, zone))?, ttl, target)
}

/// One record for each distinct address of the family that `kind` asks for.
pub fn addresses(owner: &Name, ttl: u32, kind: RecordType, targets: &[Target]) -> Vec<Record> {
    let mut seen = HashSet::new();
    let records = targets
        .iter()
        .filter_map(|target| address(owner, ttl, target));
    records
        .filter(|record| record.record_type() == kind && seen.insert(record.data.ip_addr()))
        .collect()
}

/// One SRV record for each distinct name and port. The weights share 100 among all of `count` targets.
pub fn services<'t>(
    (owner, ttl, zone): (&Name, u32, &str),
    targets: impl Iterator<Item = &'t Target>,
    count: usize,
    release: Release,
) -> Vec<Record> {
    let weight = ((100.0 / (count * 100) as f64 * 100.0) as u16)
        .max(release.has(&WEIGHT_AT_LEAST_ONE).into());
    let mut seen = HashSet::new();
    let record = |target: &Target| {
        let host = match &target.host {
            Host::Name(host) => host.clone(),
            Host::Address(_) | Host::Unsupplied(_) => name::join(&target.owner, zone),
        };
        let data = match (target.port, name::parse(&host)) {
            (PortNumber::Absent, _) => return None,
            (PortNumber::NotSupplied, _) => {
                RData::Unsupplied(RecordType::SRV, Some(target.owner.clone()))
            }
            (PortNumber::Known(_), None) => RData::Unsendable(RecordType::SRV),
            (PortNumber::Known(port), Some(host)) => {
                RData::SRV(rdata::SRV::new(0, weight, port, host))
            }
        };
        seen.insert((host, target.port))
            .then(|| Record::from_rdata(owner.clone(), ttl, data))
    };
    targets.filter_map(record).collect()
}

/// The addresses of the hosts that SRV records name.
pub fn service_glue(zone: &str, ttl: u32, targets: &[Target]) -> Vec<Record> {
    let mut seen = HashSet::new();
    let records = targets
        .iter()
        .filter(|target| target.port != PortNumber::Absent)
        .filter_map(|target| glue(zone, ttl, target));
    records
        .filter(|record| seen.insert((record.name.clone(), record.data.ip_addr())))
        .collect()
}
