//! Nodes that stand for what a tool makes of the user's, and documents that are kept in strings.

use std::ops::Range;
use std::sync::Arc;

use coreplan_syntax::{Edit, Hole, Need};

use crate::document::{Node, Value, yaml};
use crate::error::Error;
use crate::text::{Builder, Codec, Located, Lowered};

struct Computed;

impl Codec for Computed {
    fn lower(&self, _: &Located, _: &[Edit]) -> Result<Lowered, String> {
        Err("this text is computed, and is not written in the file".into())
    }
}

/// Text that cannot be edited, which findings place at `range` of `source`.
pub(crate) fn computed(text: &str, source: &Located, range: Range<usize>) -> Located {
    let mut builder = Builder::default();
    builder.stand_for(text, source, range);
    builder.finish(Arc::new(Computed)).with_holes(Vec::new())
}

impl Node {
    /// A map without entries, at the start of `source`.
    pub(crate) fn empty_map(source: &Located) -> Self {
        Self {
            value: Value::Map([].into()),
            source: source.clone(),
            range: 0..0,
        }
    }

    pub(crate) fn made_text(&self, text: &str) -> Self {
        self.with_value(Value::Text(computed(
            text,
            &self.source,
            self.range.clone(),
        )))
    }

    pub(crate) fn made_list(&self, items: impl IntoIterator<Item = Self>) -> Self {
        self.with_value(Value::List(items.into_iter().collect()))
    }

    /// Entries without a value are left out.
    pub(crate) fn made_map<'a>(
        &self,
        entries: impl IntoIterator<Item = (&'a str, Option<Self>)>,
    ) -> Self {
        let entry =
            |(key, value): (&str, Option<Self>)| value.map(|value| (value.made_text(key), value));
        self.with_value(Value::Map(entries.into_iter().filter_map(entry).collect()))
    }

    /// A value that cannot be worked out, spelt as `stand_in`.
    pub(crate) fn made_unknown(&self, stand_in: &str, need: Need) -> Self {
        let text = computed(stand_in, &self.source, self.range.clone());
        self.with_value(Value::Text(text.with_holes(vec![Hole {
            range: 0..stand_in.len(),
            need,
        }])))
    }

    pub(crate) fn is_unknown(&self) -> bool {
        let Value::Text(text) = &self.value else {
            return false;
        };
        text.text()
            .holes
            .first()
            .is_some_and(|hole| hole.range.len() >= text.content().trim().len())
    }

    /// Whether it is a string of which any part is unknown.
    pub(crate) fn has_holes(&self) -> bool {
        self.located()
            .is_some_and(|text| !text.text().holes.is_empty())
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    /// The documents in a string of YAML or JSON. Any other node is its own document.
    pub(crate) fn documents(&self) -> Result<Vec<Self>, Error> {
        match self.located().filter(|_| !self.is_unknown()) {
            Some(text) => yaml::parse_template(&text, &crate::settings::Settings::default()),
            None => Ok(vec![self.clone()]),
        }
    }

    /// Calls `visit` with each value below this one and the key that it stands under, and goes deeper if it says so.
    pub(crate) fn walk<'a>(
        &'a self,
        key: &'a str,
        visit: &mut impl FnMut(&'a str, &'a Self) -> bool,
    ) {
        if visit(key, self) {
            for item in self.items().iter() {
                item.walk(key, visit);
            }
            for (key, value) in self.entries().iter() {
                value.walk(key.as_str().unwrap_or_default(), visit);
            }
        }
    }
}
