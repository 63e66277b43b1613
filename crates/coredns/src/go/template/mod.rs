//! Go's `text/template`.
//!
//! The language is the same wherever it is used. A [`Dialect`] supplies the values and the functions: that of CoreDNS's
//! `template` plugin is here, and that of Helm is with the charts.

mod builtins;
mod lex;
mod meter;
mod parse;
mod plugin;
mod printf;
mod run;
mod value;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

pub use builtins::call as builtin;
pub use meter::Meter;
pub use parse::SyntaxError;
pub use plugin::Objects;
pub use run::{Dialect, Entries};
pub use value::Value;

use crate::release::since;

// These follow the version of Go that each published image was built with.
changes! {
    SLICE: since("1.6.4"), with ["slice"] => "Templates have the function `slice`.";
    ACTIONS_SPAN_LINES: since("1.8.3"), with ["answer", "additional", "authority"]
        => "A template's `{{ … }}` may span several lines.";
    MISSING_COMPARES: since("1.8.5"), with ["eq", "ne"]
        => "In templates, a missing value differs from any other, instead of being an error to compare.";
    LOOP_EXITS: since("1.9.2"), with ["break", "continue"] => "Templates have `break` and `continue`.";
    SHORT_CIRCUITS: since("1.9.2"), with ["and", "or"]
        => "In templates, `and` and `or` stop at the first argument that decides the result.";
    PARSE_INT: since("1.10.0"), with ["parseInt"] => "Templates have the function `parseInt`.";
    ELSE_WITH: since("1.11.4"), with ["with"] => "Templates have `else with`.";
    RANGE_OVER_NUMBERS: since("1.12.1"), with ["range"] => "A template can `range` over a whole number.";
}

/// Of controls and parentheses in the text, and of those and `template` calls together at run time.
const MAX_NESTING: usize = 100;
/// Of the output, and of any one string. A whole DNS message is a quarter of this.
const LONGEST_TEXT: usize = 256 * 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Go gives an error too. Says why.
    Error(String),
    /// Go would go on, but the model does not. Holds a noun phrase for what it met.
    Unmodelled(String),
}

pub type Result<T> = std::result::Result<T, Fault>;

fn fail<T>(message: impl Into<String>) -> Result<T> {
    Err(Fault::Error(message.into()))
}

fn unmodelled<T>(what: impl Into<String>) -> Result<T> {
    Err(Fault::Unmodelled(what.into()))
}

#[derive(Debug, Default)]
pub struct Template {
    name: String,
    bodies: HashMap<String, Body>,
    /// Every field that it names, on any value.
    pub fields: HashSet<String>,
    /// Whether it has an `if`, `with` or `range`, or calls a function that can choose or fail by a value.
    pub decides: bool,
}

impl Template {
    /// The text outside any `define`, under the template's own name, and each definition.
    pub fn bodies(&self) -> impl Iterator<Item = (&str, &Body)> {
        self.bodies.iter().map(|(name, body)| (name.as_str(), body))
    }
}

/// What one name stands for.
#[derive(Clone, Debug)]
pub struct Body(Arc<[Node]>);

impl Body {
    /// Whether it is only space and comments. Such a body never replaces another of its name.
    pub fn is_blank(&self) -> bool {
        let is_space = |node: &Node| matches!(node, Node::Text(text, _) if text.trim().is_empty());
        self.0.iter().all(is_space)
    }
}

#[derive(Debug)]
enum Node {
    Text(String, Range<usize>),
    Print(Pipeline),
    Control(Control),
    Call {
        name: String,
        dot: Option<Pipeline>,
        at: Range<usize>,
    },
    Break,
    Continue,
}

#[derive(Debug)]
struct Control {
    kind: Keyword,
    test: Pipeline,
    body: Vec<Node>,
    otherwise: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Keyword {
    If,
    With,
    Range,
}

#[derive(Debug, Default)]
struct Pipeline {
    variables: Vec<String>,
    /// `=` rather than `:=`.
    assigns: bool,
    commands: Vec<Vec<Operand>>,
    /// The bytes of the action that it stands in, from `{{` on.
    at: Range<usize>,
}

#[derive(Debug)]
struct Operand {
    term: Term,
    fields: Vec<String>,
    /// The bytes of its first word.
    at: Range<usize>,
}

#[derive(Debug)]
enum Term {
    Dot,
    Nil,
    Constant(Result<Value>),
    Variable(String),
    Function(String),
    Group(Pipeline),
}
