//! `nsid`: names the server in the OPT record, which is all that it changes.
//!
//! Models CoreDNS's `plugin/nsid/setup.go` and `nsid.go`.

use crate::plugin::{Plain, Plugin, Role};
use crate::setup::Setup;
use crate::spec::{NOTHING, PluginSpec};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Names the server to clients that ask with the NSID option; by its host name, by default.",
    usage: "[TEXT…]",
    ..PluginSpec::new("nsid", NOTHING, setup)
};

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(|setup| Ok(setup.cursor.args()));
    Box::new(Plain(Role::Observer))
}
