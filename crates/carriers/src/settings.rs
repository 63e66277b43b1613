//! What the user says about a configuration that its files do not.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Each field is the command-line flag of the same name. Start from `Settings::default()`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The CoreDNS release: a version, an add-on version or an image reference.
    pub coredns: Option<String>,
    /// `NAME` or `NAME@VERSION`.
    pub platform: Option<String>,
    /// For a path in the container, the local file or folder that is exactly it.
    pub mount: BTreeMap<String, String>,
    /// CoreDNS's environment variables.
    pub env: BTreeMap<String, String>,
    /// The local file that is CoreDNS's `/etc/resolv.conf`.
    pub resolv_conf: Option<String>,
    /// Values for placeholders that are filled before CoreDNS reads the file.
    pub var: BTreeMap<String, String>,
    /// Whether what looks like a placeholder is plain text.
    pub rendered: bool,
    /// Out-of-tree plugins that the image contains.
    pub plugin: Vec<String>,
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
    pub severity: BTreeMap<String, String>,
}
