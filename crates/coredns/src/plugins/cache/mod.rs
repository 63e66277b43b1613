//! `cache`: keeps replies, counts their TTLs down, and refreshes them.
//!
//! It models `plugin/cache/handler.go`, `cache.go` and `item.go`.

mod fetch;
mod lives;
mod outcome;
mod serve;
mod setup;
mod tables;

use std::time::Duration;

use coreplan_syntax::{Need, Span};

use crate::dns::{Message, name};
use crate::go::MINUTE;
use crate::plugin::{Matcher, Plugin, Role};
use crate::release::{Release, between, since, until};
use crate::server::{Act, Exchange, Next, Request, Served, Servers};
use crate::setup::Kind;
use crate::spec::{Input, MANY, Merge, NOTHING, OptionSpec, PluginSpec, option};
use crate::zones::Zones;

pub use outcome::ReplyKind;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Keeps replies for a time, and caps their TTLs.",
    usage: "[SECONDS] [ZONE…]",
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("cache", NOTHING, setup::setup)
};

const LIMITS: &[Kind] = &[
    Kind::ANY_INT,
    Kind::Int(1, i64::MAX),
    Kind::COUNT,
    Kind::Word,
];
const CAPS: &[Kind] = &[Kind::ANY_INT, Kind::Int(1, i64::MAX), Kind::Word];
const STALE: &[Kind] = &[
    Kind::DURATION,
    Kind::AnyCase(&["immediate", "verify"]),
    Kind::DURATION,
];

const fn success(usage: &'static str) -> OptionSpec {
    option(
        "success",
        usage,
        "How many answers to keep, and for how many seconds at most (3600) and at least (5).",
        NOTHING,
    )
}

const fn denial(usage: &'static str) -> OptionSpec {
    option(
        "denial",
        usage,
        "How many denials to keep, and for how many seconds at most (1800) and at least (5).",
        &[Input::UpstreamReply],
    )
}

const fn serve_stale(usage: &'static str) -> OptionSpec {
    option(
        "serve_stale",
        usage,
        "Go on using an expired reply for this long, 1h by default, while it is refreshed.",
        NOTHING,
    )
}

const KEEPTTL: OptionSpec = option(
    "keepttl",
    "",
    "Do not count TTLs down while a reply is kept.",
    NOTHING,
);

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    success("CAPACITY [MAX]").line(1..=MANY, CAPS).life(until("1.2.2")),
    success("CAPACITY [MAX [MIN]]").line(1..=MANY, LIMITS).life(since("1.2.3")),
    denial("CAPACITY [MAX]").line(1..=MANY, CAPS).life(until("1.2.2")),
    denial("CAPACITY [MAX [MIN]]").line(1..=MANY, LIMITS).life(since("1.2.3")),
    option("prefetch", "HITS [DURATION [PERCENTAGE%]]", "Refresh a reply with so many hits before it expires.", NOTHING)
        .line(1..=3, &[Kind::COUNT, Kind::ANY_DURATION, Kind::Word]),
    serve_stale("[DURATION]").line(0..=1, STALE).life(between("1.6.6", "1.9.1")),
    serve_stale("[DURATION [immediate|verify]]").line(0..=2, STALE).life(between("1.9.2", "1.14.3")),
    serve_stale("[DURATION [immediate|verify [TIMEOUT]]]").line(0..=3, STALE).life(between("1.14.4", "1.14.6")),
    serve_stale("[DURATION [immediate|verify [TIMEOUT] [TTL [RECHECK]]]]").line(0..=5, STALE).life(since("1.14.7")),
    option("serve_stale_policy", "prefer_positive", "Use an expired answer in place of a newer denial.", NOTHING)
        .line(1..=1, &[Kind::AnyCase(&["prefer_positive"])]).life(since("1.14.7")),
    option("servfail", "DURATION", "How long to keep an upstream's SERVFAIL; 5s by default.", &[Input::UpstreamReply])
        .line(1..=1, &[Kind::Duration(0, 5 * MINUTE)]).life(since("1.9.4")),
    option("disable", "success|denial [ZONE…]", "Do not keep such replies, in these zones or in any.", NOTHING)
        .line(1..=MANY, &[Kind::OneOf(&["success", "denial"]), Kind::Zone]).merge(Merge::Keyed(1)).life(since("1.9.4")),
    KEEPTTL.take(&[]).life(between("1.10.1", "1.11.0")),
    KEEPTTL.life(since("1.11.1")),
];

changes! {
    MINIMUM_TTL: since("1.2.5") => "TTLs are raised to 5 seconds, unless another minimum is set.";
    SERVFAIL_KEPT: since("1.5.1") => "An upstream's SERVFAIL is kept for 5 seconds.";
    ZONES_OVERWRITE_KEYS: until("1.8.3")
        => "Each zone on the `cache` line takes the place of one of the block's keys; any more are ignored.";
    ASKS_FOR_DNSSEC: between("1.7.1", "1.10.0")
        => "Every miss asks for DNSSEC records, and a client that did not gets none, not even the DS that it asked for.";
    CUTS_WRONG_RECORDS: between("1.7.1", "1.7.1") => "In place of DNSSEC records, the last of a section are dropped.";
    COPIES_QUERY: since("1.8.0") => "A failure from a later plugin carries the question as the cache saw it.";
    KEEPTTL_REFUSES_ZONES: between("1.10.1", "1.11.0"), with ["keepttl"]
        => "`keepttl` is an error if the `cache` line lists zones.";
    LONG_TTLS: since("1.14.4") => "A maximum above 3600 seconds takes effect.";
    ALIASED_NXDOMAIN_NOT_KEPT: since("1.14.5") => "An NXDOMAIN that follows a CNAME is not kept, and has a TTL of 5.";
    STALE_TTLS: since("1.14.7"), with ["serve_stale"] => "`serve_stale` can set the TTL of a stale reply.";
    DEAD_ENDS_ARE_DENIALS: since("1.14.7")
        => "An answer that does not lead to the type asked for is a denial, and without an SOA it is not kept.";
    HITS_ARE_AUTHORITATIVE: between("1.5.1", "1.14.7") => "Every reply from the cache is marked as authoritative.";
    REFRESH_CLEARS_DENIAL: since("1.6.8"), with ["prefetch", "serve_stale"]
        => "An answer that a refresh finds takes the place of a kept denial.";
    STALE_REFRESH_OVER_TCP: since("1.8.1"), with ["serve_stale"] => "A stale reply is refreshed over TCP.";
    DO_IN_KEY: since("1.10.1"), is spelling => "Queries with and without the DO bit have separate entries.";
    CD_IN_KEY: since("1.11.3"), is spelling => "Queries with and without the CD bit have separate entries.";
    ONE_REFRESH_AT_A_TIME: since("1.14.3"), with ["prefetch", "serve_stale"]
        => "An entry has one refresh at a time, and that refresh has no client address.";
    ANSWER_BEATS_SERVFAIL: since("1.14.4"), with ["prefetch", "serve_stale"]
        => "A kept SERVFAIL no longer hides an answer that can still be used.";
    CLASS_IN_KEY: since("1.14.7"), is spelling => "Queries of different classes have separate entries.";
    STALE_REFRESH_CHECKED: since("1.14.7"), with ["serve_stale"]
        => "A reply is stale from the second in which it expires, and only a sound NOERROR or NXDOMAIN replaces it.";
    HITS_KEEP_AA: since("1.15.0"), is spelling => "A reply from the cache is authoritative only if its source was.";
    OWN_SERVFAIL_KEPT: since("1.15.0")
        => "A SERVFAIL is kept even if no upstream sent it, such as that after a timeout.";
}

/// The default minimum, and what a reply with no TTL to go by starts from.
const SHORT_TTL: u32 = 5;
const HOUR: u32 = 3600;

#[derive(Debug, Default)]
pub struct Cache {
    /// The directive's own line.
    pub span: Span,
    pub zones: Zones,
    pub success: Limits,
    /// For NXDOMAIN and empty answers.
    pub denial: Limits,
    /// How many seconds an upstream's SERVFAIL or NOTIMP is kept.
    pub servfail: u32,
    pub prefetch: Option<Prefetch>,
    pub serve_stale: Option<ServeStale>,
    /// Whether an answer, even a stale one, beats any denial.
    pub prefers_positive: bool,
    pub keepttl: bool,
    /// What was not supplied among the arguments of the options that matter only in a warm cache.
    pub unknown_settings: Vec<Need>,
}

/// When a hit starts a refresh in the background.
#[derive(Clone, Copy, Debug)]
pub struct Prefetch {
    pub hits: u64,
    /// A longer gap between two hits starts the count again.
    pub longest_gap: Duration,
    /// The share of its life that an entry may have left.
    pub percentage: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct ServeStale {
    pub span: Span,
    /// How many seconds past its expiry a reply is used. It is never 0.
    pub window: u64,
    pub mode: StaleMode,
    /// The TTL of a stale reply.
    pub ttl: u32,
    /// How long no refresh is tried after one has failed.
    pub recheck: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StaleMode {
    /// The client gets the stale reply at once, and a refresh follows.
    Immediate,
    /// The client gets it only if a refresh fails, or takes longer than the timeout.
    Verify { timeout: Option<Duration> },
}

#[derive(Debug, Default)]
pub struct Limits {
    pub capacity: i64,
    /// In seconds. Where they cross, the maximum wins.
    pub minimum: u32,
    pub maximum: u32,
    /// The line that set them.
    pub span: Span,
    /// Replies for these zones have their TTLs changed, but are not kept.
    pub disabled: Zones,
}

impl Cache {
    /// How many seconds `reply`, as it reaches the cache, would be kept. `None` if it would not.
    ///
    /// A failure that no plugin wrote, such as that of a `hosts` miss, never reaches the cache.
    pub fn lifetime(&self, reply: &Message, release: Release) -> Option<u32> {
        let kind = ReplyKind::in_cache(reply, release);
        let name = name::key(&reply.queries.first()?.name);
        let is_kept = kind.is_kept(reply, release) && !self.limits(kind).disabled.covers(&name);
        Some(self.ttl(reply, kind, release))
            .filter(|ttl| is_kept && *ttl > 0 && self.zones.covers(&name))
    }

    fn limits(&self, kind: ReplyKind) -> &Limits {
        if kind.is_denial() {
            &self.denial
        } else {
            &self.success
        }
    }

    /// The one TTL that all the records get, whether or not the reply is kept.
    fn ttl(&self, reply: &Message, kind: ReplyKind, release: Release) -> u32 {
        let records = reply.all_sections();
        let lowest = match kind {
            ReplyKind::ServerError => return self.servfail,
            ReplyKind::Answer | ReplyKind::NoName | ReplyKind::NoData => {
                records.map(|record| record.ttl.at_most(u32::MAX)).min()
            }
            ReplyKind::Referral | ReplyKind::Transfer | ReplyKind::Other => None,
        };
        self.limits(kind)
            .clamp(lowest.unwrap_or(SHORT_TTL), release)
    }
}

impl Limits {
    fn clamp(&self, ttl: u32, release: Release) -> u32 {
        let counted = if release.has(&LONG_TTLS) {
            ttl
        } else {
            ttl.min(HOUR)
        };
        counted.max(self.minimum).min(self.maximum)
    }
}

impl Plugin for Cache {
    fn role(&self) -> Role {
        Role::Filter
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let mut copy;
        let request = if exchange.has(&COPIES_QUERY) {
            copy = request.clone();
            &mut copy
        } else {
            request
        };
        if !self.zones.covers(request.name()) {
            exchange.step(Act::Skipped, self.span, "not in its zones");
            return next.serve(exchange, request);
        }
        serve::serve(self, exchange, request)
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        self.zones.matchers(found);
    }
}
