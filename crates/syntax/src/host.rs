//! The one door to files and variables.

use std::collections::BTreeMap;

use crate::{Need, Supply, Text, path};

const LONGEST_NAME: usize = 255;
const LONGEST_PATH: usize = 4095;

/// What CoreDNS would find in its container. Paths are absolute and clean.
pub trait Host: Send + Sync {
    fn read(&self, path: &str) -> Lookup<Entry>;
    /// Matching paths, sorted. [`path::glob`] does the matching.
    fn glob(&self, pattern: &str) -> Lookup<Vec<String>>;
    fn env(&self, name: &str) -> Lookup<String>;
    fn working_directory(&self) -> &str;
}

/// "Not there" and "we were not told" are different answers: only the first can be an error.
#[derive(Clone, Debug, PartialEq)]
pub enum Lookup<T> {
    Known(T),
    Absent,
    Unknown(Need),
}

impl<T> Lookup<T> {
    /// Says what would make it known, if it is unknown.
    pub fn met_by(self, supply: impl FnOnce() -> Supply) -> Self {
        match self {
            Self::Unknown(need) => Self::Unknown(need.met_by(supply())),
            settled => settled,
        }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Lookup<U> {
        match self {
            Self::Known(value) => Lookup::Known(convert(value)),
            Self::Absent => Lookup::Absent,
            Self::Unknown(need) => Lookup::Unknown(need),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    File(Text),
    Directory,
}

/// Why the kernel cannot follow a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It goes through a folder that does not exist, and out again by `..`.
    Missing,
    /// An error other than "no such file", as a clause.
    Refused(String),
}

/// Follows the absolute `path` name by name, as written. [`path::clean`] would hide what stands in its way.
pub fn obstacle(path: &str, host: &dyn Host) -> Option<Obstacle> {
    if path.len() > LONGEST_PATH {
        return Some(Obstacle::Refused(format!(
            "it is longer than {LONGEST_PATH} bytes"
        )));
    }
    let mut folder = String::from("/");
    for name in path.split('/').skip(1) {
        match host.read(&folder) {
            Lookup::Known(Entry::File(_)) => {
                return Some(Obstacle::Refused(format!("{folder} is a file")));
            }
            Lookup::Absent if name == ".." => return Some(Obstacle::Missing),
            Lookup::Absent => {}
            _ if name.len() > LONGEST_NAME => {
                return Some(Obstacle::Refused(format!(
                    "a name in it is longer than {LONGEST_NAME} bytes"
                )));
            }
            _ => {}
        }
        folder = path::join(&folder, name);
    }
    None
}

/// A container that holds exactly these files and variables.
#[derive(Clone, Debug, Default)]
pub struct MemoryHost {
    pub files: BTreeMap<String, Text>,
    pub env: BTreeMap<String, String>,
    pub working_directory: String,
}

impl MemoryHost {
    fn list(&self, directory: &str) -> Vec<String> {
        self.files
            .keys()
            .filter_map(|file| path::child_of(directory, file))
            .map(String::from)
            .collect()
    }
}

impl Host for MemoryHost {
    fn read(&self, path: &str) -> Lookup<Entry> {
        match self.files.get(path) {
            Some(text) => Lookup::Known(Entry::File(text.clone())),
            None if self.list(path).is_empty() => Lookup::Absent,
            None => Lookup::Known(Entry::Directory),
        }
    }

    fn glob(&self, pattern: &str) -> Lookup<Vec<String>> {
        Lookup::Known(path::glob(pattern, &|directory| self.list(directory)))
    }

    fn env(&self, name: &str) -> Lookup<String> {
        self.env
            .get(name)
            .cloned()
            .map_or(Lookup::Absent, Lookup::Known)
    }

    fn working_directory(&self) -> &str {
        &self.working_directory
    }
}
