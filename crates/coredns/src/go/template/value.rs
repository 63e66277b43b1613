//! The values that a template computes with.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Result, unmodelled};
use crate::go::literal;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `nil`, or what a missing map key gives.
    Nothing,
    Bool(bool),
    Int(i64),
    /// With its Go type's name.
    Uint(u64, &'static str),
    Float(f64),
    Text(Arc<str>),
    List(Arc<[Value]>),
    Map(Arc<BTreeMap<String, Value>>),
    /// A struct, by a name that its [`super::Objects`] knows.
    Object(&'static str),
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl Value {
    pub(super) fn is_true(&self) -> bool {
        match self {
            Self::Nothing => false,
            Self::Bool(truth) => *truth,
            Self::Float(number) => *number != 0.0,
            other => other.integer() != Some(0) && other.length() != Some(0),
        }
    }

    pub(super) fn integer(&self) -> Option<i128> {
        match self {
            Self::Int(number) => Some((*number).into()),
            Self::Uint(number, _) => Some((*number).into()),
            _ => None,
        }
    }

    pub(super) fn length(&self) -> Option<usize> {
        match self {
            Self::Text(text) => Some(text.len()),
            Self::List(items) => Some(items.len()),
            Self::Map(entries) => Some(entries.len()),
            _ => None,
        }
    }

    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Self::Nothing => "<nil>",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float64",
            Self::Text(_) => "string",
            Self::List(_) => "[]string",
            Self::Map(_) => "map[string]string",
            Self::Uint(_, name) | Self::Object(name) => name,
        }
    }

    /// As `%v` prints it.
    pub fn text(&self) -> Result<String> {
        self.text_by(&|scalar| match scalar {
            Self::Bool(truth) => Ok(truth.to_string()),
            Self::Int(number) => Ok(number.to_string()),
            Self::Uint(number, _) => Ok(number.to_string()),
            Self::Float(number) => Ok(literal::float_text(*number)),
            Self::Text(text) => Ok(text.to_string()),
            _ => Ok("<nil>".into()),
        })
    }

    /// Lays out a list or map as `fmt` does, with `scalar` for each element.
    pub(super) fn text_by(&self, scalar: &dyn Fn(&Self) -> Result<String>) -> Result<String> {
        let entry = |(key, value): (&String, &Self)| {
            Ok(format!(
                "{}:{}",
                scalar(&key.as_str().into())?,
                scalar(value)?
            ))
        };
        match self {
            Self::List(items) => {
                let items: Result<Vec<_>> = items.iter().map(|item| item.text_by(scalar)).collect();
                Ok(format!("[{}]", items?.join(" ")))
            }
            Self::Map(entries) => Ok(format!(
                "map[{}]",
                entries
                    .iter()
                    .map(entry)
                    .collect::<Result<Vec<_>>>()?
                    .join(" ")
            )),
            Self::Object(name) => unmodelled(format!("a whole {name} as text")),
            _ => scalar(self),
        }
    }
}
