use std::path::Path;
use std::sync::Arc;

use coreplan::diff::{ChangeClass, Diff, DiffOptions};
use coreplan::query::Outage;
use coreplan::traffic::Traffic;
use coreplan::{Error, Project};

use super::Status;
use crate::base::Base;
use crate::inputs::{self, SettingsArgs};
use crate::via::{self, ViaArgs};
use crate::{logs, output};

#[derive(clap::Args)]
#[command(override_usage = "coreplan diff OLD NEW
       coreplan diff --base GIT-REF [PATH]...
       coreplan diff PLAN.json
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
    /// The CoreDNS release of OLD, if it is not that of NEW
    #[arg(long, value_name = "VERSION", conflicts_with_all = ["to", "base"])]
    from: Option<String>,
    /// Changes to names in this zone or /PATTERN/, or unverified and unapplied edits in this file, do not fail
    #[arg(long, value_name = "ZONE|PATH")]
    expect: Vec<String>,
    /// The mildest class that gives exit status 1
    #[arg(
        long,
        value_name = "CLASS",
        default_value = "ttl",
        value_delimiter = ','
    )]
    fail_on: Vec<Class>,
    /// Compare while that upstream fails: it drops (the default), refuses, takes no-tcp, or gives a code such as SERVFAIL
    #[arg(long, value_name = "ADDR[=STATE]")]
    outage: Vec<Outage>,
    /// Count the queries of this log of the `log` plugin, or of - , that each change affects; repeatable
    #[arg(long, value_name = "LOG")]
    traffic: Vec<String>,
    /// Also give exit status 1 if something could hide a change
    #[arg(long)]
    require_complete: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    via: ViaArgs,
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
    let mildest = args
        .fail_on
        .iter()
        .filter_map(|class| class.of_change())
        .max();
    let is_grave = diff.worst().is_some_and(|worst| Some(worst) <= mildest);
    // Only `--base` reads trailers.
    let failing = if args.base.is_some() { mildest } else { None };
    match args.format {
        Format::Json => output::json(&diff)?,
        Format::Markdown => {
            output::text(&diff.to_markdown())?;
            output::text(
                &failing
                    .map(|class| diff.trailers_to_markdown(class))
                    .unwrap_or_default(),
            )?;
        }
        Format::Text => {
            output::assumptions(&diff.assumptions);
            output::text(&diff.to_text(output::color()))?;
            output::text(
                &failing
                    .map(|class| diff.trailers_to_text(class))
                    .unwrap_or_default(),
            )?;
        }
    }
    Ok(Status::flagged_if(
        is_grave || args.require_complete && !diff.complete,
    ))
}

impl Args {
    fn compare(&self) -> Result<Diff, Error> {
        logs::refuse_shared_input(&self.traffic, &self.paths)?;
        let mut options = DiffOptions::default();
        options.expect = self
            .expect
            .iter()
            .flat_map(|list| inputs::declarations(list))
            .collect();
        if let Some(target) = &self.to {
            let project = self.via.open(
                &self.settings,
                &self.paths,
                &self.settings.or_stock(&self.paths),
            )?;
            options.traffic = self.read_traffic(&[&project])?;
            return project.during(&self.outage).diff_to(target, &options);
        }
        if let ([_plan], None, None) = (&self.paths[..], &self.base, &self.from) {
            let plan = self.via.open(&self.settings, &self.paths, &self.paths)?;
            options.traffic = self.read_traffic(&[&plan])?;
            return plan.during(&self.outage).diff_plan(&options);
        }
        options.select = self.settings.settings().select;
        let [before, after] = match &self.base {
            Some(reference) => self.since(reference, &mut options)?,
            None => self.named()?,
        };
        let [before, after] = [before, after].map(|project| project.during(&self.outage));
        options.traffic = self.read_traffic(&[&before, &after])?;
        inputs::left_to_exit(before).diff(inputs::left_to_exit(after), &options)
    }

    fn read_traffic(&self, projects: &[&Project]) -> Result<Option<Arc<Traffic>>, Error> {
        if self.traffic.is_empty() {
            return Ok(None);
        }
        Ok(Some(Arc::new(logs::read(&self.traffic, projects)?)))
    }

    /// The merge base and the present files. What git knows about the change is added to `options`.
    fn since(&self, reference: &str, options: &mut DiffOptions) -> Result<[Project; 2], Error> {
        if self.via.via.is_some() {
            via::refuse_paths(&self.paths)?;
        }
        let paths = inputs::or_here(&self.paths);
        let base = Base::new(reference, &paths, &self.settings, self.via.via.as_deref())?;
        options.declared = base.commit.declared()?;
        options.unavailable = base.commit.unavailable(&paths);
        base.versions()
    }

    /// OLD and NEW. With `--via`, they are the folders in which the command runs.
    fn named(&self) -> Result<[Project; 2], Error> {
        let [old, new] = &self.paths[..] else {
            let help = "name OLD and NEW, or pass --base GIT-REF or --to VERSION";
            return Err(Error::new("there must be two things to compare").with_help(help));
        };
        let mut settings = self.settings.settings();
        settings.select.clear();
        let disk = self.settings.disk(&self.paths, &[]);
        let input = |path: &str| match &self.via.via {
            Some(command) => via::disk(command, Path::new(path), &self.settings)
                .map(|disk| (disk, via::stdin().to_vec())),
            None => Ok((disk.clone(), vec![inputs::portable(path)])),
        };
        let mut old_settings = settings.clone();
        old_settings.coredns = self.from.clone().or(old_settings.coredns);
        let (files, paths) = input(old)?;
        let before = Project::open(files, &paths, &old_settings)?;
        let (files, paths) = input(new)?;
        let after = before.open_version(files, &paths, &settings)?;
        Ok([before, after])
    }
}
