//! The CoreDNS add-on of Amazon EKS, from its user guide and from dumps of clusters.
//!
//! Unconfirmed: the releases before 1.31.

use super::{PLAIN, PlatformSpec};

pub const SPEC: PlatformSpec = PlatformSpec {
    name: "eks",
    corefiles: &[([1, 24, 0], include_str!("../../data/eks.Corefile"))],
    releases: RELEASES,
    mounted_keys: Some(&["Corefile"]),
    lasting_way: Some("set `corefile` in the add-on's configuration values"),
    marks: &["-eksbuild."],
    ..PLAIN
};

/// The newest add-on for each version. A cluster keeps an older one until it is updated.
#[rustfmt::skip]
const RELEASES: &[([u16; 3], &str)] = &[
    ([1, 24, 0], "1.9.3"), ([1, 27, 0], "1.10.1"), ([1, 29, 0], "1.11.4"), ([1, 33, 0], "1.13.2"),
    ([1, 35, 0], "1.14.7"),
];
