//! Will it start, and will it do what was meant?

mod ci;
mod fix;
mod identity;
mod ignore;
mod policy;
mod problem;
mod report;
mod secrets;

use std::collections::{BTreeMap, HashMap};

use coreplan_carriers::{Error, Located, Remark};
use coreplan_coredns::server;

pub use fix::Fixed;
pub(crate) use policy::way_out;
pub(crate) use problem::Problem;
pub use report::{Finding, Fix, Label, Report, Safety, Severity, Starts, Summary};
pub(crate) use secrets::Secrets;

use crate::loaded::Loaded;
use crate::{Location, Project, rules};
use ignore::Ignore;
use policy::Policy;

/// What the rules found in one configuration, less what is ignored.
#[derive(Default)]
struct Examined {
    findings: Vec<Finding>,
    /// Each comment, with the finding that it gets if no configuration needs it.
    ignores: Vec<(Ignore, Option<Finding>)>,
    secrets: Secrets,
}

impl Project {
    /// Runs every rule on every configuration. A finding that several share is given once.
    pub fn check(&self) -> Result<Report, Error> {
        let mut report = Report::default();
        let mut positions: HashMap<_, usize> = HashMap::new();
        let mut all: Vec<_> = self.map(|_, loaded| check(loaded))?.into_iter().collect::<Result<_, _>>()?;
        if self.settings.select.is_empty() {
            note_unused(&mut all);
        }
        for (index, (summary, Examined { findings, secrets, .. })) in all.into_iter().enumerate() {
            let loaded = self.loaded(index);
            for block in &loaded.servers.blocks {
                let head = loaded.place(block.head());
                report.blocks.insert((head.file().into(), head.range.start), secrets.mask(&block.title()));
            }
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
        for file in &self.found.unread {
            let Some(finding) = Policy::new(&file.settings)?.apply(unread(&file.remark)) else { continue };
            if positions.insert(finding.identity(), 0).is_none() {
                let place = &finding.location.place;
                report.secrets.add_strays(&Located::file(place.file(), place.content().into()));
                report.findings.push(finding.fit_to_show(&report.secrets));
            }
        }
        report.findings.sort_by_cached_key(|it| (it.location.file.clone(), it.location.line, it.location.column));
        Ok(report)
    }
}

/// A file may serve several configurations, and a comment in it be meant for just one.
fn note_unused(all: &mut [(Summary, Examined)]) {
    let mut is_needed: BTreeMap<_, bool> = BTreeMap::new();
    for (ignore, _) in all.iter().flat_map(|(_, examined)| &examined.ignores) {
        *is_needed.entry(ignore.identity()).or_default() |= ignore.is_needed;
    }
    for (_, Examined { findings, ignores, .. }) in all {
        findings.extend(ignores.drain(..).filter_map(|(ignore, note)| note.filter(|_| !is_needed[&ignore.identity()])));
    }
}

fn check(loaded: &Loaded) -> Result<(Summary, Examined), Error> {
    let configuration = &loaded.configuration;
    let policy = Policy::new(&configuration.settings)?;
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
    let mut each: Vec<Examined> = all.iter().map(|loaded| examine(loaded, &policy)).collect();
    let examined = if others.is_empty() { each.remove(0) } else { across_platforms(each, &summary.platforms) };
    Ok((summary, examined))
}

/// Settings that name no rule are passed over here, since `check` refuses them.
pub(crate) fn findings(loaded: &Loaded) -> Vec<Finding> {
    examine(loaded, &Policy::new(&loaded.configuration.settings).unwrap_or_default()).findings
}

fn examine(loaded: &Loaded, policy: &Policy) -> Examined {
    let mut findings = Vec::new();
    for rule in rules::ALL {
        let mut problems = rule.problems(loaded);
        fix::keep_cures(rule, loaded, &mut problems);
        findings.extend(problems.into_iter().filter_map(|problem| problem.into_finding(rule, loaded)));
    }
    let with_note = |ignore: Ignore| {
        let note = ignore.note(loaded).and_then(|note| policy.apply(note));
        (ignore, note)
    };
    let ignores = ignore::apply(loaded, &mut findings).into_iter().map(with_note).collect();
    let secrets = Secrets::of(loaded);
    let findings = findings.into_iter().filter_map(|it| policy.apply(it)).map(|it| it.fit_to_show(&secrets)).collect();
    Examined { findings, ignores, secrets }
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
fn across_platforms(each: Vec<Examined>, platforms: &[String]) -> Examined {
    let (count, mut whole) = (each.len(), Examined::default());
    let mut merged: Vec<(Finding, Vec<&str>)> = Vec::new();
    let mut positions = HashMap::new();
    for (examined, platform) in each.into_iter().zip(platforms) {
        whole.ignores.extend(examined.ignores);
        whole.secrets.extend(examined.secrets);
        for finding in examined.findings {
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
        if on.len() < count {
            finding.message = format!("on {}: {}", on.join(", "), finding.message);
            finding.notes.push("pass --platform to say where this ConfigMap is used".into());
            (finding.severity, finding.fix) = (Severity::Note, None);
        }
        finding
    };
    Examined { findings: merged.into_iter().map(qualify).collect(), ..whole }
}
