use std::path::Path;

use coreplan::Error;
use coreplan::query::Outage;

use super::Status;
use crate::inputs::{self, SettingsArgs, portable};
use crate::output::{self, Format};
use crate::via::{self, ViaArgs};
use crate::write;

#[derive(clap::Args)]
pub struct Args {
    /// Files of tests, folders to search for *coreplan-test.yaml, or a configuration to test [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Also write the results to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<String>,
    /// That upstream fails: it drops (the default), refuses, takes no-tcp, or gives a code such as SERVFAIL
    #[arg(long, value_name = "ADDR[=STATE]")]
    outage: Vec<Outage>,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    via: ViaArgs,
}

pub fn run(args: Args) -> Result<Status, Error> {
    let mut paths: Vec<String> = inputs::or_here(&args.paths)
        .iter()
        .map(|path| portable(path))
        .collect();
    let disk = args.settings.disk(&paths, &[]);
    if let Some(command) = &args.via.via {
        disk.set_stdin(&via::output(command, Path::new("."))?);
        paths.extend(via::stdin());
    }
    let report =
        coreplan::expect::test_during(disk, &paths, &args.settings.settings(), &args.outage)?;
    args.junit
        .iter()
        .try_for_each(|file| write::generated(file, &report.to_junit()))?;
    if args.format == Format::Json {
        output::json(&report)?;
    } else {
        let replies = report.results.iter().flat_map(|result| &result.reply);
        let proofs = report.results.iter().flat_map(|result| &result.proof);
        let of_proofs = proofs.flat_map(|proof| &proof.assumptions);
        output::assumptions(
            replies
                .flat_map(|reply| &reply.assumptions)
                .chain(of_proofs),
        );
        output::text(&report.to_text(output::color()))?;
    }
    Ok(Status::flagged_if(!report.passes()))
}
