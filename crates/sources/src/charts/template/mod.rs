//! Runs the templates of Helm and Helmfile, on values that know where they were written.
//!
//! What only the cluster or the machine can tell is a [`Value::Unknown`]. It passes through functions and conditions,
//! and leaves a hole just where it is printed. An expression that fails is unknown too, so the rest is still rendered.

mod doubt;
mod files;
mod functions;
mod output;
mod program;
mod text;
mod value;
mod write_back;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use coreplan_coredns::Release;
use coreplan_coredns::go::template::{self as go, Body, Dialect, Entries, Fault, Meter, Template};
use coreplan_syntax::Need;

pub(crate) use doubt::{Doubt, Extent, Spot};
pub(crate) use files::{FileSet, Reader};
pub(crate) use output::Output;
pub(crate) use program::Program;
pub(crate) use text::Text;
pub(crate) use value::{Numbers, Value};

use super::scalar::Scalar;
use crate::text::Located;
use doubt::{Outcome, Stop, error};
use functions::Call;
use text::Role;

/// For one rendering of a chart with all its subcharts, or of one file of Helmfile's.
const MAX_STEPS: usize = 1_000_000;
/// Of one file's output, and of any one string. Kubernetes takes no object that is half as large.
const LONGEST_TEXT: usize = 4 << 20;
/// Copying this many items of a list or a map counts as one step.
const ITEMS_IN_A_STEP: usize = 8;

/// A template may call itself until an unknown value says to stop, so calls end within so many branches in doubt.
const MAX_BRANCHES_IN_DOUBT: usize = 6;

/// An error that stops the real program, or a limit of coreplan's.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub fault: Fault,
    pub at: Spot,
}

/// The named templates, each with the text that it stands in.
#[derive(Clone, Default)]
pub(crate) struct Definitions(HashMap<String, (Body, Located)>);

impl Definitions {
    /// Adds a file under `name`, and what it defines. Those replace earlier ones of their names.
    pub fn add(&mut self, name: &str, source: &Located) -> Result<(), Failure> {
        let template = Template::parse_for_dialect(name, source.content()).map_err(|error| {
            let at = Spot {
                text: source.clone(),
                range: error.offset..error.offset,
            };
            Failure {
                fault: error.fault,
                at,
            }
        })?;
        for (name, body) in template.bodies() {
            if !body.is_blank() || !self.0.contains_key(name) {
                self.0.insert(name.into(), (body.clone(), source.clone()));
            }
        }
        Ok(())
    }
}

/// A branch that an unknown value may or may not choose.
struct Branch {
    test: Value,
    at: Spot,
    /// What had been printed when it began.
    before: Text,
}

pub(crate) struct Engine<'a> {
    program: Program,
    definitions: &'a Definitions,
    /// What the strings define that `tpl` is running, innermost last.
    passing: Vec<Definitions>,
    meter: Meter,
    /// The action that is running.
    at: Spot,
    out: Text,
    branches: Vec<Branch>,
    /// Those that do not depend on a branch in doubt.
    failures: Vec<Failure>,
}

impl<'a> Engine<'a> {
    pub fn new(program: Program, definitions: &'a Definitions) -> Self {
        Self {
            program,
            definitions,
            passing: Vec::new(),
            meter: Meter::new(MAX_STEPS, LONGEST_TEXT),
            at: Spot::whole(Located::preset("no template", "")),
            out: Text::default(),
            branches: Vec::new(),
            failures: Vec::new(),
        }
    }

    /// Runs the file that was defined under `name`.
    pub fn render(&mut self, name: &str, dot: Value) -> Result<Output, Failure> {
        self.branches.clear();
        match self.captured(|engine| engine.call(name, dot)) {
            Ok(text) => Ok(Output::new(text)),
            Err(fault) => Err(Failure {
                fault,
                at: self.at.clone(),
            }),
        }
    }

    /// The errors since the last call at which the real program stops.
    pub fn take_failures(&mut self) -> Vec<Failure> {
        std::mem::take(&mut self.failures)
    }

    fn definition(&self, name: &str) -> Option<(Body, Located)> {
        let mut scopes = self.passing.iter().rev().chain([self.definitions]);
        scopes.find_map(|scope| scope.0.get(name)).cloned()
    }

    /// What `run` prints.
    fn captured(&mut self, run: impl FnOnce(&mut Self) -> go::Result<()>) -> go::Result<Text> {
        let outer = std::mem::take(&mut self.out);
        let open_branches = self.branches.len();
        let result = run(self);
        self.branches.truncate(open_branches);
        let printed = std::mem::replace(&mut self.out, outer);
        result.map(|()| printed)
    }

    fn append(&mut self, text: &Text) -> go::Result<()> {
        self.out.push(text);
        text.charge(&mut self.meter)?;
        self.meter.allow(self.out.len())
    }

    fn spot(&self, range: &Range<usize>) -> Spot {
        Spot {
            text: self.at.text.clone(),
            range: range.clone(),
        }
    }

    /// A doubt that comes of `cause` by an operation called `name` on `inputs`.
    fn derived(&mut self, cause: &Doubt, name: &str, inputs: &[Value]) -> go::Result<Doubt> {
        let mut hasher = DefaultHasher::new();
        (name, cause.need.what(), cause.need.basis(), cause.digest).hash(&mut hasher);
        for input in inputs {
            input.hash(&mut hasher, &mut self.meter)?;
        }
        Ok(Doubt {
            extent: Extent::Value,
            need: cause.need.clone(),
            at: Some(cause.at.as_ref().unwrap_or(&self.at).clone()),
            digest: hasher.finish(),
        })
    }

    /// The value of an operation, which is unknown if it could not be worked out.
    fn settle(
        &mut self,
        outcome: Outcome<Value>,
        name: &str,
        inputs: &[Value],
    ) -> go::Result<Value> {
        let cause = match outcome {
            Ok(value) => return Ok(value),
            Err(Stop::Fault(fault)) => return Err(fault),
            Err(Stop::Unknown(doubt)) => doubt,
            Err(Stop::NoFunction) => unknown(format!("the result of `{name}`")),
        };
        Ok(Value::Unknown(Rc::new(self.derived(&cause, name, inputs)?)))
    }

    fn call_context(&mut self) -> Call<'_> {
        let open = self.branches.iter();
        Call {
            meter: &mut self.meter,
            at: &self.at,
            branches: open.filter_map(|branch| branch.test.doubt()).collect(),
        }
    }

    fn field(&mut self, receiver: &Value, name: &str, args: &[Value]) -> Outcome<Value> {
        match receiver {
            Value::Map(map) if args.is_empty() => match map.get(name) {
                Some(value) => Ok(value),
                None => self.program.missing_key(name),
            },
            Value::Files(files) => files.method(&mut self.call_context(), name, args),
            _ => error(format!("a {} has no field `{name}`", receiver.kind()?)),
        }
    }
}

fn unknown(what: String) -> Rc<Doubt> {
    Rc::new(Doubt::new(Extent::Value, Need::remote(what)))
}

impl Dialect for Engine<'_> {
    type Value = Value;

    fn release(&self) -> Release {
        Release::newest()
    }

    fn meter(&mut self) -> &mut Meter {
        &mut self.meter
    }

    fn constant(&mut self, value: &go::Value, at: &Range<usize>) -> Value {
        let spot = self.spot(at);
        let scalar = match value {
            go::Value::Bool(truth) => Scalar::Bool(*truth),
            go::Value::Int(number) => Scalar::Int(*number),
            go::Value::Float(number) => Scalar::Float(*number),
            go::Value::Text(text) => {
                let inside_quotes = self.spot(&(at.start + 1..at.end - 1));
                return value::spelt(text, Some(&inside_quotes)).into();
            }
            _ => return Value::Nil,
        };
        Value::Scalar(scalar, Some(spot))
    }

    fn truth(&self, value: &Value) -> Option<bool> {
        value.truth()
    }

    fn entries(&mut self, value: &Value) -> go::Result<Entries<Value>> {
        let pairs: Vec<_> = match value {
            Value::Nil => Vec::new(),
            Value::List(list) => {
                let positions = (0..).map(|position| Scalar::Int(position).into());
                positions.zip(list.0.iter().cloned()).collect()
            }
            Value::Map(map) => {
                let entries = map.entries().into_iter();
                entries
                    .map(|(key, item)| (Value::Text(key), item))
                    .collect()
            }
            Value::Files(files) => files.entries(),
            Value::Scalar(Scalar::Int(end) | Scalar::Int64(end), _) => {
                return Ok(Entries::Count(go::Value::Int(*end)));
            }
            _ if value.doubt().is_some() => return Ok(Entries::Unknown),
            _ => return Err(Fault::Error("`range` needs a list or a map".into())),
        };
        // A loop that breaks off at once has still listed them all.
        self.meter.work(1 + pairs.len() / ITEMS_IN_A_STEP)?;
        Ok(Entries::Pairs(pairs))
    }

    fn member(&mut self, mut value: Value, names: &[String], args: &[Value]) -> go::Result<Value> {
        // Go lets a chain start at nothing, as in `(.Values.a).b`, but not pass through it.
        if matches!(value, Value::Nil) {
            return Ok(Value::Nil);
        }
        for (position, name) in names.iter().enumerate() {
            if matches!(value, Value::Nil) {
                let missing = names[..position].join(".");
                let message = format!("`.{missing}` is not set, so it has no field `{name}`");
                return Err(Fault::Error(message));
            }
            let args = if position + 1 == names.len() {
                args
            } else {
                &[]
            };
            let outcome = self.field(&value, name, args);
            value = self.settle(outcome, name, args)?;
        }
        Ok(value)
    }

    fn function(&mut self, name: &str, args: &[Value]) -> go::Result<Value> {
        let outcome = match self.own_function(name, args) {
            Err(Stop::NoFunction) => self.call_context().function(name, args),
            outcome => outcome,
        };
        self.settle(outcome, name, args)
    }

    fn call(&mut self, name: &str, dot: Value) -> go::Result<()> {
        let is_followed = self.branches.len() < MAX_BRANCHES_IN_DOUBT;
        let (Some((body, source)), true) = (self.definition(name), is_followed) else {
            let cause = unknown(format!("what the template `{name}` prints"));
            let printed = self.derived(&cause, name, &[dot])?;
            return self.append(&Text::unknown(&Rc::new(printed)));
        };
        let start = Spot {
            text: source,
            range: 0..0,
        };
        let caller = std::mem::replace(&mut self.at, start);
        let result = body.run(dot, self);
        // A limit is reported where it was reached.
        if !self.meter.is_spent() {
            self.at = caller;
        }
        result
    }

    fn write(&mut self, _: &str, at: &Range<usize>) -> go::Result<()> {
        let depth = self.meter.depth();
        self.append(&Text::copy(self.spot(at), Role::Literal { depth }))
    }

    fn print(&mut self, value: &Value) -> go::Result<()> {
        let text = match value {
            Value::Nil if let Some(cause) = self.program.unsupplied() => {
                let written = Value::word(&self.at.text.content()[self.at.range.clone()]);
                Text::unknown(&Rc::new(self.derived(&cause, "print", &[written])?))
            }
            // Helm deletes the `<no value>` that Go prints.
            Value::Nil => return Ok(()),
            Value::Unknown(doubt) if doubt.at.is_none() => {
                Text::unknown(&Rc::new(self.derived(doubt, "print", &[])?))
            }
            _ => value.printed(&mut self.meter)?,
        };
        self.append(&text.placed_at(&self.at))
    }

    fn reach(&mut self, action: &Range<usize>) {
        self.at.range = action.clone();
    }

    fn recover(&mut self, fault: Fault) -> go::Result<Value> {
        if self.meter.is_spent() {
            return Err(fault);
        }
        let written = &self.at.text.content()[self.at.range.clone()];
        let written = Value::word(written);
        let cause = match &fault {
            Fault::Error(_) => unknown("the value of an expression that fails".into()),
            Fault::Unmodelled(what) => unknown(what.clone()),
        };
        if self.branches.is_empty() && matches!(fault, Fault::Error(_)) {
            let at = self.at.clone();
            self.failures.push(Failure { fault, at });
        }
        self.settle(Err(Stop::Unknown(cause)), "recover", &[written])
    }

    fn begin_doubt(&mut self, test: &Value) {
        self.branches.push(Branch {
            test: test.clone(),
            at: self.at.clone(),
            before: std::mem::take(&mut self.out),
        });
    }

    /// Of the two texts, the first that is not blank stands for both.
    fn end_doubts(&mut self) -> go::Result<()> {
        let (Some(second), Some(first)) = (self.branches.pop(), self.branches.pop()) else {
            return Ok(());
        };
        let body = second.before;
        let otherwise = std::mem::replace(&mut self.out, first.before);
        let Some(cause) = first.test.doubt() else {
            return Ok(());
        };
        let shown = if body.as_str().trim().is_empty() {
            otherwise.clone()
        } else {
            body.clone()
        };
        let keyword = Value::word(&first.at.text.content()[first.at.range.clone()]);
        let inputs = [keyword, first.test, body.into(), otherwise.into()];
        let doubt = Doubt {
            extent: Extent::Branch,
            at: Some(first.at),
            ..self.derived(&cause, "branch", &inputs)?
        };
        self.append(&shown.doubted(&Rc::new(doubt)))
    }

    fn doubted(&mut self, old: &Value, new: Value) -> Value {
        let mut call = self.call_context();
        // If a limit is reached here, the next step reports it.
        call.doubted(old, new).unwrap_or(Value::Nil)
    }
}
