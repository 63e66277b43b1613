//! Kustomizations, and the files and folders that each one names.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use coreplan_syntax::path;

use super::{generator, plugins};
use crate::document::Node;
use crate::error::Error;
use crate::library::Library;
use crate::settings::Settings;
use crate::sniff::KUSTOMIZATIONS;

pub(super) struct Kustomization {
    pub file: String,
    pub real_folder: String,
    pub node: Result<Node, Error>,
    /// The paths of its resources and components, which may be folders.
    pub parts: Vec<String>,
    /// Those of its patches and of what its generators read.
    files: Vec<String>,
}

impl Kustomization {
    pub fn folder(&self) -> &str {
        path::parent(&self.file)
    }

    pub fn is_component(&self) -> bool {
        self.node
            .as_ref()
            .is_ok_and(|node| node.kind() == "Component")
    }
}

pub(super) struct Graph<'a> {
    pub library: &'a Library,
    pub settings: &'a Settings,
    by_folder: HashMap<String, Option<Arc<Kustomization>>>,
}

/// Whether Kustomize would fetch it, where there is no such file.
pub(super) fn is_remote(written: &str) -> bool {
    written.contains("://")
        || written.contains("?ref=")
        || ["git@", "github.com"]
            .iter()
            .any(|prefix| written.starts_with(prefix))
}

/// An entry of `patchesStrategicMerge` is a path or the patch itself.
pub(super) fn is_inline(entry: &Node) -> bool {
    entry
        .as_str()
        .is_some_and(|text| text.contains(['\n', '{']))
}

pub(super) fn resources(kustomization: &Node) -> impl Iterator<Item = &Node> {
    kustomization
        .items_at("resources")
        .iter()
        .chain(kustomization.items_at("bases"))
}

/// The files that the patches, replacements and generators of a kustomization or a built-in plugin read.
fn named_files(holder: &Node) -> Vec<&str> {
    let lists = [
        "patches",
        "patchesJson6902",
        "patchesStrategicMerge",
        "paths",
        "replacements",
    ];
    let entries = lists
        .iter()
        .flat_map(|list| holder.items_at(list))
        .chain([holder])
        .filter(|entry| !is_inline(entry));
    let mut files: Vec<&str> = entries
        .filter_map(|entry| entry.str_at("path").or(entry.as_str()))
        .collect();
    let generators = holder
        .items_at("configMapGenerator")
        .iter()
        .chain(holder.items_at("secretGenerator"));
    files.extend(generators.chain([holder]).flat_map(generator::paths));
    files
}

impl<'a> Graph<'a> {
    pub fn new(library: &'a Library, settings: &'a Settings) -> Self {
        Self {
            library,
            settings,
            by_folder: HashMap::new(),
        }
    }

    pub fn join(&self, folder: &str, written: &str) -> String {
        self.library.files.direct(path::join(folder, written))
    }

    /// The kustomization of a folder, if it is one and has one.
    pub fn at(&mut self, folder: &str) -> Option<Arc<Kustomization>> {
        if let Some(known) = self.by_folder.get(folder) {
            return known.clone();
        }
        let mut files = KUSTOMIZATIONS.iter().map(|name| path::join(folder, name));
        let is_folder = self.library.is_folder(folder) == Ok(true);
        let file = is_folder
            .then(|| files.find(|file| self.library.text(file).is_ok()))
            .flatten();
        let found = file.map(|file| Arc::new(self.read(file)));
        self.by_folder.insert(folder.into(), found.clone());
        found
    }

    fn read(&self, file: String) -> Kustomization {
        let node = self
            .library
            .objects(&file, self.settings)
            .and_then(|documents| match documents.first() {
                Some(node) if node.is_map() => Ok(node.clone()),
                _ => Err(Error::at(
                    &self.library.text(&file)?.first_line(),
                    "this kustomization has no fields",
                )),
            });
        let folder = path::parent(&file);
        let local = |written: &str| (!is_remote(written)).then(|| self.join(folder, written));
        let mut parts = Vec::new();
        let mut files = Vec::new();
        if let Ok(node) = &node {
            parts.extend(
                resources(node)
                    .chain(node.items_at("components"))
                    .filter_map(|entry| local(entry.as_str()?)),
            );
            let mut holders = vec![node.clone()];
            for entry in node
                .items_at("generators")
                .iter()
                .chain(node.items_at("transformers"))
            {
                let Some(file) = entry.as_str().and_then(local) else {
                    continue;
                };
                holders.extend(
                    plugins::built_in(self.library, self.settings, entry, &file)
                        .into_iter()
                        .flatten(),
                );
                if !is_inline(entry) {
                    files.push(file);
                }
            }
            files.extend(holders.iter().flat_map(named_files).filter_map(local));
        }
        Kustomization {
            real_folder: self.library.files.real_path(folder),
            file,
            node,
            parts,
            files,
        }
    }

    /// Every file that building these files and folders reads or looks for.
    pub fn closure(&mut self, mut pending: Vec<String>) -> BTreeSet<String> {
        let mut files = BTreeSet::new();
        let mut seen = HashSet::new();
        while let Some(part) = pending.pop() {
            match self.at(&part) {
                Some(it) if seen.insert(it.real_folder.clone()) => {
                    files.extend(it.files.iter().chain([&it.file]).cloned());
                    pending.extend(it.parts.iter().cloned());
                }
                Some(_) => {}
                // A folder that is missing, or has lost its kustomization, is awaited as well.
                None if self.library.is_folder(&part) != Ok(false) => {
                    files.extend([path::join(&part, KUSTOMIZATIONS[0]), part]);
                }
                None => drop(files.insert(part)),
            }
        }
        files
    }
}
