//! Replaces the user's files, whole or not at all.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use coreplan::{Error, FileChange};
use tempfile::NamedTempFile;

/// Every new file is complete on disk before the first takes an old one's place.
pub fn files(changes: &[FileChange]) -> Result<(), Error> {
    let failed = |change: &FileChange, error: io::Error| Error::new(format!("cannot write {}: {error}", change.file));
    if changes.iter().any(|change| change.file == "-") {
        return Err(Error::new("standard input cannot be changed in place").with_help("name a file, or pass --diff"));
    }
    let staged = changes.iter().map(|change| stage(change).map_err(|error| failed(change, error)));
    for ((replacement, target), change) in staged.collect::<Result<Vec<_>, _>>()?.into_iter().zip(changes) {
        replacement.persist(target).map_err(|error| failed(change, error.error))?;
    }
    Ok(())
}

fn stage(change: &FileChange) -> io::Result<(NamedTempFile, PathBuf)> {
    let target = Path::new(&change.file).canonicalize()?;
    if std::fs::read(&target)? != change.before.as_bytes() {
        return Err(io::Error::other("it is not UTF-8, or has changed since it was read"));
    }
    let permissions = target.metadata()?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut replacement = NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    replacement.write_all(change.after.as_bytes())?;
    replacement.as_file().set_permissions(permissions)?;
    replacement.as_file().sync_all()?;
    Ok((replacement, target))
}
