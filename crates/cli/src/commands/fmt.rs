use std::collections::HashSet;

use coreplan::format::{FormatOptions, Formatted};
use coreplan::{Error, Files, Project};

use super::Status;
use crate::disk::Disk;
use crate::inputs::{self, SettingsArgs, portable};
use crate::output::{self, Format};
use crate::write;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders to search, or - to format standard input and print it [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Format each PATH that a configuration of this repository reads, and pass over the others
    #[arg(long)]
    affected: bool,
    /// Write nothing, and exit 1 if a file would change
    #[arg(long)]
    check: bool,
    /// Like --check, and show the changes
    #[arg(long)]
    diff: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    settings: SettingsArgs,
}

pub fn run(mut args: Args) -> Result<Status, Error> {
    args.settings.may_edit = true;
    let paths: Vec<String> = inputs::or_here(&args.paths)
        .iter()
        .map(|path| portable(path))
        .collect();
    let is_piped = paths.iter().any(|path| path == "-");
    if is_piped && paths.len() > 1 {
        return Err(Error::new("`-` cannot be formatted along with files")
            .with_help("run `fmt` once for each"));
    }
    let is_preview = args.check || args.diff;
    let mut options = FormatOptions::default();
    options.preview = is_preview;
    if is_piped {
        options.file = Some("-".into());
    }
    let disk = args.settings.disk(&paths, &[]);
    let (mut formatted, project) = if args.affected {
        format_affected(&args, &options)?
    } else {
        let project = Project::open(disk.clone(), &paths, &args.settings.settings())?;
        (project.format(&options)?, project)
    };
    if is_piped && !is_preview {
        print_piped(&formatted, &disk, args.format)?;
        return Ok(Status::Fine);
    }
    if !is_preview {
        write::files(&formatted.changes)?;
    }
    let status = Status::flagged_if(is_preview && !formatted.changes.is_empty());
    if args.format == Format::Json {
        formatted.changes = output::changed_lines(&project, &formatted.changes);
        output::json(&formatted)?;
        return Ok(status);
    }
    report_unformatted(&formatted);
    if args.diff {
        output::diffs(&project, &formatted.changes)?;
    } else if args.check {
        output::files("would format", &formatted.changes);
    } else {
        output::files("formatted", &formatted.changes);
    }
    Ok(status)
}

/// An editor replaces its text with what this prints, so it is the whole document.
fn print_piped(formatted: &Formatted, disk: &Disk, format: Format) -> Result<(), Error> {
    let input = (disk as &dyn Files).text("-")?;
    write::require_exact(disk, "-", &input)?;
    if format == Format::Json {
        return output::json(formatted);
    }
    report_unformatted(formatted);
    output::document(
        formatted
            .changes
            .first()
            .map_or(&*input, |change| &change.after),
    )
}

fn report_unformatted(formatted: &Formatted) {
    for text in &formatted.unformatted {
        output::remark(
            "not formatted",
            &format!("{}: {}", text.location, text.message),
        );
    }
}

/// A hook must leave alone the files that are not in the commit, though the same configuration reads them.
fn format_affected(args: &Args, options: &FormatOptions) -> Result<(Formatted, Project), Error> {
    let disk = args.settings.disk(&[], &[]);
    let paths = Vec::from_iter(args.paths.iter().map(|path| portable(path)));
    let project = Project::affected(disk.clone(), &paths, &args.settings.settings())?;
    if project.list().configurations.is_empty() {
        return Ok((Formatted::default(), project));
    }
    let named: HashSet<String> = paths.iter().map(|path| disk.real_path(path)).collect();
    let mut formatted = project.format(options)?;
    formatted
        .changes
        .retain(|change| named.contains(&disk.real_path(&change.file)));
    formatted
        .unformatted
        .retain(|unformatted| named.contains(&disk.real_path(&unformatted.location.file)));
    Ok((formatted, project))
}
