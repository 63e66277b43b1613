//! The paths by which replacements and transformers name fields.

use std::sync::LazyLock;

use regex::Regex;

use crate::document::{Node, Value, tree};

/// A path that creates its fields nests the object as deeply as it is long.
const MAX_STEPS: usize = 50;

/// A part in brackets, or one up to the next dot that has no backslash before it.
static PART: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[[^\]]*\]|(?:\\\.|[^.])+").expect("the pattern is valid"));

pub(super) enum Step {
    /// A key of a map, or a position in a list.
    Key(String),
    /// A key of a map, or of each map in a list.
    Field(String),
    /// The items of a list whose `key` has this value. With an empty key, the item itself has it.
    Where {
        key: String,
        value: String,
    },
    Each,
}

impl Step {
    /// Reads a replacement's path, such as `spec.containers.[name=coredns].image`.
    pub fn parse(path: &str) -> Vec<Self> {
        let step = |part: &str| match part
            .strip_prefix('[')
            .and_then(|inner| inner.strip_suffix(']'))
        {
            Some(inner) => match inner.split_once('=') {
                Some((key, value)) => Self::Where {
                    key: key.into(),
                    value: value.into(),
                },
                None => Self::Key(inner.into()),
            },
            None if part == "*" => Self::Each,
            None => Self::Key(part.replace(r"\.", ".")),
        };
        PART.find_iter(path)
            .take(MAX_STEPS)
            .map(|part| step(part.as_str()))
            .collect()
    }

    /// Reads the path of a transformer's `fieldSpecs`, such as `spec/template/spec/containers[]/image`.
    pub fn parse_field_spec(path: &str) -> Vec<Self> {
        let parts = path
            .split('/')
            .filter(|part| !part.is_empty())
            .take(MAX_STEPS);
        parts
            .map(|part| Self::Field(part.trim_end_matches("[]").into()))
            .collect()
    }
}

fn field<'a>(item: &'a Node, key: &str) -> Option<&'a str> {
    if key.is_empty() {
        item.as_str()
    } else {
        item.get(key)?.as_str()
    }
}

pub(super) fn find<'a>(object: &'a Node, path: &[Step]) -> Option<&'a Node> {
    path.iter().try_fold(object, |node, step| match step {
        Step::Key(key) | Step::Field(key) => node
            .get(key)
            .or_else(|| node.items().get(key.parse::<usize>().ok()?)),
        Step::Where { key, value } => node
            .items()
            .iter()
            .find(|item| field(item, key) == Some(value)),
        Step::Each => None,
    })
}

/// Makes the new value of a field from its old one, if it has one. `None` refuses the change.
type Change<'a> = &'a dyn Fn(Option<&Node>) -> Option<Node>;

/// `object` with each field at `path` changed. It is `None` if there is no such field.
pub(super) fn change(
    object: &Node,
    path: &[Step],
    may_create: bool,
    change: Change,
) -> Option<Node> {
    Changer {
        may_create,
        change,
        at: object,
    }
    .visit(Some(object), path)
}

struct Changer<'a> {
    may_create: bool,
    change: Change<'a>,
    /// The place of what is created.
    at: &'a Node,
}

impl Changer<'_> {
    fn visit(&self, node: Option<&Node>, path: &[Step]) -> Option<Node> {
        if node.is_none() && !self.may_create {
            return None;
        }
        let Some((step, rest)) = path.split_first() else {
            return (self.change)(node);
        };
        let is_list = node.is_some_and(|node| matches!(node.value, Value::List(_)));
        let items = node.map_or(&[][..], Node::items);
        match step {
            Step::Field(_) if is_list => self.among(items, path, |_, _| true),
            Step::Each => self.among(items, rest, |_, _| true),
            Step::Key(key) if is_list || node.is_none() && key == "0" => {
                let position: usize = key.parse().ok()?;
                if position == items.len() {
                    return self.append(items, None, rest);
                }
                self.among(items, rest, |at, _| at == position)
            }
            Step::Key(key) | Step::Field(key) => {
                let map = node.cloned().unwrap_or_else(|| tree::map(self.at, []));
                let value = self.visit(map.get(key), rest).filter(|_| map.is_map())?;
                Some(tree::with(&map, key, value))
            }
            Step::Where { key, value } => {
                // In a target, the value is a regular expression that may match anywhere.
                let pattern = Regex::new(value).ok()?;
                let matches =
                    |_, item: &Node| field(item, key).is_some_and(|text| pattern.is_match(text));
                if items.iter().any(|item| matches(0, item)) || !self.may_create {
                    return self.among(items, rest, matches);
                }
                let word = tree::word(self.at, value);
                let item = if key.is_empty() {
                    word
                } else {
                    tree::with(&tree::map(self.at, []), key, word)
                };
                self.append(items, Some(&item), rest)
            }
        }
    }

    fn append(&self, items: &[Node], item: Option<&Node>, path: &[Step]) -> Option<Node> {
        let last = self.visit(item, path)?;
        Some(self.at.made_list(items.iter().cloned().chain([last])))
    }

    /// Changes the items that `is_meant` takes, at least one of which must have the field.
    fn among(
        &self,
        items: &[Node],
        path: &[Step],
        is_meant: impl Fn(usize, &Node) -> bool,
    ) -> Option<Node> {
        let mut changed = items.to_vec();
        let mut is_found = false;
        for (at, item) in items
            .iter()
            .enumerate()
            .filter(|(at, item)| is_meant(*at, item))
        {
            if let Some(new) = self.visit(Some(item), path) {
                changed[at] = new;
                is_found = true;
            }
        }
        is_found.then(|| items[0].made_list(changed))
    }
}
