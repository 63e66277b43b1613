//! `debug`: more logging, and no recovery from panics.
//!
//! Models CoreDNS's `plugin/debug/debug.go`.

use crate::plugin::{Plain, Plugin, Role};
use crate::server::listeners;
use crate::setup::Setup;
use crate::spec::{NOTHING, PluginSpec, Repeat};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Turns on debug logging, and lets a plugin's panic end the process.",
    repeat: Repeat::Merged,
    changes: listeners::CHANGES,
    ..PluginSpec::new("debug", NOTHING, setup)
};

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(Setup::bare);
    Box::new(Plain(Role::Setting))
}
