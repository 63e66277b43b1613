//! Runs several automata side by side.
//!
//! A state of the product lists only the parts that can still have a say. Most tests are decided by a name's last few
//! labels, so the list is short nearly everywhere, even with thousands of parts.

use std::borrow::Borrow;

use super::partition::{
    Budget, Class, Classes, NO_MATCH, Partition, START, STEPS_PER_EDGE, StateId, TooLarge,
};
use super::symbols::{Symbols, refine};

/// Which of the parts tell two names apart.
#[derive(Clone, Copy, PartialEq)]
enum Rule {
    All,
    /// Only the first part that matches.
    First,
    /// All of them, but only for the names that the first part matches.
    Gated,
}

/// The parts that still count, by position, each with its state.
type Running = Vec<(usize, StateId)>;

impl Partition {
    /// Two names share a class if they do in every part. It is `NO_MATCH` if no part matches.
    pub fn all(parts: &[impl Borrow<Self>], budget: &mut Budget) -> Result<Self, TooLarge> {
        product(
            &Vec::from_iter(parts.iter().map(Borrow::borrow)),
            Rule::All,
            budget,
        )
    }

    /// Each name has its class in the first part that matches it.
    pub fn first(parts: &[impl Borrow<Self>], budget: &mut Budget) -> Result<Self, TooLarge> {
        product(
            &Vec::from_iter(parts.iter().map(Borrow::borrow)),
            Rule::First,
            budget,
        )
    }

    /// The names that this one matches, split by `others`. All other names are `NO_MATCH`.
    pub fn split_by(&self, others: &[&Self], budget: &mut Budget) -> Result<Self, TooLarge> {
        product(&[&[self], others].concat(), Rule::Gated, budget)
    }

    /// The set of the names that both match.
    pub fn and(&self, other: &Self, budget: &mut Budget) -> Result<Self, TooLarge> {
        let split = self.split_by(&[other], budget)?;
        Ok(split.select(|class| split.part(class, 1) != NO_MATCH))
    }

    /// The set of the names in any of `zones`.
    pub fn zones<'z>(
        zones: impl Iterator<Item = &'z str>,
        budget: &mut Budget,
    ) -> Result<Self, TooLarge> {
        let each = Vec::from_iter(zones.map(Self::zone));
        Ok(Self::first(&each, budget)?.select(|class| class != NO_MATCH))
    }
}

fn product(parts: &[&Partition], rule: Rule, budget: &mut Budget) -> Result<Partition, TooLarge> {
    let mut classes = Classes::default();
    let start = pruned(parts, rule, (0..parts.len()).map(|at| (at, START)));
    let states = Partition::explore(start, |running| {
        let mut blocks = vec![Symbols::NONE];
        let edges = || {
            running
                .iter()
                .flat_map(|(at, state)| &parts[*at].state(*state).edges)
        };
        for (on, _) in edges() {
            blocks[0] = blocks[0].or(*on);
        }
        blocks.retain(|block| !block.is_empty());
        for (on, _) in edges() {
            refine(&mut blocks, *on);
        }
        budget.spend((blocks.len() + 1) * (running.len() + STEPS_PER_EDGE))?;

        let after = |block: Symbols| {
            let moved = running
                .iter()
                .map(|&(at, state)| (at, parts[at].step(state, block.first())));
            (block, pruned(parts, rule, moved))
        };
        let class = classes.number(matches(parts, rule, running));
        Ok((class, blocks.into_iter().map(after).collect()))
    })?;
    Ok(Partition::trimmed(states, classes.finish(parts)))
}

fn pruned(
    parts: &[&Partition],
    rule: Rule,
    all: impl Iterator<Item = (usize, StateId)>,
) -> Running {
    let mut running = Vec::new();
    for (at, state) in all {
        if parts[at].is_dead(state) {
            if rule == Rule::Gated && at == 0 {
                break;
            }
            continue;
        }
        running.push((at, state));
        if rule == Rule::First && parts[at].state(state).always_matches {
            break;
        }
    }
    running
}

/// The classes in those parts that count for a name which starts here.
fn matches(parts: &[&Partition], rule: Rule, running: &Running) -> Vec<(usize, Class)> {
    let classes = running
        .iter()
        .map(|&(at, state)| (at, parts[at].state(state).class));
    let mut matching: Vec<_> = classes.filter(|(_, class)| *class != NO_MATCH).collect();
    match rule {
        Rule::First => matching.truncate(1),
        Rule::Gated if matching.first().is_some_and(|(at, _)| *at != 0) => matching.clear(),
        Rule::All | Rule::Gated => {}
    }
    matching
}
