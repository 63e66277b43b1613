//! The dialect of CoreDNS's `template` plugin: plain values, Go's own functions and `parseInt`.

use std::ops::Range;

use super::{Dialect, Entries, LONGEST_TEXT, Meter, Result, Template, Value, builtins, fail};
use crate::Release;

const MAX_STEPS: usize = 200_000;

/// Supplies the fields and methods of each [`Value::Object`].
pub trait Objects {
    fn member(&mut self, object: &'static str, name: &str, args: &[Value]) -> Result<Value>;
}

impl Template {
    /// Runs it as CoreDNS does.
    pub fn run(&self, dot: Value, objects: &mut dyn Objects, release: Release) -> Result<String> {
        let mut plugin = Plugin {
            template: self,
            objects,
            release,
            meter: Meter::new(MAX_STEPS, LONGEST_TEXT),
            out: String::new(),
        };
        plugin.call(&self.name, dot)?;
        Ok(plugin.out)
    }
}

struct Plugin<'a> {
    template: &'a Template,
    objects: &'a mut dyn Objects,
    release: Release,
    meter: Meter,
    out: String,
}

impl Plugin<'_> {
    fn counted(&mut self, value: Value) -> Result<Value> {
        self.meter.spend(value.length().unwrap_or(0))?;
        Ok(value)
    }

    fn append(&mut self, text: &str) -> Result<()> {
        self.out += text;
        self.meter.allow(self.out.len())
    }
}

impl Dialect for Plugin<'_> {
    type Value = Value;

    fn release(&self) -> Release {
        self.release
    }

    fn meter(&mut self) -> &mut Meter {
        &mut self.meter
    }

    fn constant(&mut self, value: &Value, _: &Range<usize>) -> Value {
        value.clone()
    }

    fn truth(&self, value: &Value) -> Option<bool> {
        Some(value.is_true())
    }

    fn entries(&mut self, value: &Value) -> Result<Entries<Value>> {
        let pairs = match value {
            Value::Nothing => Vec::new(),
            Value::List(items) => (0..).map(Value::Int).zip(items.iter().cloned()).collect(),
            Value::Map(entries) => entries
                .iter()
                .map(|(key, item)| (key.as_str().into(), item.clone()))
                .collect(),
            Value::Int(_) | Value::Uint(..) => return Ok(Entries::Count(value.clone())),
            _ => return fail(format!("`range` cannot go over a {}", value.type_name())),
        };
        Ok(Entries::Pairs(pairs))
    }

    fn member(&mut self, mut value: Value, names: &[String], args: &[Value]) -> Result<Value> {
        for (at, name) in names.iter().enumerate() {
            let args = if at + 1 == names.len() { args } else { &[] };
            value = match value {
                Value::Nothing => Value::Nothing,
                Value::Map(entries) if args.is_empty() => {
                    entries.get(name).cloned().unwrap_or(Value::Nothing)
                }
                Value::Object(object) => self.objects.member(object, name, args)?,
                other => {
                    let kind = other.type_name();
                    return fail(format!("a {kind} has no field or method `{name}`"));
                }
            };
        }
        self.counted(value)
    }

    fn function(&mut self, name: &str, args: &[Value]) -> Result<Value> {
        let size = args.iter().filter_map(Value::length).sum();
        self.meter.spend(size)?;
        let value = builtins::call(name, args, self.release)?;
        self.counted(value)
    }

    fn call(&mut self, name: &str, dot: Value) -> Result<()> {
        match self.template.bodies.get(name) {
            Some(body) => body.run(dot, self),
            None => fail(format!("there is no template `{name}`")),
        }
    }

    fn write(&mut self, text: &str, _: &Range<usize>) -> Result<()> {
        self.append(text)
    }

    fn print(&mut self, value: &Value) -> Result<()> {
        match value {
            Value::Nothing => self.append("<no value>"),
            _ => self.append(&value.text()?),
        }
    }
}
