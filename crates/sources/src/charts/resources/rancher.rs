//! The HelmChart and HelmChartConfig of k3s and RKE2, and the `chartValues` of a cluster that Rancher provisions.

use crate::charts::{Catalog, ChartSource, Publisher, Release};
use crate::document::Node;

/// A HelmChartConfig is laid over the HelmChart of its name. It is a release itself only where that is not in the input.
pub(super) fn helm_chart(catalog: &Catalog, object: &Node, beside: &[Node]) -> Option<Release> {
    let namesake = |kind: &str| {
        beside.iter().find(|other| {
            other.kind() == kind
                && other.name() == object.name()
                && other.may_share_namespace(object)
        })
    };
    // Flux has a kind of the same name.
    let is_flux = object.at("spec.sourceRef").is_some();
    if is_flux || object.kind() == "HelmChartConfig" && namesake("HelmChart").is_some() {
        return None;
    }
    let chart = object.at("spec.chart").or(object.at("metadata.name"))?;
    let mut release = Release::of_published(
        catalog,
        chart,
        object.str_at("spec.repo"),
        object.at("spec.version"),
    );
    release.name = object.at("metadata.name").cloned();
    release.namespace = object
        .at("spec.targetNamespace")
        .or(object.at("metadata.namespace"))
        .cloned();
    let config = namesake("HelmChartConfig").filter(|_| object.kind() == "HelmChart");
    for layer in [object].into_iter().chain(config) {
        for values in ["spec.valuesContent", "spec.values"]
            .iter()
            .filter_map(|keys| layer.at(keys))
        {
            release.lay(values);
        }
        if let Some(secrets) = layer.at("spec.valuesSecrets") {
            release.unread(secrets);
        }
    }
    if let Some(config) = config {
        release.record.read(config, &super::FIELDS);
    }
    for (name, value) in object.at("spec.set").map_or(&[][..], Node::entries) {
        release.set(name, value);
    }
    Some(release)
}

/// The key and the values for RKE2's chart.
pub(super) fn chart_values(cluster: &Node) -> Option<&(Node, Node)> {
    cluster
        .at("spec.rkeConfig.chartValues")?
        .entry(Publisher::Rke2.chart_name())
}

pub(super) fn cluster(cluster: &Node) -> Option<Release> {
    let (key, values) = chart_values(cluster)?;
    let mut release = Release::new(key, ChartSource::Published(Publisher::Rke2));
    release.name = Some(key.clone());
    release.platform_version = cluster.at("spec.kubernetesVersion").cloned();
    release.lay(values);
    let config = cluster.at("spec.rkeConfig.machineGlobalConfig");
    for (setting, value) in [
        ("cluster-domain", "global.clusterDomain"),
        ("cluster-dns", "global.clusterDNS"),
    ] {
        if let Some(given) = config.and_then(|config| config.get(setting)) {
            release.set_string(&given.made_text(value), given);
        }
    }
    Some(release)
}
