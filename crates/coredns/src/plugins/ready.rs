//! `ready`: the readiness endpoint.
//!
//! Models CoreDNS's `plugin/ready/setup.go` and `ready.go`.

use crate::plugin::{Plugin, Role};
use crate::release::{between, since};
use crate::server::Endpoint;
use crate::setup::{Kind, Setup};
use crate::spec::{NOTHING, OTHER, OptionSpec, PluginSpec, Status, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Answers `/ready` over HTTP once the block's plugins can serve, on :8181 by default.",
    usage: "[[HOST]:PORT]",
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("ready", NOTHING, setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("monitor", "until-ready|continuously", "Whether plugins are asked again once they have been ready.", NOTHING)
        .line(1..=1, &[Kind::OneOf(&["until-ready", "continuously"])]).life(since("1.12.2")),
    option(OTHER, "WORD", "Any other word is skipped.", NOTHING)
        .take(&[]).status(Status::Ignored).life(between("1.12.2", "1.14.3")),
];

changes! {
    SUB_BLOCK: since("1.12.2"), with ["{"] => "`ready` takes a sub-block.";
}

/// CoreDNS starts even if nothing can listen at the address.
#[derive(Debug)]
pub struct Ready {
    pub listen: Endpoint,
}

impl Plugin for Ready {
    fn role(&self) -> Role {
        Role::Setting
    }
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut listen = None;
    setup.stanzas(|setup| {
        listen = Endpoint::read(setup)?;
        if let Some(brace) = setup.cursor.peek_arg() {
            setup.require(&SUB_BLOCK, brace, "the sub-block of `ready`")?;
        }
        setup.check_options();
        Ok(())
    });
    Box::new(Ready {
        listen: listen.unwrap_or_else(|| Endpoint::new("", 8181, setup.stanza().name.span)),
    })
}
