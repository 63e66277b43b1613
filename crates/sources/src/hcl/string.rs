//! Quoted strings, heredocs and template files: their text with its source map, and how an edit is spelt in them.

use std::ops::Range;
use std::sync::Arc;

use coreplan_syntax::edit::{self, Edit, indentation, line_ending};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::text::{Builder, Codec, Located, Lowered};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    Quotes,
    /// `<<EOT`, or a template file.
    Lines,
    /// `<<-EOT`, whose lines lose the indentation that they share.
    Indented,
}

/// The bytes between a string's delimiters.
#[derive(Default)]
struct Body {
    range: Range<usize>,
    is_quoted: bool,
    indent: String,
    /// The offsets of the lines that lose `indent`, in order.
    indented_lines: Vec<usize>,
}

/// A string with its escapes and its indentation undone, and its tags as they are written.
pub(super) struct Unquoted {
    pub text: Located,
    source: Located,
    range: Range<usize>,
    quoting: Quoting,
    /// For each offset in the source at which a literal starts or ends, the offset in `text`.
    marks: Vec<(usize, usize)>,
}

impl Unquoted {
    /// `literals` are the parts of `range` that are no tags.
    pub fn new(
        source: &Located,
        range: Range<usize>,
        quoting: Quoting,
        literals: &[Range<usize>],
    ) -> Self {
        let mut body = Body {
            range: range.clone(),
            is_quoted: quoting == Quoting::Quotes,
            ..Body::default()
        };
        if quoting == Quoting::Indented {
            body.measure_indent(source.content(), literals);
        }
        let mut builder = Builder::default();
        let mut marks = vec![(range.start, 0)];
        let mut read = range.start;
        builder.copy(source, read..read);
        for literal in literals.iter().chain([&(range.end..range.end)]) {
            if read < literal.start {
                builder.copy(source, read..literal.start);
            }
            marks.push((literal.start, builder.content().len()));
            body.decode(&mut builder, source, literal.clone());
            marks.push((literal.end, builder.content().len()));
            read = literal.end;
        }
        let text = builder.finish(Arc::new(body));
        Self {
            text,
            source: source.clone(),
            range,
            quoting,
            marks,
        }
    }

    /// Where the element at `span` of the source stands in the text.
    pub fn range(&self, span: Range<usize>) -> Range<usize> {
        let offset = |written: usize| {
            let (mark, at) =
                self.marks[self.marks.partition_point(|(mark, _)| *mark <= written) - 1];
            at + written - mark
        };
        offset(span.start)..offset(span.end)
    }

    /// The same for a literal, without the white space that a `~` beside it strips.
    ///
    /// Outside quotes Terraform takes each line for a literal of its own, so it strips no further.
    pub fn stripped(&self, span: Range<usize>) -> Range<usize> {
        let Range { mut start, mut end } = self.range(span.clone());
        let content = &self.text.content()[start..end];
        let lines = || {
            content
                .split_inclusive(|character| character == '\n' && self.quoting != Quoting::Quotes)
        };
        let written = self.source.content();
        if written[self.range.start..span.start].ends_with("~}") {
            start += lines()
                .next()
                .map_or(0, |line| line.len() - line.trim_start().len());
        }
        if strips_before(&written[span.end..self.range.end]) {
            end -= lines()
                .next_back()
                .map_or(0, |line| line.len() - line.trim_end().len());
        }
        start..end
    }
}

fn strips_before(written: &str) -> bool {
    written.starts_with("${~") || written.starts_with("%{~")
}

impl Body {
    /// Finds the indentation that the lines of a `<<-` heredoc share.
    ///
    /// Terraform does this after `~` has stripped. A line whose preceding break was stripped is no
    /// line any more, so it neither counts nor loses its indentation.
    fn measure_indent(&mut self, written: &str, literals: &[Range<usize>]) {
        let mut starts = vec![self.range.start];
        for literal in literals {
            let mut end = literal.start;
            for line in written[literal.clone()].split_inclusive('\n') {
                let follows_strip =
                    end == literal.start && written[self.range.start..end].ends_with("~}");
                end += line.len();
                let is_stripped = follows_strip && line.trim().is_empty()
                    || end == literal.end && strips_before(&written[end..self.range.end]);
                if line.ends_with('\n') && !is_stripped {
                    starts.push(end);
                }
            }
        }
        let line = |start: usize| {
            written[start..self.range.end]
                .lines()
                .next()
                .unwrap_or_default()
        };
        starts.retain(|start| !line(*start).trim().is_empty());
        let indents = starts.iter().map(|start| {
            if strips_before(line(*start).trim_start()) {
                ""
            } else {
                indentation(line(*start), 0)
            }
        });
        self.indent = indents
            .min_by_key(|indent| indent.len())
            .unwrap_or_default()
            .into();
        self.indented_lines = starts;
    }

    /// Adds the text that the bytes `range` spell, which hold no interpolation.
    fn decode(&self, builder: &mut Builder, source: &Located, range: Range<usize>) {
        let raw = source.content();
        let mut copied = range.start;
        let mut at = range.start;
        while let Some(next) = raw[at..range.end].chars().next() {
            let starts_line = self.indented_lines.binary_search(&at).is_ok();
            let Some((length, made)) = self.escape(&raw[at..range.end], starts_line) else {
                at += next.len_utf8();
                continue;
            };
            if copied < at {
                builder.copy(source, copied..at);
            }
            if !made.is_empty() {
                builder.stand_for(&made, source, at..at + length);
            }
            at += length;
            copied = at;
        }
        if copied < range.end {
            builder.copy(source, copied..range.end);
        }
    }

    /// If `written` starts with bytes that do not stand for themselves, how many they are and what they make.
    fn escape(&self, written: &str, starts_line: bool) -> Option<(usize, String)> {
        let code_point = |length: usize| {
            let code = u32::from_str_radix(written.get(2..length)?, 16).ok()?;
            Some((length, char::from_u32(code)?.to_string()))
        };
        match written.as_bytes() {
            [b' ' | b'\t', ..] if starts_line && !self.indent.is_empty() => Some((
                indentation(written, 0).len().min(self.indent.len()),
                String::new(),
            )),
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => Some((3, written[1..3].into())),
            [b'\r', b'\n', ..] => Some((2, "\n".into())),
            [b'\\', escaped, ..] if self.is_quoted => match escaped {
                b'n' => Some((2, "\n".into())),
                b'r' => Some((2, "\r".into())),
                b't' => Some((2, "\t".into())),
                b'"' | b'\\' => Some((2, written[1..2].into())),
                b'u' => code_point(6),
                b'U' => code_point(10),
                _ => None,
            },
            _ => None,
        }
    }

    /// How `value` is written here. Where it holds `tags`, in their order, they stay interpolations.
    fn spell(&self, value: &str, tags: &[&str], ending: &str) -> String {
        let mut out = String::new();
        let mut rest = value;
        let mut tags = tags.to_vec();
        let mut starts_line = true;
        while let Some(next) = rest.chars().next() {
            if std::mem::replace(&mut starts_line, next == '\n') && next != '\n' {
                out += &self.indent;
            }
            let opens = rest.starts_with("${") || rest.starts_with("%{");
            let tag = opens
                .then(|| tags.iter().position(|tag| rest.starts_with(tag)))
                .flatten()
                .map(|at| tags.remove(at));
            match (tag, next) {
                (Some(tag), _) => out += tag,
                _ if opens => out.extend([next, next]),
                (_, '\n' | '\r' | '\t' | '"' | '\\') if self.is_quoted => {
                    out.extend(next.escape_default())
                }
                (_, '\n') => out += ending,
                _ => out.push(next),
            }
            rest = &rest[tag.map_or(next.len_utf8(), str::len)..];
        }
        if !self.is_quoted && !starts_line && self.range.start > 0 {
            out += ending;
        }
        out
    }
}

/// `value` as a quoted string, in which `tags` stay interpolations.
pub(crate) fn quoted(value: &str, tags: &[&str]) -> String {
    let body = Body {
        is_quoted: true,
        ..Body::default()
    };
    format!("\"{}\"", body.spell(value, tags, ""))
}

impl Codec for Body {
    fn lower(&self, text: &Located, edits: &[Edit]) -> Result<Lowered, String> {
        let source = &text.pieces()[0].parent;
        let value = edit::apply(text.content(), edits).ok_or("two edits overlap")?;
        // Each interpolation is a piece of its own, whether or not it is still a hole.
        let written = text
            .pieces()
            .iter()
            .map(|piece| &source.content()[piece.from.clone()]);
        let tags: Vec<&str> = written
            .filter(|piece| piece.starts_with("${") || piece.starts_with("%{"))
            .collect();
        let [old, new] = [text.content(), &value]
            .map(|value| self.spell(value, &tags, line_ending(source.content())));
        let [raw, old, new] = [&source.content()[self.range.clone()], &old, &new]
            .map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let kept = if raw.len() == old.len() { &raw } else { &old };
        let hunks = capture_diff_slices(Algorithm::Myers, &old, &new)
            .into_iter()
            .map(|op| op.as_tag_tuple());
        let lines = hunks.map(|(tag, from, to)| {
            if tag == DiffTag::Equal {
                kept[from].concat()
            } else {
                new[to].concat()
            }
        });
        Ok(vec![(
            source.clone(),
            Edit::new(self.range.clone(), lines.collect::<String>()),
        )])
    }
}
