//! The disk, with the editor's buffers laid over it.

use std::collections::BTreeMap;
use std::sync::Arc;

use coreplan::{Error, FileEntry, Files, path};

use crate::disk::Disk;

pub struct Buffers {
    disk: Arc<Disk>,
    /// Each buffer's text, by its real path.
    texts: BTreeMap<String, Arc<str>>,
}

impl Buffers {
    pub fn new<'a>(disk: Arc<Disk>, texts: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        Self {
            texts: texts
                .map(|(path, text)| (disk.real_path(path), text.into()))
                .collect(),
            disk,
        }
    }

    /// The paths, from `folder`, of the buffers below it. They need not have been saved yet.
    fn below(&self, folder: &str) -> Vec<&str> {
        let folder = self.real_path(folder);
        self.texts
            .keys()
            .filter_map(|file| path::below(&folder, file))
            .filter(|rest| !rest.is_empty())
            .collect()
    }
}

fn sorted(mut names: Vec<String>) -> Vec<String> {
    names.sort();
    names.dedup();
    names
}

impl Files for Buffers {
    fn read(&self, path: &str) -> Result<Option<FileEntry>, Error> {
        match self.texts.get(&self.real_path(path)) {
            Some(text) => Ok(Some(FileEntry::File(text.clone()))),
            None => self.disk.read(path),
        }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let unsaved = self
            .below(folder)
            .into_iter()
            .filter(|rest| !rest.contains('/'))
            .map(String::from);
        sorted(unsaved.chain(self.disk.list(folder)).collect())
    }

    fn search(&self, folder: &str) -> Vec<String> {
        let unsaved = self
            .below(folder)
            .into_iter()
            .map(|rest| path::join(folder, rest));
        sorted(unsaved.chain(self.disk.search(folder)).collect())
    }

    fn real_path(&self, path: &str) -> String {
        self.disk.real_path(path)
    }

    fn for_each(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        self.disk.for_each(count, job);
    }
}
