//! Runs git, in a way that neither fetches nor starts a program that the repository names.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use coreplan::Error;

pub fn command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // Git for Windows does not take the form that canonical paths have there.
    command.arg("-C").arg(dunce::simplified(folder)).args([
        "-c",
        "core.fsmonitor=false",
        "-c",
        "log.showSignature=false",
    ]);
    // A partial clone would otherwise fetch what it lacks.
    command.env("GIT_NO_LAZY_FETCH", "1");
    // A hook sets these for its own repository, and `folder` may be in a submodule.
    command
        .env_remove("GIT_DIR")
        .env_remove("GIT_INDEX_FILE")
        .env_remove("GIT_WORK_TREE");
    command.stdin(Stdio::null());
    command
}

pub fn cannot_run(error: io::Error) -> Error {
    Error::new(format!("cannot run git: {error}")).with_help("--base needs git on the PATH")
}

/// What git prints. It is `None` if git fails without a message, which is how it says no.
pub fn output(folder: &Path, words: &[&str]) -> Result<Option<String>, Error> {
    let done = command(folder).args(words).output().map_err(cannot_run)?;
    if done.status.success() {
        return Ok(Some(
            String::from_utf8_lossy(&done.stdout).trim_end().into(),
        ));
    }
    match String::from_utf8_lossy(&done.stderr).lines().next() {
        Some(complaint) => Err(Error::new(format!("git {} failed: {complaint}", words[0]))),
        None => Ok(None),
    }
}

/// The records of a listing that git separates with NUL.
pub fn records(folder: &Path, words: &[&str]) -> Result<Vec<String>, Error> {
    let listing = output(folder, words)?.unwrap_or_default();
    Ok(listing.split_terminator('\0').map(String::from).collect())
}
