//! What a comparison found.

use std::net::IpAddr;

use coreplan_analysis::Location;
use serde::{Deserialize, Serialize};

use crate::query::Answer;

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diff {
    /// The configurations that are on both sides.
    pub configurations: Vec<Compared>,
    /// The names of those that only the new side has.
    pub added: Vec<String>,
    pub removed: Vec<String>,
    /// The gravest first. One that several configurations share is here once.
    pub changes: Vec<Difference>,
    /// Edits to which no change of answer was traced.
    pub settings: Vec<Note>,
    /// Whether every kind of query whose reply differs is among `changes`.
    pub complete: bool,
    /// What could hide a change.
    pub gaps: Vec<Note>,
    pub assumptions: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Compared {
    pub name: String,
    /// The CoreDNS release of each side.
    pub coredns_before: String,
    pub coredns_after: String,
}

/// From the gravest to the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ChangeClass {
    /// CoreDNS no longer starts, stays up or becomes ready, or its files can no longer be read.
    Broken,
    /// Records are gone, a name that was answered here is left to an upstream, or the query now fails.
    Lost,
    /// Another upstream or plugin answers, or the upstream is asked something else.
    Rerouted,
    /// The same source gives other records, flags or another code.
    Changed,
    /// The reverse of lost.
    Gained,
    /// Only TTLs differ.
    Ttl,
}

impl ChangeClass {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Broken => "broken",
            Self::Lost => "lost",
            Self::Rerouted => "rerouted",
            Self::Changed => "changed",
            Self::Gained => "gained",
            Self::Ttl => "ttl",
        }
    }
}

/// The queries whose replies change in one way, for one cause.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Difference {
    pub configurations: Vec<String>,
    pub class: ChangeClass,
    /// Whether the expected zones cover it.
    pub expected: bool,
    /// The first of the names that were seen to change. `*.ZONE` stands for those that nothing treats apart.
    pub names: Vec<String>,
    /// How many such names there are.
    pub name_count: usize,
    /// The types that were seen to change.
    pub types: Vec<String>,
    /// One line, such as "/etc/resolv.conf → 10.0.0.53".
    pub summary: String,
    /// As in the first of `configurations`, like the replies.
    pub cause: Cause,
    /// Absent, like the replies, only where the class is [`ChangeClass::Broken`].
    pub witness: Option<Witness>,
    pub before: Option<Answer>,
    pub after: Option<Answer>,
}

impl Difference {
    pub(super) fn broken(summary: &str, cause: Cause) -> Self {
        Self {
            configurations: Vec::new(),
            class: ChangeClass::Broken,
            expected: false,
            names: Vec::new(),
            name_count: 0,
            types: Vec::new(),
            summary: summary.into(),
            cause,
            witness: None,
            before: None,
            after: None,
        }
    }
}

/// A query that shows a change.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Witness {
    pub name: String,
    #[serde(rename = "type")]
    pub record_type: String,
    pub client: IpAddr,
    /// `IP:PORT`, or `:PORT` where CoreDNS's address is not known.
    pub server: String,
    /// Whether it is sent to a listener other than the one that pods use.
    #[serde(skip)]
    pub(crate) is_aimed: bool,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Cause {
    /// Such as "added `cache 30`".
    pub text: String,
    /// In the old files if the line was removed, and otherwise in the new.
    #[serde(flatten)]
    pub location: Option<Location>,
    /// What follows from it, such as a rewrite that is no longer reached.
    pub notes: Vec<String>,
}

/// Something to know about a comparison that is no change of answer.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Note {
    pub configurations: Vec<String>,
    pub text: String,
    #[serde(flatten)]
    pub location: Option<Location>,
}

impl Note {
    pub(super) fn new(text: impl Into<String>, location: Option<Location>) -> Self {
        Self {
            configurations: Vec::new(),
            text: text.into(),
            location,
        }
    }
}

impl Diff {
    /// The gravest class among the changes that were not expected. A removed configuration counts as lost, and an
    /// added one as gained.
    pub fn worst(&self) -> Option<ChangeClass> {
        let whole = [
            (&self.removed, ChangeClass::Lost),
            (&self.added, ChangeClass::Gained),
        ];
        let whole = whole
            .into_iter()
            .filter(|(names, _)| !names.is_empty())
            .map(|(_, class)| class);
        self.changes
            .iter()
            .filter(|change| !change.expected)
            .map(|change| change.class)
            .chain(whole)
            .min()
    }
}
