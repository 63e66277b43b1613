//! Azure Kubernetes Service, from its manual and from dumps of clusters.
//!
//! Unconfirmed: the folder of `coredns-custom`, which follows from the relative imports, and the releases before 1.33.

use super::{CUSTOM_FOLDER, PLAIN, PlatformSpec};

pub const SPEC: PlatformSpec = PlatformSpec {
    name: "aks",
    corefiles: &[([1, 24, 0], include_str!("../../data/aks.Corefile"))],
    releases: RELEASES,
    custom_folder: Some(CUSTOM_FOLDER),
    lasting_way: Some("put the change in the ConfigMap `coredns-custom`"),
    marks: &["reddog.microsoft.com", "mcr.microsoft.com/oss/"],
    hints: &[
        "azure",
        "aks",
        "168.63.129.16",
        "privatelink",
        "windows.net",
        "cloudapp",
        "addonmanager.kubernetes.io",
    ],
    ..PLAIN
};

/// Microsoft's own builds of these releases.
#[rustfmt::skip]
const RELEASES: &[([u16; 3], &str)] = &[
    ([1, 24, 0], "1.9.4"), ([1, 32, 0], "1.11.3"), ([1, 33, 0], "1.12.1"), ([1, 34, 0], "1.13.1"),
    ([1, 36, 0], "1.14.3"),
];
