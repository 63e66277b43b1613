//! DNS data as CoreDNS's library reads and writes it, over hickory's types.

pub mod codes;
pub mod extended_error;
mod layout;
pub mod name;
pub mod record;
mod request;
pub mod wire;
pub mod zonefile;

pub use hickory_proto::op::{Edns, Message, ResponseCode};
pub use hickory_proto::rr::{DNSClass, Name, RData, Record, RecordType, rdata};

pub use request::{Protocol, Request};
