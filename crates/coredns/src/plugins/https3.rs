//! `https3`: limits for `https3://` listeners.
//!
//! Models CoreDNS's `plugin/https3/setup.go`.

use crate::release::since;
use crate::setup::Kind;
use crate::spec::{NOTHING, OptionSpec, PluginSpec, Repeat, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Sets limits for the block's DNS-over-HTTP/3 listeners.",
    repeat: Repeat::FirstOnly,
    options: OPTIONS,
    ..PluginSpec::new("https3", NOTHING, super::listener_limits::setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("max_streams", "COUNT", "The most streams at once on one connection.", NOTHING).line(1..=1, &[Kind::COUNT]),
    option("max_connections", "COUNT", "The most connections at once; 0 lifts the limit.", NOTHING)
        .line(1..=1, &[Kind::COUNT]).life(since("1.14.7")),
];
