//! What the word under the cursor means.

use coreplan_analysis::Location;
use coreplan_coredns::Release;
use coreplan_coredns::spec::{Args, OptionSpec, PluginSpec};
use coreplan_syntax::path;
use serde::Serialize;

use super::Position;
use super::passage::{Level, Line};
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
    pub summary: &'static str,
    /// Sentences on its place in the execution order, its releases and the like.
    pub notes: Vec<String>,
}

type Manual = (String, &'static str, Vec<String>);

impl Project {
    /// Describes the plugin or option whose line has a word at `position`, for the configuration's release.
    pub fn hover(&self, file: &str, position: Position) -> Option<Hover> {
        let file = &path::clean(file);
        let offset = position.offset(&self.files.text(file).ok()?)?;
        self.passages(file).iter().find_map(|passage| {
            let (line, at) = passage.word_at(file, offset)?;
            let (usage, summary, notes) = describe(line, at, passage.release)?;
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
        return Some((IMPORT_USAGE.into(), IMPORT_SUMMARY, Vec::new()));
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
    let part = spec
        .option(&line.node.words[at].text, release)
        .filter(|_| at > 0 && spec.usage.ends_with("RULE"));
    Some(part.map_or_else(
        || of_plugin(spec, release),
        |part| of_option(spec, part, 0, release),
    ))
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
    notes.extend((!options.is_empty()).then(|| format!("Options: {}.", options.join(", "))));
    (help.usage, spec.summary, notes)
}

/// `at` is 0 on the option's name.
fn of_option(spec: &PluginSpec, option: &OptionSpec, at: usize, release: Release) -> Manual {
    let releases = Some(life(spec, option.name))
        .filter(|life| *life != spec.life())
        .map(|life| match option.life.contains(release) {
            true => format!("Releases: {life}."),
            false => format!("It {}; this is CoreDNS {release}.", life.absence(release)),
        });
    let kind = match option.args {
        Args::Take(kinds) | Args::Line(_, kinds) if at > 0 => kinds.get(at - 1).or(kinds.last()),
        _ => None,
    };
    let expected = kind.map(|kind| format!("This argument is {}.", kind.describe()));
    let changes = spec
        .changes
        .iter()
        .filter(|change| release.has(change) && change.words.contains(&option.name));
    let changes = changes.map(|change| format!("{} ({})", change.summary, change.releases));
    (
        option.synopsis(),
        option.summary,
        expected
            .into_iter()
            .chain(caveat(option))
            .chain(releases)
            .chain(changes)
            .collect(),
    )
}
