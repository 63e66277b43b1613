//! Quoted strings, heredocs and template files: their text with its source map, and how an edit is spelt in them.

use std::ops::Range;
use std::sync::Arc;

use coreplan_syntax::Hole;
use coreplan_syntax::edit::{self, Edit, indentation, line_ending};
use hcl_edit::Span;
use hcl_edit::template::Element;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::evaluate::{Context, need};
use crate::text::{Builder, Codec, Located, Lowered, Verbatim};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    Quotes,
    /// `<<EOT`, or a template file.
    Lines,
    /// `<<-EOT`, whose lines lose the indentation that they share.
    Indented,
}

/// The bytes between a string's delimiters.
struct Body {
    range: Range<usize>,
    quoting: Quoting,
    indent: String,
}

impl Context<'_> {
    /// The string at `range`. Interpolations that are known are filled in; others, and directives, are holes.
    pub(super) fn string<'e>(
        &self,
        range: Range<usize>,
        quoting: Quoting,
        elements: impl Iterator<Item = &'e Element>,
    ) -> Option<Located> {
        self.module.spend(range.len() / 64).then_some(())?;
        let tags = elements
            .filter(|element| !element.is_literal())
            .map(|element| Some((element.span()?, element)));
        let tags: Vec<(Range<usize>, &Element)> = tags.collect::<Option<_>>()?;
        let raw = self.source.content();
        let lines = raw[range.clone()]
            .lines()
            .filter(|line| quoting == Quoting::Indented && !line.trim().is_empty());
        let indent = lines
            .map(|line| indentation(line, 0))
            .min_by_key(|indent| indent.len())
            .unwrap_or_default();
        let body = Body {
            range: range.clone(),
            quoting,
            indent: indent.into(),
        };
        let mut builder = Builder::default();
        let mut read = range.start;
        let mut holes = Vec::new();
        let mut values = Vec::new();
        builder.copy(self.source, read..read);
        for (span, element) in tags {
            body.decode(&mut builder, self.source, read..span.start);
            let written = &raw[span.clone()];
            if element.is_directive() {
                builder.stand_for(
                    &padding(builder.content(), written, indent),
                    self.source,
                    span.start..span.start,
                );
            }
            let start = builder.content().len();
            builder.copy(self.source, span.clone());
            let value = element.as_interpolation().map(|interpolation| {
                Self {
                    is_in_string: true,
                    ..*self
                }
                .evaluate(&interpolation.expr)
            });
            // A template's argument is settled by whatever it was given.
            let given = value
                .as_ref()
                .filter(|value| self.arguments.is_some() && value.is_unknown());
            let given =
                given.and_then(|value| Some(value.located()?.text().holes.first()?.need.clone()));
            let need = given.unwrap_or_else(|| {
                need(&written[2..written.len() - 1]).based_on(&self.module.basis(written))
            });
            holes.push(Hole {
                range: start..start + written.len(),
                need,
            });
            values.push(
                value
                    .filter(|value| value.as_str().is_some() && !value.is_unknown())
                    .and_then(|value| value.located()),
            );
            read = span.end;
        }
        body.decode(&mut builder, self.source, read..range.end);
        let text = fill(builder.finish(Arc::new(body)).with_holes(holes), values);
        self.module.spend(text.content().len() / 64).then_some(text)
    }
}

/// Directives often stand at the margin. Indented like the lines that they make, they stay inside a YAML value.
fn padding(before: &str, directive: &str, removed: &str) -> String {
    let above = before.trim_end_matches(' ');
    let Some(has) = above.ends_with('\n').then_some(before.len() - above.len()) else {
        return String::new();
    };
    let first = directive
        .lines()
        .find(|line| !line.trim().is_empty() && !line.trim_start().starts_with("%{"));
    " ".repeat(first.map_or(0, |line| {
        indentation(line, 0)
            .len()
            .saturating_sub(removed.len() + has)
    }))
}

/// Puts each value that is known in place of its hole. Whole lines keep their own places; a word takes the hole's.
fn fill(text: Located, mut values: Vec<Option<Located>>) -> Located {
    // Unknown text just ahead of whole lines may or may not end its own line, so they are unknown with it.
    for (at, pair) in text.text().holes.windows(2).enumerate() {
        if pair[0].range.end == pair[1].range.start && values[at].is_none() {
            values[at + 1].take_if(|value| value.content().contains('\n'));
        }
    }
    if values.iter().all(Option::is_none) {
        return text;
    }
    let holes = text.text().holes.iter().zip(&values);
    let open = text.with_holes(
        holes
            .clone()
            .filter(|(_, value)| value.is_none())
            .map(|(hole, _)| hole.clone())
            .collect(),
    );
    let mut builder = Builder::default();
    let mut copied = 0;
    for (hole, value) in holes.filter_map(|(hole, value)| Some((hole, value.as_ref()?))) {
        builder.copy(&open, copied..hole.range.start);
        if value.content().contains('\n') || !value.text().holes.is_empty() {
            builder.copy(value, 0..value.content().len());
        } else {
            builder.stand_for(value.content(), &open, hole.range.clone());
        }
        copied = hole.range.end;
    }
    builder.copy(&open, copied..open.content().len());
    builder.finish(Arc::new(Verbatim))
}

impl Body {
    /// Adds the text that the bytes `range` spell, which hold no interpolation.
    fn decode(&self, builder: &mut Builder, source: &Located, range: Range<usize>) {
        let raw = source.content();
        let mut copied = range.start;
        let mut at = range.start;
        while let Some(next) = raw[at..range.end].chars().next() {
            let starts_line = at == self.range.start || raw[..at].ends_with('\n');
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
            [b'\\', escaped, ..] if self.quoting == Quoting::Quotes => match escaped {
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
                (_, '\n' | '\r' | '\t' | '"' | '\\') if self.quoting == Quoting::Quotes => {
                    out.extend(next.escape_default())
                }
                (_, '\n') => out += ending,
                _ => out.push(next),
            }
            rest = &rest[tag.map_or(next.len_utf8(), str::len)..];
        }
        if self.quoting != Quoting::Quotes && !starts_line && self.range.start > 0 {
            out += ending;
        }
        out
    }
}

/// `value` as a quoted string, in which `tags` stay interpolations.
pub(crate) fn quoted(value: &str, tags: &[&str]) -> String {
    format!(
        "\"{}\"",
        Body {
            range: 0..0,
            quoting: Quoting::Quotes,
            indent: String::new()
        }
        .spell(value, tags, "")
    )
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
