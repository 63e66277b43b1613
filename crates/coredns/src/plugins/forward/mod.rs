//! `forward`: sends queries to upstream resolvers.
//!
//! It models `plugin/forward/forward.go`, and `plugin/pkg/proxy` for connections and health probes.

mod connection;
mod health;
mod peer;
mod setup;
pub mod upstream;
mod walk;

use std::fmt::Display;
use std::net::IpAddr;
use std::time::Duration;

use coreplan_syntax::{Need, Span};

use crate::dns::{Message, ResponseCode, codes, name};
use crate::plugin::{Claim, Matcher, Plugin, Role};
use crate::release::{between, since, until};
use crate::server::{Act, Block, Exchange, Next, Request, Served, Servers};
use crate::setup::Kind;
use crate::spec::{Input, MANY, Merge, NOTHING, OptionSpec, PluginSpec, Repeat, option};
use crate::zones::Zones;

pub use upstream::Target;
pub use upstream::Upstream;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Sends queries to upstream resolvers. The first `forward` whose zone matches takes the query.",
    usage: "FROM TO…",
    repeat: Repeat::Each(|args, _| {
        args.first()
            .map(|zone| name::normalize(zone))
            .unwrap_or_default()
    }),
    repeat_before: Some((&SEVERAL, Repeat::Once)),
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("forward", NOTHING, setup::setup)
};

const MAX_FAILS: OptionSpec = option(
    "max_fails",
    "COUNT",
    "Failed health checks before an upstream is down; 2 by default.",
    NOTHING,
);
const POLICY: OptionSpec = option(
    "policy",
    "random|round_robin|sequential",
    "How to choose an upstream; random by default.",
    &[Input::UpstreamReply],
);

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("except", "ZONE…", "Leave these zones to the next `forward` or plugin.", NOTHING)
        .line(1..=MANY, &[Kind::Zone]).merge(Merge::Keyed(MANY)),
    option("force_tcp", "", "Always use TCP.", NOTHING),
    option("prefer_udp", "", "Try UDP first, even for a query that came over TCP.", NOTHING).life(since("1.2.0")),
    POLICY.take(&[Kind::OneOf(&["random", "round_robin"])]).life(until("1.1.1")),
    POLICY.take(&[Kind::OneOf(&["random", "round_robin", "sequential"])]).life(since("1.1.2")),
    MAX_FAILS.take(&[Kind::COUNT]).life(until("1.8.7")),
    MAX_FAILS.take(&[Kind::UINT32]).life(since("1.9.0")),
    option("health_check", "DURATION [no_rec] [domain NAME]", "How often, and how, to probe a failing upstream.", NOTHING)
        .take(&[Kind::DURATION]),
    option("expire", "DURATION", "Close idle connections after this long; 10s by default.", NOTHING).take(&[Kind::DURATION]),
    option("tls", "[CERT KEY] [CA]", "The client certificate and the authority for TLS upstreams.", NOTHING)
        .line(0..=3, &[Kind::Path]),
    option("tls_servername", "NAME", "The name that TLS upstreams must prove.", NOTHING).take(&[Kind::Word]),
    option("max_concurrent", "COUNT", "Refuse queries beyond this many in flight.", NOTHING)
        .take(&[Kind::COUNT]).life(since("1.6.8")),
    option("next", "RCODE…", "On these codes, drop the reply and try the next `forward`.", &[Input::UpstreamReply])
        .line(1..=MANY, &[Kind::Rcode]).life(since("1.11.4")),
    option("failfast_all_unhealthy_upstreams", "", "Answer SERVFAIL at once when every upstream is down.", NOTHING)
        .life(since("1.12.1")),
    option("failover", "RCODE…", "On these codes, try another of this line's upstreams.", &[Input::UpstreamReply])
        .line(1..=MANY, &[Kind::Rcode]).life(since("1.13.0")),
    option("max_connect_attempts", "COUNT", "Give up after this many network errors for one query.", NOTHING)
        .take(&[Kind::UINT32]).life(since("1.13.2")),
    option("max_idle_conns", "COUNT", "The most idle connections to keep for each upstream.", NOTHING)
        .take(&[Kind::COUNT]).life(since("1.14.1")),
    option("max_age", "DURATION", "Close connections after this long, idle or not. Not below `expire`.", NOTHING)
        .take(&[Kind::DURATION]).life(since("1.14.3")),
    option("next_on_nodata", "", "On an empty answer, drop the reply and try the next `forward`.", &[Input::UpstreamReply])
        .life(since("1.14.4")),
    option("resolver", "ADDRESS…", "The resolvers that look up the upstreams' host names at start-up.", NOTHING)
        .line(1..=MANY, &[Kind::Word]).life(since("1.14.4")),
    option("read_timeout", "DURATION", "How long to wait for an upstream's reply; 2s by default.", NOTHING)
        .take(&[Kind::POSITIVE_DURATION]).life(since("1.14.5")),
    option("doh_method", "GET|POST", "The HTTP method for `https://` upstreams.", NOTHING)
        .take(&[Kind::OneOf(&["GET", "POST"])]).life(since("1.14.5")),
    option("source_address", "ADDRESS", "The local address to send from.", NOTHING).take(&[Kind::Ip]).life(since("1.14.6")),
];

changes! {
    SEVERAL: since("1.9.4"), is spelling => "A server block may have several `forward` lines.";
    SCOPED_ADDRESSES: since("1.6.7"), is spelling => "An upstream's address may end in `%` and a scope.";
    NEEDS_AN_UPSTREAM: since("1.6.8") => "Files that name no nameserver at all are an error.";
    NO_REC: since("1.6.8"), with ["no_rec"], is spelling => "`health_check` takes `no_rec`.";
    ZERO_EXPIRE_PANICS: between("1.1.4", "1.7.0"), with ["expire"], is spelling
        => "`expire 0s` makes CoreDNS panic as it starts.";
    SCHEMES_CHECKED: since("1.7.0"), is spelling
        => "An upstream with a scheme that `forward` cannot speak is an error.";
    EXCEPT_ADDS_UP: since("1.8.4"), with ["except"], migrate super::rewrites::except_lines, is spelling
        => "Several `except` lines add up; before, the last one won.";
    PROBE_DOMAIN: since("1.9.2"), with ["domain"], is spelling => "`health_check` takes `domain NAME`.";
    PROBE_DOMAIN_CHECKED: since("1.9.4"), with ["domain"], is spelling
        => "The `domain` of `health_check` must be a valid name.";
    TLS_UNDER_ROOT: since("1.11.3"), with ["tls"] => "Relative paths in `tls` start at the block's `root`.";
    FAILOVER_SPINS: between("1.13.0", "1.14.6"), with ["failover"]
        => "When every upstream gives a `failover` code, they are asked again for 5 seconds, and then it is SERVFAIL.";
    NO_FAILOVER_ON_SUCCESS: since("1.13.2"), with ["failover"], is spelling => "`failover NOERROR` is an error.";
    SERVER_NAME_SUFFIX: since("1.13.2"), is spelling
        => "`tls://ADDRESS%NAME` sets the TLS name, and excludes `tls_servername`.";
    BARE_BRACKETS: since("1.14.2"), is spelling => "An IPv6 upstream may stand in brackets without a port.";
    HOST_NAMES: since("1.14.4"), is spelling
        => "An upstream may be a host name, which is looked up at start-up. Duplicates are merged.";
    EMPTY_FILE_IS_FATAL: between("1.14.4", "1.14.4") => "Any one file that names no nameserver is an error.";
    HTTPS_UPSTREAMS: since("1.14.5"), is spelling => "An upstream may be `https://ADDRESS`.";
    HTTPS_HOST_NAMES: since("1.14.7"), is spelling => "An `https://` upstream may be a host name.";
    EXCESS_IS_REFUSED: since("1.8.1"), with ["max_concurrent"] => "A query beyond `max_concurrent` gets REFUSED, not SERVFAIL.";
    PROBES_FOLLOW_FORCE_TCP: since("1.9.0"), with ["force_tcp"] => "With `force_tcp`, health probes go over TCP too.";
    HANG_UPS_ARE_ERRORS: between("1.11.0", "1.12.2"), with ["force_tcp", "tls_servername"]
        => "A kept connection that the upstream has closed counts as a network error, instead of being opened again.";
    MINDS_CANCEL: since("1.11.3"), is spelling => "`forward` starts no further attempt once the time of `cancel` is up.";
    ATTEMPTS_CAPPED: since("1.14.7"), is spelling
        => "By default, a query ends after twice as many network errors as there are upstreams.";
    QUIC_UPSTREAMS: since("1.15.0"), is spelling => "An upstream may be `quic://ADDRESS`.";
    HANDSHAKES_BOUNDED: since("1.15.0"), with ["tls_servername"]
        => "A TLS handshake that stalls takes half of a query's five seconds at most, instead of up to 30.";
}

pub const MAX_UPSTREAMS: usize = 15;

#[derive(Debug, Default)]
pub struct Forward {
    /// In file order.
    pub routes: Vec<Route>,
}

/// One `forward` directive.
#[derive(Clone, Debug)]
pub struct Route {
    pub span: Span,
    pub from: String,
    pub except: Zones,
    pub upstreams: Vec<Upstream>,
    pub policy: Policy,
    pub forces_tcp: bool,
    pub prefers_udp: bool,
    pub next: Vec<ResponseCode>,
    pub next_on_nodata: bool,
    pub failover: Vec<ResponseCode>,
    /// An upstream is down once more health probes than this have failed in a row. With 0 it never is.
    pub max_fails: u64,
    /// The pause between health probes.
    pub probe_interval: Duration,
    pub read_timeout: Duration,
    /// How long an idle connection is kept.
    pub expire: Duration,
    pub max_age: Option<Duration>,
    /// Whether a query fails at once while every upstream is down.
    pub fails_fast: bool,
    /// The value of `max_connect_attempts`, if it is given. With 0 there is no limit.
    pub max_attempts: Option<u64>,
    pub max_concurrent: Option<u64>,
    pub source: Option<IpAddr>,
    /// What was not supplied among the arguments of the options that matter only when an upstream fails.
    pub unknown_settings: Vec<Need>,
}

impl Default for Route {
    fn default() -> Self {
        Self {
            span: Span::default(),
            from: String::new(),
            except: Zones::default(),
            upstreams: Vec::new(),
            policy: Policy::Random,
            forces_tcp: false,
            prefers_udp: false,
            next: Vec::new(),
            next_on_nodata: false,
            failover: Vec::new(),
            max_fails: 2,
            probe_interval: Duration::from_millis(500),
            read_timeout: Duration::from_secs(2),
            expire: Duration::from_secs(10),
            max_age: None,
            fails_fast: false,
            max_attempts: None,
            max_concurrent: None,
            source: None,
            unknown_settings: Vec::new(),
        }
    }
}

/// The order in which a query tries the upstreams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    Random,
    /// Each query puts the next upstream first, and leaves the others in order.
    RoundRobin,
    Sequential,
}

impl Policy {
    pub fn parse(word: &str) -> Option<Self> {
        [Self::Random, Self::RoundRobin, Self::Sequential]
            .into_iter()
            .find(|policy| policy.name() == word)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::RoundRobin => "round_robin",
            Self::Sequential => "sequential",
        }
    }
}

impl Route {
    /// `except` never excludes the zone's own name.
    pub fn takes(&self, name: &str) -> bool {
        name == self.from || name::is_in(name, &self.from) && !self.except.covers(name)
    }

    /// Whether the query goes on to the next `forward` after this reply.
    fn hands_on(&self, reply: &Message) -> bool {
        let code = reply.metadata.response_code;
        let is_empty = code == ResponseCode::NoError && reply.answers.is_empty();
        self.next.contains(&code) || self.next_on_nodata && is_empty
    }

    /// Why it does not take `name`, for the trace.
    pub fn refusal(&self, name: &str) -> impl Display {
        std::fmt::from_fn(move |out| {
            let why = if name::is_in(name, &self.from) {
                "excepted from"
            } else {
                "not in"
            };
            write!(out, "{why} zone {}", self.from)
        })
    }
}

impl Plugin for Forward {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn claims(&self) -> Vec<Claim<'_>> {
        self.routes
            .iter()
            .map(|route| Claim::forwarding(route, route.span, &route.from))
            .collect()
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        for (position, route) in self.routes.iter().enumerate() {
            if !route.takes(request.name()) {
                exchange.step(Act::Skipped, route.span, route.refusal(request.name()));
                continue;
            }
            let response = route.ask(exchange, request)?;
            let is_last = position + 1 == self.routes.len();
            match &response.written {
                Some(reply) if !is_last && route.hands_on(reply) => {
                    let code = codes::rcode_text(reply.metadata.response_code);
                    exchange.step(
                        Act::Passed,
                        route.span,
                        format_args!("the reply ({code}) is dropped for the next `forward`"),
                    );
                }
                _ => return Ok(response),
            }
        }
        next.serve(exchange, request)
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        matchers(&self.routes, found);
    }
}

/// The directives of the block that send queries to other servers: those of `forward`, `proxy` and `grpc`.
pub fn routes_in(block: &Block) -> impl Iterator<Item = &Route> {
    let claims = block
        .plugins
        .iter()
        .flat_map(|instance| instance.plugin.claims());
    claims.filter_map(|claim| claim.settings.downcast_ref())
}

pub(super) fn matchers(routes: &[Route], found: &mut dyn FnMut(Matcher, Span)) {
    for route in routes.iter().filter(|route| !route.from.is_empty()) {
        found(Matcher::Zone(route.from.clone()), route.span);
        route.except.matchers(found);
    }
}
