use coreplan::check::Severity;
use coreplan::merge::{Emit, MergeOptions};
use coreplan::text::{Color, printable};
use coreplan::{Error, Files, Project};

use super::Status;
use super::check::Level;
use crate::inputs::{SettingsArgs, portable};
use crate::krm::Generator;
use crate::{output, write};

#[derive(clap::Args)]
pub struct Args {
    /// A Corefile fragment or a coredns-custom ConfigMap; repeatable, and later ones win
    #[arg(long = "overlay", value_name = "FILE")]
    overlays: Vec<String>,
    /// Be a Kustomize generator of this form of ConfigMap
    #[arg(long, value_name = "FORM")]
    emit: Option<Form>,
    /// With --emit, the file that the overlays are laid over [default: the stock of --platform]
    #[arg(requires = "emit")]
    base: Option<String>,
    /// The least severity that stops the build
    #[arg(long, value_name = "SEVERITY", default_value = "warning")]
    fail_on: Level,
    /// Also write findings and errors to this file, since Helm 4 hides standard error
    #[arg(long, value_name = "FILE")]
    report: Option<String>,
    #[command(flatten)]
    settings: SettingsArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    /// The whole Corefile, with a hash after the map's name
    Configmap,
    /// Keys that have the overlay's effect on the platform
    CorednsCustom,
}

pub fn run(mut args: Args) -> Result<Status, Error> {
    args.settings.may_edit = true;
    let mut log = String::new();
    let passed = args.filter(&mut log);
    output::note(&log);
    if let Some(file) = &args.report {
        let error = passed
            .as_ref()
            .err()
            .map(|error| format!("error: {}\n", printable(&error.to_string())));
        write::generated(file, &(log + &error.unwrap_or_default()))?;
    }
    let Some(manifests) = passed? else {
        return Ok(Status::Flagged);
    };
    output::document(&manifests)?;
    Ok(Status::Fine)
}

/// Puts a mistake in the arguments into the file of `--report`, which is all that a user of Helm 4 can read.
pub fn report_usage(error: &clap::Error) {
    let words: Vec<String> = std::env::args_os()
        .map(|word| word.to_string_lossy().into())
        .collect();
    let report = words
        .iter()
        .enumerate()
        .find_map(|(at, word)| match word.as_str() {
            "--report" => words
                .get(at + 1)
                .map(String::as_str)
                .filter(|file| !file.starts_with('-')),
            word => word.strip_prefix("--report="),
        });
    if let Some(file) = report
        && error.use_stderr()
        && words[1] == "filter"
    {
        write::generated(file, &error.to_string()).unwrap_or_else(|error| output::error(&error));
    }
}

impl Args {
    /// The manifests to pass on, unless a finding stops them.
    fn filter(&self, log: &mut String) -> Result<Option<String>, Error> {
        let disk = self.settings.disk(&[], &[]);
        let input = (&*disk as &dyn Files).manifests("-")?;
        write::require_exact(&disk, "-", &input)?;
        let manifests = match self.emit {
            Some(form) => self.generate(form, &input, log)?,
            None if self.overlays.is_empty() => input.to_string(),
            None => self.merge(&self.open(&["-".into()], &input)?, None, log)?,
        };
        let project = self.open(&["-".into()], &manifests)?;
        if project.is_empty() {
            return Ok(Some(manifests));
        }
        let report = project.check()?;
        let least = Severity::from(self.fail_on);
        if report.worst() >= Some(least.min(Severity::Warning)) {
            *log += &report.to_text(Color::Off, &self.settings.query_words(&["-".into()]));
        }
        if report.worst() >= Some(least) {
            return Ok(None);
        }
        Ok(Some(manifests))
    }

    fn generate(&self, form: Form, input: &str, log: &mut String) -> Result<String, Error> {
        let generator = Generator::read(input)?;
        let project = self.open(&Vec::from_iter(self.base.as_deref().map(portable)), input)?;
        if self.base.is_none() && project.is_empty() {
            let help = "name a base file after --emit, or pass --platform";
            return Err(Error::new("there is nothing to lay the overlays over").with_help(help));
        }
        match form {
            Form::Configmap => {
                generator.hashed(&self.merge(&project, Some(Emit::Configmap), log)?)
            }
            Form::CorednsCustom => {
                generator.fixed(&self.merge(&project, Some(Emit::CorednsCustom), log)?)
            }
        }
    }

    fn open(&self, paths: &[String], stdin: &str) -> Result<Project, Error> {
        let disk = self.settings.disk(paths, &self.overlays);
        disk.set_stdin(&stdin.into());
        Project::open(disk, paths, &self.settings.settings())
    }

    fn merge(
        &self,
        project: &Project,
        emit: Option<Emit>,
        log: &mut String,
    ) -> Result<String, Error> {
        let mut options = MergeOptions::default();
        options.overlays = self.overlays.iter().map(|path| portable(path)).collect();
        options.emit = emit;
        let merged = project.merge(&options)?;
        log.extend(
            merged
                .warnings
                .iter()
                .map(|warning| format!("warning: {}\n", printable(warning))),
        );
        let is_elsewhere = merged.changes.iter().any(|change| change.file != "-");
        match merged.text {
            Some(text) if !is_elsewhere => Ok(text),
            _ => Err(
                Error::new("the overlays change a file that is not among the manifests")
                    .with_help("put the files that the Corefile imports in its ConfigMap")
                    .refusal(),
            ),
        }
    }
}
