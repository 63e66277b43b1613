//! The command line: the only crate that touches the disk, the environment, git or threads.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod base;
mod commands;
mod decode;
mod disk;
mod git;
mod inputs;
mod krm;
mod logs;
mod lsp;
mod output;
mod progress;
mod search;
mod via;
mod write;

use std::process::ExitCode;

use clap::Parser;

/// See what a CoreDNS Corefile will do before you apply it.
#[derive(Parser)]
#[command(name = "coreplan", version, max_term_width = 110)]
#[command(
    after_help = "Exit status: 0 fine; 1 findings, changes or a refusal; 2 the job could not be done."
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let cli = Cli::try_parse()
        .inspect_err(commands::report_usage)
        .unwrap_or_else(|error| error.exit());
    match cli.command.run() {
        Ok(commands::Status::Fine) => ExitCode::SUCCESS,
        Ok(commands::Status::Flagged) => ExitCode::from(1),
        Err(error) => {
            output::error(&error);
            ExitCode::from(if error.is_refusal() { 1 } else { 2 })
        }
    }
}
