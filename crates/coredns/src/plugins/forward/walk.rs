//! One query's way along the upstreams of one `forward`.
//!
//! The policy puts the upstreams in order. The query goes round that list, passing over those that are down, until one
//! replies, the time or the attempts run out, or a whole round has found them all down. Any reply ends it, SERVFAIL
//! included, unless `failover` names its code.

use std::collections::BTreeMap;
use std::time::Duration;

use coreplan_syntax::Span;

use super::connection::{Connection, Contact, Sending, present_kind};
use super::health::{Health, PROBE_TIMEOUT, Prober};
use super::peer::{Peer, PeerKind};
use super::{
    ATTEMPTS_CAPPED, EXCESS_IS_REFUSED, FAILOVER_SPINS, MINDS_CANCEL, PROBES_FOLLOW_FORCE_TCP,
    Policy, Route,
};
use crate::dns::{Message, Name, Record, RecordType, ResponseCode, codes, name};
use crate::go::time_text;
use crate::plugins::cancel::Cancel;
use crate::server::session::{Destination, Moment};
use crate::server::{
    Act, Attempt, AttemptResult, Exchange, Halt, Hop, Protocol, Request, Response, Served, Via,
};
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

    fn via(&self, upstream: usize) -> Via {
        self.peers[upstream].via(self.route, self.exchange.protocol)
    }

    fn prober<'p>(&'p self, upstream: usize, moment: &Moment<'p>) -> Prober<'p> {
        let peer = &self.peers[upstream];
        let via = match peer.via(self.route, Protocol::Udp) {
            Via::Tcp if !self.exchange.has(&PROBES_FOLLOW_FORCE_TCP) => Via::Udp,
            via => via,
        };
        Prober {
            network: moment.network,
            names: &peer.names,
            is_reachable: present_kind(peer, moment).is_reachable(),
            via,
            interval: self.route.probe_interval,
        }
    }

    fn is_down(&self, upstream: usize) -> bool {
        if self.route.max_fails == 0 {
            return false;
        }
        self.remember(|state, moment| {
            state
                .upstream(upstream)
                .health
                .fails(&self.prober(upstream, moment), moment.now)
                > self.route.max_fails
        })
    }

    fn start_probes(&self, upstream: usize) {
        if self.route.max_fails == 0 {
            return;
        }
        let listener = self.remember(|state, moment| {
            let prober = self.prober(upstream, moment);
            let health = &mut state.upstream(upstream).health;
            let is_up = moment.network.state(prober.names, moment.now) == UpstreamState::Up;
            match self.kinds[upstream].destination() {
                Some(destination) if is_up => health
                    .start_by_task(&prober, moment.now)
                    .then_some(destination),
                _ => {
                    health.start(&prober, moment.now);
                    None
                }
            }
        });
        if let Some(destination) = listener {
            let route = self.route.span;
            self.exchange
                .spawn(move |exchange| probe_listener(exchange, route, upstream, destination));
        }
    }

    /// Asks one upstream. `None` means a network error.
    fn attempt(&mut self, upstream: usize) -> Result<Option<Message>, Halt> {
        let is_external = self.kinds[upstream].is_reachable()
            && !matches!(self.kinds[upstream], PeerKind::Own(_));
        if is_external {
            self.exchange
                .journal
                .borrow_mut()
                .hops
                .extend(self.hop.take());
        }
        let via = self.via(upstream);
        let reply = self.record(upstream, via, |walk| walk.send(upstream, via))?;
        let is_truncated = reply
            .as_ref()
            .is_some_and(|reply| reply.metadata.truncation);
        if is_truncated && via == Via::Udp && self.route.prefers_udp {
            return self.record(upstream, Via::Tcp, |walk| walk.send(upstream, Via::Tcp));
        }
        Ok(reply)
    }

    fn send(&self, upstream: usize, via: Via) -> Result<(AttemptResult, Option<Message>), Halt> {
        let left = (self.began + WINDOW).saturating_sub(self.exchange.now());
        let sending = Sending {
            route: self.route,
            peer: &self.peers[upstream],
            via,
            release: self.exchange.release,
            handshake_limit: if self.attempt_limit() == Some(1) {
                left
            } else {
                left.min(WINDOW / 2)
            },
        };
        let contact = self
            .remember(|state, moment| state.upstream(upstream).connection.send(&sending, moment));
        let mut reply = self.request.reply();
        reply.metadata.recursion_available = true;
        match contact {
            Contact::Fails { how, after } => {
                self.exchange.wait(after)?;
                return Ok((how, None));
            }
            Contact::Replies(code) => reply.metadata.response_code = code,
            Contact::Reaches(PeerKind::Resolver(resolver)) => reply = resolver.answer(self.request),
            Contact::Reaches(PeerKind::Own(destination) | PeerKind::Linked(destination)) => {
                let protocol = if via == Via::Udp {
                    Protocol::Udp
                } else {
                    Protocol::Tcp
                };
                match self.exchange.send_to(
                    destination,
                    protocol,
                    self.request,
                    sending.read_timeout(),
                )? {
                    Some(answer) => reply = answer,
                    None => return Ok((AttemptResult::TimedOut, None)),
                }
            }
            Contact::Reaches(_) => {
                self.exchange.journal.borrow_mut().origin.has_stand_in = true;
                reply.answers.push(Record::stand_in(
                    self.request.qname().clone(),
                    self.request.record_type(),
                ));
                return Ok((AttemptResult::AssumedReply, Some(reply)));
            }
        }
        Ok((
            AttemptResult::Replied(reply.metadata.response_code),
            Some(reply),
        ))
    }

    /// Makes an attempt and puts it in the journal, ahead of any that it leads to. A mere repeat leaves no mark there.
    fn record(
        &mut self,
        upstream: usize,
        via: Via,
        attempt: impl FnOnce(&Self) -> Result<(AttemptResult, Option<Message>), Halt>,
    ) -> Result<Option<Message>, Halt> {
        self.attempts += 1;
        if !self.exchange.explains() {
            return Ok(attempt(self)?.1);
        }
        let sent = self.exchange.now();
        let position = self.exchange.journal.borrow().attempts.len();
        let steps = self.exchange.journal.borrow().trace.len();
        let (result, reply) = attempt(self)?;
        let mut journal = self.exchange.journal.borrow_mut();
        let previous = self
            .latest
            .get(&upstream)
            .map(|latest| journal.attempts[*latest].result);
        let is_instant = sent == self.exchange.now();
        if previous == Some(result)
            && is_instant
            && (self.is_spinning || result == AttemptResult::Down)
        {
            journal.attempts.truncate(position);
            journal.trace.truncate(steps);
            return Ok(reply);
        }
        let attempt = Attempt {
            time: sent..self.exchange.now(),
            upstream: self.peers[upstream].upstream.label(),
            via,
            result,
            repeats: false,
            depth: self.exchange.depth(),
        };
        journal.attempts.insert(position, attempt);
        self.latest.insert(upstream, position);
        Ok(reply)
    }

    /// Says in the trace where the query may go, and how.
    fn announce(&mut self) {
        let reachable =
            || (0..self.peers.len()).filter(|upstream| self.kinds[*upstream].is_reachable());
        let labels: Vec<String> = reachable()
            .map(|upstream| self.peers[upstream].upstream.label())
            .collect();
        if labels.is_empty() {
            return;
        }
        let text = std::fmt::from_fn(|out| {
            let joint = if self.route.policy == Policy::Sequential {
                ", or else "
            } else {
                " or "
            };
            let mut transports: Vec<&str> = reachable()
                .map(|upstream| self.via(upstream).name())
                .collect();
            transports.sort_unstable();
            transports.dedup();
            let (name, policy) = (self.request.name(), self.route.policy.name());
            write!(
                out,
                "asks {} for {name} ({}, {policy})",
                labels.join(joint),
                transports.join(" or ")
            )
        });
        self.exchange.step(Act::Forwarded, self.route.span, text);
        self.hop = Some(Hop {
            to: labels,
            name: name::text(self.request.qname()),
            record_type: self.request.record_type(),
            span: self.route.span,
        });
    }

    fn give_up(&self, defeat: Defeat) -> Response {
        let why = match defeat {
            _ if !self.kinds.iter().any(PeerKind::is_reachable) => "no upstream can be reached",
            Defeat::TimeUp => "no upstream gives a usable reply in time",
            Defeat::Cancelled => "the time that `cancel` allows is up",
            Defeat::AttemptsUsed => "network errors use up the attempts",
            Defeat::AllDown => "every upstream is down",
        };
        self.assume_settings();
        self.exchange.step(
            Act::Failed,
            self.route.span,
            format_args!("{why}, so SERVFAIL"),
        );
        Response::error(ResponseCode::ServFail)
    }

    /// Records what the reply of the upstream that ended the walk rests on.
    fn conclude(&self, chosen: usize, reply: &Message) {
        let label = || self.peers[chosen].upstream.label();
        if self.attempts > 1 {
            self.assume_settings();
            if self.kinds[chosen].destination().is_none() {
                let after = time_text(self.exchange.now() - self.began);
                self.exchange.step(
                    Act::Forwarded,
                    self.route.span,
                    format_args!("{} replies after {after}", label()),
                );
            }
        }
        if !self.exchange.explains() {
            return;
        }
        if matches!(self.via(chosen), Via::Tls | Via::Https | Via::Quic) {
            self.exchange.assume(format_args!(
                "CoreDNS accepts the certificate of {}",
                label()
            ));
        }
        if self.route.policy == Policy::Sequential || self.attempts > 1 {
            return;
        }
        let PeerKind::Resolver(resolver) = &self.kinds[chosen] else {
            return self.assume_unchosen(reply);
        };
        self.assume_unchosen(&resolver.answer(self.request));
    }

    /// Names the upstreams that could have been chosen instead, and that have other records.
    fn assume_unchosen(&self, reply: &Message) {
        for (peer, kind) in self.peers.iter().zip(&self.kinds) {
            let PeerKind::Resolver(resolver) = kind else {
                continue;
            };
            let other = resolver.answer(self.request);
            let code = other.metadata.response_code;
            let differs = code != reply.metadata.response_code || other.answers != reply.answers;
            if differs && !self.route.failover.contains(&code) {
                let label = peer.upstream.label();
                self.exchange.assume(format_args!(
                    "{label} is not the upstream chosen: it answers otherwise"
                ));
            }
        }
    }

    fn assume_settings(&self) {
        for need in &self.route.unknown_settings {
            self.exchange.assume(format_args!(
                "an option of `forward` has its default value, since {need}"
            ));
        }
    }
}

/// Sends the first health probe to a simulated listener. Its result stands for those that follow.
fn probe_listener(
    exchange: &Exchange,
    route: Span,
    upstream: usize,
    destination: Destination,
) -> Served {
    let probe = Request::new(Name::root(), RecordType::NS);
    let sent = exchange.now();
    let is_answered = match exchange.send_to(destination, Protocol::Udp, &probe, PROBE_TIMEOUT) {
        Ok(reply) => reply.is_some(),
        Err(Halt::Suspended) => return Err(Halt::Suspended),
        Err(halt) => matches!(halt, Halt::Unknown(_)),
    };
    remember(exchange, route, |state, moment| {
        let health = &mut state.upstream(upstream).health;
        if is_answered {
            health.report_answer();
        } else {
            health.report_silence(sent..moment.now);
        }
    });
    Ok(Response::code(ResponseCode::NoError))
}
