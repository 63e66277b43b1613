//! Finds added lines that can never run, because another server block takes all their queries.
//!
//! Each block that has a line of an overlay is loaded without its neighbours, which shows the queries that each line is
//! meant for. A line is dead if, with the neighbours back, none of those queries arrives at its block.
//! Lines that are shadowed within their own block are for the rules of `check` to find.

use std::collections::{BTreeMap, HashSet};

use coreplan_analysis::{Loaded, Location};
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::server::{Act, Block, Step};
use coreplan_syntax::Span;

use super::overlay::Overlay;
use super::plan::Target;
use super::verdict::Origins;

/// A warning for each line of `overlays` that `base` lacks and that no query can reach in `result`.
pub(super) fn dead_lines(base: &Loaded, result: &Loaded, overlays: &[Overlay]) -> Vec<String> {
    let origins = Origins::new(overlays);
    let old_lines: HashSet<Vec<&str>> = base
        .servers
        .sources
        .iter()
        .flat_map(|(_, source)| source.text.content.lines())
        .map(Origins::words)
        .collect();
    let mut warnings = Vec::new();
    for block in &result.servers.blocks {
        let has_overlay_line = block
            .written
            .directives
            .iter()
            .filter_map(|directive| Target::at(result, directive.name().span))
            .any(|target| origins.has_plugin(target.node.name()));
        if !has_overlay_line
            || !result
                .servers
                .blocks
                .iter()
                .any(|other| takes_from(other, block))
        {
            continue;
        }
        let Some(alone) = without_neighbours(result, block) else {
            continue;
        };
        for (span, taker) in takers(result, &alone, block) {
            let Some((target, taker)) = Target::at(&alone, span).zip(taker) else {
                continue;
            };
            let text = target.first_line();
            if let Some(line) = origins.line(text)
                && !old_lines.contains(&Origins::words(text))
            {
                warnings.push(format!(
                    "{}: this line can never run, since the block `{}` at {} takes its queries",
                    Location::new(line.place.clone()),
                    taker.title(),
                    result.location(taker.head())
                ));
            }
        }
    }
    warnings
}

/// Whether `other` serves a part of what `block` would.
fn takes_from(other: &Block, block: &Block) -> bool {
    other.index != block.index
        && other.keys.iter().any(|theirs| {
            block
                .keys
                .iter()
                .any(|ours| theirs.port == ours.port && name::is_in(&theirs.zone, &ours.zone))
        })
}

fn without_neighbours(loaded: &Loaded, block: &Block) -> Option<Loaded> {
    let others = loaded
        .servers
        .blocks
        .iter()
        .filter(|other| other.index != block.index);
    let removals: Vec<_> = others
        .filter_map(|other| Target::at(loaded, other.head()))
        .map(|target| {
            (
                target.source,
                coreplan_syntax::Edit::delete(target.node.range.clone()),
            )
        })
        .collect();
    loaded.edited(&removals).filter(Loaded::may_start)
}

/// For each line that answers some query in `alone`, the block that takes all those queries instead, if there is one.
fn takers<'a>(
    result: &'a Loaded,
    alone: &Loaded,
    block: &Block,
) -> BTreeMap<Span, Option<&'a Block>> {
    let mut takers = BTreeMap::new();
    // A DS query goes to the parent zone's block, and says nothing about the names that a line is for.
    for probe in result
        .probes()
        .iter()
        .filter(|probe| probe.record_type != RecordType::DS)
    {
        let arrival = probe
            .ask(&result.servers)
            .block
            .filter(|index| *index != block.index);
        for step in probe
            .ask(&alone.servers)
            .trace
            .iter()
            .filter(|step| is_answer(step))
        {
            let Some(span) = step.span else { continue };
            let taker = arrival.map(|index| &result.servers.blocks[index]);
            let entry = takers.entry(span).or_insert(taker);
            if taker.is_none() {
                *entry = None;
            }
        }
    }
    takers
}

/// Whether a step ends the query, by a plugin that the rule `stranded-by-block` does not warn of already.
fn is_answer(step: &Step) -> bool {
    step.depth == 0
        && matches!(step.act, Act::Answered | Act::Forwarded)
        && !["hosts", "template"].contains(&step.plugin)
}
