//! Changed copies of nodes. What a change leaves alone keeps its place in the user's files.

use crate::document::yaml::Style;
use crate::document::{Node, Value};

/// In a path, each item of a list.
pub(crate) const EACH: &str = "*";

/// A string that findings place at `at`.
pub(crate) fn word(at: &Node, text: &str) -> Node {
    at.with_value(Value::Scalar(text.into(), Style::Plain))
}

pub(crate) fn map(at: &Node, entries: impl IntoIterator<Item = (Node, Node)>) -> Node {
    at.with_value(Value::Map(entries.into_iter().collect()))
}

pub(crate) fn without(node: &Node, key: &str) -> Node {
    map(
        node,
        node.entries()
            .iter()
            .filter(|(name, _)| name.as_str() != Some(key))
            .cloned(),
    )
}

/// A key that is there keeps its position.
pub(crate) fn with(node: &Node, key: &str, value: Node) -> Node {
    let mut entries = node.entries().to_vec();
    match entries
        .iter_mut()
        .rfind(|(name, _)| name.as_str() == Some(key))
    {
        Some(entry) => entry.1 = value,
        None => entries.push((word(&value, key), value)),
    }
    map(node, entries)
}

/// `node` with `change` of what lies at `path`, whose keys are separated by dots. What is missing stays missing.
pub(crate) fn changed(node: &Node, path: &str, change: &dyn Fn(&Node) -> Node) -> Node {
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    match (step, &node.value) {
        ("", _) => change(node),
        (EACH, Value::List(items)) => {
            node.made_list(items.iter().map(|item| changed(item, rest, change)))
        }
        _ => node.get(step).map_or_else(
            || node.clone(),
            |inner| with(node, step, changed(inner, rest, change)),
        ),
    }
}

/// `node` with `value` at `path`, in maps that are made where they are missing.
pub(crate) fn put(node: &Node, path: &str, value: Node) -> Node {
    match path.split_once('.') {
        Some((step, rest)) => with(
            node,
            step,
            put(node.get(step).unwrap_or(&map(&value, [])), rest, value),
        ),
        None => with(node, path, value),
    }
}

/// The entries of both, where those of `over` win.
pub(crate) fn united(under: Option<&Node>, over: &Node) -> Node {
    let names: std::collections::HashSet<_> =
        over.entries().iter().map(|(key, _)| key.as_str()).collect();
    let kept = under
        .into_iter()
        .flat_map(Node::entries)
        .filter(|(key, _)| !names.contains(&key.as_str()));
    map(under.unwrap_or(over), kept.chain(over.entries()).cloned())
}

/// How many values `node` holds, itself included. Counting stops once it has passed `most`.
pub(crate) fn size(node: &Node, most: usize) -> usize {
    let mut count = 0;
    node.walk("", &mut |_, _| {
        count += 1;
        count <= most
    });
    count
}
