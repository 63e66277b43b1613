//! Runs an expression.

use std::cmp::Ordering;

use super::{Environment, Form, Node, Program, Result, Value, fail, functions, unmodelled};
use super::{NUMBER_FUNCTIONS, TEXT_FUNCTIONS, TRUE_DIVISION};
use crate::Release;
use crate::go::regex::{Error, Pattern};

/// Of nodes visited, items made and bytes of text made, together.
const MAX_STEPS: usize = 1_000_000;

pub fn limit(steps: usize) -> Result<()> {
    if steps > MAX_STEPS {
        unmodelled("an expression that runs so long")
    } else {
        Ok(())
    }
}

impl Program {
    pub fn run(&self, environment: &mut Environment) -> Result<Value> {
        self.run_with(&[], environment)
    }

    /// Runs it with a value for each of the variables that it was compiled with.
    pub fn run_with(&self, variables: &[Value], environment: &mut Environment) -> Result<Value> {
        Run {
            environment,
            release: self.release,
            variables: variables.to_vec(),
            steps: 0,
        }
        .value(&self.root)
    }
}

struct Run<'a, 'e> {
    environment: &'a mut Environment<'e>,
    release: Release,
    variables: Vec<Value>,
    steps: usize,
}

impl Value {
    fn number(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }

    fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => Some(left.cmp(right)),
            (Self::Text(left), Self::Text(right)) => Some(left.cmp(right)),
            _ => self.number()?.partial_cmp(&other.number()?),
        }
    }

    fn equals(&self, other: &Self) -> bool {
        *self != Self::Function && (self == other || self.order(other) == Some(Ordering::Equal))
    }

    fn weight(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::List(items) => items.iter().map(|item| 1 + item.weight()).sum(),
            _ => 0,
        }
    }
}

impl Run<'_, '_> {
    fn value(&mut self, node: &Node) -> Result<Value> {
        let value = self.compute(node)?;
        self.steps += 1 + value.weight();
        limit(self.steps).map(|()| value)
    }

    fn truth(&mut self, node: &Node) -> Result<bool> {
        match self.value(node)? {
            Value::Bool(truth) => Ok(truth),
            _ => fail(node.at, "a value is not true or false"),
        }
    }

    fn with<T>(&mut self, variable: Value, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.variables.push(variable);
        let value = read(self);
        self.variables.pop();
        value
    }

    /// The forms that may leave operands unread.
    fn compute(&mut self, node: &Node) -> Result<Value> {
        match (&node.form, &node.operands[..]) {
            (Form::Constant(value), _) => Ok(value.clone()),
            (Form::Variable(position), _) => Ok(self.variables[*position].clone()),
            (Form::Not, [operand]) => Ok(Value::Bool(!self.truth(operand)?)),
            (Form::Logic(ending), operands) => {
                // A constant that decides the result is found at start-up, so nothing else is run.
                let decides = |operand: &Node| matches!(operand.form, Form::Constant(Value::Bool(truth)) if truth == *ending);
                let is_folded = self.release.has(&NUMBER_FUNCTIONS) && operands.iter().any(decides);
                let mut truths = operands.iter().map(|operand| {
                    if is_folded {
                        Ok(*ending)
                    } else {
                        self.truth(operand)
                    }
                });
                truths
                    .find(|truth| *truth != Ok(!ending))
                    .unwrap_or(Ok(!ending))
                    .map(Value::Bool)
            }
            (Form::Choice, [test, .., otherwise]) => match self.truth(test)? {
                true if node.operands.len() == 2 => Ok(Value::Bool(true)),
                true => self.value(&node.operands[1]),
                false => self.value(otherwise),
            },
            (Form::Let, [value, body]) => self
                .value(value)
                .and_then(|value| self.with(value, |run| run.value(body))),
            (Form::Binary("??"), [first, second]) => match self.value(first)? {
                Value::Nil => self.value(second),
                value => Ok(value),
            },
            (
                Form::Binary("in"),
                [
                    item,
                    Node {
                        form: Form::Binary(".."),
                        operands: ends,
                        ..
                    },
                ],
            ) => {
                let item = self.value(item)?;
                let first = self.value(&ends[0])?;
                let last = self.value(&ends[1])?;
                let may_be_in = matches!(item, Value::Int(_)) || !self.release.has(&TEXT_FUNCTIONS);
                match (first.order(&item), item.order(&last)) {
                    (Some(low), Some(high)) => {
                        Ok(Value::Bool(may_be_in && low.is_le() && high.is_le()))
                    }
                    _ => fail(node.at, "a range holds only numbers"),
                }
            }
            (Form::Each(name), [list, predicate]) => match self.value(list)? {
                Value::List(items) => self.each(name, &items, predicate),
                _ => fail(list.at, format!("`{name}` needs a list")),
            },
            (_, operands) => {
                let values = operands
                    .iter()
                    .map(|operand| self.value(operand))
                    .collect::<Result<Vec<_>>>()?;
                self.apply(node, &values)
            }
        }
    }

    fn each(&mut self, name: &str, items: &[Value], predicate: &Node) -> Result<Value> {
        let mut kept = Vec::new();
        for item in items {
            if name == "map" {
                kept.push(self.with(item.clone(), |run| run.value(predicate))?);
                continue;
            }
            match (name, self.with(item.clone(), |run| run.truth(predicate))?) {
                ("all", false) | ("none", true) => return Ok(Value::Bool(false)),
                ("any", true) => return Ok(Value::Bool(true)),
                (_, holds) => kept.extend(holds.then(|| item.clone())),
            }
        }
        Ok(match name {
            "map" | "filter" => Value::List(kept.into()),
            "count" => Value::Int(kept.len() as i64),
            "one" => Value::Bool(kept.len() == 1),
            _ => Value::Bool(name != "any"),
        })
    }

    fn apply(&mut self, node: &Node, values: &[Value]) -> Result<Value> {
        use Value::{Float, Int, List, Text};
        let counts_back = self.release.has(&NUMBER_FUNCTIONS);
        let position = |index: i64, length: usize| match index {
            0.. => Some(usize::try_from(index).unwrap_or(usize::MAX)),
            _ => length
                .checked_sub(index.unsigned_abs().try_into().ok()?)
                .filter(|_| counts_back),
        };
        let range = |from, to, length| {
            let bound = |index| {
                position(index, length)
                    .or(counts_back.then_some(0))
                    .map(|at| at.min(length))
            };
            bound(from)
                .zip(bound(to))
                .map(|(from, to)| from.min(to)..to)
        };
        Ok(match (&node.form, values) {
            (Form::List, items) => List(items.into()),
            (Form::Sequence, [.., last]) => last.clone(),
            (Form::Negative, [Int(number)]) => Int(number.wrapping_neg()),
            (Form::Negative, [Float(number)]) => Float(-number),
            (Form::Matches(regex), [Text(text), _]) => Value::Bool(regex.is_match(text)),
            (Form::Binary(sign), [left, right]) => self.binary(node.at, sign, left, right)?,
            (Form::Index, [List(items), Int(index)])
                if let Some(item) = position(*index, items.len()).and_then(|at| items.get(at)) =>
            {
                item.clone()
            }
            (Form::Slice, [List(items), Int(from), Int(to)])
                if let Some(range) = range(*from, *to, items.len()) =>
            {
                List(items[range].into())
            }
            (Form::Slice, [Text(text), ..]) if !text.is_ascii() => {
                return unmodelled("a slice of text beyond ASCII");
            }
            (Form::Slice, [Text(text), Int(from), Int(to)])
                if let Some(range) = range(*from, *to, text.len()) =>
            {
                text[range].into()
            }
            (Form::Call(name), args) if *name != "incidr" && functions::is_from_coredns(name) => {
                (self.environment)(name, args)?
            }
            (Form::Call(name), args) => functions::call(node.at, name, args, self.release)?,
            _ => {
                return fail(
                    node.at,
                    "an index is out of range, or a value has the wrong type",
                );
            }
        })
    }

    fn binary(&mut self, at: usize, sign: &str, left: &Value, right: &Value) -> Result<Value> {
        use Value::{Bool, Float, Int, List, Text};
        Ok(match (sign, left, right) {
            ("==" | "!=", ..) => Bool(left.equals(right) == (sign == "==")),
            ("<" | ">" | "<=" | ">=", ..) if let Some(order) = left.order(right) => {
                Bool(match order {
                    Ordering::Less => sign.starts_with('<'),
                    Ordering::Equal => sign.ends_with('='),
                    Ordering::Greater => sign.starts_with('>'),
                })
            }
            ("in", _, List(items)) => Bool(items.iter().any(|item| item.equals(left))),
            ("contains", Text(text), Text(part)) => Bool(text.contains(&**part)),
            ("startsWith", Text(text), Text(part)) => Bool(text.starts_with(&**part)),
            ("endsWith", Text(text), Text(part)) => Bool(text.ends_with(&**part)),
            ("matches", Text(text), Text(pattern)) => {
                self.steps += MAX_STEPS / 100;
                match Pattern::new(pattern, self.release) {
                    Ok(pattern) => Bool(pattern.is_match(text)),
                    Err(Error::TooLarge(_)) => return unmodelled("so large a regular expression"),
                    Err(Error::Invalid(reason)) => {
                        return fail(at, format!("a pattern is wrong: {reason}"));
                    }
                }
            }
            ("+", Text(left), Text(right)) => [&**left, &**right].concat().as_str().into(),
            ("+", Int(left), Int(right)) => Int(left.wrapping_add(*right)),
            ("-", Int(left), Int(right)) => Int(left.wrapping_sub(*right)),
            ("*", Int(left), Int(right)) => Int(left.wrapping_mul(*right)),
            ("%" | "/", Int(left), Int(right))
                if sign == "%" || !self.release.has(&TRUE_DIVISION) =>
            {
                match right {
                    0 => return fail(at, "it divides by zero"),
                    _ => Int(if sign == "%" {
                        left.wrapping_rem(*right)
                    } else {
                        left.wrapping_div(*right)
                    }),
                }
            }
            ("..", Int(first), Int(last)) => {
                limit(
                    last.saturating_sub(*first)
                        .max(0)
                        .try_into()
                        .unwrap_or(usize::MAX),
                )?;
                List((*first..=*last).map(Int).collect())
            }
            _ => match (sign, left.number().zip(right.number())) {
                ("+", Some((left, right))) => Float(left + right),
                ("-", Some((left, right))) => Float(left - right),
                ("*", Some((left, right))) => Float(left * right),
                ("/", Some((left, right))) => Float(left / right),
                ("**" | "^", Some((left, right))) => Float(left.powf(right)),
                _ => return fail(at, format!("`{sign}` cannot take these values")),
            },
        })
    }
}
