//! `erratic`: not modelled yet.

use coreplan_syntax::Need;

use crate::plugin::{Plain, Plugin, Role};
use crate::setup::Setup;
use crate::spec::PluginSpec;

pub const SPEC: PluginSpec = PluginSpec::new("erratic", setup);

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let (span, need) = (setup.span(), Need::remote("what `erratic` does"));
    setup.unchecked(span, &need);
    setup.blind(span, need);
    Box::new(Plain(Role::Backend))
}
