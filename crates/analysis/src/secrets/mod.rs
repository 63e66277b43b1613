//! Keeps keys, tokens and passwords out of reports.
//!
//! Inside a Corefile, the plugins' tables say which words are secret. Around it nothing is known, so a report may quote
//! only the bytes that the Corefile was made from, and the value that a finding is about.

mod find;
mod quote;
mod ranges;

use std::collections::HashSet;
use std::ops::Range;

use coreplan_coredns::plugins;
use coreplan_sources::{Located, Node, Place};

use crate::loaded::Loaded;
use ranges::FileRanges;

pub use find::secret_words;
pub use quote::Quotation;

/// Anything shorter is masked only where it stands, or every `a` in a message would be.
const SHORTEST_WORD: usize = 4;

/// The plugins whose files hold DNS records, which are as public as the Corefile.
const RECORD_READERS: [&str; 3] = ["file", "hosts", "sign"];

/// What reports about some configurations may quote, and what they must mask.
#[derive(Clone, Default)]
pub struct Secrets {
    quotable: FileRanges,
    masked: FileRanges,
    /// The secrets' words, in lower case, since a secret in the wrong place may be quoted as a zone.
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
        let blocks = &loaded.servers.blocks;
        for directive in blocks.iter().flat_map(|block| &block.written.directives) {
            let is_known = plugins::find(&directive.name().text).is_some();
            for token in secret_words(&directive.tokens) {
                let place = loaded.place(token.span);
                if is_known {
                    secrets.add(&place, &token.text);
                } else {
                    // Most of these are zones and addresses, which must stay readable elsewhere.
                    secrets.masked.add_place(&place);
                }
            }
        }
        for (id, _) in loaded.servers.sources.iter() {
            secrets.add_strays(loaded.located(id));
            secrets.allow(loaded.located(id));
        }
        let configuration = &loaded.configuration;
        let record_files = blocks
            .iter()
            .flat_map(|block| &block.plugins)
            .filter(|instance| RECORD_READERS.contains(&instance.spec.name))
            .flat_map(|instance| &instance.stanzas)
            .flat_map(|stanza| &stanza.files)
            .filter_map(|file| configuration.container.located(&file.path));
        for text in record_files.chain(configuration.release.stated.clone()) {
            secrets.allow(&text);
        }
        // The chart's `servers` are the Corefile in another spelling.
        if let Some(servers) = configuration
            .values
            .as_ref()
            .and_then(|values| values.get("servers"))
        {
            secrets.allow_values(servers);
        }
        secrets
    }

    fn allow(&mut self, text: &Located) {
        // A text that is unknown from end to end stands for an expression, whose arguments may be anything.
        let length = text.content().trim_end().len();
        if !text
            .text()
            .holes
            .iter()
            .any(|hole| hole.range.len() >= length)
        {
            self.quotable.add_sources(text, 0..text.content().len());
        }
    }

    fn allow_values(&mut self, node: &Node) {
        if node.as_str().is_some() {
            self.quotable.add_sources(&node.source, node.range.clone());
        }
        let values = node.entries().iter().map(|(_, value)| value);
        for child in node.items().iter().chain(values) {
            self.allow_values(child);
        }
    }

    /// Adds the secrets that can be told from the words of `text` alone.
    pub fn add_strays(&mut self, text: &Located) {
        for range in find::strays(text.content()) {
            if text.text().hole_in(&range).is_none() {
                self.add(&text.place(range.clone()), &text.content()[range]);
            }
        }
    }

    fn add(&mut self, place: &Place, value: &str) {
        // A variable's name is no secret, and its value is known only where a plugin reads it.
        if value.starts_with("{$") || value.starts_with("{%") {
            return;
        }
        self.masked.add_place(place);
        let is_name = |word: &str| {
            plugins::find(word).is_some() || find::options().any(|option| option.name == word)
        };
        let words = value
            .split(separates)
            .filter(|word| word.len() >= SHORTEST_WORD && !is_name(word));
        self.words.extend(words.map(str::to_lowercase));
    }

    pub fn extend(&mut self, other: Self) {
        self.quotable.extend(other.quotable);
        self.masked.extend(other.masked);
        self.words.extend(other.words);
    }

    /// Whether any of the configurations' text stands in `file`.
    pub fn knows(&self, file: &str) -> bool {
        self.quotable.has_file(file)
    }

    /// Whether any of the configurations' text stands in this range of `file`.
    pub fn has_quotable(&self, file: &str, range: Range<usize>) -> bool {
        !self.quotable.within(file, range).is_empty()
    }

    /// `text` with a `*` for each byte of a secret's words.
    pub fn mask(&self, text: &str) -> String {
        if self.words.is_empty() {
            return text.into();
        }
        let mut masked = String::with_capacity(text.len());
        for part in text.split_inclusive(separates) {
            let word = part.trim_end_matches(separates);
            if self.words.contains(&word.to_lowercase()) {
                masked += &"*".repeat(word.len());
                masked += &part[word.len()..];
            } else {
                masked += part;
            }
        }
        masked
    }

    /// The bytes `range` of a file with its secrets masked, as long as they were. Use [`quote`](Self::quote) to show them.
    pub fn mask_file(&self, file: &str, content: &str, range: Range<usize>) -> String {
        let mut text = content[range.clone()].to_string();
        for secret in self.masked.within(file, range.clone()) {
            let inside = secret.start - range.start..secret.end - range.start;
            let star = |byte| if byte == b'\n' { '\n' } else { '*' };
            let stars: String = text[inside.clone()].bytes().map(star).collect();
            text.replace_range(inside, &stars);
        }
        self.mask(&text)
    }

    /// The bytes `window` of a file as a report may show them: Corefile text, and the ranges that it is `about`.
    pub fn quote(
        &self,
        file: &str,
        content: &str,
        window: Range<usize>,
        about: &[Range<usize>],
    ) -> Quotation {
        let mut shown = self.quotable.within(file, window.clone());
        shown.extend_from_slice(about);
        shown.sort_by_key(|range| range.start);
        Quotation::new(
            &self.mask_file(file, content, window.clone()),
            window.start,
            &shown,
        )
    }
}

fn separates(character: char) -> bool {
    character.is_whitespace() || "`'\"\\{}(),;:.#".contains(character)
}
