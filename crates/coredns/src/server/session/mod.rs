//! Running servers: a clock, the plugins' state and the network.
//!
//! The clock jumps from one item of an agenda to the next, so nothing sleeps and idle time costs nothing. An item is an
//! event, a client's query, or a [task](task) whose wait is over.

mod dice;
mod frame;
mod network;
mod task;

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub use dice::{Course, Courses, Dice, explore};
pub use network::Network;
pub use task::Destination;
pub(super) use task::Run;

use super::{Query, Reply, Servers};
use crate::world::{Outage, Resolver, UpstreamName, UpstreamState};
use task::Task;

/// One or more CoreDNS processes, from their start.
///
/// It borrows nothing. Each call that runs it takes the same list of configurations, in which process N starts with
/// the one at position N.
#[derive(Default)]
pub struct Session(RefCell<Shared>);

/// Something that happens around the servers.
#[derive(Clone, Debug)]
pub enum Event {
    State(UpstreamName, UpstreamState),
    /// From now on, the upstream knows exactly these records.
    Records(UpstreamName, Arc<Resolver>),
    /// A process takes up a configuration, which may be the one that it had, and its plugins forget all that they knew.
    Reload {
        process: usize,
        configuration: usize,
    },
}

/// Upstreams of the first process that are another process of the session, as the cluster's DNS is for a node cache.
#[derive(Clone, Debug)]
pub struct Link {
    pub upstreams: Vec<UpstreamName>,
    pub process: usize,
    /// The port on which that process takes their queries, if it is not the usual one.
    pub port: Option<u16>,
}

/// Stands for a query until its reply is collected.
#[derive(Debug)]
pub struct Ticket(Id);

/// What a plugin can see of the session, besides its own state.
pub struct Moment<'a> {
    pub now: Duration,
    pub network: &'a Network,
    pub dice: &'a mut Dice,
    /// Whether the servers may have taken queries before the session began. See [`Session::join_midway`].
    pub is_midway: bool,
}

type Id = u64;

/// A place on the agenda: a time, and then the order in which items were added.
type Slot = (Duration, Id);

enum Item {
    Event(Event),
    Ask { process: usize, query: Box<Query> },
    Resume(Id),
}

/// One configuration, from one start or reload to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Instance {
    configuration: usize,
    generation: Id,
}

/// Whose state it is.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Owner {
    instance: Instance,
    block: Option<usize>,
    key: usize,
    kind: TypeId,
}

#[derive(Default)]
struct Shared {
    now: Duration,
    /// The time beyond which the caller has not let the clock run.
    horizon: Duration,
    last_id: Id,
    agenda: BTreeMap<Slot, Item>,
    tasks: BTreeMap<Id, Box<Task>>,
    replies: BTreeMap<Id, Box<Reply>>,
    /// The processes that have reloaded.
    reloaded: BTreeMap<usize, Instance>,
    states: BTreeMap<Owner, Box<dyn Any>>,
    network: Network,
    link: Option<Link>,
    dice: Dice,
    is_midway: bool,
}

impl Shared {
    fn new_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    fn schedule(&mut self, at: Duration, item: Item) -> Slot {
        let slot = (at.max(self.now), self.new_id());
        self.agenda.insert(slot, item);
        slot
    }

    fn instance(&self, process: usize) -> Instance {
        let first = Instance {
            configuration: process,
            generation: 0,
        };
        self.reloaded.get(&process).copied().unwrap_or(first)
    }

    fn apply(&mut self, event: Event) {
        match event {
            Event::State(upstream, state) => self.network.set_state(upstream, state, self.now),
            Event::Records(upstream, records) => {
                self.network.set_records(upstream, records, self.now)
            }
            Event::Reload {
                process,
                configuration,
            } => {
                let generation = self.new_id();
                self.reloaded.insert(
                    process,
                    Instance {
                        configuration,
                        generation,
                    },
                );
            }
        }
    }
}

impl Session {
    pub fn new(outages: &[Outage], dice: Dice) -> Self {
        let mut shared = Shared {
            dice,
            ..Shared::default()
        };
        for outage in outages {
            shared.apply(Event::State(outage.upstream.clone(), outage.state));
        }
        Self(RefCell::new(shared))
    }

    pub fn link(&mut self, link: Link) {
        self.0.get_mut().link = Some(link);
    }

    /// Leaves it to chance whose turn it is under `policy round_robin`, as for a client of a server that is in use.
    pub fn join_midway(&mut self) {
        self.0.get_mut().is_midway = true;
    }

    /// The time since the servers started.
    pub fn now(&self) -> Duration {
        self.0.borrow().now
    }

    /// How many times chance has decided something.
    pub fn throws(&self) -> usize {
        self.0.borrow().dice.throws()
    }

    /// Leaves the choices from now on to other dice.
    pub fn set_dice(&mut self, dice: Dice) {
        self.0.get_mut().dice = dice;
    }

    pub fn into_dice(self) -> Dice {
        self.0.into_inner().dice
    }

    /// Makes the event happen at that time, or now if that has passed.
    pub fn schedule(&mut self, at: Duration, event: Event) {
        self.0.get_mut().schedule(at, Item::Event(event));
    }

    /// Sends the query at that time, or now if that has passed.
    pub fn submit(&mut self, at: Duration, process: usize, query: Query) -> Ticket {
        let query = Box::new(query);
        let (_, id) = self.0.get_mut().schedule(at, Item::Ask { process, query });
        Ticket(id)
    }

    /// Lets the clock run until the query has its reply, or is known to get none.
    pub fn finish(&mut self, configurations: &[&Servers], ticket: Ticket) -> Reply {
        self.0.get_mut().horizon = Duration::MAX;
        loop {
            if let Some(reply) = self.0.get_mut().replies.remove(&ticket.0) {
                return *reply;
            }
            let has_moved = self.take_next(configurations);
            assert!(has_moved, "a query without a reply is on the agenda");
        }
    }

    /// Lets the clock run until that time.
    pub fn advance(&mut self, configurations: &[&Servers], until: Duration) {
        self.0.get_mut().horizon = until;
        while self.take_next(configurations) {}
        let shared = self.0.get_mut();
        shared.now = shared.now.max(until);
    }

    /// Deals with the next item of the agenda, and says whether there was one within the horizon.
    fn take_next(&mut self, configurations: &[&Servers]) -> bool {
        let shared = self.0.get_mut();
        let Some(next) = shared.agenda.first_entry() else {
            return false;
        };
        let (at, id) = *next.key();
        if at > shared.horizon {
            return false;
        }
        shared.now = at;
        match next.remove() {
            Item::Event(event) => shared.apply(event),
            Item::Ask { process, query } => task::ask(&self.0, configurations, id, process, *query),
            Item::Resume(id) => task::resume(&self.0, configurations, id),
        }
        true
    }
}
