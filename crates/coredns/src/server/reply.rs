//! What became of a query.

use coreplan_syntax::Span;

use crate::dns::{Message, RData, Record, RecordType, rdata};

#[derive(Clone, Debug)]
pub struct Reply {
    pub outcome: Outcome,
    /// What the client gets. Where the outcome is [`Outcome::Forwarded`] it holds stand-in records.
    pub message: Option<Message>,
    pub hops: Vec<Hop>,
    pub trace: Vec<Step>,
    pub assumptions: Vec<String>,
    /// The longest that a `cache` on its way keeps it, in seconds. Only set for a query that asks for an explanation.
    pub kept_for: Option<u32>,
    /// Why it is unknown or dropped.
    pub reason: Option<String>,
    /// The block that took it first.
    pub block: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    Answered,
    /// The answer comes from an upstream that was not supplied.
    Forwarded,
    Dropped,
    Unknown,
}

/// A question sent to another server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hop {
    /// Every upstream that could be chosen: `ADDRESS:PORT`, or the name of a file or variable that was not supplied.
    pub to: Vec<String>,
    pub name: String,
    pub record_type: RecordType,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// A plugin's name, or "server".
    pub plugin: &'static str,
    pub act: Act,
    pub span: Option<Span>,
    /// Empty unless the query asked for an explanation.
    pub text: String,
    /// How many times the query has re-entered the server to get here.
    pub depth: usize,
    pub block: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Act {
    /// A server block was chosen.
    Entered,
    /// A rule or zone was tried and did not match.
    Skipped,
    /// It matched, and the query went on unchanged: a cache miss, or `fallthrough`.
    Passed,
    /// The query was changed on its way down.
    Rewrote,
    /// The reply was changed on its way back.
    Altered,
    Answered,
    Forwarded,
    /// The query ended here with an error code, or with no reply.
    Failed,
    /// What happens here depends on something that was not supplied.
    Unknown,
}

/// Long enough to show a cache's cap, and unlike any TTL that people write.
const STAND_IN_TTL: u32 = 3599;
const STAND_IN_TEXT: &str = "an unknown answer";

impl Reply {
    /// A record that takes the place of an unknown answer, so that changes to its owner and TTL still show.
    pub fn stand_in(owner: crate::dns::Name, record_type: RecordType) -> Record {
        Record::from_rdata(owner, STAND_IN_TTL, stand_in_data(record_type))
    }

    pub fn is_stand_in(record: &Record) -> bool {
        record.data == stand_in_data(record.record_type())
    }
}

fn stand_in_data(record_type: RecordType) -> RData {
    match record_type {
        // The dummy addresses of RFC 7600 and RFC 9780.
        RecordType::A => RData::A(rdata::A::new(192, 0, 0, 8)),
        RecordType::AAAA => RData::AAAA(rdata::AAAA::new(0x100, 0, 0, 1, 0, 0, 0, 8)),
        code => RData::Unknown {
            code,
            rdata: rdata::NULL::with(STAND_IN_TEXT.into()),
        },
    }
}
