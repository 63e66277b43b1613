//! Helmfile: the releases of each of its environments.

mod releases;
mod state;

use coreplan_syntax::path;

use super::{Catalog, Release};
use crate::record::Record;
use crate::sniff;
use crate::text::Located;
use state::State;

const DEFAULT_ENVIRONMENT: &str = "default";
/// Of the helmfiles that one names in `helmfiles`, which may lead back to it.
const MAX_NESTING: usize = 2;

pub(crate) struct Environment {
    /// `None` for the default one.
    pub name: Option<String>,
    /// Those that are installed, of any chart.
    pub releases: Vec<Release>,
    /// What was read for all of them, and what could not be.
    pub record: Record,
    /// The names of all environments, as far as this one sees them.
    declared: Vec<String>,
}

/// Whether a file is called like a helmfile, or lies in a folder of them.
pub(crate) fn has_its_name(file: &str) -> bool {
    let name = path::file_name(file);
    let is_yaml = [".yaml", ".yml", ".gotmpl"]
        .iter()
        .any(|ending| name.ends_with(ending));
    is_yaml
        && (name.starts_with("helmfile")
            || path::file_name(path::parent(file)).starts_with("helmfile"))
}

/// Whether a file is a helmfile that may install CoreDNS, itself or by one of its bases.
pub(crate) fn bears_on_coredns(catalog: &Catalog, file: &Located) -> bool {
    let has_key = |text: &str, key: &str| {
        text.trim_start_matches('\u{feff}')
            .lines()
            .any(|line| line.starts_with(key))
    };
    let installs_it = |text: &str| has_key(text, "releases:") && may_install_coredns(catalog, text);
    // It is not rendered yet, so any word may be the path of a base.
    let words = file
        .content()
        .split(|next: char| next.is_whitespace() || "[],\"'".contains(next));
    let paths = words.filter(|word| sniff::has_yaml_name(word) && !word.starts_with('/'));
    let mut bases = paths.filter_map(|base| {
        catalog
            .files
            .text(&path::join(path::parent(file.name()), base))
            .ok()
    });
    installs_it(file.content())
        || has_key(file.content(), "helmfiles:")
        || has_key(file.content(), "bases:") && bases.any(|base| installs_it(&base))
}

/// The environments that a helmfile declares, or else the default one.
pub(crate) fn environments(catalog: &Catalog, helmfile: &Located) -> Vec<Environment> {
    let load =
        |name: &str| State::load(catalog, helmfile, name, None).into_environment(MAX_NESTING);
    let default = load(DEFAULT_ENVIRONMENT);
    if default.declared.is_empty() {
        return vec![default];
    }
    default.declared.iter().map(|name| load(name)).collect()
}

/// Whether a text has a release that is named after CoreDNS, or of a chart in the repository that bears on it.
fn may_install_coredns(catalog: &Catalog, text: &str) -> bool {
    text.lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .any(|line| {
            let names_own_chart = || {
                catalog
                    .all()
                    .iter()
                    .any(|chart| chart.may_be_named_in(line))
            };
            line.contains("name:") && line.contains("coredns")
                || line.contains("chart:") && (line.contains("coredns") || names_own_chart())
        })
}
