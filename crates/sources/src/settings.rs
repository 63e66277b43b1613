//! What the user says about a configuration that its files do not.
#![warn(missing_docs)]

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::external_plugins::PluginSettings;

/// What the user says about a configuration that its files do not.
///
/// Each field is the command-line flag and the key of `coreplan.toml` of the same name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The CoreDNS release: a version, an add-on version or an image reference.
    pub coredns: Option<String>,
    /// The platform, such as `k3s` or `eks`, which may have a Kubernetes version after `@`.
    pub platform: Option<String>,
    /// For a path in the container, the local file or folder that is exactly it.
    pub mount: BTreeMap<String, String>,
    /// CoreDNS's environment variables.
    pub env: BTreeMap<String, String>,
    /// The local file that is CoreDNS's `/etc/resolv.conf`.
    pub resolv_conf: Option<String>,
    /// Values for placeholders that are filled before CoreDNS reads the file.
    pub var: BTreeMap<String, String>,
    /// Files of values for templates, layered in order, as `helm -f`, `terraform -var-file` and `ansible -e @FILE` do.
    pub values: Vec<String>,
    /// Whether what looks like a placeholder is plain text.
    pub rendered: bool,
    /// Out-of-tree plugins that the image contains.
    pub plugin: Vec<String>,
    /// Out-of-tree plugins that the image contains, each with its place in the order and its zones. It has no flag.
    pub plugins: BTreeMap<String, PluginSettings>,
    /// CoreDNS's own `IP[:PORT]`, where queries are sent.
    pub server: Option<String>,
    /// Files of Services, EndpointSlices, Pods and Namespaces.
    pub cluster: Vec<String>,
    /// For an upstream's `IP[:PORT]`, the zone file of all that it knows.
    pub upstream: BTreeMap<String, String>,
    /// Whether files, variables, plugins and upstreams that were not supplied do not exist.
    pub closed_world: bool,
    /// The names of the only configurations to work on.
    pub select: Vec<String>,
    /// Rules that report nothing.
    pub ignore: Vec<String>,
    /// For a rule, `error`, `warning` or `note` in place of its own severity.
    #[cfg_attr(feature = "schema", schemars(with = "BTreeMap<String, SeverityName>"))]
    pub severity: BTreeMap<String, String>,
}

/// The words that `severity` accepts.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub(crate) enum SeverityName {
    Error,
    Warning,
    Note,
}

impl Settings {
    /// The local files and folders that the settings name.
    pub fn local_paths(&self) -> Vec<String> {
        let mut copy = self.clone();
        copy.local_paths_mut().map(std::mem::take).collect()
    }

    /// The same paths, for a caller that rewrites them.
    pub fn local_paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.mount
            .values_mut()
            .chain(&mut self.resolv_conf)
            .chain(&mut self.values)
            .chain(&mut self.cluster)
            .chain(self.upstream.values_mut())
    }

    /// These settings, with those of `weaker` where they say nothing. Lists add up.
    pub(crate) fn over(self, weaker: Self) -> Self {
        fn both<All: IntoIterator + FromIterator<All::Item>>(weaker: All, stronger: All) -> All {
            weaker.into_iter().chain(stronger).collect()
        }
        Self {
            coredns: self.coredns.or(weaker.coredns),
            platform: self.platform.or(weaker.platform),
            mount: both(weaker.mount, self.mount),
            env: both(weaker.env, self.env),
            resolv_conf: self.resolv_conf.or(weaker.resolv_conf),
            var: both(weaker.var, self.var),
            values: both(weaker.values, self.values),
            rendered: self.rendered || weaker.rendered,
            plugin: both(weaker.plugin, self.plugin),
            plugins: weaker.plugins.into_iter().chain(self.plugins).collect(),
            server: self.server.or(weaker.server),
            // Two dumps would be two clusters in one.
            cluster: if self.cluster.is_empty() {
                weaker.cluster
            } else {
                self.cluster
            },
            upstream: both(weaker.upstream, self.upstream),
            closed_world: self.closed_world || weaker.closed_world,
            select: self.select,
            ignore: both(weaker.ignore, self.ignore),
            severity: both(weaker.severity, self.severity),
        }
    }
}
