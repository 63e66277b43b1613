//! Runs a template's actions, whatever the values and functions are.
//!
//! A [`Dialect`] may have values that are not known. Where such a value decides an `if`, a `with` or a `range`, both
//! branches are run once, and the dialect is told that they are in doubt. What they assign to outer variables is then
//! in doubt too.

use std::ops::Range;

use super::{Body, Control, Keyword, Meter, Node, Operand, Pipeline, Result, Term, Value};
use super::{Fault, RANGE_OVER_NUMBERS, SHORT_CIRCUITS, fail, unmodelled};
use crate::Release;

/// What a `range` goes over.
pub enum Entries<V> {
    /// Each key or position, with its value.
    Pairs(Vec<(V, V)>),
    /// The whole numbers from zero to just below this one.
    Count(Value),
    Unknown,
}

/// The values, the functions and the output of one program that runs templates.
pub trait Dialect {
    type Value: Clone;

    /// The CoreDNS release whose version of Go defines the language.
    fn release(&self) -> Release;
    fn meter(&mut self) -> &mut Meter;
    /// A constant, which is written at the bytes `at` of the template.
    fn constant(&mut self, value: &Value, at: &Range<usize>) -> Self::Value;
    /// `None` if it is not known.
    fn truth(&self, value: &Self::Value) -> Option<bool>;
    fn entries(&mut self, value: &Self::Value) -> Result<Entries<Self::Value>>;
    /// Follows a chain of fields. The last is a method if there are `args`.
    fn member(
        &mut self,
        receiver: Self::Value,
        names: &[String],
        args: &[Self::Value],
    ) -> Result<Self::Value>;
    fn function(&mut self, name: &str, args: &[Self::Value]) -> Result<Self::Value>;
    /// Runs a named template.
    fn call(&mut self, name: &str, dot: Self::Value) -> Result<()>;
    /// Writes the text that stands at the bytes `at` of the template.
    fn write(&mut self, text: &str, at: &Range<usize>) -> Result<()>;
    fn print(&mut self, value: &Self::Value) -> Result<()>;

    /// The action at these bytes of the template is about to run.
    fn reach(&mut self, _action: &Range<usize>) {}
    /// A value to go on with after an expression has failed.
    fn recover(&mut self, fault: Fault) -> Result<Self::Value> {
        Err(fault)
    }
    /// A branch begins that the unknown value `test` may or may not choose.
    fn begin_doubt(&mut self, _test: &Self::Value) {}
    /// The two branches that were begun last have both run.
    fn end_doubts(&mut self) -> Result<()> {
        Ok(())
    }
    /// What a variable holds after a branch in doubt has assigned `new` to it.
    fn doubted(&mut self, _old: &Self::Value, new: Self::Value) -> Self::Value {
        new
    }
}

impl Body {
    pub fn run<D: Dialect>(&self, dot: D::Value, dialect: &mut D) -> Result<()> {
        let mut run = Run {
            dialect,
            variables: vec![("$", dot.clone())],
            outside_doubt: 0,
        };
        run.list(&self.0, &dot).map(|_| ())
    }
}

struct Run<'a, D: Dialect> {
    dialect: &'a mut D,
    variables: Vec<(&'a str, D::Value)>,
    /// How many of the variables were declared before the branch in doubt that is running.
    outside_doubt: usize,
}

#[derive(PartialEq)]
enum Flow {
    Onward,
    Break,
    Continue,
}

impl<'a, D: Dialect> Run<'a, D> {
    fn list(&mut self, nodes: &'a [Node], dot: &D::Value) -> Result<Flow> {
        self.dialect.meter().descend()?;
        let flow = nodes
            .iter()
            .map(|node| self.node(node, dot))
            .find(|flow| *flow != Ok(Flow::Onward));
        self.dialect.meter().ascend();
        flow.unwrap_or(Ok(Flow::Onward))
    }

    fn node(&mut self, node: &'a Node, dot: &D::Value) -> Result<Flow> {
        self.dialect.meter().spend(0)?;
        match node {
            Node::Text(text, at) => self.dialect.write(text, at)?,
            Node::Print(pipeline) => {
                let value = self.action(pipeline, dot)?;
                if pipeline.variables.is_empty() {
                    self.dialect.print(&value)?;
                }
            }
            Node::Call {
                name,
                dot: given,
                at,
            } => {
                self.dialect.reach(at);
                let dot = match given {
                    Some(pipeline) => self.action(pipeline, dot)?,
                    None => self.dialect.constant(&Value::Nothing, at),
                };
                self.dialect.call(name, dot)?;
            }
            Node::Break => return Ok(Flow::Break),
            Node::Continue => return Ok(Flow::Continue),
            Node::Control(control) => {
                let scope = self.variables.len();
                let flow = self.control(control, dot)?;
                self.variables.truncate(scope);
                return Ok(flow);
            }
        }
        Ok(Flow::Onward)
    }

    fn control(&mut self, control: &'a Control, dot: &D::Value) -> Result<Flow> {
        let value = self.action(&control.test, dot)?;
        if control.kind == Keyword::Range {
            return self.range(control, &value, dot);
        }
        let inner_dot = match control.kind {
            Keyword::With => &value,
            _ => dot,
        };
        match self.dialect.truth(&value) {
            Some(true) => self.list(&control.body, inner_dot),
            Some(false) => self.list(&control.otherwise, dot),
            None => self.both_branches(control, &value, [inner_dot, dot]),
        }
    }

    fn both_branches(
        &mut self,
        control: &'a Control,
        test: &D::Value,
        dots: [&D::Value; 2],
    ) -> Result<Flow> {
        let scope = self.variables.len();
        let outer = std::mem::replace(&mut self.outside_doubt, scope);
        for (branch, dot) in [&control.body, &control.otherwise].into_iter().zip(dots) {
            self.dialect.reach(&control.test.at);
            self.dialect.begin_doubt(test);
            let flow = self.list(branch, dot)?;
            if flow != Flow::Onward && control.kind != Keyword::Range {
                return unmodelled("a loop that an unknown value may cut short");
            }
            self.variables.truncate(scope);
        }
        self.outside_doubt = outer;
        self.dialect.end_doubts()?;
        Ok(Flow::Onward)
    }

    fn range(&mut self, control: &'a Control, value: &D::Value, dot: &D::Value) -> Result<Flow> {
        let test = &control.test;
        let counts = self.dialect.release().has(&RANGE_OVER_NUMBERS) && test.variables.len() < 2;
        let pairs = match self.dialect.entries(value)? {
            Entries::Pairs(pairs) => pairs,
            Entries::Unknown => return self.both_branches(control, value, [value, dot]),
            Entries::Count(end) if counts => return self.count(control, &end, dot),
            Entries::Count(end) => {
                return fail(format!("`range` cannot go over a {}", end.type_name()));
            }
        };
        if pairs.is_empty() {
            return self.empty_range(control, dot);
        }
        for (key, item) in pairs {
            if self.round(control, key, item)? == Flow::Break {
                break;
            }
        }
        Ok(Flow::Onward)
    }

    fn count(&mut self, control: &'a Control, end: &Value, dot: &D::Value) -> Result<Flow> {
        let rounds = end.integer().unwrap_or_default();
        if rounds <= 0 {
            return self.empty_range(control, dot);
        }
        for round in 0..rounds {
            let number = match end {
                Value::Uint(_, kind) => Value::Uint(round as u64, kind),
                _ => Value::Int(round as i64),
            };
            let number = self.dialect.constant(&number, &control.test.at);
            if self.round(control, number.clone(), number)? == Flow::Break {
                break;
            }
        }
        Ok(Flow::Onward)
    }

    /// Go ends a `break` in the `else` of a `range` at that `range`.
    fn empty_range(&mut self, control: &'a Control, dot: &D::Value) -> Result<Flow> {
        Ok(match self.list(&control.otherwise, dot)? {
            Flow::Break => Flow::Onward,
            flow => flow,
        })
    }

    fn round(&mut self, control: &'a Control, key: D::Value, item: D::Value) -> Result<Flow> {
        self.dialect.meter().spend(0)?;
        let scope = self.variables.len();
        for (name, value) in control.test.variables.iter().rev().zip([item.clone(), key]) {
            self.assign(name, value)?;
        }
        let flow = self.list(&control.body, &item)?;
        self.variables.truncate(scope);
        Ok(flow)
    }

    fn position(&mut self, name: &str) -> Result<usize> {
        self.dialect.meter().spend(self.variables.len())?;
        match self.variables.iter().rposition(|(known, _)| *known == name) {
            Some(position) => Ok(position),
            None => fail(format!("the variable `{name}` is not set")),
        }
    }

    fn assign(&mut self, name: &str, mut value: D::Value) -> Result<()> {
        let position = self.position(name)?;
        if position < self.outside_doubt {
            value = self.dialect.doubted(&self.variables[position].1, value);
        }
        self.variables[position].1 = value;
        Ok(())
    }

    fn action(&mut self, pipeline: &'a Pipeline, dot: &D::Value) -> Result<D::Value> {
        self.dialect.reach(&pipeline.at);
        self.pipeline(pipeline, dot)
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline, dot: &D::Value) -> Result<D::Value> {
        let mut piped = None;
        for command in &pipeline.commands {
            let result = match command[0].term {
                Term::Nil => fail("`nil` is not a command"),
                _ => self.operand(&command[0], &command[1..], piped, dot),
            };
            piped = Some(result.or_else(|fault| self.dialect.recover(fault))?);
        }
        let value = piped.expect("a pipeline has a command");
        for name in &pipeline.variables {
            if pipeline.assigns {
                self.assign(name, value.clone())?;
            } else {
                self.variables.push((name, value.clone()));
            }
        }
        Ok(value)
    }

    /// The value of `operand`, called with `args` and then `piped` if it ends in a function or method.
    fn operand(
        &mut self,
        operand: &'a Operand,
        args: &'a [Operand],
        piped: Option<D::Value>,
        dot: &D::Value,
    ) -> Result<D::Value> {
        let has_args = !args.is_empty() || piped.is_some();
        let value = match &operand.term {
            Term::Function(name) if operand.fields.is_empty() => {
                return self.function(name, args, piped, dot);
            }
            Term::Function(name) => self.function(name, &[], None, dot)?,
            _ if has_args && operand.fields.is_empty() => {
                return fail("only a function takes arguments");
            }
            Term::Dot => dot.clone(),
            Term::Nil => self.dialect.constant(&Value::Nothing, &operand.at),
            Term::Constant(value) => self.dialect.constant(&value.clone()?, &operand.at),
            Term::Variable(name) => {
                let position = self.position(name)?;
                self.variables[position].1.clone()
            }
            Term::Group(pipeline) => {
                self.dialect.meter().descend()?;
                let value = self.pipeline(pipeline, dot);
                self.dialect.meter().ascend();
                value?
            }
        };
        if operand.fields.is_empty() {
            return Ok(value);
        }
        let args = self.arguments(args, piped, dot, None)?;
        self.dialect.member(value, &operand.fields, &args)
    }

    fn function(
        &mut self,
        name: &str,
        args: &'a [Operand],
        piped: Option<D::Value>,
        dot: &D::Value,
    ) -> Result<D::Value> {
        let decisive = match name {
            _ if !self.dialect.release().has(&SHORT_CIRCUITS) => None,
            "and" => Some(false),
            "or" => Some(true),
            _ => None,
        };
        let args = self.arguments(args, piped, dot, decisive)?;
        self.dialect.function(name, &args)
    }

    /// Stops after an argument whose truth is `decisive`.
    fn arguments(
        &mut self,
        args: &'a [Operand],
        piped: Option<D::Value>,
        dot: &D::Value,
        decisive: Option<bool>,
    ) -> Result<Vec<D::Value>> {
        let mut values = Vec::new();
        for arg in args {
            self.dialect.meter().spend(0)?;
            let value = self.operand(arg, &[], None, dot)?;
            let decides = decisive.is_some() && self.dialect.truth(&value) == decisive;
            values.push(value);
            if decides {
                return Ok(values);
            }
        }
        values.extend(piped);
        Ok(values)
    }
}
