//! Finds the spaces that YAML takes for letters, such as the no-break spaces in text that is copied from a web page.

use std::ops::Range;

use coreplan_syntax::edit::line_start;

use crate::error::Error;
use crate::text::Located;

pub(crate) fn is_odd_space(letter: char) -> bool {
    !letter.is_ascii() && letter.is_whitespace() || letter == '\u{200b}'
}

fn is_margin(letter: char) -> bool {
    matches!(letter, ' ' | '-') || is_odd_space(letter)
}

/// The error for a `line`, which starts at `start`, with such a space before its key or beside the key's colon.
fn refuse(source: &Located, start: usize, line: &str) -> Option<Error> {
    let (head, rest) = line.split_once(':')?;
    let key = head.trim_matches(is_margin);
    let is_key = key
        .chars()
        .all(|character| character.is_ascii_alphanumeric() || "-_./".contains(character))
        && !key.is_empty();
    if !is_key {
        return None;
    }
    let lead = head.len() + 1 + rest.chars().next().map_or(0, char::len_utf8);
    let (at, space) = line[..lead]
        .char_indices()
        .find(|(_, character)| is_odd_space(*character))?;
    let place = source.place(start + at..start + at + space.len_utf8());
    let message = format!(
        "U+{:04X} looks like a space, but YAML takes it for a part of `{key}`",
        u32::from(space)
    );
    Some(Error::at(&place, message).with_help("type a plain space in its place"))
}

/// The error for such a space in the plain scalar at `range`, if that starts its line and so was meant as a key.
pub(super) fn in_key(source: &Located, range: Range<usize>) -> Option<Error> {
    let content = source.content();
    if !content.get(range.clone())?.contains(is_odd_space) {
        return None;
    }
    let before = content[..range.start].trim_end_matches([' ', '-']);
    let starts_line = before.is_empty() || before.ends_with(['\n', '\u{feff}']);
    if !starts_line {
        return None;
    }
    refuse(source, range.start, content[range.start..].lines().next()?)
}

/// The error for such a space that explains a syntax error at `at`. It may be on that line or the one above.
pub(super) fn near(source: &Located, at: usize) -> Option<Error> {
    let content = source.content();
    let own = line_start(content, at);
    let above = line_start(content, content.floor_char_boundary(own.saturating_sub(1)));
    [above, own]
        .into_iter()
        .find_map(|start| refuse(source, start, content[start..].lines().next()?))
}
