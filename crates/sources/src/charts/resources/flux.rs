//! Flux's HelmRelease.

use data_encoding::BASE64;

use crate::charts::{Catalog, ChartSource, Release, gaps};
use crate::document::Node;
use crate::record::GapKind;

pub(super) fn release(catalog: &Catalog, object: &Node, beside: &[Node]) -> Option<Release> {
    let referred = |reference: &Node| {
        beside.iter().find(|other| {
            Some(other.kind()) == reference.str_at("kind")
                && Some(other.name()) == reference.str_at("name")
                && (reference.get("namespace").is_some() || other.may_share_namespace(object))
        })
    };
    let mut release = match object.at("spec.chartRef") {
        Some(reference) => match referred(reference) {
            Some(source) if source.kind() == "HelmChart" => {
                of_template(catalog, source.get("spec")?, &referred)?
            }
            Some(source) => {
                // A digest wins over a range, and that over a tag.
                let version = ["digest", "semver", "tag"]
                    .iter()
                    .find_map(|key| source.at("spec.ref")?.get(key));
                Release::of_published(catalog, source.at("spec.url")?, None, version)
            }
            None => Release::of_published(catalog, reference.get("name")?, None, None),
        },
        None => match object.at("spec.chart.spec").or(object.at("spec.chart")) {
            Some(template) if let Some(release) = of_template(catalog, template, &referred) => {
                release
            }
            _ => Release::new(object, ChartSource::Other),
        },
    };
    let target = object.at("spec.targetNamespace");
    let name = object.at("metadata.name");
    release.namespace = target.or(object.at("metadata.namespace")).cloned();
    release.name = match (object.at("spec.releaseName"), target.and_then(Node::as_str)) {
        (Some(given), _) => Some(given.clone()),
        (None, Some(target)) => {
            name.map(|name| name.made_text(&format!("{target}-{}", object.name())))
        }
        (None, None) => name.cloned(),
    };
    let mut targeted = Vec::new();
    for reference in object.items_at("spec.valuesFrom") {
        let key = reference.str_at("valuesKey").unwrap_or("values.yaml");
        match (
            referred(reference).and_then(|source| value_in(source, key)),
            reference.get("targetPath"),
        ) {
            (Some(value), Some(name)) => targeted.push((name, value)),
            (Some(values), None) => release.lay(&values),
            (None, _) => release.unread(reference),
        }
    }
    if let Some(values) = object.at("spec.values") {
        release.lay(values);
    }
    for (name, value) in targeted {
        release.set(name, &value);
    }
    for renderer in object.items_at("spec.postRenderers") {
        match renderer.get("kustomize") {
            Some(kustomization) => release.post_renderers.push(kustomization.clone()),
            None => release.record.add(gaps::unfollowed(
                GapKind::Transformer,
                renderer,
                "what this post-renderer does",
            )),
        }
    }
    Some(release)
}

/// From the `spec` of a HelmChart, or of the template for one.
fn of_template<'a>(
    catalog: &Catalog,
    spec: &Node,
    referred: &dyn Fn(&Node) -> Option<&'a Node>,
) -> Option<Release> {
    let chart = spec.get("chart").or(spec.get("name"))?;
    let reference = spec.get("sourceRef");
    let is_in_git =
        reference.is_some_and(|reference| ["GitRepository", "Bucket"].contains(&reference.kind()));
    let file = chart.place();
    let from_top = |entry: &Node| catalog.seen_from(file.file(), entry.as_str()?);
    let mut release = match from_top(chart) {
        Some(folder) if is_in_git => Release::of_folder(catalog, chart, Some(folder)),
        _ => {
            let url = reference
                .and_then(referred)
                .and_then(|source| source.str_at("spec.url"));
            let registry = url
                .or(spec.str_at("sourceRef.name"))
                .or(spec.str_at("repository"));
            Release::of_published(catalog, chart, registry, spec.get("version"))
        }
    };
    for entry in spec.items_at("valuesFiles") {
        match from_top(entry) {
            Some(file) if is_in_git => drop(release.lay_file(catalog, &file)),
            _ if entry.as_str() == Some("values.yaml") => {}
            _ => release.unread(entry),
        }
    }
    Some(release)
}

/// The value of a key in a ConfigMap, or in a Secret that is not encrypted.
fn value_in(source: &Node, key: &str) -> Option<Node> {
    let in_field = |field: &str| source.get(field)?.get(key);
    match source.kind() {
        "ConfigMap" => in_field("data").cloned(),
        "Secret" if source.get("sops").is_none() => in_field("stringData").cloned().or_else(|| {
            let encoded = in_field("data")?;
            let bytes = BASE64.decode(encoded.as_str()?.as_bytes()).ok()?;
            Some(encoded.made_text(&String::from_utf8(bytes).ok()?))
        }),
        _ => None,
    }
}
