//! Which settings hold for which paths.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use coreplan_syntax::path;

use super::input;
use crate::error::Error;
use crate::files::{STDIN, Wanted};
use crate::library::Library;
use crate::settings::Settings;
use crate::settings_file::{self, Entry, SettingsFile};
use crate::surroundings::Surroundings;
use crate::text::Place;

/// Paths that are read with the same settings.
pub(super) struct Group {
    pub paths: Vec<String>,
    /// That of its `[[configuration]]`.
    pub name: Option<String>,
    pub file: Option<Arc<SettingsFile>>,
    entry: Option<usize>,
    flags: Settings,
    /// The real paths that other groups have.
    claimed: HashSet<String>,
}

impl Group {
    pub fn surroundings(&self, library: &Library) -> Result<Surroundings, Error> {
        let files = &library.files;
        let read = |settings| Surroundings::read(files, settings, &library.clusters);
        let Some(file) = &self.file else {
            return read(self.flags.clone());
        };
        read(self.flags.clone().over(file.settings(self.entry)))
            .map_err(|error| file.confirm_files(files, self.entry).err().unwrap_or(error))
    }

    /// In the order of their paths.
    pub fn wanted(&self, library: &Library) -> Result<Vec<Wanted>, Error> {
        let mut wanted: BTreeMap<String, (bool, bool)> = BTreeMap::new();
        let is_claimed = |real: &str| {
            !self.claimed.is_empty()
                && path::ancestors(real).any(|ancestor| self.claimed.contains(ancestor))
        };
        for named in &self.paths {
            let real = library.files.real_path(named);
            if !library.is_folder(named)? {
                wanted.insert(named.clone(), (true, is_claimed(&real)));
                continue;
            }
            for file in library
                .search(named)
                .iter()
                .filter(|file| input::is_candidate(file))
            {
                let below = path::join(&real, path::below(named, file).unwrap_or(file));
                if !self
                    .file
                    .as_ref()
                    .is_some_and(|settings| settings.excludes(&below, &real))
                {
                    wanted
                        .entry(file.clone())
                        .or_insert((false, is_claimed(&below)));
                }
            }
        }
        Ok(wanted
            .into_iter()
            .map(|(file, (is_named, is_claimed))| Wanted {
                file,
                is_named,
                is_claimed,
            })
            .collect())
    }
}

/// Finds the `coreplan.toml` that is in force in a folder.
struct Finder<'a> {
    library: &'a Library,
    by_folder: HashMap<String, Option<Arc<SettingsFile>>>,
}

impl Finder<'_> {
    fn nearest(&mut self, folder: &str) -> Result<Option<Arc<SettingsFile>>, Error> {
        let files = &self.library.files;
        if let Some(known) = self.by_folder.get(&files.real_path(folder)) {
            return Ok(known.clone());
        }
        let mut passed = Vec::new();
        let mut found = None;
        for folder in files.ancestors(folder) {
            let real = files.real_path(&folder);
            if let Some(known) = self.by_folder.get(&real) {
                found = known.clone();
                break;
            }
            passed.push(real);
            let file = path::join(&folder, settings_file::NAME);
            if files.is_folder(&folder) && files.read(&file)?.is_some() {
                found = Some(Arc::new(SettingsFile::read(
                    files,
                    &self.library.text(&file)?,
                )?));
                break;
            }
        }
        self.by_folder
            .extend(passed.into_iter().map(|real| (real, found.clone())));
        Ok(found)
    }

    fn governing(&mut self, folder: &str) -> Result<Option<Arc<SettingsFile>>, Error> {
        self.nearest(folder)?
            .map_or_else(|| self.nearest("."), |file| Ok(Some(file)))
    }
}

/// One group for each `[[configuration]]` that `paths` reach, and one for all else under each `coreplan.toml`.
pub(super) fn plan(
    library: &Library,
    paths: &[String],
    flags: &Settings,
    rule_names: &mut Vec<(String, Place)>,
) -> Result<Vec<Group>, Error> {
    let mut finder = Finder {
        library,
        by_folder: HashMap::new(),
    };
    let group = |file| Group {
        paths: Vec::new(),
        name: None,
        file,
        entry: None,
        flags: flags.clone(),
        claimed: HashSet::new(),
    };
    let mut rests: BTreeMap<Option<String>, Group> = BTreeMap::new();
    if paths.is_empty() {
        rests.insert(None, group(finder.nearest(".")?));
    }
    let mut pending: Vec<String> = paths.iter().rev().map(|named| path::clean(named)).collect();
    let mut seen = HashSet::new();
    while let Some(mut named) = pending.pop() {
        if !library.is_folder(&named)? && path::file_name(&named) == settings_file::NAME {
            named = path::parent(&named).into();
        }
        let real = library.files.real_path(&named);
        if !seen.insert(if named == STDIN {
            named.clone()
        } else {
            real.clone()
        }) {
            continue;
        }
        let is_folder = library.is_folder(&named)?;
        let file = finder.governing(if is_folder {
            &named
        } else {
            path::parent(&named)
        })?;
        let rest = rests
            .entry(file.as_ref().map(|settings| settings.path.clone()))
            .or_insert_with(|| group(file.clone()));
        let found = if is_folder {
            library.search(&named)
        } else {
            Arc::default()
        };
        for inner in found
            .iter()
            .filter(|found| path::file_name(found) == settings_file::NAME)
            .map(|found| path::parent(found))
        {
            let inner_real = library.files.real_path(inner);
            if inner != named
                && !file
                    .as_ref()
                    .is_some_and(|settings| settings.excludes(&inner_real, &real))
            {
                rest.claimed.insert(inner_real);
                pending.push(inner.into());
            }
        }
        rest.paths.push(named);
    }
    let mut groups = Vec::new();
    for mut rest in rests.into_values() {
        if let Some(file) = rest.file.clone() {
            rule_names.extend(file.rule_names());
            let asked: Vec<_> = rest
                .paths
                .iter()
                .map(|named| (named.clone(), library.files.real_path(named)))
                .collect();
            for (at, entry) in file.entries.iter().enumerate() {
                let paths = reached(library, entry, &asked)?;
                rest.claimed.extend(
                    entry
                        .paths
                        .iter()
                        .map(|(own, _)| library.files.real_path(own)),
                );
                let declared = Group {
                    name: entry.name.clone(),
                    entry: Some(at),
                    ..group(Some(file.clone()))
                };
                groups.extend((!paths.is_empty()).then_some(Group { paths, ..declared }));
            }
        }
        groups.push(rest);
    }
    Ok(groups)
}

/// The part of an entry that the `asked` paths reach, with all its files, since those are applied together.
fn reached(
    library: &Library,
    entry: &Entry,
    asked: &[(String, String)],
) -> Result<Vec<String>, Error> {
    let mut paths = Vec::new();
    let mut others = Vec::new();
    for (own, place) in &entry.paths {
        let real = library.files.real_path(own);
        let is_folder = library.is_folder(own).map_err(|error| {
            Error::at(place, error.message()).with_help(
                "a path here starts at the folder of this file, and stays in the repository",
            )
        });
        if asked
            .iter()
            .any(|(_, asked)| path::below(asked, &real).is_some())
        {
            is_folder?;
            paths.push(own.clone());
        } else if is_folder == Ok(true) {
            paths.extend(
                asked
                    .iter()
                    .filter(|(_, asked)| path::below(&real, asked).is_some())
                    .map(|(named, _)| named.clone()),
            );
        } else {
            others.push(is_folder.map(|_| own.clone()));
        }
    }
    if !paths.is_empty() {
        paths.extend(others.into_iter().collect::<Result<Vec<_>, _>>()?);
    }
    Ok(paths)
}
