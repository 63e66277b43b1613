//! What `check` found.

use std::collections::BTreeMap;

use coreplan_analysis::{Location, Secrets};
use serde::Serialize;

use super::{Finding, Severity};

/// The result of `check`.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Report {
    /// The configurations that were checked.
    pub configurations: Vec<Summary>,
    /// In the order of their places.
    pub findings: Vec<Finding>,
    /// How many findings [`Report::retain_new`] took out.
    pub in_base: usize,
    #[serde(skip)]
    pub(crate) secrets: Secrets,
    /// Each server block's keys, by its file and offset.
    #[serde(skip)]
    pub(super) blocks: BTreeMap<(String, usize), String>,
}

impl Report {
    /// The severity of the gravest finding.
    pub fn worst(&self) -> Option<Severity> {
        self.findings.iter().map(|finding| finding.severity).max()
    }
}

/// One configuration, and how it was read.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Summary {
    /// The name by which reports and `--select` know it.
    pub name: String,
    /// Where its Corefile stands.
    #[serde(flatten)]
    pub location: Location,
    /// The kind of file that holds it.
    pub carrier: &'static str,
    /// The CoreDNS release against which it was checked.
    pub coredns: String,
    /// Why that release.
    pub coredns_reason: String,
    /// Several, where a `coredns-custom` was tried on each that reads one.
    pub platforms: Vec<String>,
    /// Whether CoreDNS loads it.
    pub starts: Starts,
    /// Whether it may really run on another release than `coredns`.
    pub coredns_is_guess: bool,
    /// If nothing states its release, those on which it starts. It is absent if there are none.
    pub starts_on: Option<Releases>,
    /// What was taken for granted, because it was not supplied.
    pub assumptions: Vec<String>,
}

/// Whether the Corefile loads. A later crash or a failing probe is an error with `Yes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Starts {
    /// It loads.
    Yes,
    /// CoreDNS refuses it.
    No,
    /// That depends on something that was not supplied.
    Unknown,
}

/// A run of CoreDNS releases.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Releases {
    /// The oldest.
    pub first: String,
    /// The newest.
    pub last: String,
}
