//! YAML that Helm, Jinja, Terraform or k3s has yet to fill in.
//!
//! It is made valid with as little change as can be. Tags become holes. Lines of tags are indented if they belong to a
//! block scalar, and dropped if they do not. Of a condition only the first branch stays, and its values are unknown
//! unless it holds whole objects.

use std::ops::Range;
use std::sync::Arc;

use coreplan_syntax::{Edit, Hole};

use super::lines::{Line, Template};
use crate::document::Node;
use crate::error::Error;
use crate::settings::Settings;
use crate::tags::{Role, templated, united};
use crate::text::{Builder, Codec, Located, Lowered, Verbatim};

/// The comment that stands for lines of a template which may add entries.
pub(crate) const DROPPED: &str = "#\u{2026}template";

/// Like [`super::parse`], for text that may be a template.
pub fn parse_template(source: &Located, settings: &Settings) -> Result<Vec<Node>, Error> {
    let plain = super::parse(source);
    let marks: &[&str] = if plain.is_ok() {
        &["{{", "{%", "{#"]
    } else {
        &["{", "%", "$("]
    };
    let is_too_large =
        source.is_abridged() || source.content().len() > coreplan_syntax::LARGEST_TEXT;
    if settings.rendered
        || is_too_large
        || !marks.iter().any(|mark| source.content().contains(mark))
    {
        return plain;
    }
    let template = Template::new(source.content());
    let lines = template.lines();
    let mut plan = Plan::new(source.content(), &template, &lines);
    let mut at = 0;
    while at < lines.len() {
        at = plan.line(at);
    }
    if template.tags.is_empty() || plain.is_ok() && !plan.misleads {
        return plain;
    }
    super::parse(&plan.apply(source)).map_err(|error| {
        error.with_help("if this file is a template, render it first and check the result")
    })
}

/// Whether the file of `node` has template lines that may add entries to it.
pub(crate) fn may_lack_entries(node: &Node) -> bool {
    // A dump is no template, and is too large to search for each of its objects.
    !node.source.is_abridged() && node.source.content().contains(DROPPED)
}

/// The parts of the template around `node` that were left out in order to parse it.
pub(crate) fn dropped_lines(node: &Node) -> Vec<Located> {
    if !may_lack_entries(node) {
        return Vec::new();
    }
    let mut dropped = Vec::new();
    for piece in node.source.pieces() {
        if node.source.content()[piece.at.clone()] == *DROPPED {
            let mut lines = Builder::default();
            lines.copy(&piece.parent, piece.from.clone());
            dropped.push(lines.finish(Arc::new(Verbatim)));
        }
    }
    dropped
}

struct Plan<'a> {
    content: &'a str,
    template: &'a Template,
    lines: &'a [Line<'a>],
    /// Where the lines that hold YAML start, and those of them that start an object.
    real: Vec<usize>,
    heads: Vec<usize>,
    holes: Vec<Hole>,
    changes: Vec<(Range<usize>, String)>,
    /// The text before this offset may not be rendered.
    conditional_until: usize,
    /// The line above, if it is a key that has no value yet.
    open_key: Option<&'a Line<'a>>,
    /// Whether a YAML parser would take a tag for a map.
    misleads: bool,
}

impl<'a> Plan<'a> {
    fn new(content: &'a str, template: &'a Template, lines: &'a [Line<'a>]) -> Self {
        let starts = |keep: fn(&Line) -> bool| {
            lines
                .iter()
                .filter(|line| keep(line))
                .map(|line| line.start)
                .collect()
        };
        Self {
            content,
            template,
            lines,
            real: starts(|line| line.is_real() && line.text != "---"),
            heads: starts(|line| line.indent == 0 && line.text.starts_with("kind:")),
            holes: Vec::new(),
            changes: Vec::new(),
            conditional_until: 0,
            open_key: None,
            misleads: false,
        }
    }

    fn hide(&mut self, range: Range<usize>) {
        self.holes.extend((!range.is_empty()).then(|| Hole {
            range,
            need: templated(),
        }));
    }

    /// Where the region that the tag at `at` opens or divides ends.
    fn region_end(&self, at: usize) -> usize {
        self.template.closers[at].map_or(self.content.len(), |close| {
            self.template.tags[close].range.end
        })
    }

    /// Plans the line at `at` and those that belong to it, and returns the position of the next.
    fn line(&mut self, at: usize) -> usize {
        let line = &self.lines[at];
        let tags = &self.template.tags;
        if let Some(other) = line.tags.clone().find(|tag| tags[*tag].role == Role::Else) {
            let end = self.region_end(other);
            let next = self.lines.partition_point(|line| line.start < end);
            self.changes
                .push((line.start..self.lines[next - 1].end(), DROPPED.into()));
            return next;
        }
        line.tags
            .clone()
            .filter(|tag| tags[*tag].role == Role::Open)
            .for_each(|tag| self.enter(tag));
        if line.is_bare() {
            self.bare(at);
        } else if line.is_real() {
            self.entry(line);
            if line.after_block_header() == Some("") {
                return self.block_scalar(at);
            }
        }
        at + 1
    }

    fn enter(&mut self, tag: usize) {
        let region = self.template.tags[tag].range.start..self.region_end(tag);
        let count = |starts: &[usize]| {
            starts.partition_point(|at| *at < region.end)
                - starts.partition_point(|at| *at < region.start)
        };
        if count(&self.heads) == 0 && count(&self.real) < self.real.len() {
            self.conditional_until = self.conditional_until.max(region.end);
        }
    }

    fn bare(&mut self, at: usize) {
        let line = &self.lines[at];
        let tags = &self.template.tags[line.tags.clone()];
        self.misleads |= self.content[tags[0].range.start..].starts_with('{');
        let is_value = tags.iter().all(|tag| !tag.is_control())
            && !self.content[line.start..line.end()].contains("/*");
        let key = self.open_key.take_if(|_| is_value).filter(|key| {
            let next = self.lines[at..].iter().find(|line| line.is_real());
            next.is_none_or(|next| {
                next.indent < key.column()
                    || next.indent == key.column() && !next.text.starts_with("- ")
            })
        });
        match key {
            Some(key) => {
                self.changes
                    .push((line.indentation(), " ".repeat(key.column() + 2)));
                self.holes
                    .extend(tags.iter().map(|tag| tag.hole(self.content)));
            }
            None => self.changes.push((line.start..line.end(), DROPPED.into())),
        }
    }

    fn entry(&mut self, line: &'a Line<'a>) {
        let value = line.value();
        self.open_key = value.filter(|(_, value)| value.is_empty()).map(|_| line);
        for tag in &self.template.tags[line.tags.clone()] {
            let start = tag.range.start;
            let written = &self.content[tag.range.clone()];
            let stands_first = start == line.indentation().end;
            self.misleads |= written.starts_with('{')
                && (stands_first && value.is_some() || value.is_some_and(|(at, _)| at == start));
            if tag.is_control() && (stands_first || tag.range.end == line.end()) {
                self.changes.push((tag.range.clone(), String::new()));
            // With an escape it stands in a quoted string, which YAML must decode.
            } else if !written.contains("\\\"") {
                self.holes.push(tag.hole(self.content));
            }
        }
        let Some((start, value)) = value else { return };
        match (value.as_bytes(), line.after_block_header()) {
            (_, Some("")) => {}
            (_, Some(_)) => self.hide(start..start + value.len()),
            _ if line.end() > self.conditional_until => {}
            ([b'"', .., b'"'] | [b'\'', .., b'\''], _) => {
                self.hide(start + 1..start + value.len() - 1)
            }
            ([b'[', .., b']'] | [b'{', .., b'}'], _) => self.hide(start..start + value.len()),
            ([b'"' | b'\'' | b'[' | b'{' | b'&' | b'*' | b'!', ..], _) => {}
            _ => self.hide(start..start + value.len()),
        }
    }

    /// Plans the scalar whose header is the line at `at`, and returns the position of the line after it.
    fn block_scalar(&mut self, at: usize) -> usize {
        let header = &self.lines[at];
        let lines = self.lines;
        let body = &lines[at + 1..][..self.scalar_length(&lines[at + 1..], header.column())];
        let (Some(first), Some(last)) = (body.first(), body.last()) else {
            return at + 1;
        };
        let indent = body
            .iter()
            .filter(|line| !line.is_bare())
            .map(|line| line.indent)
            .min()
            .unwrap_or(header.column() + 2);
        if header.start < self.conditional_until {
            self.changes.push((first.indentation(), " ".repeat(indent)));
            self.hide(first.indentation().end..last.end());
            return at + 1 + body.len();
        }
        for (position, line) in body.iter().enumerate() {
            if line.starts_with_tag()
                && (line.indent < indent || position == 0 && line.indent > indent)
            {
                self.changes.push((line.indentation(), " ".repeat(indent)));
                self.misleads |= line.indent <= header.column();
            }
            let tags = self.template.tags[line.tags.clone()].iter();
            let long = tags.filter(|tag| self.content[tag.range.clone()].contains('\n'));
            self.holes.extend(long.map(|tag| tag.hole(self.content)));
        }
        at + 1 + body.len()
    }

    /// How many of `lines` belong to a block scalar that is indented beyond `column`.
    fn scalar_length(&self, lines: &[Line], column: usize) -> usize {
        let mut depth = 0_usize;
        let mut length = 0;
        for (position, line) in lines.iter().enumerate() {
            let asked =
                asked_indent(&self.content[line.start..line.end()]).filter(|_| line.is_bare());
            if asked.map_or(!line.is_bare() && line.indent <= column, |asked| {
                asked <= column && line.indent <= column
            }) {
                break;
            }
            for tag in &self.template.tags[line.tags.clone()] {
                match tag.role {
                    Role::Open => depth += 1,
                    Role::Else | Role::Close if depth == 0 && line.is_bare() => return length,
                    Role::Close => depth = depth.saturating_sub(1),
                    _ => {}
                }
            }
            // Lines of tags at the end belong to it only if they close what they open.
            if depth == 0 || !line.is_bare() {
                length = position + 1;
            }
        }
        length
    }

    fn apply(mut self, source: &Located) -> Located {
        self.holes.extend(source.text().holes.iter().cloned());
        let marked = source.with_holes(united(self.holes));
        let mut builder = Builder::default();
        let mut copied = 0;
        for (range, text) in self
            .changes
            .iter()
            .filter(|(range, text)| self.content[range.clone()] != *text)
        {
            builder.copy(&marked, copied..range.start);
            builder.stand_for(text, source, range.clone());
            copied = range.end;
        }
        builder.copy(&marked, copied..self.content.len());
        builder.finish(Arc::new(AroundTags))
    }
}

/// The number in Helm's `| indent 4` or `| nindent 4`.
fn asked_indent(line: &str) -> Option<usize> {
    let rest = line.rsplit_once("indent")?.1.trim_start_matches([' ', '(']);
    rest.split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

/// Writes edits back, unless they reach a line that was moved or dropped.
struct AroundTags;

impl Codec for AroundTags {
    fn lower(&self, text: &Located, edits: &[Edit]) -> Result<Lowered, String> {
        for edit in edits {
            let after = &text.pieces()[text
                .pieces()
                .partition_point(|piece| piece.at.end <= edit.range.start)..];
            let mut touched = after
                .iter()
                .take_while(|piece| piece.at.start < edit.range.end);
            if touched.any(|piece| {
                text.content()[piece.at.clone()] != piece.parent.content()[piece.from.clone()]
            }) {
                return Err("a line of the template stands in the way".into());
            }
        }
        Verbatim.lower(text, edits)
    }
}
