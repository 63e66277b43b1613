//! One query's way along the upstreams of one `forward`.
//!
//! The policy puts the upstreams in order. The query goes round that list, passing over those that are down, until one
//! replies, the time or the attempts run out, or a whole round has found them all down. Any reply ends it, SERVFAIL
//! included, unless `failover` names its code.

mod attempt;
mod report;

use std::collections::BTreeMap;
use std::time::Duration;

use coreplan_syntax::Span;

use super::connection::{Connection, present_kind};
use super::health::Health;
use super::peer::{Peer, PeerKind};
use super::{ATTEMPTS_CAPPED, EXCESS_IS_REFUSED, FAILOVER_SPINS, MINDS_CANCEL, Policy, Route};
use crate::dns::{Message, ResponseCode, codes};
use crate::plugins::cancel::Cancel;
use crate::server::session::Moment;
use crate::server::{Act, AttemptResult, Exchange, Halt, Hop, Request, Response, Served};
use crate::world::UpstreamState;

/// No attempt starts later than this.
const WINDOW: Duration = Duration::from_secs(5);
/// Where attempts fail at once, CoreDNS makes thousands a second. One round is simulated for each such stretch of time.
const SPIN: Duration = Duration::from_millis(250);
/// So many attempts that fail at once take no time worth counting.
const INSTANT_ATTEMPTS: u64 = 100;
/// A loop reaches a `max_concurrent` up to this before anything times out.
const QUICK_LOOP: u64 = 10_000;

/// What the directives of one block remember, by their places.
#[derive(Default)]
struct States(BTreeMap<Span, State>);

#[derive(Default)]
struct State {
    in_flight: u64,
    /// The upstream that `round_robin` put first last time.
    turn: Option<usize>,
    upstreams: BTreeMap<usize, UpstreamMemory>,
}

#[derive(Default)]
struct UpstreamMemory {
    health: Health,
    connection: Connection,
}

impl State {
    fn upstream(&mut self, position: usize) -> &mut UpstreamMemory {
        self.upstreams.entry(position).or_default()
    }
}

fn remember<R: Clone + 'static>(
    exchange: &Exchange,
    route: Span,
    visit: impl FnOnce(&mut State, &mut Moment) -> R,
) -> R {
    exchange
        .remember(|states: &mut States, moment| visit(states.0.entry(route).or_default(), moment))
}

impl Route {
    /// Sends the query upstream. If no upstream gives a usable reply, nothing is written.
    pub fn ask(&self, exchange: &Exchange, request: &Request) -> Served {
        let Some(limit) = self.max_concurrent else {
            return Walk::new(self, exchange, request).run();
        };
        let in_flight = remember(exchange, self.span, |state, _| {
            state.in_flight += 1;
            state.in_flight
        });
        let served = if in_flight > limit {
            Ok(self.refuse_excess(exchange, limit))
        } else {
            match Walk::new(self, exchange, request).run() {
                Err(Halt::Suspended) => return Err(Halt::Suspended),
                Err(Halt::Endless) if limit <= QUICK_LOOP => {
                    Ok(self.refuse_excess(exchange, limit))
                }
                served => served,
            }
        };
        remember(exchange, self.span, |state, _| state.in_flight -= 1);
        served
    }

    fn refuse_excess(&self, exchange: &Exchange, limit: u64) -> Response {
        let code = if exchange.has(&EXCESS_IS_REFUSED) {
            ResponseCode::Refused
        } else {
            ResponseCode::ServFail
        };
        let text = format_args!(
            "more than {limit} queries are in flight, so {}",
            codes::rcode_text(code)
        );
        exchange.step(Act::Failed, self.span, text);
        Response::error(code)
    }
}

/// Why a walk ends without a reply.
#[derive(Clone, Copy)]
enum Defeat {
    TimeUp,
    Cancelled,
    AttemptsUsed,
    AllDown,
}

/// What one position of a round comes to.
enum Turn {
    GoesOn,
    Reply(Box<Message>),
    Defeat(Defeat),
}

struct Walk<'a> {
    route: &'a Route,
    exchange: &'a Exchange<'a>,
    request: &'a Request,
    peers: Vec<Peer<'a>>,
    /// What each peer was when the walk began.
    kinds: Vec<PeerKind>,
    /// Whether it can make no difference which upstream is chosen.
    are_alike: bool,
    /// The positions of the upstreams, in the order of the policy. A random order is drawn only as far as it is needed.
    order: Vec<usize>,
    began: Duration,
    /// It is taken when a query first leaves this CoreDNS.
    hop: Option<Hop>,
    /// How many upstreams this round has passed over.
    passed: usize,
    network_errors: u64,
    failovers: usize,
    /// The upstreams that were tried or passed over, each with the position of its latest attempt in the journal.
    latest: BTreeMap<usize, usize>,
    attempts: usize,
    is_spinning: bool,
}

impl<'a> Walk<'a> {
    fn new(route: &'a Route, exchange: &'a Exchange<'a>, request: &'a Request) -> Self {
        let peers: Vec<Peer> = route
            .upstreams
            .iter()
            .map(|upstream| Peer::new(route, upstream, exchange))
            .collect();
        let (kinds, are_alike) = remember(exchange, route.span, |_, moment| {
            let kinds: Vec<PeerKind> = peers
                .iter()
                .map(|peer| present_kind(peer, moment))
                .collect();
            let states: Vec<UpstreamState> = peers
                .iter()
                .map(|peer| moment.network.state(&peer.names, moment.now))
                .collect();
            let are_unknown = kinds
                .iter()
                .all(|kind| matches!(kind, PeerKind::NotSupplied));
            let are_alike = states.iter().all(|state| {
                *state == states[0]
                    && (are_unknown
                        || matches!(state, UpstreamState::Drops | UpstreamState::Refuses))
            });
            (kinds, are_alike)
        });
        Self {
            route,
            exchange,
            request,
            peers,
            kinds,
            are_alike,
            order: Vec::new(),
            began: exchange.now(),
            hop: None,
            passed: 0,
            network_errors: 0,
            failovers: 0,
            latest: BTreeMap::new(),
            attempts: 0,
            is_spinning: false,
        }
    }

    fn remember<R: Clone + 'static>(&self, visit: impl FnOnce(&mut State, &mut Moment) -> R) -> R {
        remember(self.exchange, self.route.span, visit)
    }

    fn run(mut self) -> Served {
        self.announce();
        if self.peers.is_empty() {
            return Ok(self.give_up(Defeat::AllDown));
        }
        self.order = self.first_in_order();
        loop {
            let round_began = self.exchange.now();
            let before = (self.network_errors, self.failovers);
            self.passed = 0;
            for position in 0..self.peers.len() {
                match self.take_turn(position)? {
                    Turn::GoesOn => {}
                    Turn::Reply(reply) => return Ok(Response::write(*reply)),
                    Turn::Defeat(defeat) => return Ok(self.give_up(defeat)),
                }
            }
            let (errors_before, failovers_before) = before;
            let is_bounded = self
                .attempt_limit()
                .is_some_and(|limit| limit <= INSTANT_ATTEMPTS);
            let nears_end = self.failovers > failovers_before
                || is_bounded && self.network_errors > errors_before;
            if self.exchange.now() == round_began && !nears_end {
                self.spin()?;
            }
        }
    }

    /// Lets time pass while the attempts of the last round are made over and over.
    fn spin(&mut self) -> Result<(), Halt> {
        self.is_spinning = true;
        self.exchange.wait(SPIN)?;
        let attempts = &mut self.exchange.journal.borrow_mut().attempts;
        for position in self.latest.values() {
            let attempt = &mut attempts[*position];
            if attempt.result != AttemptResult::Down {
                attempt.repeats = true;
                attempt.time.end = self.exchange.now();
            }
        }
        Ok(())
    }

    fn take_turn(&mut self, position: usize) -> Result<Turn, Halt> {
        if let Some(defeat) = self.out_of_time() {
            return Ok(Turn::Defeat(defeat));
        }
        let count = self.peers.len();
        let mut chosen = self.upstream_at(position);
        if self.is_down(chosen) {
            self.passed += 1;
            if self.passed < count || self.route.fails_fast {
                self.record(chosen, self.via(chosen), |_| {
                    Ok((AttemptResult::Down, None))
                })?;
                return Ok(if self.passed < count {
                    Turn::GoesOn
                } else {
                    Turn::Defeat(Defeat::AllDown)
                });
            }
            // CoreDNS takes it that the probes are at fault, and tries any one upstream.
            chosen = self.choose(count);
        }
        let Some(reply) = self.attempt(chosen)? else {
            self.network_errors += 1;
            self.start_probes(chosen);
            return Ok(
                if self
                    .attempt_limit()
                    .is_some_and(|limit| self.network_errors >= limit)
                {
                    Turn::Defeat(Defeat::AttemptsUsed)
                } else if self.passed >= count {
                    Turn::Defeat(Defeat::AllDown)
                } else {
                    Turn::GoesOn
                },
            );
        };
        if !self.request.is_answered_by(&reply) {
            return Ok(Turn::Reply(Box::new(
                self.request.reply_with(ResponseCode::FormErr),
            )));
        }
        if self.route.failover.contains(&reply.metadata.response_code) && self.fails_over() {
            return Ok(Turn::GoesOn);
        }
        self.conclude(chosen, &reply);
        Ok(Turn::Reply(Box::new(reply)))
    }

    /// Counts a reply whose code `failover` names, and says whether another upstream is asked.
    fn fails_over(&mut self) -> bool {
        if self.exchange.has(&FAILOVER_SPINS) {
            self.passed += 1;
            return self.passed <= self.peers.len();
        }
        self.failovers += 1;
        self.failovers < self.peers.len()
    }

    fn attempt_limit(&self) -> Option<u64> {
        match self.route.max_attempts {
            Some(0) => None,
            None if self.exchange.has(&ATTEMPTS_CAPPED) => Some(2 * self.peers.len() as u64),
            limit => limit,
        }
    }

    fn out_of_time(&self) -> Option<Defeat> {
        let now = self.exchange.now();
        if now >= self.began + WINDOW {
            return Some(Defeat::TimeUp);
        }
        let cancel = self.exchange.block?.plugin::<Cancel>()?;
        if self.exchange.has(&MINDS_CANCEL) && now - self.exchange.began() >= cancel.timeout {
            return Some(Defeat::Cancelled);
        }
        None
    }

    fn choose(&self, options: usize) -> usize {
        if self.are_alike || options < 2 {
            return 0;
        }
        self.remember(|_, moment| moment.dice.choose(options))
    }

    /// As much of the order as the policy fixes before the first attempt.
    fn first_in_order(&self) -> Vec<usize> {
        let count = self.peers.len();
        match self.route.policy {
            Policy::Random => Vec::new(),
            Policy::Sequential => (0..count).collect(),
            Policy::RoundRobin => {
                let first = self.remember(|state, moment| {
                    let last = match state.turn {
                        Some(turn) => turn,
                        None if moment.is_midway && !self.are_alike => moment.dice.choose(count),
                        None => 0,
                    };
                    *state.turn.insert((last + 1) % count)
                });
                let others = (0..count).filter(|position| *position != first);
                [first].into_iter().chain(others).collect()
            }
        }
    }

    fn upstream_at(&mut self, position: usize) -> usize {
        if position == self.order.len() {
            let left: Vec<usize> = (0..self.peers.len())
                .filter(|upstream| !self.order.contains(upstream))
                .collect();
            self.order.push(left[self.choose(left.len())]);
        }
        self.order[position]
    }
}
