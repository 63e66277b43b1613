//! An automaton that sorts names into classes, and the simple ones from which all others are made.

use std::collections::HashSet;
use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::symbols::{Symbol, Symbols, backwards};

/// The number of a class of names, within one partition.
pub type Class = u32;
pub(super) type StateId = u32;

pub const NO_MATCH: Class = 0;
pub(super) const START: StateId = 0;

/// No automaton may have more states.
const MAX_STATES: usize = 100_000;
/// Storing an edge costs about as much as moving so many parts of a product along it.
pub(super) const STEPS_PER_EDGE: usize = 16;

/// An automaton would pass a limit, or would have to follow something that it cannot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

/// How many more steps all the automata of one job may take to build.
pub struct Budget(usize);

impl Default for Budget {
    /// These steps take a few seconds at most.
    fn default() -> Self {
        Self(100_000_000)
    }
}

impl Budget {
    pub(super) fn spend(&mut self, steps: usize) -> Result<(), TooLarge> {
        self.0 = self.0.saturating_sub(steps);
        if self.0 == 0 { Err(TooLarge) } else { Ok(()) }
    }
}

#[derive(Clone, Debug)]
pub(super) struct State {
    /// The class of a name that starts here.
    pub class: Class,
    /// A symbol that is on no edge leaves the state as it is. So a state with no edges has settled the class.
    pub edges: Vec<(Symbols, StateId)>,
    /// Whether no name that comes through here is of the class `NO_MATCH`.
    pub always_matches: bool,
}

/// What is known of one class.
#[derive(Clone, Debug, Default)]
pub(super) struct ClassInfo {
    /// For each partition that this one was made from, by position, the class there unless it is `NO_MATCH`.
    pub parts: Vec<(usize, Class)>,
    /// The caller's numbers for the reasons why its names may not all be treated alike.
    pub doubts: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Partition {
    pub(super) states: Vec<State>,
    pub(super) classes: Vec<ClassInfo>,
}

/// The class of one state, and the states that follow it.
pub(super) type Expansion<Key> = (Class, Vec<(Symbols, Key)>);

impl Partition {
    /// The empty set.
    pub fn nothing() -> Self {
        Self::set(vec![(NO_MATCH, Vec::new())])
    }

    pub fn everything() -> Self {
        Self::set(vec![(1, Vec::new())])
    }

    /// One class of all names, which has this doubt.
    pub fn doubted(doubt: usize) -> Self {
        Self::everything().with_doubt(doubt)
    }

    /// The same, with this doubt on every class but `NO_MATCH`.
    pub fn with_doubt(mut self, doubt: usize) -> Self {
        for class in &mut self.classes[1..] {
            class.doubts.push(doubt);
        }
        self
    }

    /// The texts that are names: they end in a dot, and no label is empty. The root is left out.
    pub fn names() -> Self {
        let dot = Symbols::only(Symbol::DOT);
        let other = Symbols::CHARACTERS.without(dot);
        let [after_dot, in_label, dead] = [1, 2, 3];
        Self::set(vec![
            (NO_MATCH, vec![(dot, after_dot), (other, dead)]),
            (NO_MATCH, vec![(dot, dead), (other, in_label)]),
            (1, vec![(dot, after_dot)]),
            (NO_MATCH, Vec::new()),
        ])
    }

    pub fn name(name: &str) -> Self {
        Self::ending(name, Symbols::NONE)
    }

    pub fn suffix(text: &str) -> Self {
        Self::ending(text, Symbols::CHARACTERS)
    }

    /// The zone's own name, and all below it.
    pub fn zone(zone: &str) -> Self {
        match zone {
            "." => Self::everything(),
            _ => Self::ending(zone, Symbols::only(Symbol::DOT)),
        }
    }

    /// The texts of at least so many characters.
    pub fn at_least(length: usize) -> Self {
        let counting =
            (1..=length).map(|next| (NO_MATCH, vec![(Symbols::CHARACTERS, next as StateId)]));
        Self::set(counting.chain([(1, Vec::new())]).collect())
    }

    /// `text` itself, and the texts that end in it and have one of `before` in front of it.
    fn ending(text: &str, before: Symbols) -> Self {
        let Some(symbols) = backwards(text) else {
            return Self::nothing();
        };
        let matched = symbols.len() as StateId + 1;
        let dead = matched + 1;
        let edges = |on: Symbols, next| vec![(on, next), (Symbols::CHARACTERS.without(on), dead)];
        let steps = symbols.iter().zip(1..);
        let mut states: Vec<_> = steps
            .map(|(symbol, next)| (NO_MATCH, edges(Symbols::only(*symbol), next)))
            .collect();
        states.extend([
            (1, edges(before, matched)),
            (1, Vec::new()),
            (NO_MATCH, Vec::new()),
        ]);
        Self::set(states)
    }

    pub(super) fn set(states: Vec<Expansion<StateId>>) -> Self {
        Self::trimmed(states, vec![ClassInfo::default(); 2])
    }

    /// Every state that can be reached from `start`, numbered in the order in which they are found.
    pub(super) fn explore<Key: Eq + Hash>(
        start: Key,
        mut expand: impl FnMut(&Key) -> Result<Expansion<Key>, TooLarge>,
    ) -> Result<Vec<Expansion<StateId>>, TooLarge> {
        let mut keys = IndexSet::with_hasher(FxBuildHasher);
        keys.insert(start);
        let mut states = Vec::new();
        while let Some(key) = keys.get_index(states.len()) {
            let (class, edges) = expand(key)?;
            let numbered = edges
                .into_iter()
                .map(|(on, next)| (on, keys.insert_full(next).0 as StateId));
            states.push((class, numbered.collect()));
            if keys.len() > MAX_STATES {
                return Err(TooLarge);
            }
        }
        Ok(states)
    }

    /// The automaton of `states`, in which all those that can only lead to one class have become one state.
    ///
    /// That is what lets a product forget a test as soon as the test is decided.
    pub(super) fn trimmed(mut states: Vec<Expansion<StateId>>, classes: Vec<ClassInfo>) -> Self {
        for (_, edges) in &mut states {
            edges.retain(|(on, _)| !on.is_empty());
        }
        let sources = sources(states.iter().map(|(_, edges)| &edges[..]));
        let class_of = |state: StateId| states[state as usize].0;
        let changes = |(class, edges): &Expansion<StateId>| {
            edges.iter().any(|(_, next)| class_of(*next) != *class)
        };
        let is_open = leading_to(&sources, states.iter().map(changes).collect());
        let may_miss = leading_to(
            &sources,
            states.iter().map(|(class, _)| *class == NO_MATCH).collect(),
        );

        let mut settled = FxHashMap::default();
        let mut kept = IndexSet::with_hasher(FxBuildHasher);
        kept.insert(START);
        let mut trimmed = Vec::new();
        while let Some(&old) = kept.get_index(trimmed.len()) {
            let (class, old_edges) = &states[old as usize];
            let mut edges: Vec<(Symbols, StateId)> = Vec::new();
            for &(on, mut next) in old_edges.iter().filter(|_| is_open[old as usize]) {
                if !is_open[next as usize] {
                    next = *settled.entry(class_of(next)).or_insert(next);
                }
                let next = kept.insert_full(next).0 as StateId;
                match edges.iter_mut().find(|(_, other)| *other == next) {
                    Some((symbols, _)) => *symbols = symbols.or(on),
                    None => edges.push((on, next)),
                }
            }
            trimmed.push(State {
                class: *class,
                edges,
                always_matches: !may_miss[old as usize],
            });
        }
        Self {
            states: trimmed,
            classes,
        }
    }

    /// The set of the names whose class passes `test`.
    pub fn select(&self, test: impl Fn(Class) -> bool) -> Self {
        let states = self
            .states
            .iter()
            .map(|state| (Class::from(test(state.class)), state.edges.clone()));
        Self::set(states.collect())
    }

    pub fn complement(&self) -> Self {
        self.select(|class| class == NO_MATCH)
    }

    /// Whether every text is of the class `NO_MATCH`.
    pub fn is_empty(&self) -> bool {
        self.is_dead(START)
    }

    /// It is `None` for a name with a character that the automata do not know.
    pub fn class_of(&self, name: &str) -> Option<Class> {
        let mut symbols = name.bytes().rev().map(Symbol::of);
        let state = symbols.try_fold(START, |state, symbol| Some(self.step(state, symbol?)))?;
        Some(self.state(state).class)
    }

    /// How many classes a product has. Each has some text.
    pub fn class_count(&self) -> usize {
        self.classes.len()
    }

    /// The doubts that any class is in.
    pub fn all_doubts(&self) -> HashSet<usize> {
        self.classes
            .iter()
            .flat_map(|class| &class.doubts)
            .copied()
            .collect()
    }

    fn doubts(&self, class: Class) -> &[usize] {
        &self.classes[class as usize].doubts
    }

    /// The class that the names of `class` have in the partition at `position`, among those that this one was made of.
    pub fn part(&self, class: Class, position: usize) -> Class {
        let mut parts = self.classes[class as usize].parts.iter();
        parts
            .find(|(at, _)| *at == position)
            .map_or(NO_MATCH, |(_, class)| *class)
    }

    pub(super) fn state(&self, state: StateId) -> &State {
        &self.states[state as usize]
    }

    pub(super) fn is_settled(&self, state: StateId) -> bool {
        self.state(state).edges.is_empty()
    }

    pub(super) fn is_dead(&self, state: StateId) -> bool {
        self.is_settled(state) && self.state(state).class == NO_MATCH
    }

    pub(super) fn step(&self, state: StateId, symbol: Symbol) -> StateId {
        let mut edges = self.state(state).edges.iter();
        edges
            .find(|(on, _)| on.has(symbol))
            .map_or(state, |(_, next)| *next)
    }

    pub(super) fn run(&self, state: StateId, symbols: &[Symbol]) -> StateId {
        symbols
            .iter()
            .fold(state, |state, symbol| self.step(state, *symbol))
    }
}

/// Numbers the classes of a partition that is made from others.
#[derive(Default)]
pub(super) struct Classes(IndexSet<Vec<(usize, Class)>, FxBuildHasher>);

impl Classes {
    /// The class of the names that have these classes in the parts. With no parts it is `NO_MATCH`.
    pub fn number(&mut self, parts: Vec<(usize, Class)>) -> Class {
        if parts.is_empty() {
            return NO_MATCH;
        }
        self.0.insert_full(parts).0 as Class + 1
    }

    /// Each class inherits the doubts of its parts.
    pub fn finish(self, sources: &[&Partition]) -> Vec<ClassInfo> {
        let info = |parts: Vec<(usize, Class)>| {
            let inherited = parts
                .iter()
                .flat_map(|(at, class)| sources[*at].doubts(*class));
            let mut doubts: Vec<usize> = inherited.copied().collect();
            doubts.sort_unstable();
            doubts.dedup();
            ClassInfo { parts, doubts }
        };
        [Vec::new()].into_iter().chain(self.0).map(info).collect()
    }
}

/// For each state, those that have an edge to it.
pub(super) fn sources<'e>(
    edges: impl ExactSizeIterator<Item = &'e [(Symbols, StateId)]>,
) -> Vec<Vec<StateId>> {
    let mut sources = vec![Vec::new(); edges.len()];
    for (edges, state) in edges.zip(0..) {
        for (_, next) in edges {
            sources[*next as usize].push(state);
        }
    }
    sources
}

/// Also marks every state from which one that is marked can be reached.
fn leading_to(sources: &[Vec<StateId>], mut marked: Vec<bool>) -> Vec<bool> {
    let mut pending: Vec<usize> = (0..marked.len()).filter(|state| marked[*state]).collect();
    while let Some(state) = pending.pop() {
        for source in sources[state].iter().map(|source| *source as usize) {
            if !std::mem::replace(&mut marked[source], true) {
                pending.push(source);
            }
        }
    }
    marked
}
