//! The charts in the repository that bear on CoreDNS. Each is read once, and only when something asks for it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use coreplan_syntax::path;

use super::chart::{CHART_FILE, Chart};
use crate::files::Files;

type Slot = Arc<OnceLock<Option<Arc<Chart>>>>;

pub(crate) struct Catalog {
    pub(super) files: Arc<dyn Files>,
    by_folder: Mutex<HashMap<String, Slot>>,
    all: OnceLock<Vec<Arc<Chart>>>,
}

impl Catalog {
    pub fn new(files: &Arc<dyn Files>) -> Self {
        Self {
            files: files.clone(),
            by_folder: Mutex::default(),
            all: OnceLock::new(),
        }
    }

    /// The top of the repository that holds the working folder.
    fn top(&self) -> String {
        let top = self.files.ancestors(".").last();
        top.unwrap_or_else(|| ".".into())
    }

    pub fn in_folder(&self, folder: &str) -> Option<Arc<Chart>> {
        let folder = self.files.direct(path::clean(folder));
        let mut slots = self
            .by_folder
            .lock()
            .expect("nothing panics while it holds the lock");
        let slot = slots.entry(folder.clone()).or_default().clone();
        drop(slots);
        let load = || Chart::load(&self.files, &folder).filter(Chart::bears_on_coredns);
        slot.get_or_init(|| load().map(Arc::new)).clone()
    }

    /// A path that starts at the top of a repository, which may be any folder above `file`.
    pub(super) fn seen_from(&self, file: &str, from_top: &str) -> Option<String> {
        let from_top = from_top.trim_start_matches('/');
        let above = self.files.ancestors(path::parent(file));
        let mut folders: Vec<String> = above.chain([".".into()]).collect();
        folders.reverse();
        let paths = folders
            .iter()
            .map(|folder| self.files.direct(path::join(folder, from_top)));
        paths
            .into_iter()
            .find(|path| matches!(self.files.read(path), Ok(Some(_))))
    }

    pub fn all(&self) -> &[Arc<Chart>] {
        self.all.get_or_init(|| {
            let mut found = self.files.search(&self.top());
            found.retain(|file| path::file_name(file) == CHART_FILE);
            found.sort();
            found
                .iter()
                .filter_map(|file| self.in_folder(path::parent(file)))
                .collect()
        })
    }

    /// The chart of this name, if there is just one.
    pub(super) fn named(&self, name: &str) -> Option<Arc<Chart>> {
        let mut named = self.all().iter().filter(|chart| chart.name() == name);
        match (named.next(), named.next()) {
            (Some(only), None) => Some(only.clone()),
            _ => None,
        }
    }
}
