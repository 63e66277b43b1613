//! TOML text to a [`Node`] tree that has only known keys, with values of the right shapes.

use std::ops::Range;

use coreplan_coredns::suggest::{nearest, one_of};
use coreplan_syntax::path;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::keys::{ENTRY, Item, Key, SETTINGS, SEVERITIES, Shape, TOP};
use crate::document::yaml::Style;
use crate::document::{Node, Value};
use crate::error::Error;
use crate::files::Files;
use crate::text::Located;

pub(super) fn parse(files: &dyn Files, text: &Located) -> Result<Node, Error> {
    let reader = Reader { files, text };
    let top = DeTable::parse(text.content()).map_err(|error| {
        let at = text
            .content()
            .floor_char_boundary(error.span().unwrap_or_default().start);
        reader.error(at..at, format!("invalid TOML: {}", error.message()))
    })?;
    reader.table(top.get_ref(), 0..0, TOP)
}

struct Reader<'a> {
    files: &'a dyn Files,
    text: &'a Located,
}

impl Reader<'_> {
    fn error(&self, range: Range<usize>, message: String) -> Error {
        Error::at(&self.text.place(range), message)
    }

    fn node(&self, range: Range<usize>, value: Value) -> Node {
        Node {
            value,
            source: self.text.clone(),
            range,
        }
    }

    fn string(&self, range: Range<usize>, text: &str) -> Node {
        self.node(range, Value::Scalar(text.into(), Style::DoubleQuoted))
    }

    fn table(&self, table: &DeTable, range: Range<usize>, own: &[Key]) -> Result<Node, Error> {
        let mut entries = Vec::new();
        for (key, value) in table {
            let name: &str = key.get_ref();
            let Some((_, shape, _)) = own.iter().chain(SETTINGS).find(|row| row.0 == name) else {
                return Err(self
                    .error(key.span(), format!("unknown key `{name}`"))
                    .with_help(unknown_rule_help(name, own)));
            };
            entries.push((
                self.string(key.span(), name),
                self.value(name, value, *shape)?,
            ));
        }
        Ok(self.node(range, Value::Map(entries.into())))
    }

    fn value(&self, name: &str, value: &Spanned<DeValue>, shape: Shape) -> Result<Node, Error> {
        let range = value.span();
        let wrong =
            |at: Range<usize>| self.error(at, format!("`{name}` takes {}", expected(name, shape)));
        let item = |value: &Spanned<DeValue>, item| match (value.get_ref(), item) {
            (DeValue::String(text), Item::Path) => {
                let path = self
                    .files
                    .direct(path::join(path::parent(self.text.name()), text));
                Ok(self.string(value.span(), &path))
            }
            (DeValue::String(text), _) if item == Item::Text || SEVERITIES.contains(&&**text) => {
                Ok(self.string(value.span(), text))
            }
            _ => Err(wrong(value.span())),
        };
        let entry = |value: &Spanned<DeValue>| match value.get_ref() {
            DeValue::Table(table) => self.table(table, value.span(), ENTRY),
            _ => Err(wrong(value.span())),
        };
        let value = match (value.get_ref(), shape) {
            (_, Shape::One(kind)) => return item(value, kind),
            (DeValue::Boolean(is_on), Shape::Switch) => {
                Value::Scalar(is_on.to_string().into(), Style::Plain)
            }
            (DeValue::Array(items), Shape::List(kind)) => Value::List(
                items
                    .iter()
                    .map(|value| item(value, kind))
                    .collect::<Result<_, _>>()?,
            ),
            (DeValue::Array(items), Shape::Entries) => {
                Value::List(items.iter().map(entry).collect::<Result<_, _>>()?)
            }
            (DeValue::Table(table), Shape::Table(kind)) => {
                let entries = table.iter().map(|(key, value)| {
                    Ok((self.string(key.span(), key.get_ref()), item(value, kind)?))
                });
                Value::Map(entries.collect::<Result<_, Error>>()?)
            }
            _ => return Err(wrong(range)),
        };
        Ok(self.node(range, value))
    }
}

fn expected(name: &str, shape: Shape) -> String {
    match shape {
        Shape::Switch => "true or false".into(),
        Shape::One(_) => "a string in quotes".into(),
        Shape::List(_) => format!("a list of strings, as in {name} = [\"…\"]"),
        Shape::Table(Item::Severity) => format!("a table that gives rules {}", one_of(SEVERITIES)),
        Shape::Table(_) => {
            format!("a table with keys and values in quotes, as in {name} = {{ \"…\" = \"…\" }}")
        }
        Shape::Entries => format!("tables that each start with [[{name}]]"),
    }
}

fn unknown_rule_help(name: &str, own: &[Key]) -> String {
    let names = || own.iter().chain(SETTINGS).map(|key| key.0);
    match nearest(name, names()) {
        _ if TOP.iter().any(|key| key.0 == name) => {
            "move it above the first [[configuration]]".into()
        }
        _ if ENTRY.iter().any(|key| key.0 == name) => {
            "move it below a line [[configuration]]".into()
        }
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("a key here is {}", one_of(names())),
    }
}
