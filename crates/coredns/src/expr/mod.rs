//! The expr language, with the functions that CoreDNS gives it.

mod check;
mod functions;
mod lex;
mod matchers;
mod parse;
mod run;

use std::sync::Arc;

use crate::go::regex::Pattern;
use crate::release::{Change, Release, since};

// These follow the version of the language that each release was built with.
changes! {
    NUMBER_FUNCTIONS: since("1.10.1"), with ["not", "??", "^", "//", "/*"]
        => "Expressions have `not` before any word operator, `??`, `^`, comments, `abs`, `int` and `float`.";
    TRUE_DIVISION: since("1.10.1"), with ["/"] => "In expressions, `/` keeps the fraction: `3 / 2` is 1.5.";
    NUMBERS_CHECKED: since("1.11.0"), with ["incidr", "metadata"]
        => "A number given to a function for a string stops the start.";
    TEXT_FUNCTIONS: since("1.11.3"), with ["let", "|", "in"]
        => "Expressions have `let`, pipes, and functions such as `lower` and `split`; `in` checks its types.";
    RAW_STRINGS: since("1.11.4"), with ["<", "<=", ">", ">="]
        => "Expressions have strings in backticks, `a < b < c`, binary and octal numbers, and bit functions.";
    SEQUENCES: since("1.12.1"), with ["if", ";"]
        => "Expressions have `if` and `;`, the items of a list have a type, and there may be at most 10,000 terms.";
    ELSE_IF: since("1.14.0"), with ["else"] => "Expressions have `else if`.";
}

const MAX_NESTING: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// CoreDNS gives an error too. Holds the offset in the text, and why.
    Error(usize, String),
    /// CoreDNS may go on, but the model does not. Holds a noun phrase for what it met.
    Unmodelled(String),
}

pub type Result<T> = std::result::Result<T, Fault>;

fn fail<T>(at: usize, message: impl Into<String>) -> Result<T> {
    Err(Fault::Error(at, message.into()))
}

fn unmodelled<T>(what: impl Into<String>) -> Result<T> {
    Err(Fault::Unmodelled(what.into()))
}

fn require(release: Release, change: &Change, at: usize, what: &str) -> Result<()> {
    match release.has(change) {
        true => Ok(()),
        false => fail(
            at,
            format!(
                "{what} {}; this is CoreDNS {release}",
                change.releases.absence(release)
            ),
        ),
    }
}

/// Answers the calls that read the query, such as `name()`.
pub type Environment<'a> = dyn FnMut(&str, &[Value]) -> Result<Value> + 'a;

#[derive(Debug)]
pub struct Program {
    root: Node,
    release: Release,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Arc<str>),
    List(Arc<[Value]>),
    /// A function that is named but not called.
    Function,
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Type {
    /// Known only when it runs.
    Any,
    Nil,
    Bool,
    Int,
    Float,
    Text,
    List(Box<Type>),
    Function,
}

#[derive(Clone, Debug)]
struct Node {
    form: Form,
    operands: Vec<Node>,
    kind: Type,
    /// Its offset in the text.
    at: usize,
    height: usize,
}

#[derive(Clone, Debug)]
enum Form {
    Constant(Value),
    /// A `let` name or a predicate's `#`, by its position among those in scope.
    Variable(usize),
    List,
    Not,
    Negative,
    /// `and` or `or` over any number of operands, with the value that ends it early.
    Logic(bool),
    Binary(&'static str),
    /// `matches`, with a pattern that is a constant.
    Matches(Pattern),
    Index,
    Slice,
    /// A test and two branches; with one branch, the test is the first.
    Choice,
    Call(&'static str),
    /// A function over a list, and the predicate for its items.
    Each(&'static str),
    Let,
    Sequence,
}

impl Node {
    fn text(&self) -> Option<&str> {
        if let Form::Constant(Value::Text(text)) = &self.form {
            Some(text)
        } else {
            None
        }
    }
}
