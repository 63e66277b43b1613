//! The distinctions that a configuration draws between queries.

use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::LazyLock;

use coreplan_syntax::Span;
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
    /// Like `Regex`, for a form of name that the plugin itself tells apart. The plugin also lists a name of that form.
    Form(String),
    Type(RecordType),
    Class(DNSClass),
    Client(IpNet),
    /// A test that cannot be put as any of the above, described as a noun phrase.
    Opaque(String),
}

/// A name that a plugin's data lists, such as a line of a hosts file or a Service. There may be millions.
///
/// A name may be listed several times. All of its entries then count together.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// In lower case, with a final dot.
    pub name: &'a str,
    /// The line of the directive that serves it.
    pub directive: Span,
    /// A [`digest`] that is equal for entries whose replies differ only in names and addresses.
    pub shape: u64,
    /// A [`digest`] of the data in its replies.
    pub content: u64,
}

/// Stands for `value` in comparisons. The key is random, so nobody can prepare two values with one digest.
pub fn digest(value: impl Hash) -> u64 {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEY.hash_one(value)
}
