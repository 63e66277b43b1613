//! Sends a query upstream.

use super::upstream::Target;
use super::{FAILOVER_SPINS, Route, Upstream};
use crate::dns::{Message, Record, ResponseCode, codes, name};
use crate::server::{
    Act, Exchange, Halt, Hop, Listener, Next, Protocol, Request, Response, Served,
};
use crate::world::Resolver;
use crate::zones::Transport;

pub fn serve<'a>(
    routes: &'a [Route],
    exchange: &mut Exchange<'a>,
    request: &mut Request,
    next: Next<'a>,
) -> Served {
    for (at, route) in routes.iter().enumerate() {
        if !route.takes(request.name()) {
            exchange.step(Act::Skipped, route.span, route.refusal(request.name()));
            continue;
        }
        let Some(reply) = route.ask(exchange, request)? else {
            return Ok(Response::error(ResponseCode::ServFail));
        };
        let rcode = reply.metadata.response_code;
        let is_nodata = rcode == ResponseCode::NoError && reply.answers.is_empty();
        if at + 1 == routes.len()
            || !(route.next.contains(&rcode) || route.next_on_nodata && is_nodata)
        {
            return Ok(Response::write(reply));
        }
        let code = codes::rcode_text(rcode);
        exchange.step(
            Act::Passed,
            route.span,
            format_args!("the reply ({code}) is dropped for the next `forward`"),
        );
    }
    next.serve(exchange, request)
}

/// What stands at an upstream's address.
enum Peer<'a> {
    Resolver(&'a Resolver),
    Own(&'a Listener, std::net::IpAddr),
    NotSupplied,
}

fn peer<'a>(upstream: &Upstream, exchange: &Exchange<'a>) -> Option<Peer<'a>> {
    let servers = exchange.servers;
    let world = &exchange.servers.world;
    let address = match upstream.target {
        Target::Address(address) => address,
        Target::Unknown(_) => return Some(Peer::NotSupplied),
        Target::Unusable(_) => return None,
    };
    // A supplied upstream on port 53 speaks plain DNS only.
    let resolver = world
        .upstreams
        .get(&address)
        .filter(|_| upstream.transport == Transport::Dns || address.port() != 53);
    match (resolver, upstream.own_listener(servers)) {
        (Some(resolver), _) => Some(Peer::Resolver(resolver)),
        (None, Some(listener)) => Some(Peer::Own(listener, address.ip())),
        (None, None) => (!world.closed).then_some(Peer::NotSupplied),
    }
}

impl Route {
    /// The reply of the first upstream that gives an acceptable one.
    pub fn ask<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &Request,
    ) -> Result<Option<Message>, Halt> {
        let peers: Vec<_> = self
            .upstreams
            .iter()
            .filter_map(|upstream| Some((upstream, peer(upstream, exchange)?)))
            .collect();
        let dead = self
            .upstreams
            .iter()
            .take_while(|upstream| self.is_sequential && peer(upstream, exchange).is_none())
            .count();
        if self.most_attempts.is_some_and(|most| dead >= most) {
            exchange.step(
                Act::Failed,
                self.span,
                "dead upstreams use up `max_connect_attempts`, so SERVFAIL at first",
            );
            return Ok(None);
        }
        if let Some(source) = self
            .source
            .filter(|source| !exchange.servers.world.can_bind(*source))
        {
            exchange.step(
                Act::Failed,
                self.span,
                format_args!("{source} is not an address of the pod, so SERVFAIL"),
            );
            return Ok(None);
        }
        let labels: Vec<String> = peers.iter().map(|(upstream, _)| upstream.label()).collect();
        if peers.is_empty() {
            exchange.step(
                Act::Failed,
                self.span,
                "no upstream can be reached, so SERVFAIL",
            );
            return Ok(None);
        }
        let joint = if self.is_sequential {
            ", or else "
        } else {
            " or "
        };
        let targets = if exchange.explains() {
            labels.join(joint)
        } else {
            String::new()
        };
        exchange.step(
            Act::Forwarded,
            self.span,
            format_args!("asks {targets} for {}", request.name()),
        );
        let mut hop = Some(Hop {
            to: labels,
            name: name::text(request.qname()),
            record_type: request.record_type(),
            span: self.span,
        });
        let mut last = None;
        for (upstream, peer) in &peers {
            if !matches!(peer, Peer::Own(..)) {
                exchange.journal.borrow_mut().hops.extend(hop.take());
            }
            let Some(reply) = self.send(upstream, peer, exchange, request)? else {
                continue;
            };
            if !self.failover.contains(&reply.metadata.response_code) {
                self.note_disagreement(&peers, &reply, exchange, request);
                return Ok(Some(reply));
            }
            last = Some(reply);
        }
        if last.is_none() || exchange.has(&FAILOVER_SPINS) {
            exchange.step(
                Act::Failed,
                self.span,
                "no upstream gives a usable reply, so SERVFAIL after some seconds",
            );
            return Ok(None);
        }
        Ok(last)
    }

    fn send<'a>(
        &self,
        upstream: &Upstream,
        peer: &Peer<'a>,
        exchange: &mut Exchange<'a>,
        request: &Request,
    ) -> Result<Option<Message>, Halt> {
        match peer {
            Peer::Resolver(resolver) => Ok(Some(resolver.answer(request))),
            Peer::Own(listener, address) => {
                let over_tcp = self.forces_tcp || upstream.transport != Transport::Dns;
                let protocol = if over_tcp {
                    Protocol::Tcp
                } else {
                    exchange.protocol
                };
                let reply = exchange.send_to(listener, *address, protocol, request);
                // A reply to another question is turned into FORMERR.
                let matches = |reply: &Message| {
                    reply.queries.first().is_some_and(|question| {
                        question.name == *request.qname()
                            && question.query_type == request.record_type()
                    })
                };
                Ok(reply?.map(|reply| {
                    if matches(&reply) {
                        reply
                    } else {
                        request.reply_with(ResponseCode::FormErr)
                    }
                }))
            }
            Peer::NotSupplied => {
                exchange.journal.borrow_mut().has_stand_in = true;
                let mut reply = request.reply();
                reply.metadata.recursion_available = true;
                reply.answers.push(Record::stand_in(
                    request.qname().clone(),
                    request.record_type(),
                ));
                Ok(Some(reply))
            }
        }
    }

    /// Unless the policy is sequential, any upstream may be the one that answers.
    fn note_disagreement(
        &self,
        peers: &[(&Upstream, Peer)],
        reply: &Message,
        exchange: &mut Exchange,
        request: &Request,
    ) {
        if self.is_sequential || peers.len() < 2 || !exchange.explains() {
            return;
        }
        for (upstream, peer) in peers {
            let Peer::Resolver(resolver) = peer else {
                continue;
            };
            let other = resolver.answer(request);
            let rcode = other.metadata.response_code;
            if !self.failover.contains(&rcode)
                && (rcode, &other.answers) != (reply.metadata.response_code, &reply.answers)
            {
                exchange.assume(format_args!(
                    "{} is not the upstream chosen: it answers otherwise",
                    upstream.label()
                ));
            }
        }
    }
}
