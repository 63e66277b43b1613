//! `loop`: stops CoreDNS if a query that it sends to itself keeps coming back.
//!
//! It models `plugin/loop/loop.go`.

use std::net::{IpAddr, Ipv4Addr};

use coreplan_syntax::{Code, Diagnostic, Span};

use super::forward::routes_in;
use crate::dns::{RecordType, name};
use crate::plugin::{Plugin, Role};
use crate::release::since;
use crate::server::{Act, Block, Exchange, Next, Query, Request, Served, Servers};
use crate::setup::Setup;
use crate::spec::{NOTHING, PluginSpec};
use crate::zones::Transport;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Sends a probe to its own block at start-up, and ends the process if the probe comes back.",
    changes: CHANGES,
    ..PluginSpec::new("loop", NOTHING, setup)
};

changes! {
    SURVIVES_NO_ADDRESS: since("1.13.0"), is spelling
        => "`loop` does not crash in a block whose `bind` leaves no address.";
}

/// CoreDNS draws two random numbers of about this length.
const PROBE_LABELS: &str = "4611686018427387903.2305843009213693951";
const FATAL_SIGHTINGS: usize = 3;

#[derive(Debug)]
pub struct Loop {
    pub span: Span,
    probe: String,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let span = setup
        .stanzas(|setup| setup.args(0..=0).map(|_| setup.span()))
        .pop()
        .unwrap_or_default();
    let zone = setup
        .block
        .keys
        .first()
        .map_or(".".into(), |key| key.zone.to_lowercase());
    Box::new(Loop {
        span,
        probe: name::join(PROBE_LABELS, &zone),
    })
}

fn forwards_to_itself(block: &Block, servers: &Servers) -> bool {
    routes_in(block)
        .flat_map(|route| &route.upstreams)
        .any(|upstream| upstream.own_listener(servers).is_some())
}

impl Loop {
    /// The line that sends the probe back, if it is seen often enough to be fatal.
    fn culprit(&self, block: &Block, servers: &Servers) -> Option<Span> {
        let key = block
            .keys
            .first()
            .filter(|key| key.transport == Transport::Dns)?;
        let bound = block
            .binds
            .first()
            .map_or(Some(Ipv4Addr::LOCALHOST.into()), |bind| bind.address);
        let client = bound
            .filter(|address| !address.is_unspecified())
            .unwrap_or(IpAddr::V4(Ipv4Addr::LOCALHOST));
        let mut query = Query::new(name::parse(&self.probe)?, RecordType::HINFO);
        query.client = client;
        query.address = bound;
        query.port = Some(key.port);
        query.explain = false;
        query.request.edns = None;
        query.is_observed = true;
        let trace = servers.ask_during(&[], &query).trace;
        let here = || trace.iter().filter(|step| step.block == Some(block.index));
        here()
            .filter(|step| step.plugin == SPEC.name)
            .nth(FATAL_SIGHTINGS - 1)?;
        here().find(|step| step.act == Act::Forwarded)?.span
    }
}

impl Plugin for Loop {
    fn role(&self) -> Role {
        Role::Observer
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        if request.record_type() == RecordType::HINFO && request.name() == self.probe {
            exchange.step(Act::Passed, self.span, "sees its probe");
        }
        next.serve(exchange, request)
    }

    fn start(&self, block: &Block, servers: &Servers) -> Vec<Diagnostic> {
        if block.is_unreachable && !servers.release.has(&SURVIVES_NO_ADDRESS) {
            let message =
                "`bind` leaves this block no address, so `loop` crashes as it sends its probe";
            return vec![Diagnostic::crash(Code::PluginArguments, self.span, message)];
        }
        let crash = |span| {
            Diagnostic::crash(
                Code::ForwardLoop,
                span,
                "this sends queries back to the same block, so CoreDNS exits",
            )
            .label(self.span, "`loop` sees its probe come back")
            .help("forward to a resolver other than this CoreDNS")
        };
        if !forwards_to_itself(block, servers) {
            return Vec::new();
        }
        self.culprit(block, servers)
            .map(crash)
            .into_iter()
            .collect()
    }
}
