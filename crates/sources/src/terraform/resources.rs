//! The resources of Terraform's providers, as the documents that the carriers know.

use crate::document::{Node, Value};
use crate::error::Error;

/// The kind of the document that stands for a `helm_release`.
pub(crate) const HELM_RELEASE: &str = "helm_release";

/// The kind of the document that holds the `name` and the `version` of an EKS cluster.
pub(crate) const EKS_CLUSTER: &str = "aws_eks_cluster";

/// Whether resources of this type give documents.
pub(super) fn is_read(kind: &str) -> bool {
    Resource::of(kind).is_some()
}

enum Resource {
    Addon,
    Cluster,
    HelmRelease,
    /// One whose field of this name holds manifests.
    Manifest(&'static str),
    /// An object of this kind, in the Kubernetes provider's spelling.
    Object(&'static str),
}

impl Resource {
    fn of(kind: &str) -> Option<Self> {
        Some(match kind.strip_suffix("_v1").unwrap_or(kind) {
            "aws_eks_addon" => Self::Addon,
            "aws_eks_cluster" => Self::Cluster,
            "helm_release" => Self::HelmRelease,
            "kubernetes_manifest" => Self::Manifest("manifest"),
            "kubectl_manifest" => Self::Manifest("yaml_body"),
            "kubernetes_config_map" => Self::Object("ConfigMap"),
            // It sets some keys of a map that has others, as a patch does.
            "kubernetes_config_map_v1_data" => Self::Object(""),
            "kubernetes_deployment" => Self::Object("Deployment"),
            "kubernetes_daemonset" | "kubernetes_daemon_set" => Self::Object("DaemonSet"),
            _ => return None,
        })
    }
}

pub(super) fn documents(kind: &str, body: &Node) -> Result<Vec<Node>, Error> {
    let with_kind = |kind: &str, body: Node| {
        let entry = (body.made_text("kind"), body.made_text(kind));
        vec![body.with_value(Value::Map(
            body.entries().iter().cloned().chain([entry]).collect(),
        ))]
    };
    Ok(match Resource::of(kind) {
        None => Vec::new(),
        Some(Resource::Addon) => vec![body.clone()],
        Some(Resource::Cluster) => cluster(body, body.get("version")).into_iter().collect(),
        Some(Resource::HelmRelease) => with_kind(HELM_RELEASE, body.clone()),
        Some(Resource::Object(kind)) => with_kind(kind, with_unknown_keys(object(body))),
        Some(Resource::Manifest(field)) => body
            .get(field)
            .map(manifests)
            .transpose()?
            .unwrap_or_default(),
    })
}

/// CoreDNS's ConfigMap may hold any Corefile if its whole `data` is unknown.
fn with_unknown_keys(map: Node) -> Node {
    let key = match map.name() {
        "coredns" | "node-local-dns" => "Corefile",
        "coredns-custom" => "unknown.server",
        _ => return map,
    };
    let Some((name, data)) = map.entry("data").filter(|(_, data)| data.is_unknown()) else {
        return map;
    };
    let others = map
        .entries()
        .iter()
        .filter(|(own, _)| own.as_str() != Some("data"))
        .cloned();
    let data = (name.clone(), data.made_map([(key, Some(data.clone()))]));
    map.with_value(Value::Map(others.chain([data]).collect()))
}

/// Manifests that cannot be parsed are an error only if they seem to hold a Corefile.
fn manifests(value: &Node) -> Result<Vec<Node>, Error> {
    match value.documents() {
        Err(_) if !value.as_str().is_some_and(|text| text.contains("Corefile")) => Ok(Vec::new()),
        documents => documents,
    }
}

/// The cluster that a call of a module for EKS makes or refers to.
pub(super) fn cluster_of_module(call: &Node) -> Option<Node> {
    let keys = [
        "kubernetes_version",
        "cluster_version",
        "eks_cluster_version",
    ];
    let version = keys.iter().find_map(|key| call.get(key));
    if call.str_at("source")?.contains("eks") {
        cluster(call, version)
    } else {
        None
    }
}

fn cluster(body: &Node, version: Option<&Node>) -> Option<Node> {
    let name = body.get("cluster_name").or(body.get("name"));
    Some(body.made_map([
        ("kind", Some(body.made_text(EKS_CLUSTER))),
        ("name", name.cloned()),
        ("version", Some(version?.clone())),
    ]))
}

/// The blocks that may be repeated, with Kubernetes' names for their lists.
#[rustfmt::skip]
const LISTS: &[(&str, &str)] = &[
    ("container", "containers"), ("init_container", "initContainers"), ("volume", "volumes"), ("port", "ports"),
    ("volume_mount", "volumeMounts"), ("env", "env"), ("env_from", "envFrom"), ("items", "items"), ("sources", "sources"),
    ("toleration", "tolerations"), ("topology_spread_constraint", "topologySpreadConstraints"),
    ("match_expressions", "matchExpressions"),
];

/// A block of the Kubernetes provider, as Kubernetes spells it.
fn object(block: &Node) -> Node {
    if !block.is_map() {
        return block.clone();
    }
    let mut entries = Vec::new();
    let mut open_lists = Vec::new();
    for (key, value) in block.entries() {
        // A plan spells what is not set as an empty string or an empty list.
        let is_unset = value.as_str() == Some("")
            || matches!(&value.value, Value::List(items) if items.is_empty());
        if is_unset {
            continue;
        }
        let name = key.as_str().unwrap_or_default();
        let list = LISTS
            .iter()
            .find(|(block, _)| *block == name)
            .map(|(_, list)| *list);
        let (spelling, value) = match (value.items(), list) {
            (items @ [_, ..], Some(list)) => {
                (list.into(), value.made_list(items.iter().map(object)))
            }
            (items, None) if name.ends_with("_during_execution") => {
                (camel_case(name), value.made_list(items.iter().map(object)))
            }
            ([only, ..], None) if only.is_map() => (camel_case(name), object(only)),
            _ => (camel_case(name), value.clone()),
        };
        // A string in place of one of these lists says that any variable or mount may be added.
        let open_list = match name {
            "env" | "env_from" => Some("envFrom"),
            "volume_mount" => Some("volumeMounts"),
            _ => None,
        };
        if let (Some(list), Some(unknown)) = (
            open_list,
            value.items().iter().find(|item| item.is_unknown()),
        ) {
            open_lists.push((key.made_text(list), unknown.clone()));
        }
        entries.push((key.made_text(&spelling), value));
    }
    block.with_value(Value::Map(entries.into_iter().chain(open_lists).collect()))
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut spelling = words.next().unwrap_or_default().to_string();
    for word in words {
        let mut letters = word.chars();
        spelling.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        spelling.extend(letters);
    }
    spelling
}
