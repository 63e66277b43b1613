//! `coreplan.toml`: settings for all that lies in its folder, and for the configurations that it declares.

mod keys;
mod parse;

use std::collections::HashSet;
use std::sync::Arc;

use coreplan_syntax::path;
use glob::{MatchOptions, Pattern};

use crate::document::{Node, Value};
use crate::error::Error;
use crate::files::Files;
use crate::settings::Settings;
use crate::surroundings::Surroundings;
use crate::text::{Located, Place};
use keys::{Item, SETTINGS, Shape};

pub use keys::schema;

pub const NAME: &str = "coreplan.toml";

pub(crate) struct SettingsFile {
    pub path: String,
    pub entries: Vec<Entry>,
    real_folder: String,
    top: Node,
    exclude: Vec<Pattern>,
}

/// One `[[configuration]]`.
pub(crate) struct Entry {
    pub name: Option<String>,
    pub paths: Vec<(String, Place)>,
}

impl SettingsFile {
    pub fn read(files: &Arc<dyn Files>, text: &Located) -> Result<Self, Error> {
        let top = parse::parse(&**files, text)?;
        let mut names = HashSet::new();
        let entries = top.items_at("configuration").iter().map(|table| {
            if let Some(name) = table
                .get("name")
                .filter(|name| !names.insert(name.as_str()))
            {
                return Err(Error::at(
                    &name.place(),
                    "another configuration has this name",
                ));
            }
            if table.items_at("paths").is_empty() {
                let error = Error::at(&table.place(), "this configuration has no paths");
                return Err(
                    error.with_help("list its files or folders, as in paths = [\"clusters/prod\"]")
                );
            }
            Ok(Entry {
                name: table.str_at("name").map(String::from),
                paths: strings(table.items_at("paths")).collect(),
            })
        });
        let exclude = strings(top.items_at("exclude")).map(|(pattern, place)| {
            Pattern::new(&path::clean(pattern.trim_start_matches('/')))
                .map_err(|error| Error::at(&place, format!("invalid pattern: {}", error.msg)))
        });
        let file = Self {
            path: text.name().into(),
            entries: entries.collect::<Result<_, _>>()?,
            real_folder: files.real_path(path::parent(text.name())),
            exclude: exclude.collect::<Result<_, _>>()?,
            top: top.clone(),
        };
        file.tables()
            .try_for_each(|table| confirm(files, table, false))?;
        Ok(file)
    }

    fn tables(&self) -> impl Iterator<Item = &Node> {
        std::iter::once(&self.top).chain(self.top.items_at("configuration"))
    }

    fn entry(&self, entry: Option<usize>) -> Option<&Node> {
        self.top.items_at("configuration").get(entry?)
    }

    /// Those of an entry over those at the top.
    pub fn settings(&self, entry: Option<usize>) -> Settings {
        let Some(own) = self.entry(entry) else {
            return settings(self.top.entries());
        };
        // An entry can turn off what the top turns on.
        let is_inherited = |(key, _): &&(Node, Node)| {
            key.as_str().and_then(|key| own.str_at(key)) != Some("false")
        };
        settings(own.entries()).over(settings(self.top.entries().iter().filter(is_inherited)))
    }

    /// The first file that a setting names and that cannot be used, as an error at that setting.
    pub fn confirm_files(&self, files: &Arc<dyn Files>, entry: Option<usize>) -> Result<(), Error> {
        self.entry(entry)
            .into_iter()
            .chain([&self.top])
            .try_for_each(|table| confirm(files, table, true))
    }

    /// Whether a search of the folder `searched` leaves out `file`. Both are real paths.
    pub fn excludes(&self, file: &str, searched: &str) -> bool {
        let options = MatchOptions {
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        let steps = path::ancestors(file).take_while(|step| *step != searched);
        let mut inside = steps.filter_map(|step| path::below(&self.real_folder, step));
        !self.exclude.is_empty()
            && inside.any(|step| {
                self.exclude
                    .iter()
                    .any(|pattern| pattern.matches_with(step, options))
            })
    }

    pub fn rule_names(&self) -> Vec<(String, Place)> {
        let graded = self
            .tables()
            .filter_map(|table| table.get("severity"))
            .flat_map(Node::entries)
            .map(|entry| &entry.0);
        strings(
            self.tables()
                .flat_map(|table| table.items_at("ignore"))
                .chain(graded),
        )
        .collect()
    }
}

fn strings<'a>(nodes: impl IntoIterator<Item = &'a Node>) -> impl Iterator<Item = (String, Place)> {
    nodes
        .into_iter()
        .filter_map(|node| Some((node.as_str()?.into(), node.place())))
}

fn shape(key: &Node) -> Option<Shape> {
    SETTINGS
        .iter()
        .find(|row| Some(row.0) == key.as_str())
        .map(|row| row.1)
}

fn settings<'a>(entries: impl IntoIterator<Item = &'a (Node, Node)>) -> Settings {
    let known = entries.into_iter().filter(|(key, _)| shape(key).is_some());
    let fields =
        known.filter_map(|(key, value)| Some((key.as_str()?.to_string(), value.to_json())));
    serde_json::from_value(serde_json::Value::Object(fields.collect()))
        .expect("the keys are the fields of Settings")
}

/// Tries each value on its own, so that an error has its place: either those that name files, or the others.
fn confirm(files: &Arc<dyn Files>, table: &Node, of_files: bool) -> Result<(), Error> {
    for (key, value) in table.entries() {
        let parts: Vec<(&Node, Node)> = match (shape(key), of_files) {
            (Some(Shape::One(Item::Text)), false) | (Some(Shape::One(Item::Path)), true) => {
                vec![(value, value.clone())]
            }
            (Some(Shape::List(Item::Path)), true) => value
                .items()
                .iter()
                .map(|item| (item, item.with_value(Value::List([item.clone()].into()))))
                .collect(),
            (Some(Shape::Table(Item::Path)), true) => value
                .entries()
                .iter()
                .map(|entry| {
                    (
                        &entry.0,
                        value.with_value(Value::Map([entry.clone()].into())),
                    )
                })
                .collect(),
            _ => Vec::new(),
        };
        for (written, part) in parts {
            if let Err(error) = Surroundings::read(files, settings([&(key.clone(), part)])) {
                let about_path =
                    "a path here starts at the folder of this file, and stays in the repository";
                let help = error
                    .help()
                    .filter(|help| !of_files || !help.contains("path"))
                    .unwrap_or(about_path);
                return Err(Error::at(&written.place(), error.message()).with_help(help));
            }
        }
    }
    Ok(())
}
