//! Will it start, and will it do what was meant?

mod ci;
mod excerpt;
mod identity;
mod markdown;
mod report;
mod text;

use std::collections::HashMap;

use coreplan_analysis::{Loaded, Location};
use coreplan_coredns::server;
use coreplan_lint::{Examined, Policy, across_platforms, examine, note_unused, unread};
use coreplan_sources::release::ReleaseSource;
use coreplan_sources::{Error, Located};

use crate::project::Project;

pub use coreplan_lint::{Finding, Fix, Label, RuleId, Safety, Severity};
pub use report::{Releases, Report, Starts, Summary};

impl Project {
    /// Runs every rule on every configuration. A finding that several share is given once.
    pub fn check(&self) -> Result<Report, Error> {
        let mut report = self.check_as_typed()?;
        let ranges = self.map(|_, loaded| starts_on(loaded))?;
        for (summary, releases) in report.configurations.iter_mut().zip(ranges) {
            summary.starts_on = releases;
        }
        Ok(report)
    }

    /// Like [`Self::check`], but without [`Summary::starts_on`], for an editor that checks at each keystroke.
    pub fn check_as_typed(&self) -> Result<Report, Error> {
        let all: Vec<usize> = (0..self.found.configurations.len()).collect();
        self.check_some(&all, &|| true)
    }

    /// Checks the configurations of these `indices`, for as long as the result `is_wanted`.
    ///
    /// It leaves out the releases on which each starts, which take longer to find than all the findings.
    pub(crate) fn check_some(
        &self,
        indices: &[usize],
        is_wanted: &(dyn Fn() -> bool + Sync),
    ) -> Result<Report, Error> {
        self.require_some()?;
        let require_wanted = || {
            if is_wanted() {
                return Ok(());
            }
            Err(Error::new("the check was given up"))
        };
        let results = self.files.map(indices, |&index| {
            require_wanted()?;
            check(self.loaded(index).within_limits()?)
        });
        require_wanted()?;
        let (summaries, mut all): (Vec<_>, Vec<_>) =
            results.into_iter().collect::<Result<_, _>>()?;
        if self.settings.select.is_empty() {
            note_unused(&mut all);
        }
        let mut report = Report::default();
        let mut positions: HashMap<_, usize> = HashMap::new();
        for ((&index, summary), examined) in indices.iter().zip(summaries).zip(all) {
            let Examined {
                findings, secrets, ..
            } = examined;
            let loaded = self.loaded(index);
            for block in &loaded.servers.blocks {
                let head = loaded.place(block.head());
                report.blocks.insert(
                    (head.file().into(), head.range.start),
                    secrets.mask(&block.title()),
                );
            }
            for mut finding in findings {
                let position = *positions
                    .entry(finding.appearance())
                    .or_insert(report.findings.len());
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
            let Some(finding) =
                Policy::new(&file.settings)?.apply(unread(&file.cause.diagnostic()))
            else {
                continue;
            };
            if positions.insert(finding.appearance(), 0).is_none() {
                let place = &finding.location.place;
                report
                    .secrets
                    .add_strays(&Located::file(place.file(), place.content().into()));
                report.findings.push(finding.fit_to_show(&report.secrets));
            }
        }
        report.findings.sort_by_cached_key(|finding| {
            (
                finding.location.file.clone(),
                finding.location.line,
                finding.location.column,
            )
        });
        Ok(report)
    }
}

fn check(loaded: &Loaded) -> Result<(Summary, Examined), Error> {
    let configuration = &loaded.configuration;
    let policy = Policy::new(&configuration.settings)?;
    let others: Vec<Loaded> = configuration
        .alternatives
        .iter()
        .cloned()
        .map(Loaded::new)
        .collect();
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
        coredns_reason: configuration.release.reason(),
        platforms: all
            .iter()
            .filter_map(|loaded| loaded.configuration.platform)
            .map(|platform| platform.to_string())
            .collect(),
        starts,
        coredns_is_guess: configuration.release.is_guess(),
        starts_on: None,
        assumptions: loaded.assumptions(),
    };
    let mut each: Vec<Examined> = all.iter().map(|loaded| examine(loaded, &policy)).collect();
    let examined = if others.is_empty() {
        each.remove(0)
    } else {
        let platforms = all
            .iter()
            .filter_map(|loaded| loaded.configuration.platform);
        across_platforms(each, &Vec::from_iter(platforms))
    };
    Ok((summary, examined))
}

/// The releases on which a configuration starts, if nothing says which one runs it.
fn starts_on(loaded: &Loaded) -> Option<Releases> {
    if !matches!(loaded.configuration.release.source, ReleaseSource::Guess) {
        return None;
    }
    let range = loaded.starting_releases()?;
    Some(Releases {
        first: range.start().to_string(),
        last: range.end().to_string(),
    })
}
