//! `reload`: loads the Corefile again when it changes.

use crate::go::SECOND;
use crate::plugin::{Plain, Plugin, Role};
use crate::release::since;
use crate::setup::{Kind, Setup, Value};
use crate::spec::{NOTHING, PluginSpec, Repeat};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Loads the Corefile again when it changes. It looks every 30s by default.",
    usage: "[INTERVAL] [JITTER]",
    repeat: Repeat::FirstOnly,
    changes: CHANGES,
    ..PluginSpec::new("reload", NOTHING, setup)
};

changes! {
    NO_JITTER: since("1.14.2"), with ["0", "0s"] => "A jitter of 0 turns jitter off.";
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(|setup| {
        let args = setup.args(0..=2)?;
        if let Some(interval) = args.first() {
            setup.check("reload", interval, Kind::Duration(2 * SECOND, i64::MAX))?;
        }
        match args.get(1) {
            Some(jitter) if jitter.duration() == Some(0) => {
                setup.require(&NO_JITTER, jitter, "a jitter of 0")
            }
            Some(jitter) => setup.check("reload", jitter, Kind::Duration(SECOND, i64::MAX)),
            None => Ok(()),
        }
    });
    Box::new(Plain(Role::Setting))
}
