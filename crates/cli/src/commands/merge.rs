use coreplan::merge::{Emit, MergeOptions, Merged};
use coreplan::{Error, Project};

use super::Status;
use crate::inputs::{SettingsArgs, portable};
use crate::output::{self, Format};
use crate::write;

#[derive(clap::Args)]
pub struct Args {
    /// A file, a folder, or - for standard input; several if they share files [default: the stock of --platform]
    #[arg(value_name = "BASE", required_unless_present = "platform")]
    bases: Vec<String>,
    /// A Corefile fragment or a coredns-custom ConfigMap; repeatable, and later ones win
    #[arg(long = "overlay", value_name = "FILE", required = true)]
    overlays: Vec<String>,
    /// Take the overlays out again, or refuse if that cannot restore the base
    #[arg(long)]
    remove: bool,
    /// Refuse unless the overlays only add server blocks, for zones that nothing serves yet
    #[arg(long, conflicts_with = "remove")]
    only_new: bool,
    /// The form of the result [default: that of the base]
    #[arg(long, value_name = "FORM")]
    emit: Option<Form>,
    /// Change the base's own files instead of printing
    #[arg(long, requires = "bases", conflicts_with_all = ["emit", "output", "check", "diff"])]
    write: bool,
    /// Write the result to this file instead of printing
    #[arg(short, long, value_name = "FILE")]
    output: Option<String>,
    /// Exit 1 if the base, or the file of --output, is not as the merge would leave it
    #[arg(long)]
    check: bool,
    /// Show what would change in the base, or in the file of --output
    #[arg(long)]
    diff: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    settings: SettingsArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    Corefile,
    Configmap,
    /// A merge patch, for kubectl or Kustomize
    Patch,
    /// The EKS add-on's configuration values
    Eks,
    /// Keys that have the overlay's effect on the platform
    CorednsCustom,
}

impl From<Form> for Emit {
    fn from(form: Form) -> Self {
        match form {
            Form::Corefile => Self::Corefile,
            Form::Configmap => Self::Configmap,
            Form::Patch => Self::Patch,
            Form::Eks => Self::Eks,
            Form::CorednsCustom => Self::CorednsCustom,
        }
    }
}

pub fn run(mut args: Args) -> Result<Status, Error> {
    args.settings.may_edit = true;
    let paths: Vec<String> = args.bases.iter().map(|base| portable(base)).collect();
    let options = args.options(&paths)?;
    let inputs = [&paths[..], &options.overlays].concat();
    if inputs.iter().filter(|path| *path == "-").count() > 1 {
        return Err(
            Error::new("standard input can be only one of the base and the overlays")
                .with_help("put the others in files"),
        );
    }
    let others = [&options.overlays[..], options.output.as_slice()].concat();
    let disk = args.settings.disk(&paths, &others);
    let project = Project::open(disk.clone(), &paths, &args.settings.settings())?;
    let mut merged = project.merge(&options)?;
    output::assumptions(&merged.assumptions);
    for warning in &merged.warnings {
        output::remark("warning", warning);
    }

    let action = args.action();
    if matches!(action, Action::Print | Action::Write) {
        let files = merged.changes.iter().map(|change| &change.file);
        let homes = project
            .list()
            .configurations
            .into_iter()
            .map(|configuration| configuration.location.file);
        let made: String = merged
            .text
            .iter()
            .chain(merged.changes.iter().map(|change| &change.after))
            .cloned()
            .collect();
        for file in inputs.iter().chain(files).cloned().chain(homes) {
            write::require_exact(&disk, &file, &made)?;
        }
    }
    if action == Action::Write {
        write::files(&merged.changes)?;
        if let Some(way) = &merged.lasting_way {
            output::remark("warning", way);
        }
    }
    let status = Status::flagged_if(args.check && !merged.changes.is_empty());
    if args.format == Format::Json {
        merged.changes = output::changed_lines(&project, &merged.changes);
        if action != Action::Print {
            merged.text = None;
        }
        output::json(&merged)?;
        return Ok(status);
    }
    match action {
        Action::Print => output::document(document(&merged)?)?,
        Action::Diff => output::diffs(&project, &merged.changes)?,
        Action::Check => output::files("would change", &merged.changes),
        Action::Write if merged.changes.is_empty() => {
            output::remark("unchanged", "there is nothing to write")
        }
        Action::Write => output::files("wrote", &merged.changes),
    }
    Ok(status)
}

/// What is done with the result.
#[derive(Clone, Copy, PartialEq)]
enum Action {
    Print,
    Diff,
    Check,
    Write,
}

fn document(merged: &Merged) -> Result<&str, Error> {
    merged.text.as_deref().ok_or_else(|| {
        Error::new("the merge changes several files").with_help("pass --write or --diff")
    })
}

impl Args {
    fn action(&self) -> Action {
        if self.diff {
            Action::Diff
        } else if self.check {
            Action::Check
        } else if self.write || self.output.is_some() {
            Action::Write
        } else {
            Action::Print
        }
    }

    fn options(&self, bases: &[String]) -> Result<MergeOptions, Error> {
        let mut options = MergeOptions::default();
        options.overlays = self.overlays.iter().map(|path| portable(path)).collect();
        options.remove = self.remove;
        options.only_new = self.only_new;
        options.emit = self.emit.map(Emit::from);
        options.preview = self.action() != Action::Write;
        if let Some(file) = &self.output {
            write::require_regular(file)?;
            options.output = Some(portable(file));
        } else if self.check || self.diff {
            let Some(base) = bases.first() else {
                return Err(Error::new("there is no file to compare the result with")
                    .with_help("name the generated file with --output"));
            };
            // With a form and no --output, the base itself is the generated file.
            if self.emit.is_some() {
                options.output = Some(base.clone());
            }
        }
        Ok(options)
    }
}
