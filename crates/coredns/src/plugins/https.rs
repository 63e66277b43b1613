//! `https`: limits for `https://` listeners.

use crate::setup::Kind;
use crate::spec::{NOTHING, OptionSpec, PluginSpec, Repeat, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Sets limits for the block's DNS-over-HTTPS listeners.",
    repeat: Repeat::FirstOnly,
    options: OPTIONS,
    ..PluginSpec::new("https", NOTHING, super::listener_limits::setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("max_connections", "COUNT", "The most connections at once; 0 lifts the limit.", NOTHING).line(1..=1, &[Kind::COUNT]),
];
