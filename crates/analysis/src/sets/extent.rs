//! Looks at one class of a partition, without visiting the states that cannot lead to it.

use coreplan_coredns::dns::name;
use rustc_hash::FxHashSet;

use super::partition::{
    Budget, Class, NO_MATCH, Partition, START, STEPS_PER_EDGE, StateId, TooLarge, sources,
};
use super::symbols::{Symbol, Symbols};

/// What it takes to walk one partition backwards.
pub struct Extents {
    sources: Vec<Vec<StateId>>,
    /// The states of each class.
    members: Vec<Vec<StateId>>,
}

impl Extents {
    pub fn new(partition: &Partition) -> Self {
        let mut members = vec![Vec::new(); partition.classes.len()];
        for (state, id) in partition.states.iter().zip(0..) {
            members[state.class as usize].push(id);
        }
        Self {
            sources: sources(partition.states.iter().map(|state| &state.edges[..])),
            members,
        }
    }

    fn leading_to(&self, class: Class) -> FxHashSet<StateId> {
        let mut pending = self.members[class as usize].clone();
        let mut found: FxHashSet<StateId> = pending.iter().copied().collect();
        while let Some(state) = pending.pop() {
            pending.extend(
                self.sources[state as usize]
                    .iter()
                    .filter(|source| found.insert(**source)),
            );
        }
        found
    }

    /// The set of the names of `class`.
    pub fn set(
        &self,
        partition: &Partition,
        class: Class,
        budget: &mut Budget,
    ) -> Result<Partition, TooLarge> {
        budget.spend(1)?;
        let leads_there = self.leading_to(class);
        let states = Partition::explore(Some(START), |state| {
            let Some(state) = state.map(|state| partition.state(state)) else {
                return Ok((NO_MATCH, Vec::new()));
            };
            budget.spend(state.edges.len() * STEPS_PER_EDGE)?;
            let edges = state
                .edges
                .iter()
                .map(|&(on, next)| (on, leads_there.get(&next).copied()));
            Ok((Class::from(state.class == class), edges.collect()))
        })?;
        Ok(Partition::set(states))
    }

    /// The narrowest zone that holds every name of `class`, of which `example` is one.
    pub fn zone<'n>(&self, partition: &Partition, class: Class, example: &'n str) -> &'n str {
        let leads_there = self.leading_to(class);
        // The symbols after which a name of the class can still come about.
        let onward = |state: StateId| {
            let closed = partition
                .state(state)
                .edges
                .iter()
                .filter(|(_, next)| !leads_there.contains(next));
            closed.fold(Symbols::CHARACTERS, |open, (on, _)| open.without(*on))
        };
        let mut zone = ".";
        let mut state = START;
        for (at, symbol) in example.bytes().map(Symbol::of).enumerate().rev() {
            let Some(symbol) = symbol.filter(|symbol| onward(state) == Symbols::only(*symbol))
            else {
                break;
            };
            state = partition.step(state, symbol);
            let rest = &example[at..];
            if name::is_in(example, rest)
                && onward(state).without(Symbols::only(Symbol::DOT)).is_empty()
            {
                zone = rest;
            }
            if partition.state(state).class == class {
                break;
            }
        }
        zone
    }
}
