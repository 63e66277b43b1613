use coreplan::check::{Report, Severity};
use coreplan::{Error, Files, Project};

use super::Status;
use super::fix::FixArgs;
use crate::base::Base;
use crate::inputs::{self, SettingsArgs};
use crate::output;
use crate::via::ViaArgs;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders to search, or - for standard input [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Check the configurations of this repository that read any PATH, and print nothing if there are none
    #[arg(long, conflicts_with = "via")]
    affected: bool,
    #[command(flatten)]
    fix: FixArgs,
    /// Report only the findings that the merge base with this branch or commit does not have
    #[arg(long, value_name = "GIT-REF", conflicts_with_all = ["fix", "unsafe_fixes", "diff"])]
    base: Option<String>,
    /// The least severity that gives exit status 1
    #[arg(long, value_name = "SEVERITY", default_value = "warning")]
    fail_on: Level,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    via: ViaArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// SARIF 2.1.0
    Sarif,
    /// GitHub Actions annotations
    Github,
    /// GitLab Code Quality
    Gitlab,
    /// A table, for a job summary or a comment
    Markdown,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Level {
    Error,
    Warning,
    Note,
}

impl From<Level> for Severity {
    fn from(level: Level) -> Self {
        match level {
            Level::Error => Self::Error,
            Level::Warning => Self::Warning,
            Level::Note => Self::Note,
        }
    }
}

pub fn run(mut args: Args) -> Result<Status, Error> {
    args.settings.may_edit = args.fix.is_wanted();
    let (project, paths) = if args.affected {
        let disk = args.settings.disk(&[], &[]);
        let changed = args.paths.iter().map(|path| inputs::portable(path));
        let top = Vec::from_iter((&*disk as &dyn Files).ancestors(".").last());
        (
            Project::affected(
                disk,
                &changed.collect::<Vec<_>>(),
                &args.settings.settings(),
            )?,
            top,
        )
    } else {
        let paths = inputs::or_here(&args.paths);
        (args.via.open(&args.settings, &args.paths, &paths)?, paths)
    };
    let project = inputs::left_to_exit(project);
    if args.affected && project.is_empty() {
        // A program that reads the output still gets a document.
        return if args.format == Format::Text {
            Ok(())
        } else {
            args.print(&Report::default(), &paths)
        }
        .map(|()| Status::Fine);
    }
    if !args.fix.is_wanted() {
        let mut report = project.check()?;
        if let Some(reference) = &args.base {
            report.retain_new(&args.report_at(reference, &paths)?);
        }
        args.print(&report, &paths)?;
        return Ok(args.status(&report));
    }
    if args.fix.diff {
        let format = match args.format {
            Format::Text => output::Format::Text,
            Format::Json => output::Format::Json,
            _ => {
                return Err(Error::new("a diff has no such format")
                    .with_help("with --diff, use text or json"));
            }
        };
        return args.fix.preview(project, format);
    }
    let report = args.fix.apply(project)?;
    args.print(&report, &paths)?;
    Ok(args.status(&report))
}

impl Args {
    /// A base that cannot be checked excuses nothing, so the change that repairs it can still pass.
    fn report_at(&self, reference: &str, paths: &[String]) -> Result<Report, Error> {
        let base = Base::new(reference, paths, &self.settings, self.via.via.as_deref())?;
        let report = base.before().and_then(|project| {
            if project.is_empty() {
                Ok(Report::default())
            } else {
                project.check()
            }
        });
        let warn = |error: &Error| {
            output::remark(
                "assumed",
                &format!("every finding is new; in the base, {error}"),
            )
        };
        Ok(report.inspect_err(warn).unwrap_or_default())
    }

    fn print(&self, report: &Report, paths: &[String]) -> Result<(), Error> {
        if self.format != Format::Json {
            output::assumptions(
                report
                    .configurations
                    .iter()
                    .flat_map(|summary| &summary.assumptions),
            );
        }
        match self.format {
            Format::Text => {
                output::text(&report.to_text(output::color(), &self.query_words(paths)))
            }
            Format::Json => output::json(report),
            Format::Sarif => output::json(&report.to_sarif()),
            Format::Github => output::text(&report.to_github()),
            Format::Gitlab => output::json(&report.to_gitlab()),
            Format::Markdown => output::text(&report.to_markdown()),
        }
    }

    /// The words that give `coreplan query` the same input.
    fn query_words(&self, paths: &[String]) -> Vec<String> {
        match &self.via.via {
            // The command may hold a secret, so it is not repeated.
            Some(_) => [
                vec!["--via".into(), "COMMAND".into()],
                self.settings.query_words(&[]),
            ]
            .concat(),
            None => self.settings.query_words(paths),
        }
    }

    fn status(&self, report: &Report) -> Status {
        Status::flagged_if(report.worst() >= Some(self.fail_on.into()))
    }
}
