//! Tells what one file is, by its content.
#![warn(missing_docs)]

use std::sync::Arc;

use coreplan_coredns::plugins;
use coreplan_coredns::world::Cluster;
use serde::Serialize;

use super::input::{self, Input};
use crate::document::Node;
use crate::error::Error;
use crate::files::{Files, Wanted};
use crate::library::Library;
use crate::settings::Settings;
use crate::sniff;

/// What a file is to coreplan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FileKind {
    /// A Corefile, a file that carries one, or a manifest that is applied with one. A project can name it.
    Configuration,
    /// Plugins' lines outside any server block, as in an overlay or an imported file.
    Fragment,
    /// Services, Pods and the other objects that the setting `cluster` takes.
    Cluster,
    /// Anything else, such as a zone file, a hosts file or an empty file.
    Other,
}

/// What `file` is. It is an error if the file is YAML, JSON or Terraform that cannot be parsed.
pub fn file_kind(
    files: &Arc<dyn Files>,
    file: &str,
    settings: &Settings,
) -> Result<FileKind, Error> {
    let library = Library::new(files.clone());
    let wanted = Wanted {
        file: file.into(),
        is_named: true,
        is_claimed: false,
    };
    let objects = match input::read(&library, &wanted, settings)? {
        Input::Corefile(text) if is_fragment(file, text.content()) => {
            return Ok(FileKind::Fragment);
        }
        Input::Corefile(_) | Input::Unread(_) => return Ok(FileKind::Configuration),
        Input::Companion | Input::Skipped(_) => return Ok(FileKind::Other),
        Input::Objects(objects) => objects,
    };
    let kinds: Vec<&str> = objects
        .iter()
        .map(Node::kind)
        .filter(|kind| !kind.is_empty())
        .collect();
    if !kinds.is_empty() && kinds.iter().all(|kind| Cluster::watches(kind)) {
        return Ok(FileKind::Cluster);
    }
    // Values for a chart have no mark by which to know them, so only reading them tells.
    let holds_configuration = || {
        super::discover(files, &[file.into()], settings)
            .map(|found| !found.configurations.is_empty() || !found.unread.is_empty())
    };
    if !kinds.is_empty() || holds_configuration()? {
        Ok(FileKind::Configuration)
    } else {
        Ok(FileKind::Other)
    }
}

/// Whether its first word is a plugin, where a Corefile has a zone or an import.
fn is_fragment(file: &str, text: &str) -> bool {
    let first_word = sniff::first_code_line(text).split_whitespace().next();
    let is_plugin =
        |word: &str| word != "import" && plugins::find(word.trim_start_matches('-')).is_some();
    !sniff::has_corefile_name(file) && first_word.is_some_and(is_plugin)
}
