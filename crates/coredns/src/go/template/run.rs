//! Runs a template.

use super::{
    Control, Node, Objects, Operand, Pipeline, Result, Template, Term, Value, builtins, fail,
    unmodelled,
};
use super::{LONGEST_TEXT, MAX_NESTING, MAX_STEPS, RANGE_OVER_NUMBERS, SHORT_CIRCUITS};
use crate::Release;

impl Template {
    pub fn run(&self, dot: Value, objects: &mut dyn Objects, release: Release) -> Result<String> {
        let (variables, out) = Default::default();
        let mut run = Run {
            template: self,
            objects,
            release,
            variables,
            out,
            steps: 0,
            depth: 0,
        };
        run.call(&self.name, dot)?;
        Ok(run.out)
    }
}

struct Run<'a> {
    template: &'a Template,
    objects: &'a mut dyn Objects,
    release: Release,
    variables: Vec<(&'a str, Value)>,
    out: String,
    steps: usize,
    depth: usize,
}

#[derive(PartialEq)]
enum Flow {
    Onward,
    Break,
    Continue,
}

impl<'a> Run<'a> {
    /// Counts a step, and more for one that handles much text.
    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.steps += 1 + bytes / 64;
        match self.steps > MAX_STEPS
            || self.depth > MAX_NESTING
            || bytes.max(self.out.len()) > LONGEST_TEXT
        {
            true => unmodelled("a template that runs so long, so deep or to so much text"),
            false => Ok(()),
        }
    }

    fn call(&mut self, name: &str, dot: Value) -> Result<()> {
        let Some(body) = self.template.bodies.get(name) else {
            return fail(format!("there is no template `{name}`"));
        };
        let outer = std::mem::replace(&mut self.variables, vec![("$", dot.clone())]);
        self.list(body, &dot)?;
        self.variables = outer;
        Ok(())
    }

    fn list(&mut self, nodes: &'a [Node], dot: &Value) -> Result<Flow> {
        self.depth += 1;
        let flow = nodes
            .iter()
            .map(|node| self.node(node, dot))
            .find(|flow| *flow != Ok(Flow::Onward));
        self.depth -= 1;
        flow.unwrap_or(Ok(Flow::Onward))
    }

    fn node(&mut self, node: &'a Node, dot: &Value) -> Result<Flow> {
        self.spend(0)?;
        match node {
            Node::Text(text) => self.out += text,
            Node::Print(pipeline) => match self.pipeline(pipeline, dot)? {
                _ if !pipeline.variables.is_empty() => {}
                Value::Nothing => self.out += "<no value>",
                value => self.out += &value.text()?,
            },
            Node::Call(name, pipeline) => {
                let dot = pipeline
                    .as_ref()
                    .map_or(Ok(Value::Nothing), |pipeline| self.pipeline(pipeline, dot))?;
                self.call(name, dot)?;
            }
            Node::Break => return Ok(Flow::Break),
            Node::Continue => return Ok(Flow::Continue),
            Node::Control {
                kind,
                test,
                body,
                otherwise,
            } => {
                let scope = self.variables.len();
                let value = self.pipeline(test, dot)?;
                let flow = match kind {
                    Control::Range if self.range(test, body, &value)? => Flow::Onward,
                    Control::If if value.is_true() => self.list(body, dot)?,
                    Control::With if value.is_true() => self.list(body, &value)?,
                    _ => self.list(otherwise, dot)?,
                };
                self.variables.truncate(scope);
                return Ok(if *kind == Control::Range && flow == Flow::Break {
                    Flow::Onward
                } else {
                    flow
                });
            }
        }
        Ok(Flow::Onward)
    }

    /// Says whether there was anything to range over.
    fn range(&mut self, test: &'a Pipeline, body: &'a [Node], value: &Value) -> Result<bool> {
        let counts = self.release.has(&RANGE_OVER_NUMBERS) && test.variables.len() < 2;
        let entries: Box<dyn Iterator<Item = (Value, Value)>> = match value {
            Value::Nothing => return Ok(false),
            Value::List(items) => Box::new((0..).map(Value::Int).zip(items.iter().cloned())),
            Value::Map(entries) => Box::new(
                entries
                    .iter()
                    .map(|(key, item)| (key.as_str().into(), item.clone())),
            ),
            Value::Int(end) if counts => {
                Box::new((0..*end).map(|at| (Value::Nothing, Value::Int(at))))
            }
            Value::Uint(end, kind) if counts => {
                Box::new((0..*end).map(|at| (Value::Nothing, Value::Uint(at, kind))))
            }
            _ => return fail(format!("`range` cannot go over a {}", value.type_name())),
        };
        let scope = self.variables.len();
        let mut ran = false;
        for (key, item) in entries {
            ran = true;
            for (name, value) in test.variables.iter().rev().zip([item.clone(), key]) {
                *self.variable(name)? = value;
            }
            let flow = self.list(body, &item)?;
            self.variables.truncate(scope);
            if flow == Flow::Break {
                break;
            }
        }
        Ok(ran)
    }

    fn variable(&mut self, name: &str) -> Result<&mut Value> {
        self.spend(self.variables.len())?;
        match self.variables.iter_mut().rfind(|(known, _)| *known == name) {
            Some((_, value)) => Ok(value),
            None => fail(format!("the variable `{name}` is not set")),
        }
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline, dot: &Value) -> Result<Value> {
        let mut piped = None;
        for command in &pipeline.commands {
            if matches!(command[0].term, Term::Nil) {
                return fail("`nil` is not a command");
            }
            piped = Some(self.operand(&command[0], &command[1..], piped, dot)?);
        }
        let value = piped.unwrap_or(Value::Nothing);
        for name in &pipeline.variables {
            match pipeline.assigns {
                true => *self.variable(name)? = value.clone(),
                false => self.variables.push((name, value.clone())),
            }
        }
        Ok(value)
    }

    /// The value of `operand`, called with `args` and then `piped` if it ends in a function or method.
    fn operand(
        &mut self,
        operand: &'a Operand,
        args: &'a [Operand],
        piped: Option<Value>,
        dot: &Value,
    ) -> Result<Value> {
        let has_args = !args.is_empty() || piped.is_some();
        let mut value = match &operand.term {
            Term::Function(name) if operand.fields.is_empty() => {
                return self.function(name, args, piped, dot);
            }
            Term::Function(name) => self.function(name, &[], None, dot)?,
            _ if has_args && operand.fields.is_empty() => {
                return fail("only a function takes arguments");
            }
            Term::Dot => dot.clone(),
            Term::Nil => Value::Nothing,
            Term::Constant(value) => value.clone()?,
            Term::Variable(name) => self.variable(name)?.clone(),
            Term::Group(pipeline) => self.pipeline(pipeline, dot)?,
        };
        for (at, name) in operand.fields.iter().enumerate() {
            let is_called = has_args && at + 1 == operand.fields.len();
            value = match value {
                Value::Nothing => Value::Nothing,
                Value::Map(entries) if !is_called => {
                    entries.get(name).cloned().unwrap_or(Value::Nothing)
                }
                Value::Object(object) => {
                    let args = if is_called {
                        self.arguments(args, piped.clone(), dot, None)?
                    } else {
                        Vec::new()
                    };
                    self.objects.member(object, name, &args)?
                }
                other => {
                    return fail(format!(
                        "a {} has no field or method `{name}`",
                        other.type_name()
                    ));
                }
            };
        }
        self.spend(value.length().unwrap_or(0))?;
        Ok(value)
    }

    fn function(
        &mut self,
        name: &str,
        args: &'a [Operand],
        piped: Option<Value>,
        dot: &Value,
    ) -> Result<Value> {
        let decisive = (matches!(name, "and" | "or") && self.release.has(&SHORT_CIRCUITS))
            .then_some(name == "or");
        let value = builtins::call(
            name,
            &self.arguments(args, piped, dot, decisive)?,
            self.release,
        )?;
        self.spend(value.length().unwrap_or(0))?;
        Ok(value)
    }

    /// Stops after an argument whose truth is `decisive`.
    fn arguments(
        &mut self,
        args: &'a [Operand],
        piped: Option<Value>,
        dot: &Value,
        decisive: Option<bool>,
    ) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        for arg in args {
            values.push(self.operand(arg, &[], None, dot)?);
            if values.last().map(Value::is_true) == decisive {
                return Ok(values);
            }
        }
        values.extend(piped);
        Ok(values)
    }
}
