//! `pprof`: Go's profiling endpoint.
//!
//! Models CoreDNS's `plugin/pprof/setup.go` and `pprof.go`.

use coreplan_syntax::{Code, Diagnostic, Span};

use super::health::Health;
use super::ready::Ready;
use crate::plugin::{Plugin, Role};
use crate::release::since;
use crate::server::{Block, Endpoint, Servers};
use crate::setup::{Kind, Setup};
use crate::spec::{NOTHING, PluginSpec, option};
use crate::zones::Transport;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Serves Go's run-time profiles over HTTP, on localhost:6053 by default.",
    usage: "[[HOST]:PORT]",
    options: &[option(
        "block",
        "[RATE]",
        "Profile blocking too, with a sample for every so many nanoseconds.",
        NOTHING,
    )
    .line(0..=1, &[Kind::ANY_INT])
    .life(since("1.5.0"))],
    changes: CHANGES,
    ..PluginSpec::new("pprof", NOTHING, setup)
};

changes! {
    SHARES_PORT: since("1.6.6") => "Every block's `pprof` listens, and may share its port; before, only the first did.";
}

#[derive(Debug)]
pub struct Pprof {
    pub listen: Endpoint,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let given = setup
        .stanzas(|setup| Endpoint::read(setup).inspect(|_| setup.check_options()))
        .pop()
        .flatten();
    Box::new(Pprof {
        listen: given.unwrap_or_else(|| Endpoint::new("localhost", 6053, setup.stanza().name.span)),
    })
}

impl Pprof {
    /// What else in `block` has the port.
    fn rival(&self, block: &Block) -> Option<Span> {
        let probes = [
            block.plugin::<Ready>().map(|ready| &ready.listen),
            block.plugin::<Health>().map(|health| &health.listen),
        ];
        let mut keys = block
            .keys
            .iter()
            .filter(|key| key.transport == Transport::Dns && block.binds.is_empty());
        let probe = probes
            .into_iter()
            .flatten()
            .find(|endpoint| endpoint.overlaps(&self.listen))
            .map(|endpoint| endpoint.span);
        probe.or_else(|| {
            keys.find(|key| Some(key.port) == self.listen.port)
                .map(|key| key.span)
        })
    }
}

impl Plugin for Pprof {
    fn role(&self) -> Role {
        Role::Setting
    }

    fn start(&self, block: &Block, servers: &Servers) -> Vec<Diagnostic> {
        let shares = servers.release.has(&SHARES_PORT);
        if !shares
            && servers.blocks[..block.index]
                .iter()
                .rev()
                .any(|earlier| earlier.plugin::<Self>().is_some())
        {
            return Vec::new();
        }
        let clash = || {
            let rival = servers
                .blocks
                .iter()
                .take_while(|_| !shares)
                .find_map(|block| self.rival(block))?;
            let message = format!(
                "port {} is taken, so `pprof` cannot listen",
                self.listen.port_text
            );
            Some(
                Diagnostic::fatal(Code::PluginArguments, self.listen.span, message)
                    .label(rival, "this takes it too"),
            )
        };
        self.listen
            .obstacle("pprof", servers.release, &servers.world)
            .or_else(clash)
            .into_iter()
            .collect()
    }
}
