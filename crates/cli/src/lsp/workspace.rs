//! The open documents, what has been worked out about each, and which of that a change outdates.

use std::sync::{Arc, OnceLock};

use coreplan::path;
use lsp_types::Uri;

use super::buffers::Job;
use super::document::Document;
use super::reads::Change;
use super::snapshot::{Checked, Home, Opened, Snapshot};
use crate::inputs::SettingsArgs;
use crate::search;

/// An open document, with what is known of it.
pub struct Entry {
    pub document: Arc<Document>,
    /// `None` until a search has found it.
    pub home: Option<Home>,
    pub check: Check,
    /// The small project that tells what its words mean. It is opened when that is first asked.
    pub sample: Arc<OnceLock<Opened>>,
}

pub enum Check {
    Due,
    Running(Arc<Job>),
    Done(Arc<Checked>),
}

impl Entry {
    fn outdate(&mut self) {
        if let Check::Running(job) = &self.check {
            job.drop_result();
        }
        self.check = Check::Due;
        self.sample = Arc::default();
    }

    /// A running job sees the buffers as they were when it began, but a file as it is when it comes to read it.
    fn is_outdated_by(&self, change: &Change, place: Place) -> bool {
        match &self.check {
            Check::Due => true,
            Check::Running(job) => place == Place::Buffer || job.reads.are_touched_by(change),
            Check::Done(checked) => checked.opened.files.job.reads.are_touched_by(change),
        }
    }
}

/// Where a change happened.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Buffer,
    Disk,
}

pub struct Workspace {
    settings: Arc<SettingsArgs>,
    has_root: bool,
    /// The one that was edited last comes last.
    entries: Vec<Entry>,
    /// Whether some home may be wrong or missing.
    is_search_due: bool,
    /// Whether the editor has reported a change that calls for a search. A build reports thousands, so they are collected.
    has_disk_changed: bool,
    last_search: Arc<Job>,
}

impl Workspace {
    /// `has_root` says whether the working folder is the editor's project.
    pub fn new(settings: SettingsArgs, has_root: bool) -> Self {
        Self {
            settings: Arc::new(settings),
            has_root,
            entries: Vec::new(),
            is_search_due: false,
            has_disk_changed: false,
            last_search: Arc::default(),
        }
    }

    pub fn entry(&self, uri: &Uri) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.document.uri == *uri)
    }

    fn take_entry(&mut self, uri: &Uri) -> Option<Entry> {
        let is_it = |entry: &mut Entry| entry.document.uri == *uri;
        let mut entry = self.entries.extract_if(.., is_it).next()?;
        entry.outdate();
        Some(entry)
    }

    pub fn snapshot(&self) -> Snapshot {
        let documents = self.entries.iter().map(|entry| &entry.document);
        Snapshot {
            settings: self.settings.clone(),
            has_root: self.has_root,
            documents: documents
                .map(|document| (document.real_path.clone(), document.clone()))
                .collect(),
        }
    }

    /// Opens a document, or gives an open one its next version.
    pub fn set(&mut self, document: Document) {
        let real_path = document.real_path.clone();
        let (change, home) = match self.take_entry(&document.uri) {
            Some(earlier) => (Change::Edited(real_path), earlier.home),
            None => {
                self.is_search_due = true;
                (Change::AddedOrRemoved(real_path), None)
            }
        };
        self.outdate(&change, Place::Buffer);
        self.entries.push(Entry {
            document: Arc::new(document),
            home,
            check: Check::Due,
            sample: Arc::default(),
        });
    }

    pub fn close(&mut self, uri: &Uri) {
        if let Some(entry) = self.take_entry(uri) {
            let change = Change::AddedOrRemoved(entry.document.real_path.clone());
            self.outdate(&change, Place::Buffer);
        }
    }

    /// The saved text may make a configuration read other files than before.
    pub fn note_save(&mut self) {
        self.is_search_due = true;
    }

    pub fn note_on_disk(&mut self, change: &Change) {
        // Git and other tools keep changing their own folders, which no search enters.
        let is_tools_own =
            matches!(change, Change::AddedOrRemoved(entry) if self.is_tools_own(entry));
        if is_tools_own {
            return;
        }
        self.has_disk_changed |= self.last_search.reads.are_touched_by(change);
        self.outdate(change, Place::Disk);
    }

    /// The project itself may lie in such a folder, so those that hold an open document do not count.
    fn is_tools_own(&self, entry: &str) -> bool {
        let holds_document = |folder: &str| {
            let mut documents = self.entries.iter().map(|entry| &entry.document);
            documents.any(|document| path::below(folder, &document.real_path).is_some())
        };
        path::ancestors(path::parent(entry)).any(|folder| {
            search::is_tool_folder(path::file_name(folder)) && !holds_document(folder)
        })
    }

    /// Looks for changes on disk that the editor has not reported. Many editors report none.
    pub fn look_at_disk(&mut self) {
        self.is_search_due |= std::mem::take(&mut self.has_disk_changed);
        for entry in &mut self.entries {
            if let Check::Done(checked) = &entry.check
                && checked.opened.files.job.reads.are_outdated()
            {
                entry.outdate();
                self.is_search_due = true;
            }
        }
    }

    fn outdate(&mut self, change: &Change, place: Place) {
        for entry in &mut self.entries {
            if entry.is_outdated_by(change, place) {
                entry.outdate();
            }
        }
    }

    /// The documents whose homes to look for with `job`, if a search is due.
    pub fn begin_search(&mut self, job: &Arc<Job>) -> Option<Vec<Arc<Document>>> {
        if !std::mem::take(&mut self.is_search_due) {
            return None;
        }
        self.last_search = job.clone();
        let documents = self.entries.iter().map(|entry| entry.document.clone());
        Some(documents.collect())
    }

    pub fn end_search(&mut self, homes: Vec<(Uri, Home)>) {
        for (uri, home) in homes {
            let mut entries = self.entries.iter_mut();
            if let Some(entry) = entries.find(|entry| entry.document.uri == uri)
                && entry.home.as_ref() != Some(&home)
            {
                entry.home = Some(home);
                entry.outdate();
            }
        }
    }

    /// The document to check with `job`, if a check is due. The one that was edited last goes first.
    pub fn begin_check(&mut self, job: &Arc<Job>) -> Option<(Arc<Document>, Home)> {
        let is_ready =
            |entry: &&mut Entry| matches!(entry.check, Check::Due) && entry.home.is_some();
        let entry = self.entries.iter_mut().rfind(is_ready)?;
        entry.check = Check::Running(job.clone());
        Some((entry.document.clone(), entry.home.clone()?))
    }

    /// Keeps the result of the running check, and returns its document. It gives `None` if a change has outdated it.
    pub fn end_check(&mut self, checked: &Arc<Checked>) -> Option<Arc<Document>> {
        let is_running = |entry: &&mut Entry| matches!(entry.check, Check::Running(_));
        let entry = self.entries.iter_mut().find(is_running)?;
        entry.check = Check::Done(checked.clone());
        Some(entry.document.clone())
    }
}
