//! `prometheus`: the metrics endpoint.
//!
//! Models CoreDNS's `plugin/metrics/setup.go`, `metrics.go` and `handler.go`.

use crate::plugin::{Plugin, Role};
use crate::release::since;
use crate::server::Endpoint;
use crate::setup::{Kind, Setup};
use crate::spec::{NOTHING, OptionSpec, PluginSpec, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Counts the block's queries, and serves `/metrics` over HTTP, on localhost:9153 by default.",
    usage: "[[HOST]:PORT]",
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("prometheus", NOTHING, setup)
};

const OPTIONS: &[OptionSpec] = &[
    option(
        "runtime_metrics",
        "",
        "Export all the metrics of Go's runtime.",
        NOTHING,
    )
    .life(since("1.14.3")),
    option(
        "tls",
        "FILE",
        "Serve HTTPS, as this web configuration file says.",
        NOTHING,
    )
    .line(1..=1, &[Kind::Path])
    .life(since("1.14.3")),
];

changes! {
    SUB_BLOCK: since("1.14.3"), with ["{"] => "`prometheus` takes a sub-block.";
}

/// CoreDNS starts even if nothing can listen at the address.
#[derive(Debug)]
pub struct Prometheus {
    pub listen: Endpoint,
}

impl Plugin for Prometheus {
    fn role(&self) -> Role {
        Role::Observer
    }
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut listen = None;
    let mut has_tls = false;
    setup.stanzas(|setup| {
        listen = Endpoint::read(setup)?;
        if let Some(brace) = setup.cursor.peek_arg() {
            setup.require(&SUB_BLOCK, brace, "the sub-block of `prometheus`")?;
        }
        setup.options(|setup, option| match option.args[..] {
            [_] if has_tls => Err(setup.error(option.token, "`prometheus` takes only one `tls`")),
            [file] => {
                has_tls = !file.is("");
                Ok(())
            }
            _ => Ok(()),
        });
        Ok(())
    });
    let listen =
        listen.unwrap_or_else(|| Endpoint::new("localhost", 9153, setup.stanza().name.span));
    Box::new(Prometheus { listen })
}
