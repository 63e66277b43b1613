//! The editor's buffers at one moment, and the work on them that is too slow for the server's own thread.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use coreplan::check::Report;
use coreplan::{Error, Project, path};
use lsp_types::Uri;

use super::buffers::{Buffers, Job, Threads};
use super::document::{Document, relative};
use crate::inputs::SettingsArgs;
use crate::search;

/// Alone, a file with such an ending would be taken for a whole Corefile.
const FRAGMENT_ENDINGS: [&str; 3] = [".override", ".server", ".overlay"];

/// The paths to open for a document. Finding them takes a wide search, so they are kept while it is edited.
#[derive(Clone, PartialEq, Eq)]
pub struct Home {
    /// These give every configuration that reads it.
    pub checked: Vec<String>,
    /// These give just enough of those to tell what its words mean.
    pub sampled: Vec<String>,
    /// Whether no search found a configuration that reads it.
    pub is_alone: bool,
}

impl Home {
    pub fn alone(file: &str) -> Self {
        let is_fragment = FRAGMENT_ENDINGS.iter().any(|ending| file.ends_with(ending));
        let paths = if is_fragment {
            Vec::new()
        } else {
            vec![file.into()]
        };
        Self {
            checked: paths.clone(),
            sampled: paths,
            is_alone: true,
        }
    }
}

/// A project, and the files that it was opened on.
pub struct Opened {
    pub files: Arc<Buffers>,
    pub project: Result<Project, Error>,
}

/// The result of checking the configurations that read one document.
pub struct Checked {
    pub opened: Opened,
    pub report: Result<Report, Error>,
    pub is_alone: bool,
}

#[derive(Clone)]
pub struct Snapshot {
    pub settings: Arc<SettingsArgs>,
    /// Whether the working folder is the editor's project, and so worth searching.
    pub has_root: bool,
    /// The open documents, by their real paths.
    pub documents: BTreeMap<String, Arc<Document>>,
}

impl Snapshot {
    pub fn open(&self, paths: &[String], job: &Arc<Job>, threads: Threads) -> Opened {
        let files = Arc::new(Buffers {
            disk: self.settings.disk(paths, &[]),
            documents: self.documents.clone(),
            job: job.clone(),
            threads,
        });
        let project = Project::open(files.clone(), paths, &self.settings.settings());
        Opened { files, project }
    }

    pub fn check(&self, document: &Document, home: &Home, job: &Arc<Job>) -> Checked {
        let opened = self.open(&home.checked, job, Threads::Pool);
        let report = match &opened.project {
            Ok(project) => project.check_readers(&document.path, &|| job.is_wanted()),
            Err(error) => Err(error.clone()),
        };
        Checked {
            opened,
            report,
            is_alone: home.is_alone,
        }
    }

    /// The home of each of `documents`. Those in one repository share one search.
    pub fn find_homes(&self, documents: &[Arc<Document>], job: &Arc<Job>) -> Vec<(Uri, Home)> {
        let mut searches: HashMap<String, Opened> = HashMap::new();
        let mut readers_in = |input: &str, file: &str| {
            let opened = searches
                .entry(input.into())
                .or_insert_with(|| self.open(&[input.into()], job, Threads::Pool));
            opened.project.as_ref().ok()?.readers_of(file)
        };
        let mut find = |file: &str| {
            if let Some(top) = self.folder_to_search(file) {
                let readers = readers_in(&top, file)?;
                return Some((readers.folders, readers.sample));
            }
            // Outside any project, folders could be huge, so only a `Corefile` beside or above the file is tried.
            let corefile = ["../Corefile", "../../Corefile"]
                .map(|relative| path::join(file, relative))
                .into_iter()
                .find(|corefile| readers_in(corefile, file).is_some())?;
            Some((vec![corefile.clone()], vec![corefile]))
        };
        let mut homes = Vec::new();
        for document in documents {
            let home = match find(&document.path) {
                Some((checked, sampled)) => Home {
                    checked,
                    sampled,
                    is_alone: false,
                },
                None => Home::alone(&document.path),
            };
            homes.push((document.uri.clone(), home));
        }
        homes
    }

    /// The editor's project if that holds `file`, or else the file's git repository.
    fn folder_to_search(&self, file: &str) -> Option<String> {
        if self.has_root && Path::new(file).is_relative() {
            return Some(".".into());
        }
        let file = std::path::absolute(file).ok()?;
        search::repository(&file)?.to_str().map(relative)
    }
}
