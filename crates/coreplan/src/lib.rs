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

mod assist;
mod chains;
mod change;
mod check;
mod diff;
mod expect;
mod explain;
mod format;
mod list;
mod loaded;
mod location;
mod merge;
mod migrate;
mod project;
mod query;
mod render;
mod rules;
mod search;
mod supported;
mod text;

pub use assist::{Completion, Completions, Highlight, Hover, Position, WordKind};
pub use chains::{Chain, Link, Role};
pub use change::FileChange;
pub use check::{Finding, Fix, Fixed, Label, Report, Safety, Severity, Starts, Summary};
pub use coreplan_carriers::{Error, FileEntry, Files, MemoryFiles, Settings};
pub use diff::{Aside, Cause, ChangeClass, Compared, Diff, DiffOptions, Difference, Witness};
pub use expect::{TestReport, TestResult, Unreached, test};
pub use explain::{
    Example, ExampleFile, ExplainOptions, Explanation, HistoryEntry, OptionHelp, PluginHelp, RuleHelp, explain,
};
pub use format::{FormatOptions, Formatted, Unformatted};
pub use list::{Listed, Listing, Skipped};
pub use location::Location;
pub use merge::{Emit, MergeOptions, Merged};
pub use migrate::{MigrateOptions, Migrated, Migration, MigrationNote};
pub use project::Project;
pub use query::{Action, Answer, Ending, Forwarded, Lookup, Outcome, Question, Step, Walk};
pub use render::{Order, Rendered};
pub use supported::{Supported, supported};
pub use text::{Color, printable};
