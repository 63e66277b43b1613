//! What one line of a log says about its query.

use std::net::IpAddr;

use coreplan_coredns::dns::{DNSClass, Protocol, RecordType, ResponseCode, codes, name};
use coreplan_coredns::server::Query;

/// Without EDNS, a reply over UDP holds this many bytes.
const PLAIN_SIZE: u16 = 512;

/// The values of one line, as they are written. Those that its format leaves out are `None`.
#[derive(Clone, Copy, Default)]
pub struct Words<'a> {
    pub name: Option<&'a str>,
    pub record_type: Option<&'a str>,
    pub class: Option<&'a str>,
    pub protocol: Option<&'a str>,
    pub client: Option<&'a str>,
    pub dnssec_ok: Option<bool>,
    pub size: Option<u16>,
    pub code: Option<&'a str>,
    pub flags: Option<&'a str>,
}

pub struct Entry {
    pub asked: Asked,
    pub client: Option<IpAddr>,
    pub code: LoggedCode,
}

/// All of a query that can bear on its reply, except who sent it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Asked {
    /// It is in lower case, and has its final dot.
    pub name: Box<str>,
    pub record_type: RecordType,
    pub class: DNSClass,
    pub is_tcp: bool,
    dnssec_ok: bool,
    /// The largest reply that the client takes over UDP.
    size: u16,
}

/// What the log says of the reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LoggedCode {
    /// The reply had the response code of this number. hickory's type for it has no order.
    Sent(u16),
    /// No plugin wrote a reply. The query was dropped, or the server itself sent an error afterwards.
    Unwritten,
    /// The format has no `{rcode}`.
    Omitted,
}

impl LoggedCode {
    pub fn of(code: ResponseCode) -> Self {
        Self::Sent(code.into())
    }

    /// The response code, if the line has one.
    pub fn sent(self) -> Option<ResponseCode> {
        match self {
            Self::Sent(number) => Some(number.into()),
            Self::Unwritten | Self::Omitted => None,
        }
    }
}

impl Words<'_> {
    /// It is `None` if the name or the type is missing, or if a value is not one that CoreDNS writes.
    pub fn entry(&self) -> Option<Entry> {
        let is_tcp = self.protocol == Some("tcp");
        let asked = Asked {
            name: self.name?.to_ascii_lowercase().into(),
            record_type: record_type(self.record_type?)?,
            class: self.class.map_or(Some(DNSClass::IN), class)?,
            is_tcp,
            dnssec_ok: self.dnssec_ok.unwrap_or(false),
            size: match self.size {
                Some(size) if !is_tcp => size,
                _ => PLAIN_SIZE,
            },
        };
        let client = match self.client {
            Some(text) => Some(address(text)?),
            None => None,
        };
        let code = self.code()?;
        Some(Entry {
            asked,
            client,
            code,
        })
    }

    fn code(&self) -> Option<LoggedCode> {
        match (self.code, self.flags) {
            // Before 1.8.5 a missing reply was logged as NOERROR, and only its missing flags give it away.
            (Some("-"), _) | (Some("NOERROR"), Some("-")) => Some(LoggedCode::Unwritten),
            (Some(text), _) => codes::rcode(text)
                .map(LoggedCode::of)
                .or_else(|| text.parse().ok().map(LoggedCode::Sent)),
            (None, _) => Some(LoggedCode::Omitted),
        }
    }
}

impl Asked {
    /// Whether the name fits in a message. The reader keeps only questions for which that holds.
    pub(super) fn is_valid(&self) -> bool {
        name::is_fqdn(&self.name) && name::parse(&self.name).is_some()
    }

    /// The query from some pod. Its reply's trace has no descriptions, which saves time.
    pub(super) fn query(&self) -> Query {
        let name = name::parse(&self.name).expect("the reader has checked the name");
        let mut query = Query::new(name, self.record_type);
        query.explain = false;
        query.request.set_class(self.class);
        if self.is_tcp {
            query.protocol = Protocol::Tcp;
        }
        // A log does not say whether a query had EDNS, but the common resolvers that ask for no more than this have none.
        if self.size <= PLAIN_SIZE && !self.dnssec_ok {
            query.request.edns = None;
        }
        if let Some(edns) = &mut query.request.edns {
            edns.set_max_payload(self.size)
                .set_dnssec_ok(self.dnssec_ok);
        }
        query
    }
}

fn record_type(text: &str) -> Option<RecordType> {
    codes::record_type(text).or_else(|| numbered("TYPE", text).map(RecordType::from))
}

fn class(text: &str) -> Option<DNSClass> {
    codes::class(text).or_else(|| numbered("CLASS", text).map(DNSClass::from))
}

/// The number in a word such as `TYPE65`.
fn numbered(prefix: &str, text: &str) -> Option<u16> {
    text.strip_prefix(prefix)?.parse().ok()
}

/// An IPv6 address may stand in brackets, and a link-local one is followed by `%` and its interface.
fn address(text: &str) -> Option<IpAddr> {
    let bare = text.trim_start_matches('[').split([']', '%']).next()?;
    Some(bare.parse::<IpAddr>().ok()?.to_canonical())
}
