//! Finds the little that an editor must read and check again at each keystroke.

use std::collections::{BTreeSet, HashSet};

use coreplan_sources::{Error, FileEntry};
use coreplan_syntax::path;

use super::passage::draws_on;
use crate::check::Report;
use crate::project::Project;

/// Each folder costs a search of its own, so past this many it is quicker to search the one that holds them all.
const MOST_FOLDERS: usize = 8;

/// Where to find the configurations that read a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Readers {
    /// A few small folders whose search finds them all.
    pub folders: Vec<String>,
    /// Paths that give as few of them as it takes for `hover`, `complete` and `highlight` to know all the file's words.
    pub sample: Vec<String>,
}

impl Project {
    /// The smallest folder whose search finds every configuration here that reads `file`; `None` if none does.
    pub fn folder_for(&self, file: &str) -> Option<String> {
        common_folder(&self.readers_of(file)?.folders)
    }

    /// Where to find the configurations here that read `file`; `None` if none does.
    pub fn readers_of(&self, file: &str) -> Option<Readers> {
        let file = path::clean(file);
        let mut inputs: Vec<&[String]> = Vec::new();
        let mut sample = BTreeSet::new();
        let mut sampled_passages = HashSet::new();
        for index in self.reader_positions(&file, &|| true) {
            let paths = &self.found.configurations[index].origin.paths;
            let known = sampled_passages.len();
            sampled_passages.extend(self.passage_starts(index, &file));
            if inputs.is_empty() || sampled_passages.len() > known {
                sample.extend(paths.iter().cloned());
            }
            inputs.push(paths);
        }
        let unread = self.found.unread.iter().map(|unread| &unread.files[..]);
        inputs.extend(unread.filter(|files| files.contains(&file)));

        let folders = inputs.iter().filter_map(|paths| self.folder_of(paths));
        let mut folders = outermost(folders.collect());
        if folders.len() > MOST_FOLDERS {
            folders = Vec::from_iter(common_folder(&folders));
        }
        if folders.is_empty() {
            return None;
        }
        if sample.is_empty() {
            sample.insert(file);
        }
        let sample = sample.into_iter().collect();
        Some(Readers { folders, sample })
    }

    /// Like [`check`](Self::check), for only the configurations that read `file`, and without their `starts_on`.
    ///
    /// It gives up with an error soon after `is_wanted` returns false, as when the file has been edited again.
    pub fn check_readers(
        &self,
        file: &str,
        is_wanted: &(dyn Fn() -> bool + Sync),
    ) -> Result<Report, Error> {
        let readers = self.reader_positions(&path::clean(file), is_wanted);
        self.check_some(&readers, is_wanted)
    }

    /// The positions of the configurations that read `file`. Some are missing once `is_wanted` returns false.
    fn reader_positions(&self, file: &str, is_wanted: &(dyn Fn() -> bool + Sync)) -> Vec<usize> {
        let mut positions: Vec<usize> = (0..self.found.configurations.len()).collect();
        let is_reader = self.files.map(&positions, |&index| {
            let origin = &self.found.configurations[index].origin;
            origin.files.iter().any(|own| own == file)
                || is_wanted() && !self.passage_starts(index, file).is_empty()
        });
        positions.retain(|index| is_reader[*index]);
        positions
    }

    /// Where each text starts that a configuration loads, and that has a part in `file`.
    fn passage_starts(&self, index: usize, file: &str) -> Vec<String> {
        let loaded = self.loaded(index);
        let sources = loaded.servers.sources.iter();
        sources
            .map(|(source, _)| loaded.located(source))
            .filter(|text| draws_on(text, file))
            .map(|text| text.place(0..0).to_string())
            .collect()
    }

    /// The smallest folder that is, or holds, each of `paths`.
    fn folder_of(&self, paths: &[String]) -> Option<String> {
        let mut paths = paths.to_vec();
        let first = paths.first_mut()?;
        if self.files.read(first) != Ok(Some(FileEntry::Folder)) {
            *first = path::parent(first).into();
        }
        common_folder(&paths)
    }
}

/// The smallest folder that is, or holds, each of `paths`, the first of which is a folder.
fn common_folder(paths: &[String]) -> Option<String> {
    let mut upward = std::iter::successors(Some(paths.first()?.as_str()), |folder| {
        Some(path::parent(folder)).filter(|above| above != folder)
    });
    let holds_all = |folder: &&str| paths.iter().all(|own| path::below(folder, own).is_some());
    upward.find(holds_all).map(String::from)
}

/// Those of `folders` that lie in none of the others.
fn outermost(folders: BTreeSet<String>) -> Vec<String> {
    let is_inside_another = |folder: &str| {
        let mut others = folders.iter().filter(|other| *other != folder);
        others.any(|other| path::below(other, folder).is_some())
    };
    let outermost = folders.iter().filter(|folder| !is_inside_another(folder));
    outermost.cloned().collect()
}
