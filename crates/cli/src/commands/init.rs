//! `coreplan init` writes a first `coreplan.toml`.

use std::path::Path;

use coreplan::Error;

use super::Status;
use crate::inputs::{self, SettingsArgs};
use crate::output::{self, Format};
use crate::write;

const FILE: &str = "coreplan.toml";

#[derive(clap::Args)]
pub struct Args {
    /// Files, or folders to search [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    settings: SettingsArgs,
}

pub fn run(args: Args) -> Result<Status, Error> {
    if Path::new(FILE).symlink_metadata().is_ok() {
        return Err(
            Error::new(format!("{FILE} exists already")).with_help("edit it, or remove it first")
        );
    }
    if args.paths.iter().any(|path| path == "-") {
        return Err(Error::new(format!("{FILE} cannot name standard input"))
            .with_help("name files or folders"));
    }
    let content = args.settings.open(&inputs::or_here(&args.paths))?.init()?;
    write::new_file(FILE, &content)?;
    match args.format {
        Format::Text => output::text(&format!("wrote {FILE}\n"))?,
        Format::Json => output::json(&serde_json::json!({ "file": FILE, "content": content }))?,
    }
    Ok(Status::Fine)
}
