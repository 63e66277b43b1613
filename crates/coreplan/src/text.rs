//! What the text of every report shares: colours, and escapes that keep the user's text harmless.

use std::borrow::Cow;
use std::fmt::Display;

use anstyle::{AnsiColor, Style};

/// Whether text holds ANSI colour codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Color {
    /// The text is plain.
    Off,
    /// The text has colour codes.
    On,
}

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();

impl Color {
    /// `text` made printable, in `style`.
    pub(crate) fn paint(self, style: Style, text: impl Display) -> String {
        let text = text.to_string();
        if self == Self::On {
            format!("{style}{}{style:#}", printable(&text))
        } else {
            printable(&text).into()
        }
    }
}

/// `text` with all that could steer a terminal or a CI runner, line breaks included, written as an escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return no_command(text);
    }
    let escaped: String = text
        .chars()
        .map(|c| {
            if steers(c) {
                c.escape_default().collect()
            } else {
                c.to_string()
            }
        })
        .collect();
    no_command(&escaped).into_owned().into()
}

/// Whether a character could move the cursor or reverse the direction of text.
pub(crate) fn steers(c: char) -> bool {
    c.is_control() && c != '\t' || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// GitHub's runner obeys a line that starts with `::name::` or holds `##[name]`, and Azure's one with `##vso[name]`.
pub(crate) fn no_command(line: &str) -> Cow<'_, str> {
    let rest = line.trim_start().strip_prefix("::").unwrap_or_default();
    let is_command = rest.starts_with(|c: char| c.is_ascii_alphabetic()) && rest.contains("::");
    if !is_command && !line.contains("##") {
        return line.into();
    }
    line.replacen("::", r"\::", is_command.into())
        .replace("##[", r"##\[")
        .replace("##vso[", r"##vso\[")
        .into()
}

/// A number with its noun, such as "1 error" or "2 errors".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// One word of a command that users will paste into a shell.
pub(crate) fn shell_word(word: &str) -> Cow<'_, str> {
    let is_plain = !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "-_./:@=,+".contains(c));
    if is_plain {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''")).into()
    }
}

/// Each row's cells, padded to the width of their column. The last cell is left as it is.
pub(crate) fn align<const N: usize>(rows: &[[String; N]]) -> Vec<String> {
    let widths: [usize; N] = std::array::from_fn(|at| {
        rows.iter()
            .map(|row| row[at].chars().count())
            .max()
            .unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        row.iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}  "))
            .collect::<String>()
    };
    rows.iter().map(|row| line(row).trim_end().into()).collect()
}

/// The first `most` names, as in "a, b and 8 more".
pub(crate) fn some_of(names: &[String], most: usize) -> String {
    listed(names, most, names.len())
}

/// The same, where `names` are only some of `total`.
pub(crate) fn listed(names: &[String], most: usize, total: usize) -> String {
    let shown = &names[..names.len().min(most)];
    let mut text = shown.join(", ");
    if total > shown.len() {
        text += &format!(" and {} more", total - shown.len());
    }
    text
}
