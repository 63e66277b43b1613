//! One document in its project, as one editor sees it.

use coreplan::{Files, Project};
use lsp_types::Uri;

use super::client::Client;
use super::document::Document;
use super::lines::Lines;
use super::snapshot::Opened;
use super::uri;

pub struct View<'a> {
    pub client: &'a Client,
    pub document: &'a Document,
    pub opened: &'a Opened,
}

/// A file of the project as the editor knows it.
pub struct EditorsFile {
    pub uri: Uri,
    /// There is none unless the editor has it open.
    pub version: Option<i32>,
    pub lines: Lines,
}

impl View<'_> {
    pub fn project(&self) -> Option<&Project> {
        self.opened.project.as_ref().ok()
    }

    /// `None` for text that a platform supplies, which is in no file.
    pub fn file(&self, path: &str) -> Option<EditorsFile> {
        let files = &*self.opened.files;
        let real_path = files.real_path(path);
        if let Some(document) = files.documents.get(&real_path) {
            return Some(EditorsFile {
                uri: document.uri.clone(),
                version: document.version,
                lines: document.lines.clone(),
            });
        }
        let text = (files as &dyn Files).text(path).ok()?;
        Some(EditorsFile {
            uri: uri::from_path(&real_path),
            version: None,
            lines: Lines::new(text, self.client.encoding),
        })
    }
}
