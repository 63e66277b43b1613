//! The source lines under a finding. Their cost does not grow with the file, or with the length of a line.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Origin, Snippet};
use coreplan_analysis::{Location, Secrets};
use coreplan_syntax::edit;

use super::Finding;
use crate::text::{printable, steers};

/// A range of more lines is marked on its first only.
const MAX_LINES: usize = 6;
const MAX_LABELS: usize = 8;
/// Of a line with more bytes than this on either side of a mark, only `MARGIN` bytes are shown there.
const LONG: usize = 400;
const MARGIN: usize = 40;
/// Marks that are more bytes apart get an excerpt each.
const FAR: usize = 4000;

/// A range to underline.
struct Mark<'a> {
    location: &'a Location,
    label: Option<&'a str>,
    marked: Range<usize>,
    /// Whether it lies in Corefile text, and not in the file around it.
    is_in_corefile: bool,
    /// The whole lines that hold it, unless they are long.
    lines: Option<Range<usize>>,
}

impl<'a> Mark<'a> {
    fn new(location: &'a Location, label: Option<&'a str>, secrets: &Secrets) -> Self {
        let content = location.place.content();
        let range = &location.place.range;
        let after_byte_order_mark = content.len() - content.trim_start_matches('\u{feff}').len();
        let start = range.start.max(after_byte_order_mark);
        let is_in_corefile = secrets.has_quotable(&location.file, start..start + 1);
        let is_long = location.end_line - location.line >= MAX_LINES || range.len() > LONG;
        let mut end = range.end.max(start);
        if is_long {
            end = line_end(content, start, LONG)
                .unwrap_or(content.floor_char_boundary(start + MARGIN));
        }
        if !is_in_corefile {
            end = start + first_value(&content[start..end]).len();
        }
        let lines = line_start(content, start, LONG)
            .zip(line_end(content, end, LONG))
            .map(|(from, to)| from..to);
        Self {
            location,
            label,
            marked: start..end,
            is_in_corefile,
            lines,
        }
    }

    fn is_near(&self, other: &Self) -> bool {
        self.location.file == other.location.file
            && self.marked.start.abs_diff(other.marked.start) < FAR
            && !self.location.place.is_cut_off_from(&other.location.place)
            && self.lines.is_some()
            && other.lines.is_some()
    }

    /// The bytes to show for it.
    fn window(&self) -> Range<usize> {
        if let Some(lines) = &self.lines {
            return lines.clone();
        }
        let content = self.location.place.content();
        let Range { start, end } = self.marked;
        let from = line_start(content, start, MARGIN)
            .unwrap_or(content.floor_char_boundary(start.saturating_sub(MARGIN)));
        let to =
            line_end(content, end, MARGIN).unwrap_or(content.floor_char_boundary(end + MARGIN));
        from..to
    }
}

/// The start of a marked map, list or call, without its other members. A URL with a password ends at its scheme.
fn first_value(marked: &str) -> &str {
    if marked.starts_with(['{', '[', '(']) {
        return &marked[..1];
    }
    let first = marked
        .split(['\r', '\n', ',', '{', '[', '(', '#'])
        .next()
        .unwrap_or_default();
    match first.split_once("://") {
        Some((scheme, rest)) if rest.contains('@') => scheme,
        _ => first.trim_end(),
    }
}

/// The start of the line that holds `offset`, unless it is more than `reach` bytes away.
fn line_start(content: &str, offset: usize, reach: usize) -> Option<usize> {
    let from = content.floor_char_boundary(offset.saturating_sub(reach));
    let start = from + edit::line_start(&content[from..], offset - from);
    (start > from || from == 0).then_some(start)
}

/// The end of the line that holds `offset`, unless it is more than `reach` bytes away.
fn line_end(content: &str, offset: usize, reach: usize) -> Option<usize> {
    let to = content.floor_char_boundary(offset + reach);
    let end = edit::line_end(&content[..to], offset);
    (end < to || to == content.len()).then_some(end)
}

/// One excerpt for each group of places, the finding's own first.
pub(super) fn excerpts<'a>(finding: &'a Finding, secrets: &Secrets) -> Vec<Element<'a>> {
    let mut marks = vec![Mark::new(&finding.location, None, secrets)];
    for label in finding.labels.iter().take(MAX_LABELS) {
        marks.push(Mark::new(&label.location, Some(&label.message), secrets));
    }
    let mut elements = Vec::new();
    while !marks.is_empty() {
        let mut group = vec![marks.remove(0)];
        let near: Vec<Mark> = marks
            .extract_if(.., |other| group[0].is_near(other))
            .collect();
        group.extend(near);
        elements.extend(excerpt(&group, &finding.location, secrets));
    }
    elements
}

/// The excerpt of marks that stand near the first of them.
fn excerpt<'a>(marks: &[Mark<'a>], primary: &Location, secrets: &Secrets) -> Vec<Element<'a>> {
    let first = &marks[0];
    let Location {
        file,
        line,
        column,
        place,
        ..
    } = first.location;
    let content = place.content();
    let window = marks.iter().map(Mark::window).fold(first.window(), |a, b| {
        a.start.min(b.start)..a.end.max(b.end)
    });
    let about: Vec<Range<usize>> = marks
        .iter()
        .filter(|mark| !mark.is_in_corefile)
        .map(|mark| mark.marked.clone())
        .collect();
    let quotation = secrets.quote(file, content, window.clone(), &about);

    let starts_line =
        first.lines.is_some() || line_start(content, window.start, LONG) == Some(window.start);
    let ends_line =
        first.lines.is_some() || line_end(content, window.end, LONG) == Some(window.end);
    let lead = if starts_line || quotation.text.starts_with('…') {
        ""
    } else {
        "…"
    };
    let tail = if ends_line || quotation.text.ends_with('…') {
        ""
    } else {
        "…"
    };
    let annotations = marks.iter().map(|mark| {
        let kind = if mark.location == primary {
            AnnotationKind::Primary
        } else {
            AnnotationKind::Context
        };
        let position = |offset| lead.len() + quotation.position(offset);
        kind.span(position(mark.marked.start)..position(mark.marked.end))
            .label(mark.label.map(printable))
    });
    let first_line = marks
        .iter()
        .map(|mark| mark.location.line)
        .min()
        .unwrap_or(1);
    let source = format!("{lead}{}{tail}", harmless(&quotation.text));
    let snippet = Snippet::source(source)
        .line_start(first_line)
        .annotations(annotations);
    if starts_line && !quotation.omits(first.window().start..first.marked.start) {
        return vec![snippet.path(printable(file)).into()];
    }
    // A snippet would count the column in the shortened line.
    let origin = Origin::path(printable(file))
        .line(*line)
        .char_column(*column);
    vec![origin.into(), snippet.into()]
}

/// `text` with a `?` for each byte of a character that could steer a terminal.
fn harmless(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let is_break = character == '\n' || text[at..].starts_with("\r\n");
        if steers(character) && !is_break {
            out.extend(std::iter::repeat_n('?', character.len_utf8()));
        } else {
            out.push(character);
        }
    }
    out
}
