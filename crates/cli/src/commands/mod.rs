//! One module for each command.

mod check;
mod completions;
mod diff;
mod explain;
mod filter;
mod fix;
mod fmt;
mod init;
mod list;
mod lsp;
mod man;
mod merge;
mod migrate;
mod query;
mod render;
mod replay;
mod test;

use coreplan::Error;

pub use filter::report_usage;

// Only the command that runs has its flags built.
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Will it start, and will it do what was meant?
    Check(check::Args),
    /// The reply to a query, and its way through the plugins
    Query(query::Args),
    /// Lay overlays, which are Corefile fragments, over a configuration
    Merge(merge::Args),
    /// Rewrite for another release of CoreDNS, newer or older
    Migrate(migrate::Args),
    /// Which queries change their answer?
    Diff(diff::Args),
    /// Where logged queries go, and whether the server that logged them agrees
    Replay(replay::Args),
    /// The configurations found, and the files skipped with why
    List(list::Args),
    /// Write a coreplan.toml here, from the configurations found and the settings given
    Init(init::Args),
    /// Run the expectations that are kept beside the configuration
    Test(test::Args),
    /// The effective Corefile, with imports and variables expanded
    Render(render::Args),
    /// Tidy indentation and spacing, in place
    Fmt(fmt::Args),
    /// What a rule means; a plugin's options and history by release
    Explain(explain::Args),
    /// A language server, on standard input and output
    Lsp(lsp::Args),
    /// Merge overlays into rendered manifests and check them: a Kustomize function and a Helm post-renderer
    ///
    /// Reads manifests or a KRM ResourceList on standard input, and prints all of them if the check passes.
    Filter(filter::Args),
    /// Print the script that completes commands and flags in a shell
    Completions(completions::Args),
    /// Write the man pages: coreplan.1, and one for each command
    Man(man::Args),
}

pub enum Status {
    Fine,
    /// Findings, changes or failed expectations.
    Flagged,
}

impl Status {
    pub fn flagged_if(is_flagged: bool) -> Self {
        if is_flagged {
            Self::Flagged
        } else {
            Self::Fine
        }
    }
}

impl Command {
    pub fn run(self) -> Result<Status, Error> {
        match self {
            Self::Check(args) => check::run(args),
            Self::Query(args) => query::run(args),
            Self::Merge(args) => merge::run(args),
            Self::Migrate(args) => migrate::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Replay(args) => replay::run(args),
            Self::List(args) => list::run(args),
            Self::Init(args) => init::run(args),
            Self::Test(args) => test::run(args),
            Self::Render(args) => render::run(args),
            Self::Fmt(args) => fmt::run(args),
            Self::Explain(args) => explain::run(args),
            Self::Lsp(args) => lsp::run(args),
            Self::Filter(args) => filter::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
        }
    }
}
