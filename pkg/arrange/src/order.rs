//! Puts each function soon after those that it resembles.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};

use wasmparser::Operator;

use crate::module::Code;

/// Functions resemble each other by the runs of bytes that they share, of these lengths.
const RUNS: [usize; 3] = [4, 7, 12];
/// A run that more functions hold is always near.
const MOST_HOLDERS: usize = 400;
/// gzip's reach, less room for the next function.
const WINDOW: usize = 28_000;
/// Keeps a tiny function from winning by a run or two.
const DAMPING: usize = 30_000;
/// Lower indices are written in one byte.
const SHORT_INDICES: usize = 128;

/// Positions in `code.functions`.
pub fn choose(code: &Code) -> Vec<usize> {
    let mut most_called = by_calls(code);
    let rest = most_called.split_off(SHORT_INDICES.saturating_sub(code.imported).min(most_called.len()));
    let bodies: Vec<_> = code.functions.iter().map(|function| function.outline.concat()).collect();
    let (mut window, mut order) = (Window::new(&bodies), Vec::new());
    for mut waiting in [most_called, rest] {
        while let Some(best) = (0..waiting.len()).min_by_key(|at| Reverse(window.likeness(waiting[*at]))) {
            let function = waiting.remove(best);
            window.push(function);
            order.push(function);
        }
    }
    order
}

fn by_calls(code: &Code) -> Vec<usize> {
    let mut calls = vec![0; code.imported + code.functions.len()];
    for operator in code.functions.iter().flat_map(|function| &function.operators) {
        if let Operator::Call { function_index } = operator {
            calls[*function_index as usize] += 1;
        }
    }
    let mut functions = Vec::from_iter(0..code.functions.len());
    functions.sort_by_key(|function| Reverse(calls[code.imported + function]));
    functions
}

struct Run {
    holders: Vec<usize>,
    /// More for a rare one, which has few chances.
    weight: usize,
    holders_in_window: usize,
}

#[derive(Clone, Default)]
struct Holder {
    runs: Vec<usize>,
    weight: usize,
    weight_in_window: usize,
}

/// The functions that were placed last.
struct Window<'a> {
    bodies: &'a [Vec<u8>],
    runs: Vec<Run>,
    holders: Vec<Holder>,
    placed: VecDeque<usize>,
    length: usize,
}

impl<'a> Window<'a> {
    fn new(bodies: &'a [Vec<u8>]) -> Self {
        let mut by_bytes: HashMap<&[u8], Vec<usize>> = HashMap::new();
        for (function, body) in bodies.iter().enumerate() {
            for run in RUNS.into_iter().flat_map(|length| body.windows(length)) {
                let holders = by_bytes.entry(run).or_default();
                if holders.last() != Some(&function) {
                    holders.push(function);
                }
            }
        }
        let (mut runs, mut holders) = (Vec::new(), vec![Holder::default(); bodies.len()]);
        for functions in by_bytes.into_values().filter(|it| (2..=MOST_HOLDERS).contains(&it.len())) {
            let weight = (1200.0 / (functions.len() as f64).sqrt().sqrt()) as usize;
            for &function in &functions {
                holders[function].runs.push(runs.len());
                holders[function].weight += weight;
            }
            runs.push(Run { holders: functions, weight, holders_in_window: 0 });
        }
        Self { bodies, runs, holders, placed: VecDeque::new(), length: 0 }
    }

    /// The share of its runs that the window has, in millionths.
    fn likeness(&self, function: usize) -> usize {
        let holder = &self.holders[function];
        1_000_000 * holder.weight_in_window / (holder.weight + DAMPING)
    }

    fn push(&mut self, function: usize) {
        self.placed.push_back(function);
        self.count(function, 1);
        while self.length > WINDOW
            && let Some(oldest) = self.placed.pop_front()
        {
            self.count(oldest, -1);
        }
    }

    /// Counts a function in or out.
    fn count(&mut self, function: usize, sign: isize) {
        let change = |total: &mut usize, amount: usize| *total = total.strict_add_signed(sign * amount as isize);
        change(&mut self.length, self.bodies[function].len());
        for at in 0..self.holders[function].runs.len() {
            let run = &mut self.runs[self.holders[function].runs[at]];
            let was_absent = run.holders_in_window == 0;
            change(&mut run.holders_in_window, 1);
            if was_absent || run.holders_in_window == 0 {
                run.holders.iter().for_each(|holder| change(&mut self.holders[*holder].weight_in_window, run.weight));
            }
        }
    }
}
