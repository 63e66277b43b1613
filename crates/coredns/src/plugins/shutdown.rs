//! `shutdown`: the old spelling of `on shutdown`.

use crate::spec::PluginSpec;

pub const SPEC: PluginSpec = PluginSpec {
    name: "shutdown",
    summary: "Runs a command when CoreDNS stops. `on shutdown` took its place.",
    ..super::startup::SPEC
};
