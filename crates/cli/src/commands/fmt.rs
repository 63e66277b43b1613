use std::collections::HashSet;

use coreplan::format::{FormatOptions, Formatted};
use coreplan::{Error, Files, Project};

use super::Status;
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

pub fn run(args: Args) -> Result<Status, Error> {
    let paths: Vec<String> = inputs::or_here(&args.paths)
        .iter()
        .map(|path| portable(path))
        .collect();
    let is_piped = paths.iter().any(|path| path == "-");
    let is_dry = args.check || args.diff;
    if is_piped && paths.len() > 1 {
        return Err(Error::new("`-` cannot be formatted along with files")
            .with_help("run `fmt` once for each"));
    }
    let disk = args.settings.disk(&paths, &[]);
    let mut options = FormatOptions::default();
    options.file = is_piped.then(|| "-".into());
    let (mut formatted, project) = match args.affected {
        true => format_affected(&args)?,
        false => {
            let project = Project::open(disk.clone(), &paths, &args.settings.settings())?;
            (project.format(&options)?, project)
        }
    };
    if is_dry && args.format == Format::Json {
        let mask = project.masker(&formatted.changes);
        output::mask(&mut formatted.changes, mask);
    }
    if !is_piped && !is_dry {
        write::files(&formatted.changes)?;
    }
    for left in formatted
        .unformatted
        .iter()
        .filter(|_| args.format == Format::Text)
    {
        output::remark(
            "not formatted",
            &format!("{}: {}", left.location, left.message),
        );
    }
    match (args.format, formatted.changes.first()) {
        (Format::Json, _) => output::json(&formatted)?,
        _ if args.diff => output::diffs(&formatted.changes, project.masker(&formatted.changes))?,
        _ if args.check => formatted
            .changes
            .iter()
            .for_each(|change| output::remark("would format", &change.file)),
        (_, Some(change)) if is_piped => output::document(&change.after)?,
        _ if is_piped => output::document(&(&*disk as &dyn Files).text("-")?)?,
        _ => formatted
            .changes
            .iter()
            .for_each(|change| output::remark("formatted", &change.file)),
    }
    Ok(Status::flagged_if(is_dry && !formatted.changes.is_empty()))
}

/// A hook must leave alone the files that are not in the commit, though the same configuration reads them.
fn format_affected(args: &Args) -> Result<(Formatted, Project), Error> {
    let disk = args.settings.disk(&[], &[]);
    let paths = Vec::from_iter(args.paths.iter().map(|path| portable(path)));
    let project = Project::affected(disk.clone(), &paths, &args.settings.settings())?;
    if project.list().configurations.is_empty() {
        return Ok((Formatted::default(), project));
    }
    let named: HashSet<String> = paths.iter().map(|path| disk.real_path(path)).collect();
    let mut formatted = project.format(&FormatOptions::default())?;
    formatted
        .changes
        .retain(|change| named.contains(&disk.real_path(&change.file)));
    formatted
        .unformatted
        .retain(|unformatted| named.contains(&disk.real_path(&unformatted.location.file)));
    Ok((formatted, project))
}
