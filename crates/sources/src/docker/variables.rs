//! The variables of Compose and of a Dockerfile: files of them, and their use in strings.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use coreplan_syntax::{Hole, Need};
use regex::Regex;

use crate::document::{Node, Value, tree};
use crate::tags::united;
use crate::text::{Builder, Located, Verbatim};

/// Variables that refer to each other can multiply a small file. Once they have put in this much text, the rest are unknown.
const MAX_BYTES: usize = 4 << 20;

/// `$$`, `$NAME`, or `${NAME}` with an optional operator and word.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$(?:\$|(?<bare>[A-Za-z_]\w*)|\{(?<name>[A-Za-z_]\w*)(?:(?<operator>:?[-?+])(?<word>[^${}]*))?\})").expect("the pattern is valid")
});
/// A line of an env file. The value is in double quotes, in single quotes, or bare up to a comment.
static LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?mR)^\x{feff}?[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?[ \t]*$)"#).expect("the pattern is valid")
});

#[derive(Clone, Default)]
pub(crate) struct Variables {
    pub values: BTreeMap<String, Located>,
    /// How much text they have put in. The services of one project share it.
    bytes_filled: Rc<Cell<usize>>,
}

impl Variables {
    /// Adds the variables of an env file, whose values may use those before them.
    pub fn add_file(&mut self, file: &Located) {
        for line in LINE.captures_iter(file.content()) {
            let Some(value) = line.get(2).or(line.get(3)).or(line.get(4)) else {
                continue;
            };
            let text = file.part(value.range());
            let is_literal = line.get(3).is_some();
            self.values.insert(
                line[1].into(),
                if is_literal { text } else { self.fill(&text) },
            );
        }
    }

    /// Adds the values of `--var`, which stand for the shell's.
    pub fn add_given(&mut self, given: &BTreeMap<String, String>) {
        self.values.extend(
            given
                .iter()
                .map(|(name, value)| (name.clone(), Located::preset("--var", value))),
        );
    }

    /// The text with each variable's value or default. One with neither is a hole, and `$$` stays as it is.
    pub fn fill(&self, text: &Located) -> Located {
        let mut builder = Builder::default();
        let mut holes = Vec::new();
        let mut copied = 0;
        for found in REFERENCE.captures_iter(text.content()) {
            let Some(name) = found
                .name("name")
                .or(found.name("bare"))
                .map(|name| name.as_str())
            else {
                continue;
            };
            let whole = found.get(0).expect("a match has a whole").range();
            builder.copy(text, copied..whole.start);
            copied = whole.end;
            let operator = found
                .name("operator")
                .map_or("", |operator| operator.as_str());
            let word = found.name("word").map(|word| word.range());
            let value = self
                .values
                .get(name)
                .filter(|value| !(operator.starts_with(':') && value.content().is_empty()));
            match (operator.trim_start_matches(':'), value, word) {
                ("-", None, Some(word)) | ("+", Some(_), Some(word)) => builder.copy(text, word),
                ("+", None, _) => {}
                (_, Some(value), _) if value.is_preset() => {
                    builder.stand_for(value.content(), text, whole)
                }
                (_, Some(value), _) if self.may_fill(value) => {
                    builder.copy(value, 0..value.content().len())
                }
                _ => {
                    let start = builder.content().len();
                    builder.copy(text, whole);
                    let what = format!(
                        "the variable {name}, which Docker puts here unless the `$` is escaped,"
                    );
                    let need = Need::placeholder(what, name);
                    holes.push(Hole {
                        range: start..builder.content().len(),
                        need,
                    });
                }
            }
        }
        if copied == 0 {
            return text.clone();
        }
        builder.copy(text, copied..text.content().len());
        let filled = builder.finish(Arc::new(Verbatim));
        holes.extend(filled.text().holes.iter().cloned());
        filled.with_holes(united(holes))
    }

    fn may_fill(&self, value: &Located) -> bool {
        self.bytes_filled
            .update(|bytes| bytes.saturating_add(value.content().len()));
        self.bytes_filled.get() <= MAX_BYTES
    }

    /// Fills every string in or below `node`.
    pub fn fill_all(&self, node: &Node) -> Node {
        match &node.value {
            Value::List(items) => node.made_list(items.iter().map(|item| self.fill_all(item))),
            Value::Map(entries) => tree::map(
                node,
                entries
                    .iter()
                    .map(|(key, value)| (key.clone(), self.fill_all(value))),
            ),
            _ => match node.located().filter(|text| text.content().contains('$')) {
                Some(text) => node.with_value(Value::Text(self.fill(&text))),
                None => node.clone(),
            },
        }
    }
}
