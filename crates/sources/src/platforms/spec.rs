//! The table of one platform, as its file in `data/platforms` gives it.

use std::collections::BTreeMap;
use std::net::IpAddr;

use coreplan_coredns::release::Version;
use serde::Deserialize;

/// A version as the data files write it, such as `"1.33.0"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct ListedVersion(pub Version);

impl TryFrom<String> for ListedVersion {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let version = Version::parse(&text).ok_or(format!("`{text}` is not three numbers"))?;
        Ok(Self(version))
    }
}

/// What one Kubernetes distribution supplies.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlatformSpec {
    /// The name that `--platform` takes.
    pub name: &'static str,
    /// The name that people use.
    pub title: &'static str,
    /// Each CoreDNS release, with the versions of the platform that change to it.
    pub(super) releases: BTreeMap<ListedVersion, Vec<ListedVersion>>,
    /// The Corefiles that the platform has shipped.
    pub corefiles: Vec<StockCorefile>,
    /// The namespace in which CoreDNS runs.
    pub namespace: &'static str,
    /// The name of the ConfigMap that holds the Corefile.
    pub config_map: &'static str,
    /// The port of CoreDNS that pods' queries reach.
    pub port: u16,
    /// Where the ConfigMap `coredns-custom` is mounted, if the platform reads one.
    pub custom_folder: Option<&'static str>,
    /// The ending of the keys of `coredns-custom` that are imported inside the main server block.
    pub inner_suffix: &'static str,
    /// The only keys of the Corefile's ConfigMap that are mounted, where that is known.
    pub mounted_keys: Option<Vec<&'static str>>,
    /// Files beside the Corefile that the platform writes while it runs.
    pub generated_files: Vec<&'static str>,
    /// The placeholders that the platform fills, as they are written, with their defaults.
    pub variables: Vec<(&'static str, &'static str)>,
    /// The out-of-tree plugins that the platform's image has.
    pub plugins: Vec<&'static str>,
    /// The way to make a change last, if the platform overwrites edits to its Corefile.
    pub lasting_way: Option<&'static str>,
    /// Whether the platform applies its manifests again each time that it starts.
    pub reapplies_manifests: bool,
    /// The first CoreDNS release for which the platform's own Deployment, which users cannot edit, probes `/ready`.
    pub probes_ready_since: Option<ListedVersion>,
    /// The first version whose nodes may get a cache of the platform's own without being asked to, and its name.
    pub node_cache_since: Option<(ListedVersion, &'static str)>,
    /// The address of the API server's Service, in each range that the platform uses by default.
    pub api_addresses: Vec<IpAddr>,
    /// Lower-case words in or around a `coredns-custom` that show it to be meant for this platform.
    pub hints: Vec<&'static str>,
    /// Words that are more common on this platform than on others. They only decide which is tried first.
    pub weak_hints: Vec<&'static str>,
}

impl Default for PlatformSpec {
    fn default() -> Self {
        Self {
            name: "",
            title: "",
            releases: BTreeMap::new(),
            corefiles: Vec::new(),
            namespace: "kube-system",
            config_map: "coredns",
            port: 53,
            custom_folder: None,
            inner_suffix: "override",
            mounted_keys: None,
            generated_files: Vec::new(),
            variables: Vec::new(),
            plugins: Vec::new(),
            lasting_way: None,
            reapplies_manifests: false,
            probes_ready_since: None,
            node_cache_since: None,
            api_addresses: Vec::new(),
            hints: Vec::new(),
            weak_hints: Vec::new(),
        }
    }
}

/// One Corefile that a platform has shipped.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StockCorefile {
    /// The versions of the platform that change to it.
    since: Vec<ListedVersion>,
    /// The Corefile, for the cluster domain `cluster.local`.
    pub text: String,
}

impl PlatformSpec {
    /// The versions at which the Corefile or the CoreDNS release changes, oldest first.
    pub fn versions(&self) -> Vec<Version> {
        let of_corefiles = self.corefiles.iter().flat_map(|corefile| &corefile.since);
        let listed = self.releases.values().flatten().chain(of_corefiles);
        let mut versions: Vec<Version> = listed.map(|version| version.0).collect();
        versions.sort();
        versions.dedup();
        versions
    }

    /// The version of CoreDNS that the platform runs at its own `version`.
    pub(super) fn release_at(&self, version: Version) -> Version {
        let rows = self.releases.iter();
        in_force(rows.map(|(release, since)| (since, release.0)), version)
    }

    /// The Corefile that the platform ships at `version`.
    pub(super) fn corefile_at(&self, version: Version) -> &str {
        let rows = self.corefiles.iter();
        in_force(rows.map(|row| (&row.since, row.text.as_str())), version)
    }
}

/// The value that the platform last changed to, at or before `version`. A version older than all gets the first.
fn in_force<'a, T: Copy>(
    rows: impl Iterator<Item = (&'a Vec<ListedVersion>, T)>,
    version: Version,
) -> T {
    let mut changes = BTreeMap::new();
    for (since, value) in rows {
        changes.extend(since.iter().map(|first| (first.0, value)));
    }
    let latest = changes.range(..=version).next_back();
    let (_, value) = latest
        .or(changes.first_key_value())
        .expect("every platform lists a release and a Corefile");
    *value
}
