//! Decides which fields of a dumped object are needed.
//!
//! Only the objects that a cluster has many of are abridged, and only if nothing in them could have to do with CoreDNS.
//! Of those, the cluster's records and a few rules read some fields. A rule that starts to read another must list it here.

use coreplan_coredns::world::cluster::{Cluster, Field};

use super::outline::Value;
use crate::sniff;

/// In lower case, the words by which the carriers and the rules know what belongs to CoreDNS.
const OWN_WORDS: [&str; 6] = [
    "coredns",
    "corefile",
    "dns-node-cache",
    // The labels of its pods, and the names of its Services, when they are a whole value.
    "\nkube-dns\n",
    "\nnode-local-dns\n",
    // An autoscaler names the Deployment that it scales.
    "--target=deployment/",
];

const IDENTITY: Field = Field::part(
    "metadata",
    &[Field::whole("name"), Field::whole("namespace")],
);

/// `service-port` compares these labels with a selector, and `search-path-capture` reads the search domains.
const POD_TEMPLATE: Field = Field::part(
    "template",
    &[
        Field::part("metadata", &[Field::whole("labels")]),
        Field::part(
            "spec",
            &[Field::whole("dnsPolicy"), Field::whole("dnsConfig")],
        ),
    ],
);
const WORKLOAD_SPEC: Field = Field::part("spec", &[POD_TEMPLATE]);
const SCHEDULE_SPEC: Field = Field::part("spec", &[Field::part("jobTemplate", &[WORKLOAD_SPEC])]);

/// Each kind that is abridged, after its API group.
const KINDS: [(&str, &str); 13] = [
    ("", "Pod"),
    ("", "Endpoints"),
    ("discovery.k8s.io", "EndpointSlice"),
    ("apps", "Deployment"),
    ("apps", "DaemonSet"),
    ("apps", "StatefulSet"),
    ("apps", "ReplicaSet"),
    ("", "ReplicationController"),
    ("batch", "Job"),
    ("batch", "CronJob"),
    ("", "Node"),
    ("", "Event"),
    ("events.k8s.io", "Event"),
];

/// Whether the object in `text` may be of a kind that is abridged. This spares the parsing of most others.
pub(super) fn may_be_abridged(text: &str) -> bool {
    KINDS.iter().any(|(_, kind)| text.contains(kind))
}

/// The fields to keep of `object`, besides its type, or `None` if all of it must be kept.
pub(super) fn fields(object: Value) -> Option<&'static [Field]> {
    let api_version = object.get("apiVersion")?.as_str()?;
    let group = api_version.split_once('/').map_or("", |(group, _)| group);
    let kind = object.get("kind")?.as_str()?;
    if !KINDS.contains(&(group, kind)) || !is_from_cluster(object) || may_concern_coredns(object) {
        return None;
    }
    match kind {
        "Pod" | "Endpoints" | "EndpointSlice" => Cluster::fields(kind),
        "CronJob" => Some(&[IDENTITY, SCHEDULE_SPEC]),
        "Node" | "Event" => Some(&[IDENTITY]),
        _ => Some(&[IDENTITY, WORKLOAD_SPEC]),
    }
}

/// Whether the API server printed it. A manifest may yet be patched in any field, or be passed on by `filter`.
fn is_from_cluster(object: Value) -> bool {
    let metadata = object.get("metadata");
    let has_uid = metadata.is_some_and(|metadata| metadata.get("uid").is_some());
    let status = object.get("status");
    has_uid || status.is_some_and(|status| status.entries().next().is_some())
}

fn may_concern_coredns(object: Value) -> bool {
    let words = object.all_words().to_ascii_lowercase();
    OWN_WORDS.iter().any(|word| words.contains(word))
        || words.contains('{') && object.strings().any(sniff::starts_server_block)
}
