//! Tries each fix before it is offered.
//!
//! A fix is offered if it can be written into the user's file, removes its problem and brings no new error. If a
//! query showed the problem, the fix must also change some reply. It is safe only if no reply changes.

use std::collections::{HashMap, HashSet};

use coreplan_analysis::search::probes;
use coreplan_analysis::{Loaded, SourceEdit};
use coreplan_coredns::dns::ResponseCode;
use coreplan_coredns::server::{Outcome, Query, Reply};
use coreplan_sources::lower;

use crate::finding::{Safety, Severity};
use crate::problem::Problem;
use crate::rule::Rule;
use crate::rules::RuleId;

/// Each try is a whole load, so when fixes fail together only so many are tried alone.
const MAX_SINGLE_TRIES: usize = 16;

/// Takes the fix from each problem that it would not cure, and marks as unsafe those that change an answer.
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
            .take_if(|fix| fix.edits.is_empty() || !fix.edits.iter().all(is_editable));
    }
    let mut fixable: Vec<&mut Problem> = problems
        .iter_mut()
        .filter(|problem| problem.cure.is_some())
        .collect();
    if fixable.is_empty() || try_together(rule, loaded, &mut fixable) {
        return;
    }
    let was_alone = fixable.len() == 1;
    for (tried, problem) in fixable.into_iter().enumerate() {
        if was_alone || tried >= MAX_SINGLE_TRIES || !try_together(rule, loaded, &mut [problem]) {
            problem.cure = None;
        }
    }
}

/// Whether the fixes of all these problems work when they are made at once. If so, it settles their safety.
fn try_together(rule: &Rule, loaded: &Loaded, problems: &mut [&mut Problem]) -> bool {
    let edits: Vec<SourceEdit> = problems
        .iter()
        .flat_map(|problem| &problem.cure)
        .flat_map(|fix| fix.edits.clone())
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
    let is_gone = problems
        .iter()
        .all(|problem| !remaining.contains(&start(problem, loaded)));
    // A witness may fail for a second reason too, so a fix is idle only if no other reply changes either.
    let is_idle = || {
        problems
            .iter()
            .all(|problem| keeps_symptom(problem, loaded, &after))
            && !changes_an_answer(loaded, &after)
    };
    let works = is_gone
        && !is_idle()
        && lower(loaded.aimed(&edits)).is_ok_and(|files| !files.is_empty())
        && !brings_error(loaded, &after);
    if !works {
        return false;
    }
    let mut safe: Vec<_> = problems
        .iter_mut()
        .flat_map(|problem| &mut problem.cure)
        .filter(|fix| fix.safety == Safety::Safe)
        .collect();
    if !safe.is_empty() && changes_an_answer(loaded, &after) {
        for fix in &mut safe {
            fix.safety = Safety::Unsafe;
        }
    }
    true
}

/// Whether the query that shows the problem gets the same reply as before.
fn keeps_symptom(problem: &Problem, before: &Loaded, after: &Loaded) -> bool {
    let Some(Ok(query)) = problem
        .witness
        .as_ref()
        .map(|witness| witness.to_query(before.configuration.port))
    else {
        return false;
    };
    // An unknown reply shows nothing, and NXDOMAIN may be for a Service that the input merely lacks.
    let reply = before.servers.ask(&query);
    let is_denied = reply
        .message
        .is_some_and(|message| message.metadata.response_code == ResponseCode::NXDomain);
    reply.outcome != Outcome::Unknown && !is_denied && have_same_reply(&query, before, after)
}

fn changes_an_answer(before: &Loaded, after: &Loaded) -> bool {
    before.may_start()
        && probes(&[&before.servers, &after.servers])
            .iter()
            .any(|probe| !have_same_reply(&probe.query(), before, after))
}

fn have_same_reply(query: &Query, before: &Loaded, after: &Loaded) -> bool {
    let old = before.servers.ask(query);
    let new = after.servers.ask(query);
    let hops = |reply: &Reply| -> Vec<_> {
        reply
            .hops
            .iter()
            .map(|hop| (hop.to.clone(), hop.name.clone()))
            .collect()
    };
    old.outcome == new.outcome
        && old.kept_for == new.kept_for
        && old.message == new.message
        && hops(&old) == hops(&new)
}

fn brings_error(before: &Loaded, after: &Loaded) -> bool {
    if before.may_start() != after.may_start() {
        // Most rules cannot run on a Corefile that does not load, so what they find now may have been there before.
        return before.may_start();
    }
    let found = count_errors(after);
    if found.is_empty() {
        return false;
    }
    let known = count_errors(before);
    found
        .iter()
        .any(|(rule, count)| known.get(rule).is_none_or(|known| count > known))
}

fn count_errors(loaded: &Loaded) -> HashMap<RuleId, usize> {
    let mut counts = HashMap::new();
    for &id in RuleId::ALL
        .iter()
        .filter(|id| id.rule().severity == Severity::Error)
    {
        for problem in id.rule().problems(loaded) {
            if problem
                .into_finding(id, loaded)
                .is_some_and(|finding| finding.severity == Severity::Error)
            {
                *counts.entry(id).or_default() += 1;
            }
        }
    }
    counts
}
