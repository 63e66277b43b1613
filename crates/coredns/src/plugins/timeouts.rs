//! `timeouts`: how long listeners wait on a connection.
//!
//! Models CoreDNS's `plugin/timeouts/timeouts.go`.

use crate::go;
use crate::plugin::{Plain, Plugin, Role};
use crate::release::since;
use crate::setup::{Kind, Result, Setup, Value};
use crate::spec::{NOTHING, OptionSpec, PluginSpec, Repeat, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Sets how long the block's listeners wait on a connection.",
    usage: "{ OPTION VALUE }",
    repeat: Repeat::Merged,
    options: OPTIONS,
    ..PluginSpec::new("timeouts", NOTHING, setup)
};

const TIMEOUT: &[Kind] = &[Kind::Seconds(go::SECOND, 24 * 60 * go::MINUTE)];

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("read", "DURATION", "How long to wait for a query.", NOTHING).line(1..=1, TIMEOUT),
    option("write", "DURATION", "How long sending a reply may take.", NOTHING).line(1..=1, TIMEOUT),
    option("idle", "DURATION", "How long to keep a connection open between queries.", NOTHING).line(1..=1, TIMEOUT),
    option("maxtcpqueries", "COUNT", "The most queries on one TCP connection; -1 lifts the limit.", NOTHING)
        .line(1..=1, &[Kind::Int(-1, i64::MAX)]).life(since("1.14.7")),
];

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(read);
    Box::new(Plain(Role::Setting))
}

fn read(setup: &mut Setup) -> Result<()> {
    let name = setup.cursor.current();
    setup.args(0..=0)?;
    let after_empty_braces = setup.cursor.position() + 2;
    setup.options(|setup, option| {
        match option.name == "maxtcpqueries" && option.args[0].int() == Some(0) {
            true => Err(setup
                .error(option.args[0], "`maxtcpqueries` cannot be 0")
                .help("for no limit, write -1")),
            false => Ok(()),
        }
    });
    if setup.cursor.position() <= after_empty_braces {
        return Err(setup.error(
            name,
            "`timeouts` needs a sub-block with at least one option, such as `read 10s`",
        ));
    }
    Ok(())
}
