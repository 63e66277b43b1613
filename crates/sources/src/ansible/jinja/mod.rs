//! Jinja as Ansible sets it up, by minijinja. No other module knows the engine's syntax.

mod addresses;
mod filters;
mod limits;
mod masks;
mod render;
mod yaml;

use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior, Value};
use regex::{Captures, Regex};

use crate::document::yaml::Style;
use crate::document::{self, Node};
use crate::text::Located;

pub(super) use filters::{dict_to_items, to_bool};
pub(super) use render::render;

static EXPRESSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\{\{.*?\}\}").expect("the pattern is valid"));
/// A quoted name of a file, or a name that follows no dot.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"['"]([\w./-]+\.\w+)\\?['"]|\\.|\.\w+|([A-Za-z_]\w*)"#)
        .expect("the pattern is valid")
});

/// What a template sees.
pub(super) trait Variables {
    fn jinja(&self) -> &Jinja;
    /// The object from which the engine takes each name's value.
    fn context(&self) -> Value;
    /// The template that `{% include %}` means.
    fn template(&self, name: &str) -> Option<Located>;
    /// Where a variable's value is written.
    fn written(&self, name: &str) -> Option<Node>;
    /// A fingerprint of `code`, and of the variables and files that it depends on.
    fn basis(&self, code: &str) -> u64;
}

#[derive(Clone, Copy)]
pub(super) struct Whitespace {
    /// Whether the line break after a statement is dropped, which is Jinja's `trim_blocks`.
    pub trims_blocks: bool,
    /// Whether the indentation before a statement is dropped, which is `lstrip_blocks`.
    pub strips_indent: bool,
}

impl Default for Whitespace {
    fn default() -> Self {
        Self {
            trims_blocks: true,
            strips_indent: false,
        }
    }
}

impl Whitespace {
    fn syntax(self) -> SyntaxConfig {
        SyntaxConfig::builder()
            .trim_blocks(self.trims_blocks)
            .lstrip_blocks(self.strips_indent)
            .keep_trailing_newline(true)
            .build()
            .expect("the usual delimiters are valid")
    }
}

pub(super) struct Jinja {
    environment: Environment<'static>,
}

impl Jinja {
    pub fn new() -> Self {
        let mut environment = Environment::new();
        environment.set_syntax(Whitespace::default().syntax());
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_debug(false);
        environment.set_fuel(Some(limits::MOST_STEPS));
        environment.set_recursion_limit(50);
        environment.set_auto_escape_callback(|_| minijinja::AutoEscape::None);
        environment.set_unknown_method_callback(limits::call_method);
        environment.set_formatter(|out, _, value| Ok(out.write_str(&printed(value)?)?));
        filters::add_to(&mut environment);
        Self { environment }
    }
}

/// A value that only a run could tell. The engine fails on any use of it.
pub(super) fn unknown() -> Value {
    Value::from(not_evaluated())
}

fn not_evaluated() -> Error {
    Error::from(ErrorKind::InvalidOperation)
}

/// As Ansible prints it. How Python prints a collection is not modelled.
fn printed(value: &Value) -> Result<String, Error> {
    match value.kind() {
        ValueKind::None => Ok(String::new()),
        ValueKind::Bool => Ok(if value.is_true() { "True" } else { "False" }.into()),
        // An inline `if` without `else` gives the only undefined value that gets this far.
        ValueKind::Undefined | ValueKind::Number | ValueKind::String => Ok(value.to_string()),
        _ => Err(not_evaluated()),
    }
}

/// The variables and the quoted names of files in some code.
pub(super) fn names_in(code: &str) -> impl Iterator<Item = &str> {
    NAME.captures_iter(code)
        .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()))
}

pub(super) fn evaluate(variables: &impl Variables, expression: &str) -> Value {
    if expression.len() > limits::LONGEST_TAG {
        return unknown();
    }
    let code = masks::without_undefined_paths(variables, expression, "");
    let compiled = variables.jinja().environment.compile_expression_owned(code);
    compiled
        .and_then(|compiled| compiled.eval(variables.context()))
        .unwrap_or_else(|_| unknown())
}

/// Whether a `when` holds. It is `None` if only a run could tell.
pub(super) fn holds(variables: &impl Variables, condition: &Node) -> Option<bool> {
    let value = match value_of(variables, condition) {
        code if code.kind() == ValueKind::String => evaluate(variables, code.as_str()?),
        value => value,
    };
    match value.kind() {
        ValueKind::Invalid | ValueKind::Undefined => None,
        _ => Some(value.is_true()),
    }
}

/// A value of a YAML file, with the templates in its strings rendered.
pub(super) fn value_of(variables: &impl Variables, node: &Node) -> Value {
    let text = node.as_str().unwrap_or_default();
    match &node.value {
        document::Value::Null => Value::from(()),
        document::Value::List(items) => {
            let items: Vec<Value> = items.iter().map(|item| value_of(variables, item)).collect();
            // The engine would compare an unknown item as if it were a value.
            if items.iter().any(|item| item.kind() == ValueKind::Invalid) {
                unknown()
            } else {
                items.into()
            }
        }
        document::Value::Map(entries) => Value::from_pairs(
            entries
                .iter()
                .map(|(key, value)| (value_of(variables, key), value_of(variables, value))),
        ),
        _ if text.starts_with("$ANSIBLE_VAULT") => unknown(),
        _ if is_template(text) => rendered(variables, text),
        document::Value::Scalar(_, Style::Plain) => yaml::plain(text),
        _ => text.into(),
    }
}

/// A string with its source map. One that is only another variable stands where that is written.
pub(super) fn text_of(variables: &impl Variables, node: &Node) -> Option<Located> {
    let text = node.as_str()?;
    if !is_template(text) {
        return node.located();
    }
    let value = value_of(variables, node);
    let value = printed(&value).ok()?;
    let mut sources = names_in(text).filter_map(|name| variables.written(name));
    let whole = sources.find(|source| source.as_str() == Some(&value));
    whole.unwrap_or_else(|| node.made_text(&value)).located()
}

pub(super) fn is_template(text: &str) -> bool {
    ["{{", "{%", "{#"].iter().any(|mark| text.contains(mark))
}

/// A string that is one expression has that expression's type.
fn rendered(variables: &impl Variables, text: &str) -> Value {
    // YAML has already read the escapes, so Ansible keeps the backslashes in these expressions.
    let text = EXPRESSION.replace_all(text, |found: &Captures| found[0].replace('\\', "\\\\"));
    let inner = text
        .strip_prefix("{{")
        .and_then(|rest| rest.strip_suffix("}}"));
    if let Some(expression) = inner.filter(|inner| !is_template(inner)) {
        return evaluate(variables, expression.trim_matches(['-', '+']));
    }
    if masks::too_long_tag(&text).is_some() {
        return unknown();
    }
    let code = masks::without_undefined_paths(variables, &text, "");
    variables
        .jinja()
        .environment
        .render_str(&code, variables.context())
        .map_or_else(|_| unknown(), Value::from)
}
