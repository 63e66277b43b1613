//! Finds the line that is responsible for a change, by undoing edits one at a time.

use std::collections::{HashMap, HashSet};

use coreplan_analysis::Loaded;
use coreplan_coredns::plugins;
use coreplan_coredns::server::{Act, Query, Reply, Step};
use coreplan_syntax::{SourceId, Span};

use super::classify::{are_same, differ_at_most_in_ttl};
use super::edits::Edits;
use super::{Cause, NEW, OLD, Sides, reach};

/// Each trial loads the configuration again. Past this many, the traces alone decide.
const MAX_TRIALS: usize = 16;
const MAX_SUSPECTS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Culprit {
    Edit(usize),
    /// A line of a hosts or zone file, on one side.
    Data(usize, Span),
    /// No line differs, so it is the release or the surroundings. The traces part here.
    Elsewhere(usize, Option<Span>),
}

pub struct CauseFinder<'a> {
    sides: Sides<'a>,
    edits: &'a Edits<'a>,
    /// Whether one edit is all that differs, so that no trial is needed.
    has_one_cause: bool,
    /// A side with one edit undone, if that starts.
    trials: HashMap<usize, Option<Loaded>>,
    /// The lines of each side's hosts and zone files, once they are needed.
    data: [Option<HashSet<String>>; 2],
    /// The edits that play a part in some change.
    pub involved: HashSet<usize>,
}

fn line_at(loaded: &Loaded, span: Span) -> String {
    let text = &loaded.servers.sources[span.source].text.content;
    let range = span.range();
    let start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
    plain(text[start..].lines().next().unwrap_or_default())
}

fn plain(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The files that plugins read, such as hosts and zone files.
pub fn data_sources(loaded: &Loaded) -> impl Iterator<Item = SourceId> {
    let blocks = loaded.servers.blocks.iter().map(|block| &block.written);
    let words = blocks.flat_map(|block| {
        block
            .directives
            .iter()
            .map(|directive| directive.name())
            .chain(&block.keys)
    });
    let corefiles: HashSet<SourceId> = words
        .map(|word| word.span.source)
        .chain([SourceId::ROOT])
        .collect();
    let all = loaded.servers.sources.iter().map(|(id, _)| id);
    all.filter(move |id| !corefiles.contains(id))
}

/// The text of each of [`data_sources`].
pub fn data_files(loaded: &Loaded) -> impl Iterator<Item = &str> {
    data_sources(loaded).map(|id| &*loaded.servers.sources[id].text.content)
}

/// Each side's steps from where they part, without the rules that did not match.
fn parted(replies: &[Reply; 2]) -> [Vec<&Step>; 2] {
    let taken = replies
        .each_ref()
        .map(|reply| reply.trace.iter().filter(|step| step.act != Act::Skipped));
    let agree = |(a, b): &(&Step, &Step)| (a.plugin, a.act, &a.text) == (b.plugin, b.act, &b.text);
    let shared = taken[OLD]
        .clone()
        .zip(taken[NEW].clone())
        .take_while(agree)
        .count();
    taken.map(|steps| steps.skip(shared).collect())
}

impl<'a> CauseFinder<'a> {
    pub fn new(sides: Sides<'a>, edits: &'a Edits<'a>) -> Self {
        Self {
            sides,
            edits,
            has_one_cause: edits.all.len() == 1 && reach::have_same_surroundings(sides, &[]),
            trials: HashMap::new(),
            data: [None, None],
            involved: HashSet::new(),
        }
    }

    /// `replies` must have their full traces.
    pub fn culprit(&mut self, queries: &[Query; 2], replies: &[Reply; 2]) -> Culprit {
        if self.has_one_cause {
            self.involved.insert(0);
            return Culprit::Edit(0);
        }
        let parted = parted(replies);
        // An edit that only changes the TTL is not to blame for a change of more than that.
        let is_like = match differ_at_most_in_ttl(&replies[OLD], &replies[NEW]) {
            true => are_same,
            false => differ_at_most_in_ttl,
        };
        let mut partly = None;
        let mut untried = None;
        for (at, is_on_path) in self.suspects(replies, &parted) {
            let side = self.edits.all[at].side;
            match self
                .trial(at)
                .map(|undone| undone.servers.ask(&queries[side]))
            {
                Some(reply) if is_like(&reply, &replies[1 - side]) => {
                    self.involved.insert(at);
                    return Culprit::Edit(at);
                }
                Some(reply) if !are_same(&reply, &replies[side]) => {
                    self.involved.insert(at);
                    partly = partly.or((!is_like(&reply, &replies[side])).then_some(at));
                }
                // Another edit may do the same to this query, so that undoing one shows nothing.
                Some(_) if !is_on_path => {}
                _ => untried = untried.or(Some(at)),
            }
        }
        let data = || {
            [NEW, OLD].into_iter().flat_map(|side| {
                replies[side]
                    .trace
                    .iter()
                    .map(move |step| (side, step.span))
            })
        };
        if partly.is_none()
            && let Some((side, Some(span))) =
                data().find(|(side, span)| span.is_some_and(|span| self.is_new(*side, span)))
        {
            return Culprit::Data(side, span);
        }
        if let Some(at) = partly.or(untried) {
            self.involved.insert(at);
            return Culprit::Edit(at);
        }
        let acts = |step: &&&Step| !matches!(step.act, Act::Entered | Act::Passed);
        let first = [NEW, OLD]
            .into_iter()
            .find_map(|side| Some((side, *parted[side].iter().find(acts)?)));
        let (side, step) = first.map_or((NEW, replies[NEW].ending()), |(side, step)| {
            (side, Some(step))
        });
        Culprit::Elsewhere(side, step.and_then(|step| step.span))
    }

    /// The edits that the query met, the likeliest first, each with whether it is where the traces differ.
    fn suspects(&self, replies: &[Reply; 2], parted: &[Vec<&Step>; 2]) -> Vec<(usize, bool)> {
        let edits = self.edits;
        let mut found = Vec::<(usize, bool)>::new();
        let mut add = |more: &[usize], is_on_path| {
            for &at in more.iter().take(MAX_SUSPECTS) {
                if found.len() < MAX_SUSPECTS && found.iter().all(|(held, _)| *held != at) {
                    found.push((at, is_on_path));
                }
            }
        };
        let longest = parted[OLD].len().max(parted[NEW].len());
        for (side, step) in
            (0..longest).flat_map(|at| [NEW, OLD].map(|side| (side, parted[side].get(at))))
        {
            let span = step.and_then(|step| step.span);
            add(
                span.map_or(&[], |span| edits.by_line[side].around(span)),
                true,
            );
        }
        let steps = || {
            [NEW, OLD].into_iter().flat_map(|side| {
                replies[side]
                    .trace
                    .iter()
                    .rev()
                    .map(move |step| (side, step))
            })
        };
        for places in [&edits.by_line, &edits.by_directive] {
            for (side, step) in steps() {
                add(
                    step.span.map_or(&[], |span| places[side].around(span)),
                    false,
                );
            }
        }
        for (side, step) in steps() {
            add(
                step.block
                    .and_then(|block| edits.by_block[side].get(&block))
                    .map_or(&[], Vec::as_slice),
                false,
            );
        }
        // The query may have met no block at all.
        add(&Vec::from_iter(0..edits.all.len().min(MAX_SUSPECTS)), false);
        found
    }

    fn trial(&mut self, at: usize) -> Option<&Loaded> {
        if self.trials.len() < MAX_TRIALS && !self.trials.contains_key(&at) {
            let edit = &self.edits.all[at];
            let undone = edit
                .undo
                .clone()
                .and_then(|undo| self.sides[edit.side].edited(&[undo]));
            self.trials.insert(at, undone.filter(Loaded::may_start));
        }
        self.trials.get(&at)?.as_ref()
    }

    /// Whether `span` is on a line of a hosts or zone file that the other side does not have.
    fn is_new(&mut self, side: usize, span: Span) -> bool {
        let lines = |loaded| {
            data_files(loaded)
                .flat_map(str::lines)
                .map(plain)
                .collect::<HashSet<_>>()
        };
        let line = line_at(self.sides[side], span);
        let mut holds = |side: usize| {
            self.data[side]
                .get_or_insert_with(|| lines(self.sides[side]))
                .contains(&line)
        };
        holds(side) && !holds(1 - side)
    }

    pub fn explain(&self, culprit: Culprit, replies: &[Reply; 2]) -> Cause {
        let releases = self.sides.map(|side| side.servers.release);
        let (text, side, span) = match culprit {
            Culprit::Edit(at) => (
                self.edits.all[at].text.clone(),
                self.edits.all[at].side,
                Some(self.edits.all[at].span),
            ),
            Culprit::Data(OLD, span) => (
                format!("removed `{}`", line_at(self.sides[OLD], span)),
                OLD,
                Some(span),
            ),
            Culprit::Data(side, span) => (
                format!("now `{}`", line_at(self.sides[side], span)),
                side,
                Some(span),
            ),
            Culprit::Elsewhere(side, span) if releases[OLD] != releases[NEW] => (
                format!("CoreDNS {} became {}", releases[OLD], releases[NEW]),
                side,
                span,
            ),
            Culprit::Elsewhere(side, span) => (
                "the files or cluster objects that it reads changed".into(),
                side,
                span,
            ),
        };
        let parted = parted(replies);
        let mut notes = Vec::new();
        if matches!(culprit, Culprit::Elsewhere(..)) {
            let names: Vec<&str> = parted.iter().flatten().map(|step| step.plugin).collect();
            notes.extend(
                overtaking(self.sides, &names)
                    .into_iter()
                    .map(|(_, text)| text),
            );
            if notes.is_empty() {
                notes.extend(self.release_notes(&parted, replies));
            }
        } else {
            notes.extend(self.bypassed(replies).map(|(plugin, span)| {
                format!(
                    "the `{plugin}` at {} is no longer reached",
                    self.sides[OLD].location(span)
                )
            }));
        }
        Cause {
            text,
            location: span.map(|span| self.sides[side].location(span)),
            notes,
        }
    }

    /// A line that took the query before, and is still there, though the query no longer gets to its plugin.
    pub fn bypassed(&self, replies: &[Reply; 2]) -> Option<(&'static str, Span)> {
        let is_gone = |step: &Step| {
            replies[NEW]
                .trace
                .iter()
                .all(|later| later.plugin != step.plugin)
        };
        let [before, _] = parted(replies);
        let step = before
            .into_iter()
            .find(|step| matches!(step.act, Act::Rewrote | Act::Answered) && is_gone(step))?;
        let is_kept = |span: &Span| self.edits.by_directive[OLD].around(*span).is_empty();
        let block = step
            .block
            .map(|block| self.sides[OLD].servers.blocks[block].head());
        Some((
            step.plugin,
            step.span
                .filter(|span| is_kept(span) && block.iter().all(is_kept))?,
        ))
    }

    /// How the releases differ in the first plugin that acts otherwise, if there are few enough ways to tell.
    fn release_notes(&self, parted: &[Vec<&Step>; 2], replies: &[Reply; 2]) -> Vec<String> {
        let [before, after] = self.sides.map(|side| side.servers.release);
        let step = parted
            .iter()
            .rev()
            .find_map(|steps| steps.first().copied())
            .or(replies[NEW].ending());
        let changes = step
            .and_then(|step| plugins::find(step.plugin))
            .map_or(&[][..], |spec| spec.changes);
        let apart = changes
            .iter()
            .filter(|change| before.has(change) != after.has(change) && change.words.is_empty());
        let notes = apart.map(|change| {
            format!(
                "only in {}: {}",
                if after.has(change) { after } else { before },
                change.summary
            )
        });
        Some(notes.collect::<Vec<_>>())
            .filter(|notes| notes.len() <= 2)
            .unwrap_or_default()
    }
}

/// Each of the plugins `names` that now runs ahead of others which it used to follow, with a sentence that says so.
pub fn overtaking(sides: Sides, names: &[&str]) -> Vec<(&'static str, String)> {
    let order = |side: usize| {
        sides[side]
            .servers
            .release
            .plugins()
            .filter(|plugin| names.contains(plugin))
            .collect::<Vec<_>>()
    };
    let before = order(OLD);
    let after = order(NEW);
    let sentence = |(at, name): (usize, &&'static str)| {
        let earlier = &before[..before.iter().position(|plugin| plugin == name)?];
        let passed: Vec<_> = after[at..]
            .iter()
            .filter(|plugin| earlier.contains(plugin))
            .map(|plugin| format!("`{plugin}`"))
            .collect();
        (!passed.is_empty()).then(|| {
            (
                *name,
                format!("`{name}` now runs before {}", passed.join(" and ")),
            )
        })
    };
    after.iter().enumerate().filter_map(sentence).collect()
}
