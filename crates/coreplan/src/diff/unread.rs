//! Files that a comparison cannot parse, which must pass neither for a removal nor for no change.

use std::collections::HashSet;

use coreplan_analysis::Location;
use coreplan_sources::{Configuration, Place, Unreadable};
use coreplan_syntax::Diagnostic;

use super::pairs::{Pair, Projects, shared};
use super::{Cause, Diff, Difference, NEW, Note, OLD, serving};

fn cause(error: &Diagnostic<Place>) -> Cause {
    let mut cause = Cause::new(&error.message, Location::new(error.span.clone()));
    cause.notes.extend(error.help.clone());
    cause
}

pub struct Unread<'a> {
    projects: Projects<'a>,
    /// For each side, why it cannot parse those files that the other side has no trouble with.
    faults: [Vec<(&'a str, &'a Diagnostic<Place>)>; 2],
    /// For each side, the files of its configurations that the other side cannot read. There, they may look like
    /// configurations of their own.
    orphans: [HashSet<&'a str>; 2],
}

impl<'a> Unread<'a> {
    pub fn new(projects: Projects<'a>) -> Self {
        let all = |side: usize| {
            projects[side]
                .found
                .unparsed
                .iter()
                .map(move |(file, error)| (shared(projects, side, file), error))
        };
        let faults = [OLD, NEW].map(|side| {
            let others: HashSet<&str> = all(1 - side).map(|(file, _)| file).collect();
            all(side)
                .filter(|(file, _)| !others.contains(file))
                .collect()
        });
        let mut unread = Self {
            projects,
            faults,
            orphans: Default::default(),
        };
        unread.orphans = [OLD, NEW].map(|side| {
            let all = projects[side].found.configurations.iter();
            let unreadable =
                all.filter(|configuration| unread.fault(side, configuration).is_some());
            unreadable
                .flat_map(|configuration| &configuration.origin.files)
                .map(|file| shared(projects, side, file))
                .collect()
        });
        unread
    }

    /// Why the other side cannot parse a file that `configuration`, of this `side`, is made from.
    fn fault(&self, side: usize, configuration: &Configuration) -> Option<&'a Diagnostic<Place>> {
        let files = configuration
            .origin
            .files
            .iter()
            .map(|file| shared(self.projects, side, file));
        let files: HashSet<&str> = files
            .take_while(|_| !self.faults[1 - side].is_empty())
            .collect();
        self.faults[1 - side]
            .iter()
            .find(|(file, _)| files.contains(file))
            .map(|(_, error)| *error)
    }

    /// What stands for the comparison of `pair`, if a file on one side cannot be read.
    pub fn instead(&self, pair: &Pair) -> Option<Diff> {
        let old = pair
            .old
            .map(|at| &self.projects[OLD].found.configurations[at]);
        if let Some(error) = old.and_then(|configuration| self.fault(OLD, configuration)) {
            let change = if self.is_template(error) {
                Difference::unverified(cause(error))
            } else {
                Difference::broken("its files can no longer be read", cause(error))
            };
            return Some(Diff::of([change]));
        }
        if pair.new.is_none()
            && old.is_some_and(|configuration| self.is_repaired(OLD, configuration.home.file()))
        {
            return Some(Diff::default());
        }
        let new = self.projects[NEW].loaded(pair.new.filter(|_| old.is_none())?);
        if let Some(error) = self.fault(NEW, &new.configuration) {
            let text = format!("the old version cannot be read: {}", error.message);
            let gaps = vec![Note::new(text, Some(Location::new(error.span.clone())))];
            return Some(Diff {
                gaps,
                ..Diff::of(serving::newcomer(new))
            });
        }
        let home = shared(self.projects, NEW, new.configuration.home.file());
        self.orphans[OLD].contains(home).then(Diff::default)
    }

    /// Whether `file`, of this `side`, belongs to a configuration that only the new side can read.
    pub fn is_repaired(&self, side: usize, file: &str) -> bool {
        self.orphans[NEW].contains(shared(self.projects, side, file))
    }

    /// Whether the file of `error` may be sound once it is rendered.
    fn is_template(&self, error: &Diagnostic<Place>) -> bool {
        let mut all = self.projects[NEW].found.unread.iter();
        all.any(|unread| matches!(&unread.cause, Unreadable::Gap(gap) if gap.place.file() == error.span.file()))
    }

    /// A change for each new or edited file that seems to hold a configuration and is invalid.
    pub fn newly_invalid(&self) -> Vec<Difference> {
        let [old, new] = self.projects.map(|project| {
            project
                .found
                .unread
                .iter()
                .filter_map(|unread| match &unread.cause {
                    Unreadable::Invalid(error) => Some(error),
                    Unreadable::Gap(_) => None,
                })
        });
        let known: HashSet<&str> = old.map(|error| error.span.content()).collect();
        let is_told = |file: &str| {
            self.projects[NEW].found.unparsed.contains_key(file)
                && self.orphans[OLD].contains(shared(self.projects, NEW, file))
        };
        new.filter(|error| !known.contains(error.span.content()) && !is_told(error.span.file()))
            .map(|error| Difference::broken("this file cannot be read", cause(error)))
            .collect()
    }
}
