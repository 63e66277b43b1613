//! The limits that the engine does not keep by itself.
//!
//! It counts each instruction, and the size of what a filter returns. That leaves out the work inside a filter, which can
//! be far greater than its arguments suggest: a list may hold another twice at each level, or hold itself.

use std::collections::HashMap;
use std::sync::LazyLock;

use minijinja::value::ValueKind;
use minijinja::{Error, State, Value};
use minijinja_contrib::pycompat;
use regex::{Regex, RegexBuilder};

use super::not_evaluated;
use crate::rendering::patterns::STEPS_TO_COMPILE;

/// The steps that one template or one variable may take. The engine also counts the size of what it makes.
pub(super) const MOST_STEPS: u64 = 200_000;
/// In bytes. The engine recurses once for each operator of a chain such as `a + b + c`.
pub(super) const LONGEST_TAG: usize = 8 << 10;
/// Of a list that a filter takes. The engine repeats a list without copying it, so this is not bounded by the steps.
pub(super) const MOST_ITEMS: usize = 100_000;

const DEEPEST_VALUE: usize = 100;
const LARGEST_PATTERN: usize = 1 << 20;

/// A field of `str.format` with a width of 10,000 or more.
static WIDE_FIELD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{[^{}]*:[^{}]*[0-9]{5}").expect("the pattern is valid"));

/// Counts a step for each value in `whole`, ahead of a filter that visits them all.
pub(super) fn charge(state: &State, whole: &Value) -> Result<(), Error> {
    charge_at_depth(state, whole, 0)
}

fn charge_at_depth(state: &State, value: &Value, depth: usize) -> Result<(), Error> {
    if depth > DEEPEST_VALUE {
        return Err(not_evaluated());
    }
    state.consume_fuel(1 + value.as_str().map_or(0, str::len) as u64 / 64)?;
    match value.kind() {
        ValueKind::Seq | ValueKind::Iterable => {
            for item in value.try_iter()? {
                charge_at_depth(state, &item, depth + 1)?;
            }
        }
        ValueKind::Map => {
            let pairs = value.as_object().and_then(|map| map.try_iter_pairs());
            for (key, item) in pairs.into_iter().flatten() {
                charge_at_depth(state, &key, depth + 1)?;
                charge_at_depth(state, &item, depth + 1)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// The patterns that one rendering has compiled.
#[derive(Default)]
struct Compiled(HashMap<String, Regex>);

/// A loop often uses one pattern for every host, so each is compiled and counted only once.
pub(super) fn regex(state: &mut State, pattern: &str) -> Result<Regex, Error> {
    let compiled = state.get_or_insert_extension_with(Compiled::default);
    if let Some(known) = compiled.0.get(pattern) {
        return Ok(known.clone());
    }
    let built = RegexBuilder::new(pattern)
        .size_limit(LARGEST_PATTERN)
        .build();
    let regex = built.map_err(|_| not_evaluated())?;
    compiled.0.insert(pattern.into(), regex.clone());
    // Python's classes cover all of Unicode, which makes them slower to compile than Go's.
    state.consume_fuel(4 * STEPS_TO_COMPILE as u64)?;
    Ok(regex)
}

/// Python's methods of strings, lists and maps.
pub(super) fn call_method(
    state: &mut State,
    value: &Value,
    method: &str,
    arguments: &[Value],
) -> Result<Value, Error> {
    if method == "format"
        && value
            .as_str()
            .is_some_and(|format| WIDE_FIELD.is_match(format))
    {
        return Err(not_evaluated());
    }
    pycompat::unknown_method_callback(state, value, method, arguments)
}
