//! k3s, from its bundled manifest and release notes.

use super::PlatformSpec;

pub const SPEC: PlatformSpec = PlatformSpec {
    name: "k3s",
    corefiles: &[
        ([1, 27, 3], include_str!("../../data/k3s-forward-first.Corefile")),
        ([1, 34, 2], include_str!("../../data/k3s.Corefile")),
    ],
    releases: RELEASES,
    custom_folder: Some("/etc/coredns/custom"),
    generated_files: &["NodeHosts"],
    variables: &[("CLUSTER_DOMAIN", "cluster.local"), ("CLUSTER_DNS", "10.43.0.10"), ("SYSTEM_DEFAULT_REGISTRY", "")],
    lasting_way: Some("put the change in the ConfigMap `coredns-custom`"),
};

/// CoreDNS follows the date of a k3s release, so each minor climbs the same steps.
#[rustfmt::skip]
const RELEASES: &[([u16; 3], &str)] = &[
    ([1, 29, 0], "1.10.1"), ([1, 29, 9], "1.11.3"), ([1, 29, 12], "1.12.0"),
    ([1, 30, 0], "1.10.1"), ([1, 30, 5], "1.11.3"),
    ([1, 31, 0], "1.10.1"), ([1, 31, 1], "1.11.3"), ([1, 31, 4], "1.12.0"), ([1, 31, 8], "1.12.1"),
    ([1, 32, 0], "1.12.0"), ([1, 32, 4], "1.12.1"), ([1, 32, 8], "1.12.3"), ([1, 32, 10], "1.13.1"),
    ([1, 33, 0], "1.12.1"), ([1, 33, 4], "1.12.3"),
    ([1, 34, 2], "1.13.1"),
    ([1, 36, 0], "1.14.2"), ([1, 36, 1], "1.14.3"),
    ([1, 37, 0], "1.14.7"),
];
