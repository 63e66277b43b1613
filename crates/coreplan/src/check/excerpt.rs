//! The source lines under a finding. Their cost does not grow with the file, or with the length of a line.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Origin, Snippet};
use coreplan_analysis::{Location, Secrets};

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

struct Mark<'a> {
    location: &'a Location,
    label: Option<&'a str>,
    marked: Range<usize>,
    /// The whole lines that hold it, unless they are long.
    lines: Option<Range<usize>>,
}

impl<'a> Mark<'a> {
    fn new(location: &'a Location, label: Option<&'a str>) -> Self {
        let content = location.place.content();
        let range = &location.place.range;
        let start = range
            .start
            .max(content.len() - content.trim_start_matches('\u{feff}').len());
        let is_long = location.end_line - location.line >= MAX_LINES || range.len() > LONG;
        let end = match is_long {
            true => line_end(content, start, LONG)
                .unwrap_or(content.floor_char_boundary(start + MARGIN)),
            false => range.end.max(start),
        };
        let lines = line_start(content, start, LONG)
            .zip(line_end(content, end, LONG))
            .map(|(from, to)| from..to);
        Self {
            location,
            label,
            marked: start..end,
            lines,
        }
    }

    fn is_near(&self, other: &Self) -> bool {
        self.location.file == other.location.file
            && self.marked.start.abs_diff(other.marked.start) < FAR
            && self.lines.is_some()
            && other.lines.is_some()
    }

    fn window(&self) -> Range<usize> {
        let (content, Range { start, end }) = (self.location.place.content(), self.marked.clone());
        let from = line_start(content, start, MARGIN)
            .unwrap_or(content.floor_char_boundary(start.saturating_sub(MARGIN)));
        self.lines.clone().unwrap_or(
            from..line_end(content, end, MARGIN)
                .unwrap_or(content.floor_char_boundary(end + MARGIN)),
        )
    }
}

/// `None` if it is more than `reach` bytes away.
fn line_start(content: &str, offset: usize, reach: usize) -> Option<usize> {
    let from = content.floor_char_boundary(offset.saturating_sub(reach));
    let start = from + coreplan_syntax::edit::line_start(&content[from..], offset - from);
    (start > from || from == 0).then_some(start)
}

fn line_end(content: &str, offset: usize, reach: usize) -> Option<usize> {
    let to = content.floor_char_boundary(offset + reach);
    let end = coreplan_syntax::edit::line_end(&content[..to], offset);
    (end < to || to == content.len()).then_some(end)
}

/// One excerpt for each group of places, the finding's own first.
pub(super) fn excerpts<'a>(finding: &'a Finding, secrets: &Secrets) -> Vec<Element<'a>> {
    let labels = finding
        .labels
        .iter()
        .take(MAX_LABELS)
        .map(|label| Mark::new(&label.location, Some(&label.message)));
    let mut marks: Vec<Mark> = [Mark::new(&finding.location, None)]
        .into_iter()
        .chain(labels)
        .collect();
    let mut elements = Vec::new();
    while !marks.is_empty() {
        let first = marks.remove(0);
        let near: Vec<Mark> = marks.extract_if(.., |other| first.is_near(other)).collect();
        let here = || [&first].into_iter().chain(&near);
        let Range { start, end } = here().map(Mark::window).fold(first.window(), |a, b| {
            a.start.min(b.start)..a.end.max(b.end)
        });
        let Location {
            file,
            line,
            column,
            place,
            ..
        } = first.location;
        let text = secrets.mask_file(file, place.content(), start..end);
        let is_cut = |edge: Option<usize>, at| first.lines.is_none() && edge != Some(at);
        let lead = if is_cut(line_start(place.content(), start, LONG), start) {
            "…"
        } else {
            ""
        };
        let tail = if is_cut(line_end(place.content(), end, LONG), end) {
            "…"
        } else {
            ""
        };
        let annotations = here().map(|mark| {
            let kind = if *mark.location == finding.location {
                AnnotationKind::Primary
            } else {
                AnnotationKind::Context
            };
            let shift = |offset: usize| offset - start + lead.len();
            kind.span(shift(mark.marked.start)..shift(mark.marked.end))
                .label(mark.label.map(printable))
        });
        let first_line = here().map(|mark| mark.location.line).min().unwrap_or(1);
        let source = format!("{lead}{}{tail}", harmless(&text));
        let snippet = Snippet::source(source)
            .line_start(first_line)
            .annotations(annotations);
        if lead.is_empty() {
            elements.push(snippet.path(printable(file)).into());
        } else {
            // A snippet would count the column from where the line was cut.
            elements.extend([
                Origin::path(printable(file))
                    .line(*line)
                    .char_column(*column)
                    .into(),
                snippet.into(),
            ]);
        }
    }
    elements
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
