//! Changes that no reply from a cold cache and healthy upstreams shows: how long an old reply lives, and what clients
//! get while an upstream fails.
//!
//! The probes that get the same reply on both sides are grouped by the lines that they pass. One probe of each group
//! that an edit can bear on is then rehearsed on both sides.

mod groups;
mod lives;
mod outages;
mod rehearsal;

use std::collections::{BTreeMap, HashSet};

use coreplan_analysis::Loaded;
use coreplan_analysis::search::{Probe, Search, Subject};
use coreplan_coredns::dns::codes;
use coreplan_coredns::plugins::cache::{Cache, HITS_ARE_AUTHORITATIVE, OWN_SERVFAIL_KEPT};
use coreplan_coredns::server::Reply;
use coreplan_sources::Error;

use crate::diff::answers::witness;
use crate::diff::declarations::Declarations;
use crate::diff::edits::Edits;
use crate::diff::expectations::Expectations;
use crate::diff::pairs::Projects;
use crate::diff::sides::explained_queries;
use crate::diff::traffic::Weighing;
use crate::diff::{Cause, ChangeClass, Diff, Difference, NEW, Note, OLD, Sides, Witness, describe};
use crate::query::{Answer, require_upstream, upstreams_of};

/// So many groups of one configuration are rehearsed.
const MAX_GROUPS: usize = 200;

/// Refuses an outage of something that is an upstream on neither side.
pub fn require_outages(projects: Projects) -> Result<(), Error> {
    let Some(first) = projects
        .iter()
        .find_map(|project| project.found.configurations.first())
    else {
        return Ok(());
    };
    for outage in &first.world.outages {
        let all = projects.iter().flat_map(|project| {
            (0..project.found.configurations.len()).map(|at| project.loaded(at))
        });
        require_upstream(&outage.upstream, all.flat_map(upstreams_of))?;
    }
    Ok(())
}

/// Probes that pass the same lines, and get the same kind of reply.
struct Group<'a> {
    probe: Probe,
    subjects: Vec<&'a Subject>,
    is_expected: bool,
    /// Whether the replies of a cold cache differ in their TTLs, which is reported already.
    has_other_ttls: bool,
    /// The edits in the blocks that it passes, those on its own lines first.
    suspects: Vec<usize>,
}

/// One change, before its names are known.
struct Finding {
    class: ChangeClass,
    summary: String,
    cause: Cause,
    outages: Vec<String>,
    replies: [Reply; 2],
}

pub struct Rehearsals<'a> {
    pub sides: Sides<'a>,
    pub edits: &'a Edits<'a>,
    /// The edits that play a part in some change.
    pub involved: &'a mut HashSet<usize>,
    pub weighing: Option<&'a Weighing<'a>>,
}

impl Rehearsals<'_> {
    pub fn add_to(&mut self, diff: &mut Diff, search: &Search, expectations: &Expectations) {
        let groups = self.groups(search, expectations);
        if groups.len() > MAX_GROUPS {
            diff.gaps.push(Note::new(
                "there are too many ways through the edited blocks to fail the upstreams of each",
                None,
            ));
        }
        let mut rows: BTreeMap<_, (Finding, Vec<&Group>)> = BTreeMap::new();
        for group in groups.iter().take(MAX_GROUPS) {
            let queries = explained_queries(self.sides, &group.probe);
            let lives = self.lives(group, &queries);
            let outages = self.outages(group, &queries, &mut diff.settings);
            for finding in lives.into_iter().chain(outages) {
                let place = finding.cause.location.as_ref().map(ToString::to_string);
                let key = (finding.summary.clone(), place, group.is_expected);
                let (_, groups) = rows.entry(key).or_insert((finding, Vec::new()));
                groups.push(group);
            }
        }
        let changes = rows
            .into_values()
            .map(|(finding, groups)| self.row(search, finding, &groups));
        diff.changes.extend(changes);
        diff.settings.extend(self.warm_cache_notes());
    }

    /// What another release changes in every warm cache, whatever the name.
    fn warm_cache_notes(&self) -> Vec<Note> {
        let mut blocks = self.sides[NEW].servers.blocks.iter();
        let Some(cache) = blocks.find_map(|block| block.plugin::<Cache>()) else {
            return Vec::new();
        };
        let [old, new] = self.sides.map(|side| side.servers.release);
        let mut notes = Vec::new();
        for change in [&HITS_ARE_AUTHORITATIVE, &OWN_SERVFAIL_KEPT] {
            if old.has(change) != new.has(change) {
                let release = if new.has(change) { "new" } else { "old" };
                let text = format!("only on the {release} release: {}", change.summary);
                notes.push(Note::new(text, Some(self.sides[NEW].location(cache.span))));
            }
        }
        notes
    }

    fn has_other_release(&self) -> bool {
        self.sides[OLD].servers.release != self.sides[NEW].servers.release
    }

    /// The first edit whose undoing changes what its side does, as `differs` judges. Without one, it is the release.
    fn blame(&mut self, group: &Group, differs: impl Fn(usize, &Loaded) -> bool) -> Option<Cause> {
        let plays_part = |position: &usize| {
            let edit = &self.edits.all[*position];
            let undone = edit
                .undo
                .clone()
                .and_then(|undo| self.sides[edit.side].edited(&[undo]));
            undone.is_some_and(|undone| undone.may_start() && differs(edit.side, &undone))
        };
        let mut culprits: Vec<usize> = group.suspects.iter().copied().filter(plays_part).collect();
        if culprits.is_empty() && !self.has_other_release() {
            culprits.extend(group.suspects.first());
        }
        self.involved.extend(&culprits);
        let edit = &self.edits.all[*culprits.first()?];
        Some(Cause::new(
            &edit.text,
            self.sides[edit.side].location(edit.span),
        ))
    }

    fn release_cause(&self, reply: &Reply) -> Cause {
        let [old, new] = self.sides.map(|side| side.servers.release);
        let span = reply
            .ending()
            .and_then(|step| step.span)
            .unwrap_or_default();
        Cause::new(
            format!("CoreDNS {old} became {new}"),
            self.sides[NEW].location(span),
        )
    }

    /// The row for the `groups` that share a finding. The first gives the witness.
    fn row(&self, search: &Search, finding: Finding, groups: &[&Group]) -> Difference {
        let group = groups[0];
        let mut subjects: Vec<&Subject> = groups
            .iter()
            .flat_map(|group| &group.subjects)
            .copied()
            .collect();
        let mut seen = HashSet::new();
        subjects.retain(|subject| seen.insert(&subject.name));
        let (names, name_count) = describe::names(&subjects);
        let queries = explained_queries(self.sides, &group.probe);
        let [before, after] = finding.replies;
        let mut change = Difference {
            expected: group.is_expected,
            expect: Declarations::new(self.sides, search, &subjects).covering(&subjects),
            names,
            name_count,
            types: vec![codes::type_text(group.probe.record_type)],
            witness: Some(Witness {
                outages: finding.outages,
                ..witness(self.sides[NEW], &group.probe)
            }),
            before: Some(Answer::new(self.sides[OLD], &queries[OLD], before)),
            after: Some(Answer::new(self.sides[NEW], &queries[NEW], after)),
            ..Difference::without_witness(finding.class, &finding.summary, finding.cause)
        };
        if let Some(weighing) = self.weighing {
            let probes: Vec<&Probe> = groups.iter().map(|group| &group.probe).collect();
            weighing.weigh_rehearsed(&mut change, &probes);
        }
        change
    }
}

fn lowest_ttl(reply: &Reply) -> Option<u32> {
    let records = reply
        .message
        .iter()
        .flat_map(|message| message.all_sections());
    records.filter_map(|record| record.ttl.seconds()).min()
}
