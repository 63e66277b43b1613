//! The user's files, wherever they are held.
#![warn(missing_docs)]

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use coreplan_syntax::path;

use crate::error::Error;
use crate::text::{Abridged, Located};

/// The path that stands for standard input.
pub const STDIN: &str = "-";

/// What a path leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileEntry {
    /// A file in UTF-8, with U+FFFD for each byte that is not.
    File(Arc<str>),
    /// A file that is saved as UTF-16. kubectl reads such a manifest, and CoreDNS reads no such file.
    Utf16(Arc<str>),
    /// A large dump of a cluster, without the fields that DNS has no use for. An [`Abridger`](crate::Abridger) makes it.
    Abridged(Abridged),
    /// A folder.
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

    /// The one path that every spelling of `path` leads to. It is for comparing, and is not shown.
    fn real_path(&self, path: &str) -> String {
        path::clean(path)
    }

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
        self.for_each(items.len(), &|at| {
            *results[at].lock().expect("each has one user") = Some(job(&items[at]))
        });
        results
            .into_iter()
            .filter_map(|result| result.into_inner().ok()?)
            .collect()
    }

    /// `folder` and those above it, up to the top of its repository or of what may be read.
    pub fn ancestors(&self, folder: &str) -> impl Iterator<Item = String> {
        let mut last = folder.to_string();
        std::iter::once(last.clone()).chain(std::iter::from_fn(move || {
            let above = path::join(&last, "..");
            let goes_on = self.is_folder(&above)
                && self.real_path(&above) != self.real_path(&last)
                && self.read(&path::join(&last, ".git")) == Ok(None);
            goes_on
                .then_some(above)
                .inspect(|above| last.clone_from(above))
        }))
    }

    pub(crate) fn is_folder(&self, path: &str) -> bool {
        self.read(path) == Ok(Some(FileEntry::Folder))
    }

    /// A clean path without a detour through the folders above the working one.
    pub(crate) fn direct(&self, path: String) -> String {
        if !path.starts_with("../") {
            return path;
        }
        let mut folder = self.real_path(".");
        let mut up = String::from(".");
        let target = path::join(&folder, &path);
        while folder.contains('/') && folder != "/" {
            if let Some(rest) = path::below(&folder, &target) {
                return path::join(&up, rest);
            }
            (folder, up) = (path::parent(&folder).into(), path::join(&up, ".."));
        }
        path
    }

    /// The text of a file of Kubernetes objects, in any encoding that kubectl reads.
    pub fn manifests(&self, path: &str) -> Result<Arc<str>, Error> {
        match self.read(&path::clean(path))? {
            Some(FileEntry::File(text) | FileEntry::Utf16(text)) => Ok(text),
            _ => self.text(path),
        }
    }

    /// A file of Kubernetes objects that will only be read, and so may be abridged.
    pub(crate) fn dump(&self, path: &str) -> Result<Located, Error> {
        match self.read(&path::clean(path))? {
            Some(FileEntry::Abridged(file)) => Ok(Located::abridged(path, file)),
            Some(FileEntry::File(text) | FileEntry::Utf16(text)) => Ok(Located::file(path, text)),
            _ => Ok(Located::file(path, self.text(path)?)),
        }
    }

    /// The whole text of a file that must exist.
    pub fn text(&self, path: &str) -> Result<Arc<str>, Error> {
        match self.read(&path::clean(path))? {
            Some(FileEntry::File(text)) => Ok(text),
            Some(FileEntry::Utf16(text)) => Err(not_utf8(&Located::file(path, text))),
            Some(FileEntry::Abridged(_)) => Err(not_whole(path)),
            Some(FileEntry::Folder) => {
                Err(Error::new(format!("{path} is a folder")).with_help("name a file in it"))
            }
            None => Err(missing(path)),
        }
    }
}

pub(crate) fn not_utf8(text: &Located) -> Error {
    Error::at(&text.first_line(), "this file is saved as UTF-16").with_help("save it as UTF-8")
}

pub(crate) fn not_whole(path: &str) -> Error {
    Error::new(format!(
        "{path} is a dump that is too large to be read whole or changed"
    ))
    .with_help("save the Corefile alone: `kubectl get cm coredns -n kube-system -o yaml`")
}

pub(crate) fn missing(path: &str) -> Error {
    Error::new(format!("{path}: no such file or folder"))
        .with_help("check the path, which starts at the working folder")
        .not_found()
}

/// Files held in memory. Collect it from pairs of path and text.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(BTreeMap<String, Arc<str>>);

impl<Path: AsRef<str>, Text: AsRef<str>> FromIterator<(Path, Text)> for MemoryFiles {
    fn from_iter<Pairs: IntoIterator<Item = (Path, Text)>>(files: Pairs) -> Self {
        Self(
            files
                .into_iter()
                .map(|(name, text)| (path::clean(name.as_ref()), text.as_ref().into()))
                .collect(),
        )
    }
}

impl MemoryFiles {
    fn below(&self, folder: &str) -> impl Iterator<Item = &String> {
        let start = if folder == "." {
            String::new()
        } else {
            format!("{}/", folder.trim_end_matches('/'))
        };
        let files = self.0.range(start.clone()..).map(|(file, _)| file);
        files
            .take_while(move |file| file.starts_with(&start))
            .filter(move |file| path::below(folder, file).is_some())
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &str) -> Result<Option<FileEntry>, Error> {
        let folder =
            || (path == "." || self.below(path).next().is_some()).then_some(FileEntry::Folder);
        Ok(self
            .0
            .get(path)
            .cloned()
            .map(FileEntry::File)
            .or_else(folder))
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<String> = self
            .below(folder)
            .filter_map(|file| path::child_of(folder, file))
            .map(String::from)
            .collect();
        names.dedup();
        names
    }

    fn search(&self, folder: &str) -> Vec<String> {
        self.below(folder)
            .filter(|file| *file != STDIN)
            .cloned()
            .collect()
    }
}

/// Files as they would be after some were rewritten.
pub struct Changed {
    /// The files as they are.
    base: Arc<dyn Files>,
    /// The new texts by their real paths, since configurations may reach one file by different names.
    changes: MemoryFiles,
}

impl Changed {
    /// `texts` are pairs of a path and its new text.
    pub fn new(
        base: &Arc<dyn Files>,
        texts: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Self {
        let texts = texts
            .into_iter()
            .map(|(file, text)| (base.real_path(file.as_ref()), text));
        Self {
            base: base.clone(),
            changes: texts.collect(),
        }
    }
}

impl Files for Changed {
    fn read(&self, path: &str) -> Result<Option<FileEntry>, Error> {
        match self.changes.0.get(&path::clean(&self.base.real_path(path))) {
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

    fn real_path(&self, path: &str) -> String {
        self.base.real_path(path)
    }

    fn for_each(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        self.base.for_each(count, job);
    }
}

/// A file that was named, or that a search found.
pub(crate) struct Wanted {
    pub file: String,
    pub is_named: bool,
    /// Whether `coreplan.toml` gives it to another configuration.
    pub is_claimed: bool,
}
