//! The parts of a reply. Each is text in JSON, and can be compared with text.

use std::fmt;

use coreplan_coredns::dns::{self, ResponseCode, codes, record};
use serde::{Serialize, Serializer};

/// One record. It prints as a line of a zone file, such as `nas.lan. 3600 IN A 10.0.0.9`.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(inline))]
pub struct Record(
    #[cfg_attr(feature = "schema", schemars(with = "String"))] pub(crate) dns::Record,
);

impl Record {
    /// The owner's name, with its final dot.
    pub fn name(&self) -> String {
        record::name_text(&self.0.name)
    }

    /// The TTL in seconds, unless an upstream that was not supplied chooses it.
    pub fn ttl(&self) -> Option<u32> {
        self.0.ttl.seconds()
    }

    /// The type, such as `A`.
    pub fn record_type(&self) -> String {
        codes::type_text(self.0.record_type())
    }

    /// The data as a zone file has it, or `?` if it is not known offline.
    pub fn data(&self) -> String {
        record::data_text(&self.0.data)
    }

    /// The owner, TTL, class, type and data, for a table.
    pub(crate) fn columns(&self) -> [String; 5] {
        let class = codes::class_text(self.0.dns_class);
        [
            self.name(),
            self.0.ttl.to_string(),
            class,
            self.record_type(),
            self.data(),
        ]
    }
}

impl fmt::Display for Record {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&record::text(&self.0))
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 && self.0.ttl == other.0.ttl
    }
}

impl PartialEq<&str> for Record {
    fn eq(&self, text: &&str) -> bool {
        record::text(&self.0) == *text
    }
}

/// A response code. It prints as its name, such as `NXDOMAIN`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(inline))]
pub struct Rcode(
    #[cfg_attr(feature = "schema", schemars(with = "String"))] pub(crate) ResponseCode,
);

impl Rcode {
    /// The query succeeded, with or without records.
    pub const NOERROR: Self = Self(ResponseCode::NoError);
    /// The name does not exist.
    pub const NXDOMAIN: Self = Self(ResponseCode::NXDomain);
    /// The server could not find an answer.
    pub const SERVFAIL: Self = Self(ResponseCode::ServFail);
    /// The server would not answer.
    pub const REFUSED: Self = Self(ResponseCode::Refused);
}

impl fmt::Display for Rcode {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&codes::rcode_text(self.0))
    }
}

impl Serialize for Rcode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
