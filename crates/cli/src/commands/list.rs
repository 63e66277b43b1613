use coreplan::Error;

use super::Status;
use crate::inputs::{self, SettingsArgs};
use crate::output::{self, Format};
use crate::via::ViaArgs;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders to search, or - for standard input [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    via: ViaArgs,
}

pub fn run(args: Args) -> Result<Status, Error> {
    let listing = args
        .via
        .open(&args.settings, &args.paths, &inputs::or_here(&args.paths))?
        .list();
    match args.format {
        Format::Text => output::text(&listing.to_text(output::color()))?,
        Format::Json => output::json(&listing)?,
    }
    if listing.configurations.is_empty() {
        return Err(Error::new("no CoreDNS configuration was found"));
    }
    Ok(Status::Fine)
}
