//! DigitalOcean Kubernetes, from its manual.
//!
//! Unconfirmed: the Corefile after `forward`, the place of the imports, and every release. kubeadm's stand in.

use super::{CUSTOM_FOLDER, PLAIN, PlatformSpec};

pub const SPEC: PlatformSpec = PlatformSpec {
    name: "doks",
    corefiles: &[([1, 24, 0], include_str!("../../data/doks.Corefile"))],
    releases: super::kubeadm::SPEC.releases,
    custom_folder: Some(CUSTOM_FOLDER),
    lasting_way: Some("put the change in the ConfigMap `coredns-custom`"),
    hints: &["digitalocean", "doks", "10.245."],
    ..PLAIN
};
