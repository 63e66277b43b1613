//! Records as zone-file text.

use std::fmt::Write;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use data_encoding::{BASE32HEX_NOPAD, BASE64, HEXLOWER};
use hickory_proto::rr::{Name, RecordType};
use hickory_proto::serialize::binary::BinDecodable;

use super::codes;
use super::layout::{self, Field, days_before, strings};
use crate::dns::{RData, Record};

/// An A or AAAA record, as the address requires.
pub fn address(owner: Name, ttl: u32, address: IpAddr) -> Record {
    Record::from_rdata(owner, ttl, address.into())
}

pub fn is_unsendable(record: &Record) -> bool {
    matches!(record.data, RData::Unsendable(_))
}

pub fn is_unread(record: &Record) -> bool {
    matches!(record.data, RData::Unread(_))
}

fn opaque_bytes(data: &RData) -> Option<&[u8]> {
    if let RData::Opaque(_, bytes) = data {
        Some(bytes)
    } else {
        None
    }
}

pub fn dname(target: &Name) -> RData {
    let mut bytes = Vec::new();
    layout::push_name(&mut bytes, target);
    RData::Opaque(RecordType::DNAME, bytes)
}

/// The target of a DNAME record, for which hickory has no form.
pub fn dname_target(data: &RData) -> Option<Name> {
    Name::from_bytes(opaque_bytes(data).filter(|_| data.record_type() == RecordType::DNAME)?).ok()
}

/// The type that an RRSIG record signs.
pub fn covered_type(data: &RData) -> Option<RecordType> {
    let bytes = opaque_bytes(data).filter(|_| data.record_type() == RecordType::RRSIG)?;
    Some(u16::from_be_bytes(*bytes.first_chunk()?).into())
}

/// The target of an SVCB or HTTPS record.
pub fn service_target(data: &RData) -> Option<Name> {
    let bytes = opaque_bytes(data)
        .filter(|_| matches!(data.record_type(), RecordType::SVCB | RecordType::HTTPS))?;
    Name::from_bytes(bytes.get(2..)?).ok()
}

/// The flags, algorithm and public key of a DNSKEY record.
pub fn key_fields(data: &RData) -> Option<(u16, u8, &[u8])> {
    match opaque_bytes(data).filter(|_| data.record_type() == RecordType::DNSKEY)? {
        [high, low, _protocol, algorithm, key @ ..] => {
            Some((u16::from_be_bytes([*high, *low]), *algorithm, key))
        }
        _ => None,
    }
}

/// One line, as dig prints it but with single spaces.
pub fn text(record: &Record) -> String {
    let class = codes::class_text(record.dns_class);
    let kind = codes::type_text(record.record_type());
    [
        name_text(&record.name),
        record.ttl.to_string(),
        class,
        kind,
        data_text(&record.data),
    ]
    .join(" ")
}

pub fn data_text(data: &RData) -> String {
    match data {
        RData::A(address) => return address.0.to_string(),
        RData::Unsupplied(..) => return "?".into(),
        RData::Unsendable(_) => return "(data that CoreDNS cannot pack)".into(),
        RData::Unread(_) => return "(data that coreplan does not read)".into(),
        _ => {}
    }
    let record_type = data.record_type();
    let bytes = layout::encode(data);
    fields_text(record_type, &bytes)
        .unwrap_or_else(|| format!("\\# {} {}", bytes.len(), runs(&HEXLOWER.encode(&bytes), 32)))
}

fn fields_text(record_type: RecordType, mut bytes: &[u8]) -> Option<String> {
    let kind = codes::known_type(record_type)?;
    // Obsolete types are printed in the generic form, which every tool reads.
    if [
        "MD", "MF", "MB", "MG", "MR", "MINFO", "NXT", "EID", "NIMLOC", "RKEY", "TALINK", "UINFO",
        "UID", "GID", "TA",
    ]
    .contains(&kind)
    {
        return None;
    }
    let mut parts = Vec::new();
    for &(field, _) in layout::fields(record_type)? {
        let own;
        (own, bytes) = layout::split(field, bytes)?;
        parts.push(match (kind, field) {
            ("CERT", Field::Algorithm) => {
                codes::mnemonic(codes::ALGORITHMS, own[0].into(), "").replace('-', "")
            }
            ("X25", _) => quoted(&own[1..]),
            _ => field_text(field, own)?,
        });
    }
    parts.retain(|part| !part.is_empty());
    bytes.is_empty().then(|| parts.join(" "))
}

fn field_text(field: Field, bytes: &[u8]) -> Option<String> {
    Some(match field {
        Field::U8 | Field::U16 | Field::U32 | Field::Seconds | Field::Algorithm => {
            number(bytes).to_string()
        }
        Field::Time => time(number(bytes).into()),
        Field::Type => codes::type_text((number(bytes) as u16).into()),
        Field::CertificateKind => {
            codes::mnemonic(codes::CERTIFICATE_KINDS, number(bytes) as u16, "")
        }
        Field::Domain => name_text(&Name::from_bytes(bytes).ok()?),
        Field::Ipv4 | Field::Ipv6 => address_text(bytes)?,
        Field::Quoted => quoted(&bytes[1..]),
        Field::Word => escaped(&bytes[1..], b"\"\\", b' '),
        Field::Groups(_, group, separator) => join(
            bytes.chunks(group).map(|chunk| HEXLOWER.encode(chunk)),
            &separator.to_string(),
        ),
        Field::Salt if bytes.len() == 1 => "-".into(),
        Field::Salt => HEXLOWER.encode(&bytes[1..]),
        Field::Hash => BASE32HEX_NOPAD.encode(&bytes[1..]).to_ascii_lowercase(),
        Field::Strings | Field::Pair => join(strings(bytes)?.into_iter().map(quoted), " "),
        Field::Text => quoted(bytes),
        Field::Hex(run) => runs(&HEXLOWER.encode(bytes), run),
        Field::Base64(run) => runs(&BASE64.encode(bytes), run),
        Field::Types => types(bytes)?,
        Field::Location => location(bytes.try_into().ok()?),
        Field::Parameters => parameters(bytes)?,
        Field::Prefixes => prefixes(bytes)?,
        Field::Unread => return None,
    })
}

fn number(bytes: &[u8]) -> u32 {
    bytes
        .iter()
        .fold(0, |sum, byte| sum << 8 | u32::from(*byte))
}

fn join(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.collect::<Vec<_>>().join(separator)
}

fn runs(digits: &str, length: usize) -> String {
    join(
        digits
            .as_bytes()
            .chunks(length)
            .map(|run| String::from_utf8_lossy(run).into()),
        " ",
    )
}

/// Bytes below `lowest` or beyond ASCII become `\DDD`.
fn escaped(bytes: &[u8], special: &[u8], lowest: u8) -> String {
    let mut text = String::with_capacity(bytes.len());
    for &byte in bytes {
        match byte {
            _ if special.contains(&byte) => text.extend(['\\', byte as char]),
            _ if (lowest..=b'~').contains(&byte) => text.push(byte as char),
            _ => drop(write!(text, "\\{byte:03}")),
        }
    }
    text
}

fn quoted(bytes: &[u8]) -> String {
    format!("\"{}\"", escaped(bytes, b"\"\\", b' '))
}

/// As dig spells it, which differs from CoreDNS in a few escapes.
pub fn name_text(name: &Name) -> String {
    super::name::spell(name, |byte| {
        matches!(byte, b'"' | b'(' | b')' | b'.' | b';' | b'\\' | b'@' | b'$')
    })
}

fn address_text(bytes: &[u8]) -> Option<String> {
    Some(match *bytes {
        [a, b, c, d] => Ipv4Addr::new(a, b, c, d).to_string(),
        [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, a, b, c, d] if [a, b] != [0, 0] => {
            format!("::{a}.{b}.{c}.{d}")
        }
        _ => Ipv6Addr::from(<[u8; 16]>::try_from(bytes).ok()?).to_string(),
    })
}

fn time(seconds: i64) -> String {
    let days = seconds / 86_400;
    let clock = seconds % 86_400;
    let months = (1970 + days / 366..).flat_map(|year| (1..=12).map(move |month| (year, month)));
    let (year, month) = months
        .take_while(|(year, month)| days_before(*year, *month) <= days)
        .last()
        .unwrap_or((1970, 1));
    let day = days - days_before(year, month) + 1;
    format!(
        "{year}{month:02}{day:02}{:02}{:02}{:02}",
        clock / 3600,
        clock / 60 % 60,
        clock % 60
    )
}

fn types(mut bytes: &[u8]) -> Option<String> {
    let mut names = Vec::new();
    while let [window, length @ 0..=32, rest @ ..] = bytes {
        let bits;
        (bits, bytes) = rest.split_at_checked((*length).into())?;
        let set = (0..bits.len() * 8).filter(|bit| bits[bit / 8] & (0x80 >> (bit % 8)) != 0);
        names.extend(
            set.map(|bit| codes::type_text(u16::from_be_bytes([*window, bit as u8]).into())),
        );
    }
    bytes.is_empty().then(|| names.join(" "))
}

fn location(bytes: &[u8; 16]) -> String {
    let angle = |bytes: &[u8], [ahead, behind]: [char; 2]| {
        let size = number(bytes).abs_diff(1 << 31);
        let side = if bytes[0] >= 0x80 { ahead } else { behind };
        format!(
            "{} {} {}.{:03} {side}",
            size / 3_600_000,
            size / 60_000 % 60,
            size / 1000 % 60,
            size % 1000
        )
    };
    let latitude = angle(&bytes[4..8], ['N', 'S']);
    let longitude = angle(&bytes[8..12], ['E', 'W']);
    let mut centimetres = vec![f64::from(number(&bytes[12..])) - 1e7];
    if bytes[1..4] != [0x12, 0x16, 0x13] {
        centimetres.extend(
            bytes[1..4]
                .iter()
                .map(|size| f64::from(size >> 4) * 10_f64.powi((size & 15).into())),
        );
    }
    format!(
        "{latitude} {longitude} {}",
        join(
            centimetres
                .iter()
                .map(|length| format!("{:.2}m", length / 100.0)),
            " "
        )
    )
}

fn prefixes(mut bytes: &[u8]) -> Option<String> {
    let mut items = Vec::new();
    while let [0, family, length, flags, rest @ ..] = bytes {
        let start;
        (start, bytes) = rest.split_at_checked((flags & 0x7f).into())?;
        let mut address = start.to_vec();
        address.resize(if *family == 1 { 4 } else { 16 }, 0);
        items.push(format!(
            "{}{family}:{}/{length}",
            if *flags >= 0x80 { "!" } else { "" },
            address_text(&address)?
        ));
    }
    bytes.is_empty().then(|| items.join(" "))
}

fn parameters(mut bytes: &[u8]) -> Option<String> {
    let key_text = |key: &[u8]| codes::mnemonic(codes::PARAMETERS, number(key) as u16, "key");
    let mut items = Vec::new();
    while let Some((head, rest)) = bytes.split_at_checked(4) {
        let (key, value);
        (key, (value, bytes)) = (
            key_text(&head[..2]),
            rest.split_at_checked(number(&head[2..]) as usize)?,
        );
        let text = match key.as_str() {
            "mandatory" => join(value.chunks(2).map(key_text), ","),
            "alpn" => join(
                strings(value)?
                    .into_iter()
                    .map(|id| escaped(id, b"\"\\,", b' ')),
                ",",
            ),
            "port" => number(value).to_string(),
            "ipv4hint" => join(value.chunks(4).filter_map(address_text), ","),
            "ipv6hint" => join(value.chunks(16).filter_map(address_text), ","),
            "ech" => BASE64.encode(value),
            _ => escaped(value, b"\"\\", b' '),
        };
        items.push(if value.is_empty() {
            key
        } else {
            format!("{key}=\"{text}\"")
        });
    }
    bytes.is_empty().then(|| items.join(" "))
}
