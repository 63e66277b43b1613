//! The values that a chart's templates compute with.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash};
use std::rc::Rc;

use coreplan_coredns::go::template::{self as go, Fault, Meter};

use super::doubt::{Doubt, Outcome, Spot, Stop, error};
use super::files::FileSet;
use super::text::{Role, Text};
use crate::charts::scalar::Scalar;
use crate::document::{self, Node};

#[derive(Clone)]
pub(crate) enum Value {
    Nil,
    /// With where it was written, if it was.
    Scalar(Scalar, Option<Spot>),
    Text(Rc<Text>),
    List(Rc<List>),
    /// Functions such as `set` change a map for all who hold it.
    Map(Rc<Map>),
    /// A chart's `.Files`, or some of them.
    Files(Rc<FileSet>),
    Unknown(Rc<Doubt>),
}

pub(crate) struct List(pub Vec<Value>);

#[derive(Default)]
pub(crate) struct Map(RefCell<BTreeMap<String, (Rc<Text>, Value)>>);

/// How a program reads the whole numbers in YAML.
#[derive(Clone, Copy)]
pub(crate) enum Numbers {
    /// Helm reads YAML by way of JSON, where every number is a float.
    Floats,
    Integers,
}

impl Map {
    pub fn get(&self, key: &str) -> Option<Value> {
        self.0.borrow().get(key).map(|(_, value)| value.clone())
    }

    pub fn set(&self, key: Rc<Text>, value: Value) {
        self.0
            .borrow_mut()
            .insert(key.as_str().into(), (key, value));
    }

    pub fn remove(&self, key: &str) {
        self.0.borrow_mut().remove(key);
    }

    pub fn len(&self) -> usize {
        self.0.borrow().len()
    }

    /// In the order of their keys.
    pub fn entries(&self) -> Vec<(Rc<Text>, Value)> {
        self.0.borrow().values().cloned().collect()
    }

    fn take_values(&self) -> Vec<Value> {
        let entries = self.0.take().into_values();
        entries.map(|(_, value)| value).collect()
    }
}

/// A loop can nest collections to any depth, so they are taken apart without recursion.
fn dismantle(mut pending: Vec<Value>) {
    while let Some(value) = pending.pop() {
        match value {
            Value::List(list) => {
                if let Some(mut list) = Rc::into_inner(list) {
                    pending.append(&mut list.0);
                }
            }
            Value::Map(map) => {
                if let Some(map) = Rc::into_inner(map) {
                    pending.append(&mut map.take_values());
                }
            }
            _ => {}
        }
    }
}

impl Drop for List {
    fn drop(&mut self) {
        dismantle(std::mem::take(&mut self.0));
    }
}

impl Drop for Map {
    fn drop(&mut self) {
        dismantle(self.take_values());
    }
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self::Text(Rc::new(text))
    }
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar, None)
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Scalar::Bool(truth).into()
    }
}

impl Value {
    pub fn list<Item: Into<Self>>(items: impl IntoIterator<Item = Item>) -> Self {
        Self::List(Rc::new(List(items.into_iter().map(Into::into).collect())))
    }

    pub fn map(entries: impl IntoIterator<Item = (Rc<Text>, Self)>) -> Self {
        let map = Map::default();
        for (key, value) in entries {
            map.set(key, value);
        }
        Self::Map(Rc::new(map))
    }

    /// A map that stands for one of Helm's structs.
    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let entry = |(name, value)| (Rc::new(Text::glue(name)), value);
        Self::map(fields.into_iter().map(entry))
    }

    pub fn word(text: &str) -> Self {
        Text::glue(text).into()
    }

    pub fn of(node: &Node, numbers: Numbers) -> Self {
        match &node.value {
            document::Value::Null => Self::Nil,
            document::Value::List(items) => {
                Self::list(items.iter().map(|item| Self::of(item, numbers)))
            }
            document::Value::Map(entries) => {
                Self::map(entries.iter().filter_map(|(key, value)| {
                    Some((Rc::new(Text::of(&key.located()?)), Self::of(value, numbers)))
                }))
            }
            _ => node.located().map_or(Self::Nil, |source| {
                let text = Text::of(&source);
                match (Scalar::of(node), numbers) {
                    _ if let [only] = text.segments()
                        && let Some(doubt) = &only.doubt =>
                    {
                        Self::Unknown(doubt.clone())
                    }
                    (Some(Scalar::Int(number)), Numbers::Floats) => {
                        Self::Scalar(Scalar::Float(number as f64), Some(Spot::whole(source)))
                    }
                    (Some(scalar), _) => Self::Scalar(scalar, Some(Spot::whole(source))),
                    (None, _) => text.into(),
                }
            }),
        }
    }

    /// `None` if it is not known.
    pub fn truth(&self) -> Option<bool> {
        Some(match self {
            Self::Nil => false,
            Self::Scalar(scalar, _) => scalar.is_true(),
            Self::Text(text) => return text.truth(),
            Self::List(list) => !list.0.is_empty(),
            Self::Map(map) => map.len() > 0,
            Self::Files(files) => !files.names().is_empty(),
            Self::Unknown(_) => return None,
        })
    }

    /// Why it, or a part of a string, is not known.
    pub fn doubt(&self) -> Option<Rc<Doubt>> {
        match self {
            Self::Unknown(doubt) => Some(doubt.clone()),
            Self::Text(text) if let Err(Stop::Unknown(doubt)) = text.known() => Some(doubt),
            _ => None,
        }
    }

    pub fn known(&self) -> Outcome<&Self> {
        match self.doubt() {
            Some(doubt) => Err(Stop::Unknown(doubt)),
            None => Ok(self),
        }
    }

    pub fn is_true(&self) -> Outcome<bool> {
        match self.truth() {
            Some(truth) => Ok(truth),
            None => self.known().map(|_| false),
        }
    }

    /// The name that Go's `reflect` has for its kind.
    pub fn kind(&self) -> Outcome<&'static str> {
        Ok(match self {
            Self::Nil => "invalid",
            Self::Scalar(scalar, _) => scalar.kind(),
            Self::Text(_) => "string",
            Self::List(_) => "slice",
            Self::Map(_) | Self::Files(_) => "map",
            Self::Unknown(doubt) => return Err(Stop::Unknown(doubt.clone())),
        })
    }

    pub fn mismatch<T>(&self, expected: &str) -> Outcome<T> {
        match self {
            Self::Nil => error(format!("{expected} is needed, and the value is missing")),
            _ => error(format!("{expected} is needed, not a {}", self.kind()?)),
        }
    }

    /// For a parameter of type `string`. It may have parts that are not known.
    pub fn text(&self) -> Outcome<Rc<Text>> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            Self::Unknown(doubt) => Ok(Rc::new(Text::unknown(doubt))),
            _ => self.mismatch("a string"),
        }
    }

    pub fn str(&self) -> Outcome<&str> {
        match self {
            Self::Text(text) => text.known(),
            _ => self.mismatch("a string"),
        }
    }

    /// For a parameter of type `int`, which a float does not fit.
    pub fn int(&self) -> Outcome<i64> {
        match self {
            Self::Scalar(Scalar::Int(number) | Scalar::Int64(number), _) => Ok(*number),
            _ => self.mismatch("an int"),
        }
    }

    pub fn items(&self) -> Outcome<&[Self]> {
        match self {
            Self::List(list) => Ok(&list.0),
            _ => self.mismatch("a list"),
        }
    }

    /// For a parameter that is a map, where `nil` serves as an empty one.
    pub fn dict(&self) -> Outcome<Rc<Map>> {
        match self {
            Self::Map(map) => Ok(map.clone()),
            Self::Nil => Ok(Rc::default()),
            _ => self.mismatch("a map"),
        }
    }

    /// For Go's own functions, which take no collections here.
    pub fn plain(&self) -> Outcome<go::Value> {
        match self {
            Self::Nil => Ok(go::Value::Nothing),
            Self::Scalar(scalar, _) => Ok(scalar.plain()),
            Self::Text(text) => Ok(text.known()?.into()),
            Self::Unknown(doubt) => Err(Stop::Unknown(doubt.clone())),
            Self::List(_) | Self::Map(_) | Self::Files(_) => Err(Stop::NoFunction),
        }
    }

    /// As `%v` prints it.
    pub fn printed(&self, meter: &mut Meter) -> Result<Text, Fault> {
        let text = match self {
            Self::Nil => Text::glue("<nil>"),
            Self::Scalar(scalar, spot) => spelt(&scalar.plain().text()?, spot.as_ref()),
            Self::Text(text) => Text::clone(text),
            Self::Unknown(doubt) => Text::unknown(doubt),
            Self::Files(_) => return Err(Fault::Unmodelled("files printed as bytes".into())),
            Self::List(list) => {
                meter.descend()?;
                let mut text = Text::glue("[");
                for (position, item) in list.0.iter().enumerate() {
                    text.push_glue(if position > 0 { " " } else { "" });
                    text.push(&item.printed(meter)?);
                }
                meter.ascend();
                text.push_glue("]");
                text
            }
            Self::Map(map) => {
                meter.descend()?;
                let mut text = Text::glue("map[");
                for (position, (key, value)) in map.entries().iter().enumerate() {
                    text.push_glue(if position > 0 { " " } else { "" });
                    text.push(key);
                    text.push_glue(":");
                    text.push(&value.printed(meter)?);
                }
                meter.ascend();
                text.push_glue("]");
                text
            }
        };
        text.charge(meter)?;
        Ok(text)
    }

    /// Adds all that it holds to a digest.
    pub fn hash(&self, hasher: &mut DefaultHasher, meter: &mut Meter) -> Result<(), Fault> {
        std::mem::discriminant(self).hash(hasher);
        meter.descend()?;
        match self {
            Self::List(list) => {
                list.0.len().hash(hasher);
                for item in &list.0 {
                    item.hash(hasher, meter)?;
                }
            }
            Self::Map(map) => {
                map.len().hash(hasher);
                for (key, value) in map.entries() {
                    key.as_str().hash(hasher);
                    value.hash(hasher, meter)?;
                }
            }
            Self::Files(files) => files.hash(hasher),
            _ => {
                let text = self.printed(meter)?;
                text.as_str().hash(hasher);
                for doubt in text.doubts() {
                    doubt.digest.hash(hasher);
                }
            }
        }
        meter.ascend();
        meter.spend(0)
    }
}

/// A scalar's text, which is a copy if it was written just so.
pub(super) fn spelt(content: &str, spot: Option<&Spot>) -> Text {
    match spot {
        Some(spot) if spot.text.content()[spot.range.clone()] == *content => {
            Text::copy(spot.clone(), Role::Quoted)
        }
        Some(spot) => Text::computed(content, spot),
        None => Text::glue(content),
    }
}
