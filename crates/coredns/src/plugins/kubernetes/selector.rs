//! Label selectors, in the subset that CoreDNS takes.

use std::iter::Peekable;

use coreplan_syntax::Span;

use super::EMPTY_VALUES_FIXED;
use crate::Release;
use crate::world::cluster::Labels;

const SYMBOLS: [char; 7] = ['=', '!', '(', ')', ',', '<', '>'];

#[derive(Clone, Debug, PartialEq)]
pub struct Selector {
    pub span: Span,
    tests: Vec<(String, Test)>,
}

#[derive(Clone, Debug, PartialEq)]
enum Test {
    Equals(String),
    In(Vec<String>),
    NotIn(Vec<String>),
    Exists,
    Absent,
}

type Words<'a> = Peekable<std::vec::IntoIter<&'a str>>;

impl Selector {
    pub(super) fn parse(text: &str, span: Span, release: Release) -> Result<Self, String> {
        let packed: String = text.split_ascii_whitespace().collect();
        let mut final_commas = packed
            .split(')')
            .rev()
            .skip(1)
            .map(|list| list.len() - list.trim_end_matches(',').len());
        if final_commas.any(|count| count > 0 && count % 2 == 0)
            && !release.has(&EMPTY_VALUES_FIXED)
        {
            return Err(expected("a label's value", Some(")")));
        }
        let mut words = split(text);
        let mut tests = Vec::new();
        let mut has_more = words.peek().is_some();
        while has_more {
            let (key, test) = read_test(&mut words)?;
            if matches!(test, Test::Equals(_)) {
                // CoreDNS keeps these in a map.
                tests.retain(|(earlier, test)| *earlier != key || !matches!(test, Test::Equals(_)));
            }
            tests.push((key, test));
            has_more = words.next_if_eq(&",").is_some();
        }
        words.next().map_or(Ok(Self { span, tests }), |word| {
            Err(expected("a comma", Some(word)))
        })
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.tests
            .iter()
            .all(|(key, test)| match (test, labels.get(key)) {
                (Test::Equals(wanted), value) => value == Some(wanted),
                (Test::In(wanted), value) => value.is_some_and(|value| wanted.contains(value)),
                (Test::NotIn(unwanted), value) => {
                    value.is_none_or(|value| !unwanted.contains(value))
                }
                (Test::Exists, value) => value.is_some(),
                (Test::Absent, value) => value.is_none(),
            })
    }
}

fn split(text: &str) -> Words<'_> {
    let mut words = Vec::new();
    for mut rest in text.split_ascii_whitespace() {
        while !rest.is_empty() {
            let is_pair = rest.starts_with("==") || rest.starts_with("!=");
            let (word, after) = rest.split_at(if is_pair {
                2
            } else {
                rest.find(SYMBOLS).unwrap_or(rest.len()).max(1)
            });
            words.push(word);
            rest = after;
        }
    }
    words.into_iter().peekable()
}

fn expected(what: &str, found: Option<&str>) -> String {
    found.map_or(format!("expected {what} at its end"), |word| {
        format!("expected {what}, not `{word}`")
    })
}

fn read_test(words: &mut Words) -> Result<(String, Test), String> {
    let is_negated = words.next_if_eq(&"!").is_some();
    let word = words.next();
    let key = word
        .filter(|key| is_key(key))
        .ok_or_else(|| expected("a label's name", word))?;
    let test = match words.next_if(|word| !is_negated && *word != ",") {
        None if is_negated => Test::Absent,
        None => Test::Exists,
        Some("=" | "==") => Test::Equals(read_value(words)?),
        Some("in") => Test::In(read_values(words)?),
        Some("notin") => Test::NotIn(read_values(words)?),
        Some(operator @ ("!=" | "<" | ">")) => {
            return Err(format!("CoreDNS does not take `{operator}`"));
        }
        other => return Err(expected("`=`, `in` or `notin`", other)),
    };
    Ok((key.into(), test))
}

/// It may be empty.
fn read_value(words: &mut Words) -> Result<String, String> {
    match words.next_if(|word| !word.starts_with(SYMBOLS)) {
        Some(word) if !is_name(word) => Err(expected("a label's value", Some(word))),
        word => Ok(word.unwrap_or_default().into()),
    }
}

fn read_values(words: &mut Words) -> Result<Vec<String>, String> {
    words
        .next_if_eq(&"(")
        .ok_or_else(|| expected("`(`", words.peek().copied()))?;
    let mut values = Vec::new();
    loop {
        values.push(read_value(words)?);
        match words.next() {
            Some(",") => {}
            Some(")") => return Ok(values),
            other => return Err(expected("a comma or `)`", other)),
        }
    }
}

/// Whether it starts and ends with a letter or digit, and otherwise has only those and `inner`.
fn is_word(text: &str, inner: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_alphanumeric();
    text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text
            .chars()
            .all(|character| is_plain(character) || inner.contains(character))
}

fn is_name(text: &str) -> bool {
    text.len() <= 63 && is_word(text, "-_.")
}

/// Whether an object could have this name.
pub(super) fn is_dns_label(text: &str) -> bool {
    is_word(text, "-") && !text.contains(|character: char| character.is_ascii_uppercase())
}

fn is_key(text: &str) -> bool {
    match text.split_once('/') {
        Some((prefix, name)) => {
            prefix.len() <= 253 && prefix.split('.').all(is_dns_label) && is_name(name)
        }
        None => is_name(text),
    }
}
