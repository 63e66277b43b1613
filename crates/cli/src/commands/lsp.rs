use coreplan::Error;

use super::Status;
use crate::inputs::SettingsArgs;

#[derive(clap::Args)]
pub struct Args {
    /// Some editors add this; there is no other transport
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    settings: SettingsArgs,
}

pub fn run(args: Args) -> Result<Status, Error> {
    crate::lsp::serve(args.settings).map(|was_shut_down| Status::flagged_if(!was_shut_down))
}
