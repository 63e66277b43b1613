//! Numbers and truth values as Helm reads them, which is by the rules of YAML 1.1.

use coreplan_coredns::go::{literal, template as go};

use crate::document::yaml::Style;
use crate::document::{Node, Value};

#[rustfmt::skip]
const TRUE: &[&str] = &["y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"];
#[rustfmt::skip]
const FALSE: &[&str] = &["n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"];

/// Templates can tell Go's `int` from its `int64`, which Sprig's arithmetic gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scalar {
    Bool(bool),
    Int(i64),
    Int64(i64),
    Float(f64),
}

impl Scalar {
    /// `None` for a string, and for what is no scalar.
    pub fn of(node: &Node) -> Option<Self> {
        match &node.value {
            Value::Scalar(text, Style::Plain) => Self::parse(text),
            _ => None,
        }
    }

    /// What a word means without quotes, unless it is a string.
    pub fn parse(word: &str) -> Option<Self> {
        if TRUE.contains(&word) || FALSE.contains(&word) {
            return Some(Self::Bool(TRUE.contains(&word)));
        }
        let unsigned = word.strip_prefix(['+', '-']).unwrap_or(word);
        if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return None;
        }
        let digits = word.replace('_', "");
        let float = || digits.parse().ok().filter(|float: &f64| float.is_finite());
        whole_number(&digits)
            .map(Self::Int)
            .or_else(|| float().map(Self::Float))
    }

    pub fn is_true(self) -> bool {
        self.float() != 0.0
    }

    pub fn float(self) -> f64 {
        match self {
            Self::Bool(truth) => f64::from(truth),
            Self::Int(number) | Self::Int64(number) => number as f64,
            Self::Float(number) => number,
        }
    }

    pub fn kind(self) -> &'static str {
        match self {
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Int64(_) => "int64",
            Self::Float(_) => "float64",
        }
    }

    pub fn plain(self) -> go::Value {
        match self {
            Self::Bool(truth) => go::Value::Bool(truth),
            Self::Int(number) | Self::Int64(number) => go::Value::Int(number),
            Self::Float(number) => go::Value::Float(number),
        }
    }
}

/// `strconv.ParseInt`, in the base that the prefix says.
pub(crate) fn whole_number(text: &str) -> Option<i64> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let size = literal::unsigned(text.strip_prefix(['+', '-']).unwrap_or(text), 0)?;
    i64::try_from(i128::from(size) * sign).ok()
}

/// Whether a template takes a value for true.
pub(crate) fn is_set(node: &Node) -> bool {
    match (Scalar::of(node), node.as_str()) {
        (Some(scalar), _) => scalar.is_true(),
        (None, Some(text)) => !text.is_empty(),
        (None, None) => !node.items().is_empty() || !node.entries().is_empty(),
    }
}
