use coreplan::{Error, Files, Project, Report, Safety, Severity};

use super::Status;
use crate::inputs::{self, SettingsArgs};
use crate::output::{self, Format};
use crate::write;

/// Will it start, and will it do what was meant?
#[derive(clap::Args)]
pub struct Args {
    /// Files, folders to search, or - for standard input [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Check the configurations of this repository that read any PATH, and print nothing if there are none
    #[arg(long)]
    affected: bool,
    /// Apply the fixes that change no answer
    #[arg(long)]
    fix: bool,
    /// Also apply the fixes that change answers
    #[arg(long)]
    unsafe_fixes: bool,
    /// Show the fixes as a diff, and write nothing
    #[arg(long)]
    diff: bool,
    /// The least severity that gives exit status 1
    #[arg(long, value_name = "SEVERITY", default_value = "warning")]
    fail_on: Level,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    settings: SettingsArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Level {
    Error,
    Warning,
    Note,
}

pub fn run(args: Args) -> Result<Status, Error> {
    let (project, paths) = if args.affected {
        let (disk, changed) = (args.settings.disk(&[], &[]), args.paths.iter().map(|path| inputs::portable(path)));
        let top = Vec::from_iter((&*disk as &dyn Files).ancestors(".").last());
        (Project::affected(disk, &changed.collect::<Vec<_>>(), &args.settings.settings())?, top)
    } else {
        let paths = inputs::or_here(&args.paths);
        (args.settings.open(&paths)?, paths)
    };
    if args.affected && project.is_empty() {
        // A program that reads the output still gets a document.
        return if args.format == Format::Text { Ok(()) } else { args.print(&Report::default(), &paths) }
            .map(|()| Status::Fine);
    }
    if !(args.fix || args.unsafe_fixes || args.diff) {
        let report = project.check()?;
        args.print(&report, &paths)?;
        return Ok(args.status(&report));
    }
    let fixed = project.fix(if args.unsafe_fixes { Safety::Unsafe } else { Safety::Safe })?;
    if args.diff {
        match args.format {
            Format::Text => output::diffs(&fixed.changes)?,
            Format::Json => output::json(&fixed)?,
        }
        return Ok(Status::flagged_if(!fixed.changes.is_empty()));
    }
    write::files(&fixed.changes)?;
    for finding in &fixed.fixed {
        let title = finding.fix.as_ref().map_or("", |fix| &fix.title);
        output::remark("fixed", &format!("{} [{}]: {title}", finding.location, finding.rule));
    }
    args.print(&fixed.report, &paths)?;
    Ok(args.status(&fixed.report))
}

impl Args {
    fn print(&self, report: &Report, paths: &[String]) -> Result<(), Error> {
        if self.format == Format::Json {
            return output::json(report);
        }
        output::assumptions(report.configurations.iter().flat_map(|it| &it.assumptions));
        output::text(&report.to_text(output::color(), &self.settings.query_words(paths)))
    }

    fn status(&self, report: &Report) -> Status {
        let least = match self.fail_on {
            Level::Error => Severity::Error,
            Level::Warning => Severity::Warning,
            Level::Note => Severity::Note,
        };
        Status::flagged_if(report.worst() >= Some(least))
    }
}
