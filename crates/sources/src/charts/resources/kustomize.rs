//! An entry of a kustomization's `helmCharts`.

use coreplan_syntax::path;

use crate::charts::{Catalog, Release, values};
use crate::document::Node;

/// `folder` is that of the kustomization.
pub(crate) fn release(
    catalog: &Catalog,
    kustomization: &Node,
    entry: &Node,
    folder: &str,
) -> Option<Release> {
    let name = entry.get("name")?;
    let home = path::join(
        folder,
        kustomization
            .str_at("helmGlobals.chartHome")
            .unwrap_or("charts"),
    );
    let mut release = match entry.str_at("repo") {
        Some(repo) => Release::of_published(catalog, name, Some(repo), entry.get("version")),
        None => Release::of_reference(catalog, &home, name, None, entry.get("version")),
    };
    release.name = entry.get("releaseName").cloned();
    release.namespace = entry
        .get("namespace")
        .or(kustomization.get("namespace"))
        .cloned();
    let inline = entry.get("valuesInline");
    let way = entry.str_at("valuesMerge").unwrap_or("override");
    if let Some(file) = entry
        .get("valuesFile")
        .filter(|_| way != "replace" || inline.is_none())
    {
        release.lay_named(catalog, folder, file);
    }
    match inline {
        Some(inline) if way == "merge" => release.values = values::merged(inline, &release.values),
        Some(inline) => release.lay(inline),
        None => {}
    }
    for file in entry.items_at("additionalValuesFiles") {
        release.lay_named(catalog, folder, file);
    }
    Some(release)
}
