//! Counts the logged queries of each change.
//!
//! Every distinct logged query is asked of both sides. Those whose replies differ are grouped by the lines that they
//! pass, and each group is traced to its cause just as the search's probes are. That gives it a [`RowKey`], which
//! either belongs to a row or makes a new one.

use std::collections::{BTreeSet, HashMap};

use coreplan_analysis::search::Probe;
use coreplan_coredns::dns::{DNSClass, RecordType, codes, name};
use coreplan_coredns::server::{Act, Protocol, Query, Reply};
use coreplan_syntax::Span;

use super::answers::witness;
use super::cause::CauseFinder;
use super::classify::{self, CatchAlls, ReplyWorth, source, worth_of};
use super::declarations;
use super::describe::{self, MAX_NAMES};
use super::expectations::Expectations;
use super::gaps::Gaps;
use super::sides::{ask, queries};
use super::sweep::{self, MAX_CAUSES, RowKey};
use super::{ChangeClass, Difference, NEW, OLD, Sides};
use crate::query::Answer;
use crate::traffic::{Batch, Logging, Traffic, Weight};

/// A change of replies, with what tells whether a logged query belongs to it.
pub struct Row {
    pub key: RowKey,
    pub witness: Probe,
    pub change: Difference,
}

/// The logged queries of one configuration, sorted by what happens to them.
pub struct Weighing<'a> {
    sides: Sides<'a>,
    logging: Logging<'a>,
    expectations: &'a Expectations<'a>,
    /// The groups whose replies differ, the one with the busiest question first.
    changed: Vec<Group<'a>>,
    /// The queries that get the same records from a cold cache and healthy upstreams.
    steady: HashMap<Course, Vec<Batch<'a>>>,
}

/// Logged queries whose replies changed alike.
struct Group<'a> {
    /// The change of the first, which stands for them all.
    example: Change,
    batches: Vec<Batch<'a>>,
}

/// One query whose replies differ.
struct Change {
    class: ChangeClass,
    queries: [Query; 2],
    replies: [Reply; 2],
}

/// The plugins that a query passes on each side, and the upstreams that it goes to. Two queries that agree on these are
/// cached alike, and suffer the same outages.
#[derive(PartialEq, Eq, Hash)]
struct Course {
    steps: Vec<(usize, Option<usize>, &'static str, Act)>,
    hops: Vec<Span>,
    has_records: bool,
    is_expected: bool,
}

impl<'a> Weighing<'a> {
    /// Asks all of `traffic`. The replies that cannot be known are noted in `gaps`.
    pub fn new(
        sides: Sides<'a>,
        traffic: &'a Traffic,
        expectations: &'a Expectations<'a>,
        rows: &[Row],
        gaps: &mut Gaps,
    ) -> Self {
        let mut weighing = Self {
            sides,
            logging: Logging::new(sides[OLD]),
            expectations,
            changed: Vec::new(),
            steady: HashMap::new(),
        };
        let catch_alls = CatchAlls::new(sides);
        let changed_types = changed_types(rows);
        let mut positions = HashMap::new();
        for batch in traffic.batches(&[&weighing.logging, &Logging::new(sides[NEW])]) {
            let asked = &*batch.asked.name;
            let (queries, replies) = weighing.ask_both(batch);
            let class = classify::class(&replies[OLD], &replies[NEW]);
            gaps.observe(&replies, class.is_some());
            if class.is_none_or(|class| class == ChangeClass::Ttl) {
                let course = weighing.course(asked, &replies);
                weighing.steady.entry(course).or_default().push(batch);
            }
            let Some(class) = class else { continue };
            let own = Change {
                class,
                queries,
                replies,
            };
            let mut example = weighing.implying(&own, &changed_types).unwrap_or(own);
            example.class = catch_alls.aggravate(example.class, asked, &example.replies);
            let key = (
                example.class,
                expectations.covers_name(asked),
                sweep::paths(&example.replies),
                describe::outline(&example.replies, asked),
            );
            let position = *positions.entry(key).or_insert(weighing.changed.len());
            match weighing.changed.get_mut(position) {
                Some(group) => group.batches.push(batch),
                None => weighing.changed.push(Group {
                    example,
                    batches: vec![batch],
                }),
            }
        }
        weighing
    }

    fn ask_both(&self, batch: Batch) -> ([Query; 2], [Reply; 2]) {
        let old = self.logging.arrivals(batch).swap_remove(0);
        let [_, moved] = queries(self.sides, &probe_of(&old.query));
        let new_query = Query {
            port: moved.port,
            ..old.query.clone()
        };
        let new_reply = self.sides[NEW].servers.ask(&new_query);
        ([old.query, new_query], [old.reply, new_reply])
    }

    /// The change of the name's records, if `own` only follows from it.
    ///
    /// To add an A record also changes the reply to AAAA, from NXDOMAIN or an upstream's to an empty one. The report has
    /// no row for that, so such a query counts for the row of the record.
    fn implying(&self, own: &Change, types: &BTreeSet<RecordType>) -> Option<Change> {
        if !classify::differs_only_in_existence(&own.replies) {
            return None;
        }
        let plugins = |replies: &[Reply; 2]| replies.each_ref().map(|reply| source(reply).0);
        types.iter().find_map(|record_type| {
            let mut queries = own.queries.clone();
            for query in &mut queries {
                query.request.set_record_type(*record_type);
            }
            let replies = ask(self.sides, &queries);
            let class = classify::class(&replies[OLD], &replies[NEW])?;
            if class == ChangeClass::Ttl
                || !has_records(&replies)
                || plugins(&replies) != plugins(&own.replies)
            {
                return None;
            }
            Some(Change {
                class,
                queries,
                replies,
            })
        })
    }

    fn course(&self, asked: &str, replies: &[Reply; 2]) -> Course {
        let mut steps = Vec::new();
        for (side, reply) in replies.iter().enumerate() {
            let taken = reply.trace.iter().filter(|step| step.act != Act::Skipped);
            steps.extend(taken.map(|step| (side, step.block, step.plugin, step.act)));
        }
        let hops = replies.iter().flat_map(|reply| &reply.hops);
        Course {
            steps,
            hops: hops.map(|hop| hop.span).collect(),
            has_records: has_records(replies),
            is_expected: self.expectations.covers_name(asked),
        }
    }

    /// Gives each row its traffic, and adds a row for each change that only the log shows.
    pub fn weigh_rows(&self, rows: &mut Vec<Row>, causes: &mut CauseFinder) {
        let mut positions: HashMap<RowKey, usize> = HashMap::new();
        positions.extend(rows.iter().map(|row| row.key.clone()).zip(0..));
        let searched = rows.len();
        let mut batches: Vec<Vec<Batch>> = vec![Vec::new(); searched];
        for group in &self.changed {
            let example = &group.example;
            let queries = example.queries.clone().map(|query| Query {
                explain: true,
                ..query
            });
            let is_expected = self.expectations.covers_name(queries[OLD].request.name());
            let mut key = RowKey::new(self.sides, &queries, example.class, is_expected, causes);
            if rows.len() >= MAX_CAUSES && !positions.contains_key(&key) {
                key = key.of_any_cause();
            }
            let position = *positions.entry(key.clone()).or_insert(rows.len());
            if position == rows.len() {
                rows.push(self.new_row(key, &queries, causes));
                batches.push(Vec::new());
            }
            batches[position].extend(&group.batches);
        }
        for (position, (row, batches)) in rows.iter_mut().zip(batches).enumerate() {
            if position >= searched {
                name_row(&mut row.change, &batches);
            }
            row.change.traffic = Some(Weight::of(batches));
            row.change.unlogged = self.is_unlogged(&row.witness);
        }
    }

    /// Gives its traffic to a change that shows only in a warm cache or an outage, for queries like `probes`.
    pub fn weigh_rehearsed(&self, change: &mut Difference, probes: &[&Probe]) {
        let mut courses = HashMap::new();
        for probe in probes {
            let replies = ask(self.sides, &queries(self.sides, probe));
            let course = self.course(&name::key(&probe.name), &replies);
            courses.extend(self.steady.get_key_value(&course));
        }
        change.traffic = Some(Weight::of(courses.into_values().flatten().copied()));
        change.unlogged = probes.iter().any(|probe| self.is_unlogged(probe));
    }

    /// Whether the old side may leave this query out of its log.
    fn is_unlogged(&self, probe: &Probe) -> bool {
        !self.logging.logs_query(&queries(self.sides, probe)[OLD])
    }

    /// The row for a change that the search did not find. Its names are filled in once all its queries are known.
    fn new_row(&self, key: RowKey, queries: &[Query; 2], causes: &mut CauseFinder) -> Row {
        let sides = self.sides;
        let replies = ask(sides, queries);
        let culprit = causes.culprit(queries, &replies);
        let cause = causes
            .explain(culprit, &replies)
            .note(origin_note(&queries[OLD]));
        let summary = describe::general_summary(key.class, &replies, queries[OLD].request.name());
        let probe = probe_of(&queries[OLD]);
        let [before, after] = replies;
        let change = Difference {
            expected: key.is_expected,
            every_type: false,
            witness: Some(witness(sides[NEW], &probe)),
            before: Some(Answer::new(sides[OLD], &queries[OLD], before)),
            after: Some(Answer::new(sides[NEW], &queries[NEW], after)),
            ..Difference::without_witness(key.class, &summary, cause)
        };
        Row {
            key,
            witness: probe,
            change,
        }
    }
}

/// The types whose records may have come or gone.
fn changed_types(rows: &[Row]) -> BTreeSet<RecordType> {
    let names = rows.iter().flat_map(|row| &row.change.types);
    let reported = names.filter_map(|name| codes::record_type(name));
    reported.chain([RecordType::A, RecordType::AAAA]).collect()
}

fn has_records(replies: &[Reply; 2]) -> bool {
    replies
        .iter()
        .any(|reply| worth_of(reply) == ReplyWorth::Records)
}

fn probe_of(query: &Query) -> Probe {
    Probe {
        client: query.client,
        address: query.address,
        port: query.port,
        ..Probe::new(query.request.qname().clone(), query.request.record_type())
    }
}

/// Says where the witness comes from, with what it takes to send it that its name and type do not tell.
fn origin_note(query: &Query) -> String {
    let mut note = String::from("the log showed this change, with a query");
    if query.request.class() != DNSClass::IN {
        note += &format!(" of class {}", codes::class_text(query.request.class()));
    }
    note += match (query.protocol, &query.request.edns) {
        (Protocol::Tcp, _) => " over TCP",
        (Protocol::Udp, None) => " over UDP without EDNS",
        (Protocol::Udp, Some(_)) => " over UDP",
    };
    if query.request.dnssec_ok() {
        note += " that asks for DNSSEC";
    }
    note
}

/// Fills in the names and types of a row that only the log shows.
fn name_row(change: &mut Difference, batches: &[Batch]) {
    let names: BTreeSet<&str> = batches.iter().map(|batch| &*batch.asked.name).collect();
    let types: BTreeSet<_> = batches
        .iter()
        .map(|batch| batch.asked.record_type)
        .collect();
    let shown = names.iter().take(MAX_NAMES);
    change.names = shown.map(|name| describe::bare(name).into()).collect();
    change.name_count = names.len();
    change.types = types.into_iter().map(codes::type_text).collect();
    change.expect = declarations::zones_holding(&names);
}
