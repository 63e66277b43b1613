//! What may be typed at the cursor.

use std::sync::Arc;

use coreplan_analysis::Location;
use coreplan_coredns::plugins;
use coreplan_coredns::spec::{OTHER, OptionSpec, PluginSpec, Status};
use coreplan_sources::{Changed, Located};
use coreplan_syntax::path;
use serde::Serialize;

use super::hover::{IMPORT_SUMMARY, IMPORT_USAGE};
use super::passage::{Level, Line, Passage};
use super::usage::{Usage, rule_part};
use super::{Position, WordKind};
use crate::explain::synopsis;
use crate::project::Project;

/// What may be typed at one place.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Completions {
    /// The word that a choice replaces. It is empty where none has been started.
    #[serde(flatten)]
    pub location: Location,
    /// All that fits this place. The editor narrows them by what has been typed.
    pub items: Vec<Completion>,
}

/// One word that may be typed.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Completion {
    /// The word to insert.
    pub word: String,
    /// What kind of word it is.
    pub kind: WordKind,
    /// The plugin or option with its arguments. It is empty for an argument.
    pub usage: String,
    /// What the plugin or option does. It is empty for an argument.
    pub summary: &'static str,
    /// Whether it is deprecated or ignored in this release.
    pub deprecated: bool,
}

impl Completion {
    fn word(word: &str, kind: WordKind) -> Self {
        Self {
            word: word.into(),
            kind,
            usage: String::new(),
            summary: "",
            deprecated: false,
        }
    }

    fn plugin(spec: &PluginSpec) -> Self {
        Self {
            usage: synopsis(spec),
            summary: spec.summary,
            ..Self::word(spec.name, WordKind::Plugin)
        }
    }

    fn option(option: &OptionSpec) -> Self {
        let usage = option.synopsis();
        let deprecated = option.status != Status::Active;
        Self {
            usage,
            summary: option.summary,
            deprecated,
            ..Self::word(option.name, WordKind::Option)
        }
    }
}

impl Project {
    /// The plugins, options or fixed words that the configuration's release takes at `position`, if there are any.
    pub fn complete(&self, file: &str, position: Position) -> Option<Completions> {
        let file = &path::clean(file);
        let content = self.files.text(file).ok()?;
        let offset = position.offset(&content)?;
        // With a letter typed there is always a word at the cursor, even on a blank line that YAML would drop.
        let typed = format!("{}x{}", &content[..offset], &content[offset..]);
        let files = Changed::new(&self.files, [(file, typed)]);
        let project = Project::open(Arc::new(files), &self.paths, &self.settings).ok()?;
        project.passages(file).iter().find_map(|passage| {
            let (line, at) = passage.word_at(file, offset)?;
            let word = &line.node.words[at];
            let range = passage.text.place(word.range.clone()).range;
            // An overlay's `=` or `-` stays in front of the word.
            let mark = usize::from(at == 0 && content[range.start..offset].starts_with(['=', '-']));
            // The range is in the text with the extra letter, so it ends one byte late.
            let end = if word.text.ends_with(['{', '}']) {
                offset
            } else {
                range.end - 1
            };
            let location =
                Location::new(Located::file(file, content.clone()).place(range.start + mark..end));
            Some(Completions {
                location,
                items: choices(passage, line, at),
            })
            .filter(|completions| !completions.items.is_empty())
        })
    }
}

fn choices(passage: &Passage, line: Line, at: usize) -> Vec<Completion> {
    let release = passage.release;
    let import = Completion {
        usage: IMPORT_USAGE.into(),
        summary: IMPORT_SUMMARY,
        ..Completion::word("import", WordKind::Keyword)
    };
    let words = |usage: Usage| usage.next(&line.node.words[1..at]).into_iter();
    let keyword = |word| Completion::word(word, WordKind::Keyword);
    match (line.level, line.plugin(), at) {
        (.., 1) if line.is_import() => {
            let lines = passage.lines();
            lines
                .iter()
                .filter_map(Line::snippet)
                .map(|name| Completion::word(name, WordKind::Key))
                .collect()
        }
        (Level::Directives, _, 0) => release
            .plugins()
            .filter_map(plugins::find)
            .map(Completion::plugin)
            .chain([import])
            .collect(),
        (Level::Options(_), Some(spec), 0) => spec
            .options_in(release)
            .filter(|option| option.name != OTHER)
            .map(Completion::option)
            .collect(),
        (Level::Directives, Some(spec), _) => {
            let item = |word| {
                rule_part(spec, word, release).map_or_else(|| keyword(word), Completion::option)
            };
            words(Usage::of_plugin(spec, release)).map(item).collect()
        }
        (Level::Options(_), Some(_), _) => line
            .option(release)
            .map(Usage::of_option)
            .into_iter()
            .flat_map(words)
            .map(keyword)
            .collect(),
        _ => Vec::new(),
    }
}
