use coreplan::Error;

use super::Status;
use crate::inputs::SettingsArgs;
use crate::logs;
use crate::output::{self, Format};
use crate::via::ViaArgs;

#[derive(clap::Args)]
pub struct Args {
    /// What the `log` plugin wrote, as plain text or gzip, or - for standard input
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<String>,
    /// A file, a folder to search, or - for standard input; repeatable [default: .]
    #[arg(short = 'f', long = "file", value_name = "PATH")]
    paths: Vec<String>,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    via: ViaArgs,
}

pub fn run(args: Args) -> Result<Status, Error> {
    logs::refuse_shared_input(&args.logs, &args.paths)?;
    let paths = args.settings.or_stock(&args.paths);
    let project = args.via.open(&args.settings, &args.paths, &paths)?;
    let traffic = logs::read(&args.logs, &[&project])?;
    let replay = project.replay(&traffic)?;
    match args.format {
        Format::Json => output::json(&replay)?,
        Format::Text => {
            output::assumptions(&replay.assumptions);
            output::text(&replay.to_text(output::color()))?;
        }
    }
    Ok(Status::flagged_if(!replay.disagreements.is_empty()))
}
