//! The open documents, and the project that each belongs to.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use coreplan::check::Report;
use coreplan::{Error, Files, Project};
use coreplan_syntax::path;
use serde_json::Value;

use super::buffers::Buffers;
use super::lines::Lines;
use super::uri;
use crate::disk;
use crate::inputs::{SettingsArgs, portable};

pub struct Document {
    /// From the working folder, if it lies in that.
    pub path: String,
    pub version: Value,
    pub lines: Lines,
}

pub struct Opened {
    pub files: Arc<dyn Files>,
    pub project: Result<Project, Error>,
    report: OnceCell<Result<Report, Error>>,
}

impl Opened {
    pub fn report(&self) -> &Result<Report, Error> {
        self.report
            .get_or_init(|| self.project.as_ref().map_err(Error::clone)?.check())
    }
}

/// One document in its project.
pub struct View<'a> {
    pub uri: &'a str,
    pub document: &'a Document,
    pub opened: &'a Opened,
    /// Whether no search found a configuration that reads it.
    pub is_alone: bool,
}

pub struct Workspace {
    settings: SettingsArgs,
    /// Whether the working folder is the editor's project, and so worth searching.
    has_root: bool,
    documents: BTreeMap<String, Document>,
    /// For a document's path, what to open for it. Finding that takes a wide search, so it is kept until a save.
    homes: HashMap<String, Option<String>>,
    /// By the path that was opened. It is kept until any text changes.
    projects: HashMap<Option<String>, Opened>,
}

impl Workspace {
    pub fn new(settings: SettingsArgs, has_root: bool) -> Self {
        Self {
            settings,
            has_root,
            documents: BTreeMap::new(),
            homes: HashMap::new(),
            projects: HashMap::new(),
        }
    }

    pub fn uris(&self) -> Vec<String> {
        self.documents.keys().cloned().collect()
    }

    /// Takes in a notification, and returns whether any finding may have changed.
    pub fn notice(&mut self, method: &str, params: &Value) -> bool {
        let about = &params["textDocument"];
        let changed = params["contentChanges"]
            .as_array()
            .and_then(|changes| changes.last());
        match (
            method,
            about["uri"].as_str(),
            changed.unwrap_or(about)["text"].as_str(),
        ) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(uri), Some(text)) => {
                let document = Document {
                    path: local(uri),
                    version: about["version"].clone(),
                    lines: Lines::new(text),
                };
                self.documents.insert(uri.into(), document);
            }
            ("textDocument/didClose", Some(uri), _) => drop(self.documents.remove(uri)),
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", ..) => self.homes.clear(),
            _ => return false,
        }
        self.projects.clear();
        true
    }

    pub fn view<'a>(&'a mut self, uri: &'a str) -> Option<View<'a>> {
        let file = self.documents.get(uri)?.path.clone();
        if !self.homes.contains_key(&file) {
            let home = self.find_home(&file);
            self.homes.insert(file.clone(), home);
        }
        let home = self.homes[&file].clone();
        // Alone, a fragment would be taken for a whole Corefile.
        let is_fragment = [".override", ".server", ".overlay"]
            .iter()
            .any(|ending| file.ends_with(ending));
        let input = home.clone().or((!is_fragment).then_some(file));
        self.open(input.clone());
        Some(View {
            uri,
            document: &self.documents[uri],
            opened: &self.projects[&input],
            is_alone: home.is_none(),
        })
    }

    fn open(&mut self, input: Option<String>) -> &Opened {
        self.projects.entry(input).or_insert_with_key(|input| {
            let texts = self
                .documents
                .values()
                .map(|document| (document.path.as_str(), document.lines.text()));
            let files: Arc<dyn Files> = Arc::new(Buffers::new(
                self.settings.disk(input.as_slice(), &[]),
                texts,
            ));
            let project = Project::open(files.clone(), input.as_slice(), &self.settings.settings());
            Opened {
                files,
                project,
                report: OnceCell::new(),
            }
        })
    }

    /// Outside any project, folders could be huge, and only a `Corefile` beside or above the file is tried.
    fn find_home(&mut self, file: &str) -> Option<String> {
        let top = match Path::new(file).is_absolute() || !self.has_root {
            true => disk::repository(&std::path::absolute(file).ok()?)
                .and_then(Path::to_str)
                .map(relative),
            false => Some(".".into()),
        };
        let mut folder_for = |input: &str| {
            self.open(Some(input.into()))
                .project
                .as_ref()
                .ok()?
                .folder_for(file)
        };
        match top {
            Some(top) => folder_for(&top),
            None => ["../Corefile", "../../Corefile"]
                .map(|relative| path::join(file, relative))
                .into_iter()
                .find(|corefile| folder_for(corefile).is_some()),
        }
    }
}

/// A buffer that is no file gets a name that no file is likely to have.
fn local(uri: &str) -> String {
    uri::to_path(uri).map_or_else(|| uri.replace(['/', ':'], "%"), |path| relative(&path))
}

/// The editor may know the working folder by a link to it.
fn relative(file: &str) -> String {
    let here = Path::new(".").canonicalize().ok();
    let root = Path::new(file)
        .ancestors()
        .find(|folder| here.is_some() && folder.canonicalize().ok() == here);
    let inside = root.and_then(|root| Path::new(file).strip_prefix(root).ok()?.to_str());
    path::clean(&portable(inside.unwrap_or(file)))
}
