//! kubeadm, from its manifests and the CoreDNS project's table of versions.
//!
//! Unconfirmed: the first versions with `max_concurrent` and with `disable`, and the release of 1.36.

use super::{PLAIN, PlatformSpec};

pub const SPEC: PlatformSpec = PlatformSpec {
    name: "kubeadm",
    corefiles: &[
        (
            [1, 17, 0],
            include_str!("../../data/kubeadm-unlimited.Corefile"),
        ),
        (
            [1, 19, 0],
            include_str!("../../data/kubeadm-caching-all.Corefile"),
        ),
        ([1, 32, 0], include_str!("../../data/kubeadm.Corefile")),
    ],
    releases: RELEASES,
    mounted_keys: Some(&["Corefile"]),
    ..PLAIN
};

/// What a new cluster gets.
#[rustfmt::skip]
const RELEASES: &[([u16; 3], &str)] = &[
    ([1, 16, 0], "1.6.2"), ([1, 17, 0], "1.6.5"), ([1, 18, 0], "1.6.7"), ([1, 19, 0], "1.7.0"),
    ([1, 21, 0], "1.8.0"), ([1, 22, 0], "1.8.4"), ([1, 23, 0], "1.8.6"), ([1, 25, 0], "1.9.3"),
    ([1, 27, 0], "1.10.1"), ([1, 29, 0], "1.11.1"),
    ([1, 30, 5], "1.11.3"), ([1, 31, 0], "1.11.1"), ([1, 31, 1], "1.11.3"), ([1, 33, 0], "1.12.0"),
    ([1, 34, 0], "1.12.1"), ([1, 35, 0], "1.13.1"), ([1, 36, 0], "1.14.2"), ([1, 37, 0], "1.14.6"),
];
