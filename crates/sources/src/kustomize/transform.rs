//! The fields of a kustomization that change many objects alike.

use std::sync::Arc;

use super::resource::{self, Resource};
use crate::document::{Node, Value, tree};
use crate::text::{Builder, Located, Verbatim};

const WORKLOADS: &[&str] = &["Deployment", "DaemonSet", "StatefulSet"];

pub(super) fn pod_spec(node: &Node) -> Option<&'static str> {
    match node.kind() {
        "Pod" => Some("spec"),
        kind => WORKLOADS.contains(&kind).then_some("spec.template.spec"),
    }
}

pub(super) fn namespace(resource: &mut Resource, namespace: Option<&Node>) {
    let Some(namespace) = namespace else { return };
    if resource.node.kind() == "Namespace" {
        resource.set("metadata.name", namespace.clone());
    } else if !resource::namespace_of(&resource.node).is_empty() {
        resource.set("metadata.namespace", namespace.clone());
    }
    resource.node = tree::changed(&resource.node, "subjects.*", &|subject| match subject
        .str_at("name")
    {
        Some("default") => tree::with(subject, "namespace", namespace.clone()),
        _ => subject.clone(),
    });
}

pub(super) fn affixes(resource: &mut Resource, kustomization: &Node) {
    let [prefix, suffix] =
        ["namePrefix", "nameSuffix"].map(|field| kustomization.str_at(field).unwrap_or_default());
    let is_fixed =
        ["Namespace", "CustomResourceDefinition", "APIService"].contains(&resource.node.kind());
    if let Some(name) = resource
        .node
        .at("metadata.name")
        .filter(|_| !is_fixed && [prefix, suffix] != ["", ""])
    {
        resource.set(
            "metadata.name",
            tree::word(name, &format!("{prefix}{}{suffix}", resource.node.name())),
        );
        resource.affixes.push(format!("{prefix} {suffix}"));
    }
}

pub(super) fn labels(resource: &mut Resource, kustomization: &Node) {
    let is_workload = WORKLOADS.contains(&resource.node.kind());
    let selector = match resource.node.kind() {
        "Service" => Some("spec.selector"),
        _ => is_workload.then_some("spec.selector.matchLabels"),
    };
    let mut add = |path: &str, pairs: &Node| {
        resource.node = tree::put(
            &resource.node,
            path,
            tree::united(resource.node.at(path), pairs),
        );
    };
    let listed = kustomization.items_at("labels").iter().filter_map(|entry| {
        let includes = |what| entry.str_at(what) == Some("true");
        Some((
            entry.get("pairs")?,
            includes("includeSelectors"),
            includes("includeTemplates"),
        ))
    });
    for (pairs, selects, templates) in listed.chain(
        kustomization
            .get("commonLabels")
            .map(|pairs| (pairs, true, true)),
    ) {
        let template =
            (is_workload && (selects || templates)).then_some("spec.template.metadata.labels");
        let paths = [
            Some("metadata.labels"),
            template,
            selector.filter(|_| selects),
        ];
        for path in paths.into_iter().flatten() {
            add(path, pairs);
        }
    }
    if let Some(pairs) = kustomization.get("commonAnnotations") {
        let paths = [
            Some("metadata.annotations"),
            is_workload.then_some("spec.template.metadata.annotations"),
        ];
        for path in paths.into_iter().flatten() {
            add(path, pairs);
        }
    }
}

pub(super) fn replicas(resources: &mut [Resource], kustomization: &Node) {
    for entry in kustomization.items_at("replicas") {
        let Some(name) = entry.str_at("name") else {
            continue;
        };
        // Kustomize takes a missing count for 0.
        let count = entry
            .get("count")
            .cloned()
            .unwrap_or_else(|| tree::word(entry, "0"));
        for resource in resources
            .iter_mut()
            .filter(|resource| ["Deployment", "StatefulSet"].contains(&resource.node.kind()))
        {
            if resource.identities().any(|identity| identity.1 == name) {
                resource.set("spec.replicas", count.clone());
            }
        }
    }
}

pub(super) fn images<'a>(resources: &mut [Resource], entries: impl IntoIterator<Item = &'a Node>) {
    for entry in entries
        .into_iter()
        .filter(|entry| entry.get("name").is_some())
    {
        let matches = resource::whole_match(entry.str_at("name"));
        let change = |image: &Node| {
            let new = image
                .located()
                .and_then(|old| new_image(&old, entry, &matches));
            let at = ["newTag", "digest", "tagSuffix", "newName"]
                .iter()
                .find_map(|field| entry.get(field))
                .unwrap_or(image);
            new.map_or_else(|| image.clone(), |new| at.with_value(Value::Text(new)))
        };
        for resource in resources.iter_mut() {
            for containers in pod_spec(&resource.node).iter().flat_map(|spec| {
                ["containers", "initContainers"].map(|field| format!("{spec}.{field}"))
            }) {
                resource.node =
                    tree::changed(&resource.node, &format!("{containers}.*.image"), &change);
            }
        }
    }
}

/// Only the tag has a place, in the file that gives it, so that the release is shown and changed there.
fn new_image(old: &Located, entry: &Node, matches: impl Fn(&str) -> bool) -> Option<Located> {
    let (tagged, digest) = old.content().split_once('@').unwrap_or((old.content(), ""));
    let (name, tag) = tagged
        .rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'))
        .unwrap_or((tagged, ""));
    if !matches(name) && !matches(tagged) {
        return None;
    }
    let field = |name| {
        entry
            .get(name)
            .and_then(Node::located)
            .filter(|text| !text.content().is_empty())
    };
    let new_tag = field("newTag");
    let new_digest = field("digest");
    let mut image = Builder::default();
    image.glue(entry.str_at("newName").unwrap_or(name));
    let mut add = |mark, text: &Located, length: usize, end: usize| {
        if length > 0 {
            image.glue(mark);
            image.copy(text, end - length..end);
        }
    };
    if new_tag.is_none() && new_digest.is_none() {
        add(":", old, tag.len(), tagged.len());
        match field("tagSuffix") {
            Some(suffix) => add("", &suffix, suffix.content().len(), suffix.content().len()),
            None => add("@", old, digest.len(), old.content().len()),
        }
    }
    for (mark, text) in [(":", new_tag), ("@", new_digest)]
        .into_iter()
        .filter_map(|(mark, text)| Some((mark, text?)))
    {
        add(mark, &text, text.content().len(), text.content().len());
    }
    if !image.content().contains([':', '@']) {
        return field("newName");
    }
    Some(image.finish(Arc::new(Verbatim)))
}

/// The `images` of Flux or Argo CD, as they act on what `kustomization` has built.
///
/// Both edit the kustomization, so each of their entries names the image as it was before the kustomization renamed it.
pub(super) fn outer_images(spec: &Node, kustomization: &Node) -> Node {
    let translate = |entry: &Node| {
        let mut inner = kustomization.items_at("images").iter();
        let replaced = inner.find(|inner| inner.str_at("name") == entry.str_at("name"));
        let renamed = tree::with(entry, "name", replaced?.get("newName")?.clone());
        Some(tree::with(
            &renamed,
            "newName",
            entry.get("newName").or(entry.get("name"))?.clone(),
        ))
    };
    tree::changed(spec, "images.*", &|entry| {
        translate(entry).unwrap_or_else(|| entry.clone())
    })
}
