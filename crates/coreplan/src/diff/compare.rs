//! Compares the two versions of one configuration, either of which may be missing.

use coreplan_analysis::Loaded;
use coreplan_sources::{Configuration, Error};

use super::expectations::Expectations;
use super::pairs::{self, Pair, Projects};
use super::unapplied::{self, delivery};
use super::unread::Unread;
use super::{
    ChangeClass, Compared, Diff, Difference, NEW, OLD, Sides, answers, releases, serving,
    unverified,
};
use crate::traffic::Traffic;

pub struct Comparison<'a> {
    pub projects: Projects<'a>,
    pub unread: Unread<'a>,
    pub expectations: &'a Expectations<'a>,
    pub traffic: Option<&'a Traffic>,
}

impl Comparison<'_> {
    pub fn pair(&self, pair: &Pair) -> Result<Diff, Error> {
        answers::resilience::require_outages(self.projects)?;
        if let Some(diff) = self.unread.instead(pair) {
            return Ok(diff);
        }
        let load = |side: usize, at: Option<usize>| {
            at.map(|at| self.projects[side].loaded(at).within_limits())
                .transpose()
        };
        let mut diff = match (load(OLD, pair.old)?, load(NEW, pair.new)?) {
            (Some(before), Some(after)) => self.both(&pair.name, [before, after]),
            (None, Some(after)) => self.added(&pair.name, after),
            (Some(before), None) => self.removed(&pair.name, before),
            (None, None) => Diff::default(),
        };
        // A server that is gone takes every query with it, unless it never had any.
        for change in &mut diff.changes {
            if change.class == ChangeClass::Broken && diff.added.is_empty() {
                change.traffic = self.traffic.map(Traffic::weight);
            }
        }
        Ok(diff)
    }

    /// A platform's first fragments or values follow its stock, which the cluster ran until then.
    fn added(&self, name: &str, after: &Loaded) -> Diff {
        match after.configuration.stock() {
            Some(stock) => self.versions(name, [&Loaded::new(stock), after]),
            None => Diff {
                added: vec![name.into()],
                ..Diff::of(serving::newcomer(after))
            },
        }
    }

    fn removed(&self, name: &str, before: &Loaded) -> Diff {
        if let Some(change) = serving::abandoned(before, self.projects[NEW]) {
            return Diff::of([change]);
        }
        match before.configuration.stock() {
            Some(stock) => self.versions(name, [before, &Loaded::new(stock)]),
            None => Diff {
                removed: vec![name.into()],
                ..Diff::default()
            },
        }
    }

    fn both(&self, name: &str, sides: Sides) -> Diff {
        let without_deleted = without_deleted_files(sides);
        let sides = [sides[OLD], without_deleted.as_ref().unwrap_or(sides[NEW])];
        let mut diff = self.versions(name, sides);
        if diff
            .changes
            .iter()
            .any(|change| change.class == ChangeClass::Unverified)
        {
            diff = self.in_every_branch(name, sides).unwrap_or(diff);
        }
        if !diff.is_broken() {
            diff.changes
                .extend(serving::lost_way(sides, self.projects[NEW]));
        }
        // Once clients have no server, nothing else about the change matters.
        if diff.is_broken() {
            diff.changes
                .retain(|change| change.class == ChangeClass::Broken);
        } else {
            let unapplied = unapplied::find(sides, &diff);
            diff.changes.extend(unapplied);
            unverified::add_changed_gaps(self.projects, sides, &mut diff);
        }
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
        let delivery = delivery::find(sides, &diff);
        for compared in &mut diff.configurations {
            compared.delivery = delivery;
        }
        diff.settings.extend(pairs::renaming(self.projects, sides));
        diff
    }

    /// The comparison, if it is the same however the template's conditions turn out. They must not have changed.
    fn in_every_branch(&self, name: &str, sides: Sides) -> Option<Diff> {
        let old = sides[OLD].configuration.branches()?;
        let new = sides[NEW].configuration.branches()?;
        if old.conditions != new.conditions {
            return None;
        }
        let rows = |diff: &Diff| {
            let row =
                |change: &Difference| (change.class, change.names.clone(), change.summary.clone());
            Vec::from_iter(diff.changes.iter().map(row))
        };
        let pairs = old.configurations.into_iter().zip(new.configurations);
        let mut diffs =
            pairs.map(|(old, new)| self.versions(name, [&Loaded::new(old), &Loaded::new(new)]));
        let first = diffs.next()?;
        diffs
            .all(|other| rows(&other) == rows(&first))
            .then_some(first)
    }

    /// Compares what the two sides serve, on releases that are not mere guesses where that matters.
    fn versions(&self, name: &str, sides: Sides) -> Diff {
        let alignment = releases::align(sides);
        let sides = alignment.sides(sides);
        let mut diff = match sides.map(serving::outage) {
            [None, None] => answers::compare(sides, self.expectations, self.traffic),
            [None, Some(outage)] => Diff::of([outage]),
            [Some(outage), None] => Diff::of(answers::restored(sides, outage, self.traffic)),
            [Some(_), Some(outage)] => serving::still_down(sides, outage),
        };
        diff.changes
            .extend(alignment.doubt.clone().map(Difference::unverified));
        let [coredns_before, coredns_after] = sides.map(|side| side.servers.release.to_string());
        let is_guess = sides
            .iter()
            .all(|side| side.configuration.release.is_guess());
        diff.configurations.push(Compared {
            name: name.into(),
            coredns_before,
            coredns_after,
            coredns_is_guess: is_guess,
            delivery: None,
        });
        diff.assumptions
            .extend(sides.iter().flat_map(|side| side.assumptions()));
        diff
    }
}

/// The new side, if it still opens files that the old side had and that it no longer has.
///
/// A file that was not supplied may be mounted from elsewhere. One that the change deletes is known
/// to have come from here, so it is missing.
fn without_deleted_files(sides: Sides) -> Option<Loaded> {
    let new = &sides[NEW].configuration;
    let had = sides[OLD]
        .servers
        .sources
        .iter()
        .map(|(_, source)| source.path.as_str());
    let deleted: Vec<&str> = had
        .filter(|path| new.container.is_silent_on(path))
        .collect();
    if deleted.is_empty() {
        return None;
    }
    Some(Loaded::new(Configuration {
        container: new.container.without_files(deleted),
        ..new.clone()
    }))
}
