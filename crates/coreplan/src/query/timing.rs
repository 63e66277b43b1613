//! The parts of an answer that are about time and chance.

use std::time::Duration;

use coreplan_coredns::server::session::Courses;
use coreplan_coredns::server::{self, Life, Lives, Via};
use serde::Serialize;

use super::{Answer, Rcode};

/// A result that is rarer than this is not listed.
const LEAST_SHARE: f64 = 0.001;

/// What the first `cache` on a query's way did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum CacheUse {
    /// It had to ask the plugins behind it.
    Miss,
    /// It had the reply.
    Hit,
    /// It gave a reply that had expired.
    Stale,
}

impl From<server::CacheUse> for CacheUse {
    fn from(usage: server::CacheUse) -> Self {
        match usage {
            server::CacheUse::Miss => Self::Miss,
            server::CacheUse::Hit => Self::Hit,
            server::CacheUse::Stale => Self::Stale,
        }
    }
}

/// One try at an upstream.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct UpstreamAttempt {
    /// When it began, in seconds after the client asked.
    pub at: f64,
    /// How many seconds it took.
    pub took: f64,
    /// `ADDRESS:PORT`, or a file or variable that was not supplied.
    pub upstream: String,
    /// How it was sent.
    pub transport: Transport,
    /// What came of it.
    pub result: AttemptResult,
    /// The code of the upstream's reply, if one came and is known.
    pub rcode: Option<Rcode>,
    /// Whether it was made again and again without pause, for the whole of that time.
    pub repeats: bool,
    /// How many times the query had re-entered a server.
    pub depth: usize,
}

/// How a query is sent to an upstream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Transport {
    /// Plain DNS over UDP.
    Udp,
    /// Plain DNS over TCP.
    Tcp,
    /// DNS over TLS.
    Tls,
    /// DNS over HTTPS.
    Https,
    /// DNS over QUIC.
    Quic,
    /// CoreDNS's gRPC protocol.
    Grpc,
}

/// What came of one try at an upstream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AttemptResult {
    /// A reply came. An upstream that was not supplied is taken to reply.
    Replied,
    /// No reply came in time.
    TimedOut,
    /// The port is closed, or cannot be reached.
    Refused,
    /// The upstream had closed the connection that was kept for it.
    HungUp,
    /// Health probes have marked the upstream as down, so it was not asked.
    Down,
}

/// A time in seconds, to the millisecond.
pub(crate) fn seconds(time: Duration) -> f64 {
    time.as_millis() as f64 / 1000.0
}

impl From<server::Attempt> for UpstreamAttempt {
    fn from(attempt: server::Attempt) -> Self {
        let (result, rcode) = match attempt.result {
            server::AttemptResult::Replied(code) => (AttemptResult::Replied, Some(Rcode(code))),
            server::AttemptResult::AssumedReply => (AttemptResult::Replied, None),
            server::AttemptResult::TimedOut => (AttemptResult::TimedOut, None),
            server::AttemptResult::Refused => (AttemptResult::Refused, None),
            server::AttemptResult::HungUp => (AttemptResult::HungUp, None),
            server::AttemptResult::Down => (AttemptResult::Down, None),
        };
        let transport = match attempt.via {
            Via::Udp => Transport::Udp,
            Via::Tcp => Transport::Tcp,
            Via::Tls => Transport::Tls,
            Via::Https => Transport::Https,
            Via::Quic => Transport::Quic,
            Via::Grpc => Transport::Grpc,
        };
        Self {
            at: seconds(attempt.time.start),
            took: seconds(attempt.time.end - attempt.time.start),
            upstream: attempt.upstream,
            transport,
            result,
            rcode,
            repeats: attempt.repeats,
            depth: attempt.depth,
        }
    }
}

/// The longest that an old reply for the name can be in use after a change at its source, in seconds.
///
/// It counts every cache on the way, and clients that keep a reply for its TTL. Where a TTL is not known, it is taken
/// to be the longest that the caches allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Outlives {
    /// For an answer, while its source is healthy.
    pub answer: u64,
    /// For an NXDOMAIN or an empty answer, while its source is healthy.
    pub denial: u64,
    /// For an answer, while its source fails.
    pub answer_in_outage: u64,
    /// For an NXDOMAIN or an empty answer, while its source fails.
    pub denial_in_outage: u64,
}

impl Outlives {
    /// `raised_ttl` is the TTL that clients get, if a plugin ahead of the caches makes it longer than theirs.
    pub(super) fn new(lives: Lives, raised_ttl: Option<u32>) -> Self {
        let raise = |life: Life| Life {
            last_ttl: life.last_ttl.max(raised_ttl.unwrap_or(0)),
            ..life
        };
        let answer = raise(lives.answer);
        Self {
            answer: answer.total(),
            denial: lives.denial.total(),
            answer_in_outage: answer.total_in_outage(),
            denial_in_outage: lives.denial.total_in_outage(),
        }
    }
}

/// Where a client's C library stands when a late reply comes, with its default settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Patience {
    /// glibc waits 5 seconds, asks again, and waits 5 more.
    pub glibc: Waiting,
    /// musl asks again after 2.5 seconds, and gives up after 5.
    pub musl: Waiting,
}

/// Whether a client still waits for a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Waiting {
    /// It is still waiting for the reply to its first query.
    Waits,
    /// Its first query has timed out, and it has sent another.
    Retried,
    /// The lookup has failed.
    GaveUp,
}

impl Patience {
    pub(super) fn after(waited: Duration) -> Self {
        // Each library tries twice.
        let with_timeout = |timeout: Duration| {
            if waited < timeout {
                Waiting::Waits
            } else if waited < timeout * 2 {
                Waiting::Retried
            } else {
                Waiting::GaveUp
            }
        };
        Self {
            glibc: with_timeout(Duration::from_secs(5)),
            musl: with_timeout(Duration::from_millis(2500)),
        }
    }
}

/// One of the results among which chance decides.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Chance {
    /// The share of queries that get it, from 0 to 1.
    pub share: f64,
    /// One such query.
    pub reply: Answer,
}

impl Answer {
    /// Whether the two are the same to a client.
    fn looks_like(&self, other: &Self) -> bool {
        self.outcome == other.outcome
            && self.rcode == other.rcode
            && self.answer == other.answer
            && self.waited == other.waited
    }

    /// The answer of the first likely course, which lists the others if they differ from it.
    pub(super) fn of_courses(courses: Courses<Self>) -> Self {
        let mut chances = Vec::<Chance>::new();
        for course in courses.all {
            match chances
                .iter_mut()
                .find(|chance| chance.reply.looks_like(&course.result))
            {
                Some(chance) => chance.share += course.share,
                None => chances.push(Chance {
                    share: course.share,
                    reply: course.result,
                }),
            }
        }
        let explored: f64 = chances.iter().map(|chance| chance.share).sum();
        chances.retain(|chance| chance.share >= explored * LEAST_SHARE);
        if chances.len() == 1 && courses.is_complete {
            return chances.remove(0).reply;
        }
        let mut answer = chances[0].reply.clone();
        if explored < 1.0 - LEAST_SHARE {
            answer.assumptions.push(format!(
                "chance can take more courses than were followed; these make up {:.0}% of queries",
                explored * 100.0
            ));
        }
        if chances.len() > 1 {
            answer.chances = chances;
        }
        answer
    }
}
