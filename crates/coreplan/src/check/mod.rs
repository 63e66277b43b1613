//! Will it start, and will it do what was meant?

mod fix;
mod problem;
mod report;

use std::collections::HashMap;

use coreplan_carriers::{Error, Remark};
use coreplan_coredns::server;

pub use fix::Fixed;
pub(crate) use problem::Problem;
pub use report::{Finding, Fix, Label, Report, Safety, Severity, Starts, Summary};

use crate::loaded::Loaded;
use crate::{Location, Project, rules};

impl Project {
    /// Runs every rule on every configuration. A finding that several share is given once.
    pub fn check(&self) -> Result<Report, Error> {
        let mut report = Report::default();
        let mut positions: HashMap<_, usize> = HashMap::new();
        for ((summary, findings), secrets) in self.map(|_, loaded| (check(loaded), loaded.secrets()))? {
            for mut finding in findings {
                let position = *positions.entry(finding.identity()).or_insert(report.findings.len());
                match report.findings.get_mut(position) {
                    Some(shared) if shared.configurations.last() == Some(&summary.name) => {}
                    Some(shared) => shared.configurations.push(summary.name.clone()),
                    None => {
                        finding.configurations.push(summary.name.clone());
                        report.findings.push(finding);
                    }
                }
            }
            report.configurations.push(summary);
            report.secrets.extend(secrets);
        }
        let unread = self.found.unread.iter().map(|it| unread(&it.remark));
        report.findings.extend(unread.filter(|it| positions.insert(it.identity(), 0).is_none()));
        report.findings.sort_by_cached_key(|it| (it.location.file.clone(), it.location.line, it.location.column));
        Ok(report)
    }
}

fn check(loaded: &Loaded) -> (Summary, Vec<Finding>) {
    let configuration = &loaded.configuration;
    let others: Vec<Loaded> = configuration.alternatives.iter().cloned().map(Loaded::new).collect();
    let all: Vec<&Loaded> = std::iter::once(loaded).chain(&others).collect();
    let starts = match loaded.servers.starts() {
        starts if others.iter().any(|other| other.servers.starts() != starts) => Starts::Unknown,
        server::Starts::Yes => Starts::Yes,
        server::Starts::No => Starts::No,
        server::Starts::Unknown => Starts::Unknown,
    };
    let summary = Summary {
        name: configuration.name.clone(),
        location: Location::new(configuration.home.clone()),
        carrier: configuration.carrier.name(),
        coredns: configuration.release.release.to_string(),
        coredns_reason: configuration.release.why.clone(),
        platforms: all.iter().filter_map(|it| it.configuration.platform).map(|it| it.to_string()).collect(),
        starts,
        assumptions: loaded.assumptions(),
    };
    let findings = if others.is_empty() { findings(loaded) } else { across_platforms(&all, &summary.platforms) };
    (summary, findings)
}

pub(crate) fn findings(loaded: &Loaded) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in rules::ALL {
        let mut problems = rule.problems(loaded);
        fix::keep_cures(rule, loaded, &mut problems);
        findings.extend(problems.into_iter().filter_map(|problem| problem.into_finding(rule, loaded)));
    }
    findings
}

/// A finding about a file that gave no configuration.
fn unread(remark: &Remark) -> Finding {
    let rule = rules::ALL.iter().find(|rule| rule.name == remark.rule);
    Finding {
        rule: remark.rule,
        severity: rule.map_or(Severity::Error, |rule| rule.severity),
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
fn across_platforms(all: &[&Loaded], platforms: &[String]) -> Vec<Finding> {
    let mut merged: Vec<(Finding, Vec<&str>)> = Vec::new();
    let mut positions = HashMap::new();
    for (loaded, platform) in all.iter().zip(platforms) {
        for finding in findings(loaded) {
            let position = *positions
                .entry((finding.rule, finding.location.to_string(), finding.location.column))
                .or_insert(merged.len());
            match merged.get_mut(position) {
                Some((first, on)) => {
                    first.severity = first.severity.min(finding.severity);
                    on.extend(Some(platform.as_str()).filter(|it| on.last() != Some(it)));
                }
                None => merged.push((finding, vec![platform])),
            }
        }
    }
    let qualify = |(mut finding, on): (Finding, Vec<&str>)| {
        if on.len() < all.len() {
            finding.message = format!("on {}: {}", on.join(", "), finding.message);
            finding.notes.push("pass --platform to say where this ConfigMap is used".into());
            (finding.severity, finding.fix) = (Severity::Note, None);
        }
        finding
    };
    merged.into_iter().map(qualify).collect()
}
