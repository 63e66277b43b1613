//! Records as zone-file text.

use std::fmt::Write;
use std::net::IpAddr;

use hickory_proto::rr::{Name, RData, Record};

use super::{codes, name};

/// An A or AAAA record, as the address requires.
pub fn address(owner: Name, ttl: u32, address: IpAddr) -> Record {
    Record::from_rdata(owner, ttl, address.into())
}

/// One line, as dig prints it but with single spaces.
pub fn text(record: &Record) -> String {
    let (class, kind) = (codes::class_text(record.dns_class), codes::type_text(record.record_type()));
    format!("{} {} {class} {kind} {}", name::text(&record.name), record.ttl, data_text(&record.data))
}

pub fn data_text(data: &RData) -> String {
    match data {
        RData::CNAME(target) => name::text(target),
        RData::NS(target) => name::text(target),
        RData::PTR(target) => name::text(target),
        RData::MX(mx) => format!("{} {}", mx.preference, name::text(&mx.exchange)),
        RData::SRV(srv) => format!("{} {} {} {}", srv.priority, srv.weight, srv.port, name::text(&srv.target)),
        RData::SOA(soa) => {
            let timers = [soa.refresh, soa.retry, soa.expire].map(|seconds| (seconds as u32).to_string()).join(" ");
            format!("{} {} {} {timers} {}", name::text(&soa.mname), name::text(&soa.rname), soa.serial, soa.minimum)
        }
        RData::TXT(txt) => txt.txt_data.iter().map(|string| quoted(string)).collect::<Vec<_>>().join(" "),
        RData::HINFO(info) => format!("{} {}", quoted(&info.cpu), quoted(&info.os)),
        other => other.to_string(),
    }
}

fn quoted(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => text.extend(['\\', byte as char]),
            b' '..=b'~' => text.push(byte as char),
            _ => drop(write!(text, "\\{byte:03}")),
        }
    }
    text + "\""
}
