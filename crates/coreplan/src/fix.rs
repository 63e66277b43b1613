//! Applies the fixes that `check` offers, until none is left.

use std::collections::HashSet;

use coreplan_sources::Error;
use serde::Serialize;

use crate::change::{FileChange, compose};
use crate::check::{Finding, Fix, Report, Safety};
use crate::diff::DiffOptions;
use crate::project::Project;
use crate::rewrite::{Purpose, Rewritten, changes_an_answer};

const MAX_PASSES: usize = 10;
/// Each try is a whole load, so when fixes fail together only so many are tried alone.
const MAX_SINGLE_TRIES: usize = 16;

/// The result of [`Project::fix`].
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Fixed {
    /// The files to write.
    pub changes: Vec<FileChange>,
    /// The findings whose fixes were applied.
    pub fixed: Vec<Finding>,
    /// The findings that are left. Where a fix was refused, the finding has none, and a note says why.
    #[serde(flatten)]
    pub report: Report,
}

impl Project {
    /// The changes that one of this project's fixes makes.
    pub fn apply(&self, fix: &Fix) -> Result<Vec<FileChange>, Error> {
        let changes = self.try_fixes(&[fix], fix.safety)?.changes;
        self.require_others_unharmed(&changes)?;
        Ok(changes)
    }

    /// Applies every fix that is no less safe than `safety`, again and again until there is none.
    ///
    /// It is refused if the fixes would harm a configuration outside this project that reads the same files.
    pub fn fix(&self, safety: Safety) -> Result<Fixed, Error> {
        let mut result = Fixed {
            changes: Vec::new(),
            fixed: Vec::new(),
            report: self.check()?,
        };
        let mut latest = None;
        for _ in 0..MAX_PASSES {
            let project: &Project = latest.as_ref().unwrap_or(self);
            let Some((fixed, rewritten)) = project.fix_once(&mut result.report.findings, safety)
            else {
                break;
            };
            result.fixed.extend(fixed);
            compose(&mut result.changes, rewritten.changes);
            result.report = rewritten.after.check()?;
            latest = Some(rewritten.after);
        }
        self.require_others_unharmed(&result.changes)?;
        Ok(result)
    }

    /// Applies as many fixes as it can at once, or else the first that works alone.
    fn fix_once(
        &self,
        findings: &mut [Finding],
        safety: Safety,
    ) -> Option<(Vec<Finding>, Rewritten)> {
        let chosen = disjoint(findings, safety);
        if chosen.len() > 1 {
            let fixes: Vec<&Fix> = chosen
                .iter()
                .flat_map(|&index| &findings[index].fix)
                .collect();
            if let Ok(rewritten) = self.try_fixes(&fixes, safety) {
                return Some((
                    chosen
                        .iter()
                        .map(|&index| findings[index].clone())
                        .collect(),
                    rewritten,
                ));
            }
        }
        for index in chosen.into_iter().take(MAX_SINGLE_TRIES) {
            let finding = &mut findings[index];
            match self.try_fixes(&[finding.fix.as_ref()?], safety) {
                Ok(rewritten) => return Some((vec![finding.clone()], rewritten)),
                Err(refusal) => {
                    finding.fix = None;
                    finding
                        .notes
                        .push(format!("not fixed: {}", refusal.message()));
                }
            }
        }
        None
    }

    /// A fix was tried on the configuration that has the finding, but its file may serve others in the project.
    fn try_fixes(&self, fixes: &[&Fix], safety: Safety) -> Result<Rewritten, Error> {
        let edits = fixes.iter().flat_map(|fix| fix.edits.clone()).collect();
        let rewritten = self.rewrite(edits, Purpose::Preview)?;
        if rewritten.changes.is_empty() {
            return Err(Error::new("the fix changes no file").refusal());
        }
        if safety == Safety::Safe {
            self.require_same_answers(&rewritten.after)?;
        }
        Ok(rewritten)
    }

    fn require_same_answers(&self, after: &Project) -> Result<(), Error> {
        let diff = self.diff(after, &DiffOptions::default())?;
        let started = |name: &String| {
            let position = after
                .found
                .configurations
                .iter()
                .position(|configuration| configuration.name == *name);
            position.is_none_or(|position| self.loaded(position).may_start())
        };
        for change in diff
            .changes
            .iter()
            .filter(|change| changes_an_answer(change))
        {
            if let Some(name) = change.configurations.iter().find(|name| started(name)) {
                let message = format!("it changes answers in {name}, and so takes --unsafe-fixes");
                return Err(Error::new(message).refusal());
            }
        }
        Ok(())
    }
}

/// The positions of the findings whose fixes touch none of the same lines. The others wait for the next pass.
fn disjoint(findings: &[Finding], safety: Safety) -> Vec<usize> {
    let mut taken = HashSet::new();
    let mut chosen = Vec::new();
    for (index, finding) in findings.iter().enumerate() {
        let Some(fix) = finding.fix.as_ref().filter(|fix| fix.safety <= safety) else {
            continue;
        };
        let lines = lines_of(fix);
        if taken.is_disjoint(&lines) {
            taken.extend(lines);
            chosen.push(index);
        }
    }
    chosen
}

/// The files and line numbers that a fix touches.
fn lines_of(fix: &Fix) -> HashSet<(String, usize)> {
    let mut lines = HashSet::new();
    for (text, edit) in &fix.edits {
        let place = text.place(edit.range.clone());
        let (first, _) = place.start();
        let (last, _) = place.end();
        lines.extend((first..=last).map(|line| (place.file().to_string(), line)));
    }
    lines
}
