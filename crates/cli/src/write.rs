//! Replaces the user's files, whole or not at all.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use coreplan::Error;
use coreplan::change::FileChange;
use tempfile::NamedTempFile;

/// Every new file is complete on disk before the first takes an old one's place.
pub fn files(changes: &[FileChange]) -> Result<(), Error> {
    if changes.iter().any(|change| change.file == "-") {
        return Err(Error::new("standard input cannot be changed in place")
            .with_help("name a file, or pass --diff"));
    }
    let staged = changes.iter().map(|change| {
        stage(&change.file, change.before.as_bytes(), &change.after)
            .map_err(|error| failed(&change.file, &error))
    });
    for ((replacement, target), change) in staged
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .zip(changes)
    {
        replacement
            .persist(target)
            .map_err(|error| failed(&change.file, &error.error))?;
    }
    Ok(())
}

/// Writes a generated file, which need not exist yet.
pub fn generated(file: &str, content: &str) -> Result<(), Error> {
    let write = || {
        let before = std::fs::OpenOptions::new()
            .append(true)
            .create(true)
            .open(file)
            .and_then(|_| std::fs::read(file))?;
        let (replacement, target) = stage(file, &before, content)?;
        replacement
            .persist(target)
            .map(drop)
            .map_err(|error| error.error)
    };
    write().map_err(|error| failed(file, &error))
}

/// Writes a file in the working folder, unless something is there.
pub fn new_file(file: &str, content: &str) -> Result<(), Error> {
    let write = || {
        // A temporary file of the usual kind would be for its owner alone.
        let mut staged =
            tempfile::Builder::new().make_in(".", |path| std::fs::File::create_new(path))?;
        staged.write_all(content.as_bytes())?;
        staged
            .persist_noclobber(file)
            .map(drop)
            .map_err(|error| error.error)
    };
    write().map_err(|error| failed(file, &error))
}

fn failed(file: &str, error: &io::Error) -> Error {
    Error::new(format!("cannot write {file}: {error}"))
}

fn stage(file: &str, before: &[u8], after: &str) -> io::Result<(NamedTempFile, PathBuf)> {
    let target = Path::new(file).canonicalize()?;
    if std::fs::read(&target)? != before {
        return Err(io::Error::other(
            "it is not UTF-8, or has changed since it was read",
        ));
    }
    let permissions = target.metadata()?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut replacement = NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    replacement.write_all(after.as_bytes())?;
    replacement.as_file().set_permissions(permissions)?;
    replacement.as_file().sync_all()?;
    Ok((replacement, target))
}
