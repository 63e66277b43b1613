//! What a comparison could not read or follow, which must pass neither for a removal nor for no change.

use std::collections::HashSet;

use coreplan_analysis::Location;
use coreplan_sources::{Configuration, Place};
use coreplan_syntax::{Code, Diagnostic, Grade, path};

use super::pairs::{Pair, Projects, shared};
use super::{Cause, Diff, Difference, NEW, Note, OLD, Sides};
use crate::project::Project;

type Remark = Diagnostic<Place>;

fn gap(text: &str, remark: &Remark) -> Note {
    Note::new(
        format!("{text}: {}", remark.message),
        Some(Location::new(remark.span.clone())),
    )
}

fn broken(summary: &str, remark: &Remark) -> Difference {
    let text = remark.message.clone();
    let notes = Vec::from_iter(remark.help.clone());
    Difference::broken(
        summary,
        Cause {
            text,
            location: Some(Location::new(remark.span.clone())),
            notes,
        },
    )
}

pub struct Unread<'a> {
    projects: Projects<'a>,
    /// For each side, why it cannot parse those files that the other side has no trouble with.
    faults: [Vec<(&'a str, &'a Remark)>; 2],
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
                .map(move |(file, remark)| (shared(projects, side, file), remark))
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
    fn fault(&self, side: usize, configuration: &Configuration) -> Option<&'a Remark> {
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
            .map(|(_, remark)| *remark)
    }

    /// What stands for the comparison of `pair`, if a file on one side cannot be read.
    pub fn instead(&self, pair: &Pair) -> Option<Diff> {
        let [old, new] = [(OLD, pair.old), (NEW, pair.new)]
            .map(|(side, at)| at.map(|at| &self.projects[side].found.configurations[at]));
        if let Some(remark) = old.and_then(|configuration| self.fault(OLD, configuration)) {
            return Some(Diff {
                changes: vec![broken("its files can no longer be read", remark)],
                ..Diff::default()
            });
        }
        let new = new.filter(|_| old.is_none())?;
        if let Some(remark) = self.fault(NEW, new) {
            let newcomer = super::compare::newcomer(self.projects[NEW].loaded(pair.new?));
            return Some(Diff {
                gaps: vec![gap("the old version cannot be read", remark)],
                ..newcomer
            });
        }
        self.orphans
            .contains(shared(self.projects, NEW, new.home.file()))
            .then(Diff::default)
    }

    /// For each new or edited file that seems to hold a configuration and gives none.
    pub fn strays(&self) -> Vec<(String, Diff)> {
        let [old, new] = self.projects.map(|project| {
            project
                .found
                .unread
                .iter()
                .map(|unread| unread.cause.diagnostic())
                .collect::<Vec<_>>()
        });
        let known: HashSet<&str> = old.iter().map(|remark| remark.span.content()).collect();
        let is_told = |remark: &Remark| {
            let file = remark.span.file();
            self.projects[NEW].found.unparsed.contains_key(file)
                && self.orphans.contains(shared(self.projects, NEW, file))
        };
        let stray = |remark: &Remark| {
            let diff = match remark.code {
                Code::Unchecked => Diff {
                    gaps: vec![gap("this file has changed", remark)],
                    ..Diff::default()
                },
                _ => Diff {
                    changes: vec![broken("this file cannot be read", remark)],
                    ..Diff::default()
                },
            };
            (remark.span.file().to_owned(), diff)
        };
        new.iter()
            .filter(|remark| !known.contains(remark.span.content()) && !is_told(remark))
            .map(stray)
            .collect()
    }
}

/// What was not followed, such as a remote base, and is not the same on both sides.
pub fn unfollowed(sides: Sides) -> Vec<Note> {
    fn identity(remark: &Remark) -> (&str, &str) {
        (
            &remark.message,
            remark
                .span
                .content()
                .get(remark.span.range.clone())
                .unwrap_or_default(),
        )
    }
    let reported = sides.map(|side| Vec::from_iter(side.configuration.reported()));
    let all = |side: usize| {
        reported[side]
            .iter()
            .filter(|remark| remark.code == Code::Unchecked)
    };
    let own = |side: usize| {
        let others: HashSet<_> = all(1 - side).map(identity).collect();
        all(side).filter(move |remark| !others.contains(&identity(remark)))
    };
    let note =
        |remark: &Remark| Note::new(&remark.message, Some(Location::new(remark.span.clone())));
    own(NEW).chain(own(OLD)).map(note).collect()
}

/// Where a Terraform value is unknown, any edit to its module may have changed it.
pub fn terraform(projects: Projects, sides: Sides) -> Option<Note> {
    let is_terraform = |file: &str| file.ends_with(".tf") || file.ends_with(".tfvars");
    let new = sides[NEW];
    let unknown = new
        .servers
        .diagnostics
        .iter()
        .find(|diagnostic| diagnostic.grade == Grade::Unchecked)?;
    let words = |project: &Project, file: &str| {
        let folder = path::parent(file);
        let mut names = project.files.list(folder);
        names.retain(|name| is_terraform(name));
        names.sort();
        let texts = names
            .iter()
            .filter_map(|name| project.files.text(&path::join(folder, name)).ok());
        texts
            .map(|text| {
                text.replace(
                    |character: char| character.is_whitespace() || character == '\u{feff}',
                    "",
                )
            })
            .collect::<String>()
    };
    let [before, after] =
        sides.map(|side| Some(side.configuration.home.file()).filter(|file| is_terraform(file)));
    let text = format!(
        "the module has changed, and {}",
        unknown.message.trim_start_matches("not checked: ")
    );
    let differs = words(projects[OLD], before?) != words(projects[NEW], after?);
    differs.then(|| Note::new(text, Some(new.location(unknown.span))))
}
