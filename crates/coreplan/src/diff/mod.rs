//! Which queries change their answer between two versions of some configurations.

mod cause;
mod classify;
mod compare;
mod describe;
mod edits;
mod gaps;
mod lines;
mod markdown;
mod pairs;
mod report;
mod rollout;
mod text;
mod unread;

use std::collections::hash_map::{Entry, HashMap};
use std::hash::Hash;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::name;
use coreplan_sources::{Error, Platform};
use serde::Deserialize;

use crate::project::Project;

pub(crate) use classify::class as change_of_reply;
pub use report::{Cause, ChangeClass, Compared, Diff, Difference, Note, Witness};

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DiffOptions {
    /// Zones in which changes are intended.
    pub expect: Vec<String>,
    /// The names of the only configurations to compare. Each may be on one side only.
    pub select: Vec<String>,
}

/// The old version of a configuration, then the new.
type Sides<'a> = [&'a Loaded; 2];
const OLD: usize = 0;
const NEW: usize = 1;

impl Project {
    /// What changes from this project to `new`. One of the two may be empty.
    pub fn diff(&self, new: &Project, options: &DiffOptions) -> Result<Diff, Error> {
        if self.is_empty() {
            new.require_some()?;
        }
        let expected = options
            .expect
            .iter()
            .map(|text| zone(text))
            .collect::<Result<Vec<_>, _>>()?;
        let pairs = pairs::pair([self, new], &options.select)?;
        let unread = unread::Unread::new([self, new]);
        let results = new.files.map(&pairs, |pair| {
            if let Some(diff) = unread.instead(pair) {
                return Ok(diff);
            }
            let before = pair
                .old
                .map(|at| self.loaded(at).within_limits())
                .transpose()?;
            let after = pair
                .new
                .map(|at| new.loaded(at).within_limits())
                .transpose()?;
            let mut diff = match (before, after) {
                (Some(before), Some(after)) => {
                    both([self, new], &pair.name, [before, after], &expected)
                }
                (_, Some(after)) => Diff {
                    added: vec![pair.name.clone()],
                    ..compare::newcomer(after)
                },
                (_, None) => Diff {
                    removed: vec![pair.name.clone()],
                    ..Diff::default()
                },
            };
            diff.changes
                .extend(after.and_then(|after| rollout::newly_failing(before, after)));
            Ok(diff)
        });
        let mut all = Diff::default();
        for (pair, result) in pairs.iter().zip(results) {
            let result: Result<Diff, Error> = result;
            all.absorb(&pair.name, result?);
        }
        for (file, part) in unread
            .strays()
            .into_iter()
            .filter(|_| options.select.is_empty())
        {
            all.absorb(&file, part);
        }
        Ok(all.grouped())
    }

    /// What changes if the same files run on `target`: a CoreDNS release, or `PLATFORM@VERSION` with its own release.
    pub fn diff_to(&self, target: &str, options: &DiffOptions) -> Result<Diff, Error> {
        let mut settings = self.settings.clone();
        settings.coredns = Some(target.into());
        let platform = target
            .split('@')
            .next()
            .filter(|name| !name.contains([':', '/', '.']));
        if platform
            .is_some_and(|name| name.starts_with(char::is_alphabetic) && !name.starts_with('v'))
        {
            settings.coredns = Some(Platform::parse(target)?.release().to_string());
            settings.platform = Some(target.into());
        }
        self.diff(
            &Project::open(self.files.clone(), &self.paths, &settings)?,
            options,
        )
    }
}

/// Of a configuration that is on both sides.
fn both(projects: pairs::Projects, name: &str, sides: Sides, expected: &[String]) -> Diff {
    let mut diff = compare::compare(name, sides, expected);
    if diff.changes.is_empty() && diff.settings.is_empty() {
        diff.gaps.extend(unread::terraform(projects, sides));
    }
    diff.gaps.extend(unread::unfollowed(sides));
    if diff.changes.is_empty() && diff.settings.is_empty() && diff.gaps.is_empty() {
        // What is assumed alike of two equal sides bears on nothing.
        let [old, new] = sides.map(Loaded::assumptions);
        diff.assumptions
            .retain(|assumption| !old.contains(assumption) || !new.contains(assumption));
    } else if let Some(platform) = sides[NEW].configuration.platform
        && !sides[NEW].configuration.alternatives.is_empty()
    {
        diff.assumptions
            .push(format!("{name} is for {platform} (--platform NAME)"));
    }
    diff.settings.extend(pairs::renaming(projects, sides));
    diff
}

fn zone(text: &str) -> Result<String, Error> {
    let parsed = name::parse(text.strip_prefix("*.").unwrap_or(text))
        .filter(|_| !text.contains(['/', ' ', ':']));
    let error = || {
        Error::new(format!("`{text}` is not a zone"))
            .with_help("write corp.internal or 10.in-addr.arpa")
    };
    parsed
        .filter(|_| !text.is_empty())
        .map(|parsed| name::key(&parsed))
        .ok_or_else(error)
}

impl Diff {
    fn absorb(&mut self, name: &str, part: Self) {
        let configurations = || vec![name.to_string()];
        let note = |note| Note {
            configurations: configurations(),
            ..note
        };
        self.configurations.extend(part.configurations);
        self.added.extend(part.added);
        self.removed.extend(part.removed);
        self.changes
            .extend(part.changes.into_iter().map(|change| Difference {
                configurations: configurations(),
                ..change
            }));
        self.settings.extend(part.settings.into_iter().map(note));
        self.gaps.extend(part.gaps.into_iter().map(note));
        self.assumptions.extend(part.assumptions);
    }

    /// With what several configurations share said once.
    fn grouped(self) -> Self {
        let key = |change: &Difference| {
            (
                change.class,
                change.expected,
                change.names.clone(),
                change.summary.clone(),
                change.cause.text.clone(),
                change.witness.clone(),
            )
        };
        let mut changes = merge(self.changes, key, |change| Some(&mut change.configurations));
        changes.sort_by_key(|change| (change.class, change.expected));
        let notes = |all| {
            merge(
                all,
                |note: &Note| note.text.clone(),
                |note| Some(&mut note.configurations),
            )
        };
        Self {
            changes,
            complete: self.gaps.is_empty(),
            settings: notes(self.settings),
            gaps: notes(self.gaps),
            assumptions: merge(self.assumptions, String::clone, |_| None),
            ..self
        }
    }
}

/// The first item with each key, holding the names of all that have it.
fn merge<T, K: Eq + Hash>(
    all: Vec<T>,
    key: fn(&T) -> K,
    names: fn(&mut T) -> Option<&mut Vec<String>>,
) -> Vec<T> {
    let mut merged = Vec::<T>::new();
    let mut positions = HashMap::<K, usize>::new();
    for mut item in all {
        match positions.entry(key(&item)) {
            Entry::Occupied(first) => {
                if let (Some(held), Some(more)) =
                    (names(&mut merged[*first.get()]), names(&mut item))
                    && held.last() != more.first()
                {
                    held.append(more);
                }
            }
            Entry::Vacant(slot) => {
                slot.insert(merged.len());
                merged.push(item);
            }
        }
    }
    merged
}
