//! The Kustomize options of an Argo CD Application, which do what the same fields of a Flux Kustomization do.

use crate::document::{Node, Value, tree};

/// The options of each source that has some, as the `spec` of a Flux Kustomization.
pub(super) fn specs(object: &Node) -> Vec<Node> {
    if object.kind() != "Application"
        || !object
            .str_at("apiVersion")
            .is_some_and(|api| api.starts_with("argoproj.io/"))
    {
        return Vec::new();
    }
    let sources = object
        .items_at("spec.sources")
        .iter()
        .chain(object.at("spec.source"));
    sources.filter_map(spec).collect()
}

fn spec(source: &Node) -> Option<Node> {
    let options = source.get("kustomize")?;
    let mut spec = tree::with(
        &tree::without(options, "namespace"),
        "path",
        source.get("path")?.clone(),
    );
    if let Some(namespace) = options.get("namespace") {
        spec = tree::with(&spec, "targetNamespace", namespace.clone());
    }
    if let Some(images) = options.get("images") {
        spec = tree::with(
            &spec,
            "images",
            images.made_list(images.items().iter().filter_map(image)),
        );
    }
    Some(spec)
}

/// Reads `[NAME=]NEW-NAME[:TAG][@DIGEST]`, as `kustomize edit set image` takes it.
fn image(entry: &Node) -> Option<Node> {
    let text = entry.located()?;
    let written = text.content();
    let part = |start: usize, end: usize| {
        (start < end).then(|| entry.with_value(Value::Text(text.part(start..end))))
    };
    let start = written.find('=').map_or(0, |equals| equals + 1);
    let digest = written[start..]
        .find('@')
        .map_or(written.len(), |at| start + at);
    let colon = written[start..digest]
        .rfind([':', '/'])
        .map(|at| start + at);
    let tag = colon
        .filter(|at| written[*at..].starts_with(':'))
        .unwrap_or(digest);
    Some(entry.made_map([
        ("name", part(0, start.checked_sub(1).unwrap_or(tag))),
        ("newName", part(start, tag)),
        ("newTag", part(tag + 1, digest)),
        ("digest", part(digest + 1, written.len())),
    ]))
}
