//! Indentation and spacing. No word moves to another line, since plugins read by lines.

use std::ops::Range;

use crate::edit::{self, Edit};
use crate::lex::{Lexeme, LexemeKind, lex};
use crate::token::tokenize;
use crate::{SourceId, Text};

const USUAL_STEP: &str = "    ";
/// Deeper lines are indented no further, so that the result grows no faster than the text.
const DEEPEST_INDENT: usize = 16;

/// Where a text stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    /// It starts at the margin, and ends with one line ending.
    File,
    /// A string of another language, which owns its margin and the blank lines around it.
    String,
}

/// Why a text is left as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declined {
    pub range: Range<usize>,
    pub why: &'static str,
}

struct Line<'a> {
    /// Without the line ending.
    lexemes: &'a [Lexeme],
    range: Range<usize>,
    /// Empty on a last line that has none.
    ending: Range<usize>,
    indent: &'a str,
    depth: usize,
    /// The position of the line whose brace it stands in.
    parent: Option<usize>,
    has_words: bool,
    is_kept: bool,
}

impl Line<'_> {
    fn is_blank(&self) -> bool {
        !self.is_kept
            && self
                .lexemes
                .iter()
                .all(|lexeme| lexeme.kind == LexemeKind::Space)
    }
}

/// The edits that format `text`. Lines with a hole, or that touch one of the sorted ranges in `kept`, get none.
pub fn edits(text: &Text, frame: Frame, kept: &[Range<usize>]) -> Result<Vec<Edit>, Declined> {
    let content = &*text.content;
    let lexemes = lex(text);
    let lines = lines(text, &lexemes, kept)?;
    let outermost = lines
        .iter()
        .filter(|line| frame == Frame::String && line.depth == 0 && line.has_words);
    let margin = outermost
        .map(|line| line.indent)
        .min_by_key(|indent| indent.len())
        .unwrap_or_default();
    // Blank lines may go, so they have no say.
    let staying = lines.iter().filter(|line| !line.is_blank());
    let endings = staying
        .map(|line| &content[line.ending.clone()])
        .filter(|ending| !ending.is_empty());
    let step = step(&lines);
    let ending = majority(endings).unwrap_or("\n");
    let first = lines
        .iter()
        .position(|line| !line.is_blank())
        .unwrap_or(lines.len());
    let last = lines.iter().rposition(|line| !line.is_blank()).unwrap_or(0);
    let mut edits = Vec::new();
    let mut set = |range: Range<usize>, new: &str| {
        edits.extend((content[range.clone()] != *new).then(|| Edit::new(range, new)));
    };
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| !line.is_kept) {
        let is_inside = (first..=last).contains(&at);
        if !line.is_blank() {
            let indent = format!("{margin}{}", step.repeat(line.depth.min(DEEPEST_INDENT)));
            let end = space_words(content, line, &indent, &mut set);
            set(
                end..line.ending.end,
                if line.ending.is_empty() && frame == Frame::String {
                    ""
                } else {
                    ending
                },
            );
        } else if is_inside || frame == Frame::File {
            set(
                line.range.start..line.ending.end,
                if is_inside && !lines[at - 1].is_blank() {
                    ending
                } else {
                    ""
                },
            );
        }
    }
    let pieces = edits.iter().map(|edit| {
        (
            edit.range.end,
            edit.text.len() as isize - edit.range.len() as isize,
        )
    });
    let formatted = edit::apply(content, &edits).map(|content| moved(text, &content, pieces));
    if !formatted.is_some_and(|formatted| reads_alike(text, &formatted)) {
        return Err(Declined {
            range: 0..0,
            why: "other spacing would change the words that CoreDNS reads",
        });
    }
    Ok(edits)
}

/// Whether the two have the same words on the same lines, blank lines apart.
pub fn reads_alike(one: &Text, other: &Text) -> bool {
    let [one, other] = [one, other].map(|text| tokenize(SourceId::ROOT, text));
    let [ours, theirs] = [&one, &other].map(|tokens| {
        let breaks = tokens
            .windows(2)
            .map(|pair| (pair[1].shares_line_with(&pair[0]), pair[1].is_quoted()));
        tokens
            .iter()
            .map(|token| token.text.as_str())
            .zip([(false, false)].into_iter().chain(breaks))
    });
    ours.eq(theirs)
}

/// `content` with the holes of `text`, each moved by the growth of the edits that end before it.
fn moved(text: &Text, content: &str, growths: impl Iterator<Item = (usize, isize)>) -> Text {
    let mut growths = growths.peekable();
    let mut shift = 0;
    let holes = text.holes.iter().cloned().map(|mut hole| {
        while let Some((_, growth)) = growths.next_if(|(end, _)| *end <= hole.range.start) {
            shift += growth;
        }
        hole.range = hole.range.start.saturating_add_signed(shift)
            ..hole.range.end.saturating_add_signed(shift);
        hole
    });
    Text {
        content: content.into(),
        holes: holes.collect(),
    }
}

/// Sets the indentation and the gaps between words, and gives the end of the last word or comment.
fn space_words(
    content: &str,
    line: &Line,
    indent: &str,
    set: &mut impl FnMut(Range<usize>, &str),
) -> usize {
    let mut end = line.range.start;
    for lexeme in line
        .lexemes
        .iter()
        .filter(|lexeme| lexeme.kind != LexemeKind::Space)
    {
        let gap = end..lexeme.range.start;
        let is_comment = lexeme.kind == LexemeKind::Comment;
        if end == line.range.start {
            set(gap, indent);
        } else if !gap.is_empty() && !is_comment {
            set(gap, " ");
        }
        end = if is_comment {
            content[..lexeme.range.end].trim_end().len()
        } else {
            lexeme.range.end
        };
    }
    end
}

/// Where braces do not pair up, the indentation is the only sign of what was meant.
fn lines<'a>(
    text: &'a Text,
    lexemes: &'a [Lexeme],
    kept: &[Range<usize>],
) -> Result<Vec<Line<'a>>, Declined> {
    let content = &*text.content;
    let lexemes = &lexemes[usize::from(
        lexemes
            .first()
            .is_some_and(|lexeme| lexeme.kind == LexemeKind::ByteOrderMark),
    )..];
    let (mut lines, mut open): (Vec<Line>, Vec<(usize, &Lexeme)>) = (Vec::new(), Vec::new());
    let decline = |lexeme: &Lexeme, why| Declined {
        range: lexeme.range.clone(),
        why,
    };
    for whole in lexemes.split_inclusive(|lexeme| lexeme.kind == LexemeKind::Newline) {
        let start = whole[0].range.start;
        let last = &whole[whole.len() - 1];
        let (lexemes, ending) = match last.kind {
            LexemeKind::Newline => (&whole[..whole.len() - 1], last.range.clone()),
            LexemeKind::Unclosed => return Err(decline(last, "this quote is never closed")),
            _ => (whole, last.range.end..last.range.end),
        };
        let range = start..ending.start;
        let words: Vec<_> = lexemes
            .iter()
            .filter_map(|lexeme| Some((lexeme, lexeme.value(content)?)))
            .collect();
        let is_glued = |word: &str| word.len() > 1 && word.ends_with('{') && !word.ends_with("{{");
        if let Some((last, _)) = words.last()
            && is_glued(&content[last.range.clone()])
        {
            return Err(decline(
                last,
                "this `{` opens nothing, since no space precedes it",
            ));
        }
        let closes = words.first().is_some_and(|(_, word)| word == "}");
        let depth = open.len().saturating_sub(usize::from(closes));
        let parent = open.last().map(|(line, _)| *line).filter(|_| !closes);
        for (lexeme, word) in &words {
            if word == "{" {
                open.push((lines.len(), lexeme));
            } else if word == "}" && open.pop().is_none() {
                return Err(decline(lexeme, "this `}` closes nothing"));
            }
        }
        let touched = kept
            .get(kept.partition_point(|kept| kept.end < range.start))
            .is_some_and(|kept| kept.start <= range.end);
        // An editor shows a lone carriage return as a line break, which CoreDNS does not see.
        let is_kept = touched
            || text.hole_in(&(start..ending.end)).is_some()
            || content[range.clone()].contains('\r');
        let indent = lexemes
            .first()
            .filter(|lexeme| lexeme.kind == LexemeKind::Space)
            .map_or("", |lexeme| &content[lexeme.range.clone()]);
        lines.push(Line {
            lexemes,
            range,
            ending,
            indent,
            depth,
            parent,
            has_words: !words.is_empty(),
            is_kept,
        });
    }
    open.pop().map_or(Ok(lines), |(_, brace)| {
        Err(decline(brace, "this `{` is never closed"))
    })
}

/// What most lines add to the indentation of the line whose brace they stand in.
fn step<'a>(lines: &[Line<'a>]) -> &'a str {
    let pairs = lines
        .iter()
        .filter(|line| line.has_words)
        .filter_map(|line| Some((line, &lines[line.parent?])));
    // A line may open several braces.
    let free = pairs.filter(|(line, parent)| {
        !line.is_kept && !parent.is_kept && line.depth == parent.depth + 1
    });
    let steps =
        free.map(|(line, parent)| line.indent.strip_prefix(parent.indent).unwrap_or_default());
    let is_step = |step: &&str| {
        *step == "\t" || (1..=8).contains(&step.len()) && step.bytes().all(|byte| byte == b' ')
    };
    majority(steps.filter(is_step)).unwrap_or(USUAL_STEP)
}

/// The value that more than half of them have.
fn majority<'a>(values: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut values: Vec<&str> = values.collect();
    values.sort_unstable();
    values
        .chunk_by(|a, b| a == b)
        .find(|run| run.len() * 2 > values.len())
        .map(|run| run[0])
}
