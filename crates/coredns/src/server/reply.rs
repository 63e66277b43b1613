//! What became of a query.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use coreplan_syntax::{Need, Span};

use super::exchange::Journal;
use super::{Halt, Lives, Served};
use crate::dns::{Message, RecordType, ResponseCode};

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
    /// How long it can outlive a change, if a `cache` is on its way. It too is only set for an explanation.
    pub lives: Option<Lives>,
    /// What the first `cache` on its way did.
    pub cache: Option<CacheUse>,
    /// How long the client waited. The network and the work itself are taken to be instant.
    pub waited: Duration,
    /// Each time that an upstream was tried or passed over, in order. Only set for an explanation.
    pub attempts: Vec<Attempt>,
    /// Why it is unknown or dropped.
    pub reason: Option<Reason>,
    /// The block that took it first.
    pub block: Option<usize>,
}

impl Reply {
    /// A reply that no plugin had a part in.
    pub fn new(outcome: Outcome) -> Self {
        Self {
            outcome,
            message: None,
            hops: Vec::new(),
            trace: Vec::new(),
            assumptions: Vec::new(),
            kept_for: None,
            lives: None,
            cache: None,
            waited: Duration::ZERO,
            attempts: Vec::new(),
            reason: None,
            block: None,
        }
    }

    /// The absence of a reply, or of knowledge about it.
    pub fn missing(reason: Reason) -> Self {
        let outcome = match reason {
            Reason::Needs(_) => Outcome::Unknown,
            _ => Outcome::Dropped,
        };
        Self {
            reason: Some(reason),
            ..Self::new(outcome)
        }
    }

    /// The reply to a query that took this stretch of time.
    pub(super) fn gather(served: Served, journal: Journal, time: Range<Duration>) -> Self {
        let outcome = if journal.origin.has_stand_in {
            Outcome::Forwarded
        } else {
            Outcome::Answered
        };
        let reply = match served.map(|response| response.written) {
            Ok(None) => Self::missing(Reason::NothingSent),
            Ok(message) => Self {
                message,
                ..Self::new(outcome)
            },
            Err(Halt::Unknown(need)) => Self::missing(Reason::Needs(need)),
            Err(Halt::Endless) => Self::missing(Reason::Loop),
            Err(Halt::Panic) => Self::missing(Reason::Panic),
            Err(Halt::Suspended) => unreachable!("a task that waits has no reply yet"),
        };
        let mut attempts = journal.attempts;
        for attempt in &mut attempts {
            attempt.time = attempt.time.start - time.start..attempt.time.end - time.start;
        }
        let entry = journal.trace.iter().find(|step| step.act == Act::Entered);
        Self {
            block: entry.and_then(|step| step.block),
            hops: journal.hops,
            trace: journal.trace,
            assumptions: journal.assumptions,
            kept_for: journal.origin.kept_for,
            lives: journal.origin.lives,
            cache: journal.cache,
            waited: time.end - time.start,
            attempts,
            ..reply
        }
    }

    /// The step that ended the query in the server block that took it. If the query never came back from a lookup
    /// that a plugin made, it is the step that ended that lookup.
    pub fn ending(&self) -> Option<&Step> {
        self.ending_position().map(|position| &self.trace[position])
    }

    /// Like [`Self::ending`], but it follows a query that was forwarded to another simulated listener.
    pub fn final_ending(&self) -> Option<&Step> {
        let mut position = self.ending_position()?;
        while self.trace[position].act == Act::Forwarded
            && let Some(further) = self.last_ending(position, self.trace[position].depth + 1)
        {
            position = further;
        }
        Some(&self.trace[position])
    }

    fn ending_position(&self) -> Option<usize> {
        self.last_ending(0, 0)
            .or_else(|| self.trace.iter().rposition(|step| step.act.ends_query()))
    }

    /// The position of the last step from `start` on that ends a query at this depth.
    fn last_ending(&self, start: usize, depth: usize) -> Option<usize> {
        let is_ending = |step: &Step| step.depth == depth && step.act.ends_query();
        Some(start + self.trace[start..].iter().rposition(is_ending)?)
    }
}

/// Why a reply is unknown, or why none comes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    Needs(Need),
    NotRunning,
    NoListener { port: u16 },
    NothingSent,
    Loop,
    Panic,
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Needs(need) => need.fmt(out),
            Self::NotRunning => out.write_str("CoreDNS does not run"),
            Self::NoListener { port } => write!(out, "nothing listens on port {port} there"),
            Self::NothingSent => out.write_str("CoreDNS sends no reply"),
            Self::Loop => out.write_str("the query goes round in a loop"),
            Self::Panic => out.write_str("CoreDNS panics and, with `debug`, exits"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StepReason {
    /// The Service exists but has no record for this name. The text says why.
    UnusableService(String),
    /// The Service was not supplied, and is taken to exist.
    AssumedService,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    Answered,
    /// The answer comes from an upstream that was not supplied.
    Forwarded,
    Dropped,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CacheUse {
    Miss,
    Hit,
    /// The reply had expired.
    Stale,
}

/// One try at an upstream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    /// From when it was sent to when it ended, counted from the client's query.
    pub time: Range<Duration>,
    /// As in [`Hop::to`].
    pub upstream: String,
    pub via: Via,
    pub result: AttemptResult,
    /// Whether it was made again and again without pause, for the whole of that time.
    pub repeats: bool,
    pub depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttemptResult {
    Replied(ResponseCode),
    /// An upstream that was not supplied is taken to reply.
    AssumedReply,
    TimedOut,
    /// The port is closed, or cannot be reached.
    Refused,
    /// The upstream had closed the connection that was kept for it.
    HungUp,
    /// Health probes have marked the upstream as down, so it was not asked.
    Down,
}

/// The transport of a query to an upstream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    Udp,
    Tcp,
    Tls,
    Https,
    Quic,
    Grpc,
}

impl Via {
    pub fn uses_tcp(self) -> bool {
        !matches!(self, Self::Udp | Self::Quic)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Udp => "UDP",
            Self::Tcp => "TCP",
            Self::Tls => "TLS",
            Self::Https => "HTTPS",
            Self::Quic => "QUIC",
            Self::Grpc => "gRPC",
        }
    }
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
    /// Why it happened, where a caller needs more than the text.
    pub reason: Option<StepReason>,
    /// How many times the query has re-entered the server to get here.
    pub depth: usize,
    /// The position, among the session's configurations, of the one that the span and the block belong to.
    pub configuration: usize,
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

impl Act {
    fn ends_query(self) -> bool {
        matches!(
            self,
            Self::Answered | Self::Forwarded | Self::Failed | Self::Unknown
        )
    }
}
