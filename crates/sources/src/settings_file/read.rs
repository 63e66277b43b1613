//! Reads the tables of `coreplan.toml`.
//!
//! The top of the file and each `[[configuration]]` have a few keys of their own. All their other keys are the fields
//! of [`Settings`], which this module does not list: a new field is a new key.

use std::collections::BTreeMap;
use std::ops::Range;

use coreplan_coredns::suggest::{nearest, one_of};
use coreplan_syntax::path;
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use crate::error::Error;
use crate::files::Files;
use crate::settings::{Settings, SeverityName};
use crate::text::{Located, Place};

/// This field of [`Settings`] chooses among the configurations of one run, so a file cannot set it.
pub(super) const FLAG_ONLY: &str = "select";
/// The key whose tables are the entries.
const ENTRIES: &str = "configuration";

/// The keys that stand only at the top of the file.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub(super) struct TopKeys {
    /// Patterns of files and folders that a search leaves out.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub exclude: Vec<Spanned<String>>,
}

/// The keys that stand only in a `[[configuration]]`.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub(super) struct EntryKeys {
    /// Its name in reports and for `--select`.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub name: Option<Spanned<String>>,
    /// Files that are applied together, and folders to search.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub paths: Vec<Spanned<String>>,
}

/// The settings that name rules. This crate does not know the rules, so it hands the names on with their places.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RuleKeys {
    ignore: Vec<Spanned<String>>,
    severity: BTreeMap<Spanned<String>, SeverityName>,
}

/// The top of the file, or one `[[configuration]]`.
pub(super) struct Table<Own> {
    pub own: Own,
    pub place: Place,
    /// An entry's settings include those that it inherits from the top.
    pub settings: Settings,
    pub values: Vec<WrittenValue>,
    pub rule_names: Vec<(String, Place)>,
}

/// One value of a setting, or one item of its list or table. Trying it alone shows where an error comes from.
pub(super) struct WrittenValue {
    pub settings: Settings,
    pub place: Place,
}

pub(super) struct Reader<'a> {
    pub files: &'a dyn Files,
    pub text: &'a Located,
}

impl Reader<'_> {
    /// The top of the file, and its entries.
    pub fn tables(&self) -> Result<(Table<TopKeys>, Vec<Table<EntryKeys>>), Error> {
        let content = self.text.content();
        let document = DeTable::parse(content).map_err(|error| {
            let start = content.floor_char_boundary(error.span().unwrap_or_default().start);
            self.error(start..start, format!("invalid TOML: {}", error.message()))
        })?;
        let mut top_keys = document.into_inner();
        let declared = top_keys.remove(ENTRIES);
        let top = self.table(&top_keys, 0..0)?;
        let Some(declared) = declared else {
            return Ok((top, Vec::new()));
        };

        let not_entries = |value: &Spanned<DeValue>| {
            let message = format!("`{ENTRIES}` takes tables that each start with [[{ENTRIES}]]");
            self.error(value.span(), message)
        };
        let declared = declared
            .get_ref()
            .as_array()
            .ok_or_else(|| not_entries(&declared))?;
        let mut entries = Vec::new();
        for value in declared {
            let keys = value
                .get_ref()
                .as_table()
                .ok_or_else(|| not_entries(value))?;
            let mut entry = self.table(keys, value.span())?;
            // An entry can turn off what the top turns on.
            let mut inherited = top_keys.clone();
            for (key, value) in keys {
                if value.get_ref().as_bool() == Some(false) {
                    inherited.remove(key);
                }
            }
            entry.settings = entry.settings.over(self.settings(inherited)?);
            entries.push(entry);
        }
        Ok((top, entries))
    }

    /// A path in the file starts at the file's folder. This gives it from the working folder.
    pub fn resolve(&self, written: &str) -> String {
        self.files
            .direct(path::join(path::parent(self.text.name()), written))
    }

    fn table<Own: Default + Serialize + DeserializeOwned>(
        &self,
        keys: &DeTable,
        span: Range<usize>,
    ) -> Result<Table<Own>, Error> {
        let mut known = defaults::<Own>();
        known.extend(defaults::<Settings>());
        let mut values = Vec::new();
        for (key, value) in keys {
            if !known.contains_key(key.get_ref().as_ref()) {
                let error = self.error(key.span(), format!("unknown key `{key}`"));
                return Err(error.with_help(unknown_key_help(key.get_ref(), &known)));
            }
            for (span, item) in items(value) {
                values.push(WrittenValue {
                    settings: self.settings(table_of(key, item))?,
                    place: self.text.place(span),
                });
            }
        }
        let rules: RuleKeys = self.deserialize(keys.clone())?;
        let rule_names = rules.ignore.iter().chain(rules.severity.keys());
        Ok(Table {
            own: self.deserialize(keys.clone())?,
            place: self.text.place(span),
            settings: self.settings(keys.clone())?,
            values,
            rule_names: rule_names
                .map(|name| (name.get_ref().clone(), self.text.place(name.span())))
                .collect(),
        })
    }

    /// The settings among `keys`.
    fn settings(&self, mut keys: DeTable) -> Result<Settings, Error> {
        for name in defaults::<TopKeys>()
            .keys()
            .chain(defaults::<EntryKeys>().keys())
        {
            keys.remove(name.as_str());
        }
        let mut settings: Settings = self.deserialize(keys)?;
        for path in settings.local_paths_mut() {
            *path = self.resolve(path);
        }
        Ok(settings)
    }

    fn deserialize<T: DeserializeOwned>(&self, keys: DeTable) -> Result<T, Error> {
        let table = Spanned::new(0..0, DeValue::Table(keys));
        serde_path_to_error::deserialize(table.into_deserializer()).map_err(|error| {
            let key = error
                .path()
                .iter()
                .next()
                .map(ToString::to_string)
                .unwrap_or_default();
            let cause = error.inner();
            let message = format!("`{key}` is not valid: {}", cause.message());
            self.error(cause.span().unwrap_or_default(), message)
                .with_help(shape_help(&key))
        })
    }

    fn error(&self, span: Range<usize>, message: String) -> Error {
        Error::at(&self.text.place(span), message)
    }
}

/// The keys that a file may give to `T`, each with its default value.
fn defaults<T: Default + Serialize>() -> Map<String, Value> {
    let mut keys: Map<String, Value> = serde_json::to_value(T::default())
        .and_then(serde_json::from_value)
        .expect("a struct serialises to an object");
    keys.shift_remove(FLAG_ONLY);
    keys
}

fn table_of<'a>(key: &Spanned<DeString<'a>>, value: Spanned<DeValue<'a>>) -> DeTable<'a> {
    DeTable::from_iter([(key.clone(), value)])
}

/// Splits a list or a table into lists or tables of one item, each with the span of that item.
fn items<'a>(value: &Spanned<DeValue<'a>>) -> Vec<(Range<usize>, Spanned<DeValue<'a>>)> {
    let part = |part| Spanned::new(value.span(), part);
    match value.get_ref() {
        DeValue::Array(list) => list
            .iter()
            .map(|item| {
                (
                    item.span(),
                    part(DeValue::Array([item.clone()].into_iter().collect())),
                )
            })
            .collect(),
        DeValue::Table(table) => table
            .iter()
            .map(|(key, item)| {
                (
                    key.span(),
                    part(DeValue::Table(table_of(key, item.clone()))),
                )
            })
            .collect(),
        _ => vec![(value.span(), value.clone())],
    }
}

/// Says how to write a value for `key`, judging by its default.
fn shape_help(key: &str) -> String {
    let mut known = defaults::<Settings>();
    known.extend(defaults::<TopKeys>());
    known.extend(defaults::<EntryKeys>());
    match known.get(key) {
        Some(Value::Bool(_)) => "write true or false".into(),
        Some(Value::Array(_)) => format!("write a list of strings, as in {key} = [\"…\"]"),
        Some(Value::Object(_)) => {
            format!("write a table with its keys in quotes, as in {key} = {{ \"…\" = … }}")
        }
        _ => "write a string in quotes".into(),
    }
}

fn unknown_key_help(key: &str, known: &Map<String, Value>) -> String {
    if key == ENTRIES || defaults::<TopKeys>().contains_key(key) {
        return format!("move it above the first [[{ENTRIES}]]");
    }
    if defaults::<EntryKeys>().contains_key(key) {
        return format!("move it below a line [[{ENTRIES}]]");
    }
    let names = known.keys().map(String::as_str);
    match nearest(key, names.clone().chain([ENTRIES])) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("a key here is {}", one_of(names)),
    }
}
