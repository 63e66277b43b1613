//! Which folders are root modules, and with which files of values each is evaluated.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use coreplan_syntax::path;

use super::speaks_of_coredns;
use crate::error::Error;
use crate::files::Wanted;
use crate::hcl::{Module, Modules, Values, is_module_file};
use crate::settings::Settings;

/// The modules of a search that have to do with CoreDNS.
pub(crate) struct Roots {
    pub roots: Vec<Root>,
    /// The folders of the modules that speak of CoreDNS, and of those that lead to one.
    pub folders: BTreeSet<String>,
}

/// A module that no other module of the search calls.
pub(crate) struct Root {
    pub module: Arc<Module>,
    /// The files of values that were named, which stand in for those that would be found.
    named_values: Vec<String>,
    /// Those that may be meant for it, besides the ones that Terraform loads by itself.
    found_values: Vec<String>,
}

/// The values of one `terraform apply`.
pub(crate) struct ValueSet {
    /// The file that `-var-file` would name, from the module's folder. It is empty if there is none.
    pub label: String,
    /// Weakest first.
    pub files: Vec<Arc<Values>>,
}

fn is_values_file(file: &str) -> bool {
    file.trim_end_matches(".json").ends_with(".tfvars")
}

fn is_loaded_by_itself(file: &str) -> bool {
    let name = path::file_name(file).trim_end_matches(".json");
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

impl Roots {
    pub fn among(modules: &Modules, wanted: &[Wanted]) -> Self {
        let files = modules.files;
        let is_terraform = |wanted: &&Wanted| {
            let is_download = wanted.file.split('/').any(|step| step == ".terraform");
            (is_module_file(&wanted.file) || is_values_file(&wanted.file))
                && (wanted.is_named || !is_download)
        };
        let wanted: Vec<&Wanted> = wanted.iter().filter(is_terraform).collect();
        let has_module = |folder: &str| files.list(folder).iter().any(|name| is_module_file(name));
        let mut speaking = BTreeSet::new();
        let mut calling = BTreeSet::new();
        for (wanted, text) in wanted
            .iter()
            .zip(files.map(&wanted, |wanted| files.text(&wanted.file)))
        {
            let (folder, text) = (path::parent(&wanted.file), text.unwrap_or_default());
            if speaks_of_coredns(&text) && has_module(folder) {
                speaking.insert(folder.to_string());
            }
            if wanted.is_named
                || text.contains("module") && (text.contains("\"./") || text.contains("\"../"))
            {
                calling.insert(folder.to_string());
            }
        }
        // A search has seen each module that matters, but a named file may lead to one that it has not.
        let has_named = wanted.iter().any(|wanted| wanted.is_named);
        if speaking.is_empty() && calling.is_empty() {
            return Self {
                roots: Vec::new(),
                folders: speaking,
            };
        }
        let starts: Vec<String> = speaking.union(&calling).cloned().collect();
        let calls = call_graph(modules, &starts);
        let speaks = |folder: &&String| {
            let is_unseen = has_named
                || !wanted
                    .iter()
                    .any(|wanted| path::parent(&wanted.file) == *folder);
            is_unseen
                && modules
                    .get(folder)
                    .files
                    .iter()
                    .any(|file| speaks_of_coredns(file.content()))
        };
        let mut folders = speaking;
        folders.extend(calls.keys().filter(speaks).cloned());
        while let Some(caller) = calls
            .keys()
            .find(|folder| !folders.contains(*folder) && !calls[*folder].is_disjoint(&folders))
        {
            folders.insert(caller.clone());
        }
        let is_called = |folder: &String| {
            calls
                .iter()
                .any(|(caller, called)| caller != folder && called.contains(folder))
        };
        let root = |folder: &String| Root::new(modules, folder, &wanted);
        let roots = folders
            .iter()
            .filter(|folder| !is_called(folder))
            .map(root)
            .collect();
        Self { roots, folders }
    }
}

/// For each module that is reached from `starts`, the folders of those that it calls.
fn call_graph(modules: &Modules, starts: &[String]) -> BTreeMap<String, BTreeSet<String>> {
    let mut calls = BTreeMap::new();
    let mut pending = starts.to_vec();
    while !pending.is_empty() {
        let called = modules.files.map(&pending, |folder| -> BTreeSet<String> {
            modules
                .get(folder)
                .declarations
                .iter()
                .filter_map(|call| call.called_folder())
                .collect()
        });
        let next: BTreeSet<String> = called.iter().flatten().cloned().collect();
        calls.extend(pending.drain(..).zip(called));
        pending.extend(
            next.into_iter()
                .filter(|folder| !calls.contains_key(folder)),
        );
    }
    calls
}

impl Root {
    fn new(modules: &Modules, folder: &str, wanted: &[&Wanted]) -> Self {
        let files = modules.files;
        let has_module = |folder: &str| files.list(folder).iter().any(|name| is_module_file(name));
        // A file belongs to the nearest module above it. One that is below none may serve any.
        let may_be_own = |file: &str| {
            let owner = path::ancestors(path::parent(file))
                .chain(["."])
                .find(|above| has_module(above));
            owner.is_none_or(|owner| owner == folder)
        };
        let is_extra = |file: &str| {
            is_values_file(file) && !(is_loaded_by_itself(file) && path::parent(file) == folder)
        };
        let own = wanted
            .iter()
            .filter(|wanted| is_extra(&wanted.file) && may_be_own(&wanted.file));
        let named_values = own
            .clone()
            .filter(|wanted| wanted.is_named)
            .map(|wanted| wanted.file.clone())
            .collect();
        let beside = files
            .list(folder)
            .into_iter()
            .map(|name| path::join(folder, &name));
        let found: BTreeSet<String> = own
            .map(|wanted| wanted.file.clone())
            .chain(beside.filter(|file| is_extra(file)))
            .collect();
        Self {
            module: modules.get(folder),
            named_values,
            found_values: found.into_iter().collect(),
        }
    }

    pub fn value_sets(
        &self,
        modules: &Modules,
        settings: &Settings,
    ) -> Result<Vec<ValueSet>, Error> {
        let folder = &self.module.folder;
        let read = |file: &String| Values::read(modules.files, file).map(Arc::new);
        let mut automatic: Vec<String> = modules.files.list(folder);
        automatic.retain(|name| is_loaded_by_itself(name));
        automatic.sort_by_key(|name| (name.contains(".auto."), name.clone()));
        let given = settings
            .values
            .iter()
            .filter(|file| is_values_file(file) || file.ends_with(".json"));
        let given: Vec<String> = given.map(|file| path::clean(file)).collect();
        let layers = automatic
            .iter()
            .map(|name| path::join(folder, name))
            .chain(given.iter().cloned());
        let base = layers
            .map(|file| read(&file))
            .collect::<Result<Vec<_>, _>>()?;
        let mut sets = Vec::new();
        let extras = match (&given[..], &self.named_values[..]) {
            ([], []) => &self.found_values[..],
            ([], named) => named,
            _ => &[],
        };
        for file in extras {
            let below = path::below(folder, file);
            let values = match read(file) {
                Err(_) if below.is_none() => continue,
                values => values?,
            };
            let declared = values
                .names()
                .filter(|name| self.module.has_variable(name))
                .count();
            if declared > 0 && (below.is_some() || declared == values.names().count()) {
                let files = base.iter().cloned().chain([values]).collect();
                sets.push(ValueSet {
                    label: below.unwrap_or(path::file_name(file)).into(),
                    files,
                });
            }
        }
        let is_set = |name: &str| {
            base.iter()
                .any(|values| values.names().any(|own| own == name))
        };
        let can_stand_alone =
            self.named_values.is_empty() && self.module.required_variables().all(is_set);
        if sets.is_empty() || can_stand_alone {
            sets.insert(
                0,
                ValueSet {
                    label: String::new(),
                    files: base,
                },
            );
        }
        Ok(sets)
    }
}
