//! The files and folders that a job looked at, which tell whether a change can alter its result.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, MutexGuard};
use std::time::SystemTime;

use coreplan::path;

/// Something that happened to the file or folder of a real path.
pub enum Change {
    Edited(String),
    AddedOrRemoved(String),
}

#[derive(Default)]
pub struct Reads(Mutex<Record>);

/// All its paths are real ones.
#[derive(Default)]
struct Record {
    /// What was read or looked for. What came from the disk has the stamp that it had just before.
    read: BTreeMap<String, Option<Stamp>>,
    /// The folders whose entries were looked at, each with its time just before or after.
    folders: BTreeMap<String, Option<SystemTime>>,
    /// The folders that were searched to any depth.
    searched: BTreeSet<String>,
}

/// Enough of what is at a path to tell that it has changed.
#[derive(PartialEq, Eq)]
enum Stamp {
    Absent,
    Folder,
    File {
        length: u64,
        modified: Option<SystemTime>,
    },
}

impl Stamp {
    fn of(path: &str) -> Self {
        match Path::new(path).metadata() {
            Err(_) => Self::Absent,
            Ok(metadata) if metadata.is_dir() => Self::Folder,
            Ok(metadata) => Self::File {
                length: metadata.len(),
                modified: metadata.modified().ok(),
            },
        }
    }
}

/// The time at which a folder last gained or lost an entry.
fn modified(folder: &str) -> Option<SystemTime> {
    Path::new(folder).metadata().ok()?.modified().ok()
}

impl Reads {
    fn record(&self) -> MutexGuard<'_, Record> {
        self.0
            .lock()
            .expect("nothing panics while it holds the lock")
    }

    pub fn add_buffer(&self, real_path: String) {
        self.record().read.insert(real_path, None);
    }

    pub fn add_file(&self, real_path: String) {
        let stamp = Stamp::of(&real_path);
        self.record().read.entry(real_path).or_insert(Some(stamp));
    }

    pub fn add_listing(&self, real_folder: &str) {
        let mut record = self.record();
        if !record.folders.contains_key(real_folder) {
            let time = modified(real_folder);
            record.folders.insert(real_folder.into(), time);
        }
    }

    pub fn add_search(&self, real_folder: &str) {
        self.add_listing(real_folder);
        self.record().searched.insert(real_folder.into());
    }

    pub fn are_touched_by(&self, change: &Change) -> bool {
        let record = self.record();
        match change {
            Change::Edited(file) => record.read.contains_key(file),
            Change::AddedOrRemoved(entry) => {
                let inside = format!("{entry}/");
                let next = record.read.range(inside.clone()..).next();
                record.read.contains_key(entry)
                    || next.is_some_and(|(file, _)| file.starts_with(&inside))
                    || record.folders.contains_key(path::parent(entry))
                    || path::ancestors(entry).any(|folder| record.searched.contains(folder))
            }
        }
    }

    /// Whether the disk is no longer as it was read.
    pub fn are_outdated(&self) -> bool {
        let record = self.record();
        let mut files = record.read.iter();
        let mut folders = record.folders.iter();
        files.any(|(file, stamp)| stamp.as_ref().is_some_and(|then| *then != Stamp::of(file)))
            || folders.any(|(folder, then)| *then != modified(folder))
    }
}
