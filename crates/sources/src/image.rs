//! What an image reference says of the CoreDNS in it.

use coreplan_coredns::Release;
use coreplan_coredns::release::{Releases, between, since};

use crate::release::version_in;

/// The ends of the repositories that hold CoreDNS's own image, wherever they are mirrored.
#[rustfmt::skip]
const MIRRORS: &[&str] = &[
    "coredns/coredns", "k8s.gcr.io/coredns", "registry.k8s.io/coredns", "google_containers/coredns",
    "google-containers/coredns", "k8s-artifacts-prod/coredns", "rancher/mirrored-coredns-coredns",
    "rancher/coredns-coredns", "rancher/coredns", "k0sproject/coredns", "kubesphere/coredns",
];
/// Others' builds of the same plugins, in an image of their own making.
const REBUILDS: &[&str] = &[
    "eks/coredns",
    "oss/kubernetes/coredns",
    "oss/v2/kubernetes/coredns",
    "rancher/hardened-coredns",
    "chainguard/coredns",
];
/// These images took their base's working directory.
const STARTS_AT_HOME: Releases = between("1.11.0", "1.11.3");
/// A lower tag on someone's own image more likely counts their own versions.
const LIKELY_IN_CUSTOM_TAGS: Releases = since("1.6.0");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Build {
    Stock,
    Rebuilt,
    /// NodeLocal DNSCache.
    NodeCache,
    /// It may hold any plugin, file and variable.
    Custom,
}

/// The reference without its tag and digest.
pub(crate) fn repository(reference: &str) -> &str {
    let name = reference.split('@').next().unwrap_or_default();
    name.rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'))
        .map_or(name, |(repository, _)| repository)
}

/// Whether the image is called `coredns` and its tag is a bare version, in whatever registry.
pub(crate) fn is_named_like_official(reference: &str) -> bool {
    let tagged = reference.split('@').next().unwrap_or_default();
    repository(reference).ends_with("/coredns")
        && version_in(tagged).is_some_and(|(_, version)| version.end == tagged.len())
}

impl Build {
    pub fn of(reference: &str) -> Self {
        let repository = repository(reference);
        let is_one_of = |ends: &[&str]| {
            let is_whole_word =
                |before: &str| !before.ends_with(|c: char| c.is_alphanumeric() || c == '-');
            ends.iter()
                .any(|end| repository.strip_suffix(end).is_some_and(is_whole_word))
        };
        let suffix = version_in(reference).map_or("", |(_, version)| &reference[version.end..]);
        // k0s builds the same plugins, and counts its builds after the version.
        let is_k0s = is_one_of(&["k0sproject/coredns"]) && suffix.starts_with('-');
        if repository.ends_with("dns-node-cache") {
            Self::NodeCache
        } else if is_one_of(REBUILDS) || suffix.starts_with("-eks") || is_k0s {
            Self::Rebuilt
        } else if is_one_of(MIRRORS) && (suffix.is_empty() || suffix.starts_with('@')) {
            Self::Stock
        } else {
            Self::Custom
        }
    }

    /// Whether the tag of `reference` can be taken for CoreDNS's version.
    pub fn states_release(self, reference: &str) -> bool {
        let release = version_in(reference).and_then(|(version, _)| Release::of(version));
        match self {
            Self::Stock | Self::Rebuilt => true,
            Self::NodeCache => false,
            Self::Custom => {
                repository(reference).contains("coredns")
                    && release.is_some_and(|release| LIKELY_IN_CUSTOM_TAGS.contains(release))
            }
        }
    }

    pub fn working_directory(self, release: Release) -> &'static str {
        if self == Self::Stock && STARTS_AT_HOME.contains(release) {
            "/home/nonroot"
        } else {
            "/"
        }
    }
}
