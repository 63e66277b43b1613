//! The options `var` and `expr`, which compute values and decide whether a template applies.

use std::collections::BTreeMap;
use std::sync::Arc;

use coreplan_syntax::{Need, Span, Token};

use super::data::Data;
use crate::expr::{self, Fault, Program};
use crate::go::template::Value;
use crate::plugin::Matcher;
use crate::plugins::{metadata, view};
use crate::server::{Act, Halt};
use crate::setup::{Opt, Result, Setup};

/// All those of one template.
#[derive(Debug, Default)]
pub struct Expressions {
    /// In written order, in which each can read those before it.
    variables: Vec<(String, Expression)>,
    conditions: Vec<Expression>,
    /// Set by the first line that could not be compiled, which later lines may depend on.
    unknown: Option<(Span, Need)>,
}

#[derive(Debug)]
struct Expression {
    span: Span,
    program: Program,
    /// How many variables had been declared where it is written.
    scope: usize,
}

/// What the expressions make of one query.
pub enum Verdict {
    /// The template applies, and its records can read these variables.
    Holds(BTreeMap<String, Value>),
    /// A condition is not true, which counts as a pattern that does not match.
    Declines,
    /// An expression fails, which ends the query even with `fallthrough`.
    Fails,
}

impl Expressions {
    pub fn has_conditions(&self) -> bool {
        !self.conditions.is_empty() || self.unknown.is_some()
    }

    /// Reads one `var` or `expr` line.
    pub(super) fn read(&mut self, setup: &mut Setup, option: &Opt) -> Result<()> {
        let span = option.span();
        for word in &option.args {
            setup.handles_unknown(word);
            if let Some(need) = &word.unknown {
                self.unknown.get_or_insert((span, need.clone()));
            }
        }
        if self.unknown.is_some() {
            return Ok(());
        }
        let (name, words) = option.args.split_at(usize::from(option.name == "var"));
        if let Some(name) = name.first() {
            check_name(setup, name)?;
        }
        let text = Vec::from_iter(words.iter().map(|word| word.text.as_str())).join(" ");
        let declared = self.variables.iter();
        let declared: Vec<_> = declared
            .map(|(name, variable)| (name.as_str(), &variable.program))
            .collect();
        let scope = declared.len();
        let program = match Program::compile_in_template(&text, setup.release, &declared) {
            Ok(program) => program,
            Err(Fault::Error(_, reason)) => {
                return Err(setup.error(words[0], format!("this expression is wrong: {reason}")));
            }
            Err(Fault::Unmodelled(what)) => {
                let need = Need::remote(format!("the result of {what}"));
                setup.unchecked(span, &need);
                self.unknown = Some((span, need));
                return Ok(());
            }
        };
        let expression = Expression {
            span,
            program,
            scope,
        };
        match name.first() {
            Some(name) => self.variables.push((name.text.clone(), expression)),
            None => self.conditions.push(expression),
        }
        Ok(())
    }

    pub(super) fn matchers(&self, found: &mut dyn FnMut(Matcher, Span)) {
        let variables = self.variables.iter().map(|(_, expression)| expression);
        for expression in variables.chain(&self.conditions) {
            expression
                .program
                .matchers(&mut |matcher| found(matcher, expression.span));
        }
        if let Some((span, need)) = &self.unknown {
            found(Matcher::Opaque(need.what().into()), *span);
        }
    }
}

fn check_name(setup: &Setup, name: &Token) -> Result<()> {
    let is_word = name
        .text
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && name.text.starts_with(|first: char| !first.is_ascii_digit());
    if !is_word {
        let error = setup.error(name, format!("`{name}` is not a name for a variable"));
        return Err(error.help("use letters, digits and `_`, and do not start with a digit"));
    }
    if Program::is_reserved(&name.text, setup.release) {
        return Err(setup.error(
            name,
            format!("expressions already have a meaning for `{name}`"),
        ));
    }
    Ok(())
}

impl Data<'_, '_> {
    /// Computes every variable, and then tests every condition.
    pub(super) fn evaluate(&mut self) -> std::result::Result<Verdict, Halt> {
        let expressions = &self.template.expressions;
        if let Some((span, need)) = &expressions.unknown {
            return Err(self.exchange.unknown(*span, need));
        }
        let mut values = Vec::new();
        for (_, variable) in &expressions.variables {
            match self.run(variable, &values)? {
                Some(value) => values.push(value),
                None => return Ok(Verdict::Fails),
            }
        }
        for condition in &expressions.conditions {
            match self.run(condition, &values)? {
                Some(expr::Value::Bool(true)) => {}
                Some(_) => {
                    self.exchange
                        .step(Act::Skipped, condition.span, "the condition is not true");
                    return Ok(Verdict::Declines);
                }
                None => return Ok(Verdict::Fails),
            }
        }
        let names = expressions.variables.iter().map(|(name, _)| name.clone());
        Ok(Verdict::Holds(
            names.zip(values.iter().map(for_template)).collect(),
        ))
    }

    /// Gives `None` if the expression fails, as it would in CoreDNS.
    fn run(
        &mut self,
        expression: &Expression,
        values: &[expr::Value],
    ) -> std::result::Result<Option<expr::Value>, Halt> {
        let variables = &values[..expression.scope];
        match expression
            .program
            .run_with(variables, &mut |function, args| self.call(function, args))
        {
            Ok(value) => Ok(Some(value)),
            Err(Fault::Error(_, reason)) => {
                self.exchange.step(
                    Act::Failed,
                    expression.span,
                    format_args!("the expression fails: {reason}"),
                );
                Ok(None)
            }
            Err(Fault::Unmodelled(what)) => {
                let need = Need::remote(format!("the result of {what}"));
                let halt = self.halt.take();
                Err(halt.unwrap_or_else(|| self.exchange.unknown(expression.span, &need)))
            }
        }
    }

    fn call(&mut self, function: &str, args: &[expr::Value]) -> expr::Result<expr::Value> {
        let group = |key: &str| {
            self.groups_by_key()
                .get(key)
                .copied()
                .unwrap_or_default()
                .into()
        };
        match (function, args) {
            ("group", [expr::Value::Int(number)]) => Ok(group(&number.to_string())),
            ("group", [expr::Value::Text(key)]) => Ok(group(key)),
            ("group", _) => Ok("".into()),
            ("metadata", [expr::Value::Text(label)]) => {
                match metadata::value(label, self.block, self.exchange, self.request) {
                    Ok(value) => Ok(value.as_deref().unwrap_or_default().into()),
                    Err(halt) => {
                        self.halt = Some(halt);
                        Err(Fault::Unmodelled(label.to_string()))
                    }
                }
            }
            _ => view::reading(function, self.exchange, self.request),
        }
    }
}

/// The same value, as a Go template sees it.
fn for_template(value: &expr::Value) -> Value {
    match value {
        expr::Value::Nil | expr::Value::Function => Value::Nothing,
        expr::Value::Bool(truth) => Value::Bool(*truth),
        expr::Value::Int(number) => Value::Int(*number),
        expr::Value::Float(number) => Value::Float(*number),
        expr::Value::Text(text) => Value::Text(Arc::clone(text)),
        expr::Value::List(items) => Value::List(items.iter().map(for_template).collect()),
    }
}
