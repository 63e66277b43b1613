//! `quic`: limits for `quic://` listeners.
//!
//! Models CoreDNS's `plugin/quic/setup.go`.

use crate::release::since;
use crate::setup::Kind;
use crate::spec::{NOTHING, OptionSpec, PluginSpec, Repeat, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Sets limits for the block's DNS-over-QUIC listeners.",
    repeat: Repeat::FirstOnly,
    options: OPTIONS,
    ..PluginSpec::new("quic", NOTHING, super::listener_limits::setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("max_streams", "COUNT", "The most streams at once on one connection.", NOTHING).line(1..=1, &[Kind::POSITIVE]),
    option("worker_pool_size", "COUNT", "The most streams being served at once.", NOTHING).line(1..=1, &[Kind::POSITIVE]),
    option("max_connections", "COUNT", "The most connections at once.", NOTHING).line(1..=1, &[Kind::COUNT]).life(since("1.15.0")),
];
