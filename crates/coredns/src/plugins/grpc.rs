//! `grpc`: sends queries to servers that speak CoreDNS's gRPC protocol.
//!
//! It models `plugin/grpc/grpc.go`.

use std::time::Duration;

use coreplan_syntax::{Need, Span};

use super::forward::upstream::{self, Target, Targets};
use super::forward::{Route, Upstream};
use super::tls;
use crate::dns::ResponseCode;
use crate::plugin::{Claim, Matcher, Plugin, Role};
use crate::release::since;
use crate::server::{Act, Exchange, Next, Request, Response, Served, Servers};
use crate::setup::{Kind, Opt, Result, Setup};
use crate::spec::{MANY, Merge, NOTHING, OptionSpec, PluginSpec, option};
use crate::world::UpstreamState;
use crate::zones::{self, Zones};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Sends queries to upstreams that speak CoreDNS's gRPC protocol.",
    usage: "FROM TO…",
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("grpc", NOTHING, setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("except", "ZONE…", "Leave these zones to the next plugin.", NOTHING)
        .line(1..=MANY, &[Kind::Zone]).merge(Merge::Keyed(MANY)),
    option("tls", "[CERT KEY] [CA]", "The client certificate and the authority for TLS.", NOTHING).line(0..=3, &[Kind::Path]),
    option("tls_servername", "NAME", "The name that upstreams must prove.", NOTHING).take(&[Kind::Word]),
    option("policy", "random|round_robin|sequential", "How to choose an upstream; random by default.", NOTHING)
        .take(&[Kind::OneOf(&["random", "round_robin", "sequential"])]),
    option("fallthrough", "[ZONE…]", "In these zones, go on to the next plugin after NXDOMAIN or a failure.", NOTHING)
        .line(0..=MANY, &[Kind::Zone]).life(since("1.12.3")),
];

changes! {
    FAILURES_ANSWERED: since("1.7.1")
        => "When no upstream can be reached the reply is SERVFAIL; before, there was none.";
    EXCEPT_ADDS_UP: since("1.8.4"), with ["except"], migrate super::rewrites::except_lines, is spelling
        => "Several `except` lines add up; before, the last one won.";
    TLS_UNDER_ROOT: since("1.11.3"), with ["tls"] => "Relative paths in `tls` start at the block's `root`.";
}

const MAX_UPSTREAMS: usize = 15;
/// The limit for all the attempts of one query.
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub struct Grpc {
    /// Its zone, exceptions and upstreams, which work as in `forward`.
    pub route: Route,
    pub fallthrough: Zones,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(setup.stanzas(read).pop().unwrap_or_default())
}

fn read(setup: &mut Setup) -> Result<Grpc> {
    let from = setup
        .arg("grpc", Kind::Zone)
        .map_err(|error| error.help(setup.usage()))?;
    let to = setup.cursor.args();
    let Some(last) = to.last() else {
        return Err(setup
            .error(from, "`grpc` needs a zone and then at least one upstream")
            .help(setup.usage()));
    };
    let Some(zone) = setup.zones(&[from]).0.into_iter().next() else {
        let why = zones::parse(&from.text, setup.release)
            .err()
            .unwrap_or_default();
        return Err(setup.error(from, format!("`{from}` is not a zone: {why}")));
    };
    let mut upstreams = upstream::read(setup, &to, Targets::Plain);
    for upstream in &mut upstreams {
        upstream.transport = zones::Transport::Grpc;
    }
    if upstreams.len() > MAX_UPSTREAMS {
        let message = format!(
            "`grpc` takes at most {MAX_UPSTREAMS} upstreams, and this has {}",
            upstreams.len()
        );
        setup.report(setup.error(last, message));
    }
    let route = Route {
        span: setup.span(),
        from: zone.name,
        upstreams,
        ..Route::default()
    };
    let mut grpc = Grpc {
        route,
        fallthrough: Zones::default(),
    };
    setup.options(|setup, option| read_option(setup, &option, &mut grpc));
    Ok(grpc)
}

fn read_option(setup: &mut Setup, option: &Opt, grpc: &mut Grpc) -> Result<()> {
    match option.name {
        "except" if setup.has(&EXCEPT_ADDS_UP) => {
            grpc.route.except.0.extend(setup.zones(&option.args).0)
        }
        "except" => grpc.route.except = setup.zones(&option.args),
        "fallthrough" => grpc.fallthrough = setup.fallthrough(option),
        "tls" => tls::read_files(setup, &option.args, setup.has(&TLS_UNDER_ROOT))?,
        _ => option
            .args
            .iter()
            .for_each(|word| setup.handles_unknown(word)),
    }
    Ok(())
}

/// In a closed world, only this CoreDNS and the supplied upstreams exist, and those on port 53 speak plain DNS.
fn may_answer(upstream: &Upstream, servers: &Servers) -> bool {
    let world = &servers.world;
    let is_served = |port| {
        servers
            .listeners
            .iter()
            .any(|listener| listener.port == port && listener.transport == zones::Transport::Grpc)
    };
    match upstream.target {
        Target::Address(address) => {
            let is_supplied = world.upstreams.contains_key(&address) && address.port() != 53;
            // A plain listener of this CoreDNS does not understand gRPC.
            let is_plain = world.is_own(address.ip())
                && servers
                    .listener(zones::Transport::Dns, Some(address.ip()), address.port())
                    .is_some();
            !world.closed && !is_plain || is_supplied || is_served(address.port())
        }
        Target::Unknown(_) => true,
        Target::Unusable(_) => false,
    }
}

impl Plugin for Grpc {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn claims(&self) -> Vec<Claim<'_>> {
        vec![Claim::forwarding(
            &self.route,
            self.route.span,
            &self.route.from,
        )]
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let route = &self.route;
        let name = request.name();
        if !route.takes(name) {
            exchange.step(Act::Skipped, route.span, route.refusal(name));
            return next.serve(exchange, request);
        }
        let states = exchange.remember(|_: &mut (), moment| {
            let states = route
                .upstreams
                .iter()
                .map(|upstream| moment.network.state(&upstream.names(), moment.now));
            states.collect::<Vec<_>>()
        });
        let live = route
            .upstreams
            .iter()
            .zip(&states)
            .filter(|(upstream, state)| {
                may_answer(upstream, exchange.servers)
                    && !state.refuses_tcp()
                    && **state != UpstreamState::Drops
            });
        let labels: Vec<String> = live.map(|(upstream, _)| upstream.label()).collect();
        if !labels.is_empty() {
            let need = Need::remote(format!(
                "what {} answers for {name} over gRPC",
                labels.join(" or ")
            ));
            return Err(exchange.unknown(route.span, &need));
        }
        if states.contains(&UpstreamState::Drops) {
            exchange.wait(TIMEOUT)?;
        }
        if self.fallthrough.covers(name) && !next.is_end() {
            exchange.step(
                Act::Passed,
                route.span,
                "no upstream can be reached, falls through",
            );
            return next.serve(exchange, request);
        }
        let is_answered = exchange.has(&FAILURES_ANSWERED);
        let end = if is_answered { "SERVFAIL" } else { "no reply" };
        exchange.step(
            Act::Failed,
            route.span,
            format_args!("no upstream can be reached, so {end}"),
        );
        Ok(if is_answered {
            Response::error(ResponseCode::ServFail)
        } else {
            Response::code(ResponseCode::NoError)
        })
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        if !self.route.from.is_empty() {
            found(Matcher::Zone(self.route.from.clone()), self.route.span);
        }
        self.route.except.matchers(found);
        self.fallthrough.matchers(found);
    }
}
