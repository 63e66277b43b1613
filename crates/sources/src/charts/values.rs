//! How Helm lays values over one another.

use std::collections::HashMap;

use crate::document::{Node, Value};

/// Helm refuses a `--set` with more keys, or with a higher index.
const MAX_KEYS: usize = 30;
const MAX_INDEX: usize = 65_536;

/// What a null does to the value under it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Null {
    Replaces,
    Removes,
}

/// As `helm -f` merges files: maps key by key, and anything else by replacing it.
pub(crate) fn merged(under: &Node, over: &Node) -> Node {
    merge(under, over, Null::Replaces)
}

/// The user's values over a chart's defaults. A null there removes the default.
pub(super) fn over_defaults(defaults: &Node, given: &Node) -> Node {
    merge(defaults, given, Null::Removes)
}

fn merge(under: &Node, over: &Node, null: Null) -> Node {
    if under.entries().is_empty() || !over.is_map() {
        return over.clone();
    }
    if over.entries().is_empty() {
        return under.clone();
    }
    let older = by_key(under);
    let newer = by_key(over);
    let mut entries: Vec<(Node, Node)> = Vec::new();
    for entry in under.entries() {
        if !newer.contains_key(&entry.0.as_str()) {
            entries.push(entry.clone());
        }
    }
    for (key, value) in over.entries() {
        // Of two equal keys, as a YAML merge key leaves them, only the later counts.
        if !std::ptr::eq(newer[&key.as_str()], value) {
            continue;
        }
        match older.get(&key.as_str()) {
            Some(_) if null == Null::Removes && matches!(value.value, Value::Null) => {}
            Some(old) => entries.push((key.clone(), merge(old, value, null))),
            None => entries.push((key.clone(), value.clone())),
        }
    }
    over.with_value(Value::Map(entries.into()))
}

fn by_key(map: &Node) -> HashMap<Option<&str>, &Node> {
    let entries = map.entries().iter();
    entries.map(|(key, value)| (key.as_str(), value)).collect()
}

/// One step in the name of a `--set`.
enum Step {
    Key(String),
    Index(usize),
}

/// The values after `--set NAME=VALUE`, where the name is like `servers[0].port`. `None` if Helm would refuse it.
pub(crate) fn with_set(values: &Node, name: &Node, value: &Node) -> Option<Node> {
    let steps = steps(name.as_str()?)?;
    Some(put(Some(values), &steps, name, value))
}

fn steps(name: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    let mut key = String::new();
    let mut characters = name.chars();
    while let Some(character) = characters.next() {
        if ['.', '['].contains(&character) && !key.is_empty() {
            steps.push(Step::Key(std::mem::take(&mut key)));
        }
        match character {
            '\\' => key.push(characters.next()?),
            '.' => {}
            '[' => {
                let digits: String = characters
                    .by_ref()
                    .take_while(|next| *next != ']')
                    .collect();
                let index = digits.parse().ok().filter(|index| *index <= MAX_INDEX)?;
                steps.push(Step::Index(index));
            }
            _ => key.push(character),
        }
    }
    if !key.is_empty() {
        steps.push(Step::Key(key));
    }
    let is_valid = matches!(steps.first(), Some(Step::Key(_))) && steps.len() <= MAX_KEYS;
    is_valid.then_some(steps)
}

fn put(old: Option<&Node>, steps: &[Step], name: &Node, value: &Node) -> Node {
    let Some((step, rest)) = steps.split_first() else {
        return value.clone();
    };
    match step {
        Step::Key(key) => {
            let old = old.filter(|old| old.is_map());
            let entry = old.and_then(|old| old.entry(key));
            let inner = put(entry.map(|(_, inner)| inner), rest, name, value);
            let key_node = entry.map_or_else(|| name.made_text(key), |(key, _)| key.clone());
            let mut entries = old.map_or(&[][..], Node::entries).to_vec();
            entries.retain(|(other, _)| other.as_str() != Some(key));
            entries.push((key_node, inner));
            old.unwrap_or(name).with_value(Value::Map(entries.into()))
        }
        Step::Index(index) => {
            let mut items = old.map_or(&[][..], Node::items).to_vec();
            let inner = put(items.get(*index), rest, name, value);
            items.resize(items.len().max(index + 1), name.with_value(Value::Null));
            items[*index] = inner;
            old.unwrap_or(name).made_list(items)
        }
    }
}
