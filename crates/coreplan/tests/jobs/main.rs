//! Each job, through the public API.

mod advice;
mod assist;
mod block_lists;
mod chains;
mod check;
mod diff;
mod dumps;
mod explain;
mod fleets;
mod format;
mod gate;
mod generate;
mod layers;
mod merge;
mod migrate;
mod needs;
mod platforms;
mod pods;
mod proofs;
mod replay;
mod rules;
mod traffic;
mod unrecorded;

use std::sync::Arc;

use coreplan::{MemoryFiles, Project, Settings};

/// A project of the first file, with the others beside it.
fn open(files: &[(&str, &str)], settings: serde_json::Value) -> Project {
    let settings: Settings = serde_json::from_value(settings).unwrap();
    let paths: Vec<String> = files
        .iter()
        .take(1)
        .map(|(path, _)| path.to_string())
        .collect();
    Project::open(
        Arc::new(MemoryFiles::from_iter(files.iter().copied())),
        &paths,
        &settings,
    )
    .unwrap()
}
