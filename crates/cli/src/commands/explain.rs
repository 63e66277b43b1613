//! `coreplan explain` describes a rule or a plugin.

use coreplan::Error;
use coreplan::explain::{ExplainOptions, explain};

use super::Status;
use crate::output::{self, Format};

#[derive(clap::Args)]
pub struct Args {
    /// With none, lists them all
    #[arg(value_name = "RULE|PLUGIN")]
    name: Option<String>,
    /// The CoreDNS release whose options and execution order are shown [default: the newest]
    #[arg(long, value_name = "VERSION")]
    coredns: Option<String>,
    #[arg(long, default_value = "text")]
    format: Format,
}

pub fn run(args: Args) -> Result<Status, Error> {
    let mut options = ExplainOptions::default();
    options.coredns = args.coredns;
    let explanation = explain(args.name.as_deref(), &options)?;
    output::assumptions(&options.assumption());
    match args.format {
        Format::Text => output::text(&explanation.to_text(output::color()))?,
        Format::Json => output::json(&explanation)?,
    }
    Ok(Status::Fine)
}
