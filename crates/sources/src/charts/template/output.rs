//! Reads what a template printed as YAML, and carries the doubts about the text over to the nodes.

use std::ops::Range;
use std::rc::Rc;

use coreplan_syntax::Hole;
use coreplan_syntax::edit::indentation;

use super::doubt::{Doubt, Extent};
use super::text::Text;
use super::write_back::located;
use crate::document::{Node, Value, yaml};
use crate::error::Error;
use crate::tags::united;
use crate::text::Located;

/// Keys whose entries change no answer, whatever a template adds to them.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "apiVersion", "annotations", "labels", "resources", "affinity", "nodeSelector", "tolerations",
    "topologySpreadConstraints", "priorityClassName", "imagePullSecrets",
];

pub(crate) struct Output(Text);

/// One YAML document of the output.
pub(crate) struct Document {
    pub node: Node,
    /// What decides which keys it has, or whether it is there at all. Doubts about its values are holes in those.
    pub doubts: Vec<Rc<Doubt>>,
}

impl Output {
    pub(super) fn new(text: Text) -> Self {
        Self(text)
    }

    /// The text as one string, in which all that is in doubt is a hole.
    pub fn string(&self) -> Located {
        let text = located(&self.0);
        text.with_holes(holes(&self.0, 0..self.0.len(), |_| true))
    }

    pub fn doubts(&self) -> impl Iterator<Item = &Rc<Doubt>> {
        self.0.doubts()
    }

    pub fn documents(&self) -> Result<Vec<Document>, Error> {
        let mut text = with_separators_alone(&self.0);
        let has_branches = text.doubts().any(|doubt| doubt.extent == Extent::Branch);
        let mut parsed = yaml::parse(&located(&text));
        if parsed.is_err() {
            text = without_unknown_entries(&text);
        }
        if parsed.is_err() || has_branches {
            text.push_glue(&format!("\n{}\n", yaml::DROPPED));
            parsed = yaml::parse(&located(&text));
        }
        let nodes = parsed?;
        let mut documents = Vec::new();
        for (position, node) in nodes.iter().enumerate() {
            let start = if position == 0 { 0 } else { node.range.start };
            let end = nodes
                .get(position + 1)
                .map_or(text.len(), |next| next.range.start);
            let mut marker = Marker {
                text: &text,
                of_object: doubts_of_object(&text, node),
                keys: Vec::new(),
                doubts: Vec::new(),
            };
            let node = marker.mark(node, start..end);
            documents.push(Document {
                node,
                doubts: marker.doubts,
            });
        }
        Ok(documents)
    }
}

/// The conditions around a whole object. It is read as if they held.
fn doubts_of_object(text: &Text, object: &Node) -> Vec<Rc<Doubt>> {
    let Some((kind, _)) = object.entry("kind") else {
        return Vec::new();
    };
    let segments = text.segments_in(kind.range.clone());
    segments
        .filter_map(|segment| segment.doubt.clone())
        .collect()
}

struct Marker<'a> {
    text: &'a Text,
    of_object: Vec<Rc<Doubt>>,
    /// The path to the node in hand.
    keys: Vec<String>,
    doubts: Vec<Rc<Doubt>>,
}

impl Marker<'_> {
    /// The node with holes for its doubts. `extent` reaches to whatever follows it, so it has the dropped lines too.
    fn mark(&mut self, node: &Node, extent: Range<usize>) -> Node {
        let mut segments = self.text.segments_in(extent.clone());
        if segments.all(|segment| segment.doubt.is_none()) {
            return node.clone();
        }
        match &node.value {
            Value::List(items) if !items.is_empty() => {
                let starts = items.iter().map(|item| item.range.start);
                let extents = self.divide(starts, extent);
                let marked = items.iter().zip(extents);
                let marked: Vec<Node> = marked.map(|(item, own)| self.mark(item, own)).collect();
                node.made_list(marked)
            }
            Value::Map(entries) if !entries.is_empty() => {
                let starts = entries.iter().map(|(key, _)| key.range.start);
                let mut marked = Vec::new();
                for ((key, value), own) in entries.iter().zip(self.divide(starts, extent)) {
                    self.keys.push(key.as_str().unwrap_or_default().into());
                    marked.push((key.clone(), self.mark(value, own)));
                    self.keys.pop();
                }
                node.with_value(Value::Map(marked.into()))
            }
            _ => {
                self.note(extent.start..node.range.start.max(extent.start));
                self.note(node.range.end.min(extent.end)..extent.end);
                self.scalar(node)
            }
        }
    }

    /// Cuts `extent` at the starts of a collection's members, and notes what stands before the first.
    fn divide(
        &mut self,
        starts: impl Iterator<Item = usize>,
        extent: Range<usize>,
    ) -> Vec<Range<usize>> {
        // An alias has the range of its anchor, which lies elsewhere.
        let mut cuts: Vec<usize> = starts
            .map(|start| start.clamp(extent.start, extent.end))
            .collect();
        self.note(extent.start..cuts[0]);
        cuts.push(extent.end);
        cuts.windows(2)
            .map(|pair| pair[0]..pair[1].max(pair[0]))
            .collect()
    }

    fn note(&mut self, extent: Range<usize>) {
        if self.keys.iter().any(|key| HARMLESS.contains(&key.as_str())) {
            return;
        }
        for segment in self.text.segments_in(extent.clone()) {
            let start = segment.at.start.max(extent.start);
            let inside = &self.text.as_str()[start..segment.at.end.min(extent.end).max(start)];
            if let Some(doubt) = &segment.doubt
                && doubt.extent != Extent::Name
                && !self.doubts.iter().any(|noted| Rc::ptr_eq(noted, doubt))
                && !inside.trim().is_empty()
            {
                self.doubts.push(doubt.clone());
            }
        }
    }

    /// A made-up name does no harm until it stands in what CoreDNS reads.
    fn applies(&self, doubt: &Doubt) -> bool {
        let is_data = |key: &String| key == "data" || key == "stringData";
        doubt.extent != Extent::Name || self.keys.first().is_some_and(is_data)
    }

    fn scalar(&self, node: &Node) -> Node {
        let counts = |doubt: &Rc<Doubt>| {
            self.applies(doubt) && !self.of_object.iter().any(|outer| Rc::ptr_eq(outer, doubt))
        };
        let in_output = holes(self.text, node.range.clone(), counts);
        let Some(value) = node.located().filter(|_| !in_output.is_empty()) else {
            return node.clone();
        };
        let within = |offset: usize| {
            let pieces = value.pieces();
            let after = pieces.partition_point(|piece| piece.from.start <= offset);
            match pieces[..after].last() {
                Some(piece) => (piece.at.start + offset - piece.from.start).min(piece.at.end),
                None => 0,
            }
        };
        let moved = in_output.into_iter().map(|hole| Hole {
            range: within(hole.range.start)..within(hole.range.end),
            ..hole
        });
        let own = moved.filter(|hole| {
            value
                .content()
                .get(hole.range.clone())
                .is_some_and(|text| !text.is_empty())
        });
        node.with_value(Value::Text(value.with_holes(united(own.collect()))))
    }
}

/// One hole for each run of text in doubt within `range`, without the space at its ends.
fn holes(text: &Text, range: Range<usize>, counts: impl Fn(&Rc<Doubt>) -> bool) -> Vec<Hole> {
    let mut runs: Vec<Hole> = Vec::new();
    for segment in text.segments_in(range.clone()) {
        let Some(doubt) = segment.doubt.as_ref().filter(|doubt| counts(doubt)) else {
            continue;
        };
        let at = segment.at.start.max(range.start)..segment.at.end.min(range.end);
        match runs.last_mut() {
            Some(last) if last.range.end == at.start => {
                last.range.end = at.end;
                last.need = last.need.clone().based_on(doubt.hole_need().basis());
            }
            _ => runs.push(Hole {
                range: at,
                need: doubt.hole_need(),
            }),
        }
    }
    for hole in &mut runs {
        let content = &text.as_str()[hole.range.clone()];
        let start = hole.range.end - content.trim_start().len();
        hole.range = start..start + content.trim().len();
    }
    runs.retain(|hole| !hole.range.is_empty());
    runs
}

/// Helm cuts its output at each `---` that starts a line, even where trimming has joined the next line to it.
fn with_separators_alone(text: &Text) -> Text {
    let mut ends = Vec::new();
    let mut start = 0;
    for line in text.as_str().split_inclusive('\n') {
        if line
            .strip_prefix("---")
            .is_some_and(|rest| !rest.trim().is_empty() && !rest.starts_with('-'))
        {
            ends.push(start + "---".len()..start + "---".len());
        }
        start += line.len();
    }
    Text::join(&text.between(ends.into_iter()), &Text::glue("\n"))
}

/// Turns into comments the lines that start with an unknown value, which may stand for any number of entries.
fn without_unknown_entries(text: &Text) -> Text {
    let mut kept = Text::default();
    // The indentation of the line that opened the block scalar in hand.
    let mut scalar_indent = None;
    let mut start = 0;
    for line in text.as_str().split_inclusive('\n') {
        let first = start + indentation(line, 0).len();
        let end = start + line.len();
        let indent = first - start;
        if !line.trim().is_empty() && scalar_indent.is_none_or(|opener| indent <= opener) {
            let header = line
                .trim_end()
                .trim_end_matches(|last: char| "+-123456789".contains(last));
            scalar_indent = header.ends_with(['|', '>']).then_some(indent);
            let mut doubts = text
                .segments_in(first..first + 1)
                .flat_map(|segment| &segment.doubt);
            if doubts.any(|doubt| doubt.extent == Extent::Value) && !line.contains(": ") {
                kept.push_glue("#");
            }
        }
        kept.push_part(text, start..end);
        start = end;
    }
    kept
}
