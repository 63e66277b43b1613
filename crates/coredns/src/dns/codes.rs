//! The mnemonics of types, classes and response codes. hickory knows fewer than CoreDNS does.

use hickory_proto::op::ResponseCode;
use hickory_proto::rr::{DNSClass, RecordType};

use crate::release::{ALWAYS, Releases, since};

type Table = &'static [(&'static str, u16)];

#[rustfmt::skip]
pub const TYPES: Table = &[
    ("None", 0), ("A", 1), ("NS", 2), ("MD", 3), ("MF", 4), ("CNAME", 5), ("SOA", 6), ("MB", 7), ("MG", 8), ("MR", 9),
    ("NULL", 10), ("PTR", 12), ("HINFO", 13), ("MINFO", 14), ("MX", 15), ("TXT", 16), ("RP", 17), ("AFSDB", 18),
    ("X25", 19), ("ISDN", 20), ("RT", 21), ("NSAP-PTR", 23), ("SIG", 24), ("KEY", 25), ("PX", 26), ("GPOS", 27),
    ("AAAA", 28), ("LOC", 29), ("NXT", 30), ("EID", 31), ("NIMLOC", 32), ("SRV", 33), ("ATMA", 34), ("NAPTR", 35),
    ("KX", 36), ("CERT", 37), ("DNAME", 39), ("OPT", 41), ("APL", 42), ("DS", 43), ("SSHFP", 44), ("IPSECKEY", 45),
    ("RRSIG", 46), ("NSEC", 47), ("DNSKEY", 48), ("DHCID", 49), ("NSEC3", 50), ("NSEC3PARAM", 51), ("TLSA", 52),
    ("SMIMEA", 53), ("HIP", 55), ("NINFO", 56), ("RKEY", 57), ("TALINK", 58), ("CDS", 59), ("CDNSKEY", 60),
    ("OPENPGPKEY", 61), ("CSYNC", 62), ("ZONEMD", 63), ("SVCB", 64), ("HTTPS", 65), ("SPF", 99), ("UINFO", 100),
    ("UID", 101), ("GID", 102), ("UNSPEC", 103), ("NID", 104), ("L32", 105), ("L64", 106), ("LP", 107),
    ("EUI48", 108), ("EUI64", 109), ("NXNAME", 128), ("TKEY", 249), ("TSIG", 250), ("IXFR", 251), ("AXFR", 252),
    ("MAILB", 253), ("MAILA", 254), ("ANY", 255), ("URI", 256), ("CAA", 257), ("AVC", 258), ("AMTRELAY", 260),
    ("RESINFO", 261), ("TA", 32768), ("DLV", 32769), ("Reserved", 65535),
];

pub const CLASSES: Table = &[
    ("IN", 1),
    ("CS", 2),
    ("CH", 3),
    ("HS", 4),
    ("NONE", 254),
    ("ANY", 255),
];

#[rustfmt::skip]
pub const RCODES: Table = &[
    ("NOERROR", 0), ("FORMERR", 1), ("SERVFAIL", 2), ("NXDOMAIN", 3), ("NOTIMP", 4), ("NOTIMPL", 4), ("REFUSED", 5),
    ("YXDOMAIN", 6), ("YXRRSET", 7), ("NXRRSET", 8), ("NOTAUTH", 9), ("NOTZONE", 10), ("DSOTYPENI", 11),
    ("BADSIG", 16), ("BADKEY", 17), ("BADTIME", 18), ("BADMODE", 19), ("BADNAME", 20), ("BADALG", 21),
    ("BADTRUNC", 22), ("BADCOOKIE", 23),
];

#[rustfmt::skip]
pub const ALGORITHMS: Table = &[
    ("RSAMD5", 1), ("DH", 2), ("DSA", 3), ("RSASHA1", 5), ("DSA-NSEC3-SHA1", 6), ("RSASHA1-NSEC3-SHA1", 7),
    ("RSASHA256", 8), ("RSASHA512", 10), ("ECC-GOST", 12), ("ECDSAP256SHA256", 13), ("ECDSAP384SHA384", 14),
    ("ED25519", 15), ("ED448", 16), ("INDIRECT", 252), ("PRIVATEDNS", 253), ("PRIVATEOID", 254),
];

#[rustfmt::skip]
pub const CERTIFICATE_KINDS: Table = &[
    ("PKIX", 1), ("SPKI", 2), ("PGP", 3), ("IPKIX", 4), ("ISPKI", 5), ("IPGP", 6), ("ACPKIX", 7), ("IACPKIX", 8),
    ("URI", 253), ("OID", 254),
];

/// The keys of SVCB and HTTPS parameters.
#[rustfmt::skip]
pub const PARAMETERS: Table = &[
    ("mandatory", 0), ("alpn", 1), ("no-default-alpn", 2), ("port", 3), ("ipv4hint", 4), ("ech", 5), ("ipv6hint", 6),
    ("dohpath", 7), ("ohttp", 8),
];

pub(super) fn number(table: Table, name: &str) -> Option<u16> {
    table
        .iter()
        .find(|(known, _)| *known == name)
        .map(|(_, number)| *number)
}

pub(super) fn mnemonic(table: Table, number: u16, prefix: &str) -> String {
    let known = table.iter().find(|(_, known)| *known == number);
    known.map_or_else(|| format!("{prefix}{number}"), |(name, _)| name.to_string())
}

/// The releases that know a type or response code by this upper-case name.
pub fn life(name: &str) -> Releases {
    match name {
        "APL" => since("1.6.7"),
        "SVCB" | "HTTPS" => since("1.8.0"),
        "ZONEMD" => since("1.8.4"),
        "AMTRELAY" | "IPSECKEY" => since("1.11.0"),
        "NXNAME" => since("1.11.4"),
        "RESINFO" => since("1.12.1"),
        "DSOTYPENI" => since("1.12.2"),
        _ => ALWAYS,
    }
}

/// Like the other look-ups here, this minds letter case.
pub fn record_type(name: &str) -> Option<RecordType> {
    number(TYPES, name).map(RecordType::from)
}

pub fn class(name: &str) -> Option<DNSClass> {
    number(CLASSES, name).map(DNSClass::from)
}

pub fn rcode(name: &str) -> Option<ResponseCode> {
    number(RCODES, name).map(Into::into)
}

pub(super) fn known_type(record_type: RecordType) -> Option<&'static str> {
    let at = TYPES
        .binary_search_by_key(&record_type.into(), |(_, number)| *number)
        .ok()?;
    Some(TYPES[at].0)
}

pub fn type_text(record_type: RecordType) -> String {
    mnemonic(TYPES, record_type.into(), "TYPE")
}

pub fn class_text(class: DNSClass) -> String {
    mnemonic(CLASSES, class.into(), "CLASS")
}

pub fn rcode_text(rcode: ResponseCode) -> String {
    mnemonic(RCODES, rcode.into(), "RCODE")
}
