//! The structure of one part of a dump. It is a flat list, which is far quicker to build than a tree of nodes.

use std::ops::Range;

use crate::document::event::{Event, EventKind, Layout, SyntaxError};
use crate::document::yaml::{self, Style};

/// An object stands up to so many levels deep in its file.
const DEPTH_OF_OBJECTS: usize = 2;

#[derive(Default)]
pub(super) struct Outline {
    /// Each collection comes before its members, and each key before its value.
    records: Vec<Record>,
    /// The decoded text of every scalar, each followed by a line break.
    words: String,
}

struct Record {
    shape: Shape,
    /// Its bytes in the part.
    range: Range<usize>,
    /// The position of the first record that is not inside it.
    after: usize,
}

enum Shape {
    /// Its text is this range of the outline's words.
    Scalar(Range<usize>),
    List,
    Map(Layout),
}

/// One value of an outline.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    outline: &'a Outline,
    position: usize,
}

impl Outline {
    /// `None` unless the events are those of one valid value that stands alone, so that no alias ties it to another.
    pub fn new<'a>(events: impl Iterator<Item = Result<Event<'a>, SyntaxError>>) -> Option<Self> {
        let mut outline = Self::default();
        let mut open: Vec<usize> = Vec::new();
        // A block collection ends with the last thing in it that takes up any bytes.
        let mut end = 0;
        for event in events {
            let event = event.ok()?;
            if event.anchor.is_some() || open.len() + DEPTH_OF_OBJECTS >= yaml::MAX_NESTING {
                return None;
            }
            if !event.range.is_empty() {
                end = event.range.end;
            }
            let position = outline.records.len();
            let shape = match event.kind {
                // The reader refuses such a space in a key, so it must get to see this one.
                EventKind::Scalar(text, Style::Plain)
                    if !text.is_ascii() && text.contains(yaml::is_odd_space) =>
                {
                    return None;
                }
                EventKind::Scalar(text, _) => Shape::Scalar(outline.add_word(&text)),
                EventKind::Alias(_) => return None,
                EventKind::ListStart => Shape::List,
                EventKind::MapStart(layout) => Shape::Map(layout),
                EventKind::ListEnd | EventKind::MapEnd => {
                    let collection = &mut outline.records[open.pop()?];
                    collection.range.end = end;
                    collection.after = position;
                    continue;
                }
            };
            if !matches!(shape, Shape::Scalar(_)) {
                open.push(position);
            }
            outline.records.push(Record {
                shape,
                range: event.range.start.min(end)..end,
                after: position + 1,
            });
        }
        let is_one_value = outline.records.first()?.after == outline.records.len();
        is_one_value.then_some(outline)
    }

    fn add_word(&mut self, text: &str) -> Range<usize> {
        let start = self.words.len();
        self.words.push_str(text);
        self.words.push('\n');
        start..start + text.len()
    }

    /// The object of the part. An item of a list in lines comes with its dash, and so as a list of one.
    pub fn object(&self) -> Value<'_> {
        let top = Value {
            outline: self,
            position: 0,
        };
        let mut items = top.items();
        match (items.next(), items.next()) {
            (Some(only), None) => only,
            _ => top,
        }
    }
}

impl<'a> Value<'a> {
    fn record(self) -> &'a Record {
        &self.outline.records[self.position]
    }

    fn at(self, position: usize) -> Self {
        Self { position, ..self }
    }

    /// Its bytes in the part. An empty value has none, and stands at the end of what precedes it.
    pub fn range(self) -> Range<usize> {
        self.record().range.clone()
    }

    pub fn as_str(self) -> Option<&'a str> {
        match &self.record().shape {
            Shape::Scalar(word) => Some(&self.outline.words[word.clone()]),
            Shape::List | Shape::Map(_) => None,
        }
    }

    /// `None` unless it is a map.
    pub fn layout(self) -> Option<Layout> {
        match self.record().shape {
            Shape::Map(layout) => Some(layout),
            Shape::Scalar(_) | Shape::List => None,
        }
    }

    /// The values that stand directly in it, keys included.
    fn members(self) -> impl Iterator<Item = Self> {
        let end = self.record().after;
        let mut next = self.position + 1;
        std::iter::from_fn(move || {
            if next >= end {
                return None;
            }
            let member = self.at(next);
            next = member.record().after;
            Some(member)
        })
    }

    /// There are none unless it is a list.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let is_list = matches!(self.record().shape, Shape::List);
        self.members().take(if is_list { usize::MAX } else { 0 })
    }

    /// The keys with their values. There are none unless it is a map.
    pub fn entries(self) -> impl Iterator<Item = (Self, Self)> {
        let mut members = self.members();
        std::iter::from_fn(move || {
            self.layout()?;
            members.next().zip(members.next())
        })
    }

    /// The value of `key`, unless the map has that key twice or not at all.
    pub fn get(self, key: &str) -> Option<Self> {
        let mut entries = self.entries().filter(|(own, _)| own.as_str() == Some(key));
        match (entries.next(), entries.next()) {
            (Some((_, value)), None) => Some(value),
            _ => None,
        }
    }

    /// Every key and every scalar in it, however deep.
    pub fn strings(self) -> impl Iterator<Item = &'a str> {
        (self.position..self.record().after).filter_map(move |position| self.at(position).as_str())
    }

    /// The strings of the whole part, one a line, for searching them all at once.
    pub fn all_words(self) -> &'a str {
        &self.outline.words
    }
}
