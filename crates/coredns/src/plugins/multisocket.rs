//! `multisocket`: several sockets on one port.
//!
//! Models CoreDNS's `plugin/multisocket/multisocket.go`.

use crate::plugin::{Plain, Plugin, Role};
use crate::release::since;
use crate::setup::{Kind, Setup};
use crate::spec::{NOTHING, PluginSpec};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Opens several sockets on each of the block's ports, one for each processor by default.",
    usage: "[COUNT]",
    changes: CHANGES,
    ..PluginSpec::new("multisocket", NOTHING, setup)
};

changes! {
    COUNT_LIMITED: since("1.13.2") => "`multisocket` opens at most 1024 sockets.";
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let count = if setup.has(&COUNT_LIMITED) {
        Kind::Int(1, 1024)
    } else {
        Kind::POSITIVE
    };
    setup.stanzas(|setup| {
        setup
            .args(0..=1)?
            .iter()
            .try_for_each(|word| setup.check("multisocket", word, count))
    });
    Box::new(Plain(Role::Setting))
}
