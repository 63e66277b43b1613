//! The fields of each record type. Reading, printing and measuring records all follow this one table.

use hickory_proto::rr::{self, Name, RecordType};
use hickory_proto::serialize::binary::{
    BinDecodable, BinDecoder, BinEncodable, BinEncoder, NameEncoding, Restrict,
};

use super::codes;
use crate::dns::RData;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    U8,
    U16,
    U32,
    /// 32 bits, which may be written as `1h30m`.
    Seconds,
    /// 32 bits, written as `YYYYMMDDHHMMSS`.
    Time,
    Type,
    Algorithm,
    CertificateKind,
    Domain,
    Ipv4,
    Ipv6,
    /// A string that must be in quotes.
    Quoted,
    /// A string without quotes.
    Word,
    /// Groups of hexadecimal digits: the number of bytes, the bytes in a group, and the separator.
    Groups(usize, usize, char),
    Salt,
    Hash,
    // Each of the following takes the rest of the record.
    Strings,
    /// Exactly two strings, however many were written.
    Pair,
    /// One string, with no length before it.
    Text,
    /// Printed in runs of this many characters.
    Hex(usize),
    Base64(usize),
    Types,
    Location,
    Parameters,
    Prefixes,
    /// A rare form, which is accepted unread.
    Unread,
}

/// Each field with its name in messages. `None` for a type that can only be written as `\# LENGTH HEX`.
#[rustfmt::skip]
pub fn fields(record_type: RecordType) -> Option<&'static [(Field, &'static str)]> {
    use Field::*;
    Some(match codes::known_type(record_type)? {
        "A" => &[(Ipv4, "address")],
        "AAAA" => &[(Ipv6, "address")],
        "NS" | "CNAME" | "PTR" | "DNAME" | "MD" | "MF" | "MB" | "MG" | "MR" | "NSAP-PTR" => &[(Domain, "target")],
        "SOA" => &[
            (Domain, "name server"), (Domain, "mailbox"), (U32, "serial"),
            (Seconds, "refresh"), (Seconds, "retry"), (Seconds, "expiry"), (Seconds, "minimum TTL"),
        ],
        "MX" | "AFSDB" | "RT" | "KX" | "LP" => &[(U16, "preference"), (Domain, "host")],
        "SRV" => &[(U16, "priority"), (U16, "weight"), (U16, "port"), (Domain, "target")],
        "TXT" | "SPF" | "AVC" | "NINFO" | "RESINFO" | "UINFO" => &[(Strings, "text")],
        "HINFO" | "ISDN" => &[(Pair, "text")],
        "MINFO" | "RP" | "TALINK" => &[(Domain, "first name"), (Domain, "second name")],
        "X25" => &[(Word, "address")],
        "PX" => &[(U16, "preference"), (Domain, "first name"), (Domain, "second name")],
        "GPOS" => &[(Word, "longitude"), (Word, "latitude"), (Word, "altitude")],
        "LOC" => &[(Location, "position")],
        "NAPTR" => &[
            (U16, "order"), (U16, "preference"), (Quoted, "flags"), (Quoted, "service"), (Quoted, "expression"),
            (Domain, "replacement"),
        ],
        "CERT" => &[(CertificateKind, "kind"), (U16, "key tag"), (Algorithm, "algorithm"), (Base64(32), "certificate")],
        "APL" => &[(Prefixes, "prefix")],
        "DS" | "CDS" | "DLV" | "TA" => {
            &[(U16, "key tag"), (Algorithm, "algorithm"), (U8, "digest type"), (Hex(128), "digest")]
        }
        "SSHFP" => &[(U8, "algorithm"), (U8, "fingerprint type"), (Hex(128), "fingerprint")],
        "RRSIG" | "SIG" => &[
            (Type, "covered type"), (Algorithm, "algorithm"), (U8, "label count"), (U32, "original TTL"),
            (Time, "expiry"), (Time, "inception"), (U16, "key tag"), (Domain, "signer"), (Base64(32), "signature"),
        ],
        "NSEC" | "NXT" => &[(Domain, "next name"), (Types, "type")],
        "DNSKEY" | "CDNSKEY" | "KEY" | "RKEY" => {
            &[(U16, "flags"), (U8, "protocol"), (U8, "algorithm"), (Base64(32), "key")]
        }
        "DHCID" => &[(Base64(32), "digest")],
        "OPENPGPKEY" => &[(Base64(usize::MAX), "key")],
        "NSEC3" => {
            &[(U8, "algorithm"), (U8, "flags"), (U16, "iterations"), (Salt, "salt"), (Hash, "next hash"), (Types, "type")]
        }
        "NSEC3PARAM" => &[(U8, "algorithm"), (U8, "flags"), (U16, "iterations"), (Salt, "salt")],
        "TLSA" | "SMIMEA" => &[(U8, "usage"), (U8, "selector"), (U8, "matching type"), (Hex(128), "certificate")],
        "CSYNC" => &[(U32, "serial"), (U16, "flags"), (Types, "type")],
        "ZONEMD" => &[(U32, "serial"), (U8, "scheme"), (U8, "algorithm"), (Hex(128), "digest")],
        "SVCB" | "HTTPS" => &[(U16, "priority"), (Domain, "target"), (Parameters, "parameter")],
        "EID" | "NIMLOC" => &[(Hex(32), "locator")],
        "UID" | "GID" => &[(U32, "number")],
        "NID" | "L64" => &[(U16, "preference"), (Groups(8, 2, ':'), "locator")],
        "L32" => &[(U16, "preference"), (Ipv4, "locator")],
        "EUI48" => &[(Groups(6, 1, '-'), "address")],
        "EUI64" => &[(Groups(8, 1, '-'), "address")],
        "URI" => &[(U16, "priority"), (U16, "weight"), (Text, "target")],
        "CAA" => &[(U8, "flags"), (Word, "tag"), (Text, "value")],
        "HIP" | "IPSECKEY" | "AMTRELAY" | "TKEY" => &[(Unread, "data")],
        _ => return None,
    })
}

/// Splits off the bytes of one field.
pub fn split(field: Field, bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    use Field::*;
    bytes.split_at_checked(match field {
        U8 | Algorithm => 1,
        U16 | Type | CertificateKind => 2,
        U32 | Seconds | Time | Ipv4 => 4,
        Ipv6 => 16,
        Groups(length, ..) => length,
        Quoted | Word | Salt | Hash => usize::from(*bytes.first()?) + 1,
        Domain => {
            let mut decoder = BinDecoder::new(bytes);
            Name::read(&mut decoder).ok()?;
            decoder.index()
        }
        _ => bytes.len(),
    })
}

/// Splits strings that each have their length before them.
pub fn strings(mut bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let mut strings = Vec::new();
    while let [length, rest @ ..] = bytes {
        let string;
        (string, bytes) = rest.split_at_checked((*length).into())?;
        strings.push(string);
    }
    Some(strings)
}

/// Types whose data plugins look into get a form of their own. The rest stay as bytes.
pub fn decode(code: RecordType, bytes: Vec<u8>) -> RData {
    typed(code, &bytes).unwrap_or(RData::Opaque(code, bytes))
}

fn typed(code: RecordType, bytes: &[u8]) -> Option<RData> {
    use RecordType::{A, AAAA, CNAME, HINFO, MX, NAPTR, NS, PTR, SOA, SRV, TXT};
    if !matches!(
        code,
        A | AAAA | NS | CNAME | PTR | MX | SRV | SOA | TXT | HINFO | NAPTR
    ) {
        return None;
    }
    let length = Restrict::new(bytes.len().try_into().ok()?);
    Some(
        match rr::RData::read(&mut BinDecoder::new(bytes), code, length).ok()? {
            rr::RData::A(data) => RData::A(data),
            rr::RData::AAAA(data) => RData::AAAA(data),
            rr::RData::NS(data) => RData::NS(data),
            rr::RData::CNAME(data) => RData::CNAME(data),
            rr::RData::PTR(data) => RData::PTR(data),
            rr::RData::MX(data) => RData::MX(data),
            rr::RData::SRV(data) => RData::SRV(data),
            rr::RData::SOA(data) => RData::SOA(data),
            rr::RData::TXT(data) => RData::TXT(data),
            rr::RData::HINFO(data) => RData::HINFO(data),
            rr::RData::NAPTR(data) => RData::NAPTR(data),
            _ => return None,
        },
    )
}

/// The data as sent, without compression.
pub fn encode(data: &RData) -> Vec<u8> {
    let mut bytes = Vec::new();
    match data {
        RData::Opaque(_, sent) => bytes.extend(sent),
        RData::NS(target) => push_name(&mut bytes, target),
        RData::CNAME(target) => push_name(&mut bytes, target),
        RData::PTR(target) => push_name(&mut bytes, target),
        RData::MX(mx) => {
            bytes.extend(mx.preference.to_be_bytes());
            push_name(&mut bytes, &mx.exchange);
        }
        RData::SOA(soa) => {
            for name in [&soa.mname, &soa.rname].into_iter() {
                push_name(&mut bytes, name);
            }
            let numbers = [
                soa.serial,
                soa.refresh as u32,
                soa.retry as u32,
                soa.expire as u32,
                soa.minimum,
            ];
            bytes.extend(numbers.into_iter().flat_map(u32::to_be_bytes));
        }
        RData::A(data) => emit(&mut bytes, data),
        RData::AAAA(data) => emit(&mut bytes, data),
        RData::SRV(data) => emit(&mut bytes, data),
        RData::TXT(data) => emit(&mut bytes, data),
        RData::HINFO(data) => emit(&mut bytes, data),
        RData::NAPTR(data) => emit(&mut bytes, data),
        RData::Unsupplied(..) | RData::Unsendable(_) | RData::Unread(_) => {}
    }
    bytes
}

fn emit(bytes: &mut Vec<u8>, data: &impl BinEncodable) {
    let mut encoder = BinEncoder::new(bytes);
    encoder.set_name_encoding(NameEncoding::Uncompressed);
    // What is too long for any message is measured and printed as far as it goes.
    drop(data.emit(&mut encoder));
}

pub fn push_name(bytes: &mut Vec<u8>, name: &Name) {
    for label in name.iter() {
        push_string(bytes, label);
    }
    bytes.push(0);
}

pub fn push_string(bytes: &mut Vec<u8>, string: &[u8]) {
    bytes.push(string.len() as u8);
    bytes.extend(string);
}

pub fn takes_rest(field: Field) -> bool {
    use Field::*;
    matches!(
        field,
        Strings
            | Pair
            | Text
            | Hex(_)
            | Base64(_)
            | Types
            | Location
            | Parameters
            | Prefixes
            | Unread
    )
}

/// Days from 1970 to the first of a month, which counts from 1.
pub fn days_before(year: i64, month: i64) -> i64 {
    // With years that start in March, the leap day comes last.
    let (year, month) = if month > 2 {
        (year, month - 3)
    } else {
        (year - 1, month + 9)
    };
    year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 - 719_468
}
