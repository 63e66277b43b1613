//! Compares two versions of one configuration.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use coreplan_analysis::Loaded;
use coreplan_analysis::search::{Depth, Probe, Search};
use coreplan_coredns::dns::{RecordType, codes, name};
use coreplan_coredns::plugin::Role;
use coreplan_coredns::server::{Query, Reason, Reply};
use coreplan_syntax::{Diagnostic, Grade};

use super::cause::{CauseFinder, Culprit, overtaking};
use super::classify::{self, ReplyWorth, source, worth_of};
use super::edits::Edits;
use super::gaps::Gaps;
use super::{
    Cause, ChangeClass, Compared, Diff, Difference, NEW, Note, OLD, Sides, Witness, describe,
};
use crate::query::Answer;

const MAX_NAMES: usize = 20;
/// Once a configuration has so many changes, those in data files and the like are joined by kind.
const MAX_CAUSES: usize = 200;

/// Probes whose replies changed alike.
struct Bucket {
    class: ChangeClass,
    is_expected: bool,
    witness: Probe,
    /// The lower, the more natural the witness.
    rank: (bool, bool, bool, bool, usize),
    subjects: BTreeSet<usize>,
    types: BTreeSet<RecordType>,
}

impl Bucket {
    fn absorb(&mut self, other: Self) {
        if other.rank < self.rank {
            (self.witness, self.rank) = (other.witness, other.rank);
        }
        self.subjects.extend(other.subjects);
        self.types.extend(other.types);
    }
}

/// Why CoreDNS would not start, or else why it would not stay up.
fn fault(loaded: &Loaded) -> Option<&Diagnostic> {
    let graded = |grade| {
        loaded
            .servers
            .diagnostics
            .iter()
            .find(|diagnostic| diagnostic.grade == grade)
    };
    graded(Grade::Fatal).or_else(|| graded(Grade::Crash))
}

/// Of a configuration that has no working predecessor.
pub fn newcomer(loaded: &Loaded) -> Diff {
    let broken = fault(loaded).map(|fault| {
        let summary = if fault.grade == Grade::Fatal {
            "CoreDNS would not start"
        } else {
            "CoreDNS would exit"
        };
        let text = fault.message.clone();
        let notes = Vec::from_iter(fault.help.clone());
        Difference::broken(
            summary,
            Cause {
                text,
                location: Some(loaded.location(fault.span)),
                notes,
            },
        )
    });
    Diff {
        changes: Vec::from_iter(broken),
        ..Diff::default()
    }
}

pub fn compare(name: &str, sides: Sides, expected: &[String]) -> Diff {
    let mut diff = match sides.map(fault) {
        [None, None] => answers(sides, expected),
        [None, Some(_)] => newcomer(sides[NEW]),
        [Some(fault), None] => mended(sides, fault),
        [Some(before), Some(after)]
            if before.grade == Grade::Crash && after.grade == Grade::Fatal =>
        {
            newcomer(sides[NEW])
        }
        [Some(_), Some(fault)] => {
            let text = format!("CoreDNS runs neither before nor after: {}", fault.message);
            Diff {
                gaps: vec![Note::new(text, Some(sides[NEW].location(fault.span)))],
                ..Diff::default()
            }
        }
    };
    let [coredns_before, coredns_after] = sides.map(|side| side.servers.release.to_string());
    diff.configurations.push(Compared {
        name: name.into(),
        coredns_before,
        coredns_after,
    });
    diff.assumptions
        .extend(sides.iter().flat_map(|side| side.assumptions()));
    diff
}

/// The probe as each side gets it. Pods follow the Service if it moves to another port.
fn queries(sides: Sides, probe: &Probe, explain: bool) -> [Query; 2] {
    let ports = sides.map(|side| side.configuration.pod_port);
    let follows =
        ports.iter().all(Option::is_some) && ports.contains(&Some(probe.port.unwrap_or(53)));
    ports.map(|port| Query {
        explain,
        port: if follows { port } else { probe.port },
        ..probe.query()
    })
}

fn ask(sides: Sides, queries: &[Query; 2]) -> [Reply; 2] {
    [OLD, NEW].map(|side| sides[side].servers.ask(&queries[side]))
}

fn witness(loaded: &Loaded, probe: &Probe) -> Witness {
    let port = probe.port.unwrap_or(53);
    Witness {
        name: name::text(&probe.name),
        record_type: codes::type_text(probe.record_type),
        client: probe.client,
        server: coreplan_analysis::server_text(
            probe.address.or(loaded.servers.world.address),
            Some(port),
        )
        .unwrap_or_default(),
        is_aimed: is_aimed(loaded, probe),
    }
}

fn is_aimed(loaded: &Loaded, probe: &Probe) -> bool {
    let is_elsewhere = probe.address.is_some() && probe.address != loaded.servers.world.address;
    is_elsewhere || probe.port.unwrap_or(53) != loaded.configuration.port.unwrap_or(53)
}

/// Every query gains a reply.
fn mended(sides: Sides, fault: &Diagnostic) -> Diff {
    let new = sides[NEW];
    let is_served = |probe: &&Probe| worth_of(&probe.ask(&new.servers)) > ReplyWorth::Denial;
    let Some(probe) = new.probes().iter().find(is_served).or(new.probes().first()) else {
        return Diff::default();
    };
    let query = Query {
        explain: true,
        ..probe.query()
    };
    let silence = Reply::missing(Reason::NotRunning);
    let text = format!("mended: {}", fault.message);
    let change = Difference {
        configurations: Vec::new(),
        class: ChangeClass::Gained,
        expected: false,
        names: vec!["*".into()],
        name_count: 1,
        types: Vec::new(),
        summary: "CoreDNS did not run, and now does".into(),
        cause: Cause {
            text,
            location: Some(sides[OLD].location(fault.span)),
            notes: Vec::new(),
        },
        witness: Some(witness(new, probe)),
        before: Some(Answer::new(sides[OLD], &query, silence)),
        after: Some(Answer::new(new, &query, new.servers.ask(&query))),
    };
    Diff {
        changes: vec![change],
        ..Diff::default()
    }
}

/// Asks every probe of both sides, and sorts those that differ by the lines that they pass.
fn sweep(sides: Sides, search: &Search, expected: &[String], gaps: &mut Gaps) -> Vec<Bucket> {
    let mut buckets = Vec::<Bucket>::new();
    let mut positions = HashMap::new();
    for (at, subject) in search.subjects.iter().enumerate() {
        let is_expected = expected.iter().any(|zone| name::is_in(&subject.name, zone));
        let mut found = Vec::new();
        for probe in search.probes(subject) {
            let replies = ask(sides, &queries(sides, &probe, false));
            gaps.observe(&replies);
            found.extend(
                classify::class(&replies[OLD], &replies[NEW]).map(|class| (class, probe, replies)),
            );
        }
        let route = |replies: &[Reply; 2]| replies.each_ref().map(|reply| source(reply).0);
        let has_records = |replies: &[Reply; 2]| {
            replies
                .iter()
                .any(|reply| worth_of(reply) == ReplyWorth::Records)
        };
        let strong = found
            .iter()
            .filter(|(class, _, replies)| *class != ChangeClass::Ttl && has_records(replies));
        let strong: BTreeSet<_> = strong
            .map(|(_, probe, replies)| (probe.client, probe.address, probe.port, route(replies)))
            .collect();
        for (class, probe, replies) in found {
            if classify::differs_only_in_existence(&replies)
                && strong.contains(&(probe.client, probe.address, probe.port, route(&replies)))
            {
                continue;
            }
            let path = |reply: &Reply| {
                reply
                    .trace
                    .iter()
                    .map(|step| (step.plugin, step.act, step.span))
                    .collect::<Vec<_>>()
            };
            let key = (
                class,
                is_expected,
                replies
                    .each_ref()
                    .map(|reply| (path(reply), source(reply), worth_of(reply) as u8)),
            );
            let is_odd =
                ![RecordType::A, RecordType::AAAA, RecordType::PTR].contains(&probe.record_type);
            let is_other_client = probe.client != Query::DEFAULT_CLIENT;
            let rank = (
                is_aimed(sides[NEW], &probe),
                is_other_client,
                is_odd,
                !has_records(&replies),
                at,
            );
            let subjects = [at].into();
            let types = [probe.record_type].into();
            let bucket = Bucket {
                class,
                is_expected,
                witness: probe,
                rank,
                subjects,
                types,
            };
            let key = BuildHasherDefault::<DefaultHasher>::default().hash_one(key);
            match *positions.entry(key).or_insert(buckets.len()) {
                position if position < buckets.len() => buckets[position].absorb(bucket),
                _ => buckets.push(bucket),
            }
        }
    }
    buckets
}

/// Joins the buckets that have one cause and go from one source to another.
fn by_cause(sides: Sides, buckets: Vec<Bucket>, causes: &mut CauseFinder) -> Vec<Bucket> {
    let mut joined = Vec::<Bucket>::new();
    let mut positions = HashMap::new();
    for bucket in buckets {
        let queries = queries(sides, &bucket.witness, true);
        let replies = ask(sides, &queries);
        let culprit = match causes.culprit(&queries, &replies) {
            Culprit::Elsewhere(..) => None,
            culprit => Some(culprit),
        };
        let sources = (bucket.class != ChangeClass::Ttl).then(|| replies.each_ref().map(source));
        let mut key = (bucket.class, bucket.is_expected, culprit, sources);
        if joined.len() >= MAX_CAUSES && !positions.contains_key(&key) {
            (key.2, key.3) = (None, None);
        }
        match *positions.entry(key).or_insert(joined.len()) {
            position if position < joined.len() => joined[position].absorb(bucket),
            _ => joined.push(bucket),
        }
    }
    joined.sort_by_key(|bucket| bucket.rank);
    joined
}

fn difference(
    sides: Sides,
    search: &Search,
    bucket: Bucket,
    expected: &[String],
    causes: &mut CauseFinder,
) -> Difference {
    let queries = queries(sides, &bucket.witness, true);
    let replies = ask(sides, &queries);
    let mut names = describe::names(
        &bucket
            .subjects
            .iter()
            .map(|at| &search.subjects[*at])
            .collect::<Vec<_>>(),
    );
    let name_count = names.len();
    names.truncate(MAX_NAMES);
    let witness = witness(sides[NEW], &bucket.witness);
    let summary = describe::summary(bucket.class, &replies, &witness.name);
    let culprit = causes.culprit(&queries, &replies);
    let cause = causes.explain(culprit, &replies);
    // To mean a change to a zone is not to mean cutting off what was written for single names in it.
    let subjects = || bucket.subjects.iter().map(|at| &search.subjects[*at]);
    let is_side_effect = bucket.class == ChangeClass::Lost
        && causes.bypassed(&replies).is_some()
        && subjects().all(|subject| subject.stands_for.is_none())
        && !subjects().all(|subject| expected.contains(&subject.name));
    let [before, after] = replies;
    Difference {
        configurations: Vec::new(),
        class: bucket.class,
        expected: bucket.is_expected && !is_side_effect,
        names,
        name_count,
        types: bucket.types.into_iter().map(codes::type_text).collect(),
        summary,
        cause,
        witness: Some(witness),
        before: Some(Answer::new(sides[OLD], &queries[OLD], before)),
        after: Some(Answer::new(sides[NEW], &queries[NEW], after)),
    }
}

fn answers(sides: Sides, expected: &[String]) -> Diff {
    let search = Search::new(&sides.map(|side| &side.servers), Depth::Thorough);
    let edits = Edits::new(sides);
    let mut gaps = Gaps::new(sides, &edits);
    let mut causes = CauseFinder::new(sides, &edits);
    let buckets = by_cause(
        sides,
        sweep(sides, &search, expected, &mut gaps),
        &mut causes,
    );
    let changes: Vec<_> = buckets
        .into_iter()
        .map(|bucket| difference(sides, &search, bucket, expected, &mut causes))
        .collect();
    let idle = edits
        .all
        .iter()
        .enumerate()
        .filter(|(at, _)| !causes.involved.contains(at));
    let idle: Vec<_> = idle.map(|(_, edit)| edit).collect();
    let mut settings: Vec<_> = idle
        .iter()
        .map(|edit| Note::new(&edit.text, Some(sides[edit.side].location(edit.span))))
        .collect();
    // The order counts with a warm cache, even where no probe shows it.
    for block in sides[NEW]
        .servers
        .blocks
        .iter()
        .filter(|_| sides[OLD].servers.release != sides[NEW].servers.release)
    {
        let acting = block
            .chain()
            .filter(|instance| instance.plugin.role() != Role::Observer);
        for (plugin, text) in overtaking(
            sides,
            &acting
                .map(|instance| instance.spec.name)
                .collect::<Vec<_>>(),
        ) {
            if !changes
                .iter()
                .any(|change| change.cause.notes.contains(&text))
            {
                settings.push(Note::new(
                    text,
                    block
                        .instance(plugin)
                        .map(|instance| sides[NEW].location(instance.head())),
                ));
            }
        }
    }
    Diff {
        changes,
        settings,
        gaps: gaps.finish(search.is_cut, &edits.all, &causes.involved),
        ..Diff::default()
    }
}
