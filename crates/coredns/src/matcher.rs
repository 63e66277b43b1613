//! The distinctions that a configuration draws between queries.

use hickory_proto::rr::{DNSClass, RecordType};
use ipnet::IpNet;

/// One test of a query. Names are lower-case and end in a dot.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Matcher {
    Name(String),
    /// A name and all below it.
    Zone(String),
    Prefix(String),
    Suffix(String),
    Substring(String),
    /// On the whole name, unanchored, in the syntax of the `regex` crate.
    Regex(String),
    Type(RecordType),
    Class(DNSClass),
    Client(IpNet),
    /// A test that cannot be put as any of the above, described as a noun phrase.
    Opaque(String),
}
