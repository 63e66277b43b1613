//! One module for each command.

mod check;
mod completions;
mod diff;
mod explain;
mod filter;
mod fmt;
mod init;
mod list;
mod lsp;
mod man;
mod merge;
mod migrate;
mod query;
mod render;
mod test;

use coreplan::Error;

#[derive(clap::Subcommand)]
pub enum Command {
    Check(check::Args),
    Query(query::Args),
    Merge(merge::Args),
    Migrate(migrate::Args),
    Diff(diff::Args),
    List(list::Args),
    Init(init::Args),
    Test(test::Args),
    Render(render::Args),
    Fmt(fmt::Args),
    Explain(explain::Args),
    Lsp(lsp::Args),
    Filter(filter::Args),
    Completions(completions::Args),
    Man(man::Args),
}

pub enum Status {
    Fine,
    /// Findings, changes or failed expectations.
    Flagged,
}

impl Status {
    pub fn flagged_if(is_flagged: bool) -> Self {
        if is_flagged { Self::Flagged } else { Self::Fine }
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
