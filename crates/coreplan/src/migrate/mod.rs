//! Rewrites a configuration for another release.
//!
//! The text passes through a series of rewrites, each of which sees the result of the last. The plugins' tables drive
//! them. What they leave unsolved shows when the result is loaded as the target release would load it.

mod behaviour;
mod lines;
mod options;
mod proxy;
mod routes;
mod split;
mod stock;
mod tables;
mod text;
mod version;
mod work;

use std::collections::HashSet;

use coreplan_analysis::{Loaded, Location};
use coreplan_coredns::{Release, plugins};
use coreplan_sources::text::Lowered;
use coreplan_sources::{Error, Platform, release};
use serde::{Deserialize, Serialize};

use crate::change::FileChange;
use crate::project::Project;
use crate::rewrite::{Purpose, on_release};
use work::Work;

/// What [`Project::migrate`] is to do. Start from `MigrateOptions::default()`.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MigrateOptions {
    /// The release to move to, as a version, an image reference or `PLATFORM@VERSION`.
    pub to: String,
    /// The release that runs now, in place of each configuration's own.
    pub from: Option<String>,
    /// Also add the settings that stock configurations have by the target release.
    pub defaults: bool,
    /// Whether the result is only shown. Other configurations that read the same files are then not consulted.
    pub preview: bool,
}

/// The result of [`Project::migrate`].
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Migrated {
    /// What the move means for each configuration.
    pub configurations: Vec<Migration>,
    /// The files to write. There are none if any configuration has an obstacle.
    pub changes: Vec<FileChange>,
}

/// What the move means for one configuration. Places are those before the edits.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Migration {
    /// The configuration's name.
    pub name: String,
    /// The file in which it starts.
    pub file: String,
    /// The release that it was written for.
    pub from: String,
    /// The release that it moves to.
    pub to: String,
    /// Each edit, with its reason.
    pub edits: Vec<MigrationNote>,
    /// What the two releases do differently with this configuration.
    pub behaviour: Vec<MigrationNote>,
    /// What cannot be translated.
    pub obstacles: Vec<MigrationNote>,
    /// What was assumed about things that were not supplied.
    pub assumptions: Vec<String>,
}

/// One sentence about a place in a configuration.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MigrationNote {
    /// The place, as it was before the edits.
    #[serde(flatten)]
    pub location: Location,
    /// The sentence.
    pub message: String,
}

impl MigrateOptions {
    fn purpose(&self) -> Purpose {
        if self.preview {
            Purpose::Preview
        } else {
            Purpose::Write
        }
    }
}

impl Migrated {
    /// Whether something cannot be translated, so that nothing is changed.
    pub fn is_refused(&self) -> bool {
        self.configurations
            .iter()
            .any(|migration| !migration.obstacles.is_empty())
    }
}

impl Project {
    /// Rewrites every configuration for another release, older or newer, on which the result must start.
    pub fn migrate(&self, options: &MigrateOptions) -> Result<Migrated, Error> {
        let mut options = options.clone();
        if let Some(platform) = Platform::named_by(&options.to)? {
            options.to = platform.release().to_string();
        }
        let (to, caveat) = release::parse(&options.to)?;
        let from = options
            .from
            .as_deref()
            .map(release::parse)
            .transpose()?
            .map(|(from, _)| from);
        let all = self.map(|_, loaded| migrate(loaded, from, to, &options))?;
        let (configurations, edits): (Vec<Migration>, Vec<Lowered>) = all.into_iter().unzip();
        let mut migrated = Migrated {
            configurations,
            changes: Vec::new(),
        };
        for migration in migrated.configurations.iter_mut() {
            migration.assumptions.extend(caveat.clone());
        }
        if migrated.is_refused() {
            return Ok(migrated);
        }
        let rewritten = self.rewrite_for(edits.concat(), options.purpose(), Some(to))?;
        // A file may serve several configurations, and only now does each see the others' edits.
        let verdicts = rewritten.after.map(|_, loaded| {
            on_release(loaded, to).require_start(&format!("the result would not start on {to}"))
        })?;
        verdicts.into_iter().collect::<Result<(), Error>>()?;
        Ok(Migrated {
            changes: rewritten.changes,
            ..migrated
        })
    }
}

fn migrate(
    loaded: &Loaded,
    from: Option<Release>,
    to: Release,
    options: &MigrateOptions,
) -> (Migration, Lowered) {
    let configuration = &loaded.configuration;
    let mut assumptions = loaded.assumptions();
    let said = from.unwrap_or(configuration.release.release);
    let before = written_for(loaded, said);
    let origin = before.servers.release;
    if origin != said {
        assumptions.push(format!(
            "it was written for {origin}, the nearest release to {said} on which it starts (--from)"
        ));
    } else if from.is_none() && configuration.release.is_guess() {
        assumptions.push(format!("it runs on {origin}, which is a guess (--from)"));
    }
    let mut work = Work::new(&before, to);
    if !work.is_upwards() {
        // What has to go anyway should go before a split copies it.
        stock::remove_missing(&mut work);
        options::migrate(&mut work);
    }
    routes::migrate(&mut work);
    tables::migrate(&mut work);
    if work.is_upwards() {
        options::migrate(&mut work);
    }
    proxy::restore(&mut work);
    if options.defaults {
        stock::add_defaults(&mut work);
    }
    work.require_start(&before);
    let mut edits = work.edits_of(loaded);
    edits.extend(version::set(
        configuration,
        &options.to,
        &mut work,
        &mut assumptions,
    ));
    let migration = Migration {
        name: configuration.name.clone(),
        file: configuration.home.file().into(),
        from: origin.to_string(),
        to: to.to_string(),
        behaviour: in_order(behaviour::differences(&before, &work)),
        edits: in_order(work.reasons),
        obstacles: in_order(work.obstacles),
        assumptions,
    };
    (migration, edits)
}

/// People often change the image first, and migrate once it has failed to start. So older releases are tried first.
fn written_for(loaded: &Loaded, said: Release) -> Loaded {
    let older = Release::all().rev().filter(|release| *release <= said);
    let newer = Release::all().filter(|release| *release > said);
    let names = loaded
        .servers
        .blocks
        .iter()
        .flat_map(|block| &block.written.directives)
        .map(|directive| &directive.name().text);
    let used: HashSet<&str> = names
        .filter_map(|name| Some(plugins::find(name)?.name))
        .collect();
    let may_do =
        |release: &Release| *release == said || used.iter().all(|name| release.has_plugin(name));
    let mut tries = older
        .chain(newer)
        .filter(may_do)
        .map(|release| on_release(loaded, release));
    tries
        .find(Loaded::may_start)
        .unwrap_or_else(|| on_release(loaded, said))
}

/// A snippet that several blocks import gives the same note for each.
fn in_order(mut notes: Vec<MigrationNote>) -> Vec<MigrationNote> {
    let mut seen = HashSet::new();
    notes.retain(|note| seen.insert((note.location.to_string(), note.message.clone())));
    notes.sort_by(|a, b| {
        (&a.location.file, a.location.line).cmp(&(&b.location.file, b.location.line))
    });
    notes
}
