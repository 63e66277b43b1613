//! What the readers of YAML and of JSON both report as they go through a text.

use std::borrow::Cow;
use std::ops::Range;

use super::yaml::Style;

pub(crate) struct Event<'a> {
    pub kind: EventKind<'a>,
    /// The bytes that spell it. The start and the end of a block collection have none.
    pub range: Range<usize>,
    /// The number by which aliases refer to the value that starts here.
    pub anchor: Option<usize>,
}

pub(crate) enum EventKind<'a> {
    /// A string, number or truth value, with its escapes decoded.
    Scalar(Cow<'a, str>, Style),
    Alias(usize),
    ListStart,
    ListEnd,
    /// Keys and values follow in turn.
    MapStart(Layout),
    MapEnd,
}

/// How the entries of a map are set apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// By lines and their indentation.
    Block,
    /// By commas, between braces, as in JSON.
    Flow,
}

pub(crate) struct SyntaxError {
    pub offset: usize,
    pub message: String,
}
