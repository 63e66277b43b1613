//! One try at one upstream, and the health probes that follow a failure.

use coreplan_syntax::Span;

use super::{WINDOW, Walk, remember};
use crate::dns::{Message, Name, Record, RecordType, ResponseCode};
use crate::plugins::forward::PROBES_FOLLOW_FORCE_TCP;
use crate::plugins::forward::connection::{Contact, Sending, present_kind};
use crate::plugins::forward::health::{PROBE_TIMEOUT, Prober};
use crate::plugins::forward::peer::PeerKind;
use crate::server::session::{Destination, Moment};
use crate::server::{
    Attempt, AttemptResult, Exchange, Halt, Protocol, Request, Response, Served, Via,
};
use crate::world::UpstreamState;

impl Walk<'_> {
    pub(super) fn via(&self, upstream: usize) -> Via {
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

    pub(super) fn is_down(&self, upstream: usize) -> bool {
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

    pub(super) fn start_probes(&self, upstream: usize) {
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
    pub(super) fn attempt(&mut self, upstream: usize) -> Result<Option<Message>, Halt> {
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
    pub(super) fn record(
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
