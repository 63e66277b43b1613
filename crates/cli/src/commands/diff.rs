use std::sync::Arc;

use coreplan::diff::{ChangeClass, Diff, DiffOptions};
use coreplan::{Error, MemoryFiles, Project, Settings};

use super::Status;
use crate::git::{self, Commit};
use crate::inputs::{self, SettingsArgs};
use crate::output;

#[derive(clap::Args)]
#[command(override_usage = "coreplan diff OLD NEW
       coreplan diff --base GIT-REF [PATH]...
       coreplan diff [PATH]... --to VERSION|PLATFORM@VERSION")]
pub struct Args {
    /// The old and the new file or folder; with --base or --to, those to compare with themselves [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Compare with the last commit that HEAD shares with this one
    #[arg(long, value_name = "GIT-REF", conflicts_with = "to")]
    base: Option<String>,
    /// Compare with the same files on another CoreDNS release, or on a platform's version
    #[arg(long, value_name = "VERSION|PLATFORM@VERSION")]
    to: Option<String>,
    /// Changes to names in this zone are intended, and do not fail
    #[arg(long, value_name = "ZONE", value_delimiter = ',')]
    expect: Vec<String>,
    /// The mildest class that gives exit status 1
    #[arg(
        long,
        value_name = "CLASS",
        default_value = "ttl",
        value_delimiter = ','
    )]
    fail_on: Vec<Class>,
    /// Also give exit status 1 if something could hide a change
    #[arg(long)]
    require_complete: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    settings: SettingsArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Class {
    Never,
    Broken,
    Unverified,
    Unapplied,
    Lost,
    Rerouted,
    Changed,
    Resilience,
    Gained,
    Ttl,
}

impl Class {
    fn of_change(self) -> Option<ChangeClass> {
        Some(match self {
            Self::Never => return None,
            Self::Broken => ChangeClass::Broken,
            Self::Unverified => ChangeClass::Unverified,
            Self::Unapplied => ChangeClass::Unapplied,
            Self::Lost => ChangeClass::Lost,
            Self::Rerouted => ChangeClass::Rerouted,
            Self::Changed => ChangeClass::Changed,
            Self::Resilience => ChangeClass::Resilience,
            Self::Gained => ChangeClass::Gained,
            Self::Ttl => ChangeClass::Ttl,
        })
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub fn run(args: Args) -> Result<Status, Error> {
    let diff = args.compare()?;
    match args.format {
        Format::Json => output::json(&diff)?,
        Format::Markdown => output::text(&diff.to_markdown())?,
        Format::Text => {
            output::assumptions(&diff.assumptions);
            output::text(&diff.to_text(output::color()))?;
        }
    }
    let mildest = args
        .fail_on
        .iter()
        .filter_map(|class| class.of_change())
        .max();
    let is_grave = diff.worst().is_some_and(|worst| Some(worst) <= mildest);
    Ok(Status::flagged_if(
        is_grave || args.require_complete && !diff.complete,
    ))
}

impl Args {
    fn compare(&self) -> Result<Diff, Error> {
        let mut options = DiffOptions::default();
        let mut settings = self.settings.settings();
        options.expect = self.expect.clone();
        if let Some(target) = &self.to {
            return self
                .settings
                .open(&self.settings.or_stock(&self.paths))?
                .diff_to(target, &options);
        }
        options.select = std::mem::take(&mut settings.select);
        let paths = inputs::or_here(&self.paths);
        let disk = self.settings.disk(&paths, &[]);
        let open = |paths: &[String]| {
            Project::open(
                disk.clone(),
                &paths
                    .iter()
                    .map(|path| inputs::portable(path))
                    .collect::<Vec<_>>(),
                &settings,
            )
        };
        let Some(reference) = &self.base else {
            let [old, new] = &self.paths[..] else {
                let help = "name OLD and NEW, or pass --base GIT-REF or --to VERSION";
                return Err(Error::new("there must be two things to compare").with_help(help));
            };
            let before = open(std::slice::from_ref(old))?;
            let after = open(std::slice::from_ref(new))?;
            return inputs::left_to_exit(before).diff(inputs::left_to_exit(after), &options);
        };
        let commit = Arc::new(Commit::merge_base(
            reference,
            &paths,
            disk.clone(),
            &settings,
        )?);
        // A path may be new or deleted, but one that neither side has is a slip.
        for path in &paths {
            if coreplan::Files::read(&*commit, &inputs::portable(path))?.is_none() {
                open(std::slice::from_ref(path))?;
            }
        }
        let sides = [
            git::open_present(commit, &paths, &settings)?,
            git::open_present(disk.clone(), &paths, &settings)?,
        ];
        let nothing = || Project::open(Arc::new(MemoryFiles::default()), &[], &Settings::default());
        let [before, after] = sides.map(|side| side.map_or_else(nothing, Ok));
        before?.diff(&after?, &options)
    }
}
