//! `coreplan.toml`: settings for all that lies in its folder, and for the configurations that it declares.

mod read;
#[cfg(feature = "schema")]
pub mod schema;

use std::collections::HashSet;
use std::sync::Arc;

use coreplan_syntax::path;
use glob::{MatchOptions, Pattern};

use crate::error::Error;
use crate::files::{self, Files};
use crate::settings::Settings;
use crate::surroundings::Surroundings;
use crate::text::{Located, Place};
use read::{EntryKeys, Reader, Table, WrittenValue};

pub const NAME: &str = "coreplan.toml";

pub(crate) struct SettingsFile {
    pub path: String,
    pub entries: Vec<Entry>,
    real_folder: String,
    exclude: Vec<Pattern>,
    /// The settings at the top of the file.
    settings: Settings,
    values: Vec<WrittenValue>,
    rule_names: Vec<(String, Place)>,
}

/// One `[[configuration]]`.
pub(crate) struct Entry {
    pub name: Option<String>,
    pub paths: Vec<(String, Place)>,
    settings: Settings,
    values: Vec<WrittenValue>,
}

impl SettingsFile {
    pub fn read(files: &Arc<dyn Files>, text: &Located) -> Result<Self, Error> {
        let reader = Reader {
            files: &**files,
            text,
        };
        let (top, tables) = reader.tables()?;
        let mut file = Self {
            path: text.name().into(),
            entries: Vec::new(),
            real_folder: files.real_path(path::parent(text.name())),
            exclude: Vec::new(),
            settings: top.settings,
            values: top.values,
            rule_names: top.rule_names,
        };

        let mut names = HashSet::new();
        for mut table in tables {
            if let Some(name) = &table.own.name
                && !names.insert(name.get_ref().clone())
            {
                let place = text.place(name.span());
                return Err(Error::at(&place, "another configuration has this name"));
            }
            file.rule_names.append(&mut table.rule_names);
            file.entries.push(Entry::new(&reader, table)?);
        }

        for written in &top.own.exclude {
            let pattern = path::clean(written.get_ref().trim_start_matches('/'));
            file.exclude.push(Pattern::new(&pattern).map_err(|error| {
                Error::at(
                    &text.place(written.span()),
                    format!("invalid pattern: {}", error.msg),
                )
            })?);
        }

        // The files that settings name are opened later, and only for the configurations that a job works on.
        let entry_values = file.entries.iter().flat_map(|entry| &entry.values);
        for value in file.values.iter().chain(entry_values) {
            if value.settings.local_paths().is_empty() {
                confirm(files, value)?;
            }
        }
        Ok(file)
    }

    /// The settings of an entry laid over those at the top, or those at the top alone.
    pub fn settings(&self, entry: Option<usize>) -> Settings {
        match entry {
            Some(index) => self.entries[index].settings.clone(),
            None => self.settings.clone(),
        }
    }

    /// The first file that a setting names and that cannot be used, as an error at that setting.
    pub fn confirm_files(&self, files: &Arc<dyn Files>, entry: Option<usize>) -> Result<(), Error> {
        let entry_values = entry.iter().flat_map(|index| &self.entries[*index].values);
        for value in entry_values.chain(&self.values) {
            confirm(files, value)?;
        }
        Ok(())
    }

    /// Whether a search of the folder `searched` leaves out `file`. Both are real paths.
    pub fn excludes(&self, file: &str, searched: &str) -> bool {
        if self.exclude.is_empty() {
            return false;
        }
        let options = MatchOptions {
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        path::ancestors(file)
            .take_while(|step| *step != searched)
            .filter_map(|step| path::below(&self.real_folder, step))
            .any(|step| {
                self.exclude
                    .iter()
                    .any(|pattern| pattern.matches_with(step, options))
            })
    }

    /// The rules that `ignore` and `severity` name, anywhere in the file.
    pub fn rule_names(&self) -> Vec<(String, Place)> {
        self.rule_names.clone()
    }
}

impl Entry {
    fn new(reader: &Reader, table: Table<EntryKeys>) -> Result<Self, Error> {
        if table.own.paths.is_empty() {
            return Err(Error::at(&table.place, "this configuration has no paths")
                .with_help("list its files or folders, as in paths = [\"clusters/prod\"]"));
        }
        let paths = table.own.paths.iter().map(|written| {
            (
                reader.resolve(written.get_ref()),
                reader.text.place(written.span()),
            )
        });
        Ok(Self {
            paths: paths.collect(),
            name: table.own.name.map(|name| name.into_inner()),
            settings: table.settings,
            values: table.values,
        })
    }
}

/// Tries one value on its own, so that an error has its place.
fn confirm(files: &Arc<dyn Files>, value: &WrittenValue) -> Result<(), Error> {
    for local in value.settings.local_paths() {
        let entry = files.read(&path::clean(&local));
        if let Err(error) = entry.and_then(|entry| entry.ok_or_else(|| files::missing(&local))) {
            let help = "a path here starts at the folder of this file, and stays in the repository";
            return Err(error.caused_at(&value.place).with_help(help));
        }
    }
    match Surroundings::read(files, value.settings.clone(), &Default::default()) {
        Ok(_) => Ok(()),
        Err(error) => Err(error.caused_at(&value.place)),
    }
}
