//! Sorts the probes whose replies did not change by the lines that they pass.

use std::collections::{HashMap, HashSet};

use coreplan_analysis::search::{Probe, Search};
use coreplan_coredns::dns::RecordType;
use coreplan_coredns::plugins::cache::Cache;
use coreplan_coredns::plugins::cancel;
use coreplan_coredns::plugins::forward::routes_in;
use coreplan_coredns::server::{Outcome, Reply};

use super::{Group, Rehearsals, lowest_ttl};
use crate::diff::classify::{self, ReplyWorth, worth_of};
use crate::diff::expectations::Expectations;
use crate::diff::sides::{ask, is_aimed, queries};
use crate::diff::{ChangeClass, NEW, OLD};

/// So many edits of one group are undone to find its cause.
const MAX_SUSPECTS: usize = 4;

impl Rehearsals<'_> {
    /// Whether the edit can change how a reply is kept or fetched. An edit of a whole block can.
    fn can_matter(&self, position: usize) -> bool {
        let edit = &self.edits.all[position];
        let block = &self.sides[edit.side].servers.blocks[edit.block];
        let is_in = |span| {
            edit.span.contains(span)
                || block.instance(edit.plugin).is_some_and(|instance| {
                    instance
                        .stanzas
                        .iter()
                        .any(|stanza| stanza.span.contains(span))
                })
        };
        edit.plugin.is_empty()
            || edit.plugin == cancel::SPEC.name
            || block
                .plugin::<Cache>()
                .is_some_and(|cache| is_in(cache.span))
            || routes_in(block).any(|route| is_in(route.span))
    }

    pub(super) fn groups<'s>(
        &self,
        search: &'s Search,
        expectations: &Expectations,
    ) -> Vec<Group<'s>> {
        let relevant: HashSet<usize> = (0..self.edits.all.len())
            .filter(|edit| self.can_matter(*edit))
            .collect();
        if relevant.is_empty() && !self.has_other_release() {
            return Vec::new();
        }
        let mut groups = Vec::new();
        let mut positions = HashMap::new();
        for subject in &search.subjects {
            let is_expected = expectations.covers_name(&subject.name);
            let is_usual = |probe: &Probe| {
                matches!(probe.record_type, RecordType::A | RecordType::PTR)
                    && !classify::is_odd_question(probe)
            };
            for probe in search.probes(subject).into_iter().filter(is_usual) {
                let replies = ask(self.sides, &queries(self.sides, &probe));
                let class = classify::class(&replies[OLD], &replies[NEW]);
                let is_unknown = replies
                    .iter()
                    .any(|reply| reply.outcome == Outcome::Unknown);
                let suspects = self.suspects(&replies, &relevant);
                if is_unknown
                    || class.is_some_and(|class| class != ChangeClass::Ttl)
                    || suspects.is_empty() && !self.has_other_release()
                {
                    continue;
                }
                let ways = replies.each_ref().map(|reply| {
                    let plugins: Vec<_> = reply
                        .trace
                        .iter()
                        .map(|step| (step.block, step.plugin, step.act))
                        .collect();
                    let hops: Vec<_> = reply.hops.iter().map(|hop| hop.span).collect();
                    (
                        plugins,
                        hops,
                        lowest_ttl(reply),
                        worth_of(reply) == ReplyWorth::Records,
                    )
                });
                let position = *positions.entry((ways, is_expected)).or_insert(groups.len());
                if position == groups.len() {
                    groups.push(Group {
                        probe: probe.clone(),
                        subjects: Vec::new(),
                        is_expected,
                        has_other_ttls: class.is_some(),
                        suspects,
                    });
                }
                let group = &mut groups[position];
                if is_aimed(self.sides[NEW], &group.probe) && !is_aimed(self.sides[NEW], &probe) {
                    group.probe = probe;
                }
                if group
                    .subjects
                    .last()
                    .is_none_or(|last| last.name != subject.name)
                {
                    group.subjects.push(subject);
                }
            }
        }
        groups
    }

    fn suspects(&self, replies: &[Reply; 2], relevant: &HashSet<usize>) -> Vec<usize> {
        let steps = || {
            [NEW, OLD]
                .into_iter()
                .flat_map(|side| replies[side].trace.iter().map(move |step| (side, step)))
        };
        let on_lines = steps().flat_map(|(side, step)| {
            step.span
                .map_or(&[][..], |span| self.edits.by_directive[side].around(span))
        });
        let in_blocks = steps()
            .filter_map(|(side, step)| self.edits.by_block[side].get(&step.block?))
            .flatten();
        let mut suspects = Vec::new();
        for edit in on_lines
            .chain(in_blocks)
            .filter(|edit| relevant.contains(edit))
        {
            if suspects.len() == MAX_SUSPECTS {
                break;
            }
            if !suspects.contains(edit) {
                suspects.push(*edit);
            }
        }
        suspects
    }
}
