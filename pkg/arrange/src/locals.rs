//! Gives each variable a local, so that like code has like bytes.

use std::cmp::Reverse;

use wasmparser::ValType::{self, I32};

use crate::function::Function;
use crate::habits::{self, Habits};

/// Counts are rounded up to this, so that most functions declare the same.
const DECLARED_TOGETHER: usize = 32;

/// It is part of most loads and stores, so it has one number wherever the parameters leave that free.
/// The other locals follow it.
pub fn frame_pointer(parameters: usize) -> usize {
    parameters.max(8)
}

pub struct Locals {
    /// Those after the parameters, some of them unused.
    pub declared: Vec<ValType>,
    /// The local of each variable.
    pub numbers: Vec<usize>,
}

pub fn choose(function: &Function, habits: &mut Habits) -> Locals {
    let (variables, contexts) = (&function.variables, habits::contexts(function));
    let mut numbers: Vec<_> = variables.iter().map(|it| it.fixed).collect();
    let mut waiting: Vec<_> = (0..variables.len()).filter(|it| numbers[*it].is_none()).collect();
    // Who gains most chooses first.
    waiting.sort_by_cached_key(|&it| {
        let gain = habits.votes(&contexts[it]).into_values().max();
        (variables[it].kind != I32, Reverse((gain, variables[it].uses.len())))
    });

    let (parameters, first) = (function.parameters, frame_pointer(function.parameters) + 1);
    let mut declared = vec![I32; DECLARED_TOGETHER];
    for it in waiting {
        let (variable, votes) = (&variables[it], habits.votes(&contexts[it]));
        let is_free = |local: &usize| {
            declared[local - parameters] == variable.kind
                && variable.rivals.iter().all(|it| numbers[*it] != Some(*local))
        };
        let next = parameters + declared.len();
        let local = (first..next).filter(is_free).min_by_key(|local| Reverse(votes.get(local))).unwrap_or(next);
        if local == next {
            declared.extend(vec![variable.kind; if variable.kind == I32 { DECLARED_TOGETHER } else { 1 }]);
        }
        numbers[it] = Some(local);
        habits.note(&contexts[it], local);
    }
    habits.pass(function);
    Locals { declared, numbers: numbers.into_iter().flatten().collect() }
}
