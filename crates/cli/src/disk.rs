//! The user's files on disk.
//!
//! The input may come from a stranger's pull request, so nothing is read outside the repository and what the command
//! line names, whatever an import or a symlink says.

use std::collections::{HashMap, HashSet};
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, RwLock};

use coreplan::path::{below, clean, file_name, join, parent};
use coreplan::{Error, FileEntry, Files};
use rayon::prelude::*;

use crate::decode::{self, Content, LARGEST_FILE, LARGEST_SMALL_DUMP, unreadable};
use crate::progress::Stage;
use crate::search::{self, repository};

type Slot = OnceLock<Result<Content, Error>>;

pub struct Disk {
    /// Canonical folders and files, below which all may be read.
    roots: HashSet<PathBuf>,
    /// Standard input and named pipes, which can be read only once.
    streams: HashSet<String>,
    /// What the streams and the large files hold, by their paths, so that each is read once.
    kept: Mutex<HashMap<PathBuf, Arc<Slot>>>,
    /// A dump of more bytes than this is abridged.
    whole_up_to: u64,
    /// The canonical paths of folders. Finding one takes a system call for each name in it.
    folders: RwLock<HashMap<String, PathBuf>>,
}

impl Disk {
    /// The files beside each of `inputs` may be read too; of `others`, only they themselves.
    pub fn new(inputs: &[String], others: &[String]) -> Self {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let checkout = repository(&here);
        let mut roots = HashSet::from([checkout.unwrap_or(&here).to_path_buf()]);
        let mut streams = HashSet::from(["-".to_string()]);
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
                    streams.insert(path.clone());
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
            streams,
            kept: Mutex::default(),
            whole_up_to: LARGEST_SMALL_DUMP,
            folders: RwLock::default(),
        }
    }

    /// The same disk for a command that edits files, and so needs all of each file that can be read whole.
    pub fn for_edits(self) -> Self {
        Self {
            whole_up_to: LARGEST_FILE,
            ..self
        }
    }

    /// Makes `content` what `-` holds, for input that has already been read.
    pub fn set_stdin(&self, content: &Content) {
        let slot = Slot::from(Ok(content.clone()));
        self.kept().insert("-".into(), Arc::new(slot));
    }

    fn kept(&self) -> MutexGuard<'_, HashMap<PathBuf, Arc<Slot>>> {
        self.kept
            .lock()
            .expect("nothing panics while it holds the lock")
    }

    /// Reads the file or stream `path`, which is known as `key`, unless that has been done.
    fn read_once<Source: io::Read>(
        &self,
        path: &str,
        key: &Path,
        open: impl FnOnce() -> io::Result<Source>,
    ) -> Result<Content, Error> {
        let slot = self.kept().entry(key.into()).or_default().clone();
        slot.get_or_init(|| decode::read(path, open(), self.whole_up_to))
            .clone()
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
                // On Windows, `folder` may be a bare `C:`, which is not the top of that drive.
                let real = Path::new(path).with_file_name(".").canonicalize()?;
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

    /// What `path` holds, if it is standard input or a named pipe.
    pub fn stream(&self, path: &str) -> Result<Option<Content>, Error> {
        if !self.streams.contains(path) {
            return Ok(None);
        }
        let content = if path == "-" {
            self.read_once(path, Path::new(path), || Ok(io::stdin()))
        } else {
            self.read_once(path, Path::new(path), || File::open(path))
        };
        content.map(Some)
    }
}

/// An input outside the working repository brings its own, or else its folder.
fn reach(real: PathBuf, is_input: bool) -> PathBuf {
    if !is_input {
        return real;
    }
    let folder = if real.is_dir() {
        Some(real.as_path())
    } else {
        real.parent()
    };
    repository(&real).or(folder).unwrap_or(&real).to_path_buf()
}

impl Files for Disk {
    fn read(&self, path: &str) -> Result<Option<FileEntry>, Error> {
        if let Some(content) = self.stream(path)? {
            return Ok(Some(content.entry));
        }
        let Some((real, kind)) = self.resolve(path)? else {
            return Ok(None);
        };
        if kind.is_dir() {
            return Ok(Some(FileEntry::Folder));
        }
        if !kind.is_file() {
            return Err(Error::new(format!("{path} is not a regular file")));
        }
        let content = if kind.len() > self.whole_up_to {
            self.read_once(path, &real, || File::open(&real))?
        } else {
            decode::read(path, File::open(real), self.whole_up_to)?
        };
        Ok(Some(content.entry))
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
            if let Some(stage) = &stage {
                stage.advance();
            }
        };
        // Starting threads takes longer than checking one file.
        if count > 1 {
            (0..count).into_par_iter().for_each(job)
        } else {
            (0..count).for_each(job)
        }
    }
}

/// The library's paths have forward slashes on every system, and lack the `\\?\` that starts a canonical path on Windows.
pub fn portable(path: &str) -> String {
    let plain = dunce::simplified(Path::new(path)).to_string_lossy();
    plain.replace(std::path::MAIN_SEPARATOR, "/")
}
