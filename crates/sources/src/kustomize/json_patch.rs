//! JSON patches (RFC 6902), as Kustomize applies them.

use crate::document::{Node, Value, tree};

/// Copies can multiply a small file, and moves can nest it without end.
const MAX_COPIED_NODES: usize = 1000;
const LONGEST_POINTER: usize = 50;

enum Change {
    Add(Node),
    Replace(Node),
    Remove,
}

/// `None` if the operation does not apply.
pub(super) fn apply(object: &Node, operation: &Node) -> Option<Node> {
    let path = pointer(operation.str_at("path")?)?;
    let value = || operation.entry("value").map(|(_, value)| value.clone());
    match operation.str_at("op")? {
        "add" => change(object, &path, Change::Add(value()?)),
        "replace" => change(object, &path, Change::Replace(value()?)),
        "remove" => change(object, &path, Change::Remove),
        "test" => (find(object, &path).map_or(().into(), Node::to_json) == value()?.to_json())
            .then(|| object.clone()),
        kind @ ("copy" | "move") => {
            let from = pointer(operation.str_at("from")?)?;
            let value = find(object, &from).filter(|value| may_copy(value))?.clone();
            let rest = if kind == "move" {
                change(object, &from, Change::Remove)?
            } else {
                object.clone()
            };
            change(&rest, &path, Change::Add(value))
        }
        _ => None,
    }
}

/// Whether a value is small enough to be copied into an object.
pub(super) fn may_copy(value: &Node) -> bool {
    tree::size(value, MAX_COPIED_NODES) <= MAX_COPIED_NODES
}

fn pointer(text: &str) -> Option<Vec<String>> {
    let steps = text
        .strip_prefix('/')?
        .split('/')
        .map(|step| step.replace("~1", "/").replace("~0", "~"));
    Some(steps.collect::<Vec<_>>()).filter(|steps| steps.len() <= LONGEST_POINTER)
}

/// A negative position counts from the end.
fn position(step: &str, count: usize) -> Option<usize> {
    let at: isize = step.parse().ok()?;
    usize::try_from(at)
        .ok()
        .or(count.checked_add_signed(at))
        .filter(|at| *at < count)
}

fn find<'a>(object: &'a Node, path: &[String]) -> Option<&'a Node> {
    path.iter()
        .try_fold(object, |node, step| match &node.value {
            Value::List(items) => items.get(position(step, items.len())?),
            _ => node.entry(step).map(|(_, value)| value),
        })
}

fn change(node: &Node, path: &[String], what: Change) -> Option<Node> {
    let (step, rest) = path.split_first()?;
    let what = match rest {
        [] => what,
        _ => Change::Replace(change(find(node, &path[..1])?, rest, what)?),
    };
    let mut items = node.items().to_vec();
    let count = items.len();
    match (&node.value, what) {
        (Value::Map(_), Change::Remove) => {
            return node.entry(step).map(|_| tree::without(node, step));
        }
        (Value::Map(_), Change::Replace(value)) if !rest.is_empty() => {
            return Some(tree::with(node, step, value));
        }
        // The key is made anew, so that it stands in the patch. Kustomize lets `replace` add one.
        (Value::Map(_), Change::Add(value) | Change::Replace(value)) => {
            return Some(tree::with(&tree::without(node, step), step, value));
        }
        (Value::List(_), Change::Add(value)) if step == "-" => items.push(value),
        (Value::List(_), Change::Add(value)) => items.insert(position(step, count + 1)?, value),
        (Value::List(_), Change::Replace(value)) => items[position(step, count)?] = value,
        (Value::List(_), Change::Remove) => drop(items.remove(position(step, count)?)),
        _ => return None,
    }
    Some(node.made_list(items))
}
