//! Reads ConfigMaps from the output of `kubectl describe`.
//!
//! Each object starts with the fields `Name:` and `Namespace:`. A ConfigMap then has the heading `Data`, underlined
//! with `====`. Below that, each key is underlined with `----` and followed by its value, unindented. The last value
//! ends at the heading `BinaryData`, which older releases of kubectl lack, or at `Events:`.

use std::ops::Range;

use crate::document::{Node, Value};
use crate::sniff;
use crate::text::Located;

/// One line, without the space at its end.
struct Line<'a> {
    text: &'a str,
    start: usize,
}

impl Line<'_> {
    fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// The bytes of the value, if the line is the field `name`.
    fn field(&self, name: &str) -> Option<Range<usize>> {
        let value = self
            .text
            .strip_prefix(name)?
            .strip_prefix(':')?
            .trim_start();
        Some(self.end() - value.len()..self.end())
    }
}

/// Whether the text is what `kubectl describe` prints, perhaps after the command itself.
pub(crate) fn is_description(text: &str) -> bool {
    let first = sniff::first_code_line(text);
    let may_be = first.starts_with("Name:") || first.contains(" describe ");
    may_be && object_starts(&lines(text)).next().is_some()
}

/// The ConfigMaps that it describes. Other objects do not say what kind they are, so they are left out.
pub(crate) fn config_maps(source: &Located) -> Vec<Node> {
    let lines = lines(source.content());
    let bounds: Vec<usize> = object_starts(&lines).chain([lines.len()]).collect();
    let objects = bounds.windows(2).map(|pair| &lines[pair[0]..pair[1]]);
    objects
        .filter_map(|object| config_map(source, object))
        .collect()
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let body = text.trim_start_matches('\u{feff}');
    let mut start = text.len() - body.len();
    let mut lines = Vec::new();
    for line in body.split_inclusive('\n') {
        lines.push(Line {
            text: line.trim_end(),
            start,
        });
        start += line.len();
    }
    lines
}

/// The index of each object's first line.
fn object_starts(lines: &[Line]) -> impl Iterator<Item = usize> {
    let starts_object =
        |pair: &[Line]| pair[0].field("Name").is_some() && pair[1].field("Namespace").is_some();
    let pairs = lines.windows(2).enumerate();
    pairs
        .filter(move |(_, pair)| starts_object(pair))
        .map(|(index, _)| index)
}

fn config_map(source: &Located, lines: &[Line]) -> Option<Node> {
    let text = |range: Range<usize>| Node {
        value: Value::Text(source.part(range.clone())),
        source: source.clone(),
        range,
    };
    let data = data_lines(lines)?;
    let is_key =
        |index: &usize| data[*index].text.ends_with(':') && is_underlined(data, *index, "----");
    let bounds: Vec<usize> = (0..data.len()).filter(is_key).chain([data.len()]).collect();
    let mut entries = Vec::new();
    for pair in bounds.windows(2) {
        let [key, underline, value @ ..] = &data[pair[0]..pair[1]] else {
            continue;
        };
        let name = text(key.start..key.end() - ":".len());
        entries.push((name, text(value_bytes(source, underline, value))));
    }
    // A Secret has the same heading, but only the sizes of its values.
    if entries.is_empty() {
        return None;
    }
    let name = text(lines[0].field("Name")?);
    let namespace = text(lines[1].field("Namespace")?);
    let whole = text(lines[0].start..lines.last()?.end());
    let metadata = name.made_map([("name", Some(name.clone())), ("namespace", Some(namespace))]);
    Some(whole.made_map([
        ("apiVersion", Some(name.made_text("v1"))),
        ("kind", Some(name.made_text("ConfigMap"))),
        ("metadata", Some(metadata)),
        ("data", Some(whole.with_value(Value::Map(entries.into())))),
    ]))
}

/// The lines below the heading `Data`.
fn data_lines<'a>(lines: &'a [Line<'a>]) -> Option<&'a [Line<'a>]> {
    let is_heading = |index: usize, title: &str| {
        lines[index].text == title && is_underlined(lines, index, "====")
    };
    let start = (0..lines.len()).find(|index| is_heading(*index, "Data"))? + 2;
    let is_end =
        |index: &usize| is_heading(*index, "BinaryData") || lines[*index].field("Events").is_some();
    let end = (start..lines.len()).find(is_end).unwrap_or(lines.len());
    Some(&lines[start..end])
}

fn is_underlined(lines: &[Line], index: usize, underline: &str) -> bool {
    lines
        .get(index + 1)
        .is_some_and(|line| line.text == underline)
}

/// The bytes of a value's lines, without the blank ones that kubectl adds after them.
fn value_bytes(source: &Located, underline: &Line, value: &[Line]) -> Range<usize> {
    let next_line = |line: &Line| {
        let rest = &source.content()[line.end()..];
        line.end() + rest.find('\n').map_or(rest.len(), |at| at + 1)
    };
    let last = value.iter().rfind(|line| !line.text.is_empty());
    next_line(underline)..next_line(last.unwrap_or(underline))
}
