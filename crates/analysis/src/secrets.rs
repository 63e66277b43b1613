//! Keeps keys, tokens and passwords out of reports.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use coreplan_coredns::plugins;
use coreplan_coredns::spec::OptionSpec;
use coreplan_sources::{Located, Place};

use crate::loaded::Loaded;

/// Anything shorter is masked only where it stands, or every `a` in a message would be.
const SHORTEST_WORD: usize = 4;

fn options() -> impl Iterator<Item = &'static OptionSpec> {
    plugins::ALL.iter().flat_map(|spec| spec.options)
}

/// The options that hold a secret in whichever plugin they stand.
static TELLTALES: LazyLock<Vec<&OptionSpec>> = LazyLock::new(|| {
    let is_ever_plain =
        |name| options().any(|other| other.name == name && other.first_secret.is_none());
    options()
        .filter(|option| option.first_secret.is_some() && !is_ever_plain(option.name))
        .collect()
});

#[derive(Clone, Default)]
pub struct Secrets {
    /// For each file, the ends of its secrets by their starts.
    places: HashMap<String, BTreeMap<usize, usize>>,
    /// In lower case, since a secret in the wrong place may be quoted as a zone.
    words: HashSet<String>,
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("Secrets")
    }
}

impl Secrets {
    pub fn of(loaded: &Loaded) -> Self {
        let mut secrets = Self::default();
        for directive in loaded
            .servers
            .blocks
            .iter()
            .flat_map(|block| &block.written.directives)
        {
            let tokens =
                plugins::find(&directive.name().text).map(|spec| spec.secrets(&directive.tokens));
            for token in tokens.into_iter().flatten() {
                secrets.add(loaded.place(token.span), &token.text);
            }
        }
        for (id, _) in loaded.servers.sources.iter() {
            secrets.add_strays(loaded.located(id));
        }
        secrets
    }

    pub fn add_strays(&mut self, text: &Located) {
        for range in strays(text.content())
            .into_iter()
            .filter(|range| text.text().hole_in(range).is_none())
        {
            self.add(text.place(range.clone()), &text.content()[range]);
        }
    }

    fn add(&mut self, place: Place, value: &str) {
        // A variable's name is no secret, and its value is known only where a plugin reads it.
        if value.starts_with("{$") || value.starts_with("{%") {
            return;
        }
        self.places
            .entry(place.file().into())
            .or_default()
            .insert(place.range.start, place.range.end);
        let is_name = |word: &str| {
            plugins::find(word).is_some() || options().any(|option| option.name == word)
        };
        let words = value
            .split(separates)
            .filter(|word| word.len() >= SHORTEST_WORD && !is_name(word));
        self.words.extend(words.map(str::to_lowercase));
    }

    pub fn extend(&mut self, other: Self) {
        for (file, places) in other.places.into_iter() {
            self.places.entry(file).or_default().extend(places);
        }
        self.words.extend(other.words);
    }

    /// `text` with a `*` for each byte of a secret's words.
    pub fn mask(&self, text: &str) -> String {
        if self.words.is_empty() {
            return text.into();
        }
        let mask = |part: &str| match part.trim_end_matches(separates) {
            word if self.words.contains(&word.to_lowercase()) => {
                "*".repeat(word.len()) + &part[word.len()..]
            }
            _ => part.into(),
        };
        text.split_inclusive(separates).map(mask).collect()
    }

    /// The bytes `range` of a file, as long as they were.
    pub fn mask_file(&self, file: &str, content: &str, range: Range<usize>) -> String {
        let mut text = content[range.clone()].to_string();
        let before_end = self
            .places
            .get(file)
            .into_iter()
            .flat_map(|places| places.range(..range.end).rev());
        for (&start, &end) in before_end.take_while(|(_, end)| **end > range.start) {
            let inside = start.max(range.start) - range.start..end.min(range.end) - range.start;
            let star = |byte| if byte == b'\n' { '\n' } else { '*' };
            let stars: String = text.as_bytes()[inside.clone()]
                .iter()
                .copied()
                .map(star)
                .collect();
            text.replace_range(inside, &stars);
        }
        self.mask(&text)
    }
}

fn separates(character: char) -> bool {
    character.is_whitespace() || "`'\"\\{}(),;:.#".contains(character)
}

/// Secrets that no plugin reads: in comments and unused snippets, and after a misspelt name or a missing brace.
fn strays(content: &str) -> Vec<Range<usize>> {
    if !TELLTALES.iter().any(|option| content.contains(option.name)) {
        return Vec::new();
    }
    let range = |word: &&str| {
        let start = word.as_ptr().addr() - content.as_ptr().addr();
        start..start + word.len()
    };
    let mut found = Vec::new();
    for line in content.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        for phrase in words.split(|word| word.ends_with('{') || *word == "}") {
            let is_comment = phrase.first().is_some_and(|word| word.starts_with('#'));
            let [name, args @ ..] = phrase.strip_prefix(&["#"]).unwrap_or(phrase) else {
                continue;
            };
            let args = args
                .split(|word| word.starts_with('#'))
                .next()
                .unwrap_or_default();
            let named = TELLTALES
                .iter()
                .filter(|option| option.name == name.trim_start_matches('#'));
            // Prose may start with `secret` or `token` too, but seldom has just the option's number of words.
            let fitting =
                named.filter(|option| !is_comment || option.usage.split(' ').count() == args.len());
            let first = fitting
                .filter_map(|option| option.first_secret)
                .filter(|first| *first < args.len())
                .max();
            found.extend(args[first.unwrap_or(args.len())..].iter().map(range));
        }
    }
    found
}
