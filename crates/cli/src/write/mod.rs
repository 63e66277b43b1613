//! Replaces the user's files: all of them whole, or none.
//!
//! Every new text is first complete on disk, away from its folder. Then each file in turn is compared with what was
//! read and is replaced by a rename. If one cannot be, those before it get their old text back.

mod attributes;
mod lock;
mod staging;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use coreplan::Error;
use coreplan::change::FileChange;

use crate::disk::Disk;
use lock::Locks;
use staging::Staging;

/// Writes changes that the library has verified. A file that was empty when it was read need not exist.
pub fn files(changes: &[FileChange]) -> Result<(), Error> {
    if changes.iter().any(|change| change.file == "-") {
        return Err(Error::new("standard input cannot be changed in place")
            .with_help("name a file, or pass --diff"));
    }
    let mut targets = Vec::new();
    for change in changes {
        targets.push(Target::new(
            &change.file,
            change.before.as_bytes(),
            change.after.as_bytes(),
        )?);
    }
    replace_all(&targets)
}

/// Writes a report, whatever the file held before.
pub fn generated(file: &str, content: &str) -> Result<(), Error> {
    require_regular(file)?;
    let before = read_if_present(Path::new(file))
        .map_err(|error| failed(file, &error))?
        .unwrap_or_default();
    replace_all(&[Target::new(file, &before, content.as_bytes())?])
}

/// Writes a file, unless one with content is there.
pub fn new_file(file: &str, content: &str) -> Result<(), Error> {
    replace_all(&[Target::new(file, b"", content.as_bytes())?])
}

/// A device or a pipe cannot be replaced, and reading one could wait for ever.
pub fn require_regular(file: &str) -> Result<(), Error> {
    if fs::metadata(file).is_ok_and(|metadata| !metadata.is_file()) {
        return Err(Error::new(format!(
            "cannot write {file}: it is not a regular file"
        )));
    }
    Ok(())
}

fn replace_all(targets: &[Target]) -> Result<(), Error> {
    let mut staging = Staging::default();
    let mut staged = Vec::new();
    for target in targets {
        target.require_as_read()?;
        staged.push(
            staging
                .stage(&target.path, target.after)
                .map_err(|error| target.failed(&error))?,
        );
    }
    let mut locks = Locks::default();
    for (done, (target, staged)) in targets.iter().zip(staged).enumerate() {
        if let Err(error) = target.replace(&staged, &mut staging, &mut locks) {
            return Err(put_back(&targets[..done], error, &mut staging, &mut locks));
        }
    }
    Ok(())
}

/// Undoes the replacement of `targets`. It returns the `cause`, with any files that stay changed.
fn put_back(targets: &[Target], cause: Error, staging: &mut Staging, locks: &mut Locks) -> Error {
    let mut changed = Vec::new();
    for target in targets {
        let reverse = Target {
            before: target.after,
            after: target.before,
            path: target.path.clone(),
            ..*target
        };
        let staged = staging.stage(&reverse.path, reverse.after);
        if !staged.is_ok_and(|staged| reverse.replace(&staged, staging, locks).is_ok()) {
            changed.push(target.name);
        }
    }
    if changed.is_empty() {
        return cause;
    }
    Error::new(cause.message()).with_help(format!(
        "these were written and could not be put back: {}",
        changed.join(", ")
    ))
}

/// A file to replace.
struct Target<'a> {
    name: &'a str,
    /// Where the name leads, so that a symbolic link stays one.
    path: PathBuf,
    before: &'a [u8],
    after: &'a [u8],
}

impl<'a> Target<'a> {
    fn new(name: &'a str, before: &'a [u8], after: &'a [u8]) -> Result<Self, Error> {
        let path = match Path::new(name).canonicalize() {
            Err(error) if error.kind() == ErrorKind::NotFound => std::path::absolute(name),
            found => found,
        };
        Ok(Self {
            name,
            path: path.map_err(|error| failed(name, &error))?,
            before,
            after,
        })
    }

    /// Refuses unless the file holds exactly the bytes that the edit was made on, and can be replaced without loss.
    fn require_as_read(&self) -> Result<(), Error> {
        require_regular(self.name)?;
        let content = read_if_present(&self.path).map_err(|error| self.failed(&error))?;
        let bytes = content.as_deref().unwrap_or_default();
        if bytes != self.before && String::from_utf8_lossy(bytes).as_bytes() == self.before {
            return Err(not_utf8(self.name));
        }
        if bytes != self.before {
            return Err(self.refusal("it has changed since it was read", "run the command again"));
        }
        if content.is_none() {
            return Ok(());
        }
        let metadata = fs::metadata(&self.path).map_err(|error| self.failed(&error))?;
        if metadata.permissions().readonly() {
            return Err(self.failed(&io::Error::other("it is read-only")));
        }
        if attributes::has_other_names(&metadata) {
            let help = "make the other name a symbolic link or a copy";
            return Err(self.refusal("it has a hard link, which would keep the old text", help));
        }
        Ok(())
    }

    fn replace(
        &self,
        staged: &Path,
        staging: &mut Staging,
        locks: &mut Locks,
    ) -> Result<(), Error> {
        let _lock = locks.lock_folder_of(&self.path);
        self.require_as_read()?;
        // A new file is made in its own folder, to get the group and the access rules that belong there.
        let is_new = !self.path.exists();
        if is_new {
            File::create_new(&self.path).map_err(|error| self.failed(&error))?;
        }
        let result = self.move_in(staged.into(), staging);
        if is_new && result.is_err() {
            // The first error is the one to report.
            let _ = fs::remove_file(&self.path);
        }
        result
    }

    fn move_in(&self, mut staged: PathBuf, staging: &mut Staging) -> Result<(), Error> {
        loop {
            if attributes::copy_owner(&self.path, &staged).is_err() {
                return Err(self.refusal(
                    "it would lose its owner or group",
                    "run the command as the file's owner",
                ));
            }
            attributes::copy_access(&self.path, &staged).map_err(|error| self.failed(&error))?;
            match fs::rename(&staged, &self.path) {
                Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                    staged = staging
                        .stage_again(&staged, &self.path, self.after)
                        .map_err(|error| self.failed(&error))?;
                }
                renamed => return renamed.map_err(|error| self.failed(&error)),
            }
        }
    }

    fn failed(&self, error: &io::Error) -> Error {
        failed(self.name, error)
    }

    fn refusal(&self, why: &str, help: &str) -> Error {
        Error::new(format!("cannot write {}: {why}", self.name))
            .with_help(help)
            .refusal()
    }
}

/// Refuses to print `text` as the new content of `file`, if reading that file has replaced one of its bytes.
pub fn require_exact(disk: &Disk, file: &str, text: &str) -> Result<(), Error> {
    if !text.contains(char::REPLACEMENT_CHARACTER) {
        return Ok(());
    }
    let is_exact = match disk.stream(file)? {
        Some(content) => content.is_exact,
        None => str::from_utf8(&fs::read(file).unwrap_or_default()).is_ok(),
    };
    if is_exact {
        Ok(())
    } else {
        Err(not_utf8(file))
    }
}

fn not_utf8(file: &str) -> Error {
    Error::new(format!(
        "{file} has a byte that is not UTF-8, which would be lost"
    ))
    .with_help("save it as UTF-8")
    .refusal()
}

fn read_if_present(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

fn failed(file: &str, error: &io::Error) -> Error {
    Error::new(format!("cannot write {file}: {error}"))
}
