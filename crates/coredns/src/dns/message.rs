//! Messages and records. They differ from hickory's in one way: they can say what is not known about them.

use std::fmt;
use std::net::IpAddr;
use std::ops::RangeInclusive;

use hickory_proto::op::{Edns, MessageType, Metadata, OpCode, Query};
use hickory_proto::rr::{DNSClass, Name, RecordType, rdata};

/// RFC 2181 allows no more.
const LONGEST_TTL: u32 = i32::MAX as u32;

/// A reply. The OPT record is kept apart from the sections.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub metadata: Metadata,
    pub queries: Vec<Query>,
    pub answers: Vec<Record>,
    pub authorities: Vec<Record>,
    pub additionals: Vec<Record>,
    pub edns: Option<Edns>,
}

impl Message {
    /// An empty NOERROR reply.
    pub fn response(id: u16) -> Self {
        Self {
            metadata: Metadata::new(id, MessageType::Response, OpCode::Query),
            queries: Vec::new(),
            answers: Vec::new(),
            authorities: Vec::new(),
            additionals: Vec::new(),
            edns: None,
        }
    }

    pub fn all_sections(&self) -> impl Iterator<Item = &Record> {
        self.answers
            .iter()
            .chain(&self.authorities)
            .chain(&self.additionals)
    }

    pub fn all_sections_mut(&mut self) -> impl Iterator<Item = &mut Record> {
        self.answers
            .iter_mut()
            .chain(&mut self.authorities)
            .chain(&mut self.additionals)
    }
}

#[derive(Clone, Debug)]
pub struct Record {
    pub name: Name,
    pub dns_class: DNSClass,
    pub ttl: Ttl,
    pub data: RData,
}

impl Record {
    /// A record of class IN.
    pub fn from_rdata(name: Name, ttl: impl Into<Ttl>, data: RData) -> Self {
        Self {
            name,
            dns_class: DNSClass::IN,
            ttl: ttl.into(),
            data,
        }
    }

    /// Takes the place of an answer that was not supplied, so that changes to its owner and TTL still show.
    pub fn stand_in(name: Name, record_type: RecordType) -> Self {
        Self::from_rdata(name, Ttl::Unknown, RData::Unsupplied(record_type, None))
    }

    /// Whether its data was not supplied.
    pub fn is_stand_in(&self) -> bool {
        matches!(self.data, RData::Unsupplied(..))
    }

    pub fn record_type(&self) -> RecordType {
        self.data.record_type()
    }
}

/// As RFC 2136 defines it, two records are equal whatever their TTLs are.
impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.dns_class == other.dns_class && self.data == other.data
    }
}

/// A time to live. An unknown one sorts above all others, so a ceiling turns it into the longest that it can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ttl {
    Seconds(u32),
    /// An upstream that was not supplied chooses it.
    Unknown,
}

impl Ttl {
    pub fn seconds(self) -> Option<u32> {
        match self {
            Self::Seconds(seconds) => Some(seconds),
            Self::Unknown => None,
        }
    }

    /// The nearest TTL in `range`. An unknown one stays unknown unless the range has a ceiling.
    pub fn clamped(self, range: &RangeInclusive<u32>) -> Self {
        if self == Self::Unknown && *range.end() >= LONGEST_TTL {
            return self;
        }
        Self::Seconds(self.at_most(*range.end()).max(*range.start()))
    }

    /// Its seconds, up to `ceiling`.
    pub fn at_most(self, ceiling: u32) -> u32 {
        self.seconds()
            .map_or(ceiling, |seconds| seconds.min(ceiling))
    }
}

impl From<u32> for Ttl {
    fn from(seconds: u32) -> Self {
        Self::Seconds(seconds)
    }
}

impl fmt::Display for Ttl {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Seconds(seconds) => seconds.fmt(out),
            Self::Unknown => out.write_str("?"),
        }
    }
}

/// The data of a record. Only the types that plugins look into have a form of their own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RData {
    A(rdata::A),
    AAAA(rdata::AAAA),
    CNAME(rdata::CNAME),
    MX(rdata::MX),
    NS(rdata::NS),
    PTR(rdata::PTR),
    SOA(rdata::SOA),
    SRV(rdata::SRV),
    TXT(rdata::TXT),
    HINFO(rdata::HINFO),
    NAPTR(rdata::NAPTR),
    /// The data of any other type, as it is sent.
    Opaque(RecordType, Vec<u8>),
    /// It comes from an upstream or an object that was not supplied. An object is named, as in `web.shop.svc`, because
    /// two of them have different addresses.
    Unsupplied(RecordType, Option<String>),
    /// CoreDNS loads it but cannot put it in a message, so a reply that holds it is never sent.
    Unsendable(RecordType),
    /// Its type is too rare to be modelled.
    Unread(RecordType),
}

impl RData {
    pub fn record_type(&self) -> RecordType {
        match self {
            Self::A(_) => RecordType::A,
            Self::AAAA(_) => RecordType::AAAA,
            Self::CNAME(_) => RecordType::CNAME,
            Self::MX(_) => RecordType::MX,
            Self::NS(_) => RecordType::NS,
            Self::PTR(_) => RecordType::PTR,
            Self::SOA(_) => RecordType::SOA,
            Self::SRV(_) => RecordType::SRV,
            Self::TXT(_) => RecordType::TXT,
            Self::HINFO(_) => RecordType::HINFO,
            Self::NAPTR(_) => RecordType::NAPTR,
            Self::Opaque(record_type, _)
            | Self::Unsupplied(record_type, _)
            | Self::Unsendable(record_type)
            | Self::Unread(record_type) => *record_type,
        }
    }

    pub fn ip_addr(&self) -> Option<IpAddr> {
        match self {
            Self::A(address) => Some(address.0.into()),
            Self::AAAA(address) => Some(address.0.into()),
            _ => None,
        }
    }
}

impl From<IpAddr> for RData {
    fn from(address: IpAddr) -> Self {
        match address {
            IpAddr::V4(address) => Self::A(address.into()),
            IpAddr::V6(address) => Self::AAAA(address.into()),
        }
    }
}
