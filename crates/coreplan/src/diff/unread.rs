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
    /// The files of configurations that can no longer be read. On their own, they may look like new ones.
    orphans: HashSet<&'a str>,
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
            orphans: HashSet::new(),
        };
        let lost = projects[OLD]
            .found
            .configurations
            .iter()
            .filter(|configuration| unread.fault(OLD, configuration).is_some());
        unread.orphans = lost
            .flat_map(|configuration| &configuration.origin.files)
            .map(|file| shared(projects, OLD, file))
            .collect();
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
        self.orphans.contains(home).then(Diff::default)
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
                && self.orphans.contains(shared(self.projects, NEW, file))
        };
        new.filter(|error| !known.contains(error.span.content()) && !is_told(error.span.file()))
            .map(|error| Difference::broken("this file cannot be read", cause(error)))
            .collect()
    }
}
