//! Reads a synopsis such as `[stop|continue] FROM TO…`, to tell which fixed words may come next.
//!
//! A synopsis is a small grammar. A word in lower case stands for itself and one in capitals for any word, brackets
//! mark what is optional, `|` separates choices, and `…` repeats. To find what may come next, the words typed so far
//! are matched against that grammar along all its paths at once, by keeping the set of how many words each path has
//! used. Whatever a path expects after it has used them all is a completion.

use std::collections::BTreeSet;
use std::iter::Peekable;

use coreplan_coredns::Release;
use coreplan_coredns::dns::codes;
use coreplan_coredns::setup::Kind;
use coreplan_coredns::spec::{Args, OptionSpec, PluginSpec};
use coreplan_syntax::Word;

#[derive(Clone, Debug)]
pub(super) enum Usage {
    Fixed(&'static str),
    /// Any word, such as one of these.
    Free(Vec<&'static str>),
    Sequence(Vec<Usage>),
    Choice(Vec<Usage>),
    Repeated(Box<Usage>),
}

const NOTHING: Usage = Usage::Sequence(Vec::new());

/// The option called `word`, if the plugin is like `rewrite`, whose options may stand on its own line as a `RULE`.
pub(super) fn rule_part(
    spec: &PluginSpec,
    word: &str,
    release: Release,
) -> Option<&'static OptionSpec> {
    if !spec.usage.ends_with("RULE") {
        return None;
    }
    spec.option(word, release)
}

impl Usage {
    pub fn of_plugin(spec: &PluginSpec, release: Release) -> Self {
        let Some(before) = spec.usage.strip_suffix("RULE") else {
            return Self::parse(spec.usage);
        };
        // The parts of a rewrite rule are options that may stand on the directive's own line.
        let part = |option: &OptionSpec| {
            Self::Sequence(vec![Self::Fixed(option.name), Self::parse(option.usage)])
        };
        let answers = spec
            .option("answer", release)
            .map_or(NOTHING, |option| Self::Repeated(part(option).into()));
        let rule = |option: &OptionSpec| match option.name {
            "name" => Self::Sequence(vec![part(option), answers.clone()]),
            _ => part(option),
        };
        let rules = spec
            .options_in(release)
            .filter(|option| option.name != "answer")
            .map(rule);
        Self::Sequence(vec![Self::parse(before), Self::Choice(rules.collect())])
    }

    /// Uses the table's kinds of argument if they list words, since those are what is checked, and otherwise the synopsis.
    pub fn of_option(option: &OptionSpec) -> Self {
        let (kinds, most) = match &option.args {
            Args::Take(kinds) => (*kinds, kinds.len()),
            Args::Line(count, kinds) => (*kinds, *count.end()),
            Args::Custom => (&[][..], 0),
        };
        if kinds.iter().all(|kind| kind.words().is_empty()) {
            return Self::parse(option.usage);
        }
        let word = |kind: &Kind| match kind.words() {
            words if words.is_empty() => Self::Free(words),
            words => Self::Choice(words.into_iter().map(Self::Fixed).collect()),
        };
        let mut words: Vec<Self> = kinds.iter().map(word).collect();
        if most > kinds.len()
            && let Some(last) = kinds.last()
        {
            words.push(Self::Repeated(word(last).into()));
        }
        Self::Sequence(words)
    }

    fn parse(text: &'static str) -> Self {
        let marks = [' ', '[', ']', '|', '…'];
        let words = text.split(' ').flat_map(|word| {
            let parts = word.split_inclusive(marks).flat_map(|part| {
                let (name, mark) = part.split_at(part.trim_end_matches(marks).len());
                [name, mark]
            });
            // A bar between spaces separates whole phrases, and one inside a word only its neighbours.
            parts
                .filter(|part| !part.is_empty())
                .map(move |part| if word == "|" { "||" } else { part })
        });
        phrases(&mut words.peekable())
    }

    /// Every word that has a meaning of its own here.
    pub fn fixed_words(&self) -> Vec<&'static str> {
        match self {
            Self::Fixed(word) => vec![word],
            Self::Free(_) => Vec::new(),
            Self::Sequence(parts) | Self::Choice(parts) => {
                parts.iter().flat_map(Self::fixed_words).collect()
            }
            Self::Repeated(part) => part.fixed_words(),
        }
    }

    /// The words that may follow `typed`.
    pub fn next(&self, typed: &[Word]) -> Vec<&'static str> {
        let mut reading = Reading {
            typed,
            fixed: self.fixed_words(),
            next: Vec::new(),
        };
        reading.advance(self, BTreeSet::from([0]));
        let mut seen = BTreeSet::new();
        reading
            .next
            .into_iter()
            .filter(|word| seen.insert(*word))
            .collect()
    }
}

type Parts<'a, I> = &'a mut Peekable<I>;

fn phrases(parts: Parts<impl Iterator<Item = &'static str>>) -> Usage {
    let mut phrases = Vec::new();
    let mut phrase = Vec::new();
    while let Some(part) = parts.next().filter(|part| *part != "]") {
        match part {
            "||" => phrases.push(Usage::Sequence(std::mem::take(&mut phrase))),
            first => phrase.push(alternatives(first, parts)),
        }
    }
    Usage::Choice(
        phrases
            .into_iter()
            .chain([Usage::Sequence(phrase)])
            .collect(),
    )
}

fn alternatives(first: &'static str, parts: Parts<impl Iterator<Item = &'static str>>) -> Usage {
    let mut choices = vec![term(first, parts)];
    while let Some(part) = parts.next_if_eq(&"|").and_then(|_| parts.next()) {
        choices.push(term(part, parts));
    }
    let choice = Usage::Choice(choices);
    if parts.next_if_eq(&"…").is_some() {
        Usage::Repeated(choice.into())
    } else {
        choice
    }
}

fn term(part: &'static str, parts: Parts<impl Iterator<Item = &'static str>>) -> Usage {
    let names =
        |codes: &[(&'static str, u16)]| Usage::Free(codes.iter().map(|(name, _)| *name).collect());
    match part {
        "[" => Usage::Choice(vec![phrases(parts), NOTHING]),
        "TYPE" => names(codes::TYPES),
        "CLASS" => names(codes::CLASSES),
        word if word.starts_with(|c: char| c.is_ascii_lowercase()) => Usage::Fixed(word),
        _ => Usage::Free(Vec::new()),
    }
}

struct Reading<'a> {
    typed: &'a [Word],
    fixed: Vec<&'static str>,
    next: Vec<&'static str>,
}

impl Reading<'_> {
    /// Given how many words may have been used before `usage`, returns how many may have been used after it.
    fn advance(&mut self, usage: &Usage, counts: BTreeSet<usize>) -> BTreeSet<usize> {
        let is_at_end = counts.contains(&self.typed.len());
        let past = |fits: &dyn Fn(&str) -> bool| {
            counts
                .iter()
                .filter(|at| self.typed.get(**at).is_some_and(|word| fits(&word.text)))
                .map(|at| at + 1)
                .collect()
        };
        match usage {
            Usage::Fixed(word) => {
                if is_at_end {
                    self.next.push(word);
                }
                past(&|typed| typed.eq_ignore_ascii_case(word))
            }
            Usage::Free(words) => {
                if is_at_end {
                    self.next.extend(words);
                }
                past(&|typed| !self.fixed.contains(&typed))
            }
            Usage::Sequence(parts) => parts
                .iter()
                .fold(counts, |counts, part| self.advance(part, counts)),
            Usage::Choice(parts) => parts
                .iter()
                .flat_map(|part| self.advance(part, counts.clone()))
                .collect(),
            Usage::Repeated(part) => {
                let mut all = BTreeSet::new();
                let mut latest = counts;
                while !latest.is_empty() {
                    latest = self
                        .advance(part, latest)
                        .into_iter()
                        .filter(|count| all.insert(*count))
                        .collect();
                }
                all
            }
        }
    }
}
