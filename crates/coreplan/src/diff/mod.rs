//! Which queries change their answer between two versions of some configurations.
//!
//! Configurations are paired, and each pair is compared in four ways: whether clients still have a
//! server, which replies differ, whether the running server takes the edit up, and whether anything
//! changed that could not be evaluated.

mod answers;
mod captures;
mod cause;
mod classify;
mod clients;
mod compare;
mod declarations;
mod describe;
mod edits;
mod expectations;
mod gaps;
mod lines;
mod markdown;
mod pairs;
mod reach;
mod releases;
mod report;
mod serving;
mod sides;
mod sweep;
mod text;
mod traffic;
mod unapplied;
mod unread;
mod unverified;

use std::sync::Arc;

use coreplan_sources::{Changed, Error, Platform};
use serde::Deserialize;

use crate::project::Project;
use crate::traffic::Traffic;
use compare::Comparison;
use expectations::Expectations;
use sides::{NEW, OLD, Sides};

pub(crate) use classify::class as change_of_reply;
pub use report::{Cause, ChangeClass, Compared, Diff, Difference, Note, Witness};
pub use unapplied::delivery::Delivery;

/// What a comparison is told besides the two versions.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DiffOptions {
    /// Zones and `/PATTERN/`s in which changes are intended, and files in which an unverified or unapplied edit is.
    pub expect: Vec<String>,
    /// Like `expect`, for the values of `DNS-Expect` trailers. One that names nothing is no error.
    pub declared: Vec<String>,
    /// Paths that changed and whose content is not available, such as a submodule that is not checked out.
    pub unavailable: Vec<String>,
    /// The names of the only configurations to compare. Each may be on one side only.
    pub select: Vec<String>,
    /// Logged queries, by which each change is weighed.
    #[serde(skip)]
    pub traffic: Option<Arc<Traffic>>,
}

impl Project {
    /// What changes from this project to `new`. One of the two may be empty.
    pub fn diff(&self, new: &Project, options: &DiffOptions) -> Result<Diff, Error> {
        let projects = [self, new];
        let expectations = Expectations::new(projects, options)?;
        let pairs = pairs::pair(projects, &options.select)?;
        let comparison = Comparison {
            projects,
            unread: unread::Unread::new(projects),
            expectations: &expectations,
            traffic: options.traffic.as_deref(),
        };
        let mut all = Diff {
            traffic: comparison.traffic.map(Traffic::totals),
            ..Diff::default()
        };
        for (pair, part) in pairs
            .iter()
            .zip(new.files.map(&pairs, |pair| comparison.pair(pair)))
        {
            all.absorb(&pair.name, part?);
        }
        if options.select.is_empty() {
            let loose = comparison
                .unread
                .newly_invalid()
                .into_iter()
                .chain(unverified::loose(projects, &comparison.unread, &all));
            for change in loose.chain(
                options
                    .unavailable
                    .iter()
                    .map(|path| unverified::unavailable(path)),
            ) {
                let file = change
                    .cause
                    .location
                    .as_ref()
                    .map(|location| location.file.clone());
                all.absorb(&file.unwrap_or_default(), Diff::of([change]));
            }
        }
        if self.is_empty() && all.changes.is_empty() {
            new.require_some()?;
        }
        expectations.apply(&mut all);
        Ok(all.grouped())
    }

    /// What a Terraform plan changes. Each of the project's paths is the output of `terraform show -json PLAN`.
    pub fn diff_plan(&self, options: &DiffOptions) -> Result<Diff, Error> {
        let mut states = Vec::new();
        for path in &self.paths {
            let text = self.files.text(path).unwrap_or_default();
            let state = coreplan_sources::state_before(&text).ok_or_else(|| {
                let help = "name OLD and NEW, or pass --base GIT-REF or --to VERSION";
                Error::new("there must be two things to compare, or a Terraform plan in JSON")
                    .with_help(help)
            })?;
            states.push((path, state));
        }
        let before = Changed::new(&self.files, states);
        self.open_version(Arc::new(before), &self.paths, &self.settings)?
            .during(&self.outages())
            .diff(self, options)
    }

    /// What changes if the same files run on `target`: a CoreDNS release, or `PLATFORM@VERSION` with its own release.
    pub fn diff_to(&self, target: &str, options: &DiffOptions) -> Result<Diff, Error> {
        let mut settings = self.settings.clone();
        settings.coredns = Some(target.into());
        if let Some(platform) = Platform::named_by(target)? {
            settings.coredns = Some(platform.release().to_string());
            settings.platform = Some(target.into());
        }
        let mut diff = self.diff(
            &self
                .open_version(self.files.clone(), &self.paths, &settings)?
                .during(&self.outages()),
            options,
        )?;
        releases::note_guessed_origins(self, &mut diff);
        Ok(diff.grouped())
    }
}
