//! `grpc_server`: limits for `grpc://` listeners.
//!
//! Models CoreDNS's `plugin/grpc_server/setup.go`.

use crate::setup::Kind;
use crate::spec::{NOTHING, OptionSpec, PluginSpec, Repeat, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Sets limits for the block's gRPC listeners.",
    repeat: Repeat::FirstOnly,
    options: OPTIONS,
    ..PluginSpec::new("grpc_server", NOTHING, super::listener_limits::setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("max_streams", "COUNT", "The most streams at once on one connection; 0 lifts the limit.", NOTHING)
        .line(1..=1, &[Kind::COUNT]),
    option("max_connections", "COUNT", "The most connections at once; 0 lifts the limit.", NOTHING).line(1..=1, &[Kind::COUNT]),
];
