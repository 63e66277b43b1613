//! Adds, changes and removes parts of the values in the style that they have: block YAML, flow YAML, JSON or HCL.

use std::ops::Range;

use coreplan_syntax::edit::{self, Edit, indentation, line_end, line_ending, line_start};

use crate::document::yaml::Style;
use crate::document::{Node, Value};
use crate::hcl;
use crate::text::Lowered;

/// A value that is to be written.
#[derive(Clone)]
pub(super) enum Data {
    True,
    Text(String),
    List(Vec<Data>),
    Map(Vec<(String, Data)>),
    Moved(Box<Moved>),
}

/// An item of a block list that moves elsewhere as the user wrote it.
#[derive(Clone)]
pub(super) struct Moved {
    comments_above: Vec<String>,
    /// The text after its dash, with its further lines at the margin.
    text: String,
    /// The same value, for a list in brackets.
    plain: Data,
}

/// What becomes of an item of a list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Stays,
    Goes,
    /// It is written elsewhere, and the comments above it go with it.
    Moves,
}

pub(super) struct Writer<'a> {
    pub edits: Lowered,
    /// The interpolations that the values hold.
    tags: Vec<&'a str>,
}

impl Node {
    /// The edits that give a key of this map a text, in the map's own style.
    pub fn set_text(&self, key: &str, text: &str) -> Result<Lowered, String> {
        let mut writer = Writer::new(Vec::new());
        writer.set(self, key, text)?;
        Ok(writer.edits)
    }
}

const NO_PLACE: &str = "the values do not spell out this part, so there is nowhere to write it";

/// Whether a map is written in braces.
fn is_inline(map: &Node) -> Result<bool, String> {
    let written = &map.source.content()[map.range.clone()];
    let holds_keys = map
        .entries()
        .last()
        .is_some_and(|(key, _)| key.source == map.source && map.range.contains(&key.range.start));
    let is_inline = written.starts_with('{');
    if holds_keys && (is_inline || !hcl::is_hcl(map)) {
        Ok(is_inline)
    } else {
        Err(NO_PLACE.into())
    }
}

fn column(raw: &str, offset: usize) -> usize {
    offset - line_start(raw, offset)
}

/// The end of the last line of the block entry or item that starts at `start`.
fn block_end(raw: &str, start: usize) -> usize {
    let width = column(raw, start);
    let mut end = line_end(raw, start);
    let is_entry = !raw[start..].starts_with('-');
    let mut at = end;
    while let Some(next) = raw[at..].find('\n').map(|found| at + found + 1) {
        at = line_end(raw, next);
        let depth = indentation(raw, next).len();
        let text = raw[next..at].trim();
        if depth > width && !text.is_empty() || is_entry && depth == width && text.starts_with("- ")
        {
            end = at;
        } else if !text.is_empty() && !text.starts_with('#') {
            break;
        }
    }
    end
}

/// The dash ahead of an item of a block list.
fn dash_of(item: &Node) -> Option<usize> {
    let lead = item.source.content()[..item.range.start].trim_end();
    if hcl::is_hcl(item) {
        return None;
    }
    lead.strip_suffix('-').map(str::len)
}

/// The start of the comment lines that stand directly above the line of `offset`, and are indented no deeper.
fn comments_start(raw: &str, offset: usize) -> usize {
    let mut start = line_start(raw, offset);
    while start > 0
        && let above = line_start(raw, start - 1)
        && raw[above..start].trim_start().starts_with(['#', '/'])
        && indentation(raw, above).len() <= column(raw, offset)
    {
        start = above;
    }
    start
}

/// The end of the line above the one that starts at `start`.
fn end_of_line_above(raw: &str, start: usize) -> usize {
    line_end(raw, line_start(raw, start.saturating_sub(1)))
}

/// What stands between two members of the inline collection in which one starts at `start`.
fn gap(raw: &str, start: usize) -> String {
    let indent = indentation(raw, start);
    if indent.len() == column(raw, start) {
        format!("{}{indent}", line_ending(raw))
    } else {
        " ".into()
    }
}

/// The bytes of an inline member with the comma and the space after it.
fn with_separator_after(raw: &str, member: Range<usize>) -> Range<usize> {
    let after = raw[member.end..].trim_start();
    member.start..raw.len() - after.strip_prefix(',').unwrap_or(after).trim_start().len()
}

/// The bytes of an inline member that no remaining one follows, with the comma and the space before it.
fn with_separator_before(raw: &str, member: Range<usize>) -> Range<usize> {
    let before = raw[..member.start].trim_end();
    match before.strip_suffix(',') {
        Some(before) => before.len()..member.end,
        None if raw[member.end..].trim_start().starts_with(',') => {
            with_separator_after(raw, member)
        }
        None => before.len()..member.end,
    }
}

impl<'a> Writer<'a> {
    pub fn new(tags: Vec<&'a str>) -> Self {
        Self {
            edits: Vec::new(),
            tags,
        }
    }

    fn write(&mut self, at: &Node, range: Range<usize>, text: &str) {
        let text = text
            .replace("\r\n", "\n")
            .replace('\n', line_ending(at.source.content()));
        self.edits.push((at.source.clone(), Edit::new(range, text)));
    }

    /// Gives a key this text, or removes the key if the text is empty.
    pub fn set(&mut self, map: &Node, name: &str, text: &str) -> Result<(), String> {
        let Some((key, value)) = map.entry(name) else {
            return self.add_entry(map, name, Data::Text(text.into()));
        };
        let raw = map.source.content();
        let is_inline = is_inline(map)?;
        let is_first = raw[line_start(raw, key.range.start)..key.range.start].contains('-');
        let end = if is_inline {
            value.range.end
        } else {
            block_end(raw, key.range.start)
        };
        let keeps_style = match &value.value {
            Value::Scalar(_, Style::Plain | Style::SingleQuoted) => {
                !hcl::is_hcl(value) && !text.contains('\n')
            }
            Value::Scalar(..) | Value::Text(_) => true,
            _ => false,
        };
        if keeps_style
            && !text.is_empty()
            && let Some(old) = value.located()
        {
            let edit = Edit::new(0..old.content().trim_end().len(), text);
            // A YAML scalar may end where a later edit starts, so it is spelt now, to keep its turn.
            match (&value.value, old.codec()) {
                (Value::Scalar(..), Some(codec)) => self.edits.extend(codec.lower(&old, &[edit])?),
                _ => self.edits.push((old.clone(), edit)),
            }
        } else if !text.is_empty() || is_first && !is_inline {
            let data = Data::Text(text.into());
            let entry = if is_inline {
                self.inline_entry(map, name, &data)
            } else {
                self.block_entry(name, &data, column(raw, key.range.start))
            };
            self.write(map, key.range.start..end, &entry);
        } else if is_inline {
            let is_last = map
                .entries()
                .last()
                .is_some_and(|(last, _)| last.range == key.range);
            let member = key.range.start..end;
            let gone = if is_last {
                with_separator_before(raw, member)
            } else {
                with_separator_after(raw, member)
            };
            self.write(map, gone, "");
        } else {
            self.write(
                map,
                line_end(raw, line_start(raw, line_start(raw, key.range.start) - 1))..end,
                "",
            );
        }
        Ok(())
    }

    pub fn add_entry(&mut self, map: &Node, name: &str, data: Data) -> Result<(), String> {
        let raw = map.source.content();
        let is_inline = is_inline(map)?;
        let last = map.entries().last().ok_or(NO_PLACE)?.0.range.start;
        if !is_inline {
            let entry = self.block_entry(name, &data, column(raw, last));
            let end = block_end(raw, last);
            self.write(
                map,
                end..end,
                &format!("\n{}{entry}", " ".repeat(column(raw, last))),
            );
            return Ok(());
        }
        let entry = self.inline_entry(map, name, &data);
        let inside = raw[..map.range.end - 1].trim_end();
        let gap = gap(raw, last);
        let comma = if inside.ends_with(',') || hcl::is_hcl(map) && gap != " " {
            ""
        } else {
            ","
        };
        self.write(
            map,
            inside.len()..inside.len(),
            &format!("{comma}{gap}{entry}"),
        );
        Ok(())
    }

    /// `item` as this writer's edits leave it, for another place in the values. `plain` is its new value.
    pub fn into_moved(self, item: &Node, plain: Data) -> Result<Data, String> {
        let raw = item.source.content();
        let Some(dash) = dash_of(item) else {
            let around = &raw[comments_start(raw, item.range.start)..line_end(raw, item.range.end)];
            if around.contains('#') || around.contains("// ") {
                return Err(
                    "this plugin has to move, and its comments cannot go with it in brackets"
                        .into(),
                );
            }
            return Ok(plain);
        };
        let whole = item.range.start..block_end(raw, dash);
        let mut edits = Vec::new();
        for (text, edit) in self.edits {
            if text != item.source || edit.range.start < whole.start || edit.range.end > whole.end {
                return Err(NO_PLACE.into());
            }
            edits.push(Edit::new(
                edit.range.start - whole.start..edit.range.end - whole.start,
                edit.text,
            ));
        }
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let edited = edit::apply(&raw[whole.clone()], &edits).ok_or("two edits overlap")?;
        let margin = " ".repeat(column(raw, whole.start));
        let lines: Vec<&str> = edited
            .lines()
            .map(|line| line.strip_prefix(&margin).unwrap_or(line.trim_start()))
            .collect();
        let comments = raw[comments_start(raw, dash)..line_start(raw, dash)].lines();
        let comments_above = comments.map(|line| line.trim().into()).collect();
        Ok(Data::Moved(Box::new(Moved {
            comments_above,
            text: lines.join("\n"),
            plain,
        })))
    }

    /// Removes the items that do not stay, and puts `added[n]` ahead of item `n`.
    pub fn rearrange(
        &mut self,
        items: &[&Node],
        fates: &[Fate],
        added: &[Vec<Data>],
    ) -> Result<(), String> {
        let last_kept = fates
            .iter()
            .rposition(|fate| *fate == Fate::Stays)
            .ok_or("one item must stay, to show where the others go")?;
        for (at, item) in items.iter().enumerate() {
            // What is added follows an item that stays, unless it comes first.
            let before = if at == 0 { &added[0][..] } else { &[] };
            let stays = fates[at] == Fate::Stays;
            if stays && before.is_empty() && added[at + 1].is_empty() {
                continue;
            }
            let raw = item.source.content();
            let range = item.range.clone();
            let is_inline = is_inline(item)?;
            if let Some(dash) = dash_of(item) {
                let end = block_end(raw, dash);
                let above_comments = end_of_line_above(raw, comments_start(raw, dash));
                let gone = match fates[at] {
                    Fate::Stays => above_comments..above_comments,
                    Fate::Goes => end_of_line_above(raw, line_start(raw, dash))..end,
                    Fate::Moves => above_comments..end,
                };
                self.write(item, gone, &self.items(before, column(raw, dash)));
                self.write(
                    item,
                    end..end,
                    &self.items(&added[at + 1], column(raw, dash)),
                );
            } else if is_inline {
                let gap = gap(raw, range.start);
                let before: String = before
                    .iter()
                    .map(|data| format!("{},{gap}", self.inline(item, data)))
                    .collect();
                let after: String = added[at + 1]
                    .iter()
                    .map(|data| format!(",{gap}{}", self.inline(item, data)))
                    .collect();
                let gone = if stays {
                    range.start..range.start
                } else if at > last_kept {
                    with_separator_before(raw, range.clone())
                } else {
                    with_separator_after(raw, range.clone())
                };
                self.write(item, gone, &before);
                self.write(item, range.end..range.end, &after);
            } else {
                return Err(NO_PLACE.into());
            }
        }
        self.edits
            .retain(|(_, edit)| !edit.range.is_empty() || !edit.text.is_empty());
        Ok(())
    }

    /// An entry of a block map whose keys stand at `column`.
    fn block_entry(&self, name: &str, data: &Data, column: usize) -> String {
        format!("{name}:{}", self.block(data, column + 2))
    }

    /// An entry in braces, in the language of the map `like`.
    fn inline_entry(&self, like: &Node, name: &str, data: &Data) -> String {
        let value = self.inline(like, data);
        let first_key = like
            .entries()
            .first()
            .map(|(key, _)| &like.source.content()[key.range.start..]);
        if hcl::is_hcl(like) {
            format!("{name} = {value}")
        } else if first_key.is_some_and(|key| key.starts_with('"')) {
            format!("\"{name}\": {value}")
        } else {
            format!("{name}: {value}")
        }
    }

    fn inline(&self, like: &Node, data: &Data) -> String {
        match data {
            Data::True => "true".into(),
            Data::Moved(moved) => self.inline(like, &moved.plain),
            Data::Text(text) if is_number(text) => text.clone(),
            Data::Text(text) if hcl::is_hcl(like) => hcl::quoted(text, &self.tags),
            Data::Text(text) => serde_json::Value::from(text.as_str()).to_string(),
            Data::List(items) => {
                format!(
                    "[{}]",
                    items
                        .iter()
                        .map(|item| self.inline(like, item))
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            Data::Map(entries) => {
                let entries: Vec<String> = entries
                    .iter()
                    .map(|(name, value)| self.inline_entry(like, name, value))
                    .collect();
                format!("{{ {} }}", entries.join(", "))
            }
        }
    }

    /// The lines of a block list whose dashes stand at `column`, each after a line break.
    fn items(&self, items: &[Data], column: usize) -> String {
        let indent = " ".repeat(column);
        let mut out = String::new();
        for item in items {
            if let Data::Moved(moved) = item {
                for comment in &moved.comments_above {
                    out += &format!("\n{indent}{comment}");
                }
            }
            out += &format!("\n{indent}- {}", self.block(item, column + 2).trim_start());
        }
        out
    }

    /// What follows a key's colon, with its own lines at `column`.
    fn block(&self, data: &Data, column: usize) -> String {
        let line = |text: &str| {
            format!(
                "\n{}{text}",
                " ".repeat(if text.is_empty() { 0 } else { column })
            )
        };
        match data {
            Data::True => " true".into(),
            Data::Text(text) if text.contains('\n') => {
                format!(
                    " |-{}",
                    text.trim_start().lines().map(line).collect::<String>()
                )
            }
            Data::Text(text) if is_number(text) || is_plain(text) => format!(" {text}"),
            Data::Text(text) => format!(" {}", serde_json::Value::from(text.as_str())),
            Data::List(items) if items.is_empty() => " []".into(),
            Data::List(items) => self.items(items, column),
            Data::Moved(moved) => moved.text.lines().map(line).collect(),
            Data::Map(entries) => entries
                .iter()
                .map(|(name, value)| line(&format!("{name}:{}", self.block(value, column + 2))))
                .collect(),
        }
    }
}

/// Helm prints larger numbers with an exponent, and leaves zero out.
fn is_number(text: &str) -> bool {
    text.len() < 7
        && text.starts_with(|c| ('1'..='9').contains(&c))
        && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether YAML reads it back as the same string without quotes.
fn is_plain(text: &str) -> bool {
    let is_other_type = [
        "y", "n", "yes", "no", "on", "off", "true", "false", "null", ".inf", ".nan",
    ]
    .contains(&&*text.to_lowercase());
    let starts_well = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/' || c == '.')
        && text.parse::<f64>().is_err();
    starts_well
        && !is_other_type
        && !text.contains(": ")
        && !text.contains(['#', '\t'])
        && !text.ends_with(':')
}
