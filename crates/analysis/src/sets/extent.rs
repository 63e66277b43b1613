//! Finds the narrowest zone that holds a whole class.

use coreplan_coredns::dns::name;
use rustc_hash::FxHashSet;

use super::partition::{Class, Partition, START, StateId, sources};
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

    /// The narrowest zone that holds every name of `class`, of which `example` is one.
    pub fn zone<'n>(&self, partition: &Partition, class: Class, example: &'n str) -> &'n str {
        let mut pending = self.members[class as usize].clone();
        let mut leads_there: FxHashSet<StateId> = pending.iter().copied().collect();
        while let Some(state) = pending.pop() {
            pending.extend(
                self.sources[state as usize]
                    .iter()
                    .filter(|source| leads_there.insert(**source)),
            );
        }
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
