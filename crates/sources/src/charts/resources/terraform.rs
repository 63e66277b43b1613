//! Terraform's `helm_release`.

use coreplan_syntax::path;

use crate::charts::{Catalog, ChartSource, Release, gaps, is_set};
use crate::document::Node;
use crate::record::GapKind;

pub(super) fn release(catalog: &Catalog, resource: &Node) -> Release {
    let mut release = match resource.get("chart") {
        Some(chart) => {
            let own_file = resource.place();
            let folder = path::parent(own_file.file());
            // `path.module` gives a path that starts at the working folder.
            let starts_here = chart
                .as_str()
                .is_some_and(|written| catalog.files.is_folder(&path::join(folder, written)));
            let folder = if starts_here { folder } else { "." };
            Release::of_reference(
                catalog,
                folder,
                chart,
                resource.str_at("repository"),
                resource.get("version"),
            )
        }
        None => Release::new(resource, ChartSource::Other),
    };
    release.name = resource.get("name").cloned();
    release.namespace = resource.get("namespace").cloned();
    for layer in resource.items_at("values") {
        release.lay(layer);
    }
    for field in ["set", "set_list", "set_sensitive"] {
        for entry in resource.items_at(field) {
            match (entry.get("name"), entry.get("value")) {
                (Some(name), Some(value)) if field == "set_list" => release.put(name, value),
                (Some(name), Some(value)) if entry.str_at("type") == Some("string") => {
                    release.set_string(name, value)
                }
                (Some(name), Some(value)) => release.set(name, value),
                _ => release.unread(entry),
            }
        }
    }
    let lists = ["values", "set", "set_list", "set_sensitive"]
        .iter()
        .filter_map(|field| resource.get(field));
    for unknown in lists
        .filter(|list| list.as_str().is_some())
        .chain(resource.get("dynamic"))
    {
        release.unread(unknown);
    }
    if let Some(renderer) = resource
        .get("postrender")
        .filter(|renderer| is_set(renderer))
    {
        release.record.add(gaps::unfollowed(
            GapKind::Transformer,
            renderer,
            "what this post-renderer does",
        ));
    }
    release
}
