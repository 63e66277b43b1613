//! `cache`: every query is a miss here, but a miss too has its TTLs changed.

mod outcome;
mod setup;

use coreplan_syntax::Span;

use crate::dns::{Edns, Message, Record, RecordType, name};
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
    pub prefetch: Option<Span>,
    /// How long past its expiry a reply is used, in nanoseconds.
    pub serve_stale: Option<(i64, Span)>,
    pub keepttl: bool,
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
        let is_denial = matches!(
            kind,
            ReplyKind::NoName | ReplyKind::NoData | ReplyKind::ServerError
        );
        if is_denial {
            &self.denial
        } else {
            &self.success
        }
    }

    /// The one TTL that all the records get, whether or not the reply is kept.
    fn ttl(&self, reply: &Message, kind: ReplyKind, release: Release) -> u32 {
        let records = reply
            .answers
            .iter()
            .chain(&reply.authorities)
            .chain(&reply.additionals);
        let lowest = match kind {
            ReplyKind::ServerError => return self.servfail,
            ReplyKind::Answer | ReplyKind::NoName | ReplyKind::NoData => {
                records.map(|record| record.ttl.at_most(u32::MAX)).min()
            }
            ReplyKind::Referral | ReplyKind::Transfer | ReplyKind::Other => None,
        };
        let limits = self.limits(kind);
        let ceiling = if release.has(&LONG_TTLS) {
            u32::MAX
        } else {
            HOUR
        };
        lowest
            .unwrap_or(SHORT_TTL)
            .min(ceiling)
            .max(limits.minimum)
            .min(limits.maximum)
    }

    fn pass_back(&self, reply: &mut Message, hides_dnssec: bool, exchange: &mut Exchange) {
        let kind = ReplyKind::in_cache(reply, exchange.release);
        let ttl = self.ttl(reply, kind, exchange.release);
        let span = self.limits(kind).span;
        let lifetime = exchange
            .explains()
            .then(|| self.lifetime(reply, exchange.release))
            .flatten();
        let kept_for = exchange.journal.borrow().kept_for.max(lifetime);
        exchange.journal.borrow_mut().kept_for = kept_for;
        if hides_dnssec && hide_dnssec(reply, exchange.release) {
            exchange.step(
                Act::Altered,
                self.span,
                "DNSSEC records are dropped, since the client did not set DO",
            );
        }
        let mut is_changed = false;
        for record in reply
            .answers
            .iter_mut()
            .chain(&mut reply.authorities)
            .chain(&mut reply.additionals)
        {
            is_changed |= std::mem::replace(&mut record.ttl, ttl.into()) != ttl.into();
        }
        match (is_changed, lifetime) {
            (true, Some(_)) => exchange.step(
                Act::Altered,
                span,
                format_args!("TTL becomes {ttl}; kept that long"),
            ),
            (true, None) => exchange.step(
                Act::Altered,
                span,
                format_args!("TTL becomes {ttl}; not kept"),
            ),
            (false, _) => {}
        }
        if exchange.has(&COPIES_QUERY) {
            reply.edns = None;
        }
    }
}

/// Says whether any record went.
fn hide_dnssec(reply: &mut Message, release: Release) -> bool {
    use RecordType::{DS, NSEC, NSEC3, RRSIG, SIG};
    let is_plain =
        |record: &Record| !matches!(record.record_type(), NSEC | NSEC3 | DS | RRSIG | SIG);
    let count =
        |reply: &Message| reply.answers.len() + reply.authorities.len() + reply.additionals.len();
    let before = count(reply);
    if release.has(&CUTS_WRONG_RECORDS) {
        for section in [&mut reply.answers, &mut reply.authorities] {
            section.truncate(section.iter().filter(|record| is_plain(record)).count());
        }
    } else {
        for section in [
            &mut reply.answers,
            &mut reply.authorities,
            &mut reply.additionals,
        ] {
            section.retain(is_plain);
        }
    }
    count(reply) < before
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
        let mut copy = exchange.has(&COPIES_QUERY).then(|| request.clone());
        let request = copy.as_mut().unwrap_or(request);
        if !self.zones.covers(request.name()) {
            exchange.step(Act::Skipped, self.span, "not in its zones");
            return next.serve(exchange, request);
        }
        exchange.step(Act::Passed, self.span, "miss");
        let hides_dnssec = exchange.has(&ASKS_FOR_DNSSEC) && !request.dnssec_ok();
        if hides_dnssec {
            request
                .edns
                .get_or_insert_with(Edns::new)
                .set_dnssec_ok(true)
                .set_max_payload(2048);
        }
        let mut response = next.serve(exchange, request)?;
        if let Some(reply) = &mut response.written {
            self.pass_back(reply, hides_dnssec, exchange);
        }
        Ok(response)
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        self.zones.matchers(found);
    }
}
