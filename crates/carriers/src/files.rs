//! The user's files, wherever they are held.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use coreplan_syntax::path;

use crate::Error;

/// The path that stands for standard input.
pub const STDIN: &str = "-";

/// What a path leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileEntry {
    File(Arc<str>),
    Folder,
}

/// Read access to the user's files. Paths are slash-separated, and `.` is the working folder.
pub trait Files: Send + Sync {
    /// `None` if nothing is there.
    fn read(&self, path: &str) -> Result<Option<FileEntry>, Error>;

    /// The names of a folder's entries; none if it is no folder.
    fn list(&self, folder: &str) -> Vec<String>;

    /// The paths of the files below a folder that are worth reading.
    fn search(&self, folder: &str) -> Vec<String>;

    /// Runs `job` once for each number below `count`, in parallel where there are threads.
    fn for_each(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(job);
    }
}

impl dyn Files + '_ {
    /// `job` of each item, in order.
    #[doc(hidden)]
    pub fn map<T: Sync, U: Send>(&self, items: &[T], job: impl Fn(&T) -> U + Sync) -> Vec<U> {
        let results: Vec<Mutex<Option<U>>> = items.iter().map(|_| Mutex::default()).collect();
        self.for_each(items.len(), &|at| *results[at].lock().expect("each has one user") = Some(job(&items[at])));
        results.into_iter().filter_map(|result| result.into_inner().ok()?).collect()
    }

    /// The text of a file that must exist.
    #[doc(hidden)]
    pub fn text(&self, path: &str) -> Result<Arc<str>, Error> {
        match self.read(&path::clean(path))? {
            Some(FileEntry::File(text)) => Ok(text),
            Some(FileEntry::Folder) => Err(Error::new(format!("{path} is a folder")).with_help("name a file in it")),
            None => Err(missing(path)),
        }
    }
}

pub(crate) fn missing(path: &str) -> Error {
    Error::new(format!("{path}: no such file or folder"))
        .with_help("check the path, which starts at the working folder")
}

/// Files held in memory. Collect it from pairs of path and text.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(BTreeMap<String, Arc<str>>);

impl<Path: AsRef<str>, Text: AsRef<str>> FromIterator<(Path, Text)> for MemoryFiles {
    fn from_iter<Pairs: IntoIterator<Item = (Path, Text)>>(files: Pairs) -> Self {
        Self(files.into_iter().map(|(name, text)| (path::clean(name.as_ref()), text.as_ref().into())).collect())
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &str) -> Result<Option<FileEntry>, Error> {
        let folder = || (path == "." || !self.list(path).is_empty()).then_some(FileEntry::Folder);
        Ok(self.0.get(path).cloned().map(FileEntry::File).or_else(folder))
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<String> =
            self.0.keys().filter_map(|file| path::child_of(folder, file)).map(String::from).collect();
        names.dedup();
        names
    }

    fn search(&self, folder: &str) -> Vec<String> {
        self.0.keys().filter(|file| *file != STDIN && path::below(folder, file).is_some()).cloned().collect()
    }
}

/// Files as they would be after some were rewritten.
pub struct Changed {
    pub base: Arc<dyn Files>,
    pub changes: MemoryFiles,
}

impl Files for Changed {
    fn read(&self, path: &str) -> Result<Option<FileEntry>, Error> {
        match self.changes.0.get(path) {
            Some(text) => Ok(Some(FileEntry::File(text.clone()))),
            None => self.base.read(path),
        }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.base.list(folder)
    }

    fn search(&self, folder: &str) -> Vec<String> {
        self.base.search(folder)
    }

    fn for_each(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        self.base.for_each(count, job);
    }
}
