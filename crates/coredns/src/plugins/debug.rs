//! `debug`: more logging, and no recovery from panics.

use crate::plugin::{Plain, Plugin, Role};
use crate::release::between;
use crate::setup::Setup;
use crate::spec::{NOTHING, PluginSpec, Repeat};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Turns on debug logging, and lets a plugin's panic end the process.",
    repeat: Repeat::Merged,
    changes: CHANGES,
    ..PluginSpec::new("debug", NOTHING, setup)
};

changes! {
    LAST_BLOCK_DECIDES: between("1.6.5", "1.7.0") => "`debug` counts only in the last server block of a listener.";
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(Setup::bare);
    Box::new(Plain(Role::Setting))
}
