use clap::CommandFactory;
use coreplan::Error;

use super::Status;
use crate::{Cli, output};

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<Status, Error> {
    // The generator panics if it cannot write, as on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "coreplan", &mut script);
    output::document(&String::from_utf8_lossy(&script))?;
    Ok(Status::Fine)
}
