//! See what a Corefile will do before you apply it.
//!
//! Open a [`Project`] on some [`Files`], and call the method for the job. Results serialise to the JSON that the
//! command line prints. Nothing here touches the disk, the clock or the network.
//!
//! ```
//! use std::sync::Arc;
//! use coreplan::{MemoryFiles, Project, Question, Settings};
//!
//! let files = MemoryFiles::from_iter([("Corefile", ". {\n hosts {\n 10.0.0.9 nas.lan\n }\n}")]);
//! let project = Project::open(Arc::new(files), &["Corefile".into()], &Settings::default())?;
//! assert_eq!(project.query(&Question::new("nas.lan", "A"))?.answer, ["nas.lan. 3600 IN A 10.0.0.9"]);
//! # Ok::<(), coreplan::Error>(())
//! ```
#![warn(missing_docs)]

pub mod assist;
pub mod chains;
pub mod change;
pub mod check;
pub mod diff;
pub mod expect;
pub mod explain;
pub mod fix;
pub mod format;
pub mod list;
mod markdown;
pub mod merge;
pub mod migrate;
pub mod needs;
pub mod preview;
pub mod query;
pub mod render;
pub mod replay;
pub mod supported;
pub mod text;
pub mod traffic;

mod project;
mod rewrite;

pub use coreplan_analysis::{Location, Question};
pub use coreplan_sources::{
    Abridged, Abridger, Error, ErrorKind, FileEntry, Files, MemoryFiles, PluginEffect,
    PluginSettings, PluginZones, Settings,
};
pub use coreplan_syntax::path;
pub use project::Project;
