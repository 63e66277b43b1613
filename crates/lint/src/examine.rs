//! Runs every rule on one configuration.

use std::collections::{BTreeMap, HashMap};

use coreplan_analysis::{Loaded, Location, Secrets};
use coreplan_sources::Remark;

use crate::finding::{Finding, Severity};
use crate::ignore::{self, Ignore};
use crate::policy::Policy;
use crate::{fixes, rules};

/// What the rules found in one configuration, less what is ignored.
#[derive(Default)]
pub struct Examined {
    pub findings: Vec<Finding>,
    /// Each comment, with the finding that it gets if no configuration needs it.
    ignores: Vec<(Ignore, Option<Finding>)>,
    pub secrets: Secrets,
}

/// A file may serve several configurations, and a comment in it be meant for just one.
pub fn note_unused(all: &mut [Examined]) {
    let mut is_needed: BTreeMap<_, bool> = BTreeMap::new();
    for (ignore, _) in all.iter().flat_map(|examined| &examined.ignores) {
        *is_needed.entry(ignore.identity()).or_default() |= ignore.is_needed;
    }
    for Examined {
        findings, ignores, ..
    } in all
    {
        findings.extend(
            ignores
                .drain(..)
                .filter_map(|(ignore, note)| note.filter(|_| !is_needed[&ignore.identity()])),
        );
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
    for rule in rules::ALL {
        let mut problems = rule.problems(loaded);
        fixes::keep_working_fixes(rule, loaded, &mut problems);
        findings.extend(
            problems
                .into_iter()
                .filter_map(|problem| problem.into_finding(rule.name, rule.severity, loaded)),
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

/// A finding about a file that gave no configuration.
pub fn unread(remark: &Remark) -> Finding {
    let rule = rules::reporter(remark.code);
    Finding {
        rule: rule.name,
        severity: rule.severity,
        message: remark.message.clone(),
        location: Location::new(remark.place.clone()),
        configurations: Vec::new(),
        labels: Vec::new(),
        notes: Vec::new(),
        help: remark.help.clone(),
        witness: None,
        fix: None,
    }
}

/// What holds on only some of the platforms becomes a note that names them.
pub fn across_platforms(each: Vec<Examined>, platforms: &[String]) -> Examined {
    let count = each.len();
    let mut whole = Examined::default();
    let mut merged: Vec<(Finding, Vec<&str>)> = Vec::new();
    let mut positions = HashMap::new();
    for (examined, platform) in each.into_iter().zip(platforms) {
        whole.ignores.extend(examined.ignores);
        whole.secrets.extend(examined.secrets);
        for finding in examined.findings {
            let position = *positions
                .entry((
                    finding.rule,
                    finding.location.to_string(),
                    finding.location.column,
                ))
                .or_insert(merged.len());
            match merged.get_mut(position) {
                Some((first, on)) => {
                    first.severity = first.severity.min(finding.severity);
                    on.extend(Some(platform.as_str()).filter(|name| on.last() != Some(name)));
                }
                None => merged.push((finding, vec![platform])),
            }
        }
    }
    let qualify = |(mut finding, on): (Finding, Vec<&str>)| {
        if on.len() < count {
            finding.message = format!("on {}: {}", on.join(", "), finding.message);
            finding
                .notes
                .push("pass --platform to say where this ConfigMap is used".into());
            (finding.severity, finding.fix) = (Severity::Note, None);
        }
        finding
    };
    Examined {
        findings: merged.into_iter().map(qualify).collect(),
        ..whole
    }
}
