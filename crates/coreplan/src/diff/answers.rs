//! The replies that differ between two versions which both serve.

pub mod resilience;

use std::collections::BTreeSet;

use coreplan_analysis::search::{Origin, Probe, Search, Subject};
use coreplan_analysis::{Loaded, server_text};
use coreplan_coredns::dns::{RecordType, codes, name};
use coreplan_coredns::plugin::Role;
use coreplan_coredns::server::{Query, Reason, Reply};

use super::cause::{CauseFinder, overtaking};
use super::classify::{self, ReplyWorth, worth_of};
use super::clients::Networks;
use super::declarations::Declarations;
use super::edits::Edits;
use super::expectations::Expectations;
use super::gaps::Gaps;
use super::sides::{ask, explained_queries, is_aimed};
use super::sweep::{self, Bucket};
use super::traffic::{Row, Weighing};
use super::{
    Cause, ChangeClass, Diff, Difference, NEW, Note, OLD, Sides, Witness, captures, describe, reach,
};
use crate::query::{Answer, Outage};
use crate::traffic::Traffic;
use resilience::Rehearsals;

pub fn compare(sides: Sides, expectations: &Expectations, traffic: Option<&Traffic>) -> Diff {
    let edits = Edits::new(sides);
    let scope = reach::scope(sides, &edits, expectations);
    let mut search = Search::thorough(&sides.map(|side| &side.servers), &scope);
    captures::examine(sides, &mut search);
    let mut gaps = Gaps::new(sides, &edits);
    let mut causes = CauseFinder::new(sides, &edits);
    let buckets = sweep::sweep(sides, &search, expectations, &mut gaps);
    let buckets = sweep::by_cause(sides, buckets, &mut causes);

    let mut rows = Vec::new();
    if !buckets.is_empty() {
        let positions =
            BTreeSet::from_iter(buckets.iter().flat_map(|(_, bucket)| bucket.subjects()));
        let changed = Vec::from_iter(positions.into_iter().map(|at| &search.subjects[at]));
        let writer = Rows {
            sides,
            search: &search,
            expectations,
            declarations: Declarations::new(sides, &search, &changed),
            networks: Networks::new(sides),
        };
        rows.extend(buckets.into_iter().map(|(key, bucket)| Row {
            key,
            change: writer.difference(&bucket, &mut causes),
            witness: bucket.witness,
        }));
    }
    let weighing = match traffic {
        // With no zone in scope the sides are alike, as most of a fleet's are, and the log need not be asked.
        Some(traffic) if !scope.zones.is_empty() => Some(Weighing::new(
            sides,
            traffic,
            expectations,
            &rows,
            &mut gaps,
        )),
        _ => None,
    };
    if let Some(weighing) = &weighing {
        weighing.weigh_rows(&mut rows, &mut causes);
    }

    let mut diff = Diff::of(rows.into_iter().map(|row| row.change));
    let involved = &mut causes.involved;
    Rehearsals {
        sides,
        edits: &edits,
        involved,
        weighing: weighing.as_ref(),
    }
    .add_to(&mut diff, &search, expectations);
    gaps.finish(&search, &causes.involved, &mut diff);
    let reordered = new_order(sides, &diff);
    diff.settings.extend(reordered);
    diff
}

/// The plugins that a new release runs in another order. That counts with a warm cache, even where no probe shows it.
fn new_order(sides: Sides, diff: &Diff) -> Vec<Note> {
    if sides[OLD].servers.release == sides[NEW].servers.release {
        return Vec::new();
    }
    let mut notes = Vec::new();
    for block in &sides[NEW].servers.blocks {
        let acting = block
            .chain()
            .filter(|instance| instance.plugin.role() != Role::Observer);
        let names: Vec<_> = acting.map(|instance| instance.spec.name).collect();
        for (plugin, text) in overtaking(sides, &names) {
            if !diff
                .changes
                .iter()
                .any(|change| change.cause.notes.contains(&text))
            {
                let location = block
                    .instance(plugin)
                    .map(|instance| sides[NEW].location(instance.head()));
                notes.push(Note::new(text, location));
            }
        }
    }
    notes
}

/// Turns buckets into the rows of a report.
struct Rows<'a> {
    sides: Sides<'a>,
    search: &'a Search,
    expectations: &'a Expectations<'a>,
    declarations: Declarations<'a>,
    networks: Networks,
}

impl Rows<'_> {
    fn difference(&self, bucket: &Bucket, causes: &mut CauseFinder) -> Difference {
        let sides = self.sides;
        let queries = explained_queries(sides, &bucket.witness);
        let replies = ask(sides, &queries);
        let witness = witness(sides[NEW], &bucket.witness);
        let summary = match bucket.shared_summary() {
            Some(summary) => summary.into(),
            None => describe::general_summary(bucket.class, &replies, &witness.name),
        };
        let culprit = causes.culprit(&queries, &replies);
        let cause = causes.explain(culprit, &replies);

        let subjects: Vec<&Subject> = bucket
            .subjects()
            .map(|at| &self.search.subjects[at])
            .collect();
        let (names, name_count) = describe::names(&subjects);
        // To mean a change to a zone is not to mean cutting off what was written for single names in it.
        let is_side_effect = bucket.class == ChangeClass::Lost
            && causes.bypassed(&replies).is_some()
            && subjects.iter().all(|subject| subject.stands_for.is_none());
        let written = subjects
            .iter()
            .filter(|subject| subject.origin != Origin::Crossed);
        let is_named = written
            .clone()
            .all(|subject| self.expectations.zones.contains(&subject.name));
        let mut expect = self.declarations.covering(&subjects);
        if is_side_effect {
            let zones = std::mem::take(&mut expect);
            expect.extend(written.map(|subject| describe::bare(&subject.name).to_string()));
            let wider = Vec::from_iter(zones.into_iter().filter(|zone| !expect.contains(zone)));
            expect.extend(wider);
        }

        let tried = self.tried(bucket);
        let clients = tried.iter().map(|probe| probe.client).collect();
        let is_covered = |probe: &Probe| {
            bucket.types.contains(&probe.record_type)
                || bucket.implied_types.contains(&probe.record_type)
        };
        let [before, after] = replies;
        Difference {
            expected: bucket.is_expected && (is_named || !is_side_effect),
            expect,
            names,
            name_count,
            types: bucket.types.iter().copied().map(codes::type_text).collect(),
            every_type: tried.iter().all(is_covered),
            clients: self.networks.describe(&bucket.clients, &clients),
            witness: Some(witness),
            before: Some(Answer::new(sides[OLD], &queries[OLD], before)),
            after: Some(Answer::new(sides[NEW], &queries[NEW], after)),
            ..Difference::without_witness(bucket.class, &summary, cause)
        }
    }

    /// The probes that clients may send for the name of the witness.
    fn tried(&self, bucket: &Bucket) -> Vec<Probe> {
        let asked = name::key(&bucket.witness.name);
        let subjects = bucket.subjects().map(|at| &self.search.subjects[at]);
        let mut probes: Vec<Probe> = subjects
            .filter(|subject| subject.name == asked)
            .flat_map(|subject| self.search.probes(subject))
            .collect();
        let transfers = [RecordType::AXFR, RecordType::IXFR];
        probes.retain(|probe| {
            !classify::is_odd_question(probe) && !transfers.contains(&probe.record_type)
        });
        probes
    }
}

pub fn witness(loaded: &Loaded, probe: &Probe) -> Witness {
    let address = probe.address.or(loaded.servers.world.address);
    Witness {
        name: name::text(&probe.name),
        record_type: codes::type_text(probe.record_type),
        client: probe.client,
        server: server_text(address, Some(probe.port.unwrap_or(53))).unwrap_or_default(),
        outages: loaded
            .servers
            .world
            .outages
            .iter()
            .map(|outage| Outage(outage.clone()).to_string())
            .collect(),
        is_aimed: is_aimed(loaded, probe),
    }
}

/// The change in which every query gains a reply, since `outage` is over.
pub fn restored(sides: Sides, outage: Difference, traffic: Option<&Traffic>) -> Option<Difference> {
    let new = sides[NEW];
    let is_served = |probe: &&Probe| worth_of(&probe.ask(&new.servers)) > ReplyWorth::Denial;
    let probe = new
        .probes()
        .iter()
        .find(is_served)
        .or(new.probes().first())?;
    let query = Query {
        explain: true,
        ..probe.query()
    };
    let cause = Cause {
        text: format!("repaired: {}", outage.cause.text),
        location: outage.cause.location,
        notes: Vec::new(),
    };
    Some(Difference {
        names: vec!["*".into()],
        name_count: 1,
        traffic: traffic.map(Traffic::weight),
        witness: Some(witness(new, probe)),
        before: Some(Answer::new(
            sides[OLD],
            &query,
            Reply::missing(Reason::NotRunning),
        )),
        after: Some(Answer::new(new, &query, new.servers.ask(&query))),
        ..Difference::without_witness(
            ChangeClass::Gained,
            "CoreDNS did not run, and now does",
            cause,
        )
    })
}
