//! `--via`: the output of a command as the input.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use coreplan::{Error, Project};

use crate::decode::{self, Content, LARGEST_SMALL_DUMP};
use crate::disk::Disk;
use crate::inputs::SettingsArgs;

// This is a flag and never a setting, so that no file can make coreplan run a command. A doc comment here would
// replace the description of every command that has the flag.
#[derive(clap::Args)]
pub struct ViaArgs {
    /// Run this shell command, and read what it prints as the input
    #[arg(long, value_name = "COMMAND", help_heading = "Settings")]
    pub via: Option<String>,
}

impl ViaArgs {
    /// Opens the command's output, or else `paths`. `named` are the paths that the user wrote.
    pub fn open(
        &self,
        settings: &SettingsArgs,
        named: &[String],
        paths: &[String],
    ) -> Result<Project, Error> {
        let Some(command) = &self.via else {
            return settings.open(paths);
        };
        refuse_paths(named)?;
        Project::open(
            disk(command, Path::new("."), settings)?,
            &stdin(),
            &settings.settings(),
        )
    }
}

/// The path under which the command's output is read.
pub fn stdin() -> [String; 1] {
    ["-".into()]
}

pub fn refuse_paths(named: &[String]) -> Result<(), Error> {
    match named.first() {
        Some(path) => Err(Error::new(format!(
            "{path} would not be read, since --via gives the input"
        ))
        .with_help("leave the path out, or print the file in the command")),
        None => Ok(()),
    }
}

/// The disk, with what `command` prints in `folder` as its standard input.
pub fn disk(command: &str, folder: &Path, settings: &SettingsArgs) -> Result<Arc<Disk>, Error> {
    let disk = settings.disk(&[], &[]);
    disk.set_stdin(&output(command, folder)?);
    Ok(disk)
}

pub fn output(command: &str, folder: &Path) -> Result<Content, Error> {
    let cannot_run = |error| {
        Error::new(format!(
            "cannot run the command of --via in {}: {error}",
            folder.display()
        ))
    };
    let mut shell = shell_command(command);
    shell
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::piped());
    let mut child = shell.spawn().map_err(cannot_run)?;
    let stdout = child.stdout.take().expect("it is piped");
    let content = decode::read("the output of --via", Ok(stdout), LARGEST_SMALL_DUMP);
    let status = child.wait().map_err(cannot_run)?;
    let content = content?;
    if !status.success() {
        return Err(
            Error::new(format!("the command of --via failed ({status})"))
                .with_help("run it by itself to see why"),
        );
    }
    Ok(content)
}

#[cfg(not(windows))]
fn shell_command(command: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]);
    shell
}

/// cmd does not undo the usual escaping of quotes. With `/S` it drops the outer pair, and takes the rest as it is.
#[cfg(windows)]
fn shell_command(command: &str) -> Command {
    use std::os::windows::process::CommandExt;

    let mut shell = Command::new("cmd");
    shell.args(["/S", "/C"]).raw_arg(format!("\"{command}\""));
    shell
}
