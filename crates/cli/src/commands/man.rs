//! `coreplan man` writes the man pages.

use clap::CommandFactory;
use coreplan::Error;

use super::Status;
use crate::Cli;

#[derive(clap::Args)]
pub struct Args {
    /// Where to put them, such as ~/.local/share/man/man1
    folder: String,
}

pub fn run(Args { folder }: Args) -> Result<Status, Error> {
    std::fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
        .map_err(|error| Error::new(format!("cannot write to {folder}: {error}")))?;
    Ok(Status::Fine)
}
