//! `health`: the liveness endpoint.
//!
//! Models CoreDNS's `plugin/health/setup.go` and `health.go`.

use coreplan_syntax::{Code, Diagnostic, Span};

use super::ready::Ready;
use crate::plugin::{Plugin, Role};
use crate::release::since;
use crate::server::{Block, Endpoint, Servers};
use crate::setup::{Kind, Setup, Value};
use crate::spec::{NOTHING, PluginSpec, Repeat, option};
use crate::zones::Transport;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Answers `/health` over HTTP while the process is up, on :8080 by default.",
    usage: "[[HOST]:PORT]",
    repeat: Repeat::Merged,
    options: &[option(
        "lameduck",
        "DURATION",
        "Keep serving for this long after being told to stop.",
        NOTHING,
    )
    .line(1..=1, &[Kind::ANY_DURATION])],
    changes: CHANGES,
    ..PluginSpec::new("health", NOTHING, setup)
};

changes! {
    SHARES_PORT: since("1.6.6"), is spelling
        => "Several blocks, or a block with several zones, may have `health` on one port.";
    NO_LAMEDUCK_ON_RELOAD: since("1.9.4"), with ["lameduck"] => "`lameduck` delays a shutdown, but not a reload.";
    NUMERIC_PORT: since("1.9.2"), is spelling
        => "The port of `health` must be a number. A service's name stops the start, or before 1.11.0 causes a panic just after it.";
}

#[derive(Debug)]
pub struct Health {
    pub listen: Endpoint,
    pub lameduck: Option<Lameduck>,
}

#[derive(Clone, Copy, Debug)]
pub struct Lameduck {
    /// `None` for a placeholder.
    pub nanoseconds: Option<i64>,
    pub span: Span,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut listen = None;
    let mut lameduck = None;
    setup.stanzas(|setup| {
        listen = Endpoint::read(setup)?.or(listen.take());
        setup.options(|_, option| {
            lameduck = Some(Lameduck {
                nanoseconds: option.args[0].duration(),
                span: option.span(),
            });
            Ok(())
        });
        Ok(())
    });
    if let Some(error) = listen
        .as_ref()
        .and_then(|endpoint| obstacle(setup, endpoint))
    {
        setup.report(error);
    }
    let listen = listen.unwrap_or_else(|| Endpoint::new("", 8080, setup.stanza().name.span));
    Box::new(Health { listen, lameduck })
}

/// Unlike `ready` and `prometheus`, `health` stops the start when it cannot listen.
fn obstacle(setup: &Setup, listen: &Endpoint) -> Option<Diagnostic> {
    let is_named =
        setup.has(&NUMERIC_PORT) && !listen.port_text.bytes().all(|byte| byte.is_ascii_digit());
    let numeric = Endpoint {
        port: listen.port.filter(|_| !is_named),
        ..listen.clone()
    };
    numeric.obstacle("health", setup.release, setup.world)
}

impl Health {
    /// What else has the port. Every `ready` listens first, and every zone of a block has a `health` to itself.
    fn rival(&self, block: &Block, servers: &Servers) -> Option<Span> {
        let healths = servers.blocks[..block.index]
            .iter()
            .filter_map(|other| Some(&other.plugin::<Self>()?.listen));
        let readies = servers
            .blocks
            .iter()
            .filter_map(|other| Some(&other.plugin::<Ready>()?.listen));
        let own = block
            .keys
            .get(1)
            .filter(|_| self.listen.overlaps(&self.listen))
            .map(|key| key.span);
        let dns = || {
            let mut keys = servers
                .blocks
                .iter()
                .filter(|other| other.binds.is_empty())
                .flat_map(|other| &other.keys);
            keys.find(|key| Some(key.port) == self.listen.port && key.transport == Transport::Dns)
                .map(|key| key.span)
        };
        own.or_else(|| {
            healths
                .chain(readies)
                .find(|endpoint| endpoint.overlaps(&self.listen))
                .map(|endpoint| endpoint.span)
        })
        .or_else(dns)
    }
}

impl Plugin for Health {
    fn role(&self) -> Role {
        Role::Setting
    }

    fn start(&self, block: &Block, servers: &Servers) -> Vec<Diagnostic> {
        if servers.release.has(&SHARES_PORT) {
            return Vec::new();
        }
        let error = |rival| {
            let message = format!(
                "port {} is taken, so `health` cannot listen",
                self.listen.port_text
            );
            Diagnostic::fatal(Code::OnceOnly, self.listen.span, message)
                .label(rival, "this takes it too")
                .help(format!(
                    "keep `health` in one block with one zone; it shares its port {}",
                    SHARES_PORT.releases
                ))
        };
        self.rival(block, servers).map(error).into_iter().collect()
    }
}
