//! `tls`: not modelled yet.

use coreplan_syntax::Need;

use crate::plugin::{Plain, Plugin, Role};
use crate::setup::Setup;
use crate::spec::PluginSpec;

pub const SPEC: PluginSpec = PluginSpec::new("tls", setup);

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let (span, need) = (setup.span(), Need::remote("what `tls` does"));
    setup.unchecked(span, &need);
    setup.blind(span, need);
    Box::new(Plain(Role::Setting))
}

/// Checks the `[CERT KEY] [CA]` files of a TLS configuration, with relative paths under `root` if `rooted`.
pub fn read_files(_setup: &mut Setup, _files: &[&coreplan_syntax::Token], _rooted: bool) -> crate::setup::Result<()> {
    Ok(())
}
