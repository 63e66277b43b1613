//! Changes to a file's text that leave every other byte alone.
//!
//! New text is given as plain lines, indented with one tab a level. It takes the file's own indentation and line ends.

use std::ops::Range;

use crate::{Node, Tree};

/// Each edit asks for the file's style, so only its start is searched.
const NODES_FOR_STYLE: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn new(range: Range<usize>, text: impl Into<String>) -> Self {
        Self {
            range,
            text: text.into(),
        }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::new(at..at, text)
    }

    pub fn delete(range: Range<usize>) -> Self {
        Self::new(range, "")
    }
}

/// The edited text, or `None` if two edits overlap. Insertions at one place keep their order.
pub fn apply(content: &str, edits: &[Edit]) -> Option<String> {
    let mut ordered: Vec<&Edit> = edits.iter().collect();
    ordered.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let mut edited = String::with_capacity(content.len());
    let mut copied = 0;
    for edit in ordered {
        edited.push_str(content.get(copied..edit.range.start)?);
        edited.push_str(&edit.text);
        copied = edit.range.end;
    }
    Some(edited + content.get(copied..)?)
}

pub fn line_ending(content: &str) -> &'static str {
    if content
        .find('\n')
        .is_some_and(|at| content[..at].ends_with('\r'))
    {
        "\r\n"
    } else {
        "\n"
    }
}

/// The start of the line that holds `offset`, after any byte-order mark.
pub fn line_start(content: &str, offset: usize) -> usize {
    let first = content.len() - content.trim_start_matches('\u{feff}').len();
    content[..offset]
        .rfind('\n')
        .map_or(first.min(offset), |at| at + 1)
}

/// The end of the line that holds `offset`, before its line ending.
pub fn line_end(content: &str, offset: usize) -> usize {
    let rest = &content[offset..];
    offset
        + rest
            .find('\n')
            .map_or(rest.len(), |at| rest[..at].trim_end_matches('\r').len())
}

/// The white space at the start of the line that holds `offset`.
pub fn indentation(content: &str, offset: usize) -> &str {
    let line = &content[line_start(content, offset)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

impl Tree {
    /// What this file adds for each level of nesting.
    pub fn indent_step(&self) -> &str {
        let step = |node: &Node| {
            let inner = indentation(self.content(), node.children().first()?.range.start);
            inner
                .strip_prefix(indentation(self.content(), node.range.start))
                .filter(|step| !step.is_empty())
        };
        self.nodes
            .iter()
            .take(NODES_FOR_STYLE)
            .find_map(step)
            .unwrap_or("    ")
    }

    /// `lines` in this file's style, each preceded by a line ending and `indent`.
    fn lay_out(&self, lines: &str, indent: &str) -> String {
        let ending = line_ending(self.content());
        let step = self.indent_step();
        let lay_out = |line: &str| match line.trim_start_matches('\t') {
            "" => ending.to_string(),
            words => format!(
                "{ending}{indent}{}{words}",
                step.repeat(line.len() - words.len())
            ),
        };
        lines.lines().map(lay_out).collect()
    }

    /// Where a new line can follow `offset`: past a comment, but ahead of any other word on the line.
    fn end_after(&self, offset: usize) -> (usize, bool) {
        let end = line_end(self.content(), offset);
        let rest = self.content()[offset..end].trim_start();
        if rest.is_empty() || rest.starts_with('#') {
            (end, true)
        } else {
            (offset, false)
        }
    }

    fn lines_after(&self, offset: usize, lines: &str, indent: &str) -> Edit {
        let (at, ends_line) = self.end_after(offset);
        let rest = if ends_line {
            ""
        } else {
            line_ending(self.content())
        };
        let rest_indent = if ends_line {
            ""
        } else {
            indentation(self.content(), offset)
        };
        Edit::insert(at, self.lay_out(lines, indent) + rest + rest_indent)
    }

    /// The indentation for a neighbour of `node`, which is one step deeper if `node` follows a `{` on its line.
    fn indent_beside(&self, node: &Node) -> String {
        let content = self.content();
        let start = node.range.start;
        let follows_brace = content[..start]
            .trim_end_matches([' ', '\t'])
            .ends_with('{');
        format!(
            "{}{}",
            indentation(content, start),
            if follows_brace {
                self.indent_step()
            } else {
                ""
            }
        )
    }

    pub fn insert_after(&self, node: &Node, lines: &str) -> Edit {
        self.lines_after(node.range.end, lines, &self.indent_beside(node))
    }

    /// Inserts above `node`, and above the comment lines that introduce it.
    pub fn insert_before(&self, node: &Node, lines: &str) -> Edit {
        let content = self.content();
        let ending = line_ending(self.content());
        let indent = self.indent_beside(node);
        let laid_out = self.lay_out(lines, &indent) + ending;
        let mut at = line_start(content, node.range.start);
        let ahead = content[at..node.range.start].trim();
        if !ahead.is_empty() {
            let laid_out = if ahead.ends_with('{') {
                laid_out.trim_start()
            } else {
                &laid_out
            };
            return Edit::insert(node.range.start, format!("{laid_out}{indent}"));
        }
        while content[..at].ends_with('\n')
            && let above = line_start(content, at - 1)
            && content[above..at].trim_start().starts_with('#')
        {
            at = above;
        }
        Edit::insert(at, &laid_out[ending.len()..])
    }

    /// Adds lines at the end of `node`'s body, giving it one if need be.
    pub fn append_inside(&self, node: &Node, lines: &str) -> Vec<Edit> {
        let outer = indentation(self.content(), node.range.start);
        let inner = format!("{outer}{}", self.indent_step());
        match (&node.body, node.children().last()) {
            (_, Some(last)) => vec![self.insert_after(last, lines)],
            (Some(body), None) => {
                vec![self.lines_after(body.open.as_ref().unwrap_or(&node.range).end, lines, &inner)]
            }
            (None, None) => {
                let mut body = self.lines_after(node.range.end, lines, &inner);
                body.text.push_str(&self.lay_out("}", outer));
                vec![Edit::insert(node.range.end, " {"), body]
            }
        }
    }

    /// Adds lines at the end of the file, which keeps its final line ending or its lack of one.
    pub fn append(&self, lines: &str) -> Edit {
        let content = self.content();
        let ending = line_ending(self.content());
        let indent = self
            .nodes
            .first()
            .map_or("", |first| indentation(content, first.range.start));
        let laid_out = self.lay_out(lines, indent);
        if line_start(content, content.len()) == content.len() {
            Edit::insert(
                content.len(),
                format!("{}{ending}", &laid_out[ending.len()..]),
            )
        } else {
            Edit::insert(content.len(), laid_out)
        }
    }

    /// Adds words at the end of `node`'s own line, ahead of any `{`.
    pub fn append_words(&self, node: &Node, words: &str) -> Edit {
        Edit::insert(
            node.words
                .last()
                .map_or(node.range.start, |last| last.range.end),
            format!(" {words}"),
        )
    }

    pub fn replace(&self, node: &Node, lines: &str) -> Edit {
        let laid_out = self.lay_out(lines, indentation(self.content(), node.range.start));
        Edit::new(node.range.clone(), laid_out.trim_start())
    }

    /// Removes `node`, with its lines and their trailing comment if it has them to itself.
    pub fn remove(&self, node: &Node) -> Edit {
        let content = self.content();
        let start = line_start(content, node.range.start);
        let (end, ends_line) = self.end_after(node.range.end);
        if !ends_line || !content[start..node.range.start].trim().is_empty() {
            return Edit::delete(node.range.clone());
        }
        match content[end..].find('\n') {
            Some(newline) => Edit::delete(start..end + newline + 1),
            None if content[..start].ends_with('\n') => {
                Edit::delete(line_end(content, line_start(content, start - 1))..end)
            }
            None => Edit::delete(start..end),
        }
    }
}
