//! The user's files on disk.
//!
//! The input may come from a stranger's pull request, so nothing is read outside the repository and what the command
//! line names, whatever an import or a symlink says.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, RwLock};

use coreplan::path::{below, clean, file_name, join, parent};
use coreplan::{Error, FileEntry, Files};
use rayon::prelude::*;

use crate::decode::{self, LARGEST_FILE, too_large, unreadable};
use crate::progress::Stage;
use crate::search::{self, repository};

pub struct Disk {
    /// Canonical folders and files, below which all may be read.
    roots: HashSet<PathBuf>,
    /// Standard input and named pipes, which can be read only once.
    streams: Mutex<HashMap<String, Option<Arc<[u8]>>>>,
    /// The canonical paths of folders. Finding one takes a system call for each name in it.
    folders: RwLock<HashMap<String, PathBuf>>,
}

impl Disk {
    /// The files beside each of `inputs` may be read too; of `others`, only they themselves.
    pub fn new(inputs: &[String], others: &[String]) -> Self {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let checkout = repository(&here);
        let mut roots = HashSet::from([checkout.unwrap_or(&here).to_path_buf()]);
        let mut streams = HashMap::from([("-".to_string(), None)]);
        let named = inputs
            .iter()
            .map(|path| (path, true))
            .chain(others.iter().map(|path| (path, false)));
        for (path, is_input) in named.filter(|(path, _)| *path != "-") {
            let path = &clean(&portable(path));
            // A hook passes the files of a commit, and one of those may be a link that leads out.
            let folder = here
                .join(path)
                .parent()
                .and_then(|folder| folder.canonicalize().ok());
            let is_tracked_link = Path::new(path).is_symlink()
                && checkout
                    .zip(folder)
                    .is_some_and(|(top, folder)| folder.starts_with(top));
            match Path::new(path).metadata() {
                _ if is_tracked_link => {}
                Ok(kind) if !kind.is_file() && !kind.is_dir() => {
                    drop(streams.insert(path.clone(), None))
                }
                _ => roots.extend(
                    Path::new(path)
                        .canonicalize()
                        .ok()
                        .map(|real| reach(real, is_input)),
                ),
            }
        }
        Self {
            roots,
            streams: Mutex::new(streams),
            folders: RwLock::default(),
        }
    }

    /// Makes `text` what `-` holds, for input that has already been read.
    pub fn set_stdin(&self, text: &str) {
        self.streams
            .lock()
            .expect("nothing panics while it holds the lock")
            .insert("-".into(), Some(text.as_bytes().into()));
    }

    /// The canonical path, and what is there.
    fn follow(&self, path: &str) -> io::Result<(PathBuf, Metadata)> {
        let kind = Path::new(path).symlink_metadata()?;
        if !kind.is_file() {
            let real = Path::new(path).canonicalize()?;
            return real.metadata().map(|kind| (real, kind));
        }
        let folder = parent(path);
        let known = self
            .folders
            .read()
            .expect("nothing panics while it holds the lock")
            .get(folder)
            .cloned();
        let real = known.map_or_else(
            || {
                let real = Path::new(folder).canonicalize()?;
                self.folders
                    .write()
                    .expect("nothing panics while it holds the lock")
                    .insert(folder.into(), real.clone());
                io::Result::Ok(real)
            },
            Ok,
        )?;
        Ok((real.join(file_name(path)), kind))
    }

    /// `None` if nothing is there.
    fn resolve(&self, path: &str) -> Result<Option<(PathBuf, Metadata)>, Error> {
        let (real, kind) = match self.follow(path) {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                return Ok(None);
            }
            real => real.map_err(|error| unreadable(path, &error))?,
        };
        let is_gits = |folder: &Path| {
            folder
                .file_name()
                .is_some_and(|name| name.eq_ignore_ascii_case(".git"))
        };
        let root = real
            .ancestors()
            .find(|folder| is_gits(folder) || self.roots.contains(*folder));
        if root.is_some_and(is_gits) {
            return Err(Error::new(format!(
                "{path} leads into .git, which is never read"
            )));
        }
        if root.is_none() {
            let error = Error::new(format!(
                "{path} leads outside the repository and the named inputs"
            ));
            return Err(error.with_help("name its real path, or pass it with --mount"));
        }
        Ok(Some((real, kind)))
    }

    /// The bytes of `path`, if it is standard input or a named pipe.
    pub fn stream(&self, path: &str) -> Result<Option<Arc<[u8]>>, Error> {
        let mut streams = self
            .streams
            .lock()
            .expect("nothing panics while it holds the lock");
        let Some(slot) = streams.get_mut(path) else {
            return Ok(None);
        };
        if slot.is_none() {
            let bytes = if path == "-" {
                decode::bytes(path, Ok(io::stdin()))?
            } else {
                decode::bytes(path, std::fs::File::open(path))?
            };
            *slot = Some(bytes.into());
        }
        Ok(slot.clone())
    }
}

/// An input outside the working repository brings its own, or else its folder.
fn reach(real: PathBuf, is_input: bool) -> PathBuf {
    let folder = if real.is_dir() {
        Some(real.as_path())
    } else {
        real.parent()
    };
    repository(&real)
        .or(folder)
        .filter(|_| is_input)
        .unwrap_or(&real)
        .to_path_buf()
}

impl Files for Disk {
    fn read(&self, path: &str) -> Result<Option<FileEntry>, Error> {
        if let Some(bytes) = self.stream(path)? {
            return Ok(Some(decode::entry(&bytes)));
        }
        let Some((real, kind)) = self.resolve(path)? else {
            return Ok(None);
        };
        match kind {
            kind if kind.is_dir() => Ok(Some(FileEntry::Folder)),
            kind if !kind.is_file() => Err(Error::new(format!("{path} is not a regular file"))),
            kind if kind.len() > LARGEST_FILE => Err(too_large(path)),
            _ => {
                let bytes = decode::bytes(path, std::fs::File::open(real))?;
                Ok(Some(decode::entry(&bytes)))
            }
        }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = self
            .resolve(folder)
            .ok()
            .flatten()
            .and_then(|(real, _)| real.read_dir().ok());
        entries
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect()
    }

    fn search(&self, folder: &str) -> Vec<String> {
        let Ok(Some((real, _))) = self.resolve(folder) else {
            return Vec::new();
        };
        let found = search::files(Path::new(folder), &real);
        found
            .iter()
            .filter_map(|file| file.to_str())
            .map(|file| clean(&portable(file)))
            .collect()
    }

    /// What is missing is placed in the nearest folder that exists.
    fn real_path(&self, path: &str) -> String {
        let mut folder = path;
        loop {
            if let Ok((real, _)) = self.follow(folder) {
                return join(
                    &portable(&real.to_string_lossy()),
                    below(folder, path).unwrap_or_default(),
                );
            }
            if parent(folder) == folder {
                return path.into();
            }
            folder = parent(folder);
        }
    }

    fn for_each(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        let stage = Stage::start(count);
        let job = |at| {
            job(at);
            stage.iter().for_each(Stage::advance);
        };
        // Starting threads takes longer than checking one file.
        if count > 1 {
            (0..count).into_par_iter().for_each(job)
        } else {
            (0..count).for_each(job)
        }
    }
}

/// The library's paths have forward slashes on every system.
pub fn portable(path: &str) -> String {
    path.replace(std::path::MAIN_SEPARATOR, "/")
}
