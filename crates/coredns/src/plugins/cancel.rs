//! `cancel`: gives each query a deadline.

use crate::plugin::{Plain, Plugin, Role};
use crate::setup::{Kind, Setup};
use crate::spec::{NOTHING, PluginSpec, Repeat};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Tells later plugins to give up on a query after this long; 5001ms by default.",
    usage: "[DURATION]",
    repeat: Repeat::Merged,
    ..PluginSpec::new("cancel", NOTHING, setup)
};

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(|setup| match setup.args(0..=1)?[..] {
        [timeout] => setup.check("cancel", timeout, Kind::POSITIVE_DURATION),
        _ => Ok(()),
    });
    Box::new(Plain(Role::Observer))
}
