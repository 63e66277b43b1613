use std::collections::BTreeMap;

use coreplan::migrate::{MigrateOptions, Migrated};
use coreplan::text::{Color, printable};
use coreplan::{Error, Files, Project};

use super::Status;
use crate::inputs::{SettingsArgs, portable};
use crate::output::{self, Format};
use crate::write;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders to search, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<String>,
    /// The release to move to: a version or an image reference
    #[arg(long, value_name = "VERSION")]
    to: String,
    /// The release that runs now [default: from the input, the platform, or the newest on which it starts]
    #[arg(long, value_name = "VERSION", conflicts_with = "coredns")]
    from: Option<String>,
    /// Also add the newer stock settings: ready, lameduck and max_concurrent
    #[arg(long)]
    defaults: bool,
    /// Change the files instead of printing
    #[arg(long, conflicts_with = "diff")]
    write: bool,
    /// Print the changes as a diff
    #[arg(long)]
    diff: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    settings: SettingsArgs,
}

pub fn run(args: Args) -> Result<Status, Error> {
    let paths: Vec<String> = args.paths.iter().map(|path| portable(path)).collect();
    let disk = args.settings.disk(&paths, &[]);
    let mut options = MigrateOptions::default();
    (options.to, options.from, options.defaults) = (args.to, args.from, args.defaults);
    let project = Project::open(disk.clone(), &paths, &args.settings.settings())?;
    let mut migrated = project.migrate(&options)?;
    if args.write {
        write::files(&migrated.changes)?;
    }
    if args.format == Format::Json {
        if args.diff {
            let mask = project.masker(&migrated.changes);
            output::mask(&mut migrated.changes, mask);
        }
        return output::json(&migrated).map(|()| Status::flagged_if(migrated.is_refused()));
    }
    output::assumptions(
        migrated
            .configurations
            .iter()
            .flat_map(|migration| &migration.assumptions),
    );
    if args.write && !migrated.is_refused() {
        return output::text(&migrated.to_text(output::color())).map(|()| Status::Fine);
    }
    output::note(&migrated.to_text(Color::Off));
    match () {
        () if migrated.is_refused() => return Ok(Status::Flagged),
        () if args.diff => output::diffs(&migrated.changes, project.masker(&migrated.changes))?,
        () => print(&migrated, &*disk)?,
    }
    Ok(Status::Fine)
}

/// The file of each configuration and every other that changes, under its name if there are several.
fn print(migrated: &Migrated, disk: &dyn Files) -> Result<(), Error> {
    let mut texts = BTreeMap::new();
    for file in migrated
        .configurations
        .iter()
        .map(|migration| &migration.file)
    {
        texts.insert(file, disk.text(file)?.to_string());
    }
    texts.extend(
        migrated
            .changes
            .iter()
            .map(|change| (&change.file, change.after.clone())),
    );
    texts.iter().try_for_each(|(file, text)| match texts.len() {
        1 => output::document(text),
        _ => output::document(&format!(
            "==> {} <==\n{}\n",
            printable(file),
            text.trim_end()
        )),
    })
}
