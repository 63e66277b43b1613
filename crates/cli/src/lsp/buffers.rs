//! The disk, with the editor's buffers laid over it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use coreplan::{Error, FileEntry, Files, path};

use super::document::Document;
use super::reads::Reads;
use crate::disk::Disk;

/// What the server knows of a job that runs on another thread.
#[derive(Default)]
pub struct Job {
    pub reads: Reads,
    is_dropped: AtomicBool,
}

impl Job {
    /// Says that its result will be thrown away, so that it ends as soon as it can.
    pub fn drop_result(&self) {
        self.is_dropped.store(true, Ordering::Relaxed);
    }

    pub fn is_wanted(&self) -> bool {
        !self.is_dropped.load(Ordering::Relaxed)
    }
}

/// The threads on which a job's parts run.
#[derive(Clone, Copy)]
pub enum Threads {
    /// The shared pool, where they wait their turn behind those of other jobs.
    Pool,
    /// Only the job's own.
    Own,
}

pub struct Buffers {
    pub disk: Arc<Disk>,
    /// The open documents, by their real paths.
    pub documents: BTreeMap<String, Arc<Document>>,
    pub job: Arc<Job>,
    pub threads: Threads,
}

impl Buffers {
    /// The paths, from `real_folder`, of the buffers below it. They need not have been saved yet.
    fn below<'a>(&'a self, real_folder: &'a str) -> impl Iterator<Item = &'a str> {
        self.documents
            .keys()
            .filter_map(move |file| path::below(real_folder, file))
            .filter(|rest| !rest.is_empty())
    }
}

fn sorted(mut names: Vec<String>) -> Vec<String> {
    names.sort();
    names.dedup();
    names
}

impl Files for Buffers {
    fn read(&self, path: &str) -> Result<Option<FileEntry>, Error> {
        if !self.job.is_wanted() {
            return Err(Error::new("the files have changed"));
        }
        let real_path = self.real_path(path);
        if let Some(document) = self.documents.get(&real_path) {
            self.job.reads.add_buffer(real_path);
            return Ok(Some(FileEntry::File(document.lines.text().clone())));
        }
        self.job.reads.add_file(real_path);
        self.disk.read(path)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let real_folder = self.real_path(folder);
        self.job.reads.add_listing(&real_folder);
        let mut names = self.disk.list(folder);
        let unsaved = self.below(&real_folder).filter(|rest| !rest.contains('/'));
        names.extend(unsaved.map(String::from));
        sorted(names)
    }

    fn search(&self, folder: &str) -> Vec<String> {
        let real_folder = self.real_path(folder);
        self.job.reads.add_search(&real_folder);
        let mut files = self.disk.search(folder);
        for rest in files.iter().filter_map(|file| path::below(folder, file)) {
            let file = path::join(&real_folder, rest);
            let holders = path::ancestors(path::parent(&file));
            for holder in holders.take_while(|holder| *holder != real_folder) {
                self.job.reads.add_listing(holder);
            }
        }
        let unsaved = self.below(&real_folder);
        files.extend(unsaved.map(|rest| path::join(folder, rest)));
        sorted(files)
    }

    fn real_path(&self, path: &str) -> String {
        self.disk.real_path(path)
    }

    fn for_each(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        match self.threads {
            Threads::Pool => self.disk.for_each(count, job),
            Threads::Own => {
                for position in 0..count {
                    job(position);
                }
            }
        }
    }
}
