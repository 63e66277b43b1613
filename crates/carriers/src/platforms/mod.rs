//! What each Kubernetes distribution supplies: a stock Corefile, mounts and a CoreDNS release.

mod k3s;

use std::fmt;

use coreplan_coredns::Release;
use coreplan_coredns::suggest::one_of;

use crate::{Error, Located};

pub const ALL: &[&PlatformSpec] = &[&k3s::SPEC];

/// Major, minor and patch of a Kubernetes version.
pub type KubernetesVersion = [u16; 3];

#[derive(Debug)]
pub struct PlatformSpec {
    pub name: &'static str,
    /// Each stock Corefile with the first version that has it, oldest first.
    pub corefiles: &'static [(KubernetesVersion, &'static str)],
    /// Each CoreDNS release with the first version that has it, oldest first.
    pub releases: &'static [(KubernetesVersion, &'static str)],
    /// Where the ConfigMap `coredns-custom` is mounted, if the platform reads one.
    pub custom_folder: Option<&'static str>,
    /// Files beside the Corefile that the platform writes while it runs.
    pub generated_files: &'static [&'static str],
    /// The defaults of the placeholders that the platform fills.
    pub variables: &'static [(&'static str, &'static str)],
    /// If the platform overwrites edits to its Corefile, the way to make changes last.
    pub lasting_way: Option<&'static str>,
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
        Self { spec, version: None }
    }

    /// Reads `NAME` or `NAME@VERSION`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let (name, version) = text.split_once('@').map_or((text, None), |(name, version)| (name, Some(version)));
        let spec = ALL.iter().find(|spec| spec.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let help = format!("choose {}", one_of(ALL.iter().map(|spec| spec.name)));
            Error::new(format!("`{name}` is not a known platform")).with_help(help)
        })?;
        let read = |version: &str| {
            let mut numbers = version.trim_start_matches('v').split(['+', '-']).next()?.split('.').map(str::parse);
            Some((numbers.next()?.ok()?, numbers.next()?.ok()?, numbers.next().transpose().ok()?))
        };
        let unreadable =
            || Error::new(format!("`{text}` has no Kubernetes version")).with_help(format!("write {name}@1.33"));
        Ok(Self { spec, version: version.map(|version| read(version).ok_or_else(unreadable)).transpose()? })
    }

    /// The row of `table` that holds at this version; the first, for a version older than all.
    fn row<T: Copy>(&self, table: &[(KubernetesVersion, T)]) -> T {
        let version =
            self.version.map_or([u16::MAX; 3], |(major, minor, patch)| [major, minor, patch.unwrap_or(u16::MAX)]);
        table.iter().rfind(|(first, _)| *first <= version).unwrap_or(&table[0]).1
    }

    pub fn release(&self) -> Release {
        Release::parse(self.row(self.spec.releases)).expect("the tables name known releases")
    }

    /// The stock Corefile, with the platform's variables at their defaults.
    pub fn corefile(&self) -> Located {
        Located::preset(&format!("{} base", self.spec.name), self.row(self.spec.corefiles))
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.spec.name)?;
        let Some((major, minor, patch)) = self.version else { return Ok(()) };
        write!(out, "@{major}.{minor}")?;
        patch.iter().try_for_each(|patch| write!(out, ".{patch}"))
    }
}
