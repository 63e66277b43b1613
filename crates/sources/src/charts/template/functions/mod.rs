//! Go's own functions and Sprig's, as far as charts use them. Any other gives an unknown value.

mod builtin;
mod dicts;
mod encoding;
mod lists;
mod logic;
mod numbers;
mod patterns;
mod strings;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use coreplan_coredns::go::template::Meter;

use super::ITEMS_IN_A_STEP;
use super::doubt::{Doubt, Extent, Outcome, Spot, Stop};
use super::text::Text;
use super::value::Value;

/// Each answers [`Stop::NoFunction`] for the functions of the others.
type Family = fn(&mut Call, &str, &[Value]) -> Outcome<Value>;

const FAMILIES: &[Family] = &[
    builtin::call,
    logic::call,
    strings::call,
    dicts::call,
    lists::call,
    numbers::call,
    encoding::call,
    patterns::call,
];

/// What a function may use besides its arguments.
pub(crate) struct Call<'a> {
    pub meter: &'a mut Meter,
    /// The action that calls it.
    pub at: &'a Spot,
    /// What decides each branch in doubt that it is called in.
    pub branches: Vec<Rc<Doubt>>,
}

impl Call<'_> {
    pub fn function(&mut self, name: &str, args: &[Value]) -> Outcome<Value> {
        for arg in args {
            self.charge(arg)?;
        }
        for family in FAMILIES {
            match family(self, name, args) {
                Err(Stop::NoFunction) => {}
                Ok(value) => return self.charge(&value).map(|()| value),
                stop => return stop,
            }
        }
        Err(Stop::NoFunction)
    }

    fn charge(&mut self, value: &Value) -> Outcome<()> {
        let items = match value {
            Value::Text(text) => return Ok(text.charge(self.meter)?),
            Value::List(list) => list.0.len(),
            Value::Map(map) => map.len(),
            _ => 0,
        };
        Ok(self.meter.work(1 + items / ITEMS_IN_A_STEP)?)
    }

    /// A string that is placed at the action.
    fn made(&self, content: &str) -> Value {
        Text::computed(content, self.at).into()
    }

    fn printed(&mut self, value: &Value) -> Outcome<Text> {
        Ok(value.printed(self.meter)?)
    }

    /// Runs `job` one level down in a collection, which may hold itself.
    fn deeper<T>(&mut self, job: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.meter.spend(0)?;
        self.meter.descend()?;
        let outcome = job(self);
        self.meter.ascend();
        outcome
    }

    /// What a variable or a key holds after `new` was put in place of `old`, which a branch in doubt may not have done.
    pub fn doubted(&mut self, old: &Value, new: Value) -> Outcome<Value> {
        let Some(cause) = self.branches.last() else {
            return Ok(new);
        };
        let mut hasher = DefaultHasher::new();
        for branch in &self.branches {
            branch.digest.hash(&mut hasher);
        }
        old.hash(&mut hasher, self.meter)?;
        new.hash(&mut hasher, self.meter)?;
        Ok(Value::Unknown(Rc::new(Doubt {
            extent: Extent::Value,
            need: cause.need.clone(),
            at: Some(self.at.clone()),
            digest: hasher.finish(),
        })))
    }

    /// Go's `reflect.DeepEqual`.
    fn equal(&mut self, left: &Value, right: &Value) -> Outcome<bool> {
        self.deeper(|call| match (left.known()?, right.known()?) {
            (Value::Nil, Value::Nil) => Ok(true),
            (Value::Scalar(left, _), Value::Scalar(right, _)) => Ok(left == right),
            (Value::Text(left), Value::Text(right)) => Ok(left.as_str() == right.as_str()),
            (Value::List(left), Value::List(right)) if left.0.len() == right.0.len() => {
                for (left, right) in left.0.iter().zip(&right.0) {
                    if !call.equal(left, right)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            (Value::Map(left), Value::Map(right)) if left.len() == right.len() => {
                for (key, left) in left.entries() {
                    match right.get(key.as_str()) {
                        Some(right) if call.equal(&left, &right)? => {}
                        _ => return Ok(false),
                    }
                }
                Ok(true)
            }
            _ => Ok(false),
        })
    }
}
