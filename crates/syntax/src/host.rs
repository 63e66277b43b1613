//! The one door to files and variables.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::{Text, path};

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

/// Something that was not supplied, and how to supply it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need(Arc<(String, Option<String>)>);

impl Need {
    /// `what` is a noun phrase, such as "the file /etc/zone.db"; `flag` is the option that would supply it.
    pub fn new(what: impl Into<String>, flag: impl Into<String>) -> Self {
        Self(Arc::new((what.into(), Some(flag.into()))))
    }

    /// Something that no flag can supply, such as the contents of a remote backend.
    pub fn remote(what: impl Into<String>) -> Self {
        Self(Arc::new((what.into(), None)))
    }

    pub fn what(&self) -> &str {
        &self.0.0
    }

    pub fn flag(&self) -> Option<&str> {
        self.0.1.as_deref()
    }
}

impl fmt::Display for Need {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.flag() {
            Some(flag) => write!(out, "{} was not supplied ({flag})", self.what()),
            None => write!(out, "{} cannot be known offline", self.what()),
        }
    }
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
