//! Terraform's values, each with the place where it is written. Any part of one may be unknown.

use std::collections::HashMap;
use std::rc::Rc;

use coreplan_syntax::Need;

use crate::document::yaml::Style;
use crate::document::{Node, Value};
use crate::rendering::{fingerprint, has_holes};
use crate::text::Located;

/// Why an expression has no value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stop {
    /// The files do not tell, or coreplan does not model it.
    Unknown,
    /// Terraform surely fails here, which `try` and `can` rely on.
    Invalid,
}

pub(super) type Outcome<T = Datum> = Result<T, Stop>;

#[derive(Clone)]
pub(super) struct Datum {
    /// Its place. For a value that is no collection, this also holds the value.
    pub node: Node,
    pub shape: Shape,
    /// Equal for equal values, and for unknown ones that are decided by the same text.
    pub fingerprint: u64,
    /// How many values it holds, counting each 64 bytes of text as one.
    pub size: usize,
}

#[derive(Clone)]
pub(super) enum Shape {
    /// A null, a truth value, a number or a string. A string may have holes.
    Primitive,
    Unknown(Need),
    /// Any number of further elements of the collection that holds it.
    Rest,
    List(Rc<[Datum]>),
    Set(Rc<[Datum]>),
    Map(Rc<[Entry]>),
    /// A resource or a block of one. The provider may compute the attributes that it lacks.
    Block(Rc<[Entry]>),
    /// What `jsonencode` makes. Whatever reads the encoded document takes the value as well.
    Json(Rc<Datum>),
    Yaml(Rc<Datum>),
}

#[derive(Clone)]
pub(super) struct Entry {
    pub key: Datum,
    pub value: Datum,
}

#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum Primitive {
    Null,
    Bool,
    Number,
    String,
}

/// What a `for` walks over.
pub(super) struct Elements {
    pub entries: Vec<Entry>,
    /// Whether there may be others.
    pub is_open: bool,
}

impl Datum {
    pub fn new(node: Node, shape: Shape) -> Self {
        let (fingerprint, size) = match &shape {
            Shape::Primitive | Shape::Unknown(_) | Shape::Rest => {
                let text = node.as_str().unwrap_or_default();
                let bases: Vec<&str> = match &node.value {
                    Value::Text(text) => text
                        .text()
                        .holes
                        .iter()
                        .map(|hole| hole.need.basis())
                        .collect(),
                    _ => Vec::new(),
                };
                (
                    fingerprint((primitive(&node), text, bases)),
                    text.len() / 64,
                )
            }
            Shape::List(items) | Shape::Set(items) => {
                let parts: Vec<u64> = items.iter().map(|item| item.fingerprint).collect();
                (fingerprint(parts), items.iter().map(|item| item.size).sum())
            }
            Shape::Map(entries) | Shape::Block(entries) => {
                let part = |entry: &Entry| (entry.key.fingerprint, entry.value.fingerprint);
                let mut parts: Vec<_> = entries.iter().map(part).collect();
                parts.sort_unstable();
                (
                    fingerprint(("map", parts)),
                    entries.iter().map(|entry| entry.value.size).sum(),
                )
            }
            Shape::Json(inner) => (fingerprint(("json", inner.fingerprint)), inner.size),
            Shape::Yaml(inner) => (fingerprint(("yaml", inner.fingerprint)), inner.size),
        };
        Self {
            node,
            shape,
            fingerprint,
            size: size + 1,
        }
    }

    pub fn null(here: &Node) -> Self {
        Self::new(here.with_value(Value::Null), Shape::Primitive)
    }

    /// A number or a truth value.
    pub fn scalar(here: &Node, value: impl ToString) -> Self {
        let value = Value::Scalar(value.to_string().into(), Style::Plain);
        Self::new(here.with_value(value), Shape::Primitive)
    }

    pub fn text(here: &Node, text: Located) -> Self {
        Self::new(here.with_value(Value::Text(text)), Shape::Primitive)
    }

    /// A string that is written nowhere.
    pub fn computed(here: &Node, text: &str) -> Self {
        Self::new(here.made_text(text), Shape::Primitive)
    }

    pub fn unknown(here: &Node, need: Need) -> Self {
        let written = &here.source.content()[here.range.clone()];
        let is_short = (1..60).contains(&written.len()) && !written.contains(['\n', '"', '{']);
        let stand_in = format!("${{{}}}", if is_short { written } else { "…" });
        Self::new(
            here.made_unknown(&stand_in, need.clone()),
            Shape::Unknown(need),
        )
    }

    pub fn rest(here: &Node, need: Need) -> Self {
        Self::new(Self::unknown(here, need).node, Shape::Rest)
    }

    pub fn list(here: &Node, items: impl IntoIterator<Item = Self>) -> Self {
        Self::new(here.clone(), Shape::List(items.into_iter().collect()))
    }

    /// Strings and numbers are put in Terraform's order. Other elements stay in theirs.
    pub fn set(here: &Node, items: &[Self]) -> Self {
        let mut items = distinct(items);
        let all_are = |kind| {
            items
                .iter()
                .all(|item| item.primitive() == Some(kind) && item.is_known())
        };
        if all_are(Primitive::Number) {
            items.sort_by(|a, b| {
                a.number()
                    .unwrap_or_default()
                    .total_cmp(&b.number().unwrap_or_default())
            });
        } else if all_are(Primitive::String) {
            items.sort_by(|a, b| a.node.as_str().cmp(&b.node.as_str()));
        }
        Self::new(here.clone(), Shape::Set(items.into()))
    }

    /// Of two equal keys the later counts.
    pub fn map(here: &Node, entries: impl IntoIterator<Item = Entry>) -> Self {
        let entries: Vec<Entry> = entries.into_iter().collect();
        let name = |entry: &Entry| entry.key.string().ok().map(String::from);
        let last: HashMap<_, _> = entries.iter().map(name).zip(0..).collect();
        let counts =
            |(entry, at): &(Entry, usize)| name(entry).is_none() || last[&name(entry)] == *at;
        let kept = entries.into_iter().zip(0..).filter(counts);
        Self::new(
            here.clone(),
            Shape::Map(kept.map(|(entry, _)| entry).collect()),
        )
    }

    /// A value that was decoded from YAML or JSON.
    pub fn of_node(node: &Node) -> Self {
        match &node.value {
            Value::List(items) => Self::list(node, items.iter().map(Self::of_node)),
            Value::Map(entries) => Self::map(
                node,
                entries.iter().map(|(key, value)| Entry {
                    key: Self::of_node(key),
                    value: Self::of_node(value),
                }),
            ),
            _ => match node.located().filter(has_holes) {
                Some(text) => Self::text(node, text),
                None => Self::new(node.clone(), Shape::Primitive),
            },
        }
    }

    pub fn to_node(&self) -> Node {
        match &self.shape {
            Shape::Primitive | Shape::Unknown(_) | Shape::Rest => self.node.clone(),
            Shape::List(items) | Shape::Set(items) => {
                self.node.made_list(items.iter().map(Self::to_node))
            }
            Shape::Map(entries) | Shape::Block(entries) => {
                let pair = |entry: &Entry| (entry.key.to_node(), entry.value.to_node());
                self.node
                    .with_value(Value::Map(entries.iter().map(pair).collect()))
            }
            Shape::Json(inner) | Shape::Yaml(inner) => inner.to_node(),
        }
    }

    pub fn primitive(&self) -> Option<Primitive> {
        matches!(self.shape, Shape::Primitive).then(|| primitive(&self.node))
    }

    pub fn is_null(&self) -> bool {
        self.primitive() == Some(Primitive::Null)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.shape, Shape::Unknown(_) | Shape::Rest)
    }

    pub fn is_rest(&self) -> bool {
        matches!(self.shape, Shape::Rest)
    }

    /// Whether no part of it is unknown.
    pub fn is_known(&self) -> bool {
        match &self.shape {
            Shape::Primitive => !matches!(&self.node.value, Value::Text(text) if has_holes(text)),
            Shape::Unknown(_) | Shape::Rest | Shape::Block(_) => false,
            Shape::List(items) | Shape::Set(items) => items.iter().all(Self::is_known),
            Shape::Map(entries) => entries
                .iter()
                .all(|entry| entry.key.is_known() && entry.value.is_known()),
            Shape::Json(inner) | Shape::Yaml(inner) => inner.is_known(),
        }
    }

    pub fn known(&self) -> Outcome<&Self> {
        if self.is_known() {
            Ok(self)
        } else {
            Err(Stop::Unknown)
        }
    }

    /// The whole of a string, or of a number or a truth value as a string.
    pub fn string(&self) -> Outcome<&str> {
        match self.known()?.primitive() {
            Some(Primitive::Null) => Err(Stop::Invalid),
            Some(_) => self.node.as_str().ok_or(Stop::Unknown),
            None => Err(Stop::Unknown),
        }
    }

    /// As a string with its source map. What is unknown of it is a hole.
    pub fn located(&self) -> Outcome<Located> {
        match &self.shape {
            Shape::Primitive if self.is_null() => Err(Stop::Invalid),
            Shape::Primitive | Shape::Unknown(_) | Shape::Rest => {
                self.node.located().ok_or(Stop::Unknown)
            }
            Shape::Json(inner) => {
                let mut json = inner.known()?.json()?;
                json.sort_all_objects();
                let text = json
                    .to_string()
                    .replace('<', "\\u003c")
                    .replace('>', "\\u003e")
                    .replace('&', "\\u0026");
                Self::computed(&self.node, &text).located()
            }
            _ => Err(Stop::Unknown),
        }
    }

    fn json(&self) -> Outcome<serde_json::Value> {
        match (&self.shape, self.primitive()) {
            (Shape::List(items) | Shape::Set(items), _) => items.iter().map(Self::json).collect(),
            (Shape::Map(entries), _) => entries
                .iter()
                .map(|entry| Ok((entry.key.string()?.to_string(), entry.value.json()?)))
                .collect(),
            (_, Some(Primitive::Null)) => Ok(serde_json::Value::Null),
            (_, Some(Primitive::Bool | Primitive::Number)) => {
                self.string()?.parse().map_err(|_| Stop::Unknown)
            }
            _ => Ok(self.located()?.content().into()),
        }
    }

    pub fn number(&self) -> Outcome<f64> {
        let number = self.string()?.parse().ok();
        number
            .filter(|number: &f64| number.is_finite())
            .ok_or(Stop::Invalid)
    }

    pub fn integer(&self) -> Outcome<i64> {
        self.string()?.parse().map_err(|_| Stop::Unknown)
    }

    pub fn truth(&self) -> Outcome<bool> {
        self.string()?.parse().map_err(|_| Stop::Unknown)
    }

    /// The elements of a list or a set, which may include a [`Shape::Rest`].
    pub fn open_items(&self) -> Outcome<&[Self]> {
        match &self.shape {
            Shape::List(items) | Shape::Set(items) => Ok(items),
            _ if self.is_null() => Err(Stop::Invalid),
            _ => Err(Stop::Unknown),
        }
    }

    /// The elements of a list or a set whose length is known.
    pub fn items(&self) -> Outcome<&[Self]> {
        let items = self.open_items()?;
        if items.iter().any(Self::is_rest) {
            Err(Stop::Unknown)
        } else {
            Ok(items)
        }
    }

    /// The entries of a map whose keys are all known, in the order of those.
    pub fn entries(&self) -> Outcome<Vec<Entry>> {
        let elements = self.elements()?;
        if matches!(self.shape, Shape::Map(_)) && !elements.is_open {
            Ok(elements.entries)
        } else {
            Err(Stop::Unknown)
        }
    }

    pub fn elements(&self) -> Outcome<Elements> {
        if let Shape::Map(all) = &self.shape {
            let mut entries: Vec<Entry> = all
                .iter()
                .filter(|entry| entry.key.is_known())
                .cloned()
                .collect();
            entries.sort_by(|a, b| a.key.node.as_str().cmp(&b.key.node.as_str()));
            let is_open = entries.len() < all.len();
            return Ok(Elements { entries, is_open });
        }
        let mut elements = Elements {
            entries: Vec::new(),
            is_open: false,
        };
        for (at, item) in self.open_items()?.iter().enumerate() {
            elements.is_open |= item.is_rest();
            let key = match self.shape {
                _ if item.is_rest() => continue,
                Shape::Set(_) => item.clone(),
                _ if elements.is_open => {
                    Self::unknown(&item.node, super::basis::need(self.fingerprint))
                }
                _ => Self::scalar(&item.node, at),
            };
            elements.entries.push(Entry {
                key,
                value: item.clone(),
            });
        }
        Ok(elements)
    }

    /// An attribute of an object, or an element of a map or a list.
    pub fn get(&self, key: &str) -> Outcome {
        match &self.shape {
            Shape::Map(entries) | Shape::Block(entries) => {
                let is_block = matches!(self.shape, Shape::Block(_));
                // A key that is unknown may be this one, and then replaces an earlier entry.
                let may_match =
                    |entry: &&Entry| entry.key.string().map_or(true, |name| name == key);
                match entries.iter().rfind(may_match) {
                    Some(entry) if entry.key.is_known() && !(is_block && entry.value.is_null()) => {
                        Ok(entry.value.clone())
                    }
                    None if !is_block => Err(Stop::Invalid),
                    _ => Err(Stop::Unknown),
                }
            }
            Shape::List(items) => {
                let at: usize = key.parse().map_err(|_| Stop::Invalid)?;
                if items.iter().take(at.saturating_add(1)).any(Self::is_rest) {
                    return Err(Stop::Unknown);
                }
                items.get(at).cloned().ok_or(Stop::Invalid)
            }
            Shape::Primitive if self.is_known() => Err(Stop::Invalid),
            _ => Err(Stop::Unknown),
        }
    }
}

impl Entry {
    pub fn named(name: &str, value: Datum) -> Self {
        Self {
            key: Datum::computed(&value.node, name),
            value,
        }
    }

    /// Any number of further entries.
    pub fn rest(rest: Datum) -> Self {
        Self {
            key: rest.clone(),
            value: rest,
        }
    }
}

pub(super) fn distinct(items: &[Datum]) -> Vec<Datum> {
    let mut seen = std::collections::HashSet::new();
    items
        .iter()
        .filter(|item| seen.insert(item.fingerprint))
        .cloned()
        .collect()
}

fn primitive(node: &Node) -> Primitive {
    match &node.value {
        Value::Null => Primitive::Null,
        Value::Scalar(text, Style::Plain) if text.parse::<bool>().is_ok() => Primitive::Bool,
        Value::Scalar(text, Style::Plain) if text.parse().is_ok_and(f64::is_finite) => {
            Primitive::Number
        }
        _ => Primitive::String,
    }
}
