//! What each Kubernetes distribution supplies: a stock Corefile, mounts and a CoreDNS release.

mod aks;
mod doks;
mod eks;
mod gardener;
mod k3s;
mod kubeadm;
mod rke2;

use std::cmp::Reverse;
use std::fmt;

use coreplan_coredns::Release;
use coreplan_coredns::suggest::one_of;

use crate::error::Error;
use crate::text::Located;

pub const ALL: &[&PlatformSpec] = &[
    &k3s::SPEC,
    &rke2::SPEC,
    &aks::SPEC,
    &eks::SPEC,
    &kubeadm::SPEC,
    &gardener::SPEC,
    &doks::SPEC,
];

pub(crate) const CUSTOM_FOLDER: &str = "/etc/coredns/custom";
const CLUSTER_DOMAIN: &str = "cluster.local";

/// What holds of a platform that does not say otherwise.
const PLAIN: PlatformSpec = PlatformSpec {
    name: "",
    corefiles: &[],
    releases: &[],
    port: 53,
    custom_folder: None,
    mounted_keys: None,
    generated_files: &[],
    variables: &[],
    lasting_way: None,
    marks: &[],
    hints: &[],
};

/// Major, minor and patch of a Kubernetes version.
pub type KubernetesVersion = [u16; 3];

#[derive(Debug)]
pub struct PlatformSpec {
    pub name: &'static str,
    /// Each stock Corefile with the first version that has it, oldest first.
    pub corefiles: &'static [(KubernetesVersion, &'static str)],
    /// Each CoreDNS release with the first version that has it, oldest first.
    pub releases: &'static [(KubernetesVersion, &'static str)],
    /// The port of CoreDNS that pods' queries reach.
    pub port: u16,
    /// Where the ConfigMap `coredns-custom` is mounted, if the platform reads one.
    pub custom_folder: Option<&'static str>,
    /// The only keys of the ConfigMap `coredns` that are mounted, where that is known.
    pub mounted_keys: Option<&'static [&'static str]>,
    /// Files beside the Corefile that the platform writes while it runs.
    pub generated_files: &'static [&'static str],
    /// The placeholders that the platform fills, as they are written, with their defaults.
    pub variables: &'static [(&'static str, &'static str)],
    /// If the platform overwrites edits to its Corefile, the way to make changes last.
    pub lasting_way: Option<&'static str>,
    /// Text that only this platform puts in a Corefile or an image reference.
    pub marks: &'static [&'static str],
    /// Lower-case text that makes it likelier that a `coredns-custom` is meant for this platform.
    pub hints: &'static [&'static str],
}

/// A platform at one version, or at its newest.
#[derive(Clone, Copy, Debug)]
pub struct Platform {
    pub spec: &'static PlatformSpec,
    /// Without a patch number, the minor's last patch is meant.
    pub version: Option<(u16, u16, Option<u16>)>,
}

impl Platform {
    pub fn newest(spec: &'static PlatformSpec) -> Self {
        Self {
            spec,
            version: None,
        }
    }

    /// The platform that left its mark on a Corefile or an image reference.
    pub(crate) fn marked_in(text: &str) -> Option<Self> {
        ALL.iter()
            .find(|spec| spec.marks.iter().any(|mark| text.contains(mark)))
            .map(|spec| Self::newest(spec))
    }

    /// The platforms that read a `coredns-custom`, first the one that `text` hints at most.
    pub(crate) fn reading_custom(text: &str) -> Vec<Self> {
        let text = text.to_lowercase();
        let mut readers: Vec<_> = ALL
            .iter()
            .filter(|spec| spec.custom_folder.is_some())
            .collect();
        readers.sort_by_cached_key(|spec| {
            Reverse(
                spec.hints
                    .iter()
                    .filter(|hint| text.contains(**hint))
                    .count(),
            )
        });
        readers.into_iter().map(|spec| Self::newest(spec)).collect()
    }

    /// Reads `NAME` or `NAME@VERSION`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let (name, version) = text
            .split_once('@')
            .map_or((text, None), |(name, version)| (name, Some(version)));
        let spec = ALL
            .iter()
            .find(|spec| spec.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                let help = format!("choose {}", one_of(ALL.iter().map(|spec| spec.name)));
                Error::new(format!("`{name}` is not a known platform")).with_help(help)
            })?;
        let read = |version: &str| {
            let mut numbers = version
                .trim_start_matches('v')
                .split(['+', '-'])
                .next()?
                .split('.')
                .map(str::parse);
            Some((
                numbers.next()?.ok()?,
                numbers.next()?.ok()?,
                numbers.next().transpose().ok()?,
            ))
        };
        let unreadable = || {
            Error::new(format!("`{text}` has no Kubernetes version"))
                .with_help(format!("write {name}@1.33"))
        };
        Ok(Self {
            spec,
            version: version
                .map(|version| read(version).ok_or_else(unreadable))
                .transpose()?,
        })
    }

    /// The row of `table` that holds at this version; the first, for a version older than all.
    fn row<T: Copy>(&self, table: &[(KubernetesVersion, T)]) -> T {
        let version = self.version.map_or([u16::MAX; 3], |(major, minor, patch)| {
            [major, minor, patch.unwrap_or(u16::MAX)]
        });
        table
            .iter()
            .rfind(|(first, _)| *first <= version)
            .unwrap_or(&table[0])
            .1
    }

    pub fn release(&self) -> Release {
        Release::parse(self.row(self.spec.releases)).expect("the tables name known releases")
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
            .row(self.spec.corefiles)
            .replace(CLUSTER_DOMAIN, domain);
        let text = text.replace(&in_regex(CLUSTER_DOMAIN), &in_regex(domain));
        Located::preset(&format!("{} base", self.spec.name), &text)
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.spec.name)?;
        let Some((major, minor, patch)) = self.version else {
            return Ok(());
        };
        write!(out, "@{major}.{minor}")?;
        patch.iter().try_for_each(|patch| write!(out, ".{patch}"))
    }
}
