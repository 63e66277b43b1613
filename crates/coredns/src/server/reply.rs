//! What became of a query.

use std::fmt;

use coreplan_syntax::{Need, Span};

use crate::dns::{Message, RecordType};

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

    /// The step that ended the query in the server block that took it. If the query never came back from a lookup
    /// that a plugin made, it is the step that ended that lookup.
    pub fn ending(&self) -> Option<&Step> {
        self.ending_at(0)
            .or_else(|| self.trace.iter().rfind(|step| step.act.ends_query()))
    }

    /// Like [`Self::ending`], but it follows a query that was forwarded to another simulated listener.
    pub fn final_ending(&self) -> Option<&Step> {
        let mut step = self.ending()?;
        while step.act == Act::Forwarded
            && let Some(further) = self.ending_at(step.depth + 1)
        {
            step = further;
        }
        Some(step)
    }

    fn ending_at(&self, depth: usize) -> Option<&Step> {
        self.trace
            .iter()
            .rfind(|step| step.depth == depth && step.act.ends_query())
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
    /// Why it happened, where a caller needs more than the text.
    pub reason: Option<StepReason>,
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

impl Act {
    fn ends_query(self) -> bool {
        matches!(
            self,
            Self::Answered | Self::Forwarded | Self::Failed | Self::Unknown
        )
    }
}
