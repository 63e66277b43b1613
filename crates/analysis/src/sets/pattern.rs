//! Runs a regular expression backwards over all names at once, with the captures that Go would give.
//!
//! Of the ways in which a pattern can match, Go takes the one that it would try first. Which one that is, from some
//! state of the pattern's automaton on, depends only on the rest of the name. So reading from the end, it is enough to
//! keep one *thread* for each state from which the rest can be matched: the one that Go prefers. A thread carries a
//! value, which a [`Follower`] updates as the thread passes characters and the ends of groups. The threads together are
//! one state of a deterministic automaton.

use std::hash::Hash;

use regex_automata::nfa::thompson::{Compiler, NFA, State, Transition};
use regex_automata::util::primitives::StateID;
use regex_syntax::hir::{
    Capture, Class as HirClass, ClassBytes, ClassBytesRange, Hir, HirKind, Repetition,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::partition::{Budget, Class, Expansion, NO_MATCH, Partition, StateId, TooLarge};
use super::symbols::{Symbol, Symbols, refine};

/// The most bytes that the automaton of one pattern may take.
const MAX_PATTERN_SIZE: usize = 4 << 20;
/// Moving a thread along an edge costs about as much as so many steps of a product.
const STEPS_PER_THREAD: usize = 24;

/// Works out something about the text that a match captures.
pub trait Follower {
    type Value: Clone + Eq + Hash;

    /// The value at the end of the match.
    fn start(&self) -> Self::Value;
    /// Going backwards, a thread passes the end of a group first, and then its start.
    fn pass(&self, value: &mut Self::Value, group: usize, is_end: bool);
    fn read(&self, value: &mut Self::Value, symbol: Symbol);
    /// Tells `found` of each set of symbols that `read` tells apart from the others.
    fn distinctions(&self, value: &Self::Value, found: &mut dyn FnMut(Symbols));
    /// The class of a name whose match has this value. It is never `NO_MATCH`.
    fn class(&mut self, value: Self::Value) -> Class;
    /// How much work it is to copy the value, beyond that for any thread.
    fn weight(&self, value: &Self::Value) -> usize;
}

/// Only asks whether there is a match.
struct Matching;

impl Follower for Matching {
    type Value = ();

    fn start(&self) {}
    fn pass(&self, (): &mut (), _: usize, _: bool) {}
    fn read(&self, (): &mut (), _: Symbol) {}
    fn distinctions(&self, (): &(), _: &mut dyn FnMut(Symbols)) {}

    fn class(&mut self, (): ()) -> Class {
        1
    }

    fn weight(&self, (): &()) -> usize {
        0
    }
}

impl Partition {
    /// The set of the names in which `pattern`, in the syntax of the `regex` crate, finds a match.
    pub fn pattern(pattern: &str, budget: &mut Budget) -> Result<Self, TooLarge> {
        Ok(Self::set(follow(pattern, &mut Matching, budget)?))
    }
}

/// What stands on one side of a position, as far as `^`, `$` and `\b` can tell.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Neighbour {
    Nothing,
    Word,
    Other,
}

impl Neighbour {
    fn text(self) -> &'static [u8] {
        match self {
            Self::Nothing => b"",
            Self::Word => b"a",
            Self::Other => b".",
        }
    }
}

/// What stands before a position, and what after it.
type Context = [Neighbour; 2];

/// A way from one state to the next that reads a character or ends the match.
struct Way {
    /// The state that reads the character. It is `None` at the end of the match.
    reader: Option<StateID>,
    /// The slots of the groups' ends that it passes, in order.
    slots: Vec<usize>,
}

/// A transition that reads a character.
#[derive(Clone, Copy)]
struct Move {
    from: StateID,
    on: Symbols,
    to: StateID,
}

/// The end of a name that has been read so far.
#[derive(PartialEq, Eq, Hash)]
struct Threads<Value> {
    /// What kind of character was read last.
    last: Neighbour,
    /// Each state that can read that character and then match, in order, with its value.
    all: Vec<(StateID, Value)>,
}

/// The threads that follow on any of these symbols.
type Edge<Value> = (Symbols, Threads<Value>);

struct Program {
    nfa: NFA,
    moves: Vec<Move>,
    /// The kinds of character that the pattern's assertions tell apart.
    neighbours: Vec<(Neighbour, Symbols)>,
    /// For each end of a [`Way`], the positions of the moves that can lead to it.
    feeders: FxHashMap<Option<StateID>, Vec<usize>>,
    ways: FxHashMap<(StateID, Context), Vec<Way>>,
}

/// The states of an automaton that sorts names by the value of their match.
pub fn follow<F: Follower>(
    pattern: &str,
    follower: &mut F,
    budget: &mut Budget,
) -> Result<Vec<Expansion<StateId>>, TooLarge> {
    let mut program = Program::new(pattern, budget)?;
    let start = Threads {
        last: Neighbour::Nothing,
        all: Vec::new(),
    };
    Partition::explore(start, |threads| {
        let first = program.nfa.start_unanchored();
        let whole = program.preferred(first, Neighbour::Nothing, threads, follower, budget)?;
        let class = whole.map_or(NO_MATCH, |value| follower.class(value));
        let mut edges = Vec::new();
        for (before, symbols) in program.neighbours.clone() {
            let moved = program.moved(before, symbols, threads, follower, budget)?;
            edges.extend(edges_of(&moved, before, symbols, follower, budget)?);
        }
        edges.extend(marked(threads, follower));
        Ok((class, edges))
    })
}

/// The threads after each kind of character among `symbols`.
fn edges_of<F: Follower>(
    moved: &[(Move, F::Value)],
    last: Neighbour,
    symbols: Symbols,
    follower: &F,
    budget: &mut Budget,
) -> Result<Vec<Edge<F::Value>>, TooLarge> {
    let mut blocks = vec![symbols];
    let mut weight = STEPS_PER_THREAD;
    for (step, value) in moved {
        refine(&mut blocks, step.on);
        follower.distinctions(value, &mut |on| refine(&mut blocks, on.and(step.on)));
        weight += STEPS_PER_THREAD + follower.weight(value);
    }
    budget.spend(blocks.len() * weight)?;
    let after = |block: Symbols| {
        let mut all = Vec::new();
        for (step, value) in moved.iter().filter(|(step, _)| step.on.has(block.first())) {
            let mut value = value.clone();
            follower.read(&mut value, block.first());
            all.push((step.from, value));
        }
        (block, Threads { last, all })
    };
    Ok(blocks.into_iter().map(after).collect())
}

/// The edge for the mark, if the follower minds it. The pattern does not see the mark, so no thread moves.
fn marked<F: Follower>(threads: &Threads<F::Value>, follower: &F) -> Option<Edge<F::Value>> {
    let mut is_minded = false;
    for (_, value) in &threads.all {
        follower.distinctions(value, &mut |on| is_minded |= on.has(Symbol::MARK));
    }
    if !is_minded {
        return None;
    }
    let mut all = threads.all.clone();
    for (_, value) in &mut all {
        follower.read(value, Symbol::MARK);
    }
    Some((
        Symbols::only(Symbol::MARK),
        Threads {
            last: threads.last,
            all,
        },
    ))
}

impl Program {
    fn new(pattern: &str, budget: &mut Budget) -> Result<Self, TooLarge> {
        budget.spend(pattern.len() * STEPS_PER_THREAD)?;
        let tree = regex_syntax::parse(pattern).map_err(|_| TooLarge)?;
        let nfa = Compiler::new()
            .configure(NFA::config().nfa_size_limit(Some(MAX_PATTERN_SIZE)))
            .build_from_hir(&for_names(&tree))
            .map_err(|_| TooLarge)?;
        let word = Symbols::passing(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let neighbours = if nfa.look_set_any().contains_word() {
            vec![
                (Neighbour::Word, word),
                (Neighbour::Other, Symbols::CHARACTERS.without(word)),
            ]
        } else {
            vec![(Neighbour::Other, Symbols::CHARACTERS)]
        };
        let moves = moves(&nfa);
        let mut feeders: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (position, step) in moves.iter().enumerate() {
            for way in ways(&nfa, step.to, None, budget)? {
                feeders.entry(way.reader).or_default().push(position);
            }
        }
        Ok(Self {
            nfa,
            moves,
            neighbours,
            feeders,
            ways: FxHashMap::default(),
        })
    }

    /// The moves on one of `symbols` after which the rest matches, each with the value that it gets.
    fn moved<F: Follower>(
        &mut self,
        before: Neighbour,
        symbols: Symbols,
        threads: &Threads<F::Value>,
        follower: &F,
        budget: &mut Budget,
    ) -> Result<Vec<(Move, F::Value)>, TooLarge> {
        let ends = threads
            .all
            .iter()
            .map(|(state, _)| Some(*state))
            .chain([None]);
        let mut positions: Vec<usize> = ends
            .filter_map(|end| self.feeders.get(&end))
            .flatten()
            .copied()
            .collect();
        positions.sort_unstable();
        positions.dedup();
        let mut moved = Vec::new();
        for position in positions {
            let step = self.moves[position];
            if !step.on.and(symbols).is_empty()
                && let Some(value) = self.preferred(step.to, before, threads, follower, budget)?
            {
                moved.push((step, value));
            }
        }
        Ok(moved)
    }

    /// The value of the match that Go prefers from `state` on, if there is one.
    fn preferred<F: Follower>(
        &mut self,
        state: StateID,
        before: Neighbour,
        threads: &Threads<F::Value>,
        follower: &F,
        budget: &mut Budget,
    ) -> Result<Option<F::Value>, TooLarge> {
        let key = (state, [before, threads.last]);
        if !self.ways.contains_key(&key) {
            self.ways
                .insert(key, ways(&self.nfa, state, Some(key.1), budget)?);
        }
        for way in &self.ways[&key] {
            budget.spend(1)?;
            let mut value = match way.reader {
                None => follower.start(),
                Some(reader) => match threads
                    .all
                    .binary_search_by_key(&reader, |(state, _)| *state)
                {
                    Ok(position) => threads.all[position].1.clone(),
                    Err(_) => continue,
                },
            };
            for slot in way.slots.iter().rev() {
                follower.pass(&mut value, slot / 2, slot % 2 == 1);
            }
            return Ok(Some(value));
        }
        Ok(None)
    }
}

/// Every transition that a character of a name can take, in the order of their states.
fn moves(nfa: &NFA) -> Vec<Move> {
    let mut moves = Vec::new();
    for (state, from) in nfa.states().iter().zip((0..).map(StateID::must)) {
        let transitions: &[Transition] = match state {
            State::ByteRange { trans } => std::slice::from_ref(trans),
            State::Sparse(sparse) => &sparse.transitions,
            _ => &[],
        };
        for same in transitions.chunk_by(|a, b| a.next == b.next) {
            let on = Symbols::passing(|byte| {
                same.iter().any(|transition| transition.matches_byte(byte))
            });
            moves.push(Move {
                from,
                on,
                to: same[0].next,
            });
        }
    }
    moves
}

/// The ways from `start`, the preferred first. Without a context, every assertion is taken to hold.
fn ways(
    nfa: &NFA,
    start: StateID,
    context: Option<Context>,
    budget: &mut Budget,
) -> Result<Vec<Way>, TooLarge> {
    let mut ways = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = vec![(start, Vec::new())];
    while let Some((state, mut slots)) = pending.pop() {
        budget.spend(STEPS_PER_THREAD + slots.len())?;
        if !seen.insert(state) {
            continue;
        }
        match nfa.state(state) {
            State::ByteRange { .. } | State::Sparse(_) => ways.push(Way {
                reader: Some(state),
                slots,
            }),
            State::Match { .. } => ways.push(Way {
                reader: None,
                slots,
            }),
            State::Capture { next, slot, .. } => {
                slots.push(slot.as_usize());
                pending.push((*next, slots));
            }
            State::Look { look, next } => {
                let holds = |[before, after]: Context| {
                    let text = [before.text(), after.text()].concat();
                    nfa.look_matcher()
                        .matches(*look, &text, before.text().len())
                };
                if context.is_none_or(holds) {
                    pending.push((*next, slots));
                }
            }
            State::Union { alternates } => {
                pending.extend(alternates.iter().rev().map(|next| (*next, slots.clone())))
            }
            State::BinaryUnion { alt1, alt2 } => {
                pending.extend([(*alt2, slots.clone()), (*alt1, slots)])
            }
            State::Fail => {}
            // The compiler makes no such state today.
            State::Dense(_) => return Err(TooLarge),
        }
    }
    Ok(ways)
}

/// The same pattern with only ASCII in its classes. A name has nothing else, and Unicode classes make large automata.
fn for_names(tree: &Hir) -> Hir {
    match tree.kind() {
        HirKind::Class(HirClass::Unicode(class)) => {
            let ascii = class.iter().filter(|range| range.start().is_ascii());
            let ranges = ascii.map(|range| {
                ClassBytesRange::new(range.start() as u8, range.end().min('\x7f') as u8)
            });
            Hir::class(HirClass::Bytes(ClassBytes::new(ranges)))
        }
        HirKind::Repetition(repetition) => Hir::repetition(Repetition {
            sub: Box::new(for_names(&repetition.sub)),
            ..*repetition
        }),
        HirKind::Capture(group) => Hir::capture(Capture {
            index: group.index,
            name: None,
            sub: Box::new(for_names(&group.sub)),
        }),
        HirKind::Concat(parts) => Hir::concat(parts.iter().map(for_names).collect()),
        HirKind::Alternation(branches) => {
            Hir::alternation(branches.iter().map(for_names).collect())
        }
        _ => tree.clone(),
    }
}
