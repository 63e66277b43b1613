//! `metadata`: lets plugins publish values about a query, for other plugins to read.
//!
//! Models CoreDNS's `plugin/metadata/setup.go` and `metadata.go`.

use coreplan_syntax::Span;

use crate::dns::name;
use crate::plugin::{Matcher, Plugin, Role};
use crate::server::{Act, Block, Exchange, Halt, Next, Request, Served, Servers};
use crate::setup::{self, Setup};
use crate::spec::{Input, PluginSpec};
use crate::zones::Zones;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Collects values that plugins publish about each query, for `view`, `template`, `rewrite` and `log`.",
    usage: "[ZONE…]",
    ..PluginSpec::new("metadata", &[Input::Client], setup)
};

#[derive(Debug, Default)]
pub struct Metadata {
    pub zones: Zones,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(setup.stanzas(read).pop().unwrap_or_default())
}

fn read(setup: &mut Setup) -> setup::Result<Metadata> {
    let zones = setup.cursor.args();
    let zones = setup.zones_or_block(&zones);
    setup.check_options();
    Ok(Metadata { zones })
}

/// The value under `label`, for a plugin in the chain of `block`. `None` if nothing publishes it for this query.
pub fn value(
    label: &str,
    block: &Block,
    exchange: &mut Exchange,
    request: &Request,
) -> Result<Option<String>, Halt> {
    match exchange.context.metadata {
        Some((collector, asked)) if collector.index == block.index => {
            published(label, block, exchange, asked)
        }
        _ => value_on_arrival(label, block, exchange, request),
    }
}

/// As [`value`], while `block` is still being chosen.
pub(super) fn value_on_arrival(
    label: &str,
    block: &Block,
    exchange: &mut Exchange,
    request: &Request,
) -> Result<Option<String>, Halt> {
    let servers = exchange.servers;
    let listener = exchange.listener;
    // What was collected for a view that then declined stays with the query.
    let tried = name::ancestors(request.name())
        .filter_map(|zone| listener.zones.get(zone))
        .flatten();
    let declined = tried
        .map(|(index, _)| &servers.blocks[*index])
        .take_while(|other| other.index != block.index);
    let candidates = declined.filter(|other| other.view.is_some()).chain([block]);
    match (
        candidates
            .filter(|candidate| candidate.instance(SPEC.name).is_some())
            .last(),
        exchange.context.metadata,
    ) {
        (Some(collector), _) => published(label, collector, exchange, request),
        (None, Some((outer, asked))) => published(label, outer, exchange, asked),
        (None, None) => Ok(None),
    }
}

fn published(
    label: &str,
    block: &Block,
    exchange: &mut Exchange,
    request: &Request,
) -> Result<Option<String>, Halt> {
    if let Some(gap) = block
        .instance(SPEC.name)
        .and_then(|instance| instance.gap.as_ref())
        .or(block.gaps.first())
    {
        return Err(exchange.unknown(gap.span, &gap.need));
    }
    if !block
        .plugin::<Metadata>()
        .is_some_and(|metadata| metadata.zones.covers(request.name()))
    {
        return Ok(None);
    }
    for instance in &block.plugins {
        let found = instance.plugin.metadata(label, exchange, request);
        if let Err(Halt::Unknown(reason)) = &found {
            exchange.step(Act::Unknown, instance.head(), reason);
        }
        if !matches!(found, Ok(None)) {
            return found;
        }
    }
    Ok(None)
}

impl Plugin for Metadata {
    fn role(&self) -> Role {
        Role::Filter
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let asked = request.clone();
        let mut inner = *exchange;
        inner.context.metadata = Some((next.block, &asked));
        next.serve(&mut inner, request)
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        self.zones.matchers(found);
    }
}
