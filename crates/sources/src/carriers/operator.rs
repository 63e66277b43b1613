//! The resource of the cluster-addons CoreDNS operator.

use super::{COREFILE, Draft, Scope};
use crate::configuration::Carrier;
use crate::container::{Content, Mount};
use crate::document::Node;
use crate::error::Error;
use crate::record::tables;

pub(super) fn find(scope: &Scope) -> Result<Vec<Draft>, Error> {
    let is_addon = |object: &Node| {
        object
            .str_at("apiVersion")
            .is_some_and(|api| api.starts_with("addons.x-k8s.io/"))
    };
    let resources = scope
        .objects
        .iter()
        .filter(|object| object.kind() == "CoreDNS" && is_addon(object));
    Ok(resources
        .filter_map(|resource| draft(scope, resource))
        .collect())
}

/// Without a `corefile` the operator keeps the cluster's, which is not in the input.
fn draft(scope: &Scope, resource: &Node) -> Option<Draft> {
    let spec = resource.get("spec")?;
    let (key, value) = spec.entry("corefile")?;
    let text = value
        .located()
        .filter(|text| !text.content().trim().is_empty())?;
    let mut draft = scope.draft(Carrier::Operator, key.place());
    let placeholders = scope.placeholders(&draft);
    let field = |name| placeholders.resolve(spec.get(name)?);
    let domain = if spec.get("dnsDomain").is_some() {
        field("dnsDomain")
    } else {
        Some("cluster.local".into())
    };
    draft.presets.push(("{{ .DNSDomain }}".into(), domain));
    draft
        .service_addresses
        .extend(field("dnsIP").and_then(|address| address.parse::<std::net::IpAddr>().ok()));
    draft.stated_release = spec.get("version").and_then(Node::located);
    draft
        .container
        .mounts
        .push(Mount::exact(COREFILE, Content::File(text)));
    draft.record.read(resource, &tables::OPERATOR);
    Some(draft)
}
