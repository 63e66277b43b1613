//! The objects by which Flux, Argo CD, k3s, Rancher, Terraform and Kustomize ask for a chart.

mod argo;
mod flux;
mod kustomize;
mod rancher;
mod terraform;

pub(crate) use kustomize::release as of_kustomization;

use super::{Catalog, Release};
use crate::document::Node;
use crate::record::Fields;
use crate::terraform::HELM_RELEASE;

/// What becomes of the keys of these objects. The values in them are sorted by the chart that gets them.
#[rustfmt::skip]
const FIELDS: Fields = Fields {
    title: "the release",
    evaluated: &[
        "kind", "version", "chart", "spec.version", "spec.chart.spec.version",
        "spec.source.targetRevision", "spec.sources.targetRevision",
    ],
    irrelevant: &[
        "apiVersion", "metadata", "status", "values", "set", "set_list", "set_sensitive",
        "spec.postRenderers", "spec.values",
        "spec.valuesContent", "spec.valuesFrom", "spec.set", "spec.source.helm",
        "spec.sources.helm", "spec.interval", "spec.timeout", "spec.install", "spec.upgrade",
        "spec.rollback", "spec.uninstall", "spec.test", "spec.dependsOn", "spec.driftDetection",
        "spec.maxHistory", "spec.chart.spec.interval", "spec.project", "spec.syncPolicy",
        "spec.ignoreDifferences", "spec.info", "spec.revisionHistoryLimit",
        "spec.createNamespace", "spec.failurePolicy", "spec.backOffLimit", "atomic", "wait",
        "wait_for_jobs", "timeout", "max_history", "cleanup_on_fail", "create_namespace",
        "description", "lint", "depends_on", "lifecycle",
    ],
    unevaluated: &[
        "metadata.name", "metadata.namespace",
    ],
};

/// Whether it is of a kind that installs charts.
pub(crate) fn installs_charts(object: &Node) -> bool {
    const KINDS: [&str; 6] = [
        "HelmRelease",
        "Application",
        "ApplicationSet",
        "HelmChart",
        "HelmChartConfig",
        HELM_RELEASE,
    ];
    KINDS.contains(&object.kind()) || rancher::chart_values(object).is_some()
}

/// The releases that `object` asks for. It may refer to the objects that are applied `beside` it.
pub(crate) fn releases(catalog: &Catalog, object: &Node, beside: &[Node]) -> Vec<Release> {
    let mut releases = match object.kind() {
        "HelmRelease" => Vec::from_iter(flux::release(catalog, object, beside)),
        "Application" => argo::releases(catalog, object),
        "ApplicationSet" => return argo::releases_of_set(catalog, object),
        "HelmChart" | "HelmChartConfig" => {
            Vec::from_iter(rancher::helm_chart(catalog, object, beside))
        }
        HELM_RELEASE => vec![terraform::release(catalog, object)],
        _ => return Vec::from_iter(rancher::cluster(object)),
    };
    for release in &mut releases {
        release.record.read(object, &FIELDS);
    }
    releases
}
