//! Strategic merge patches.

use std::collections::HashMap;

use crate::document::{Node, Value, tree};

const DIRECTIVE: &str = "$patch";

/// `None` if the patch deletes it.
pub(super) fn apply(object: &Node, patch: &Node) -> Option<Node> {
    let api = object.str_at("apiVersion").unwrap_or_default();
    let group = api.split_once('/').map_or("", |(group, _)| group);
    // Kustomize has no schema for a custom resource, and replaces its lists whole.
    let has_schema = !group.contains('.') || group.ends_with(".k8s.io");
    merge(Some(object), patch, "", has_schema)
}

/// The fields by which the items of a list are matched.
fn identity(field: &str, first: &Node) -> &'static [&'static str] {
    match field {
        "containers" | "initContainers" | "volumes" | "env" | "imagePullSecrets" => &["name"],
        "volumeMounts" => &["mountPath"],
        "hostAliases" => &["ip"],
        "topologySpreadConstraints" => &["topologyKey", "whenUnsatisfiable"],
        "ports" if first.get("containerPort").is_some() => &["containerPort", "protocol"],
        "ports" if first.get("port").is_some() => &["port", "protocol"],
        _ => &[],
    }
}

fn merge(old: Option<&Node>, patch: &Node, field: &str, has_schema: bool) -> Option<Node> {
    match (&patch.value, patch.str_at(DIRECTIVE)) {
        (Value::Null, _) | (_, Some("delete")) => None,
        (Value::Map(_), Some("replace")) => Some(merge_maps(None, patch, has_schema)),
        (Value::Map(_), _) => Some(merge_maps(old, patch, has_schema)),
        (Value::List(_), _) => merge_lists(old, patch, field, has_schema),
        _ => Some(patch.clone()),
    }
}

fn merge_maps(old: Option<&Node>, patch: &Node, has_schema: bool) -> Node {
    let mut entries: Vec<Option<(Node, Node)>> = old
        .into_iter()
        .flat_map(Node::entries)
        .cloned()
        .map(Some)
        .collect();
    let positions: HashMap<_, _> = old
        .into_iter()
        .flat_map(Node::entries)
        .enumerate()
        .map(|(at, (key, _))| (key.as_str(), at))
        .collect();
    for (key, value) in patch
        .entries()
        .iter()
        .filter(|(key, _)| key.as_str() != Some(DIRECTIVE))
    {
        let at = positions.get(&key.as_str()).copied().unwrap_or_else(|| {
            entries.push(None);
            entries.len() - 1
        });
        let before = entries[at].as_ref().map(|(_, value)| value);
        let after = merge(before, value, key.as_str().unwrap_or_default(), has_schema);
        entries[at] = after.map(|value| (key.clone(), value));
    }
    tree::map(old.unwrap_or(patch), entries.into_iter().flatten())
}

/// The patch's items come first, except that ports with a protocol stay where they are.
fn merge_lists(old: Option<&Node>, patch: &Node, field: &str, has_schema: bool) -> Option<Node> {
    let (directives, items): (Vec<&Node>, Vec<&Node>) = patch
        .items()
        .iter()
        .partition(|item| item.entries().len() == 1 && item.get(DIRECTIVE).is_some());
    let old = match directives
        .first()
        .and_then(|directive| directive.str_at(DIRECTIVE))
    {
        Some("delete") => return None,
        Some("replace") => &[],
        _ => old.map_or(&[][..], Node::items),
    };
    let fields = items
        .first()
        .copied()
        .or(old.first())
        .filter(|_| has_schema)
        .map_or(&[][..], |first| identity(field, first));
    if fields.is_empty() {
        return Some(patch.made_list(items.into_iter().cloned()));
    }
    fn key<'a>(item: &'a Node, fields: &[&str]) -> Vec<Option<&'a str>> {
        fields.iter().map(|field| item.str_at(field)).collect()
    }
    let stays = fields
        .get(1)
        .is_some_and(|second| old.iter().any(|item| item.get(second).is_some()));
    let positions: HashMap<_, _> = old
        .iter()
        .enumerate()
        .map(|(at, item)| (key(item, fields), at))
        .collect();
    let mut rest: Vec<Option<Node>> = old.iter().cloned().map(Some).collect();
    let mut first = Vec::new();
    for item in items {
        let wanted = key(item, fields);
        // Kustomize drops an item that gives a port without the protocol that the port has.
        let is_vague =
            || stays && wanted[1].is_none() && positions.keys().any(|known| known[0] == wanted[0]);
        match positions.get(&wanted) {
            Some(&at) if stays => rest[at] = merge(rest[at].as_ref(), item, "", has_schema),
            Some(&at) => first.extend(merge(rest[at].take().as_ref(), item, "", has_schema)),
            None if is_vague() => {}
            None => first.extend(merge(None, item, "", has_schema)),
        }
    }
    Some(patch.made_list(first.into_iter().chain(rest.into_iter().flatten())))
}
