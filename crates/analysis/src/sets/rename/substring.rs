//! Follows the name that a `substring` rule makes through another automaton, the *target*.

use crate::sets::partition::{Budget, Classes, NO_MATCH, Partition, START, StateId, TooLarge};
use crate::sets::symbols::{Symbol, Symbols, backwards, refine};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Position {
    /// How many symbols are held back, since they may be the end of an occurrence.
    held: usize,
    /// The target's state before those.
    state: StateId,
    has_replaced: bool,
}

pub fn pull_back(
    from: &str,
    to: &str,
    target: &Partition,
    budget: &mut Budget,
) -> Result<Partition, TooLarge> {
    let Some(from) = backwards(from) else {
        return Ok(Partition::nothing());
    };
    let to = backwards(to).ok_or(TooLarge)?;
    // Where occurrences can overlap, reading backwards would replace other ones than CoreDNS does.
    if (1..from.len()).any(|shift| from.starts_with(&from[shift..])) {
        return Err(TooLarge);
    }
    let after = |position: Position, symbol: Symbol| {
        let read = [&from[..position.held], &[symbol]].concat();
        if read == from {
            return Position {
                held: 0,
                state: target.run(position.state, &to),
                has_replaced: true,
            };
        }
        let released = (0..read.len())
            .find(|at| from.starts_with(&read[*at..]))
            .unwrap_or(read.len());
        Position {
            held: read.len() - released,
            state: target.run(position.state, &read[..released]),
            ..position
        }
    };
    let mut classes = Classes::default();
    let start = Position {
        held: 0,
        state: START,
        has_replaced: false,
    };
    let states = Partition::explore(start, |&position| {
        let state = target.run(position.state, &from[..position.held]);
        let mut blocks = vec![Symbols::CHARACTERS];
        let of_target = target.state(state).edges.iter().map(|(on, _)| *on);
        for on in of_target.chain(from.iter().copied().map(Symbols::only)) {
            refine(&mut blocks, on);
        }
        budget.spend(blocks.len() * (from.len() + to.len()))?;
        let class = if position.has_replaced {
            classes.number(vec![(0, target.state(state).class)])
        } else {
            NO_MATCH
        };
        Ok((
            class,
            blocks
                .into_iter()
                .map(|block| (block, after(position, block.first())))
                .collect(),
        ))
    })?;
    Ok(Partition::trimmed(states, classes.finish(&[target])))
}
