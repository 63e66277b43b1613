//! Builds the trees of a text's documents from its events.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::{Style, align};
use crate::document::event::{Event, EventKind};
use crate::document::{Node, Value};
use crate::error::Error;
use crate::text::{Located, NARROWER_DUMP};

pub(crate) const MAX_NESTING: usize = 100;
/// A value costs about 100 bytes, and `kubectl` prints some 70 for a Service.
const MAX_NODES: usize = 10_000_000;
/// A Pod and its endpoint keep some 60 values, so this is twice what the largest cluster needs.
const MAX_NODES_OF_DUMP: usize = 20_000_000;
/// Aliases can multiply a small file.
const MAX_ALIASED_NODES: usize = 1_000_000;
const MAX_ALIASED_BYTES: usize = 64 << 20;

/// The most values that `source` may have.
pub(super) fn most_nodes(source: &Located) -> usize {
    if source.is_abridged() {
        MAX_NODES_OF_DUMP
    } else {
        MAX_NODES
    }
}

pub(super) fn too_many(source: &Located, range: Range<usize>) -> Error {
    let place = source.place(range);
    let most = most_nodes(source);
    if source.is_abridged() {
        let message = format!("what DNS needs of this dump has more than {most} lines or values");
        return Error::past_limit(&place, message).with_help(NARROWER_DUMP);
    }
    let message = format!("this file has more than {most} lines or values");
    Error::past_limit(&place, message)
}

/// Nodes, bytes of text and levels of nesting, with aliases expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

/// A map or a list whose end has not come yet.
struct Collection {
    start: usize,
    anchor: Option<usize>,
    children: Vec<Node>,
    size: Size,
}

pub(super) struct Builder<'a> {
    source: &'a Located,
    pub documents: Vec<Node>,
    open: Vec<Collection>,
    anchors: HashMap<usize, (Node, Size)>,
    /// All that aliases have added.
    aliased: Size,
    nodes: usize,
    /// The strings of a dump so far. Its objects repeat their keys and most values, so they share one copy.
    strings: HashSet<Arc<str>>,
}

impl<'a> Builder<'a> {
    pub fn new(source: &'a Located) -> Self {
        Self {
            source,
            documents: Vec::new(),
            open: Vec::new(),
            anchors: HashMap::new(),
            aliased: Size::default(),
            nodes: 0,
            strings: HashSet::new(),
        }
    }

    pub fn take(&mut self, event: Event) -> Result<(), Error> {
        let Event {
            kind,
            range,
            anchor,
        } = event;
        self.nodes += usize::from(!matches!(kind, EventKind::ListEnd | EventKind::MapEnd));
        if self.nodes > most_nodes(self.source) {
            return Err(too_many(self.source, range));
        }
        let taken = match kind {
            EventKind::Scalar(text, style) => {
                let size = Size {
                    nodes: 1,
                    bytes: text.len(),
                    depth: 0,
                };
                let value = self.scalar(&text, style, &range);
                self.add(self.node(value, range.clone()), anchor, size)
            }
            EventKind::Alias(anchor) => self.alias(anchor),
            EventKind::ListStart | EventKind::MapStart(_) => self.start(range.start, anchor),
            EventKind::ListEnd => self.close(&range, |items| Value::List(items.into())),
            EventKind::MapEnd => self.close(&range, map),
        };
        taken.map_err(|why| Error::at(&self.source.place(range), why))
    }

    fn node(&self, value: Value, range: Range<usize>) -> Node {
        Node {
            value,
            source: self.source.clone(),
            range,
        }
    }

    fn scalar(&mut self, text: &str, style: Style, range: &Range<usize>) -> Value {
        if style == Style::Plain && matches!(text, "" | "~" | "null" | "Null" | "NULL") {
            return Value::Null;
        }
        if self.source.text().hole_in(range).is_some() {
            let text = align::unmask(self.source, range.clone(), text, style);
            return Value::Scalar(text.into(), style);
        }
        if let Some(known) = self.strings.get(text) {
            return Value::Scalar(known.clone(), style);
        }
        let text = Arc::from(text);
        if self.source.is_abridged() {
            self.strings.insert(Arc::clone(&text));
        }
        Value::Scalar(text, style)
    }

    fn alias(&mut self, anchor: usize) -> Result<(), String> {
        let Some((node, size)) = self.anchors.get(&anchor).cloned() else {
            return Err("this alias stands inside its own anchor".into());
        };
        self.aliased.nodes += size.nodes;
        self.aliased.bytes += size.bytes;
        if self.aliased.nodes > MAX_ALIASED_NODES || self.aliased.bytes > MAX_ALIASED_BYTES {
            let size = MAX_ALIASED_BYTES >> 20;
            return Err(format!(
                "aliases expand to more than {MAX_ALIASED_NODES} values or {size} MiB"
            ));
        }
        self.add(node, None, size)
    }

    fn start(&mut self, start: usize, anchor: Option<usize>) -> Result<(), String> {
        self.require_shallow(1)?;
        self.open.push(Collection {
            start,
            anchor,
            children: Vec::new(),
            size: Size {
                nodes: 1,
                ..Size::default()
            },
        });
        Ok(())
    }

    fn close(&mut self, range: &Range<usize>, make: fn(Vec<Node>) -> Value) -> Result<(), String> {
        let Some(mut collection) = self.open.pop() else {
            return Ok(());
        };
        let end = match collection.children.last() {
            // A block collection has no closing bracket, and ends with its last value.
            Some(last) if range.is_empty() => last.range.end,
            _ => range.end,
        };
        let range = collection.start..end.max(collection.start);
        let node = self.node(make(collection.children), range);
        collection.size.depth += 1;
        self.add(node, collection.anchor, collection.size)
    }

    /// Refuses a value of this `depth` in the open collection, if that would pass the limit.
    fn require_shallow(&self, depth: usize) -> Result<(), String> {
        if self.open.len() + depth > MAX_NESTING {
            return Err(format!("values are nested more than {MAX_NESTING} deep"));
        }
        Ok(())
    }

    fn add(&mut self, node: Node, anchor: Option<usize>, size: Size) -> Result<(), String> {
        self.require_shallow(size.depth)?;
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, (node.clone(), size));
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.children.push(node);
                parent.size.nodes += size.nodes;
                parent.size.bytes += size.bytes;
                parent.size.depth = parent.size.depth.max(size.depth);
            }
            None if matches!(node.value, Value::Null) => {}
            None => self.documents.push(node),
        }
        Ok(())
    }
}

/// Pairs keys with values. What `<<` merges in comes first, so that the map's own keys win.
fn map(children: Vec<Node>) -> Value {
    let mut children = children.into_iter();
    let mut merged = Vec::new();
    let mut own = Vec::with_capacity(children.len() / 2);
    while let Some((key, value)) = children.next().zip(children.next()) {
        if matches!(&key.value, Value::Scalar(text, Style::Plain) if &**text == "<<") {
            let maps = value.items().iter().rev().chain([&value]);
            merged.extend(maps.flat_map(Node::entries).cloned());
        } else {
            own.push((key, value));
        }
    }
    Value::Map(merged.into_iter().chain(own).collect())
}
