//! A line of an overlay, and its text.

use coreplan_sources::{Located, Place};
use coreplan_syntax::Node;
use coreplan_syntax::edit::{line_end, line_start};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Merge,
    /// `=`
    Replace,
    /// `-`
    Remove,
}

/// A block, directive or option, apart from the layout of its file.
#[derive(Clone, Debug)]
pub(super) struct Line {
    pub mark: Mark,
    /// Without the mark or quotes.
    pub words: Vec<String>,
    /// The same words as they were written.
    pub written: Vec<String>,
    pub comments_above: Vec<String>,
    comment: Option<String>,
    /// `None` if it has no braces.
    pub body: Option<Vec<Line>>,
    pub place: Place,
}

impl Line {
    /// A line of a base, in which a word that starts with `-` or `=` is only a word.
    pub fn of_base(node: &Node, text: &Located) -> Self {
        let content = text.content();
        let open = node.body.as_ref().and_then(|body| body.open.clone());
        let head = node.range.start
            ..node
                .words
                .last()
                .map_or(node.range.start, |last| last.range.end);
        let end = open.as_ref().map_or(head.end, |open| open.end);
        let rest = content[end..line_end(content, end)].trim_end();
        let above = comments_above(content, node.range.start);
        Self {
            mark: Mark::Merge,
            words: node.words.iter().map(|word| word.text.clone()).collect(),
            written: node
                .words
                .iter()
                .map(|word| content[word.range.clone()].into())
                .collect(),
            comments_above: above
                .into_iter()
                .map(|(_, comment)| comment.into())
                .collect(),
            comment: if rest.trim_start().starts_with('#') {
                Some(rest.into())
            } else {
                None
            },
            body: open.map(|_| {
                node.children()
                    .iter()
                    .map(|child| Self::of_base(child, text))
                    .collect()
            }),
            place: text.place(head),
        }
    }

    /// A line of an overlay, which may start with a mark at any depth.
    pub fn of_overlay(node: &Node, text: &Located) -> Self {
        let mut line = Self::of_base(node, text);
        line.read_marks();
        line
    }

    fn read_marks(&mut self) {
        for child in self.body.iter_mut().flatten() {
            child.read_marks();
        }
        self.mark = match self.written.first().and_then(|first| first.chars().next()) {
            Some('=') => Mark::Replace,
            Some('-') => Mark::Remove,
            _ => return,
        };
        for words in [&mut self.words, &mut self.written] {
            words[0].remove(0);
            if words[0].is_empty() && words.len() > 1 {
                words.remove(0);
            }
        }
    }

    /// The chart's values have no place for a comment outside a plugin's braces.
    pub fn drop_comments(&mut self) {
        self.comments_above.clear();
        self.comment = None;
    }

    /// Makes a server block fit for the chart's values, which need each server's port.
    pub fn fit_chart_as_block(&mut self) {
        self.drop_comments();
        for directive in self.body.iter_mut().flatten() {
            directive.drop_comments();
        }
        if self.body.is_some() && !self.words.iter().any(|key| key.contains([':', '('])) {
            for keys in [&mut self.words, &mut self.written] {
                if let Some(last) = keys.last_mut() {
                    last.push_str(":53");
                }
            }
        }
    }

    pub fn name(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    pub fn arguments(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn children(&self) -> &[Line] {
        self.body.as_deref().unwrap_or_default()
    }

    /// The children that add something.
    pub fn kept(&self) -> impl Iterator<Item = &Line> {
        self.children()
            .iter()
            .filter(|child| child.mark != Mark::Remove)
    }

    /// Whether `node` has the same words, at every level.
    pub fn stands_as(&self, node: &Node) -> bool {
        let same_children = || {
            self.kept()
                .zip(node.children())
                .all(|(line, child)| line.stands_as(child))
        };
        node.words.iter().map(|word| &word.text).eq(&self.words)
            && self.kept().count() == node.children().len()
            && same_children()
    }

    /// Its text, indented with tabs, from its first word on.
    pub fn text(&self) -> String {
        let words = self.written.join(" ");
        let comment = self.comment.as_deref().unwrap_or_default();
        if self.body.is_none() || self.kept().count() == 0 && !self.children().is_empty() {
            return words + comment;
        }
        let inner: String = lay_out(self.kept())
            .lines()
            .map(|line| format!("\t{line}\n"))
            .collect();
        format!("{words} {{{comment}\n{inner}}}")
    }

    /// Its text for the place of a line whose comment stays.
    pub fn bare_text(&self) -> String {
        let mut line = self.clone();
        if line.body.is_none() {
            line.comment = None;
        }
        line.text()
    }
}

/// The lines' texts, each below its comments.
pub(super) fn lay_out<'a>(lines: impl IntoIterator<Item = &'a Line>) -> String {
    let parts = lines
        .into_iter()
        .flat_map(|line| line.comments_above.iter().cloned().chain([line.text()]));
    parts.map(|part| part + "\n").collect()
}

/// The comment lines that stand directly above the line which starts with the word at `offset`, each with its start.
pub(super) fn comments_above(content: &str, offset: usize) -> Vec<(usize, &str)> {
    let mut at = line_start(content, offset);
    let mut comments = Vec::new();
    if !content[at..offset].trim().is_empty() {
        return comments;
    }
    while content[..at].ends_with('\n')
        && let above = line_start(content, at - 1)
        && content[above..at].trim_start().starts_with('#')
    {
        comments.push((above, content[above..at].trim()));
        at = above;
    }
    comments.reverse();
    comments
}
