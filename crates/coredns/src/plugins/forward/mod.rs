//! `forward`: sends queries to upstream resolvers.

pub mod serve;
mod setup;
pub mod upstream;

use std::fmt::Display;
use std::net::IpAddr;

use coreplan_syntax::Span;

use crate::dns::{ResponseCode, name};
use crate::plugin::{Claim, Matcher, Plugin, Role};
use crate::release::{between, since, until};
use crate::server::{Exchange, Next, Request, Served, Servers};
use crate::setup::Kind;
use crate::spec::{Input, MANY, Merge, NOTHING, OptionSpec, PluginSpec, Repeat, option};
use crate::zones::Zones;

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
}

pub const MAX_UPSTREAMS: usize = 15;

#[derive(Debug, Default)]
pub struct Forward {
    /// In file order.
    pub routes: Vec<Route>,
}

/// One `forward` directive.
#[derive(Clone, Debug, Default)]
pub struct Route {
    pub span: Span,
    pub from: String,
    pub except: Zones,
    pub upstreams: Vec<Upstream>,
    pub is_sequential: bool,
    pub forces_tcp: bool,
    pub next: Vec<ResponseCode>,
    pub next_on_nodata: bool,
    pub failover: Vec<ResponseCode>,
    /// How many network errors end a query.
    pub most_attempts: Option<usize>,
    pub source: Option<IpAddr>,
}

impl Route {
    /// `except` never excludes the zone's own name.
    pub fn takes(&self, name: &str) -> bool {
        name == self.from || name::is_in(name, &self.from) && !self.except.covers(name)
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
        serve::serve(&self.routes, exchange, request, next)
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        matchers(&self.routes, found);
    }
}

pub(super) fn matchers(routes: &[Route], found: &mut dyn FnMut(Matcher, Span)) {
    for route in routes.iter().filter(|route| !route.from.is_empty()) {
        found(Matcher::Zone(route.from.clone()), route.span);
        route.except.matchers(found);
    }
}
