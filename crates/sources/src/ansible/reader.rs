//! Ansible's files, found by its naming rules. Each is parsed once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use coreplan_syntax::path;

use crate::document::{Node, Value, yaml};
use crate::files::Files;
use crate::text::Located;

const ENDINGS: [&str; 4] = [".yml", ".yaml", ".json", ""];
/// A link can make a folder hold itself.
const DEEPEST_FOLDER: usize = 8;

pub(super) struct Reader {
    pub files: Arc<dyn Files>,
    documents: Mutex<HashMap<String, Option<Node>>>,
}

impl Reader {
    pub fn new(files: Arc<dyn Files>) -> Self {
        Self {
            files,
            documents: Mutex::default(),
        }
    }

    pub fn text(&self, file: &str) -> Option<Located> {
        Some(Located::file(file, self.files.text(file).ok()?))
    }

    /// A file's document. One that is encrypted or invalid is a string, and one that is empty is null.
    pub fn document(&self, file: &str) -> Option<Node> {
        let documents = || {
            self.documents
                .lock()
                .expect("nothing panics while it holds the lock")
        };
        if let Some(known) = documents().get(file) {
            return known.clone();
        }
        let document = self.text(file).map(|source| {
            let whole = Node {
                value: Value::Null,
                range: 0..0,
                source: source.clone(),
            };
            match yaml::parse(&source) {
                Ok(documents) => documents.into_iter().next().unwrap_or(whole),
                Err(_) => whole.with_value(Value::Text(source)),
            }
        });
        documents().insert(file.into(), document.clone());
        document
    }

    /// The document at `stem` with any of the endings that Ansible tries.
    pub fn named(&self, stem: &str) -> Option<Node> {
        ENDINGS
            .iter()
            .find_map(|ending| self.document(&format!("{stem}{ending}")))
    }

    /// The variables at `stem`, which is a file or a folder of files. The weakest come first.
    pub fn variables(&self, stem: &str) -> Vec<Node> {
        let mut found = Vec::new();
        if self.files.is_folder(stem) {
            self.gather(stem, DEEPEST_FOLDER, &mut found);
        } else {
            found.extend(self.named(stem));
        }
        found
    }

    fn gather(&self, folder: &str, levels: usize, found: &mut Vec<Node>) {
        for name in self.list(folder) {
            let file = path::join(folder, &name);
            if !self.files.is_folder(&file) {
                if stem(&name) != name || !name.contains('.') {
                    found.extend(self.document(&file));
                }
            } else if levels > 0 {
                self.gather(&file, levels - 1, found);
            }
        }
    }

    /// A folder's entries in order, without hidden files and backups.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let mut names = self.files.list(folder);
        names.retain(|name| !name.starts_with('.') && !name.ends_with('~'));
        names.sort();
        names
    }

    /// The paths that a setting of the `ansible.cfg` nearest above `folder` lists.
    pub fn configured_paths(&self, folder: &str, key: &str) -> Vec<String> {
        let config = self
            .files
            .ancestors(folder)
            .find_map(|above| self.text(&path::join(&above, "ansible.cfg")));
        let Some(config) = config else {
            return Vec::new();
        };
        let settings = config
            .content()
            .lines()
            .filter_map(|line| line.split_once('='));
        let values = settings
            .filter(|(name, _)| name.trim() == key)
            .flat_map(|(_, value)| value.split([':', ',']));
        let local = values
            .map(str::trim)
            .filter(|value| !value.is_empty() && !value.starts_with(['/', '~', '$']));
        local
            .map(|value| path::join(path::parent(config.name()), value))
            .collect()
    }
}

/// A file's name without the ending of YAML or JSON.
pub(super) fn stem(name: &str) -> &str {
    ENDINGS
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .unwrap_or(name)
}

/// A list's items, or else the value itself, as Ansible takes many of its keywords.
pub(super) fn one_or_many(node: &Node) -> &[Node] {
    match &node.value {
        Value::List(items) => items,
        Value::Null => &[],
        _ => std::slice::from_ref(node),
    }
}
