//! What the word under the cursor means.

use coreplan_analysis::Location;
use coreplan_coredns::Release;
use coreplan_coredns::spec::{Args, OptionSpec, PluginSpec};
use coreplan_syntax::path;
use serde::Serialize;

use super::Position;
use super::passage::{Level, Line};
use super::usage::rule_part;
use crate::explain::{PluginHelp, caveat, life};
use crate::project::Project;

pub(super) const IMPORT_USAGE: &str = "import SNIPPET|FILE|PATTERN";
pub(super) const IMPORT_SUMMARY: &str =
    "Puts the lines of a snippet, a file or all matching files in its place.";

/// The manual of one plugin or option. None of its text comes from the user's files; backticks mark code.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Hover {
    /// The word that it is about.
    #[serde(flatten)]
    pub location: Location,
    /// The name with its arguments, such as `forward FROM TO…`.
    pub usage: String,
    /// What the plugin or option does.
    pub summary: &'static str,
    /// Sentences on its place in the execution order, its releases and the like.
    pub notes: Vec<String>,
}

/// A hover without its place.
struct Manual {
    usage: String,
    summary: &'static str,
    notes: Vec<String>,
}

impl Project {
    /// Describes the plugin or option whose line has a word at `position`, for the configuration's release.
    pub fn hover(&self, file: &str, position: Position) -> Option<Hover> {
        let file = &path::clean(file);
        let offset = position.offset(&self.files.text(file).ok()?)?;
        self.passages(file).iter().find_map(|passage| {
            let (line, at) = passage.word_at(file, offset)?;
            let Manual {
                usage,
                summary,
                notes,
            } = describe(line, at, passage.release)?;
            let location = Location::new(passage.text.place(line.node.words[at].range.clone()));
            Some(Hover {
                location,
                usage,
                summary,
                notes,
            })
        })
    }
}

fn describe(line: Line, at: usize, release: Release) -> Option<Manual> {
    if line.is_import() {
        return Some(Manual {
            usage: IMPORT_USAGE.into(),
            summary: IMPORT_SUMMARY,
            notes: Vec::new(),
        });
    }
    let spec = line.plugin()?;
    let named = |name: &str| spec.options.iter().rfind(|option| option.name == name);
    if let Level::Options(_) = line.level {
        return Some(of_option(
            spec,
            line.option(release).or(named(line.name()))?,
            at,
            release,
        ));
    }
    match rule_part(spec, &line.node.words[at].text, release) {
        Some(part) if at > 0 => Some(of_option(spec, part, 0, release)),
        _ => Some(of_plugin(spec, release)),
    }
}

fn of_plugin(spec: &PluginSpec, release: Release) -> Manual {
    let help = PluginHelp::new(spec, release);
    let mut notes = match &help.absence {
        Some(why) => vec![format!("It {why}; this is CoreDNS {release}.")],
        None => vec![help.order(), help.repeat.into()],
    };
    let options = spec
        .options_in(release)
        .map(|option| format!("`{}`", option.synopsis().split(' ').next().unwrap_or("")));
    let options: Vec<String> = options.collect();
    if !options.is_empty() {
        notes.push(format!("Options: {}.", options.join(", ")));
    }
    Manual {
        usage: help.usage,
        summary: spec.summary,
        notes,
    }
}

/// `at` is the index of the word under the cursor, in which the option's name is 0.
fn of_option(spec: &PluginSpec, option: &OptionSpec, at: usize, release: Release) -> Manual {
    let mut notes = Vec::new();
    if let Args::Take(kinds) | Args::Line(_, kinds) = option.args
        && at > 0
        && let Some(kind) = kinds.get(at - 1).or(kinds.last())
    {
        notes.push(format!("This argument is {}.", kind.describe()));
    }
    notes.extend(caveat(option));
    let life = life(spec, option.name);
    if life != spec.life() {
        notes.push(if option.life.contains(release) {
            format!("Releases: {life}.")
        } else {
            format!("It {}; this is CoreDNS {release}.", life.absence(release))
        });
    }
    for change in spec.changes {
        if release.has(change) && change.words.contains(&option.name) {
            notes.push(format!("{} ({})", change.summary, change.releases));
        }
    }
    Manual {
        usage: option.synopsis(),
        summary: option.summary,
        notes,
    }
}
