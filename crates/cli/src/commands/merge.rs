use coreplan::change::FileChange;
use coreplan::merge::{Emit, MergeOptions, Merged};
use coreplan::{Error, Project};

use super::Status;
use crate::inputs::{self, SettingsArgs, portable};
use crate::output::{self, Format};
use crate::write;

#[derive(clap::Args)]
pub struct Args {
    /// A file, a folder, or - for standard input [default: the stock of --platform]
    #[arg(required_unless_present = "platform")]
    base: Option<String>,
    /// A Corefile fragment or a coredns-custom ConfigMap; repeatable, and later ones win
    #[arg(long = "overlay", value_name = "FILE", required = true)]
    overlays: Vec<String>,
    /// Take out what stands exactly as the overlays give it
    #[arg(long)]
    remove: bool,
    /// The form of the result [default: that of the base]
    #[arg(long, value_name = "FORM")]
    emit: Option<Form>,
    /// Change the base's own files instead of printing
    #[arg(long, requires = "base", conflicts_with_all = ["emit", "output", "check", "diff"])]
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

pub fn run(args: Args) -> Result<Status, Error> {
    let paths: Vec<String> = args.base.iter().map(|base| portable(base)).collect();
    if paths
        .iter()
        .chain(&args.overlays)
        .filter(|path| *path == "-")
        .count()
        > 1
    {
        return Err(
            Error::new("standard input can be only one of the base and the overlays")
                .with_help("put the others in files"),
        );
    }
    let project = Project::open(
        args.settings.disk(&paths, &args.overlays),
        &paths,
        &args.settings.settings(),
    )?;
    let mut options = MergeOptions::default();
    options.overlays = args.overlays.iter().map(|path| portable(path)).collect();
    (options.remove, options.emit) = (args.remove, args.emit.map(Emit::from));
    let mut merged = project.merge(&options)?;
    output::assumptions(&merged.assumptions);
    for warning in merged.warnings.iter() {
        output::remark("warning", warning);
    }
    if args.check || args.diff {
        merged.changes = args.drift(&merged)?;
        if args.format == Format::Json {
            let whole = FileChange::new("", "", merged.text.as_deref().unwrap_or_default());
            let mask = project.masker(&[&merged.changes[..], &[whole]].concat());
            merged.text = merged.text.as_deref().map(&mask);
            output::mask(&mut merged.changes, mask);
        }
    } else if args.write {
        write::files(&merged.changes)?;
        for way in merged.lasting_way.iter() {
            output::remark("warning", way);
        }
    } else if let Some(file) = &args.output {
        write::generated(file, document(&merged)?)?;
    }
    match args.format {
        Format::Json => output::json(&merged)?,
        Format::Text if args.diff => {
            output::diffs(&merged.changes, project.masker(&merged.changes))?
        }
        Format::Text if args.check => merged
            .changes
            .iter()
            .for_each(|change| output::remark("would change", &change.file)),
        Format::Text if args.write || args.output.is_some() => {}
        Format::Text => output::document(document(&merged)?)?,
    }
    Ok(Status::flagged_if(args.check && !merged.changes.is_empty()))
}

fn document(merged: &Merged) -> Result<&str, Error> {
    merged.text.as_deref().ok_or_else(|| {
        Error::new("the merge changes several files").with_help("pass --write or --diff")
    })
}

impl Args {
    fn drift(&self, merged: &Merged) -> Result<Vec<FileChange>, Error> {
        // With a form and no --output, the base itself is the generated file.
        let Some(file) = self
            .output
            .as_ref()
            .or(self.base.as_ref().filter(|_| self.emit.is_some()))
        else {
            let help = "name the generated file with --output";
            let nothing =
                || Error::new("there is no file to compare the result with").with_help(help);
            return self
                .base
                .as_ref()
                .map(|_| merged.changes.clone())
                .ok_or_else(nothing);
        };
        let before = if std::path::Path::new(file).exists() {
            inputs::read(file)?
        } else {
            "".into()
        };
        let change = FileChange::new(file, &before, document(merged)?);
        // A checkout may have other line ends than the file was generated with.
        Ok(Vec::from_iter(Some(change).filter(|change| {
            !change
                .before
                .trim_start_matches('\u{feff}')
                .lines()
                .eq(change.after.lines())
        })))
    }
}
