//! `transfer`: who may transfer the zones of the block's other plugins.
//!
//! Models CoreDNS's `plugin/transfer/setup.go` and `transfer.go`.

mod migrate;
mod peers;

use coreplan_syntax::Span;

use crate::Release;
use crate::dns::{RecordType, ResponseCode};
use crate::plugin::{Matcher, Plugin, Role};
use crate::release::since;
use crate::server::{Act, Exchange, Next, Protocol, Request, Response, Served, Servers};
use crate::setup::{Kind, Result, Setup};
use crate::spec::{Input, MANY, Merge, NOTHING, OptionSpec, PluginSpec, Repeat, option};
use crate::zones::{self, INVALID_ZONES_DROPPED, Zones};

pub use migrate::{HOLDERS, migrate_option};
pub use peers::{
    Peer, Peers, TO_OPTION, allowing, is_transfer, matchers, read_option, unsimulated,
};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Lets other servers transfer the zones that the block's plugins hold, and tells them of changes.",
    usage: "[ZONE…]",
    repeat: Repeat::Each(|args, _| zones_identity(args)),
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("transfer", &[Input::Client], setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("to", "ADDRESS…", "Who may transfer the zones and is told of changes; `*` allows anyone.", &[Input::Client])
        .line(1..=MANY, &[Kind::Word]).merge(Merge::List),
    option("source", "ADDRESS", "The local address from which notifications are sent.", NOTHING)
        .line(1..=1, &[Kind::Ip]).life(since("1.14.5")),
];

changes! {
    SERVES_ZONES: since("1.8.0"), migrate migrate::migrate_plugin
        => "It hands out the zones of `file`, `auto`, `secondary` and `kubernetes`, in place of their `transfer to` option.";
    TCP_ONLY: since("1.8.2") => "A zone transfer over UDP gets REFUSED.";
    LONGEST_ZONE_WINS: since("1.14.3")
        => "Of several `transfer` lines that cover a name, the longest zone wins, not the last in the alphabet.";
    SCOPED_PEERS: since("1.14.5") => "An IPv6 address may name an interface after `%`.";
}

/// The plugins whose zones it can hand out.
const SOURCES: &[&str] = &[
    "file",
    "auto",
    "secondary",
    "kubernetes",
    "k8s_external",
    "erratic",
];

#[derive(Debug)]
pub struct Transfer(pub Vec<Grant>);

#[derive(Debug)]
pub struct Grant {
    pub span: Span,
    pub zones: Zones,
    pub to: Vec<Peer>,
}

/// The same for any order and spelling of the same zones.
pub(super) fn zones_identity(words: &[&str]) -> String {
    let mut names: Vec<String> = words
        .iter()
        .flat_map(|word| zones::normalize(word, Release::newest()))
        .collect();
    names.sort();
    names.join(" ")
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(Transfer(setup.stanzas(read)))
}

fn read(setup: &mut Setup) -> Result<Grant> {
    let name = setup.cursor.current();
    let words = setup.cursor.args();
    for word in words.iter().filter(|_| !setup.has(&INVALID_ZONES_DROPPED)) {
        let zone = zones::parse(&word.text, setup.release);
        zone.map_err(|why| setup.error(word, format!("`{word}` is not a zone: {why}")))?;
    }
    let mut grant = Grant {
        zones: setup.zones_or_block(&words),
        span: setup.span(),
        to: Vec::new(),
    };
    let mut source = None;
    let problems = setup.load.diagnostics.len();
    setup.options(|setup, option| {
        if option.name == "to" {
            return option
                .args
                .iter()
                .try_for_each(|word| peers::read(setup, word).map(|peer| grant.to.push(peer)));
        }
        setup.handles_unknown(option.args[0]);
        match source.replace(option.span()) {
            Some(first) => Err(setup
                .error(option.token, "`source` is given twice")
                .label(first, "first here")),
            None => Ok(()),
        }
    });
    if grant.to.is_empty() && setup.load.diagnostics.len() == problems {
        let error = setup.error(name, "`transfer` needs a `to` option");
        return Err(
            error.help("write `transfer {`, then `to ADDRESS` and `}` on lines of their own")
        );
    }
    Ok(grant)
}

impl Transfer {
    fn grant_for(&self, name: &str, exchange: &Exchange) -> Option<&Grant> {
        let mut covering = self
            .0
            .iter()
            .rev()
            .filter_map(|grant| Some((grant, &grant.zones.longest(name)?.name)));
        let chosen = match (
            exchange.has(&SERVES_ZONES),
            exchange.has(&LONGEST_ZONE_WINS),
        ) {
            (false, _) => covering.next(),
            (true, false) => covering.max_by_key(|(_, zone)| *zone),
            (true, true) => covering.max_by_key(|(_, zone)| zone.len()),
        };
        chosen.map(|(grant, _)| grant)
    }
}

impl Plugin for Transfer {
    fn role(&self) -> Role {
        Role::Filter
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        if !is_transfer(request) {
            return next.serve(exchange, request);
        }
        if exchange.protocol == Protocol::Udp && exchange.has(&TCP_ONLY) {
            exchange.step(
                Act::Failed,
                self.0.first().map(|grant| grant.span),
                "a zone transfer needs TCP, so REFUSED",
            );
            return Ok(Response::code(ResponseCode::Refused));
        }
        let Some(grant) = self.grant_for(request.name(), exchange) else {
            exchange.step(
                Act::Skipped,
                self.0.first().map(|grant| grant.span),
                "not in its zones",
            );
            return next.serve(exchange, request);
        };
        let Some(peer) = allowing(&grant.to, exchange.client) else {
            exchange.step(
                Act::Failed,
                grant.span,
                "`to` does not list this client, so REFUSED",
            );
            return Ok(Response::write(request.reply_with(ResponseCode::Refused)));
        };
        if request.record_type() == RecordType::IXFR {
            exchange.step(
                Act::Failed,
                grant.span,
                "the query names no serial to start from, so SERVFAIL",
            );
            return Ok(Response::code(ResponseCode::ServFail));
        }
        if exchange.has(&SERVES_ZONES)
            && SOURCES
                .iter()
                .any(|plugin| next.block.instance(plugin).is_some())
        {
            return Err(unsimulated(exchange, peer));
        }
        exchange.step(
            Act::Passed,
            grant.span,
            "allowed, but no plugin offers it a zone",
        );
        next.serve(exchange, request)
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        for grant in &self.0 {
            grant.zones.matchers(found);
            matchers(&grant.to, found);
        }
    }
}
