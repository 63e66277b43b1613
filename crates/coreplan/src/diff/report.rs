//! What a comparison found.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;
use std::net::IpAddr;

use coreplan_analysis::Location;
use serde::{Deserialize, Serialize};

use super::unapplied::delivery::Delivery;
use crate::query::Answer;
use crate::traffic::{LogTotals, Weight};

/// What changes between two versions of some configurations.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diff {
    /// The configurations that are on both sides.
    pub configurations: Vec<Compared>,
    /// The names of those that only the new side has.
    pub added: Vec<String>,
    /// The names of those that only the old side has.
    pub removed: Vec<String>,
    /// The gravest first, and within a class the one with the most logged queries. One that several configurations share is here once.
    pub changes: Vec<Difference>,
    /// The edits that were evaluated, and to which no change of answer was traced.
    pub settings: Vec<Note>,
    /// Whether every kind of query whose reply differs is among `changes`.
    pub complete: bool,
    /// What could hide a change.
    pub gaps: Vec<Note>,
    /// What was taken for granted, each with the flag that would settle it.
    pub assumptions: Vec<String>,
    /// The zones, patterns and paths that `--expect` and the `DNS-Expect` trailers name.
    pub declared: Vec<String>,
    /// How much the logs hold by which the changes were weighed, if any were given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traffic: Option<LogTotals>,
    /// For each removed configuration that was not declared, the path that would declare it.
    #[serde(skip)]
    pub(super) undeclared_removals: Vec<String>,
}

/// One configuration that was compared.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Compared {
    /// Its name on the new side.
    pub name: String,
    /// The CoreDNS release that the old side was loaded on.
    pub coredns_before: String,
    /// The CoreDNS release that the new side was loaded on.
    pub coredns_after: String,
    /// Whether nothing states the release of either side.
    pub coredns_is_guess: bool,
    /// How the change reaches the running server. It is null if nothing changes, or if the change never arrives.
    pub delivery: Option<Delivery>,
}

/// From the gravest to the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ChangeClass {
    /// Clients are left with no server: CoreDNS does not start, or has lost its ConfigMap, its replicas or its port.
    Broken,
    /// Something that feeds the configuration changed, and its effect could not be worked out.
    Unverified,
    /// The configuration asks for reloading, and the running server will not take this edit up.
    Unapplied,
    /// Records are gone, the query now fails, or a name is left to an upstream that is unlikely to know it.
    Lost,
    /// Another upstream or plugin answers, or the upstream is asked something else.
    Rerouted,
    /// The same source gives other records, flags or another code.
    Changed,
    /// Replies or waits differ only when an upstream fails.
    Resilience,
    /// The reverse of lost.
    Gained,
    /// Only TTLs differ, or how long an old reply can outlive a change.
    Ttl,
}

impl ChangeClass {
    /// Its name in reports and for `--fail-on`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Broken => "broken",
            Self::Unverified => "unverified",
            Self::Unapplied => "unapplied",
            Self::Lost => "lost",
            Self::Resilience => "resilience",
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
    /// The names of the configurations that have it.
    pub configurations: Vec<String>,
    /// How grave it is.
    pub class: ChangeClass,
    /// Whether it was declared, with `--expect` or a `DNS-Expect` trailer.
    pub expected: bool,
    /// The zones or the path that would declare it. Nothing declares a change of the class `broken`.
    pub expect: Vec<String>,
    /// The first of the names that were seen to change. `*.ZONE` stands for those that nothing treats apart.
    pub names: Vec<String>,
    /// How many such names there are.
    pub name_count: usize,
    /// The types that were seen to change.
    pub types: Vec<String>,
    /// Whether it holds for every type, and not only for `types`.
    pub every_type: bool,
    /// The networks of the only clients that it holds for. It is empty if it holds for all.
    pub clients: Vec<String>,
    /// One line, such as "/etc/resolv.conf → 10.0.0.53".
    pub summary: String,
    /// As in the first of `configurations`, like the replies.
    pub cause: Cause,
    /// A query that shows it. The classes `broken`, `unverified` and `unapplied` have none.
    pub witness: Option<Witness>,
    /// The old side's reply to the witness.
    pub before: Option<Answer>,
    /// The new side's reply to the witness.
    pub after: Option<Answer>,
    /// The logged queries that it changes, if a log was given. They cannot be told for `unverified` and `unapplied`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traffic: Option<Weight>,
    /// Whether the old side logs other queries but may leave these out, so that `traffic` may be too low.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unlogged: bool,
}

impl Difference {
    pub(super) fn broken(summary: &str, cause: Cause) -> Self {
        Self::without_witness(ChangeClass::Broken, summary, cause)
    }

    pub(super) fn unverified(cause: Cause) -> Self {
        Self::without_witness(
            ChangeClass::Unverified,
            "its effect could not be worked out",
            cause,
        )
    }

    pub(super) fn without_witness(class: ChangeClass, summary: &str, cause: Cause) -> Self {
        Self {
            configurations: Vec::new(),
            class,
            expected: false,
            expect: Vec::new(),
            names: Vec::new(),
            name_count: 0,
            types: Vec::new(),
            every_type: true,
            clients: Vec::new(),
            summary: summary.into(),
            cause,
            witness: None,
            before: None,
            after: None,
            traffic: None,
            unlogged: false,
        }
    }
}

/// A query that shows a change.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Witness {
    /// The name that is asked, with its final dot.
    pub name: String,
    /// The record type that is asked.
    #[serde(rename = "type")]
    pub record_type: String,
    /// The address that asks.
    pub client: IpAddr,
    /// `IP:PORT`, or `:PORT` where CoreDNS's address is not known.
    pub server: String,
    /// The upstreams that fail meanwhile, each as `--outage` takes it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outages: Vec<String>,
    /// Whether it is sent to a listener other than the one that pods use.
    #[serde(skip)]
    pub(crate) is_aimed: bool,
}

/// The edit that a change comes from.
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

impl Cause {
    pub(super) fn new(text: impl Into<String>, location: Location) -> Self {
        Self {
            text: text.into(),
            location: Some(location),
            notes: Vec::new(),
        }
    }

    pub(super) fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }
}

/// Something to know about a comparison that is no change of answer.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Note {
    /// The names of the configurations that it is about.
    pub configurations: Vec<String>,
    /// One sentence.
    pub text: String,
    /// Its place, if it has one.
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
    /// The gravest class among the changes that were not declared. A removed configuration counts as lost, and an
    /// added one as gained.
    pub fn worst(&self) -> Option<ChangeClass> {
        let undeclared = self.changes.iter().filter(|change| !change.expected);
        let mut classes: Vec<ChangeClass> = undeclared.map(|change| change.class).collect();
        if !self.undeclared_removals.is_empty() {
            classes.push(ChangeClass::Lost);
        }
        if !self.added.is_empty() {
            classes.push(ChangeClass::Gained);
        }
        classes.into_iter().min()
    }

    /// The values of the `DNS-Expect` trailers that would declare every change of the class `mildest` or a graver one.
    pub fn undeclared(&self, mildest: ChangeClass) -> Vec<&str> {
        // Nothing lets a broken configuration pass.
        if self.is_broken() {
            return Vec::new();
        }
        let failing = self
            .changes
            .iter()
            .filter(|change| !change.expected && change.class <= mildest);
        let mut values: BTreeSet<&str> = failing
            .flat_map(|change| &change.expect)
            .map(String::as_str)
            .collect();
        if ChangeClass::Lost <= mildest {
            values.extend(self.undeclared_removals.iter().map(String::as_str));
        }
        values.into_iter().collect()
    }

    pub(super) fn of(changes: impl IntoIterator<Item = Difference>) -> Self {
        Self {
            changes: changes.into_iter().collect(),
            ..Self::default()
        }
    }

    pub(super) fn is_broken(&self) -> bool {
        self.changes
            .iter()
            .any(|change| change.class == ChangeClass::Broken)
    }

    /// Adds the result for the configuration `name`.
    pub(super) fn absorb(&mut self, name: &str, mut part: Self) {
        for change in &mut part.changes {
            change.configurations = vec![name.into()];
        }
        for note in part.settings.iter_mut().chain(&mut part.gaps) {
            note.configurations = vec![name.into()];
        }
        self.configurations.extend(part.configurations);
        self.added.extend(part.added);
        self.removed.extend(part.removed);
        self.changes.extend(part.changes);
        self.settings.extend(part.settings);
        self.gaps.extend(part.gaps);
        self.assumptions.extend(part.assumptions);
    }

    /// The same result, in which what several configurations share is said once.
    pub(super) fn grouped(mut self) -> Self {
        let identity = |change: &Difference| {
            let what = [&change.names, &change.clients, &change.expect].map(Vec::clone);
            (
                change.class,
                change.expected,
                what,
                [change.summary.clone(), change.cause.text.clone()],
                change.witness.clone(),
            )
        };
        self.changes = merge(self.changes, identity, |change| &mut change.configurations);
        self.changes.sort_by_key(|change| {
            let traffic = change
                .traffic
                .as_ref()
                .map(|weight| (weight.queries, weight.clients));
            (change.class, change.expected, Reverse(traffic))
        });
        for notes in [&mut self.settings, &mut self.gaps] {
            *notes = merge(
                std::mem::take(notes),
                |note| note.text.clone(),
                |note| &mut note.configurations,
            );
        }
        let mut seen = HashSet::new();
        self.assumptions
            .retain(|assumption| seen.insert(assumption.clone()));
        self.complete = self.gaps.is_empty()
            && self
                .changes
                .iter()
                .all(|change| change.class != ChangeClass::Unverified);
        self
    }
}

/// The first item with each key, holding the names of all that have it.
fn merge<T, K: Eq + Hash>(
    all: Vec<T>,
    key: fn(&T) -> K,
    names: fn(&mut T) -> &mut Vec<String>,
) -> Vec<T> {
    let mut merged: Vec<T> = Vec::new();
    let mut positions = HashMap::new();
    for mut item in all {
        let position = *positions.entry(key(&item)).or_insert(merged.len());
        match merged.get_mut(position).map(names) {
            Some(held) if held.last() == names(&mut item).first() => {}
            Some(held) => held.append(names(&mut item)),
            None => merged.push(item),
        }
    }
    merged
}
