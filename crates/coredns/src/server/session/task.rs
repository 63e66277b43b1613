//! Work that can wait: a client's query, a query between two listeners, or a refresh in the background.
//!
//! Plugins are plain recursive functions, so a task cannot be paused in the middle. Instead, a task that has to wait
//! returns [`Halt::Suspended`] and is later run again from its start. Whatever it reads from the session or does to it
//! goes through [`Run::once`], which logs the result. On a later run the logged results are handed back and nothing is
//! done twice, so the task takes the same way up to the point where it stopped, and goes on from there. This holds as
//! long as plugins reach the session only by the methods that this file adds to [`Exchange`].

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::net::IpAddr;
use std::rc::Rc;
use std::time::Duration;

use super::frame::Frame;
use super::{Id, Instance, Item, Moment, Owner, Shared, Slot};
use crate::dns::{Message, RecordType};
use crate::server::exchange::Journal;
use crate::server::route::Arrival;
use crate::server::{Exchange, Halt, Listener, Protocol, Query, Reply, Request, Served, Servers};
use crate::world::UpstreamName;

/// How many tasks one client's query may lead to. Only a loop gets near it.
const MAX_DESCENDANTS: usize = 4_096;

type Work = dyn Fn(&mut Exchange) -> Served;

pub(super) struct Task {
    work: Box<Work>,
    frame: Frame,
    began: Duration,
    log: Vec<Box<dyn Any>>,
    /// What its latest run gathered.
    journal: Journal,
    result: Option<Served>,
    reader: Reader,
    /// The count is shared by all the tasks that one client's query has led to.
    descendants: Rc<Cell<usize>>,
}

/// Who wants a task's result.
#[derive(Clone, Copy)]
enum Reader {
    Client,
    /// Another task, which is on the agenda for the time at which it gives up.
    Parent(Id, Slot),
    Nobody,
}

/// One run of a task.
pub(in crate::server) struct Run<'a> {
    shared: &'a RefCell<Shared>,
    pub(super) configurations: &'a [&'a Servers],
    id: Id,
    pub(super) instance: Instance,
    began: Duration,
    /// The time that the task has reached. It is behind the session's while the log is being replayed.
    now: Cell<Duration>,
    log: RefCell<Vec<Box<dyn Any>>>,
    position: Cell<usize>,
    descendants: &'a Rc<Cell<usize>>,
}

impl Run<'_> {
    pub fn configuration(&self) -> usize {
        self.instance.configuration
    }

    fn is_replaying(&self) -> bool {
        self.position.get() < self.log.borrow().len()
    }

    fn once<R: Any + Clone>(&self, effect: impl FnOnce(&mut Shared) -> R) -> R {
        if !self.is_replaying() {
            let result = effect(&mut self.shared.borrow_mut());
            self.log.borrow_mut().push(Box::new(result));
        }
        let position = self.position.replace(self.position.get() + 1);
        let logged = self.log.borrow()[position].downcast_ref::<R>().cloned();
        logged.expect("a task takes the same way on every run")
    }

    /// Adds a task that starts now, unless the client's query has led to too many.
    fn start(&self, shared: &mut Shared, frame: Frame, work: Box<Work>) -> Option<Id> {
        if self.descendants.replace(self.descendants.get() + 1) >= MAX_DESCENDANTS {
            return None;
        }
        let id = shared.new_id();
        shared.tasks.insert(
            id,
            Task::new(frame, work, shared.now, self.descendants.clone()),
        );
        shared.schedule(shared.now, Item::Resume(id));
        Some(id)
    }
}

impl Task {
    fn new(
        frame: Frame,
        work: Box<Work>,
        began: Duration,
        descendants: Rc<Cell<usize>>,
    ) -> Box<Self> {
        Box::new(Self {
            work,
            frame,
            began,
            log: Vec::new(),
            journal: Journal::default(),
            result: None,
            reader: Reader::Nobody,
            descendants,
        })
    }
}

/// Starts a client's query.
pub(super) fn ask(
    shared: &RefCell<Shared>,
    configurations: &[&Servers],
    id: Id,
    process: usize,
    query: Query,
) {
    let instance = shared.borrow().instance(process);
    let servers = configurations[instance.configuration];
    let Some(arrival) = servers.arrival_of(&query) else {
        let reply = servers.reply_without_listener(&query);
        shared.borrow_mut().replies.insert(id, Box::new(reply));
        return;
    };
    let frame = Frame {
        from_search: query.from_search,
        in_own_namespace: query.in_own_namespace,
        explain: query.explain,
        is_observed: query.is_observed,
        ..Frame::arriving(instance, arrival, query.protocol)
    };
    let work = Box::new(move |exchange: &mut Exchange| exchange.receive(&query.request));
    let mut task = Task::new(frame, work, shared.borrow().now, Rc::default());
    task.reader = Reader::Client;
    run(shared, configurations, id, task);
}

pub(super) fn resume(shared: &RefCell<Shared>, configurations: &[&Servers], id: Id) {
    let task = shared.borrow_mut().tasks.remove(&id);
    run(
        shared,
        configurations,
        id,
        task.expect("a task on the agenda is kept"),
    );
}

/// Runs the task until it ends or has to wait, and hands on any result.
fn run(shared: &RefCell<Shared>, configurations: &[&Servers], id: Id, mut task: Box<Task>) {
    let run = Run {
        shared,
        configurations,
        id,
        instance: task.frame.instance,
        began: task.began,
        now: Cell::new(task.began),
        log: RefCell::new(std::mem::take(&mut task.log)),
        position: Cell::new(0),
        descendants: &task.descendants,
    };
    let journal = RefCell::default();
    let result = (task.work)(&mut task.frame.exchange(&run, &journal));
    task.log = run.log.into_inner();
    task.journal = journal.into_inner();
    let mut shared = shared.borrow_mut();
    let now = shared.now;
    match (result, task.reader) {
        (Err(Halt::Suspended), _) => {
            shared.tasks.insert(id, task);
        }
        (result, Reader::Client) => {
            let reply = Reply::gather(result, task.journal, task.began..now);
            shared.replies.insert(id, Box::new(reply));
        }
        (result, Reader::Parent(parent, timeout)) => {
            task.result = Some(result);
            shared.tasks.insert(id, task);
            shared.agenda.remove(&timeout);
            shared.schedule(now, Item::Resume(parent));
        }
        (_, Reader::Nobody) => {}
    }
}

/// What a parent finds when it stops waiting.
struct Collected {
    at: Duration,
    result: Option<Served>,
    journal: Journal,
}

fn collect(shared: &mut Shared, id: Id) -> Rc<Collected> {
    let mut task = shared
        .tasks
        .remove(&id)
        .expect("a task is kept until it is collected");
    let collected = Collected {
        at: shared.now,
        result: task.result.take(),
        journal: task.journal.clone(),
    };
    if collected.result.is_none() {
        task.reader = Reader::Nobody;
        shared.tasks.insert(id, task);
    }
    Rc::new(collected)
}

/// A listener that a query can be sent to.
#[derive(Clone, Copy, Debug)]
pub struct Destination {
    instance: Instance,
    arrival: Arrival,
}

impl Exchange<'_> {
    /// The time since the servers started.
    pub fn now(&self) -> Duration {
        self.run.now.get()
    }

    /// When the query reached this listener.
    pub fn began(&self) -> Duration {
        self.run.began
    }

    /// Reads or changes the state that this plugin keeps in this server block from one query to the next.
    pub fn remember<S: Any + Default, R: Any + Clone>(
        &self,
        visit: impl FnOnce(&mut S, &mut Moment) -> R,
    ) -> R {
        self.run.once(|shared| {
            let owner = Owner {
                instance: self.run.instance,
                block: self.block.map(|block| block.index),
                key: self.key,
                kind: TypeId::of::<S>(),
            };
            let state = shared
                .states
                .entry(owner)
                .or_insert_with(|| Box::<S>::default());
            let mut moment = Moment {
                now: shared.now,
                network: &shared.network,
                dice: &mut shared.dice,
                is_midway: shared.is_midway,
            };
            visit(
                state.downcast_mut().expect("states are filed by type"),
                &mut moment,
            )
        })
    }

    /// Lets time pass.
    pub fn wait(&self, time: Duration) -> Result<(), Halt> {
        if time.is_zero() {
            return Ok(());
        }
        let until = self.now().saturating_add(time);
        let is_new = !self.run.is_replaying();
        let must_yield = self.run.once(|shared| {
            let next = shared.agenda.first_key_value().map(|((at, _), _)| *at);
            let must_yield = until > shared.horizon || next.is_some_and(|at| at <= until);
            if must_yield {
                shared.schedule(until, Item::Resume(self.run.id));
            } else {
                shared.now = until;
            }
            must_yield
        });
        if is_new && must_yield {
            return Err(Halt::Suspended);
        }
        self.run.now.set(until);
        Ok(())
    }

    /// Starts `work` in the background, from where this query stands.
    pub fn spawn(&self, work: impl Fn(&mut Exchange) -> Served + 'static) {
        self.run
            .once(|shared| self.run.start(shared, Frame::of(self), Box::new(work)));
    }

    /// Starts `work` and waits for its result, for `limit` at most. After that, it goes on in the background.
    pub fn race(
        &self,
        limit: Duration,
        work: impl Fn(&mut Exchange) -> Served + 'static,
    ) -> Option<Served> {
        self.race_from(Frame::of(self), limit, Box::new(work))
    }

    fn race_from(&self, frame: Frame, limit: Duration, work: Box<Work>) -> Option<Served> {
        let is_new = !self.run.is_replaying();
        let child = self.run.once(|shared| {
            let child = self.run.start(shared, frame, work)?;
            let timeout =
                shared.schedule(shared.now.saturating_add(limit), Item::Resume(self.run.id));
            shared.tasks.get_mut(&child)?.reader = Reader::Parent(self.run.id, timeout);
            Some(child)
        });
        let Some(child) = child else {
            return Some(Err(self.endless()));
        };
        if is_new {
            return Some(Err(Halt::Suspended));
        }
        let collected = self.run.once(|shared| collect(shared, child));
        self.run.now.set(collected.at);
        let mut journal = self.journal.borrow_mut();
        journal.add_steps(&collected.journal);
        if collected.result.is_some() {
            journal.add_origin(&collected.journal.origin);
        }
        collected.result.clone()
    }

    /// One of this process's own listeners, as a query from `client` to `address` finds it.
    pub fn own_destination(
        &self,
        listener: &Listener,
        client: IpAddr,
        address: IpAddr,
    ) -> Destination {
        Destination {
            instance: self.run.instance,
            arrival: self.servers.arrival(listener, client, address),
        }
    }

    /// The listener of another process of the session, if an upstream with these names is one.
    pub fn linked_destination(&self, names: &[UpstreamName]) -> Option<Destination> {
        let link = self.run.shared.borrow().link.clone()?;
        if self.run.instance != self.run.once(|shared| shared.instance(0))
            || !names.iter().any(|name| link.upstreams.contains(name))
        {
            return None;
        }
        let instance = self.run.once(|shared| shared.instance(link.process));
        let query = Query {
            client: self.client,
            port: link.port,
            ..Query::new(Default::default(), RecordType::NS)
        };
        let arrival = self.run.configurations[instance.configuration].arrival_of(&query)?;
        Some(Destination { instance, arrival })
    }

    /// Sends `request` over the network to a simulated listener, and waits for a reply, for `limit` at most.
    pub fn send_to(
        &self,
        destination: Destination,
        protocol: Protocol,
        request: &Request,
        limit: Duration,
    ) -> Result<Option<Message>, Halt> {
        self.check_depth()?;
        let frame = Frame {
            from_search: self.from_search,
            in_own_namespace: self.in_own_namespace,
            explain: self.explain,
            is_observed: self.is_observed,
            depth: self.depth + 1,
            ..Frame::arriving(destination.instance, destination.arrival, protocol)
        };
        let request = request.clone();
        let sent = self.now();
        let work = Box::new(move |exchange: &mut Exchange| exchange.receive(&request));
        let response = self.race_from(frame, limit, work).transpose()?;
        let reply = response.and_then(|response| response.written);
        if reply.is_none() {
            self.wait(limit.saturating_sub(self.now() - sent))?;
        }
        Ok(reply)
    }
}
