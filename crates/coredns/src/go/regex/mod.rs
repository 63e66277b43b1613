//! Go's regular expressions, checked as Go checks them and run by the `regex` crate.

mod class;
mod translate;
mod unicode;

use std::sync::OnceLock;

use coreplan_syntax::{Code, Diagnostic, Token};
use regex::{Regex, RegexBuilder};

use crate::release::{Release, since};

changes! {
    SHORT_GROUP_NAMES: since("1.11.4") => "A regular expression may name a group with `(?<name>…)`.";
    CLASS_ALIASES: since("1.12.4") => "A Unicode class may go by its long name, in any letter case.";
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// Go refuses it.
    Invalid(String),
    /// It is past one of coreplan's own limits.
    TooLarge(String),
}

impl Error {
    /// The diagnostic for a Corefile in which `word` is the pattern.
    pub fn at(self, word: &Token) -> Diagnostic {
        match self {
            Self::Invalid(why) => Diagnostic::fatal(
                Code::PluginArguments,
                word.span,
                format!("`{word}` is not a regular expression: {why}"),
            ),
            Self::TooLarge(why) => Diagnostic::too_large(
                word.span,
                format!("this regular expression was not checked: {why}"),
            ),
        }
    }
}

/// A checked pattern. It is compiled when a text first gets as far as needing that.
#[derive(Clone, Debug)]
pub struct Pattern {
    translated: String,
    groups: usize,
    named: Vec<(String, usize)>,
    literal: String,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub fn new(pattern: &str, release: Release) -> Result<Self, Error> {
        translate::translate(pattern, release)
    }

    /// The pattern in the syntax of the `regex` crate.
    pub fn as_str(&self) -> &str {
        &self.translated
    }

    /// How many groups capture, not counting the whole match.
    pub fn groups(&self) -> usize {
        self.groups
    }

    /// The name and number of each named group, in order. A name may come twice.
    pub fn named_groups(&self) -> &[(String, usize)] {
        &self.named
    }

    /// Text that every match contains. It may be empty.
    pub fn literal(&self) -> &str {
        &self.literal
    }

    pub fn regex(&self) -> &Regex {
        // The translation has enforced limits of its own.
        let build = || {
            RegexBuilder::new(&self.translated)
                .size_limit(usize::MAX)
                .nest_limit(u32::MAX)
                .build()
        };
        self.compiled
            .get_or_init(|| build().expect("a translated pattern is valid"))
    }

    pub fn is_match(&self, text: &str) -> bool {
        text.contains(&self.literal) && self.regex().is_match(text)
    }

    /// `FindStringSubmatch`: the first match, then each group, which is empty if it took no part.
    pub fn captures<'t>(&self, text: &'t str) -> Option<Vec<&'t str>> {
        if !text.contains(&self.literal) {
            return None;
        }
        let found = self.regex().captures(text)?;
        Some(
            (0..=self.groups)
                .map(|group| found.get(group).map_or("", |capture| capture.as_str()))
                .collect(),
        )
    }
}
