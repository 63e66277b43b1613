//! Values that nothing names, and that are known for the CoreDNS chart's by their `servers`.

use std::collections::HashSet;

use crate::carriers::Scope;
use crate::charts::{ChartSource, Release, siblings};
use crate::document::{Node, yaml};
use crate::text::Located;

/// The top-level values of the chart and of RKE2's copy.
#[rustfmt::skip]
const KEYS: &[&str] = &[
    "affinity", "automountServiceAccountToken", "autoscaler", "clusterRole", "customAnnotations", "customLabels",
    "deployment", "env", "extraConfig", "extraContainers", "extraSecrets", "extraVolumeMounts", "extraVolumes",
    "fullnameOverride", "global", "hpa", "image", "initContainers", "isClusterService", "k8sApp", "k8sAppLabelOverride",
    "livenessProbe", "nameOverride", "nodeSelector", "nodelocal", "podAnnotations", "podDisruptionBudget", "podLabels",
    "podSecurityContext", "priorityClassName", "prometheus", "rbac", "readinessProbe", "replicaCount", "resources",
    "rollingUpdate", "securityContext", "servers", "service", "serviceAccount", "serviceType",
    "terminationGracePeriodSeconds", "tolerations", "topologySpreadConstraints", "zoneFiles",
];

/// Some chart's values, or the part of them under a key, that have `servers` as the CoreDNS chart has them.
pub(super) struct OwnPart<'a> {
    pub key: Option<&'a str>,
    pub values: &'a Node,
}

pub(super) fn own_part(values: &Node) -> Option<OwnPart<'_>> {
    let nested = values.entries().iter().map(|(key, values)| OwnPart {
        key: key.as_str(),
        values,
    });
    [OwnPart { key: None, values }]
        .into_iter()
        .chain(nested)
        .find(|part| has_servers(part.values))
}

fn has_servers(values: &Node) -> bool {
    let is_server =
        |server: &Node| server.get("zones").is_some() && server.get("plugins").is_some();
    let is_plugin = |plugin: &Node| {
        let name = plugin.str_at("name");
        name.is_some_and(|name| name == "import" || coreplan_coredns::plugins::find(name).is_some())
    };
    let mut servers = values.items_at("servers").iter();
    servers.any(|server| is_server(server) || server.items_at("plugins").iter().any(is_plugin))
}

/// The releases that are presumed from documents without a kind, each with the name of its last file.
pub(super) fn releases(scope: &Scope) -> Vec<(String, Release)> {
    let catalog = &scope.surroundings.charts;
    let settings = &scope.surroundings.settings;
    let presumed = |home: &Node, files: &[&str]| {
        siblings::presumed(catalog, settings, home, ChartSource::Other, files)
    };
    let mut releases = Vec::new();
    for document in scope
        .objects
        .iter()
        .filter(|object| object.kind().is_empty() && object.is_map())
    {
        let file = document.source.name();
        let is_values = own_part(document).is_some();
        let base = siblings::base_of(catalog, file).and_then(|base| read(scope, &base));
        let base = base.filter(|base| {
            (is_values || own_part(base).is_some()) && belong_together(base, document)
        });
        if let Some(base) = base {
            releases.push((
                file.to_string(),
                presumed(document, &[base.source.name(), file]),
            ));
            continue;
        }
        if !is_values {
            continue;
        }
        let mut variants = siblings::variants_of(catalog, file);
        variants.retain(|variant| {
            settings.values.is_empty()
                && read(scope, variant).is_some_and(|own| belong_together(document, &own))
        });
        for variant in &variants {
            releases.push((variant.clone(), presumed(document, &[file, variant])));
        }
        if variants.iter().all(|variant| siblings::is_sample(variant)) {
            let mut release = Release::new(document, ChartSource::Other);
            release.lay(document);
            release.record.presumed_from = Some(file.into());
            release.lay_given(catalog, settings);
            releases.push((file.to_string(), release));
        }
    }
    // A variant may be met both by itself and through its base.
    let mut seen = HashSet::new();
    releases.retain(|(file, release)| release.record.files.len() < 2 || seen.insert(file.clone()));
    releases
}

/// The one document in a file of values.
fn read(scope: &Scope, file: &str) -> Option<Node> {
    let text = Located::file(file, scope.surroundings.files.text(file).ok()?);
    let mut documents = yaml::parse_template(&text, &scope.surroundings.settings).ok()?;
    documents
        .pop()
        .filter(|document| document.is_map() && document.kind().is_empty())
}

/// A folder may hold the values of several charts under like names. Those of one chart share most of their keys.
fn belong_together(base: &Node, variant: &Node) -> bool {
    let (without_servers, other) = if own_part(base).is_some() {
        (variant, base)
    } else {
        (base, variant)
    };
    let is_known = |key: &&str| KEYS.contains(key) || other.entry(key).is_some();
    let keys: Vec<&str> = without_servers
        .entries()
        .iter()
        .filter_map(|(key, _)| key.as_str())
        .collect();
    let known = keys.iter().copied().filter(is_known).count();
    2 * known > keys.len()
}
