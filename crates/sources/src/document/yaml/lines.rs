//! A YAML template as lines, which can be told apart before the text is valid YAML.

use std::ops::Range;

use crate::tags::{self, Role, Tag};

/// This character stands for each byte of a tag, so that a tag's own line breaks, colons and quotes are not seen.
const MASK: char = '\u{1}';

pub(super) struct Template {
    pub masked: String,
    pub tags: Vec<Tag>,
    /// For a tag that opens or divides a region, the one that closes it.
    pub closers: Vec<Option<usize>>,
}

pub(super) struct Line<'a> {
    /// Where its indentation starts.
    pub start: usize,
    pub indent: usize,
    /// Its text, with the tags masked and without the space around it.
    pub text: &'a str,
    /// The indices of its tags in [`Template::tags`].
    pub tags: Range<usize>,
}

impl Template {
    pub fn new(content: &str) -> Self {
        // The other forms are plain YAML as they stand, and `[NET_ADMIN]` is a list.
        let is_foreign = |tag: &Tag| {
            tag.role != Role::Word && content[tag.range.start..].starts_with(['{', '%', '$', '<'])
        };
        let tags = join_within_lines(content, tags::find(content).into_iter().filter(is_foreign));
        // The mask's character may stand in the text too, where it must not pass for a tag.
        let content = content.replace(MASK, "\u{2}");
        let mut masked = String::with_capacity(content.len());
        let mut closers = vec![None; tags.len()];
        let mut open = Vec::<Vec<usize>>::new();
        for (at, tag) in tags.iter().enumerate() {
            masked.push_str(&content[masked.len()..tag.range.start]);
            masked.extend(tag.range.clone().map(|_| MASK));
            match (tag.role, open.last_mut()) {
                (Role::Else, Some(parts)) => parts.push(at),
                (Role::Open | Role::Else, _) => open.push(vec![at]),
                (Role::Close, _) => {
                    for part in open.pop().unwrap_or_default() {
                        closers[part] = Some(at);
                    }
                }
                _ => {}
            }
        }
        masked.push_str(&content[masked.len()..]);
        Self {
            masked,
            tags,
            closers,
        }
    }

    /// The lines that are not blank.
    pub fn lines(&self) -> Vec<Line<'_>> {
        let body = self.masked.trim_start_matches('\u{feff}');
        let mut next = self.masked.len() - body.len();
        let mut lines = Vec::new();
        let tags_before = |offset| self.tags.partition_point(|tag| tag.range.start < offset);
        for line in body.split_inclusive('\n') {
            let start = next;
            next += line.len();
            let text = line.trim_ascii();
            let indent = line.len() - line.trim_ascii_start().len();
            if !text.is_empty() {
                lines.push(Line {
                    start,
                    indent,
                    text,
                    tags: tags_before(start)..tags_before(next),
                });
            }
        }
        lines
    }
}

/// Makes one value of each region that opens and closes on one line.
fn join_within_lines(content: &str, tags: impl Iterator<Item = Tag>) -> Vec<Tag> {
    let mut joined = Vec::<Tag>::new();
    let mut open = Vec::new();
    for mut tag in tags {
        if joined
            .last()
            .is_some_and(|last| content[last.range.end..tag.range.start].contains('\n'))
        {
            open.clear();
        }
        if tag.role == Role::Open {
            open.push(joined.len());
        } else if tag.role == Role::Close
            && let Some(first) = open.pop()
        {
            tag = Tag {
                range: joined[first].range.start..tag.range.end,
                role: Role::Value,
            };
            joined.truncate(first);
        }
        joined.push(tag);
    }
    joined
}

impl Line<'_> {
    pub fn indentation(&self) -> Range<usize> {
        self.start..self.start + self.indent
    }

    pub fn end(&self) -> usize {
        self.start + self.indent + self.text.len()
    }

    pub fn starts_with_tag(&self) -> bool {
        self.text.starts_with(MASK)
    }

    /// Whether it holds tags and nothing else.
    pub fn is_bare(&self) -> bool {
        self.starts_with_tag() && self.code().trim_matches([MASK, ' ', '\t']).is_empty()
    }

    /// Whether it holds some YAML.
    pub fn is_real(&self) -> bool {
        !self.is_bare() && !self.text.starts_with('#')
    }

    /// Its text without its comment.
    fn code(&self) -> &str {
        self.text.split(" #").next().unwrap_or_default().trim_end()
    }

    /// What follows the dashes of lists.
    fn entry(&self) -> &str {
        let mut entry = self.code();
        while let Some(rest) = entry.strip_prefix("- ") {
            entry = rest.trim_start();
        }
        entry
    }

    /// What follows its key or dash, with its offset. It is empty if the value stands below.
    pub fn value(&self) -> Option<(usize, &str)> {
        let entry = self.entry();
        let value = match entry.split_once(": ") {
            Some((_, value)) => value.trim_start(),
            None if entry.ends_with(':') => "",
            None if entry.len() < self.code().len() => entry,
            None => return None,
        };
        Some((
            self.start + self.indent + self.code().len() - value.len(),
            value,
        ))
    }

    /// The column that its value's lines must be indented beyond.
    pub fn column(&self) -> usize {
        let dashes = self.code().len() - self.entry().len();
        let has_key = self
            .value()
            .is_none_or(|(_, value)| value.len() < self.entry().len());
        self.indent
            + if has_key {
                dashes
            } else {
                dashes.saturating_sub(2)
            }
    }

    /// If its value starts with `|` or `>`, what follows that header.
    pub fn after_block_header(&self) -> Option<&str> {
        let value = self.value().map_or(self.code(), |(_, value)| value);
        let mut words = value
            .split(' ')
            .skip_while(|word| word.starts_with(['&', '!']));
        let header = words.next()?.strip_prefix(['|', '>'])?;
        let rest = header.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '+');
        Some(if rest.is_empty() {
            words.find(|word| !word.is_empty()).unwrap_or_default()
        } else {
            rest
        })
    }
}
