//! A file that the editor has open.

use std::path::Path;

use coreplan::{Files, path};
use lsp_types::Uri;

use super::lines::Lines;
use super::uri;
use crate::disk::{Disk, portable};

/// One version of an open file.
pub struct Document {
    pub uri: Uri,
    /// It starts at the working folder if the file lies in that, and is otherwise absolute.
    pub path: String,
    /// The one path that every name of the file leads to.
    pub real_path: String,
    pub version: Option<i32>,
    pub lines: Lines,
}

impl Document {
    pub fn new(uri: Uri, version: Option<i32>, lines: Lines) -> Self {
        let path = match uri::to_path(&uri) {
            Some(path) => relative(&path),
            // A buffer that is no file gets a name that no file is likely to have.
            None => uri.0.replace(['/', ':'], "%"),
        };
        Self {
            uri,
            real_path: Disk::new(&[], &[]).real_path(&path),
            path,
            version,
            lines,
        }
    }

    pub fn next_version(&self, version: Option<i32>, lines: Lines) -> Self {
        Self {
            uri: self.uri.clone(),
            path: self.path.clone(),
            real_path: self.real_path.clone(),
            version,
            lines,
        }
    }
}

/// The path from the working folder, if `file` lies in that. The editor may know that folder by a link to it.
pub fn relative(file: &str) -> String {
    let here = Path::new(".").canonicalize().ok();
    let root = Path::new(file)
        .ancestors()
        .find(|folder| here.is_some() && folder.canonicalize().ok() == here);
    let inside = root.and_then(|root| Path::new(file).strip_prefix(root).ok()?.to_str());
    path::clean(&portable(inside.unwrap_or(file)))
}
