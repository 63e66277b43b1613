//! The connection to one upstream, as `plugin/pkg/proxy/connect.go` and `persistent.go` open and keep it.

use std::time::Duration;

use super::peer::{Peer, PeerKind};
use super::{HANDSHAKES_BOUNDED, HANG_UPS_ARE_ERRORS, Route};
use crate::Release;
use crate::dns::ResponseCode;
use crate::server::session::Moment;
use crate::server::{AttemptResult, Via};
use crate::world::UpstreamState;

const SHORTEST_DIAL_TIMEOUT: Duration = Duration::from_secs(1);
const LONGEST_DIAL_TIMEOUT: Duration = Duration::from_secs(30);
/// The limit for a whole request over HTTPS.
const HTTPS_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct Connection {
    /// A running mean of how long it took to connect. Twice that is the limit for the next time.
    mean_dial: Duration,
    idle: Option<Idle>,
}

/// A TCP connection that is kept for the next query.
#[derive(Clone, Copy, Debug)]
struct Idle {
    opened: Duration,
    used: Duration,
}

impl Default for Connection {
    fn default() -> Self {
        Self {
            mean_dial: LONGEST_DIAL_TIMEOUT / 2,
            idle: None,
        }
    }
}

/// What comes of sending a query.
#[derive(Clone, Debug)]
pub enum Contact {
    Reaches(PeerKind),
    /// The upstream gives this code, whatever it is asked.
    Replies(ResponseCode),
    Fails {
        how: AttemptResult,
        after: Duration,
    },
}

/// One query that is about to be sent.
pub struct Sending<'a> {
    pub route: &'a Route,
    pub peer: &'a Peer<'a>,
    pub via: Via,
    pub release: Release,
    /// The time that a handshake may take, in releases that bound it.
    pub handshake_limit: Duration,
}

impl Sending<'_> {
    pub fn read_timeout(&self) -> Duration {
        if self.via == Via::Https {
            HTTPS_TIMEOUT
        } else {
            self.route.read_timeout
        }
    }
}

impl Connection {
    pub fn send(&mut self, sending: &Sending, moment: &Moment) -> Contact {
        let Sending {
            route,
            peer,
            via,
            release,
            ..
        } = *sending;
        let now = moment.now;
        let fails = |how, after| Contact::Fails { how, after };
        let mut kept = if via.uses_tcp() {
            self.idle.take()
        } else {
            None
        };
        kept.take_if(|idle| {
            now - idle.used > route.expire
                || route.max_age.is_some_and(|age| now - idle.opened > age)
        });
        let has_hung_up = kept
            .take_if(|idle| moment.network.has_hung_up(&peer.names, idle.used))
            .is_some();
        if has_hung_up && release.has(&HANG_UPS_ARE_ERRORS) {
            return fails(AttemptResult::HungUp, Duration::ZERO);
        }
        let state = moment.network.state(&peer.names, now);
        if kept.is_none() && via == Via::Tls && state == UpstreamState::Drops {
            let mut limit = (self.mean_dial * 2).clamp(SHORTEST_DIAL_TIMEOUT, LONGEST_DIAL_TIMEOUT);
            if release.has(&HANDSHAKES_BOUNDED) {
                limit = limit.min(sending.handshake_limit);
            }
            self.count_dial(limit);
            return fails(AttemptResult::TimedOut, limit);
        }
        if kept.is_none() {
            self.count_dial(Duration::ZERO);
        }
        let kind = present_kind(peer, moment);
        let contact = match state {
            UpstreamState::Drops => return fails(AttemptResult::TimedOut, sending.read_timeout()),
            UpstreamState::Refuses => return fails(AttemptResult::Refused, Duration::ZERO),
            UpstreamState::NoTcp if via.uses_tcp() => {
                return fails(AttemptResult::Refused, Duration::ZERO);
            }
            UpstreamState::Replies(code) => Contact::Replies(code),
            _ if !kind.is_reachable() => return fails(AttemptResult::Refused, Duration::ZERO),
            UpstreamState::Up | UpstreamState::NoTcp => Contact::Reaches(kind),
        };
        if via.uses_tcp() {
            self.idle = Some(Idle {
                opened: kept.map_or(now, |idle| idle.opened),
                used: now,
            });
        }
        contact
    }

    fn count_dial(&mut self, took: Duration) {
        self.mean_dial = (self.mean_dial * 3 + took) / 4;
    }
}

/// What stands at the peer's address now that events may have put a resolver there.
pub fn present_kind(peer: &Peer, moment: &Moment) -> PeerKind {
    match moment.network.records(&peer.names) {
        Some(resolver) if !matches!(peer.kind, PeerKind::Unusable) => PeerKind::Resolver(resolver),
        _ => peer.kind.clone(),
    }
}
