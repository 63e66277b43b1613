//! Names by which objects refer to each other.

use std::collections::HashMap;

use super::resource::{self, Resource};
use super::transform::pod_spec;
use crate::document::{Node, tree};

/// Where a pod's `spec` refers to a ConfigMap.
const MAP_REFERENCES: &[&str] = &[
    "volumes.*.configMap.name",
    "volumes.*.projected.sources.*.configMap.name",
    "containers.*.env.*.valueFrom.configMapKeyRef.name",
    "containers.*.envFrom.*.configMapRef.name",
];

/// The objects, in which references follow the objects that were renamed. `declared` names further references.
pub(super) fn followed(resources: &[Resource], declared: &[Node]) -> Vec<Node> {
    let mut by_name: HashMap<(&str, &str), Vec<&Resource>> = HashMap::new();
    for resource in resources {
        let mut names: Vec<&str> = resource.identities().map(|identity| identity.1).collect();
        names.dedup();
        for name in names.into_iter() {
            by_name
                .entry((resource.node.kind(), name))
                .or_default()
                .push(resource);
        }
    }
    let follow = |from: &Resource| {
        let find = |kind: &str, name: Option<&str>, namespace: Option<&str>| {
            let own = resource::namespace_of(&from.node);
            let is_near =
                |resource: &&&Resource| match (namespace, resource::namespace_of(&resource.node)) {
                    (Some(namespace), _) => resource
                        .identities()
                        .any(|identity| identity.0 == namespace),
                    (None, theirs) => own.is_empty() || theirs.is_empty() || theirs == own,
                };
            let near: Vec<_> = by_name
                .get(&(kind, name?))?
                .iter()
                .filter(is_near)
                .collect();
            Some(
                near.iter()
                    .find(|resource| near.len() == 1 || resource.affixes == from.affixes)?
                    .node
                    .clone(),
            )
        };
        let rename = |kind: &str, name: &Node| {
            let new = find(kind, name.as_str(), None)
                .filter(|object| Some(object.name()) != name.as_str());
            new.map_or_else(|| name.clone(), |object| tree::word(name, object.name()))
        };
        let mut node = from.node.clone();
        if let Some(spec) = pod_spec(&node) {
            let references = MAP_REFERENCES.iter().map(|path| ("ConfigMap", *path));
            for (kind, path) in references.chain([
                ("ServiceAccount", "serviceAccountName"),
                ("Secret", "volumes.*.secret.secretName"),
            ]) {
                node = tree::changed(&node, &format!("{spec}.{path}"), &|name| rename(kind, name));
            }
        }
        for reference in declared {
            let fields = reference.items_at("fieldSpecs").iter();
            for field in fields.filter(|field| ["", from.node.kind()].contains(&field.kind())) {
                let path = field.str_at("path").unwrap_or_default();
                node = through_lists(&node, path, &|name| rename(reference.kind(), name));
            }
        }
        let role = from.node.str_at("roleRef.kind").unwrap_or_default();
        node = tree::changed(&node, "roleRef.name", &|name| rename(role, name));
        tree::changed(&node, "subjects.*", &|subject| {
            let account = find(
                subject.kind(),
                subject.str_at("name"),
                subject.str_at("namespace"),
            );
            let fields = account.iter().flat_map(|account| {
                ["name", "namespace"].map(|key| {
                    (
                        key,
                        account
                            .get("metadata")
                            .and_then(|metadata| metadata.get(key)),
                    )
                })
            });
            fields.fold(subject.clone(), |subject, (key, value)| match value {
                Some(value) => tree::with(&subject, key, value.clone()),
                None => subject,
            })
        })
    };
    resources.iter().map(follow).collect()
}

/// `node` with `change` of what lies at `path`, whose keys are separated by slashes and which passes through lists.
fn through_lists(node: &Node, path: &str, change: &dyn Fn(&Node) -> Node) -> Node {
    let (key, rest) = path.split_once('/').unwrap_or((path, ""));
    if !node.items().is_empty() {
        return node.made_list(
            node.items()
                .iter()
                .map(|item| through_lists(item, path, change)),
        );
    }
    match node.get(key) {
        _ if path.is_empty() => change(node),
        Some(inner) => tree::with(node, key, through_lists(inner, rest, change)),
        None => node.clone(),
    }
}
