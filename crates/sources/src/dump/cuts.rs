//! Works out which bytes to cut from an object's text, so that it has only some of its fields and is still valid.

use std::ops::Range;

use coreplan_coredns::world::cluster::Field;
use coreplan_syntax::edit::line_start;

use super::outline::Value;
use crate::document::event::Layout;

/// These stay wherever they stand. The first two are an object's type, YAML's `<<` may merge in any field, and the
/// value of `items` is in later parts.
const ALWAYS_KEPT: [&str; 4] = ["apiVersion", "kind", "<<", "items"];

/// The ranges of `part`, in order, that hold all of `object` but `fields`.
pub(super) fn all_but(part: &str, object: Value, fields: &[Field]) -> Vec<Range<usize>> {
    let mut cutter = Cutter {
        part,
        cuts: Vec::new(),
    };
    cutter.cut_value(object, fields);
    cutter.cuts
}

struct Cutter<'a> {
    part: &'a str,
    cuts: Vec<Range<usize>>,
}

impl Cutter<'_> {
    /// Keeps `fields` of a map, or of each map in a list.
    fn cut_value(&mut self, value: Value, fields: &[Field]) {
        match value.layout() {
            Some(Layout::Block) => self.cut_block_map(value, fields),
            Some(Layout::Flow) => self.cut_flow_map(value, fields),
            None => {
                for item in value.items() {
                    self.cut_value(item, fields);
                }
            }
        }
    }

    /// Cuts what is not needed from inside the value of a `key` that stays.
    fn cut_inside(&mut self, key: Value, value: Value, fields: &[Field]) {
        if let Some(inner) = field_of(key, fields).and_then(|field| field.inner) {
            self.cut_value(value, inner);
        }
    }

    /// An entry goes with its whole lines. One that shares its first line, as with the dash of an item, stays.
    fn cut_block_map(&mut self, map: Value, fields: &[Field]) {
        for (key, value) in map.entries() {
            if is_needed(key, fields) {
                self.cut_inside(key, value, fields);
            } else if let Some(lines) = self.own_lines(key.range().start..value.range().end) {
                self.cuts.push(lines);
            }
        }
    }

    /// The lines of `entry`, unless something else stands on them.
    fn own_lines(&self, entry: Range<usize>) -> Option<Range<usize>> {
        let start = line_start(self.part, entry.start);
        if self.part[start..entry.start].contains(|letter| letter != ' ') {
            return None;
        }
        let indent = entry.start - start;
        // A block scalar runs on to the indentation of the next line.
        let last = self.part[..entry.end].trim_end().len();
        let rest = self.part[last..].split_inclusive('\n').next();
        let rest = rest.unwrap_or_default();
        // YAML takes a lone carriage return for a line break, so the next entry could follow it.
        if rest.trim_end().contains('\r') {
            return None;
        }
        let end = last + rest.len();
        // An empty value has no bytes, so its dash, colon or tag comes after `entry`, perhaps after a comment.
        let next = self.part[end..].trim_start();
        let column = self.column(self.part.len() - next.len());
        if column > indent || column == indent && next.starts_with(['-', '#']) {
            return None;
        }
        Some(start..end)
    }

    fn column(&self, offset: usize) -> usize {
        offset - line_start(self.part, offset)
    }

    /// Entries go with the comma after them. Those at the end of the map go with the comma before them.
    fn cut_flow_map(&mut self, map: Value, fields: &[Field]) {
        if !self.part[map.range()].starts_with('{') {
            // It is a single pair in a list, which has no braces.
            return;
        }
        let mut kept_until = map.range().start + 1;
        let mut cut_from = None;
        for (key, value) in map.entries() {
            if !is_needed(key, fields) {
                cut_from.get_or_insert(key.range().start);
                continue;
            }
            if let Some(start) = cut_from.take() {
                self.cuts.push(start..key.range().start);
            }
            self.cut_inside(key, value, fields);
            kept_until = value.range().end;
        }
        if cut_from.is_some() {
            self.cuts.push(kept_until..map.range().end - 1);
        }
    }
}

fn field_of<'a>(key: Value, fields: &'a [Field]) -> Option<&'a Field> {
    let name = key.as_str()?;
    fields.iter().find(|field| field.name == name)
}

fn is_needed(key: Value, fields: &[Field]) -> bool {
    // A key that is empty or no string has no clear start, so it stays too.
    let name = key.as_str().unwrap_or_default();
    field_of(key, fields).is_some()
        || ALWAYS_KEPT.contains(&name)
        || key.range().is_empty()
        || key.as_str().is_none()
}
