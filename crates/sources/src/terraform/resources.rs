//! The resources of Terraform's providers, as the documents that the carriers know.

use crate::document::{Node, Value};
use crate::error::Error;

/// The kind of the document that stands for a `helm_release`.
pub(crate) const HELM_RELEASE: &str = "helm_release";

/// Whether resources of this type give documents.
pub(super) fn is_read(kind: &str) -> bool {
    Resource::of(kind).is_some()
}

enum Resource {
    Addon,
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
    Ok(
        match Resource::of(kind).filter(|_| body.str_at("count") != Some("0")) {
            None => Vec::new(),
            Some(Resource::Addon) => vec![body.clone()],
            Some(Resource::HelmRelease) => with_kind(HELM_RELEASE, body.clone()),
            Some(Resource::Object(kind)) => with_kind(kind, object(body)),
            Some(Resource::Manifest(field)) => match body
                .get(field)
                .map(|manifest| (manifest, manifest.documents()))
            {
                Some((manifest, Err(error)))
                    if manifest
                        .as_str()
                        .is_some_and(|text| text.contains("Corefile")) =>
                {
                    return Err(error);
                }
                Some((_, Ok(documents))) => documents,
                _ => Vec::new(),
            },
        },
    )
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
    let entries = block.entries().iter().filter_map(|(key, value)| {
        let name = key.as_str().filter(|_| value.as_str() != Some(""))?;
        let is_block = value.items().first().is_some_and(Node::is_map);
        let list = LISTS
            .iter()
            .find(|(block, _)| is_block && *block == name)
            .map(|(_, list)| list.to_string());
        let value = match (
            is_block,
            list.is_some() || name.ends_with("_during_execution"),
        ) {
            (true, true) => value.made_list(value.items().iter().map(object)),
            (true, false) => object(&value.items()[0]),
            (false, _) if matches!(&value.value, Value::List(items) if items.is_empty()) => {
                return None;
            }
            (false, _) => value.clone(),
        };
        Some((
            key.made_text(&list.unwrap_or_else(|| camel_case(name))),
            value,
        ))
    });
    // What a `dynamic` block adds is not known, and a string in place of a list says so.
    let dynamic = block
        .get("dynamic")
        .filter(|_| block.get("image").is_some());
    let open = dynamic.into_iter().flat_map(|at| {
        ["envFrom", "volumeMounts"].map(|key| (at.made_text(key), at.made_text("…")))
    });
    block.with_value(Value::Map(entries.chain(open).collect()))
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_string();
    words.fold(first, |mut name, word| {
        let mut letters = word.chars();
        name.extend(
            letters
                .next()
                .map(|first| first.to_ascii_uppercase())
                .into_iter()
                .chain(letters),
        );
        name
    })
}
