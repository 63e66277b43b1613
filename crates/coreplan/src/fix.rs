//! Applies the fixes that `check` offers, until none is left.

use std::collections::HashSet;

use coreplan_analysis::Secrets;
use coreplan_sources::Error;
use serde::Serialize;

use crate::change::{FileChange, compose};
use crate::check::{Finding, Fix, Report, Safety};
use crate::project::Project;

const MAX_PASSES: usize = 10;
/// Each try is a whole load, so when fixes fail together only so many are tried alone.
const MAX_SINGLE_TRIES: usize = 16;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Fixed {
    pub changes: Vec<FileChange>,
    /// The findings whose fixes were applied.
    pub fixed: Vec<Finding>,
    /// What is left.
    #[serde(flatten)]
    pub report: Report,
    /// Those of the files as they were.
    #[serde(skip)]
    secrets: Secrets,
}

impl Fixed {
    /// The changes with their secrets masked: to be shown, and never written.
    pub fn preview(&self) -> Vec<FileChange> {
        let mask = |change: &FileChange| {
            let whole = |secrets: &Secrets, text: &str| {
                secrets.mask_file(&change.file, text, 0..text.len())
            };
            let before = whole(&self.secrets, &change.before);
            let after = whole(&self.report.secrets, &change.after);
            FileChange::new(&change.file, &before, &self.secrets.mask(&after))
        };
        self.changes.iter().map(mask).collect()
    }
}

impl Project {
    /// The changes that one of this project's fixes makes.
    pub fn apply(&self, fix: &Fix) -> Result<Vec<FileChange>, Error> {
        Ok(self.rewrite(fix.edits.clone())?.0)
    }

    /// Applies every fix that is no less safe than `safety`, again and again until there is none.
    pub fn fix(&self, safety: Safety) -> Result<Fixed, Error> {
        let report = self.check()?;
        let mut result = Fixed {
            changes: Vec::new(),
            fixed: Vec::new(),
            secrets: report.secrets.clone(),
            report,
        };
        let mut latest = None;
        for _ in 0..MAX_PASSES {
            let project: &Project = latest.as_ref().unwrap_or(self);
            let chosen = disjoint(&result.report.findings, safety);
            let singles = chosen.chunks(1).take(MAX_SINGLE_TRIES);
            let mut tries = std::iter::once(&chosen[..])
                .filter(|all| all.len() > 1)
                .chain(singles);
            let Some((batch, (changes, after))) =
                tries.find_map(|batch| Some((batch, project.try_fixes(batch)?)))
            else {
                break;
            };
            result.fixed.extend(batch.iter().copied().cloned());
            compose(&mut result.changes, changes);
            result.report = after.check()?;
            latest = Some(after);
        }
        Ok(result)
    }

    /// A file may serve several configurations, and a fix for one must not stop another.
    fn try_fixes(&self, findings: &[&Finding]) -> Option<(Vec<FileChange>, Project)> {
        let edits = findings
            .iter()
            .flat_map(|finding| &finding.fix)
            .flat_map(|fix| fix.edits.clone());
        let (changes, after) = self.rewrite(edits.collect()).ok()?;
        let stopped = after
            .map(|index, loaded| self.loaded(index).may_start() && !loaded.may_start())
            .ok()?;
        (!changes.is_empty() && !stopped.contains(&true)).then_some((changes, after))
    }
}

/// The findings whose fixes touch none of the same lines. The others wait for the next pass.
fn disjoint(findings: &[Finding], safety: Safety) -> Vec<&Finding> {
    let mut taken = HashSet::new();
    let mut is_free = |fix: &Fix| {
        let places = fix
            .edits
            .iter()
            .map(|(text, edit)| text.place(edit.range.clone()));
        let lines = places.flat_map(|place| {
            (place.start().0..=place.end().0).map(move |line| (place.file().to_string(), line))
        });
        let lines: HashSet<_> = lines.collect();
        let is_free = taken.is_disjoint(&lines);
        taken.extend(lines.into_iter().filter(|_| is_free));
        is_free
    };
    findings
        .iter()
        .filter(|finding| {
            finding
                .fix
                .as_ref()
                .is_some_and(|fix| fix.safety <= safety && is_free(fix))
        })
        .collect()
}
