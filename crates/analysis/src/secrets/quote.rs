//! Leaves out of a quotation whatever stands around the text that it is about.

use std::ops::Range;

const ELLIPSIS: &str = "…";

/// A part of a file as a report may show it. It has the same lines as the original.
pub struct Quotation {
    /// The text, with asterisks for secrets and `…` for what is left out.
    pub text: String,
    /// The ranges of the file that are left out, in order.
    omitted: Vec<Range<usize>>,
    start: usize,
}

impl Quotation {
    /// Quotes `text`, which starts at the offset `start` of its file. Outside the sorted ranges that are `shown`,
    /// only keys and punctuation stay.
    pub(super) fn new(text: &str, start: usize, shown: &[Range<usize>]) -> Self {
        let mut quotation = Self {
            text: String::new(),
            omitted: Vec::new(),
            start,
        };
        let end = start + text.len();
        let mut done = 0;
        for range in shown.iter().chain([&(end..end)]) {
            let from = text.floor_char_boundary(range.start - start).max(done);
            let to = text.floor_char_boundary(range.end - start).max(from);
            for line in text[done..from].split_inclusive('\n') {
                quotation.push_surroundings(line, start + done);
                done += line.len();
            }
            quotation.text += &text[from..to];
            done = to;
        }
        quotation
    }

    /// Adds text from one line, of which only the keys and punctuation at its two ends are kept.
    fn push_surroundings(&mut self, text: &str, offset: usize) {
        let rest = text.trim_start_matches(is_punctuation);
        let head = text.len() - rest.len();
        let hidden = without_keys_at_end(text).len();
        if hidden <= head {
            self.text += text;
            return;
        }
        self.text += &text[..head];
        self.text += ELLIPSIS;
        self.text += &text[hidden..];
        self.omitted.push(offset + head..offset + hidden);
    }

    /// Where an offset of the file is in [`text`](Self::text).
    pub fn position(&self, offset: usize) -> usize {
        let mut position = offset - self.start;
        for range in self.omitted.iter().take_while(|range| range.start < offset) {
            position = position + ELLIPSIS.len() - (range.end.min(offset) - range.start);
        }
        position
    }

    /// Whether anything in this range of the file is left out.
    pub fn omits(&self, range: Range<usize>) -> bool {
        self.omitted
            .iter()
            .any(|omitted| omitted.start < range.end && range.start < omitted.end)
    }
}

fn is_punctuation(character: char) -> bool {
    character.is_whitespace() || "\u{feff}-{}[](),|>".contains(character)
}

/// `text` without the keys, such as `data:`, `"Corefile":` and `content =`, that lead up to its end.
fn without_keys_at_end(text: &str) -> &str {
    let is_in_key = |character: char| character.is_alphanumeric() || "_-./".contains(character);
    let mut rest = text.trim_end_matches(is_punctuation);
    // The quote that opens the value, or closes the one before.
    rest = rest
        .strip_suffix(['"', '\''])
        .unwrap_or(rest)
        .trim_end_matches(is_punctuation);
    while let Some(key) = rest
        .strip_suffix(':')
        .or_else(|| Some(rest.strip_suffix(" =")?.trim_end()))
    {
        let before = match key.strip_suffix('"') {
            Some(quoted) => quoted.trim_end_matches(is_in_key).strip_suffix('"'),
            None => Some(key.trim_end_matches(is_in_key)),
        };
        // A word that follows a quote or a colon is the end of a value, though it looks like a key.
        match before {
            Some(before) if before.chars().next_back().is_none_or(is_punctuation) => {
                rest = before.trim_end_matches(is_punctuation);
            }
            _ => break,
        }
    }
    rest
}

#[cfg(test)]
mod tests {
    use super::Quotation;

    #[test]
    fn only_keys_and_punctuation_stay_around_what_is_shown() {
        let cases = [
            ("  - name: SHOWN\n", "  - name: SHOWN\n"),
            (
                r#"{"data":{"Corefile":"SHOWN"}}"#,
                r#"{"data":{"Corefile":"SHOWN"}}"#,
            ),
            (
                r#"{"a":"hunter2","b":"SHOWN","c":"hunter2"}"#,
                r#"{…,"b":"SHOWN…"}"#,
            ),
            ("{ a = \"hunter2\", b = \"SHOWN\" }", "{ …, b = \"SHOWN\" }"),
            ("image: SHOWN # token hunter2\n", "image: SHOWN …\n"),
            ("a: \"hunter2:\"\nSHOWN", "…\"\nSHOWN"),
            ("a: hunter2=\r\nSHOWN", "…\r\nSHOWN"),
        ];
        for (text, expected) in cases {
            let start = text.find("SHOWN").unwrap();
            let quotation = Quotation::new(text, 0, std::slice::from_ref(&(start..start + 5)));
            assert_eq!(quotation.text, expected);
            assert!(quotation.text[quotation.position(start)..].starts_with("SHOWN"));
        }
    }
}
