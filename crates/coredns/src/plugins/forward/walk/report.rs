//! What a walk says in the trace, and what it assumes.

use super::{Defeat, Walk};
use crate::dns::{Message, ResponseCode, name};
use crate::go::time_text;
use crate::plugins::forward::Policy;
use crate::plugins::forward::peer::PeerKind;
use crate::server::{Act, Hop, Response, Via};

impl Walk<'_> {
    /// Says in the trace where the query may go, and how.
    pub(super) fn announce(&mut self) {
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

    pub(super) fn give_up(&self, defeat: Defeat) -> Response {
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
    pub(super) fn conclude(&self, chosen: usize, reply: &Message) {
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
        if self.route.policy != Policy::Sequential && self.attempts == 1 {
            // The reply may be an outage's code, which says nothing about the upstream's records.
            let own = match &self.kinds[chosen] {
                PeerKind::Resolver(resolver) => &resolver.answer(self.request),
                _ => reply,
            };
            self.assume_unchosen(own);
        }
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
