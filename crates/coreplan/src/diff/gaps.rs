//! What the search for changed replies could not see, and which edits that leaves unverified.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use coreplan_analysis::Loaded;
use coreplan_analysis::search::{Doubt, Search};
use coreplan_coredns::plugin::Role;
use coreplan_coredns::plugins;
use coreplan_coredns::server::{Block, Outcome, Reply};
use coreplan_coredns::spec::Input;
use coreplan_syntax::Span;

use super::cause::data_files;
use super::edits::{Edit, Edits};
use super::{Cause, Diff, Difference, NEW, Note, OLD, Sides};

/// So many tests that the search could not cover are named for each side.
const MAX_NAMED: usize = 8;

/// Why some replies are unknown, and where.
#[derive(Clone)]
struct Unknown {
    reason: String,
    side: usize,
    span: Option<Span>,
}

/// What an edit with no visible effect turns out to be.
enum Idle {
    /// It was tried in full, and changes no answer.
    Harmless,
    /// It matters only for some replies of an upstream, which is no part of the change.
    DependsOnUpstream,
    /// Its effect could not be worked out, for this reason.
    Unverified(String),
}

pub struct Gaps<'a> {
    sides: Sides<'a>,
    edits: &'a Edits<'a>,
    /// Whether the release or a data file differs, which can touch any block.
    differs_throughout: bool,
    /// The blocks of each side with an edit that can matter to a query.
    edited: [HashSet<usize>; 2],
    has_stand_in: bool,
    /// The unknown replies that the change can bear on, by their reason.
    unknown: BTreeMap<String, Unknown>,
    /// For each side, the blocks that a query with an unknown reply passes, with the reason.
    hidden: [BTreeMap<usize, String>; 2],
    /// A reply that is unknown on one side only, or for another reason on each.
    turned: Option<Unknown>,
}

/// Whether the release or a data file differs, which can touch any block.
fn differs_throughout(sides: Sides) -> bool {
    fn words(loaded: &Loaded) -> BTreeSet<Vec<&str>> {
        data_files(loaded)
            .map(|text| text.split_whitespace().collect())
            .collect()
    }
    let [old, new] = sides;
    old.servers.release != new.servers.release
        || !data_files(old).eq(data_files(new)) && words(old) != words(new)
}

/// What the effect of `edit` depends on, by the tables of its plugin.
fn inputs(edit: &Edit) -> Vec<Input> {
    let Some(spec) = plugins::find(edit.plugin) else {
        return Vec::new();
    };
    let mut inputs = Vec::new();
    if edit.options.contains(&spec.name) || edit.options.is_empty() {
        inputs.extend(spec.depends_on);
    }
    for option in spec
        .options
        .iter()
        .filter(|option| edit.options.contains(&option.name))
    {
        inputs.extend(option.depends_on);
    }
    inputs
}

/// A plugin that is outside the chain, or only watches it, has a say only if it reads something.
fn can_matter(edit: &Edit, block: &Block) -> bool {
    block.instance(edit.plugin).is_none_or(|instance| {
        matches!(instance.plugin.role(), Role::Filter | Role::Backend)
            || !instance.spec.depends_on.is_empty()
    })
}

impl<'a> Gaps<'a> {
    pub fn new(sides: Sides<'a>, edits: &'a Edits<'a>) -> Self {
        let mut gaps = Self {
            sides,
            edits,
            differs_throughout: differs_throughout(sides),
            edited: Default::default(),
            has_stand_in: false,
            unknown: BTreeMap::new(),
            hidden: Default::default(),
            turned: None,
        };
        for side in [OLD, NEW] {
            for (block, own) in &edits.by_block[side] {
                if own.iter().any(|at| gaps.matters(&edits.all[*at])) {
                    gaps.edited[side].insert(*block);
                }
            }
        }
        gaps
    }

    fn matters(&self, edit: &Edit) -> bool {
        can_matter(edit, &self.sides[edit.side].servers.blocks[edit.block])
    }

    fn differs(&self, side: usize, block: usize) -> bool {
        self.differs_throughout || self.edited[side].contains(&block)
    }

    fn differs_anywhere(&self) -> bool {
        self.differs_throughout || self.edited.iter().any(|blocks| !blocks.is_empty())
    }

    /// Takes note of one probe's replies. `is_reported` says whether they were found to differ.
    pub fn observe(&mut self, replies: &[Reply; 2], is_reported: bool) {
        self.has_stand_in |= replies
            .iter()
            .any(|reply| reply.outcome == Outcome::Forwarded);
        let Some(side) = [NEW, OLD]
            .into_iter()
            .find(|side| replies[*side].outcome == Outcome::Unknown)
        else {
            return;
        };
        let reasons = replies
            .each_ref()
            .map(|reply| reply.reason.as_ref().map(ToString::to_string));
        let unknown = Unknown {
            reason: reasons[side].clone().unwrap_or_default(),
            side,
            span: replies[side].ending().and_then(|step| step.span),
        };
        let mut meets_edit = false;
        for side in [OLD, NEW] {
            for block in replies[side].trace.iter().filter_map(|step| step.block) {
                meets_edit |= self.differs(side, block);
                self.hidden[side]
                    .entry(block)
                    .or_insert_with(|| unknown.reason.clone());
            }
        }
        let has_turned = reasons[OLD] != reasons[NEW];
        if !is_reported
            && (has_turned || self.sides[OLD].servers.release != self.sides[NEW].servers.release)
        {
            self.turned.get_or_insert_with(|| unknown.clone());
        }
        if has_turned || meets_edit {
            self.unknown
                .entry(unknown.reason.clone())
                .or_insert(unknown);
        }
    }

    /// Adds to `diff` what could hide a change, and sorts the edits that are not among those `involved` in one.
    pub fn finish(mut self, search: &Search, involved: &HashSet<usize>, diff: &mut Diff) {
        self.hide_blocks_with_unknown_zones();
        for unknown in self.unknown.values() {
            diff.gaps.push(self.note(
                format!("some replies are unknown: {}", unknown.reason),
                unknown.side,
                unknown.span,
            ));
        }
        let uncovered = [OLD, NEW].map(|side| self.uncovered(side, search));
        for side in [NEW, OLD] {
            for doubt in uncovered[side].iter().take(MAX_NAMED) {
                diff.gaps
                    .push(self.note(doubt.text.clone(), side, Some(doubt.spans[0])));
            }
        }
        let mut unverified = Vec::new();
        for (at, edit) in self.edits.all.iter().enumerate() {
            let location = self.sides[edit.side].location(edit.span);
            let missing = self.missing_input(edit);
            if let Some((input, what)) = missing
                && (!involved.contains(&at) || input == Input::Cluster)
            {
                let text = format!("{}: its effect depends on {what}", edit.text);
                diff.gaps.push(Note::new(text, Some(location.clone())));
            }
            if involved.contains(&at) {
                continue;
            }
            match self.judge(edit, &uncovered[edit.side]) {
                Idle::Harmless => diff.settings.push(Note::new(&edit.text, Some(location))),
                Idle::DependsOnUpstream => {}
                Idle::Unverified(why) => {
                    unverified.push(Cause::new(&edit.text, location).note(why))
                }
            }
        }
        if let Some(Unknown { reason, side, span }) =
            self.turned.clone().filter(|_| unverified.is_empty())
        {
            let loaded = self.sides[side];
            let location = loaded.location(span.unwrap_or_default());
            unverified.push(Cause::new(
                format!("some replies cannot be compared: {reason}"),
                location,
            ));
        }
        diff.changes
            .extend(unverified.into_iter().map(Difference::unverified));
        if search.is_cut && self.differs_anywhere() {
            let text =
                "there are too many combinations of names, clients and listeners to try them all";
            diff.gaps.push(Note::new(text, None));
        }
    }

    fn note(&self, text: String, side: usize, span: Option<Span>) -> Note {
        Note::new(text, span.map(|span| self.sides[side].location(span)))
    }

    /// No query reaches a block whose zone is unknown, so none can show what an edit to it does.
    fn hide_blocks_with_unknown_zones(&mut self) {
        for side in [NEW, OLD] {
            for block in &self.sides[side].servers.blocks {
                let mut keys = block.written.keys.iter();
                let Some((need, span)) =
                    keys.find_map(|key| Some((key.unknown.as_ref()?, key.span)))
                else {
                    continue;
                };
                // Where only the port is unknown, the block is asked on the usual one.
                if !block.keys.is_empty() && block.keys.iter().all(|key| key.unknown.is_none()) {
                    continue;
                }
                let reason = need.to_string();
                self.hidden[side].insert(block.index, reason.clone());
                if self.differs(side, block.index) {
                    self.unknown.entry(reason.clone()).or_insert(Unknown {
                        reason,
                        side,
                        span: Some(span),
                    });
                }
            }
        }
    }

    fn judge(&self, edit: &Edit, uncovered: &[Doubt]) -> Idle {
        if !self.matters(edit) {
            return Idle::Harmless;
        }
        if let Some(reason) = self.hidden[edit.side].get(&edit.block) {
            return Idle::Unverified(format!("some replies of its block are unknown: {reason}"));
        }
        let overlaps = |span: &Span| edit.span.contains(*span) || span.contains(edit.span);
        if let Some(doubt) = uncovered
            .iter()
            .find(|doubt| doubt.spans.iter().any(overlaps))
        {
            return Idle::Unverified(doubt.text.clone());
        }
        let instance = self.sides[edit.side].servers.blocks[edit.block].instance(edit.plugin);
        let tests_records =
            instance.is_some_and(|instance| instance.plugin.record_tests().iter().any(overlaps));
        match self.missing_input(edit) {
            None if tests_records => {
                Idle::Unverified("its effect depends on the records of a reply".into())
            }
            None => Idle::Harmless,
            Some((Input::UpstreamReply, _)) => Idle::DependsOnUpstream,
            Some((_, what)) => Idle::Unverified(format!("its effect depends on {what}")),
        }
    }

    /// The tests of one side that the search cannot cover, and that an edit can bear on.
    fn uncovered(&self, side: usize, search: &Search) -> Vec<Doubt> {
        let servers = &self.sides[side].servers;
        let can_matter = |doubt: &Doubt| {
            doubt.side == side
                && (self.differs(side, doubt.block)
                    || doubt.reaches_further && self.differs_anywhere())
        };
        let all = search
            .doubts
            .iter()
            .cloned()
            .chain(Doubt::of_opaque_tests(side, servers));
        all.filter(can_matter).collect()
    }

    /// What was not supplied, and might have shown what `edit` does.
    fn missing_input(&self, edit: &Edit) -> Option<(Input, &'static str)> {
        let servers = &self.sides[edit.side].servers;
        let stanzas = servers.blocks[edit.block]
            .instance(edit.plugin)
            .into_iter()
            .flat_map(|instance| &instance.stanzas);
        // The container's own hosts file lists nothing that a client asks for.
        let lacks_file = stanzas
            .flat_map(|stanza| &stanza.files)
            .any(|file| file.exists.is_none() && file.path != "/etc/hosts");
        inputs(edit).into_iter().find_map(|input| match input {
            Input::Cluster if servers.world.cluster.is_none() => {
                Some((input, "the cluster's objects (--cluster)"))
            }
            Input::File if lacks_file => Some((input, "a file that was not supplied (--mount)")),
            Input::UpstreamReply if self.has_stand_in => {
                Some((input, "what the upstream answers (--upstream)"))
            }
            // The search tries a client of every network that is mentioned.
            Input::Client | Input::Cluster | Input::File | Input::UpstreamReply => None,
        })
    }
}
