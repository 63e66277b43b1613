//! The open documents, and the project that each belongs to.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use coreplan::check::Report;
use coreplan::{Error, Files, Project, path};
use lsp_types::Uri;

use super::buffers::Buffers;
use super::lines::Lines;
use super::uri;
use crate::inputs::{SettingsArgs, portable};
use crate::search;

/// A file that the editor has open.
pub struct Document {
    /// The path starts at the working folder if the file lies in that, and is otherwise absolute.
    pub path: String,
    pub version: Option<i32>,
    pub lines: Lines,
}

/// A project, which is checked when its report is first needed.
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
    pub uri: &'a Uri,
    pub document: &'a Document,
    pub opened: &'a Opened,
    /// Whether no search found a configuration that reads it.
    pub is_alone: bool,
}

impl View<'_> {
    pub fn project(&self) -> Option<&Project> {
        self.opened.project.as_ref().ok()
    }

    /// Runs `job` on a file of the project. It gives `None` for text that a platform supplies, which is in no file.
    pub fn in_file<T>(&self, file: &str, job: impl FnOnce(Uri, &Lines) -> T) -> Option<T> {
        if file == self.document.path {
            return Some(job(self.uri.clone(), &self.document.lines));
        }
        let files = &self.opened.files;
        let lines = Lines::new(&files.text(file).ok()?);
        Some(job(uri::from_path(&files.real_path(file)), &lines))
    }
}

pub struct Workspace {
    settings: SettingsArgs,
    /// Whether the working folder is the editor's project, and so worth searching.
    has_root: bool,
    documents: HashMap<Uri, Document>,
    /// For a document's path, what to open for it. Finding that takes a wide search, so it is kept until a save.
    homes: HashMap<String, Option<String>>,
    /// The projects, by the path that was opened. They are kept until any text changes.
    projects: HashMap<Option<String>, Opened>,
}

impl Workspace {
    pub fn new(settings: SettingsArgs, has_root: bool) -> Self {
        Self {
            settings,
            has_root,
            documents: HashMap::new(),
            homes: HashMap::new(),
            projects: HashMap::new(),
        }
    }

    pub fn uris(&self) -> Vec<Uri> {
        let mut uris: Vec<Uri> = self.documents.keys().cloned().collect();
        uris.sort_by(|a, b| a.0.cmp(&b.0));
        uris
    }

    /// Opens a document, or gives an open one a new text.
    pub fn set_text(&mut self, uri: Uri, version: Option<i32>, text: &str) {
        let document = Document {
            path: local(&uri),
            version,
            lines: Lines::new(text),
        };
        self.documents.insert(uri, document);
        self.projects.clear();
    }

    pub fn close(&mut self, uri: &Uri) {
        self.documents.remove(uri);
        self.projects.clear();
    }

    /// Drops all that was learnt from the files on disk, since one of them changed.
    pub fn forget_disk(&mut self) {
        self.homes.clear();
        self.projects.clear();
    }

    pub fn view<'a>(&'a mut self, uri: &'a Uri) -> Option<View<'a>> {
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
        let input = if home.is_none() && !is_fragment {
            Some(file)
        } else {
            home.clone()
        };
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
        let top = if self.has_root && Path::new(file).is_relative() {
            Some(".".into())
        } else {
            search::repository(&std::path::absolute(file).ok()?)
                .and_then(Path::to_str)
                .map(relative)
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
fn local(uri: &Uri) -> String {
    uri::to_path(uri).map_or_else(|| uri.0.replace(['/', ':'], "%"), |path| relative(&path))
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
