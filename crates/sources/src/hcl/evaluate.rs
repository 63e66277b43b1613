//! Works out as much of an expression as the files tell. The rest is unknown.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use hcl_edit::Span;
use hcl_edit::expr::{Conditional, Expression, ForExpr, ObjectKey};

use super::datum::{Datum, Entry, Outcome, Shape, Stop};
use super::run::{Instance, MAX_STEPS, Run};
use super::string::Quoting;
use crate::document::{Node, Value};
use crate::text::Located;

/// This is counted through references, and keeps a long chain of them from filling the stack.
const MAX_NESTING: usize = 96;

/// Where an expression is evaluated.
#[derive(Clone)]
pub(super) struct Context<'a> {
    pub run: &'a Run<'a>,
    pub instance: Rc<Instance>,
    pub source: Located,
    pub bindings: Bindings,
}

/// The names that loops and `templatefile` bring into scope, innermost first.
#[derive(Clone, Default)]
pub(super) struct Bindings(Option<Rc<Frame>>);

struct Frame {
    names: Vec<(String, Datum)>,
    outer: Bindings,
}

impl Bindings {
    pub fn get(&self, name: &str) -> Option<&Datum> {
        let frame = self.0.as_ref()?;
        let own = frame.names.iter().find(|(bound, _)| bound == name);
        own.map(|(_, value)| value)
            .or_else(|| frame.outer.get(name))
    }
}

impl Context<'_> {
    pub fn with(&self, names: &[(String, Datum)]) -> Self {
        let frame = Frame {
            names: names.to_vec(),
            outer: self.bindings.clone(),
        };
        Self {
            bindings: Bindings(Some(Rc::new(frame))),
            ..self.clone()
        }
    }

    /// The context of one round of a loop.
    pub fn with_element(&self, key_name: Option<&str>, value_name: &str, element: &Entry) -> Self {
        let key = key_name.map(|name| (name.to_string(), element.key.clone()));
        let names: Vec<_> = key
            .into_iter()
            .chain([(value_name.into(), element.value.clone())])
            .collect();
        self.with(&names)
    }

    pub fn here(&self, span: Option<Range<usize>>) -> Node {
        Node {
            value: Value::Null,
            source: self.source.clone(),
            range: span.unwrap_or_default(),
        }
    }

    /// The value of an expression, which is unknown if Terraform would fail on it.
    pub fn value(&self, expression: &Expression) -> Datum {
        self.evaluate(expression)
            .unwrap_or_else(|_| self.unknown(expression))
    }

    fn unknown(&self, expression: &Expression) -> Datum {
        Datum::unknown(
            &self.here(expression.span()),
            self.need_of_expression(expression),
        )
    }

    /// The only error is [`Stop::Invalid`]. What is not known is a value.
    pub fn evaluate(&self, expression: &Expression) -> Outcome {
        let here = self.here(expression.span());
        let nesting = self.run.nesting.get();
        if !self.run.spend(1) || nesting >= MAX_NESTING {
            // Without its inputs the value has no basis, so the whole run is refused.
            self.run.spend(MAX_STEPS);
            return Ok(Datum::unknown(&here, super::basis::need(0)));
        }
        self.run.nesting.set(nesting + 1);
        let outcome = match self.work_out(expression, &here) {
            Err(Stop::Invalid) => Err(Stop::Invalid),
            Err(Stop::Unknown) => Ok(self.unknown(expression)),
            Ok(value) if value.size > MAX_STEPS => {
                self.run.spend(value.size);
                Ok(self.unknown(expression))
            }
            Ok(value) => Ok(used_at(&here, value)),
        };
        self.run.nesting.set(nesting);
        outcome
    }

    /// A part of a collection. If Terraform would fail on it, the other parts are still of use.
    fn part(&self, expression: &Expression) -> Outcome {
        if self.run.is_trying.get() {
            self.evaluate(expression)
        } else {
            Ok(self.value(expression))
        }
    }

    fn work_out(&self, expression: &Expression, here: &Node) -> Outcome {
        match expression {
            Expression::Null(_) => Ok(Datum::null(here)),
            Expression::Bool(truth) => Ok(Datum::scalar(here, truth.value())),
            Expression::Number(number) => Ok(Datum::scalar(
                here,
                number.value().as_f64().ok_or(Stop::Unknown)?,
            )),
            Expression::String(_)
            | Expression::StringTemplate(_)
            | Expression::HeredocTemplate(_) => self.string(expression, here),
            Expression::Array(items) => {
                let items: Outcome<Vec<Datum>> = items.iter().map(|item| self.part(item)).collect();
                Ok(Datum::list(here, items?))
            }
            Expression::Object(object) => {
                let mut entries = Vec::new();
                for (key, value) in object.iter() {
                    let key = match key {
                        ObjectKey::Ident(name) => {
                            Datum::computed(&self.here(name.span()), name.as_str())
                        }
                        ObjectKey::Expression(key) => self.part(key)?,
                    };
                    entries.push(Entry {
                        key,
                        value: self.part(value.expr())?,
                    });
                }
                Ok(Datum::map(here, entries))
            }
            Expression::Parenthesis(inner) => self.evaluate(inner.inner()),
            Expression::Variable(name) => self
                .bindings
                .get(name.as_str())
                .cloned()
                .ok_or(Stop::Unknown),
            Expression::Traversal(traversal) => self.traverse(traversal, here),
            Expression::Conditional(conditional) => self.choose(conditional),
            Expression::FuncCall(call) => self.call(call, here),
            Expression::UnaryOp(operation) => self.unary(operation, here),
            Expression::BinaryOp(operation) => self.binary(operation, here),
            Expression::ForExpr(comprehension) => self.comprehend(comprehension, expression),
        }
    }

    fn string(&self, expression: &Expression, here: &Node) -> Outcome {
        let Range { start, end } = here.range;
        let inside_quotes = start + 1..end.checked_sub(1).ok_or(Stop::Unknown)?;
        let text = match expression {
            Expression::StringTemplate(template) => {
                if let Some(only) = template
                    .as_single_element()
                    .and_then(|element| element.as_interpolation())
                {
                    return self.evaluate(&only.expr);
                }
                self.render(inside_quotes, Quoting::Quotes, template)?
            }
            Expression::HeredocTemplate(heredoc) => {
                let written = &self.source.content()[start..end];
                let after =
                    |newline: Option<usize>| newline.map(|at| start + at + 1).ok_or(Stop::Unknown);
                let body = after(written.find('\n'))?..after(written.rfind('\n'))?;
                let quoting = if written.starts_with("<<-") {
                    Quoting::Indented
                } else {
                    Quoting::Lines
                };
                self.render(body, quoting, &heredoc.template)?
            }
            _ => self.literal(inside_quotes)?,
        };
        Ok(Datum::text(here, text))
    }

    /// With a condition that is unknown, an optional collection such as `on ? […] : []` is read as
    /// switched on, so that its elements are checked. It is marked as open, which keeps the condition.
    fn choose(&self, conditional: &Conditional) -> Outcome {
        let condition = &conditional.cond_expr;
        match self.evaluate(condition)?.truth() {
            Ok(true) => return self.evaluate(&conditional.true_expr),
            Ok(false) => return self.evaluate(&conditional.false_expr),
            Err(_) => {}
        }
        let [chosen, other] =
            [&conditional.true_expr, &conditional.false_expr].map(|branch| self.value(branch));
        if chosen.fingerprint == other.fingerprint {
            return Ok(chosen);
        }
        let is_empty = other
            .elements()
            .is_ok_and(|all| all.entries.is_empty() && !all.is_open);
        let rest = Datum::rest(
            &self.here(condition.span()),
            self.need_of_expression(condition),
        );
        match &chosen.shape {
            Shape::List(items) | Shape::Set(items) if is_empty => {
                // The mark goes first, since the position of no element is sure.
                Ok(Datum::list(
                    &chosen.node,
                    [rest].into_iter().chain(items.iter().cloned()),
                ))
            }
            Shape::Map(entries) if is_empty => Ok(Datum::map(
                &chosen.node,
                entries.iter().cloned().chain([Entry::rest(rest)]),
            )),
            _ => Err(Stop::Unknown),
        }
    }

    /// An element whose condition is unknown is kept, and the result is marked as open.
    fn comprehend(&self, comprehension: &ForExpr, whole: &Expression) -> Outcome {
        let intro = &comprehension.intro;
        // The result is no literal that an edit could add to, so it does not stand at the brackets.
        let here = self.here(intro.value_var.span());
        let elements = self.evaluate(&intro.collection_expr)?.elements()?;
        let mut is_open = elements.is_open;
        let mut results = Vec::new();
        for element in elements
            .entries
            .iter()
            .take_while(|_element| self.run.spend(1))
        {
            let key_name = intro.key_var.as_ref().map(|name| name.as_str());
            let round = self.with_element(key_name, intro.value_var.as_str(), element);
            if let Some(condition) = &comprehension.cond {
                match round.evaluate(&condition.expr)?.truth() {
                    Ok(true) => {}
                    Ok(false) => continue,
                    Err(_) => is_open = true,
                }
            }
            let key = comprehension
                .key_expr
                .as_ref()
                .map(|key| round.evaluate(key))
                .transpose()?;
            let value = round.part(&comprehension.value_expr)?;
            results.push(Entry {
                key: key.unwrap_or_else(|| element.key.clone()),
                value,
            });
        }
        let rest = is_open.then(|| Datum::rest(&here, self.need_of_expression(whole)));
        if comprehension.key_expr.is_none() {
            return Ok(Datum::list(
                &here,
                rest.into_iter()
                    .chain(results.into_iter().map(|entry| entry.value)),
            ));
        }
        if comprehension.grouping {
            results = grouped(&here, results)?;
        }
        Ok(Datum::map(
            &here,
            results.into_iter().chain(rest.map(Entry::rest)),
        ))
    }
}

/// A string has its own source map, and an unknown value has none, so either can stand where it is used.
fn used_at(here: &Node, value: Datum) -> Datum {
    match (&value.shape, &value.node.value) {
        (Shape::Unknown(need), _) => Datum::unknown(here, need.clone()),
        (Shape::Primitive, Value::Text(_)) => Datum {
            node: here.with_value(value.node.value.clone()),
            ..value
        },
        _ => value,
    }
}

fn grouped(here: &Node, entries: Vec<Entry>) -> Outcome<Vec<Entry>> {
    let mut groups: BTreeMap<String, Vec<Datum>> = BTreeMap::new();
    for entry in entries {
        groups
            .entry(entry.key.string()?.into())
            .or_default()
            .push(entry.value);
    }
    let group = |(name, items): (String, Vec<Datum>)| Entry::named(&name, Datum::list(here, items));
    Ok(groups.into_iter().map(group).collect())
}
