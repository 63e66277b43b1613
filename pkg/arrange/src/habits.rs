//! Which local recent functions used, in code that looks the same.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use wasmparser::Operator;

use crate::function::Function;

/// About as many operators as gzip can look back over.
const REACH: usize = 13_000;
const LONGEST_CONTEXT: usize = 6;

/// Some operators around the use of a variable.
pub struct Context {
    hash: u64,
    weight: usize,
}

/// Those of each variable that has no number yet.
pub fn contexts(function: &Function) -> Vec<Vec<Context>> {
    // Copies of a generic function call different functions.
    let shapes = function.operators.iter().zip(&function.outline);
    let shapes: Vec<_> = shapes.map(|(it, bytes)| (!matches!(it, Operator::Call { .. })).then_some(bytes)).collect();
    let around = |at: usize, length: usize, before: usize| {
        let run = shapes.get(at.checked_sub(before)?..)?.get(..length)?;
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((run, before));
        Some(Context { hash, weight: length * length })
    };
    let all = |at: usize| {
        (2..=LONGEST_CONTEXT).flat_map(move |length| (0..length).filter_map(move |before| around(at, length, before)))
    };
    let uses = function.variables.iter().map(|it| if it.fixed.is_some() { &[][..] } else { &it.uses });
    uses.map(|uses| uses.iter().copied().flat_map(all).collect()).collect()
}

#[derive(Default)]
pub struct Habits {
    /// For each context, the last local in it and when that was.
    last: HashMap<u64, (usize, usize)>,
    /// Counted in operators.
    now: usize,
}

impl Habits {
    /// How much each local would repeat.
    pub fn votes(&self, contexts: &[Context]) -> HashMap<usize, usize> {
        let mut votes = HashMap::new();
        for context in contexts {
            if let Some((local, _)) = self.last.get(&context.hash).filter(|(_, when)| when + REACH > self.now) {
                *votes.entry(*local).or_default() += context.weight;
            }
        }
        votes
    }

    pub fn note(&mut self, contexts: &[Context], local: usize) {
        self.last.extend(contexts.iter().map(|context| (context.hash, (local, self.now))));
    }

    pub fn pass(&mut self, function: &Function) {
        self.now += function.operators.len();
    }
}
