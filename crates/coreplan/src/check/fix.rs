//! Tries fixes before they are offered, and applies them until none is left.

use std::collections::HashSet;

use coreplan_carriers::Error;
use serde::Serialize;

use super::{Finding, Fix, Problem, Report, Safety, Secrets};
use crate::change::compose;
use crate::loaded::{Loaded, SourceEdit};
use crate::rules::Rule;
use crate::{FileChange, Project};

const MOST_PASSES: usize = 10;
/// Each try is a whole load, so when fixes fail together only so many are tried alone.
const MOST_SINGLE_TRIES: usize = 16;

#[derive(Clone, Debug, Serialize)]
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
            let whole = |secrets: &Secrets, text: &str| secrets.mask_file(&change.file, text, 0..text.len());
            let (before, after) = (whole(&self.secrets, &change.before), whole(&self.report.secrets, &change.after));
            FileChange::new(&change.file, &before, &self.secrets.mask(&after))
        };
        self.changes.iter().map(mask).collect()
    }
}

/// Takes its cure from each problem that the cure would not remove.
pub(super) fn keep_cures(rule: &Rule, loaded: &Loaded, problems: &mut [Problem]) {
    let is_editable = |(source, edit): &SourceEdit| !loaded.located(*source).place(edit.range.clone()).is_preset();
    for problem in problems.iter_mut() {
        problem.cure.take_if(|cure| cure.edits.is_empty() || !cure.edits.iter().all(is_editable));
    }
    let curable: Vec<&Problem> = problems.iter().filter(|problem| problem.cure.is_some()).collect();
    if curable.is_empty() || cures(rule, loaded, &curable) {
        return;
    }
    for (tried, problem) in problems.iter_mut().filter(|problem| problem.cure.is_some()).enumerate() {
        if tried >= MOST_SINGLE_TRIES || !cures(rule, loaded, &[problem]) {
            problem.cure = None;
        }
    }
}

fn cures(rule: &Rule, loaded: &Loaded, problems: &[&Problem]) -> bool {
    let edits: Vec<SourceEdit> = problems.iter().flat_map(|it| &it.cure).flat_map(|cure| cure.edits.clone()).collect();
    let Some(after) = loaded.edited(&edits) else { return false };
    // Edited text is still placed in the user's file, so a problem that stays is found where it was.
    let start = |problem: &Problem, loaded: &Loaded| {
        let place = problem.at.place(loaded);
        (place.file().to_string(), place.range.start)
    };
    let remaining: HashSet<_> = rule.problems(&after).iter().map(|problem| start(problem, &after)).collect();
    (after.may_start() || !loaded.may_start()) && problems.iter().all(|it| !remaining.contains(&start(it, loaded)))
}

impl Project {
    /// The changes that one of this project's fixes makes.
    pub fn apply(&self, fix: &Fix) -> Result<Vec<FileChange>, Error> {
        Ok(self.rewrite(fix.edits.clone())?.0)
    }

    /// Applies every fix that is no less safe than `safety`, again and again until there is none.
    pub fn fix(&self, safety: Safety) -> Result<Fixed, Error> {
        let report = self.check()?;
        let mut result = Fixed { changes: Vec::new(), fixed: Vec::new(), secrets: report.secrets.clone(), report };
        let mut latest = None;
        for _ in 0..MOST_PASSES {
            let project: &Project = latest.as_ref().unwrap_or(self);
            let chosen = disjoint(&result.report.findings, safety);
            let singles = chosen.chunks(1).take(MOST_SINGLE_TRIES);
            let mut tries = std::iter::once(&chosen[..]).filter(|all| all.len() > 1).chain(singles);
            let Some((batch, (changes, after))) = tries.find_map(|batch| Some((batch, project.try_fixes(batch)?)))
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
        let edits = findings.iter().flat_map(|finding| &finding.fix).flat_map(|fix| fix.edits.clone());
        let (changes, after) = self.rewrite(edits.collect()).ok()?;
        let stopped = after.map(|index, loaded| self.loaded(index).may_start() && !loaded.may_start()).ok()?;
        (!changes.is_empty() && !stopped.contains(&true)).then_some((changes, after))
    }
}

/// The findings whose fixes touch none of the same lines. The others wait for the next pass.
fn disjoint(findings: &[Finding], safety: Safety) -> Vec<&Finding> {
    let mut taken = HashSet::new();
    let mut is_free = |fix: &Fix| {
        let places = fix.edits.iter().map(|(text, edit)| text.place(edit.range.clone()));
        let lines = places.flat_map(|it| (it.start().0..=it.end().0).map(move |line| (it.file().to_string(), line)));
        let lines: HashSet<_> = lines.collect();
        let is_free = taken.is_disjoint(&lines);
        taken.extend(lines.into_iter().filter(|_| is_free));
        is_free
    };
    findings.iter().filter(|it| it.fix.as_ref().is_some_and(|fix| fix.safety <= safety && is_free(fix))).collect()
}
