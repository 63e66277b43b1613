//! Runs every rule on one configuration.

use std::collections::{HashMap, HashSet};

use coreplan_analysis::{Loaded, Location, Secrets};
use coreplan_coredns::Release;
use coreplan_sources::Place;
use coreplan_sources::release::ReleaseSource;
use coreplan_syntax::{Diagnostic, Grade};

use crate::finding::{Finding, Severity};
use crate::fixes;
use crate::ignore::{self, Ignore};
use crate::policy::Policy;
use crate::problem::first_words;
use crate::rules::RuleId;

/// What the rules found in one configuration, less what is ignored.
#[derive(Default)]
pub struct Examined {
    pub findings: Vec<Finding>,
    /// Each comment, with the finding that it gets if no configuration needs it.
    pub(crate) ignores: Vec<(Ignore, Option<Finding>)>,
    pub secrets: Secrets,
}

/// Adds a note for each `ignore` comment that no configuration needs.
///
/// A file may serve several configurations, and a comment in it may be meant for just one.
pub fn note_unused(all: &mut [Examined]) {
    let ignores = all.iter().flat_map(|examined| &examined.ignores);
    let needed: HashSet<_> = ignores
        .filter(|(ignore, _)| ignore.is_needed)
        .map(|(ignore, _)| ignore.identity())
        .collect();
    for examined in all {
        for (ignore, note) in examined.ignores.drain(..) {
            if !needed.contains(&ignore.identity()) {
                examined.findings.extend(note);
            }
        }
    }
}

/// Settings that name no rule are passed over here, since `check` refuses them.
pub fn findings(loaded: &Loaded) -> Vec<Finding> {
    examine(
        loaded,
        &Policy::new(&loaded.configuration.settings).unwrap_or_default(),
    )
    .findings
}

pub fn examine(loaded: &Loaded, policy: &Policy) -> Examined {
    let mut findings = Vec::new();
    for &id in RuleId::ALL {
        let rule = id.rule();
        let mut problems = rule.problems(loaded);
        fixes::keep_working_fixes(rule, loaded, &mut problems);
        findings.extend(
            problems
                .into_iter()
                .filter_map(|problem| problem.into_finding(id, loaded)),
        );
    }
    let with_note = |ignore: Ignore| {
        let note = ignore.note(loaded).and_then(|note| policy.apply(note));
        (ignore, note)
    };
    let ignores = ignore::apply(loaded, &mut findings)
        .into_iter()
        .map(with_note)
        .collect();
    if let Some(gap) = loaded.configuration.record.rewriter() {
        for finding in findings
            .iter_mut()
            .filter(|finding| finding.severity > Severity::Note)
        {
            finding.severity = Severity::Note;
            finding.notes.push(format!(
                "this may not hold, since {} was not checked",
                gap.what
            ));
        }
    }
    soften_guessed_refusals(loaded, &mut findings);
    join_unchecked(&mut findings);
    let secrets = Secrets::of(loaded);
    let findings = findings
        .into_iter()
        .filter_map(|finding| policy.apply(finding))
        .map(|finding| finding.fit_to_show(&secrets))
        .collect();
    Examined {
        findings,
        ignores,
        secrets,
    }
}

/// A file that only the newest release refuses most likely runs today, if that release is a mere guess.
fn soften_guessed_refusals(loaded: &Loaded, findings: &mut [Finding]) {
    if !matches!(loaded.configuration.release.source, ReleaseSource::Guess)
        || loaded.failure().is_none()
    {
        return;
    }
    let Some(previous) = Release::all().rev().nth(1) else {
        return;
    };
    if loaded.on_release(previous).failure().is_some() {
        return;
    }
    let refusals = loaded
        .servers
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.grade != Grade::Unchecked);
    let rules: HashSet<RuleId> = refusals
        .map(|diagnostic| RuleId::reporting(diagnostic.code))
        .collect();
    for finding in findings {
        if finding.severity == Severity::Error && rules.contains(&finding.rule) {
            finding.severity = Severity::Warning;
            finding.notes.push(format!(
                "it starts on {previous}, and nothing says which release runs it (--coredns)"
            ));
        }
    }
}

/// Keeps one `unchecked` note for each cause, and counts its other places in that note.
fn join_unchecked(findings: &mut Vec<Finding>) {
    let is_unchecked = |finding: &Finding| finding.rule == RuleId::Unchecked;
    let mut counts: HashMap<String, usize> = HashMap::new();
    for finding in findings.iter().filter(|finding| is_unchecked(finding)) {
        *counts.entry(finding.message.clone()).or_default() += 1;
    }
    findings.retain_mut(|finding| {
        if !is_unchecked(finding) {
            return true;
        }
        let count = counts.remove(&finding.message);
        if let Some(count @ 2..) = count {
            finding
                .notes
                .push(format!("this is the first of {count} such places"));
        }
        count.is_some()
    });
}

/// A finding about a file that gave no configuration.
pub fn unread(diagnostic: &Diagnostic<Place>) -> Finding {
    let rule = RuleId::reporting(diagnostic.code);
    Finding {
        rule,
        severity: rule.rule().severity,
        message: diagnostic.message.clone(),
        location: Location::new(diagnostic.span.clone()),
        configurations: Vec::new(),
        labels: Vec::new(),
        notes: Vec::new(),
        help: diagnostic.help.clone(),
        supply: diagnostic.supply.clone(),
        witness: None,
        fix: None,
        subject: first_words(&diagnostic.span),
    }
}
