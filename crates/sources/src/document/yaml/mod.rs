//! YAML and JSON, read into [`Node`]s. No other module knows the parser.

mod align;
mod lines;
mod rewrite;
mod spaces;
mod template;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle};

use crate::document::{Node, Value};
use crate::error::Error;
use crate::text::Located;

pub use template::parse_template;
pub(crate) use template::{DROPPED, dropped_lines, may_lack_entries};

const MAX_NESTING: usize = 100;
/// A value costs about 100 bytes, and `kubectl` prints some 70 for a Service.
const MAX_NODES: usize = 10_000_000;
/// Aliases can multiply a small file.
const MAX_ALIASED_NODES: usize = 1_000_000;
const MAX_ALIASED_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
    Folded,
}

/// The documents of a stream. Holes in the text are read as plain words.
pub fn parse(source: &Located) -> Result<Vec<Node>, Error> {
    // Counting is far quicker than parsing.
    let count = |mark: u8| {
        source
            .content()
            .bytes()
            .filter(|byte| *byte == mark)
            .count()
    };
    if source.content().len() > MAX_NODES && count(b'\n').max(count(b',')) > MAX_NODES {
        return Err(Error::past_limit(&source.first_line(), too_many()));
    }
    let mut masked = std::borrow::Cow::from(source.content());
    for hole in source.text().holes.iter() {
        masked
            .to_mut()
            .replace_range(hole.range.clone(), &"_".repeat(hole.range.len()));
    }
    let mut reader = Reader {
        source,
        documents: Vec::new(),
        open: Vec::new(),
        anchors: HashMap::new(),
        aliased: (0, 0),
        nodes: 0,
    };
    for event in Parser::new_from_str(&masked) {
        let (event, span) = event.map_err(|error| {
            let at = source
                .content()
                .floor_char_boundary(error.marker().byte_offset().unwrap_or_default());
            if let Some(error) = spaces::near(source, at) {
                return error;
            }
            let help = match coreplan_syntax::edit::indentation(source.content(), at).contains('\t')
            {
                true => "YAML is indented with spaces, not tabs",
                false => "check the indentation and quotes at and above this line",
            };
            Error::at(
                &source.place(at..at),
                format!("invalid YAML: {}", error.info()),
            )
            .with_help(help)
        })?;
        let range = span.byte_range().unwrap_or_default();
        if let Event::Scalar {
            style: ScalarStyle::Plain { .. },
            ..
        } = event
        {
            spaces::in_key(source, range.clone()).map_or(Ok(()), Err)?;
        }
        reader
            .take(event, range.clone())
            .map_err(|why| Error::at(&source.place(range), why))?;
    }
    Ok(reader.documents)
}

fn too_many() -> String {
    format!("this file has more than {MAX_NODES} lines or values")
}

pub(crate) fn locate(node: &Node, value: &Arc<str>, style: Style) -> Located {
    let pieces = align::pieces(&node.source, node.range.clone(), value, style);
    Located::derived(
        value.clone(),
        pieces,
        Arc::new(rewrite::Scalar {
            range: node.range.clone(),
            style,
        }),
    )
}

/// Nodes, bytes of text and levels of nesting, with aliases expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

struct Collection {
    start: usize,
    anchor: usize,
    children: Vec<Node>,
    size: Size,
}

struct Reader<'a> {
    source: &'a Located,
    documents: Vec<Node>,
    open: Vec<Collection>,
    anchors: HashMap<usize, (Node, Size)>,
    aliased: (usize, usize),
    nodes: usize,
}

impl Reader<'_> {
    fn take(&mut self, event: Event, range: Range<usize>) -> Result<(), String> {
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                ..
            } => {
                let size = Size {
                    nodes: 1,
                    bytes: value.len(),
                    depth: 0,
                };
                let value = self.scalar(&value, style, &range);
                self.add(
                    Node {
                        value,
                        source: self.source.clone(),
                        range,
                    },
                    anchor_id,
                    size,
                )
            }
            Event::Alias { anchor_id, .. } => {
                let (node, size) = self
                    .anchors
                    .get(&anchor_id)
                    .cloned()
                    .ok_or("this alias stands inside its own anchor")?;
                self.aliased = (self.aliased.0 + size.nodes, self.aliased.1 + size.bytes);
                if self.aliased.0 > MAX_ALIASED_NODES || self.aliased.1 > MAX_ALIASED_BYTES {
                    let size = MAX_ALIASED_BYTES >> 20;
                    return Err(format!(
                        "aliases expand to more than {MAX_ALIASED_NODES} values or {size} MiB"
                    ));
                }
                self.add(node, 0, size)
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                let size = Size {
                    nodes: 1,
                    ..Size::default()
                };
                self.open.push(Collection {
                    start: range.start,
                    anchor: anchor_id,
                    children: Vec::new(),
                    size,
                });
                Ok(())
            }
            Event::SequenceEnd { .. } => self.close(range, |items| Value::List(items.into())),
            Event::MappingEnd { .. } => self.close(range, map),
            _ => Ok(()),
        }
    }

    fn scalar(&self, value: &str, style: ScalarStyle, range: &Range<usize>) -> Value {
        let style = match style {
            ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
            ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
            ScalarStyle::Literal { .. } => Style::Literal,
            ScalarStyle::Folded { .. } => Style::Folded,
            _ if matches!(value, "" | "~" | "null" | "Null" | "NULL") => return Value::Null,
            _ => Style::Plain,
        };
        if self.source.text().hole_in(range).is_none() {
            return Value::Scalar(value.into(), style);
        }
        Value::Scalar(
            align::unmask(self.source, range.clone(), value, style).into(),
            style,
        )
    }

    fn close(&mut self, range: Range<usize>, make: fn(Vec<Node>) -> Value) -> Result<(), String> {
        let Some(Collection {
            start,
            anchor,
            children,
            size,
        }) = self.open.pop()
        else {
            return Ok(());
        };
        // A block collection has no closing bracket, and ends with its last value.
        let last = children.last().filter(|_| range.is_empty());
        let end = last.map_or(range.end, |last| last.range.end).max(start);
        let node = Node {
            value: make(children),
            source: self.source.clone(),
            range: start..end,
        };
        self.add(
            node,
            anchor,
            Size {
                depth: size.depth + 1,
                ..size
            },
        )
    }

    fn add(&mut self, node: Node, anchor: usize, size: Size) -> Result<(), String> {
        if self.open.len() + size.depth > MAX_NESTING {
            return Err(format!("values are nested more than {MAX_NESTING} deep"));
        }
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err(too_many());
        }
        if anchor > 0 {
            self.anchors.insert(anchor, (node.clone(), size));
        }
        match self.open.last_mut() {
            Some(Collection {
                children,
                size: total,
                ..
            }) => {
                children.push(node);
                let nodes = total.nodes + size.nodes;
                let bytes = total.bytes + size.bytes;
                *total = Size {
                    nodes,
                    bytes,
                    depth: total.depth.max(size.depth),
                };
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
            merged.extend(
                value
                    .items()
                    .iter()
                    .rev()
                    .chain([&value])
                    .flat_map(Node::entries)
                    .cloned(),
            );
        } else {
            own.push((key, value));
        }
    }
    Value::Map(merged.into_iter().chain(own).collect())
}
