//! Values files that nothing names, and that go together by the way they are called.
//!
//! `values-prod.yaml` is installed with `-f values.yaml -f values-prod.yaml`. So each such variant is a release, and the
//! base, which is only a layer under them, is none.

use coreplan_syntax::path;

use super::chart::{Chart, VALUES_FILE};
use super::{Catalog, ChartSource, Release};
use crate::document::Node;
use crate::settings::Settings;

/// The folders in a chart that hold values for its environments.
const FOLDERS_OF_VALUES: &[&str] = &[
    "values",
    "env",
    "envs",
    "environments",
    "clusters",
    "overrides",
];
/// Words in the name of a variant that nobody deploys. Its base is then a release too.
const SAMPLES: &[&str] = &[
    "example", "examples", "sample", "ci", "lint", "minimal", "schema",
];

fn stem(file: &str) -> Option<&str> {
    let name = path::file_name(file);
    name.strip_suffix(".yaml").or(name.strip_suffix(".yml"))
}

/// Whether `file` is named like `base` with a further word, as `values-prod.yaml` is after `values.yaml`.
fn is_variant_of(file: &str, base: &str) -> bool {
    let (Some(own), Some(base)) = (stem(file), stem(base)) else {
        return false;
    };
    let rest = own.strip_prefix(base);
    base.ends_with("values") && rest.is_some_and(|rest| rest.starts_with(['-', '.', '_']))
}

pub(crate) fn is_sample(file: &str) -> bool {
    let mut words = path::file_name(file).split(['-', '.', '_']);
    words.any(|word| SAMPLES.contains(&word))
}

fn beside(catalog: &Catalog, file: &str) -> Vec<String> {
    let folder = path::parent(file);
    let mut names = catalog.files.list(folder);
    names.sort();
    names.iter().map(|name| path::join(folder, name)).collect()
}

/// The file beside `file` that it is a variant of.
pub(crate) fn base_of(catalog: &Catalog, file: &str) -> Option<String> {
    if !stem(file)?.contains("values") {
        return None;
    }
    beside(catalog, file)
        .into_iter()
        .find(|base| is_variant_of(file, base))
}

pub(crate) fn variants_of(catalog: &Catalog, base: &str) -> Vec<String> {
    if !stem(base).is_some_and(|stem| stem.ends_with("values")) {
        return Vec::new();
    }
    let mut files = beside(catalog, base);
    files.retain(|file| is_variant_of(file, base));
    files
}

/// The values files in a chart's folder, besides its defaults.
pub(crate) fn variants_in(catalog: &Catalog, chart: &Chart) -> Vec<String> {
    let mut variants = beside(catalog, &path::join(&chart.folder, VALUES_FILE));
    variants.retain(|file| {
        stem(file).is_some_and(|stem| {
            stem != "values" && stem.split(['-', '.', '_']).any(|word| word == "values")
        })
    });
    for folder in FOLDERS_OF_VALUES
        .iter()
        .map(|name| path::join(&chart.folder, name))
    {
        if catalog.files.is_folder(&folder) {
            variants.extend(
                catalog
                    .files
                    .search(&folder)
                    .into_iter()
                    .filter(|file| stem(file).is_some()),
            );
        }
    }
    variants.sort();
    variants
}

/// A release that is presumed from `files` alone, of which the last sets it apart from others.
pub(crate) fn presumed(
    catalog: &Catalog,
    settings: &Settings,
    home: &Node,
    chart: ChartSource,
    files: &[&str],
) -> Release {
    let mut release = Release::new(home, chart);
    for file in files {
        release.lay_file(catalog, file);
    }
    release.record.presumed_from = Some(files.last().copied().unwrap_or(home.source.name()).into());
    release.lay_given(catalog, settings);
    release
}
