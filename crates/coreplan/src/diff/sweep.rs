//! Asks every probe of both sides, and groups those whose replies changed alike.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::net::IpAddr;

use coreplan_analysis::search::{Probe, Search};
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::server::{Act, Query, Reply};
use coreplan_syntax::Span;

use super::cause::{CauseFinder, Culprit};
use super::classify::{self, CatchAlls, ReplyWorth, source, worth_of};
use super::expectations::Expectations;
use super::gaps::Gaps;
use super::sides::{ask, explained_queries, is_aimed, queries};
use super::{ChangeClass, NEW, OLD, Sides, describe};

/// Once a configuration has so many changes, those in data files and the like are joined by kind.
pub const MAX_CAUSES: usize = 200;

/// How unusual a probe is. The least unusual one becomes the witness.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_aimed: bool,
    is_other_client: bool,
    is_odd_type: bool,
    has_no_records: bool,
    subject: usize,
}

/// Probes whose replies changed alike.
pub struct Bucket {
    pub class: ChangeClass,
    pub is_expected: bool,
    pub witness: Probe,
    rank: Rank,
    /// For each subject, by its position in the search, what its most usual probe shows.
    subjects: BTreeMap<usize, (Rank, String)>,
    pub types: BTreeSet<RecordType>,
    /// The types that changed only as far as the name began or ceased to exist.
    pub implied_types: BTreeSet<RecordType>,
    pub clients: BTreeSet<IpAddr>,
}

impl Bucket {
    pub fn subjects(&self) -> impl Iterator<Item = usize> {
        self.subjects.keys().copied()
    }

    /// The summary of the witness, if it is true of every name.
    pub fn shared_summary(&self) -> Option<&str> {
        let (_, own) = &self.subjects[&self.rank.subject];
        self.subjects
            .values()
            .all(|(_, summary)| summary == own)
            .then_some(own)
    }

    fn absorb(&mut self, other: Self) {
        if other.rank < self.rank {
            self.witness = other.witness;
            self.rank = other.rank;
        }
        for (subject, shown) in other.subjects {
            if self
                .subjects
                .get(&subject)
                .is_none_or(|(rank, _)| shown.0 < *rank)
            {
                self.subjects.insert(subject, shown);
            }
        }
        self.types.extend(other.types);
        self.implied_types.extend(other.implied_types);
        self.clients.extend(other.clients);
    }
}

/// Buckets in the order of their first probes, each under one key.
struct Buckets<Key> {
    all: Vec<Bucket>,
    positions: HashMap<Key, usize>,
}

impl<Key: Eq + std::hash::Hash> Buckets<Key> {
    fn new() -> Self {
        Self {
            all: Vec::new(),
            positions: HashMap::new(),
        }
    }

    fn add(&mut self, key: Key, bucket: Bucket) {
        let position = *self.positions.entry(key).or_insert(self.all.len());
        match self.all.get_mut(position) {
            Some(first) => first.absorb(bucket),
            None => self.all.push(bucket),
        }
    }
}

/// One probe whose replies differ.
struct Changed {
    class: ChangeClass,
    probe: Probe,
    replies: [Reply; 2],
}

impl Changed {
    fn has_records(&self) -> bool {
        self.replies
            .iter()
            .any(|reply| worth_of(reply) == ReplyWorth::Records)
    }

    /// Who asks whom, and which plugin answers on each side.
    fn route(&self) -> impl Eq + std::hash::Hash + use<> {
        let plugins = self.replies.each_ref().map(|reply| source(reply).0);
        (
            self.probe.client,
            self.probe.address,
            self.probe.port,
            plugins,
        )
    }
}

/// The lines that each reply passes.
pub fn paths(replies: &[Reply; 2]) -> [Vec<(Act, Option<Span>)>; 2] {
    replies.each_ref().map(|reply| {
        reply
            .trace
            .iter()
            .map(|step| (step.act, step.span))
            .collect()
    })
}

/// Sorts the probes that differ by the lines that they pass and by what they get.
pub fn sweep(
    sides: Sides,
    search: &Search,
    expectations: &Expectations,
    gaps: &mut Gaps,
) -> Vec<Bucket> {
    let catch_alls = CatchAlls::new(sides);
    let mut buckets = Buckets::new();
    for (at, subject) in search.subjects.iter().enumerate() {
        let mut found = Vec::new();
        for probe in search.probes(subject) {
            let replies = ask(sides, &queries(sides, &probe));
            if classify::is_never_asked(&probe, &replies) {
                continue;
            }
            let class = classify::class(&replies[OLD], &replies[NEW]);
            gaps.observe(&replies, class.is_some());
            if let Some(class) = class {
                found.push(Changed {
                    class: catch_alls.aggravate(class, &subject.name, &replies),
                    probe,
                    replies,
                });
            }
        }
        // To add or remove a name changes all of its other types too, which says nothing new.
        let with_records = found
            .iter()
            .filter(|changed| changed.class != ChangeClass::Ttl && changed.has_records());
        let routes: HashSet<_> = with_records.map(Changed::route).collect();
        let is_implied = |changed: &mut Changed| {
            classify::differs_only_in_existence(&changed.replies)
                && routes.contains(&changed.route())
        };
        let implied: BTreeSet<_> = found
            .extract_if(.., is_implied)
            .map(|changed| changed.probe.record_type)
            .collect();

        let is_expected = expectations.covers_name(&subject.name);
        for changed in found {
            let key = (
                changed.class,
                is_expected,
                paths(&changed.replies),
                describe::outline(&changed.replies, &subject.name),
            );
            let bucket = Bucket {
                is_expected,
                implied_types: implied.clone(),
                ..bucket_of(sides, at, changed)
            };
            buckets.add(key, bucket);
        }
    }
    buckets.all
}

fn bucket_of(sides: Sides, subject: usize, changed: Changed) -> Bucket {
    let has_no_records = !changed.has_records();
    let Changed {
        class,
        probe,
        replies,
    } = changed;
    let rank = Rank {
        is_aimed: is_aimed(sides[NEW], &probe),
        is_other_client: probe.client != Query::DEFAULT_CLIENT,
        is_odd_type: ![RecordType::A, RecordType::AAAA, RecordType::PTR]
            .contains(&probe.record_type),
        has_no_records,
        subject,
    };
    let summary = describe::summary(class, &replies, &name::text(&probe.name));
    Bucket {
        class,
        is_expected: false,
        rank,
        subjects: [(subject, (rank, summary))].into(),
        types: [probe.record_type].into(),
        implied_types: BTreeSet::new(),
        clients: [probe.client].into(),
        witness: probe,
    }
}

/// What the queries of one row of the report have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RowKey {
    pub class: ChangeClass,
    pub is_expected: bool,
    culprit: Option<Culprit>,
    outline: String,
}

impl RowKey {
    /// The key of a query whose replies differ. `queries` must ask for full traces.
    pub fn new(
        sides: Sides,
        queries: &[Query; 2],
        class: ChangeClass,
        is_expected: bool,
        causes: &mut CauseFinder,
    ) -> Self {
        let replies = ask(sides, queries);
        let culprit = match causes.culprit(queries, &replies) {
            Culprit::Elsewhere(..) => None,
            culprit => Some(culprit),
        };
        let outline = match class {
            ChangeClass::Ttl => String::new(),
            _ => describe::outline(&replies, queries[OLD].request.name()),
        };
        Self {
            class,
            is_expected,
            culprit,
            outline,
        }
    }

    /// The key under which changes of this kind are joined, once there are [`MAX_CAUSES`] rows.
    pub fn of_any_cause(self) -> Self {
        Self {
            culprit: None,
            ..self
        }
    }
}

/// Joins the buckets that have one cause and of which one outline is true.
pub fn by_cause(
    sides: Sides,
    buckets: Vec<Bucket>,
    causes: &mut CauseFinder,
) -> Vec<(RowKey, Bucket)> {
    let mut joined = Buckets::new();
    let mut keys = Vec::new();
    for bucket in buckets {
        let queries = explained_queries(sides, &bucket.witness);
        let mut key = RowKey::new(sides, &queries, bucket.class, bucket.is_expected, causes);
        if joined.all.len() >= MAX_CAUSES && !joined.positions.contains_key(&key) {
            key = key.of_any_cause();
        }
        if !joined.positions.contains_key(&key) {
            keys.push(key.clone());
        }
        joined.add(key, bucket);
    }
    let mut rows = Vec::from_iter(keys.into_iter().zip(joined.all));
    rows.sort_by_key(|(_, bucket)| bucket.rank);
    rows
}
