//! The values of the CoreDNS Helm chart, and of RKE2's copy of it.

mod chart;
mod fleet;
mod layout;
mod lower;
mod releases;
mod render;

use super::{Draft, Scope, workload};
use crate::configuration::Carrier;
use crate::document::Node;
use crate::error::Error;
use crate::platforms::Platform;
use crate::record::{Gap, GapKind, tables};
use releases::Release;

pub(super) fn find(scope: &Scope) -> Result<Vec<Draft>, Error> {
    let mut alone = Vec::new();
    let mut drafts = Vec::new();
    for object in scope.objects.iter() {
        if let Some(release) = Release::read(scope, object)? {
            if object.kind().is_empty() {
                &mut alone
            } else {
                &mut drafts
            }
            .extend(draft(scope, &release)?);
        }
    }
    // A values file that a release names is not a second configuration.
    alone.retain(|file| drafts.iter().all(|release| release.home != file.home));
    Ok(alone.into_iter().chain(drafts).collect())
}

/// Whether a document is the chart's values, or those of a chart that depends on it.
pub(super) fn is_values(document: &Node) -> bool {
    releases::own_part(document).is_some()
}

/// The chart's ConfigMap and Deployment, read as any others are.
fn draft(scope: &Scope, release: &Release) -> Result<Option<Draft>, Error> {
    let values = &release.values;
    if values.str_at("deployment.skipConfig") == Some("true")
        || values.str_at("deployment.enabled") == Some("false")
    {
        return Ok(None);
    }
    let map = chart::config_map(release);
    let others = scope
        .objects
        .iter()
        .filter(|object| object.kind() == "ConfigMap");
    let maps: Vec<&Node> = others.chain([&map]).collect();
    let rendered = Scope {
        objects: [chart::deployment(release)].into(),
        ..*scope
    };
    let mut found = workload::find(&rendered, &maps)?;
    let Some(mut draft) = found.drafts.pop() else {
        return Ok(None);
    };
    draft.mounted = found.mounted;
    draft.home = values
        .entry("servers")
        .map_or(&release.home, |(key, _)| key)
        .place();
    draft.name = draft.home.file().into();
    (draft.carrier, draft.config_map, draft.values) = (Carrier::Helm, None, Some(values.clone()));
    draft.made = fleet::companions(release);
    if release.is_rke2 {
        draft.platform = Some(draft.platform.map_or_else(|| Platform::parse("rke2"), Ok)?);
    }
    let tag = values
        .at("image.tag")
        .filter(|tag| render::is_set(tag))
        .and_then(Node::located);
    draft.stated_release = tag.filter(|_| draft.stated_release.is_some());
    draft.implied_release =
        chart::coredns_of(release).map(|(coredns, chart)| (coredns, format!("chart {chart}")));
    let placeholders = scope.placeholders(&draft);
    let addresses = values
        .at("service.clusterIP")
        .into_iter()
        .chain(values.items_at("service.clusterIPs"));
    draft
        .service_addresses
        .extend(addresses.filter_map(|address| {
            placeholders
                .resolve(address)?
                .parse::<std::net::IpAddr>()
                .ok()
        }));
    let behind_53 = values
        .items_at("servers")
        .iter()
        .find(|server| server.str_at("servicePort") == Some("53"));
    draft.pod_port = behind_53.and_then(|server| server.str_at("port")?.parse().ok());
    draft.record.read(values, &tables::HELM_VALUES);
    for node in &release.unread {
        let what = "these values, which may change the configuration";
        let help = "check the rendered chart with --via 'helm template …'";
        draft
            .record
            .add(Gap::new(GapKind::Values, node, what, help));
    }
    Ok(Some(draft))
}
