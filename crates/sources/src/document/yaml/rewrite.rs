//! Writes a scalar's new value in the style that it has. Lines that did not change keep their bytes.

use std::ops::Range;

use coreplan_syntax::edit::{self, Edit, indentation, line_ending, line_start};
use similar::{Algorithm, capture_diff_slices};

use super::Style;
use crate::document::Node;
use crate::text::{Codec, Located, Lowered, narrow};

pub(super) struct Scalar {
    pub range: Range<usize>,
    pub style: Style,
}

/// A line that is not blank, and the number of line breaks between it and the one before.
struct Line<'a> {
    text: &'a str,
    start: usize,
    breaks: usize,
}

fn lines(value: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut start = 0;
    let mut breaks = 0;
    for text in value.split('\n') {
        if !text.trim().is_empty() {
            lines.push(Line {
                text,
                start,
                breaks: std::mem::take(&mut breaks),
            });
        }
        (start, breaks) = (start + text.len() + 1, breaks + 1);
    }
    lines
}

impl Codec for Scalar {
    fn lower(&self, text: &Located, edits: &[Edit]) -> Result<Lowered, String> {
        let source = &text.pieces()[0].parent;
        let value = edit::apply(text.content(), edits).ok_or("two edits overlap")?;
        let before = super::parse(source).map_err(|error| error.to_string())?;
        let mut ways = self
            .in_style(text, &value)
            .into_iter()
            .chain(self.restyled(source.content(), &value));
        let way = ways.find(|edit| self.holds(source, &before, edit, &value));
        Ok(vec![(
            source.clone(),
            way.ok_or("the new text cannot be written in this YAML value")?,
        )])
    }
}

impl Scalar {
    fn in_style(&self, text: &Located, value: &str) -> Option<Edit> {
        let raw = text.pieces()[0].parent.content();
        let old = lines(text.content());
        let new = lines(value);
        let written = |line: &Line| {
            text.source_of(line.start..line.start + line.text.len())
                .map(|(_, range)| range)
        };
        let spelt: Vec<Range<usize>> = old.iter().map(written).collect::<Option<_>>()?;
        let whole = spelt.first()?.start..spelt.last()?.end;
        // For each new line, the old one that it is or replaces.
        let mut kept = vec![None; new.len()];
        let (old_texts, new_texts): (Vec<&str>, Vec<&str>) = (
            old.iter().map(|line| line.text).collect(),
            new.iter().map(|line| line.text).collect(),
        );
        for (_, from, to) in capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts)
            .iter()
            .map(|op| op.as_tag_tuple())
        {
            for (to, from) in to.zip(from) {
                kept[to] = Some(from);
            }
        }
        let indent = self.continuation(raw);
        let mut out = String::new();
        for (at, line) in new.iter().enumerate() {
            let gap = |lines: &[Line], at: usize| {
                self.gap(&lines[at - 1], &lines[at], line_ending(raw), &indent)
            };
            match kept[at] {
                _ if at == 0 => {}
                Some(was) if was > 0 && gap(&old, was) == gap(&new, at) => {
                    out += &raw[spelt[was - 1].end..spelt[was].start]
                }
                _ => out += &gap(&new, at),
            }
            match kept[at] {
                Some(was) => {
                    out += &self.respell(text, &old[was], spelt[was].clone(), line.text)?
                }
                None => out += &self.spell(self.writable(line.text)),
            }
        }
        Some(Edit::new(whole, out))
    }

    /// What a further line of the scalar starts with.
    fn continuation(&self, raw: &str) -> String {
        let later = raw[self.range.clone()]
            .lines()
            .skip(1)
            .find(|line| !line.trim().is_empty());
        match (self.style, later) {
            (Style::Literal | Style::Folded, _) => {
                raw[line_start(raw, self.range.start)..self.range.start].into()
            }
            (_, Some(line)) => indentation(line, 0).into(),
            (_, None) => " ".repeat(key_column(raw, self.range.start) + 2),
        }
    }

    fn gap(&self, above: &Line, line: &Line, ending: &str, indent: &str) -> String {
        let folds = |line: &Line| !line.text.starts_with([' ', '\t']);
        match self.style {
            Style::DoubleQuoted => "\\n".repeat(line.breaks),
            Style::Literal => ending.repeat(line.breaks) + indent,
            Style::Folded => {
                ending.repeat(line.breaks + usize::from(folds(above) && folds(line))) + indent
            }
            Style::Plain | Style::SingleQuoted => ending.repeat(line.breaks + 1) + indent,
        }
    }

    /// Plain and single-quoted scalars cannot indent a line.
    fn writable<'a>(&self, line: &'a str) -> &'a str {
        if matches!(self.style, Style::Plain | Style::SingleQuoted) {
            line.trim()
        } else {
            line
        }
    }

    /// The bytes `spelt` of the line `old`, changed only where `new` differs from it.
    fn respell(
        &self,
        text: &Located,
        old: &Line,
        spelt: Range<usize>,
        new: &str,
    ) -> Option<String> {
        let change = narrow(old.text, &Edit::new(0..old.text.len(), self.writable(new)));
        let raw = text.pieces()[0].parent.content();
        let source = |offset: usize| {
            if offset == old.text.len() {
                return Some(spelt.end);
            }
            text.source_of(old.start + offset..old.start + offset)
                .map(|(_, range)| range.start)
        };
        let head = raw.get(spelt.start..source(change.range.start)?)?;
        let tail = raw.get(source(change.range.end)?..spelt.end)?;
        Some(format!("{head}{}{tail}", self.spell(&change.text)))
    }

    fn spell(&self, line: &str) -> String {
        match self.style {
            Style::Literal | Style::Folded | Style::Plain => line.into(),
            Style::SingleQuoted => line.replace('\'', "''"),
            Style::DoubleQuoted => {
                let quoted = serde_json::Value::from(line).to_string();
                quoted[1..quoted.len() - 1].into()
            }
        }
    }

    /// Other spellings, for a value that is empty or whose style cannot hold the new text.
    fn restyled(&self, raw: &str, value: &str) -> Vec<Edit> {
        let ending = line_ending(raw);
        let quoted = serde_json::Value::from(value).to_string();
        let key = raw[..self.range.start].trim_end().len();
        let indent = " ".repeat(key_column(raw, key) + 2);
        let body: String = value
            .lines()
            .map(|line| format!("{ending}{}", format!("{indent}{line}").trim_end()))
            .collect();
        match self.style {
            Style::Literal | Style::Folded => vec![Edit::insert(key, body)],
            // A missing value stands at its colon.
            _ if raw[self.range.start..].starts_with(':') => {
                vec![Edit::insert(self.range.start + 1, format!(" |{body}"))]
            }
            _ => vec![
                Edit::new(self.range.clone(), quoted),
                Edit::new(self.range.clone(), format!("|{body}")),
            ],
        }
    }

    /// Whether `edit` gives this scalar the lines of `value`, and leaves every other as it was.
    fn holds(&self, source: &Located, before: &[Node], edit: &Edit, value: &str) -> bool {
        let Some(after) = reparse(source, edit) else {
            return false;
        };
        let old = scalars(before);
        let new = scalars(&after);
        let trimmed = |text: &'_ str| {
            lines(text)
                .iter()
                .map(|line| line.text.trim().to_string())
                .collect::<Vec<_>>()
        };
        let agrees = |(old, new): (&&Node, &&Node)| {
            if old.range == self.range {
                trimmed(new.as_str().unwrap_or_default()) == trimmed(value)
            } else {
                old.as_str() == new.as_str()
            }
        };
        old.len() == new.len() && old.iter().zip(&new).all(agrees)
    }
}

/// Where the key starts on the line that holds `offset`, past any list markers.
fn key_column(raw: &str, offset: usize) -> usize {
    let line = &raw[line_start(raw, offset)..offset];
    line.len() - line.trim_start_matches([' ', '-']).len()
}

fn reparse(source: &Located, edit: &Edit) -> Option<Vec<Node>> {
    let edited = source.filled([(edit.range.clone(), edit.text.as_str())]);
    // Placeholders inside the edit may stand where YAML would not take them.
    let mut holes = edited.text().holes.to_vec();
    holes.retain(|hole| {
        hole.range.end <= edit.range.start || hole.range.start >= edit.range.start + edit.text.len()
    });
    let mut searched = 0;
    for hole in source
        .text()
        .holes
        .iter()
        .filter(|hole| edit.range.contains(&hole.range.start))
    {
        let written = &source.content()[hole.range.clone()];
        if let Some(found) = edit.text[searched..].find(written) {
            searched += found + written.len();
            let end = edit.range.start + searched;
            holes.push(coreplan_syntax::Hole {
                range: end - written.len()..end,
                need: hole.need.clone(),
            });
        }
    }
    holes.sort_by_key(|hole| hole.range.start);
    super::parse(&edited.with_holes(holes)).ok()
}

fn scalars(nodes: &[Node]) -> Vec<&Node> {
    fn collect<'a>(node: &'a Node, found: &mut Vec<&'a Node>) {
        let entries = node.entries().iter().flat_map(|(key, value)| [key, value]);
        for child in node.items().iter().chain(entries) {
            collect(child, found);
        }
        if node.items().is_empty() && node.entries().is_empty() {
            found.push(node);
        }
    }
    let mut found = Vec::new();
    for node in nodes.iter() {
        collect(node, &mut found);
    }
    found
}
