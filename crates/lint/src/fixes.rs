//! Tries each fix before it is offered.

use std::collections::HashSet;

use coreplan_analysis::{Loaded, SourceEdit};

use crate::problem::Problem;
use crate::rule::Rule;

/// Each try is a whole load, so when fixes fail together only so many are tried alone.
const MAX_SINGLE_TRIES: usize = 16;

/// Takes its cure from each problem that the cure would not remove.
pub(super) fn keep_working_fixes(rule: &Rule, loaded: &Loaded, problems: &mut [Problem]) {
    let is_editable = |(source, edit): &SourceEdit| {
        !loaded
            .located(*source)
            .place(edit.range.clone())
            .is_preset()
    };
    for problem in problems.iter_mut() {
        problem
            .cure
            .take_if(|cure| cure.edits.is_empty() || !cure.edits.iter().all(is_editable));
    }
    let curable: Vec<&Problem> = problems
        .iter()
        .filter(|problem| problem.cure.is_some())
        .collect();
    if curable.is_empty() || cures(rule, loaded, &curable) {
        return;
    }
    for (tried, problem) in problems
        .iter_mut()
        .filter(|problem| problem.cure.is_some())
        .enumerate()
    {
        if tried >= MAX_SINGLE_TRIES || !cures(rule, loaded, &[problem]) {
            problem.cure = None;
        }
    }
}

fn cures(rule: &Rule, loaded: &Loaded, problems: &[&Problem]) -> bool {
    let edits: Vec<SourceEdit> = problems
        .iter()
        .flat_map(|problem| &problem.cure)
        .flat_map(|cure| cure.edits.clone())
        .collect();
    let Some(after) = loaded.edited(&edits) else {
        return false;
    };
    // Edited text is still placed in the user's file, so a problem that stays is found where it was.
    let start = |problem: &Problem, loaded: &Loaded| {
        let place = problem.at.place(loaded);
        (place.file().to_string(), place.range.start)
    };
    let remaining: HashSet<_> = rule
        .problems(&after)
        .iter()
        .map(|problem| start(problem, &after))
        .collect();
    (after.may_start() || !loaded.may_start())
        && problems
            .iter()
            .all(|problem| !remaining.contains(&start(problem, loaded)))
}
