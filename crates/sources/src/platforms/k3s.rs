//! k3s, from its bundled manifest and release notes.
//!
//! Unconfirmed: the patches of 1.25, 1.26 and 1.31 to 1.33 that took the backports, and the CoreDNS releases before
//! 1.29 and after 1.30.7, 1.31.10, 1.33.4, 1.34.2, 1.35.0 and 1.36.1. Those are inferred from release dates.

use super::{CUSTOM_FOLDER, PLAIN, PlatformSpec};

pub const SPEC: PlatformSpec = PlatformSpec {
    name: "k3s",
    corefiles: &[
        ([1, 21, 0], NO_IMPORTS),
        ([1, 22, 5], SERVERS_ONLY),
        ([1, 23, 0], NO_IMPORTS),
        ([1, 23, 1], SERVERS_ONLY),
        ([1, 24, 15], FORWARD_FIRST),
        ([1, 25, 0], SERVERS_ONLY),
        ([1, 25, 11], FORWARD_FIRST),
        ([1, 26, 0], SERVERS_ONLY),
        ([1, 26, 6], FORWARD_FIRST),
        ([1, 27, 0], SERVERS_ONLY),
        ([1, 27, 3], FORWARD_FIRST),
        ([1, 31, 14], IMPORT_FIRST),
        ([1, 32, 0], FORWARD_FIRST),
        ([1, 32, 10], IMPORT_FIRST),
        ([1, 33, 0], FORWARD_FIRST),
        ([1, 33, 6], IMPORT_FIRST),
        ([1, 34, 0], FORWARD_FIRST),
        ([1, 34, 2], IMPORT_FIRST),
    ],
    releases: RELEASES,
    custom_folder: Some(CUSTOM_FOLDER),
    lasting_way: Some("put the change in the ConfigMap `coredns-custom`"),
    mounted_keys: Some(&["Corefile", "NodeHosts"]),
    generated_files: &["NodeHosts"],
    variables: &[
        ("%{CLUSTER_DOMAIN}%", "cluster.local"),
        ("%{CLUSTER_DNS}%", "10.43.0.10"),
        ("%{SYSTEM_DEFAULT_REGISTRY}%", ""),
    ],
    marks: &[
        "/etc/coredns/NodeHosts",
        "%{CLUSTER_DOMAIN}%",
        "%{SYSTEM_DEFAULT_REGISTRY}%",
    ],
    hints: &["k3s", "k3d", "traefik", "10.43."],
    ..PLAIN
};

const NO_IMPORTS: &str = include_str!("../../data/k3s-no-imports.Corefile");
const SERVERS_ONLY: &str = include_str!("../../data/k3s-servers-only.Corefile");
const FORWARD_FIRST: &str = include_str!("../../data/k3s-forward-first.Corefile");
const IMPORT_FIRST: &str = include_str!("../../data/k3s.Corefile");

/// CoreDNS follows the date of a k3s release, so each minor climbs the same steps.
#[rustfmt::skip]
const RELEASES: &[([u16; 3], &str)] = &[
    ([1, 21, 0], "1.8.3"), ([1, 22, 0], "1.8.4"), ([1, 23, 0], "1.8.6"), ([1, 24, 0], "1.9.1"),
    ([1, 25, 0], "1.9.1"), ([1, 25, 5], "1.9.4"), ([1, 25, 9], "1.10.1"),
    ([1, 26, 0], "1.9.4"), ([1, 26, 4], "1.10.1"),
    ([1, 29, 0], "1.10.1"), ([1, 29, 9], "1.11.3"), ([1, 29, 12], "1.12.0"),
    ([1, 30, 0], "1.10.1"), ([1, 30, 5], "1.11.3"), ([1, 30, 8], "1.12.0"), ([1, 30, 12], "1.12.1"),
    ([1, 31, 0], "1.10.1"), ([1, 31, 1], "1.11.3"), ([1, 31, 4], "1.12.0"), ([1, 31, 8], "1.12.1"),
    ([1, 31, 12], "1.12.3"), ([1, 31, 14], "1.13.1"),
    ([1, 32, 0], "1.12.0"), ([1, 32, 4], "1.12.1"), ([1, 32, 8], "1.12.3"), ([1, 32, 10], "1.13.1"),
    ([1, 32, 12], "1.14.0"),
    ([1, 33, 0], "1.12.1"), ([1, 33, 4], "1.12.3"), ([1, 33, 6], "1.13.1"), ([1, 33, 8], "1.14.0"),
    ([1, 33, 10], "1.14.2"), ([1, 33, 12], "1.14.3"),
    ([1, 34, 0], "1.12.3"), ([1, 34, 2], "1.13.1"), ([1, 34, 4], "1.14.0"), ([1, 34, 6], "1.14.2"),
    ([1, 34, 8], "1.14.3"),
    ([1, 35, 0], "1.13.1"), ([1, 35, 1], "1.14.0"), ([1, 35, 3], "1.14.2"), ([1, 35, 5], "1.14.3"),
    ([1, 36, 0], "1.14.2"), ([1, 36, 1], "1.14.3"),
    ([1, 37, 0], "1.14.7"),
];
