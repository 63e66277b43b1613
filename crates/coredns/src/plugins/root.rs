//! `root`: the folder in which other plugins look for files.
//!
//! Models CoreDNS's `plugin/root/root.go`.

use coreplan_syntax::Obstacle;

use crate::plugin::{Plain, Plugin, Role};
use crate::setup::{Kind, Setup};
use crate::spec::{Input, PluginSpec, Repeat};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Sets the folder at which other plugins' relative paths start.",
    usage: "PATH",
    repeat: Repeat::Merged,
    ..PluginSpec::new("root", &[Input::File], setup)
};

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    if let Some(folder) = setup.stanzas(|setup| setup.arg("root", Kind::Path)).pop() {
        setup.block.root = Some(folder.text.clone());
        // A path that is merely missing is tolerated.
        if let Some(Obstacle::Refused(why)) = setup.obstacle(&folder.text) {
            setup.report(setup.error(
                folder,
                format!("`root` cannot reach `{folder}`, since {why}"),
            ));
        }
    }
    Box::new(Plain(Role::Setting))
}
