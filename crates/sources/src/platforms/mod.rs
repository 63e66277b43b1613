//! What each Kubernetes distribution supplies: a stock Corefile, mounts and a CoreDNS release.
//!
//! A platform is one file in `data/platforms`, whose keys are the fields of [`PlatformSpec`], and one line in `FILES`.

mod spec;

use std::cmp::Reverse;
use std::fmt;
use std::sync::LazyLock;

use coreplan_coredns::Release;
use coreplan_coredns::release::Version;
use coreplan_coredns::suggest::one_of;

use crate::error::Error;
use crate::text::Located;

pub use spec::{ListedVersion, PlatformSpec, StockCorefile};

/// Of the platforms that read a `coredns-custom`, the earlier is tried first when nothing tells them apart.
const FILES: &[&str] = &[
    include_str!("../../data/platforms/k3s.toml"),
    include_str!("../../data/platforms/rke2.toml"),
    include_str!("../../data/platforms/aks.toml"),
    include_str!("../../data/platforms/eks.toml"),
    include_str!("../../data/platforms/kubeadm.toml"),
    include_str!("../../data/platforms/gardener.toml"),
    include_str!("../../data/platforms/doks.toml"),
    include_str!("../../data/platforms/lke.toml"),
    include_str!("../../data/platforms/ovh.toml"),
    include_str!("../../data/platforms/talos.toml"),
    include_str!("../../data/platforms/k0s.toml"),
    include_str!("../../data/platforms/microk8s.toml"),
    include_str!("../../data/platforms/openshift.toml"),
];

/// Text that only one platform puts in a Corefile or an image reference, with that platform's name.
///
/// Every Corefile is searched for these. They stand apart from `FILES`, which most runs then need not parse.
const MARKS: &[(&str, &str)] = &[
    ("/etc/coredns/NodeHosts", "k3s"),
    ("%{CLUSTER_DOMAIN}%", "k3s"),
    ("%{SYSTEM_DEFAULT_REGISTRY}%", "k3s"),
    ("rancher/hardened-coredns", "rke2"),
    ("reddog.microsoft.com", "aks"),
    ("mcr.microsoft.com/oss/", "aks"),
    ("-eksbuild.", "eks"),
    ("gardener-project/", "gardener"),
    ("k0sproject/coredns", "k0s"),
    ("ocp_dnsnameresolver", "openshift"),
    ("hostname.bind:5353", "openshift"),
];

pub(crate) const CUSTOM_FOLDER: &str = "/etc/coredns/custom";
const CLUSTER_DOMAIN: &str = "cluster.local";

/// Every platform that coreplan knows.
pub fn all() -> &'static [PlatformSpec] {
    static ALL: LazyLock<Vec<PlatformSpec>> = LazyLock::new(|| {
        let read = |file| toml::from_str(file).expect("a test reads every platform's file");
        FILES.iter().copied().map(read).collect()
    });
    &ALL
}

/// A platform at one version, or at its newest.
#[derive(Clone, Copy, Debug)]
pub struct Platform {
    pub spec: &'static PlatformSpec,
    /// The major, minor and patch numbers. Without a patch number, the minor's last patch is meant.
    pub version: Option<(u16, u16, Option<u16>)>,
    /// Whether the platform is only tried because it reads such input, though nothing in the input points to it.
    pub is_guess: bool,
}

impl Platform {
    pub fn newest(spec: &'static PlatformSpec) -> Self {
        Self {
            spec,
            version: None,
            is_guess: false,
        }
    }

    /// The platform with this name, at the version that the user gave if `given` is that platform.
    pub(crate) fn named(name: &str, given: Option<Self>) -> Result<Self, Error> {
        match given {
            Some(platform) if platform.spec.name == name => Ok(platform),
            _ => Self::parse(name),
        }
    }

    /// The platform that left its mark on a Corefile or an image reference.
    pub(crate) fn marked_in(text: &str) -> Option<Self> {
        let (_, name) = MARKS.iter().find(|(mark, _)| text.contains(mark))?;
        all()
            .iter()
            .find(|spec| spec.name == *name)
            .map(Self::newest)
    }

    /// The platforms that could read a `coredns-custom`, starting with the one that `text` hints at most.
    ///
    /// `text` holds the ConfigMap as JSON, and whatever else may name the platform, such as the file's path.
    pub(crate) fn reading_custom(text: &str) -> Vec<Self> {
        // JSON spells a line break with a letter, which would otherwise run into the next word.
        let text = text.to_lowercase().replace("\\n", " ");
        let count = |hints: &[&str]| hints.iter().filter(|hint| has_word(&text, hint)).count();
        let has_inner_key =
            |spec: &PlatformSpec| text.contains(&format!(".{}\":", spec.inner_suffix));
        let readers = || all().iter().filter(|spec| spec.custom_folder.is_some());
        let any_inner_key = readers().any(has_inner_key);
        let usual_suffix = PlatformSpec::default().inner_suffix;
        let mut candidates: Vec<&PlatformSpec> = readers()
            .filter(|spec| {
                if any_inner_key {
                    has_inner_key(spec)
                } else {
                    spec.inner_suffix == usual_suffix || count(&spec.hints) > 0
                }
            })
            .collect();
        candidates
            .sort_by_cached_key(|spec| Reverse((count(&spec.hints), count(&spec.weak_hints))));
        let candidate = |spec: &'static PlatformSpec| Self {
            is_guess: count(&spec.hints) == 0,
            ..Self::newest(spec)
        };
        candidates.into_iter().map(candidate).collect()
    }

    /// The platform that the target of an upgrade names. It is `None` if the target is a release or an image.
    pub fn named_by(target: &str) -> Result<Option<Self>, Error> {
        let name = target.split('@').next().unwrap_or_default();
        let is_word = name.starts_with(char::is_alphabetic)
            && !name.starts_with('v')
            && !name.contains([':', '/', '.']);
        if !is_word {
            return Ok(None);
        }
        Self::parse(target).map(Some)
    }

    /// Reads `NAME` or `NAME@VERSION`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let (name, version) = match text.split_once('@') {
            Some((name, version)) => (name, Some(version)),
            None => (text, None),
        };
        let Some(spec) = all()
            .iter()
            .find(|spec| spec.name.eq_ignore_ascii_case(name))
        else {
            let help = format!("choose {}", one_of(all().iter().map(|spec| spec.name)));
            return Err(Error::new(format!("`{name}` is not a known platform")).with_help(help));
        };
        let mut platform = Self::newest(spec);
        if let Some(version) = version {
            platform.version = read_version(version);
            if platform.version.is_none() {
                let error = Error::new(format!("`{text}` has no Kubernetes version"));
                return Err(error.with_help(format!("write {name}@1.33")));
            }
            // OpenShift counts its own versions, so one of Kubernetes would silently pick its oldest release.
            let listed = spec.versions();
            let major = platform.highest_version().0[0];
            if let Some(Version([oldest, ..])) = listed.first()
                && let Some(Version([newest, minor, _])) = listed.last()
                && *oldest > 1
                && major < *oldest
            {
                let error = Error::new(format!("`{text}` names no version of {name}"));
                return Err(error.with_help(format!(
                    "write its own version, such as {name}@{newest}.{minor}"
                )));
            }
        }
        Ok(platform)
    }

    /// The version by which the tables are read. A part that was left out counts as the highest.
    fn highest_version(&self) -> Version {
        match self.version {
            Some((major, minor, patch)) => Version([major, minor, patch.unwrap_or(u16::MAX)]),
            None => Version([u16::MAX; 3]),
        }
    }

    /// The name of the node cache that the platform may switch on by itself at this version.
    pub fn own_node_cache(&self) -> Option<&'static str> {
        let (since, name) = self.spec.node_cache_since?;
        if self.highest_version() < since.0 {
            return None;
        }
        Some(name)
    }

    /// The release of CoreDNS that the platform runs.
    pub fn release(&self) -> Release {
        Release::of(self.spec.release_at(self.highest_version()))
            .expect("a test checks that the platforms name known releases")
    }

    /// The stock Corefile, with the platform's variables at their defaults.
    pub fn corefile(&self) -> Located {
        self.corefile_for(None)
    }

    /// The stock Corefile of a cluster that may have another domain than `cluster.local`.
    pub(crate) fn corefile_for(&self, domain: Option<&str>) -> Located {
        let domain = domain.unwrap_or(CLUSTER_DOMAIN);
        let in_regex = |name: &str| name.replace('.', "\\.");
        let text = self
            .spec
            .corefile_at(self.highest_version())
            .replace(CLUSTER_DOMAIN, domain)
            .replace(&in_regex(CLUSTER_DOMAIN), &in_regex(domain));
        Located::preset(&format!("{} base", self.spec.name), &text)
    }
}

/// Reads a version such as `1.33` or `v1.33.4+k3s1`.
fn read_version(text: &str) -> Option<(u16, u16, Option<u16>)> {
    let bare = text.trim_start_matches('v').split(['+', '-']).next()?;
    let mut numbers = bare.split('.').map(str::parse);
    let major = numbers.next()?.ok()?;
    let minor = numbers.next()?.ok()?;
    let patch = numbers.next().transpose().ok()?;
    Some((major, minor, patch))
}

/// Whether `text` has `word` other than inside a longer word, as "breaks" has "aks".
fn has_word(text: &str, word: &str) -> bool {
    let is_letter = |character: char| character.is_ascii_alphabetic();
    let is_inside = |at: usize| {
        let runs_in =
            word.starts_with(char::is_alphanumeric) && text[..at].ends_with(char::is_alphanumeric);
        runs_in || word.ends_with(is_letter) && text[at + word.len()..].starts_with(is_letter)
    };
    text.match_indices(word).any(|(at, _)| !is_inside(at))
}

impl fmt::Display for Platform {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.spec.name)?;
        match self.version {
            Some((major, minor, Some(patch))) => write!(out, "@{major}.{minor}.{patch}"),
            Some((major, minor, None)) => write!(out, "@{major}.{minor}"),
            None => Ok(()),
        }
    }
}
