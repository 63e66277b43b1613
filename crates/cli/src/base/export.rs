//! A copy of one side of a change in a temporary folder, for `--via` to run in.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use coreplan::Error;
use tempfile::TempDir;

use crate::search;

pub struct Export {
    folder: TempDir,
    /// Links are made last, so that no file can be written through one.
    links: Vec<(PathBuf, PathBuf)>,
}

fn failure(error: io::Error) -> Error {
    Error::new(format!("cannot export the files for --via: {error}"))
}

impl Export {
    pub fn new() -> Result<Self, Error> {
        Ok(Self {
            folder: TempDir::with_prefix("coreplan-").map_err(failure)?,
            links: Vec::new(),
        })
    }

    /// Copies the files that a search of the checkout at `top` finds.
    pub fn copy_checkout(&mut self, top: &Path) -> Result<(), Error> {
        for source in search::files(top, top) {
            let file = source.strip_prefix(top).unwrap_or(&source);
            if let Ok(target) = source.read_link() {
                self.link(file, target);
            } else if source.is_file() {
                fs::copy(&source, self.prepare(file)?).map_err(failure)?;
            }
        }
        Ok(())
    }

    pub fn create(&self, file: &str, is_executable: bool) -> Result<File, Error> {
        let mut options = File::options();
        set_mode(&mut options, is_executable);
        options
            .write(true)
            .create(true)
            .truncate(true)
            .open(self.prepare(file.as_ref())?)
            .map_err(failure)
    }

    pub fn link(&mut self, file: impl AsRef<Path>, target: PathBuf) {
        self.links.push((file.as_ref().into(), target));
    }

    /// Makes the links. The folder is removed when the result is dropped.
    pub fn finish(self) -> Result<TempDir, Error> {
        let places: Vec<PathBuf> = self
            .links
            .iter()
            .map(|(file, _)| self.prepare(file))
            .collect::<Result<_, _>>()?;
        for (place, (_, target)) in places.iter().zip(&self.links) {
            make_link(target, place).map_err(failure)?;
        }
        Ok(self.folder)
    }

    /// Makes the folder of `file`, and returns the file's place.
    fn prepare(&self, file: &Path) -> Result<PathBuf, Error> {
        let place = self.folder.path().join(file);
        fs::create_dir_all(place.parent().unwrap_or(&place)).map_err(failure)?;
        Ok(place)
    }
}

#[cfg(unix)]
fn set_mode(options: &mut fs::OpenOptions, is_executable: bool) {
    std::os::unix::fs::OpenOptionsExt::mode(options, if is_executable { 0o755 } else { 0o644 });
}

#[cfg(not(unix))]
fn set_mode(_: &mut fs::OpenOptions, _: bool) {}

#[cfg(unix)]
fn make_link(target: &Path, place: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, place)
}

/// Git for Windows checks a link out as a file that holds its target.
#[cfg(not(unix))]
fn make_link(target: &Path, place: &Path) -> io::Result<()> {
    fs::write(place, target.as_os_str().as_encoded_bytes())
}
