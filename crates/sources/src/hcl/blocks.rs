//! Blocks as values, and their repetition by `count`, `for_each` and `dynamic`.

use hcl_edit::Span;
use hcl_edit::structure::{Attribute, Block};
use hcl_edit::visit::Visit;

use super::basis::need;
use super::datum::{Datum, Entry, Shape};
use super::evaluate::Context;
use crate::document::Node;
use crate::rendering::fingerprint;

/// What each instance that `count` makes counts for.
const STEPS_OF_INSTANCE: usize = 50;

/// What tells Terraform how to apply a block, and is no argument of it.
const META_ARGUMENTS: &[&str] = &[
    "count",
    "for_each",
    "depends_on",
    "lifecycle",
    "provisioner",
    "connection",
];

/// One of the instances that a block makes.
pub(super) struct Repetition {
    /// Its index or key, if the block has `count` or `for_each`.
    pub key: Option<Datum>,
    /// The value of `count` or of `each`.
    pub bindings: Vec<(String, Datum)>,
    /// The `count` or `for_each`, if it leaves open which instances there are.
    pub doubt: Option<Entry>,
}

impl Context<'_> {
    pub(super) fn attribute(&self, attribute: &Attribute) -> Entry {
        Entry {
            key: Datum::computed(&self.here(attribute.key.span()), attribute.key.as_str()),
            value: self.value(&attribute.value),
        }
    }

    pub(super) fn block(&self, block: &Block) -> Datum {
        let is_argument = |name: &str| !META_ARGUMENTS.contains(&name);
        let attributes = block
            .body
            .attributes()
            .filter(|attribute| is_argument(attribute.key.as_str()));
        let mut entries: Vec<Entry> = attributes
            .map(|attribute| self.attribute(attribute))
            .collect();
        let mut inner: Vec<&Block> = block
            .body
            .blocks()
            .filter(|inner| is_argument(block_type(inner)))
            .collect();
        inner.sort_by_key(|inner| block_type(inner));
        for same in inner.chunk_by(|a, b| block_type(a) == block_type(b)) {
            let here = self.here(same[0].ident.span());
            let items = same.iter().flat_map(|inner| {
                if inner.has_ident("dynamic") {
                    self.dynamic(inner)
                } else {
                    vec![self.block(inner)]
                }
            });
            entries.push(Entry::named(block_type(same[0]), Datum::list(&here, items)));
        }
        Datum::new(self.here(block.span()), Shape::Block(entries.into()))
    }

    fn dynamic(&self, block: &Block) -> Vec<Datum> {
        let argument = |name| Some(&block.body.get_attribute(name)?.value);
        let iterator = argument("iterator").and_then(|name| name.as_variable());
        let name = iterator.map_or(block_type(block), |name| name.as_str());
        let elements = argument("for_each").and_then(|all| self.value(all).elements().ok());
        let mut blocks = Vec::new();
        if let (Some(elements), Some(content)) =
            (&elements, block.body.get_blocks("content").next())
        {
            for entry in elements
                .entries
                .iter()
                .take_while(|_entry| self.run.spend(STEPS_OF_INSTANCE))
            {
                blocks.push(self.with(&[(name.into(), each(entry))]).block(content));
            }
        }
        if elements.is_none_or(|elements| elements.is_open) {
            let need = self.need_of(block.span(), |inputs| inputs.visit_block(block));
            blocks.push(Datum::rest(&self.here(block.ident.span()), need));
        }
        blocks
    }

    pub(super) fn repetitions(&self, block: &Block) -> Vec<Repetition> {
        if let Some(count) = block.body.get_attribute("count") {
            self.counted(count)
        } else if let Some(for_each) = block.body.get_attribute("for_each") {
            self.for_each(for_each)
        } else {
            vec![Repetition {
                key: None,
                bindings: Vec::new(),
                doubt: None,
            }]
        }
    }

    fn counted(&self, attribute: &Attribute) -> Vec<Repetition> {
        let count = self.attribute(attribute);
        let numbered = |index: i64, doubt| {
            let index = Datum::scalar(&count.value.node, index);
            let object = Datum::map(&count.value.node, [Entry::named("index", index.clone())]);
            Repetition {
                key: Some(index),
                bindings: vec![("count".into(), object)],
                doubt,
            }
        };
        // Whoever calls a module may switch on what its defaults leave off.
        let may_be_switched_on = self.run.has_only_defaults() && !attribute.value.is_number();
        match count.value.integer() {
            Ok(total) if total > 0 || !may_be_switched_on => (0..total)
                .take_while(|_index| self.run.spend(STEPS_OF_INSTANCE))
                .map(|index| numbered(index, None))
                .collect(),
            _ => vec![numbered(0, Some(count.clone()))],
        }
    }

    fn for_each(&self, attribute: &Attribute) -> Vec<Repetition> {
        let Entry { key, value: all } = self.attribute(attribute);
        let keyed = |entry: &Entry, doubt| Repetition {
            key: Some(entry.key.clone()),
            bindings: vec![("each".into(), each(entry))],
            doubt,
        };
        let Ok(elements) = all.elements() else {
            let any = Datum::unknown(&all.node, need(all.fingerprint));
            return vec![keyed(
                &Entry::rest(any.clone()),
                Some(Entry { key, value: any }),
            )];
        };
        let doubt = elements.is_open.then(|| Entry {
            key,
            value: unknown_part(&all),
        });
        elements
            .entries
            .iter()
            .map(|entry| keyed(entry, doubt.clone()))
            .collect()
    }
}

/// What a reference to a block stands for: its one instance, or a list or a map of them.
pub(super) fn gathered<'a>(
    here: &Node,
    block: &Block,
    instances: impl Iterator<Item = (&'a Repetition, Datum)>,
) -> Datum {
    let mut entries = Vec::new();
    let mut doubt = None;
    for (repetition, value) in instances {
        let Some(key) = repetition.key.clone() else {
            return value;
        };
        doubt = repetition
            .doubt
            .as_ref()
            .map(|doubt| doubt.value.fingerprint);
        entries.push(Entry { key, value });
    }
    let all = if block.body.has_attribute("count") {
        Datum::list(here, entries.into_iter().map(|entry| entry.value))
    } else {
        Datum::map(here, entries)
    };
    match (doubt, all.items()) {
        (None, _) => all,
        // A reference to the first instance holds whenever Terraform accepts it.
        (Some(doubt), Ok(items)) => Datum::list(
            here,
            items
                .iter()
                .cloned()
                .chain([Datum::rest(here, need(doubt))]),
        ),
        (Some(doubt), Err(_)) => Datum::unknown(here, need(fingerprint((doubt, all.fingerprint)))),
    }
}

/// What is not known of a collection.
fn unknown_part(all: &Datum) -> Datum {
    let parts: Vec<u64> = match &all.shape {
        Shape::Map(entries) => {
            let unknown = entries.iter().filter(|entry| !entry.key.is_known());
            unknown
                .flat_map(|entry| [entry.key.fingerprint, entry.value.fingerprint])
                .collect()
        }
        _ => vec![all.fingerprint],
    };
    Datum::unknown(&all.node, need(fingerprint(parts)))
}

fn each(entry: &Entry) -> Datum {
    let fields = [
        Entry::named("key", entry.key.clone()),
        Entry::named("value", entry.value.clone()),
    ];
    Datum::map(&entry.value.node, fields)
}

/// The type of the blocks that a nested block makes.
fn block_type(block: &Block) -> &str {
    match block.labels.first() {
        Some(label) if block.has_ident("dynamic") => label.as_str(),
        _ => block.ident.as_str(),
    }
}
