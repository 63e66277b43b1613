//! Works out as much of an expression as the files tell. The rest is unknown.

use std::ops::Range;

use coreplan_syntax::Need;
use hcl_edit::Span;
use hcl_edit::expr::{Conditional, Expression, ObjectKey, Traversal, TraversalOperator};

use super::Module;
use super::string::Quoting;
use crate::document::yaml::Style;
use crate::document::{Node, Value};
use crate::text::Located;

/// Counted through references, so it also ends a cycle of locals.
const MAX_NESTING: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub module: &'a Module<'a>,
    pub source: &'a Located,
    /// The variables that `templatefile` was given.
    pub arguments: Option<&'a Node>,
    /// Inside a string a variable's default is not used: it is often a blank that the caller must fill.
    pub is_in_string: bool,
    pub depth: usize,
}

impl<'a> Context<'a> {
    pub fn new(module: &'a Module<'a>, source: &'a Located) -> Self {
        Self {
            module,
            source,
            arguments: None,
            is_in_string: false,
            depth: 0,
        }
    }

    pub fn node(&self, span: Option<Range<usize>>, value: Value) -> Node {
        Node {
            value,
            source: self.source.clone(),
            range: span.unwrap_or_default(),
        }
    }

    pub fn name(&self, span: Option<Range<usize>>, name: &str) -> Node {
        self.node(span, Value::Null).made_text(name)
    }

    pub fn evaluate(&self, expression: &Expression) -> Node {
        let here = self.node(expression.span(), Value::Null);
        let may_go_on = self.module.spend(1) && self.depth < MAX_NESTING;
        let deeper = Self {
            depth: self.depth + 1,
            ..*self
        };
        match may_go_on.then(|| deeper.known(expression, &here)).flatten() {
            // A string has its own source map, so its node can stand where it is used.
            Some(Node {
                value: value @ Value::Text(_),
                ..
            }) => here.with_value(value),
            Some(node) => node,
            None => {
                let written = &self.source.content()[here.range.clone()];
                let basis = self.module.basis(written);
                let is_short =
                    (1..60).contains(&written.len()) && !written.contains(['\n', '"', '{']);
                let written = if is_short { written } else { "…" };
                here.made_unknown(&format!("${{{written}}}"), need(written).based_on(&basis))
            }
        }
    }

    fn known(&self, expression: &Expression, here: &Node) -> Option<Node> {
        let plain = |text: String| here.with_value(Value::Scalar(text.into(), Style::Plain));
        let inside_quotes = || Some(here.range.start + 1..here.range.end.checked_sub(1)?);
        let text = |text| here.with_value(Value::Text(text));
        Some(match expression {
            Expression::Null(_) => here.clone(),
            Expression::Bool(truth) => plain(truth.value().to_string()),
            Expression::Number(number) => plain(number.value().to_string()),
            Expression::String(_) => {
                text(self.string(inside_quotes()?, Quoting::Quotes, [].iter())?)
            }
            Expression::StringTemplate(template) => {
                match template
                    .as_single_element()
                    .and_then(|element| element.as_interpolation())
                {
                    Some(only) => self.evaluate(&only.expr),
                    None => {
                        text(self.string(inside_quotes()?, Quoting::Quotes, template.iter())?)
                    }
                }
            }
            Expression::HeredocTemplate(heredoc) => {
                let written = &self.source.content()[here.range.clone()];
                let body = here.range.start + written.find('\n')? + 1
                    ..here.range.start + written.rfind('\n')? + 1;
                let quoting = if written.starts_with("<<-") {
                    Quoting::Indented
                } else {
                    Quoting::Lines
                };
                text(self.string(body, quoting, heredoc.template.iter())?)
            }
            Expression::Array(items) => {
                here.made_list(items.iter().map(|item| self.evaluate(item)))
            }
            Expression::Object(entries) => {
                let key = |key: &ObjectKey| match key {
                    ObjectKey::Ident(name) => self.name(name.span(), name.as_str()),
                    ObjectKey::Expression(key) => self.evaluate(key),
                };
                here.with_value(Value::Map(
                    entries
                        .iter()
                        .map(|(name, value)| (key(name), self.evaluate(value.expr())))
                        .collect(),
                ))
            }
            Expression::Parenthesis(inner) => self.evaluate(inner.inner()),
            Expression::Variable(name) => self.arguments?.get(name.as_str())?.clone(),
            Expression::Traversal(traversal) => self.follow(traversal, here)?,
            Expression::Conditional(conditional) => self.choose(conditional)?,
            Expression::FuncCall(call) => self.call(call, here)?,
            _ => return None,
        })
    }

    fn follow(&self, traversal: &Traversal, here: &Node) -> Option<Node> {
        let mut steps = traversal
            .operators
            .iter()
            .map(|operator| match operator.value() {
                TraversalOperator::GetAttr(name) => Some(name.as_str().to_string()),
                TraversalOperator::Index(index) => self.evaluate(index).as_str().map(String::from),
                _ => None,
            });
        let start = match traversal
            .expr
            .as_variable()
            .map(|name| name.as_str())
            .filter(|_| self.arguments.is_none())
        {
            Some(space @ ("local" | "var" | "path")) => {
                self.reference(space, &steps.next()??, here)?
            }
            _ => self.evaluate(&traversal.expr),
        };
        steps.try_fold(start, |node, step| {
            let step = step?;
            node.get(&step)
                .or_else(|| node.items().get(step.parse::<usize>().ok()?))
                .cloned()
        })
    }

    fn reference(&self, space: &str, name: &str, here: &Node) -> Option<Node> {
        match (space, self.module.settings.var.get(name)) {
            ("path", _) => Some(here.made_text(".")),
            ("var", Some(given)) => Some(here.made_text(given)),
            ("var", None) if self.is_in_string => None,
            _ => {
                let (source, expression) = self.module.definition(&format!("{space}.{name}"))?;
                let value = Context { source, ..*self }.evaluate(expression);
                Some(value)
                    .filter(|value| !value.is_unknown() && (space == "local" || !is_empty(value)))
            }
        }
    }

    /// An optional collection, `on ? […] : []`, is read as switched on.
    fn choose(&self, conditional: &Conditional) -> Option<Node> {
        let condition = Self {
            is_in_string: true,
            ..*self
        }
        .evaluate(&conditional.cond_expr);
        match condition.as_str() {
            Some("true") => Some(self.evaluate(&conditional.true_expr)),
            Some("false") => Some(self.evaluate(&conditional.false_expr)),
            _ if self.is_in_string || matches!(conditional.cond_expr, Expression::UnaryOp(_)) => {
                None
            }
            _ => {
                let otherwise = self.evaluate(&conditional.false_expr);
                (is_empty(&otherwise) && otherwise.as_str().is_none())
                    .then(|| self.evaluate(&conditional.true_expr))
            }
        }
    }
}

fn is_empty(node: &Node) -> bool {
    node.items().is_empty() && node.entries().is_empty() && node.as_str().is_none_or(str::is_empty)
}

/// What would settle the expression that is written so.
pub(super) fn need(written: &str) -> Need {
    let is_name = |name: &&str| {
        name.chars()
            .all(|c| c.is_alphanumeric() || c == '_' || c == '-')
    };
    match written.trim().strip_prefix("var.").filter(is_name) {
        Some(name) => Need::new(
            format!("the value of `var.{name}`"),
            format!("--var {name}=VALUE"),
        ),
        None => Need::new(
            "the value of this expression",
            "terraform show -json PLAN | coreplan check -",
        ),
    }
}
