//! `shed`: drops UDP queries under overload, which one query never causes.
//!
//! Models CoreDNS's `plugin/shed/setup.go` and `shed.go`.

use coreplan_syntax::{Code, Diagnostic};

use crate::plugin::{Plain, Plugin, Role};
use crate::setup::Setup;
use crate::spec::{NOTHING, PluginSpec};
use crate::zones::Transport;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Drops UDP queries while replies are queued faster than they can be sent.",
    ..PluginSpec::new("shed", NOTHING, setup)
};

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(|setup| {
        let name = setup.cursor.current();
        setup.args(0..=0)?;
        setup.check_options();
        let Some(key) = setup
            .block
            .keys
            .iter()
            .find(|key| key.transport != Transport::Dns)
        else {
            return Ok(());
        };
        let error = Diagnostic::fatal(
            Code::PluginArguments,
            name.span,
            "`shed` works only in a block of plain DNS",
        );
        Err(error.label(key.span, format!("this is `{}://`", key.transport.scheme())))
    });
    Box::new(Plain(Role::Observer))
}
