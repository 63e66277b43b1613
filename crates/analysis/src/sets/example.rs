//! Picks a name from each class, by the cheapest way through the automaton.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::partition::{NO_MATCH, Partition, START, StateId};
use super::symbols::{Symbol, Symbols};

/// What makes one example better than another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Shortest,
    /// It looks like a host's name, with `example` where any label will do.
    Natural,
    /// Its characters differ from one another where they can. Each seed picks other ones.
    Varied(usize),
}

/// The cost of one character. Its rank in the alphabet is added, so that ties go to the usual ones.
const CHARACTER: u32 = 10_000;
/// A natural example pays this much more for anything that a host's name would not have.
const ODDITY: u32 = 5 * CHARACTER;
/// The texts that a natural example takes for less than one character.
const LABEL: &str = "example";
const ZONE: &str = ".example.org.";

/// What an example starts with so far.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Front {
    Dot,
    Hyphen,
    Label,
    Other,
}

/// The end of a name that is being made up.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Draft {
    cost: u32,
    /// Last character first.
    text: Vec<u8>,
    state: StateId,
    front: Front,
}

impl Draft {
    fn has_two_labels(&self) -> bool {
        self.text.iter().skip(1).any(|byte| *byte == b'.')
    }

    fn with(&self, symbol: Symbol, state: StateId, style: Style) -> Self {
        let byte = symbol.byte();
        let front = match byte {
            _ if style != Style::Natural => Front::Other,
            None => self.front,
            Some(b'.') => Front::Dot,
            Some(b'-') => Front::Hyphen,
            Some(_) => Front::Other,
        };
        let is_odd = match (front, self.front) {
            (Front::Dot, Front::Hyphen)
            | (Front::Hyphen, Front::Dot)
            | (Front::Other, Front::Label) => true,
            _ => byte.is_some_and(|byte| !byte.is_ascii_alphanumeric() && !b".-".contains(&byte)),
        };
        let extra = if is_odd && style == Style::Natural {
            ODDITY
        } else {
            0
        };
        Self {
            cost: self.cost + CHARACTER + symbol.rank() + extra,
            text: self.text.iter().copied().chain(byte).collect(),
            state,
            front,
        }
    }

    /// Its cost as a whole name.
    fn total(&self, style: Style) -> u32 {
        let oddities = [self.front == Front::Hyphen, !self.has_two_labels()];
        match style {
            Style::Natural => self.cost + ODDITY * oddities.map(u32::from).iter().sum::<u32>(),
            Style::Shortest | Style::Varied(_) => self.cost,
        }
    }
}

impl Partition {
    /// An example of each class that has any name, by class. It may be too long to be a name.
    pub fn examples(&self, style: Style) -> Vec<Option<String>> {
        let mut best: Vec<Option<(u32, Vec<u8>)>> = vec![None; self.classes.len()];
        let mut seen = FxHashSet::default();
        let mut pending = BinaryHeap::from([Reverse(Draft {
            cost: 0,
            text: Vec::new(),
            state: START,
            front: Front::Other,
        })]);
        while let Some(Reverse(draft)) = pending.pop() {
            let labels = style == Style::Natural && draft.has_two_labels();
            if self.is_dead(draft.state) || !seen.insert((draft.state, draft.front, labels)) {
                continue;
            }
            pending.extend(self.extensions(&draft, style).into_iter().map(Reverse));
            let class = self.state(draft.state).class;
            let total = draft.total(style);
            let best = &mut best[class as usize];
            if class != NO_MATCH && best.as_ref().is_none_or(|(cost, _)| total < *cost) {
                *best = Some((total, draft.text));
            }
        }
        let text = |(_, bytes): (u32, Vec<u8>)| bytes.into_iter().rev().map(char::from).collect();
        best.into_iter().map(|found| found.map(text)).collect()
    }

    /// An example of a set, unless it is empty.
    pub fn example(&self, style: Style) -> Option<String> {
        self.examples(style).pop()?
    }

    fn extensions(&self, draft: &Draft, style: Style) -> Vec<Draft> {
        let edges = &self.state(draft.state).edges;
        let staying = edges
            .iter()
            .fold(Symbols::CHARACTERS, |rest, (on, _)| rest.without(*on));
        let mut drafts = Vec::new();
        for &(on, next) in edges.iter().chain([&(staying, draft.state)]) {
            if !on.is_empty() && !self.is_dead(next) {
                drafts.push(draft.with(pick(on, style, draft.text.len()), next, style));
            }
        }
        let word = match draft.front {
            _ if style != Style::Natural => None,
            _ if draft.text.is_empty() => Some((ZONE, Front::Dot)),
            Front::Dot | Front::Hyphen => Some((LABEL, Front::Label)),
            Front::Label | Front::Other => None,
        };
        if let Some((word, front)) = word {
            let symbols = Vec::from_iter(word.bytes().rev().filter_map(Symbol::of));
            drafts.push(Draft {
                cost: draft.cost + CHARACTER - 1,
                text: draft
                    .text
                    .iter()
                    .copied()
                    .chain(word.bytes().rev())
                    .collect(),
                state: self.run(draft.state, &symbols),
                front,
            });
        }
        drafts
    }
}

fn pick(symbols: Symbols, style: Style, position: usize) -> Symbol {
    let Style::Varied(seed) = style else {
        return symbols.first();
    };
    let plain = Vec::from_iter(
        symbols
            .and(Symbols::passing(|byte| byte.is_ascii_alphanumeric()))
            .iter(),
    );
    match plain.len() {
        0 => symbols.first(),
        count => plain[(position + seed * (position / 2 + 7)) % count],
    }
}
