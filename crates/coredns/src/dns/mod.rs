//! DNS data as CoreDNS's library reads and writes it, over hickory's types.

pub mod codes;
pub mod extended_error;
mod layout;
mod message;
pub mod name;
pub mod record;
mod request;
pub mod wire;
pub mod zonefile;

pub use hickory_proto::op::{Edns, ResponseCode};
pub use hickory_proto::rr::{DNSClass, Name, RecordType, rdata};
pub use message::{Message, RData, Record, Ttl};

pub use request::{Protocol, Request};
