//! `debug`: more logging, and no recovery from panics.

use crate::plugin::{Plain, Plugin, Role};
use crate::setup::Setup;
use crate::spec::{PluginSpec, Repeat};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Turns on debug logging, and lets a plugin's panic end the process.",
    repeat: Repeat::Merged,
    ..PluginSpec::new("debug", setup)
};

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(|setup| match setup.args(0..=0).map(|_| setup.cursor.peek_arg())? {
        Some(brace) => Err(setup.error(brace, "`debug` takes no sub-block")),
        None => Ok(()),
    });
    Box::new(Plain(Role::Setting))
}
