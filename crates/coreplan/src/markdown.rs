//! Puts users' text into Markdown, so that it stays text.

use crate::text::printable;

const MAX_CHARACTERS: usize = 200;

pub fn short(text: &str) -> String {
    let text = printable(text);
    if text.chars().count() > MAX_CHARACTERS {
        text.chars().take(MAX_CHARACTERS).chain(['…']).collect()
    } else {
        text.into()
    }
}

/// Users' text goes in code spans, where it can make no link, mention or markup.
pub fn code(text: &str) -> String {
    let text = short(text).replace('`', "");
    if text.trim().is_empty() {
        String::new()
    } else {
        format!("`{text}`")
    }
}

/// In a table, a bar ends the cell even inside a code span, unless a backslash stands right before it.
pub fn cell(text: &str) -> String {
    code(&text.replace("\\|", "\\ |")).replace('|', "\\|")
}

/// An indented block, which nothing in it can end.
pub fn folded(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let lines: String = lines
        .into_iter()
        .map(|line| format!("    {}", short(&line)).trim_end().to_string() + "\n")
        .collect();
    format!("\n<details><summary>{title}</summary>\n\n{lines}\n</details>\n")
}
