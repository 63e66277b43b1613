//! One tree for YAML, JSON and Terraform values. Every node knows where it was written.

pub(crate) mod event;
pub(crate) mod json;
mod made;
mod object;
pub(crate) mod tree;
pub mod yaml;

use std::ops::Range;
use std::sync::Arc;

use crate::text::{Located, Place};

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    /// The text that it was parsed from, and its bytes there.
    pub source: Located,
    pub range: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    /// A string, number or truth value, as YAML or JSON spells it.
    Scalar(Arc<str>, yaml::Style),
    /// A string that another language has already decoded.
    Text(Located),
    List(Arc<[Node]>),
    /// Keys and values. Of two equal keys the later counts.
    Map(Arc<[(Node, Node)]>),
}

impl Node {
    /// Another value at the same place.
    pub fn with_value(&self, value: Value) -> Self {
        Self {
            value,
            source: self.source.clone(),
            range: self.range.clone(),
        }
    }

    pub fn place(&self) -> Place {
        self.source.place(self.range.clone())
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(text, _) => Some(text),
            Value::Text(text) => Some(text.content()),
            _ => None,
        }
    }

    /// A string with its source map, through which it can be edited. A null is empty.
    pub fn located(&self) -> Option<Located> {
        match &self.value {
            Value::Null => Some(yaml::locate(self, &"".into(), yaml::Style::Plain)),
            Value::Scalar(text, style) => Some(yaml::locate(self, text, *style)),
            Value::Text(text) => Some(text.clone()),
            Value::List(_) | Value::Map(_) => None,
        }
    }

    /// None unless it is a list.
    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value {
            items
        } else {
            &[]
        }
    }

    /// None unless it is a map.
    pub fn entries(&self) -> &[(Node, Node)] {
        if let Value::Map(entries) = &self.value {
            entries
        } else {
            &[]
        }
    }

    /// The key and its value.
    pub fn entry(&self, key: &str) -> Option<&(Node, Node)> {
        self.entries()
            .iter()
            .rfind(|(name, _)| name.as_str() == Some(key))
    }

    /// The value of a key, unless it is null.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key)
            .map(|(_, value)| value)
            .filter(|value| !matches!(value.value, Value::Null))
    }

    /// Follows keys that are separated by dots, such as `spec.template.spec`.
    pub fn at(&self, keys: &str) -> Option<&Node> {
        keys.split('.').try_fold(self, Self::get)
    }

    pub fn str_at(&self, keys: &str) -> Option<&str> {
        self.at(keys)?.as_str()
    }

    pub fn items_at(&self, keys: &str) -> &[Node] {
        self.at(keys).map_or(&[], Self::items)
    }

    pub fn to_json(&self) -> serde_json::Value {
        let entry =
            |(key, value): &(Node, Node)| Some((key.as_str()?.to_string(), value.to_json()));
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Scalar(text, yaml::Style::Plain) => match &**text {
                "true" | "True" | "TRUE" => true.into(),
                "false" | "False" | "FALSE" => false.into(),
                text => text.parse::<i64>().map_or_else(|_| text.into(), Into::into),
            },
            Value::Scalar(text, _) => (**text).into(),
            Value::Text(text) => text.content().into(),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(entries) => entries.iter().filter_map(entry).collect(),
        }
    }
}
