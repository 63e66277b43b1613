//! `startup`: the old spelling of `on startup`.
//!
//! Models the `startupshutdown` package of Caddy, which early releases of CoreDNS linked.

use coreplan_syntax::{Code, Edit, Node, Tree};

use super::on;
use crate::plugin::{Plain, Plugin, Role};
use crate::release::{Direction, since};
use crate::setup::Setup;
use crate::spec::{NOTHING, PluginSpec};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Runs a command when CoreDNS starts. `on startup` took its place.",
    usage: "COMMAND [ARGUMENT…] [&]",
    repeat: on::WHOLE_LINE,
    changes: CHANGES,
    ..PluginSpec::new("startup", NOTHING, setup)
};

changes! {
    RETIRED: since("1.1.0"), migrate prefix_with_on
        => "`startup` and `shutdown` are written `on startup` and `on shutdown`.";
}

fn prefix_with_on(_: &Tree, node: &Node, direction: Direction) -> Result<Vec<Edit>, String> {
    Ok((direction == Direction::Into)
        .then(|| Edit::insert(node.range.start, "on "))
        .into_iter()
        .collect())
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(|setup| {
        let name = setup.cursor.current();
        if !setup.has(&RETIRED) {
            return on::read_command(setup);
        }
        let error = setup
            .error(name, format!("`{name}` is refused {}", RETIRED.releases))
            .code(Code::NotInRelease);
        Err(error
            .help(format!("write `on {name}`"))
            .suggest(format!("on {name}")))
    });
    Box::new(Plain(Role::Setting))
}
