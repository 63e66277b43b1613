//! Sorts the keys of a document by a table, and makes a gap of each key that the table lacks.

use super::{Feed, Gap, GapKind};
use crate::container::Prepare;
use crate::document::{Node, Value};

/// What became of one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    /// A change to it shows in the simulation, in a rule, or in a record of its own.
    Evaluated,
    /// It cannot change an answer.
    Irrelevant,
    /// It can change answers, and is not evaluated. This is also true of every key that is not listed.
    Unevaluated,
}

/// The keys of one kind of document.
///
/// A path has dots between its keys, passes through lists, and covers all that is below it. A `*`
/// stands for any key. The longest path that covers a key decides.
#[derive(Debug)]
pub(crate) struct Fields {
    /// What the document is, such as "the Service".
    pub title: &'static str,
    pub evaluated: &'static [&'static str],
    pub irrelevant: &'static [&'static str],
    /// Exceptions within the paths above.
    pub unevaluated: &'static [&'static str],
}

impl Fields {
    fn rows(&self) -> impl Iterator<Item = (&'static str, Field)> {
        let rows =
            |paths: &'static [&'static str], field| paths.iter().map(move |path| (*path, field));
        rows(self.evaluated, Field::Evaluated)
            .chain(rows(self.irrelevant, Field::Irrelevant))
            .chain(rows(self.unevaluated, Field::Unevaluated))
    }

    /// What became of the key at `keys`, or `None` if that differs among the keys below it.
    fn judge(&self, keys: &[&str], has_keys_below: bool) -> Option<Field> {
        let mut verdict = Field::Unevaluated;
        let mut longest = 0;
        for (path, field) in self.rows() {
            let agrees = path
                .split('.')
                .zip(keys)
                .all(|(step, key)| step == "*" || step == *key);
            let length = path.split('.').count();
            if agrees && length > keys.len() && has_keys_below {
                return None;
            }
            if agrees && length <= keys.len() && length >= longest {
                verdict = field;
                longest = length;
            }
        }
        Some(verdict)
    }
}

/// Collects the gaps of the documents that feed one configuration.
pub(crate) struct Walker {
    /// Marks the placeholders that have no value.
    prepare: Prepare,
    pub gaps: Vec<Gap>,
}

impl Walker {
    pub fn new(prepare: Prepare) -> Self {
        Self {
            prepare,
            gaps: Vec::new(),
        }
    }

    pub fn document(&mut self, document: &Node, fields: &Fields) {
        self.visit(document, document, fields, &mut Vec::new());
    }

    /// Adds a gap for a value that is not evaluated. `name` is its key or its path.
    pub fn unevaluated(&mut self, at: &Node, value: &Node, title: &str, name: &str) {
        // A name with spaces is a description, and no key.
        let what = if name.contains(' ') {
            format!("{name}, in {title}")
        } else {
            format!("`{name}` of {title}")
        };
        let mut feed = Feed::node(value);
        feed.content.insert_str(0, &what);
        feed.place = at.place();
        let help = "coreplan does not evaluate this, and it can change answers";
        self.gaps
            .push(Gap::at(GapKind::Field, at.place(), what, help).fed_by([feed]));
    }

    /// Adds a gap for each placeholder in or below `node` that has no value.
    pub fn placeholders(&mut self, node: &Node) {
        node.walk("", &mut |_, inner| {
            let keys = inner.entries().iter().map(|(key, _)| key);
            for text in keys.chain([inner]).filter_map(Node::located) {
                let text = (self.prepare)(text);
                self.gaps.extend(
                    text.text()
                        .holes
                        .iter()
                        .map(|hole| Gap::of_hole(&text, hole)),
                );
            }
            true
        });
    }

    fn visit<'a>(&mut self, at: &Node, node: &'a Node, fields: &Fields, keys: &mut Vec<&'a str>) {
        let has_keys_below = node.as_str().is_none();
        match fields.judge(keys, has_keys_below) {
            Some(Field::Irrelevant) => {}
            Some(Field::Evaluated) => self.placeholders(node),
            Some(Field::Unevaluated) if matches!(node.value, Value::Null) => {}
            Some(Field::Unevaluated) => self.unevaluated(at, node, fields.title, &keys.join(".")),
            None => {
                for item in node.items() {
                    self.visit(item, item, fields, keys);
                }
                for (key, value) in node.entries() {
                    // A key that is computed may be any key at all.
                    if key
                        .located()
                        .is_some_and(|text| !text.text().holes.is_empty())
                    {
                        self.placeholders(key);
                        self.unevaluated(key, value, fields.title, "a computed key");
                        continue;
                    }
                    keys.push(key.as_str().unwrap_or_default());
                    self.visit(key, value, fields, keys);
                    keys.pop();
                }
            }
        }
    }
}
