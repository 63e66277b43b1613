//! The kind of each word, for colouring.

use std::ops::Range;

use coreplan_coredns::spec::OTHER;
use coreplan_syntax::{LexemeKind, path};
use serde::Serialize;

use super::Position;
use super::passage::{Level, Line, Passage};
use super::usage::Usage;
use crate::project::Project;

/// One word or comment. Lines and columns count from 1, columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Highlight {
    /// What the word is.
    pub kind: WordKind,
    /// The line on which it starts.
    pub line: usize,
    /// The column at which it starts.
    pub column: usize,
    /// The line on which it ends.
    pub end_line: usize,
    /// The column just after its last character.
    pub end_column: usize,
}

/// What a word in a Corefile is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum WordKind {
    /// A comment.
    Comment,
    /// A server block's key, or a snippet's name.
    Key,
    /// A plugin's name.
    Plugin,
    /// An option's name.
    Option,
    /// `import`, or one of the fixed words that a plugin or option takes.
    Keyword,
    /// A number, duration, address or network.
    Number,
    /// A word in quotes.
    String,
    /// A word with a variable or a placeholder in it.
    Variable,
    /// An opening or closing brace.
    Brace,
    /// Any other word.
    Argument,
}

impl Project {
    /// The Corefile words and comments in `file`, in order and not overlapping. The carrier's own text has none.
    pub fn highlight(&self, file: &str) -> Vec<Highlight> {
        let file = &path::clean(file);
        let Ok(content) = self.files.text(file) else {
            return Vec::new();
        };
        let mut ranges = Vec::new();
        for passage in self.passages(file) {
            let places = kinds(&passage)
                .into_iter()
                .map(|(range, kind)| (passage.text.place(range), kind));
            ranges.extend(
                places
                    .filter(|(place, _)| place.file() == file)
                    .map(|(place, kind)| (place.range, kind)),
            );
        }
        ranges.sort_by_key(|(range, _)| range.start);
        // Positions are counted in one pass, since a whole Corefile may stand on one line of JSON.
        let mut cursor = Cursor {
            offset: content.len() - content.trim_start_matches('\u{feff}').len(),
            position: Position { line: 1, column: 1 },
        };
        let mut words = Vec::new();
        for (range, kind) in ranges {
            if range.start < cursor.offset || range.is_empty() {
                continue;
            }
            let start = cursor.advance(&content, range.start);
            let end = cursor.advance(&content, range.end);
            words.push(Highlight {
                kind,
                line: start.line,
                column: start.column,
                end_line: end.line,
                end_column: end.column,
            });
        }
        words
    }
}

struct Cursor {
    offset: usize,
    position: Position,
}

impl Cursor {
    /// Moves forward to `offset`, and returns the position there.
    fn advance(&mut self, content: &str, offset: usize) -> Position {
        for character in content[self.offset..offset].chars() {
            if character == '\n' {
                self.position = Position {
                    line: self.position.line + 1,
                    column: 1,
                };
            } else {
                self.position.column += 1;
            }
        }
        self.offset = offset;
        self.position
    }
}

fn kinds(passage: &Passage) -> Vec<(Range<usize>, WordKind)> {
    let comments = passage
        .tree
        .lexemes
        .iter()
        .filter(|lexeme| matches!(lexeme.kind, LexemeKind::Comment | LexemeKind::GluedComment));
    let mut kinds: Vec<_> = comments
        .map(|comment| (comment.range.clone(), WordKind::Comment))
        .collect();
    for line in passage.lines() {
        let braces = line
            .node
            .body
            .iter()
            .flat_map(|body| body.open.iter().chain(&body.close));
        kinds.extend(braces.map(|brace| (brace.clone(), WordKind::Brace)));
        let usage = match line.level {
            Level::Directives => line
                .plugin()
                .map(|spec| Usage::of_plugin(spec, passage.release)),
            _ => line.option(passage.release).map(Usage::of_option),
        };
        let fixed = usage.map(|usage| usage.fixed_words()).unwrap_or_default();
        let words = line.node.words.iter().enumerate();
        kinds.extend(words.map(|(at, word)| (word.range.clone(), kind(passage, line, at, &fixed))));
    }
    kinds
}

/// The kind of the line's word at the index `at`. `fixed` are the words that have a meaning of their own on this line.
fn kind(passage: &Passage, line: Line, at: usize, fixed: &[&str]) -> WordKind {
    let word = &line.node.words[at];
    let is_first = at == 0;
    let text = word.text.as_str();
    let is_entry = || {
        line.option(passage.release)
            .is_some_and(|option| option.name == OTHER)
    };
    match line.level {
        _ if text.contains("{$")
            || text.contains("{%")
            || passage.tree.text.hole_in(&word.range).is_some() =>
        {
            WordKind::Variable
        }
        _ if text == "{" || text == "}" => WordKind::Brace,
        _ if line.is_import() && is_first => WordKind::Keyword,
        Level::Blocks if !line.is_import() => WordKind::Key,
        Level::Directives if is_first => WordKind::Plugin,
        Level::Options(_) if is_first && !is_entry() => WordKind::Option,
        _ if passage.tree.content()[word.range.clone()].starts_with('"') => WordKind::String,
        _ if fixed.contains(&text) => WordKind::Keyword,
        _ if is_number(text) => WordKind::Number,
        _ => WordKind::Argument,
    }
}

fn is_number(word: &str) -> bool {
    let is_numeric = word.contains(|c: char| c.is_ascii_digit())
        && word
            .chars()
            .all(|c| c.is_ascii_digit() || ".:/%-".contains(c));
    is_numeric
        || coreplan_coredns::go::duration(word).is_some()
        || word
            .split('/')
            .next()
            .is_some_and(|address| address.parse::<std::net::Ipv6Addr>().is_ok())
}
