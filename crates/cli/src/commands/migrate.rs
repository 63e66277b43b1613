use std::collections::BTreeMap;

use coreplan::migrate::{MigrateOptions, Migrated};
use coreplan::text::{Color, printable};
use coreplan::{Error, Files, Project};

use super::Status;
use crate::disk::Disk;
use crate::inputs::{SettingsArgs, portable};
use crate::output::{self, Format};
use crate::write;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders to search, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<String>,
    /// The release to move to: a version, an image reference or PLATFORM@VERSION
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

pub fn run(mut args: Args) -> Result<Status, Error> {
    args.settings.may_edit = true;
    let paths: Vec<String> = args.paths.iter().map(|path| portable(path)).collect();
    let disk = args.settings.disk(&paths, &[]);
    let mut options = MigrateOptions::default();
    options.to = args.to;
    options.from = args.from;
    options.defaults = args.defaults;
    options.preview = !args.write;
    let project = Project::open(disk.clone(), &paths, &args.settings.settings())?;
    let mut migrated = project.migrate(&options)?;
    let status = Status::flagged_if(migrated.is_refused());
    if args.write {
        write::files(&migrated.changes)?;
    }
    if args.format == Format::Json {
        migrated.changes = output::changed_lines(&project, &migrated.changes);
        output::json(&migrated)?;
        return Ok(status);
    }
    output::assumptions(
        migrated
            .configurations
            .iter()
            .flat_map(|migration| &migration.assumptions),
    );
    if migrated.is_refused() {
        output::note(&migrated.to_text(Color::Off));
    } else if args.write {
        output::text(&migrated.to_text(output::color()))?;
    } else if args.diff {
        output::note(&migrated.to_text(Color::Off));
        output::diffs(&project, &migrated.changes)?;
    } else {
        output::note(&migrated.to_text(Color::Off));
        print(&migrated, &disk)?;
    }
    Ok(status)
}

/// Prints the file of each configuration and every other that changes, under its name if there are several.
fn print(migrated: &Migrated, disk: &Disk) -> Result<(), Error> {
    let mut texts = BTreeMap::new();
    for migration in &migrated.configurations {
        texts.insert(
            &migration.file,
            (disk as &dyn Files).text(&migration.file)?.to_string(),
        );
    }
    for change in &migrated.changes {
        texts.insert(&change.file, change.after.clone());
    }
    let mut out = String::new();
    for (file, text) in &texts {
        write::require_exact(disk, file, text)?;
        if texts.len() == 1 {
            out += text;
        } else {
            out += &format!("==> {} <==\n{}\n", printable(file), text.trim_end());
        }
    }
    output::document(&out)
}
