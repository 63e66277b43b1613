//! Gardener, from the source of its CoreDNS component. Rewrites for a shoot's own common suffixes are left out.

use super::{CUSTOM_FOLDER, PLAIN, PlatformSpec};

pub const SPEC: PlatformSpec = PlatformSpec {
    name: "gardener",
    corefiles: &[([1, 0, 0], include_str!("../../data/gardener.Corefile"))],
    releases: RELEASES,
    custom_folder: Some(CUSTOM_FOLDER),
    lasting_way: Some("put the change in the ConfigMap `coredns-custom`"),
    port: 8053,
    mounted_keys: Some(&["Corefile"]),
    marks: &["gardener-project/"],
    hints: &[":8053", "gardener", "changeme.server", "changeme.override"],
    ..PLAIN
};

/// The release follows Gardener's version, not that of Kubernetes.
#[rustfmt::skip]
const RELEASES: &[([u16; 3], &str)] = &[
    ([1, 0, 0], "1.14.7"),
];
