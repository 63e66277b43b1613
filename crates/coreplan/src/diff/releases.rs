//! Keeps a guessed release from deciding a comparison.

use std::collections::HashSet;

use coreplan_analysis::{Loaded, Location};

use super::{Cause, ChangeClass, Diff, Difference, NEW, OLD, Sides};
use crate::project::Project;

const HELP: &str = "name the release with --coredns, or with `coredns` in coreplan.toml";

/// The releases on which two sides are compared.
#[derive(Default)]
pub struct Alignment {
    /// Each side that was loaded again, on another release.
    reloaded: [Option<Loaded>; 2],
    /// What the guess leaves open.
    pub doubt: Option<Cause>,
}

impl Alignment {
    pub fn sides<'a>(&'a self, sides: Sides<'a>) -> Sides<'a> {
        [OLD, NEW].map(|side| self.reloaded[side].as_ref().unwrap_or(sides[side]))
    }
}

pub fn align(sides: Sides) -> Alignment {
    let [old, new] = sides;
    match sides.map(|side| side.configuration.release.is_guess()) {
        [false, false] => Alignment::default(),
        // The change only states the release, which is taken to have run before too, if it could.
        [true, false] => {
            let mut moved = old.on_release(new.servers.release);
            if moved.failure().is_some()
                && let Some(range) = old.starting_releases()
            {
                moved = old.on_release(*range.end());
            }
            Alignment {
                reloaded: [Some(moved), None],
                doubt: None,
            }
        }
        [false, true] => {
            let text = format!(
                "CoreDNS {} became a release that is not known",
                old.servers.release
            );
            let stated = new
                .configuration
                .release
                .stated
                .as_ref()
                .map(|text| text.first_line());
            let location = Location::new(stated.unwrap_or_else(|| new.configuration.home.clone()));
            let moved = new.on_release(old.servers.release);
            let starts_only_there = moved.failure().is_some() && new.failure().is_none();
            Alignment {
                reloaded: [None, if starts_only_there { None } else { Some(moved) }],
                doubt: Some(Cause::new(text, location).note(HELP)),
            }
        }
        [true, true] => both_guessed(sides),
    }
}

/// If a side fails on the newest release, both are compared on one that they can run on.
fn both_guessed(sides: Sides) -> Alignment {
    let [old, new] = sides;
    if old.failure().is_none() && new.failure().is_none() {
        return Alignment::default();
    }
    let Some(new_range) = new.starting_releases() else {
        // It fails whatever the release is, so the only question is whether the old side ran.
        let ran_on = old
            .starting_releases()
            .map(|range| old.on_release(*range.end()));
        return Alignment {
            reloaded: [ran_on, None],
            doubt: None,
        };
    };
    let Some(old_range) = old.starting_releases() else {
        return Alignment {
            reloaded: [None, Some(new.on_release(*new_range.end()))],
            doubt: None,
        };
    };
    let mut doubt = None;
    let shared = *old_range.end().min(new_range.end());
    let have_one_in_common = old_range.contains(&shared) && new_range.contains(&shared);
    if new_range.end() < old_range.end() || !have_one_in_common {
        let text = format!(
            "it now starts only on CoreDNS {} to {}, and nothing says which release runs it",
            new_range.start(),
            new_range.end()
        );
        let location = match new.failure() {
            Some(failure) => new.location(failure.span),
            None => Location::new(new.configuration.home.clone()),
        };
        doubt = Some(Cause::new(text, location).note(HELP));
    }
    let releases = if have_one_in_common {
        [shared, shared]
    } else {
        [*old_range.end(), *new_range.end()]
    };
    Alignment {
        reloaded: [OLD, NEW].map(|side| Some(sides[side].on_release(releases[side]))),
        doubt,
    }
}

/// A move to another release cannot be worked out for a configuration whose present one is a guess.
pub fn note_guessed_origins(project: &Project, diff: &mut Diff) {
    let compared: HashSet<String> = diff
        .configurations
        .iter()
        .map(|compared| compared.name.clone())
        .collect();
    let broken = diff
        .changes
        .iter()
        .filter(|change| change.class == ChangeClass::Broken);
    let broken: HashSet<String> = broken
        .flat_map(|change| change.configurations.clone())
        .collect();
    for configuration in &project.found.configurations {
        let name = &configuration.name;
        if configuration.release.is_guess() && compared.contains(name) && !broken.contains(name) {
            let text = "nothing says which release runs it now, so only its start on the new one was checked";
            let cause = Cause::new(text, Location::new(configuration.home.clone())).note(HELP);
            diff.absorb(name, Diff::of([Difference::unverified(cause)]));
        }
    }
}
