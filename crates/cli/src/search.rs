//! Which files a search of a folder takes: all that git tracks, and all that it would offer to track.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::{DirEntry, WalkBuilder, WalkState};

use crate::{git, output};

/// Folders in which tools keep their own state and downloads.
const TOOL_FOLDERS: [&str; 7] = [
    ".git",
    ".hg",
    ".svn",
    ".terraform",
    ".terragrunt-cache",
    ".venv",
    ".cache",
];

/// The top of the git checkout that holds `path`.
pub fn repository(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// The files and links below `folder`, whose canonical path is `real`.
pub fn files(folder: &Path, real: &Path) -> BTreeSet<PathBuf> {
    let is_checkout = repository(real).is_some();
    let mut found = not_ignored(folder, is_checkout);
    if is_checkout {
        for file in tracked(folder) {
            // A tracked file may have been deleted.
            if !found.contains(&file) && file.symlink_metadata().is_ok_and(|kind| !kind.is_dir()) {
                found.insert(file);
            }
        }
    }
    found
}

fn not_ignored(folder: &Path, is_checkout: bool) -> BTreeSet<PathBuf> {
    let found = Mutex::new(BTreeSet::new());
    let mut walk = WalkBuilder::new(folder);
    // Without `require_git`, the rules of a .gitignore above the repository would count too.
    walk.require_git(is_checkout).parents(is_checkout);
    walk.hidden(false)
        .ignore(false)
        .git_global(false)
        .filter_entry(|entry| !is_tools_own(entry));
    walk.build_parallel().run(|| {
        Box::new(|entry| {
            if let Ok(entry) = entry
                && entry.file_type().is_some_and(|kind| !kind.is_dir())
            {
                found
                    .lock()
                    .expect("nothing panics while it holds the lock")
                    .insert(entry.into_path());
            }
            WalkState::Continue
        })
    });
    found.into_inner().unwrap_or_default()
}

fn is_tools_own(entry: &DirEntry) -> bool {
    is_tool_folder(&entry.file_name().to_string_lossy())
}

/// Whether a search passes over a folder of this name.
pub fn is_tool_folder(name: &str) -> bool {
    // In a mounted ConfigMap, the kubelet keeps a second copy of each file in `..data`.
    TOOL_FOLDERS.contains(&name) || name.starts_with("..")
}

fn tracked(folder: &Path) -> Vec<PathBuf> {
    match git::records(folder, &["ls-files", "--recurse-submodules", "-z"]) {
        Ok(names) => names.iter().map(|name| folder.join(name)).collect(),
        Err(error) => {
            output::remark(
                "assumed",
                &format!("git tracks no ignored file; {}", error.message()),
            );
            Vec::new()
        }
    }
}
