//! Follows the name that a pattern's captures make through another automaton, the *target*.
//!
//! The target reads the new name from its end, and the old name is read from its end too. So where the template keeps
//! the groups in order, each captured character can be handed straight on. A group that comes up before its turn cannot
//! know in which state the target will be by then, so it is run from every state that is possible.

use std::cell::OnceCell;

use coreplan_coredns::mapping::Piece;
use indexmap::IndexSet;

use crate::sets::partition::{Budget, Class, Classes, Partition, START, StateId, TooLarge};
use crate::sets::pattern::{Follower, follow};
use crate::sets::symbols::{Symbol, Symbols, backwards};

/// One use of a group in the template.
struct Use {
    group: usize,
    /// The fixed text in front of it, last symbol first.
    front: Vec<Symbol>,
    /// The states in which the target may be when this use has its turn.
    arrivals: OnceCell<Vec<StateId>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Progress {
    Ahead,
    Inside,
    /// A group that repeats keeps its last capture, which is the first to be read here.
    Behind,
}

/// A use that the target has not read to its end.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Pending {
    progress: Progress,
    /// For each state in which the target may arrive, where the text captured so far takes it.
    runs: Vec<(StateId, StateId)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Value {
    /// The target's state after the end of the new name, as far as that is known.
    state: StateId,
    /// In the template's order. It is the last one's turn.
    pending: Vec<Pending>,
}

struct Captures<'t> {
    target: &'t Partition,
    /// The target's state after the template's last text.
    start: StateId,
    uses: Vec<Use>,
    classes: Classes,
}

pub fn pull_back(
    pattern: &str,
    pieces: &[Piece],
    target: &Partition,
    budget: &mut Budget,
) -> Result<Partition, TooLarge> {
    let mut uses = Vec::new();
    let mut text = Vec::new();
    for piece in pieces {
        match piece {
            Piece::Text(fixed) => text = backwards(&fixed.to_lowercase()).ok_or(TooLarge)?,
            Piece::Group(group) => uses.push(Use {
                group: *group,
                front: std::mem::take(&mut text),
                arrivals: OnceCell::new(),
            }),
        }
    }
    let mut captures = Captures {
        target,
        start: target.run(START, &text),
        uses,
        classes: Classes::default(),
    };
    let states = follow(pattern, &mut captures, budget)?;
    Ok(Partition::trimmed(
        states,
        captures.classes.finish(&[target]),
    ))
}

impl Captures<'_> {
    fn arrivals(&self, position: usize) -> &[StateId] {
        self.uses[position].arrivals.get_or_init(|| {
            let mut reachable = IndexSet::from([self.start]);
            let mut done = 0;
            while let Some(&state) = reachable.get_index(done) {
                reachable.extend(self.target.state(state).edges.iter().map(|(_, next)| *next));
                done += 1;
            }
            let behind = &self.uses[position + 1].front;
            let mut arrivals: Vec<StateId> = reachable
                .iter()
                .map(|state| self.target.run(*state, behind))
                .collect();
            arrivals.retain(|state| !self.target.is_settled(*state));
            arrivals.sort_unstable();
            arrivals.dedup();
            arrivals
        })
    }

    /// Lets the target read all that is known of the new name.
    fn catch_up(&self, value: &mut Value) {
        while let Some(turn) = value.pending.last_mut() {
            let runs = std::mem::take(&mut turn.runs);
            if let Some((_, reached)) = runs.iter().find(|(arrival, _)| *arrival == value.state) {
                value.state = *reached;
            }
            if turn.progress != Progress::Behind {
                break;
            }
            value.pending.pop();
            value.state = self
                .target
                .run(value.state, &self.uses[value.pending.len()].front);
        }
        if self.target.is_settled(value.state) {
            value.pending.clear();
        }
    }
}

impl Follower for Captures<'_> {
    type Value = Value;

    fn start(&self) -> Value {
        let ahead = Pending {
            progress: Progress::Ahead,
            runs: Vec::new(),
        };
        let mut value = Value {
            state: self.start,
            pending: vec![ahead; self.uses.len()],
        };
        self.catch_up(&mut value);
        value
    }

    fn pass(&self, value: &mut Value, group: usize, is_end: bool) {
        let count = value.pending.len();
        for (position, pending) in value.pending.iter_mut().enumerate() {
            match pending.progress {
                _ if self.uses[position].group != group => {}
                Progress::Ahead if is_end => {
                    pending.progress = Progress::Inside;
                    if position + 1 < count {
                        pending
                            .runs
                            .extend(self.arrivals(position).iter().map(|state| (*state, *state)));
                    }
                }
                Progress::Inside if !is_end => pending.progress = Progress::Behind,
                _ => {}
            }
        }
        self.catch_up(value);
    }

    fn read(&self, value: &mut Value, symbol: Symbol) {
        let inside = value
            .pending
            .iter_mut()
            .filter(|pending| pending.progress == Progress::Inside);
        for (_, reached) in inside.flat_map(|pending| &mut pending.runs) {
            *reached = self.target.step(*reached, symbol);
        }
        if value.is_handing_on() {
            value.state = self.target.step(value.state, symbol);
        }
        self.catch_up(value);
    }

    fn distinctions(&self, value: &Value, found: &mut dyn FnMut(Symbols)) {
        let inside = value
            .pending
            .iter()
            .filter(|pending| pending.progress == Progress::Inside);
        let early = inside
            .flat_map(|pending| &pending.runs)
            .map(|(_, reached)| *reached);
        for state in early.chain(value.is_handing_on().then_some(value.state)) {
            for (on, _) in &self.target.state(state).edges {
                found(*on);
            }
        }
    }

    fn class(&mut self, mut value: Value) -> Class {
        // A group that took no part in the match is empty.
        for pending in &mut value.pending {
            pending.progress = Progress::Behind;
        }
        self.catch_up(&mut value);
        self.classes
            .number(vec![(0, self.target.state(value.state).class)])
    }

    fn weight(&self, value: &Value) -> usize {
        value
            .pending
            .iter()
            .map(|pending| 1 + pending.runs.len())
            .sum()
    }
}

impl Value {
    /// Whether the thread is inside the group whose turn it is.
    fn is_handing_on(&self) -> bool {
        self.pending
            .last()
            .is_some_and(|turn| turn.progress == Progress::Inside)
    }
}
