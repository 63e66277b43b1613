//! LocalDNS, the node cache of AKS, which is set up in JSON and not by a Corefile.
//!
//! Only the way that it sends each zone is modelled, from Microsoft's manual. Its caching is not.

use super::generated::Generated;
use super::{COREFILE, Draft, Scope};
use crate::configuration::Carrier;
use crate::container::{Content, Mount};
use crate::document::Node;
use crate::error::Error;
use crate::record::Fields;

const FIELDS: Fields = Fields {
    title: "the LocalDNS profile",
    evaluated: &["mode", "kubeDNSOverrides.*.forwardDestination"],
    irrelevant: &["kubeDNSOverrides.*.queryLogging"],
    unevaluated: &[],
};

/// Where pods with the usual `dnsPolicy` reach it.
const ADDRESS: &str = "169.254.10.11";
/// The address of the cluster's DNS in the default range of AKS.
const CLUSTER_DNS: &str = "10.0.0.10";
/// The node's own resolvers are those of the virtual network.
const NETWORK_DNS: &str = "/etc/resolv.conf";

pub(super) fn find(scope: &Scope) -> Result<Vec<Draft>, Error> {
    let profiles = scope.objects.iter().map(|object| {
        let nested = object
            .get("localDNSProfile")
            .or(object.at("properties.localDNSProfile"));
        nested.unwrap_or(object)
    });
    Ok(profiles
        .filter_map(|profile| draft(scope, profile))
        .collect())
}

fn draft(scope: &Scope, profile: &Node) -> Option<Draft> {
    let (key, zones) = profile.entry("kubeDNSOverrides")?;
    if profile.str_at("mode") == Some("Disabled") || zones.entries().is_empty() {
        return None;
    }
    let mut text = Generated::default();
    for (zone, settings) in zones.entries() {
        let destination = settings.get("forwardDestination");
        let is_clusters = zone
            .as_str()
            .is_some_and(|zone| zone.ends_with("cluster.local"));
        let is_to_network = destination.and_then(Node::as_str) == Some("VnetDNS") && !is_clusters;
        let line = format!(
            "forward . {}",
            if is_to_network {
                NETWORK_DNS
            } else {
                CLUSTER_DNS
            }
        );
        text.value(zone)
            .fixed(&format!(" {{\n    bind {ADDRESS}\n    "));
        text.because(destination.unwrap_or(zone), &line)
            .fixed("\n}\n");
    }
    let mut draft = scope.draft(Carrier::NodeCache, key.place());
    draft.platform = None;
    draft
        .container
        .mounts
        .push(Mount::exact(COREFILE, Content::File(text.finish())));
    draft.assumptions.push(format!("pods run on a node pool with this LocalDNS, whose cache is not modelled, and the cluster's DNS is {CLUSTER_DNS}"));
    draft.record.read(profile, &FIELDS);
    Some(draft)
}
