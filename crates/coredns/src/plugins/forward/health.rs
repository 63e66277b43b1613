//! Whether an upstream is down, as `plugin/pkg/proxy/health.go` and `plugin/pkg/up/up.go` decide it.
//!
//! A network error starts probes, which go on until one is answered. They are not sent one by one. Whenever a query
//! wants to know the count of failures, the probes since it was last read are worked out from the network's history.

use std::ops::Range;
use std::time::Duration;

use crate::server::Via;
use crate::server::session::Network;
use crate::world::{UpstreamName, UpstreamState};

pub const PROBE_TIMEOUT: Duration = Duration::from_secs(1);
const PROBE_HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(2);
/// A real timer fires a little late. So where a probe and a query time out together, the query goes on first.
const LATENESS: Duration = Duration::from_millis(1);

#[derive(Clone, Debug, Default)]
pub struct Health {
    /// How many probes have failed since one was answered.
    fails: u64,
    probe: Probe,
    /// When a simulated listener left a probe unanswered. It is taken to do the same until the network next changes.
    silent_since: Option<Duration>,
}

#[derive(Clone, Copy, Debug, Default)]
enum Probe {
    #[default]
    Idle,
    SentAt(Duration),
    FailsAt(Duration),
    /// A task has sent it to a simulated listener, and will report.
    InFlight,
}

/// What probes are sent to, and how.
pub struct Prober<'a> {
    pub network: &'a Network,
    pub names: &'a [UpstreamName],
    pub is_reachable: bool,
    pub via: Via,
    pub interval: Duration,
}

impl Health {
    /// The count of failed probes at that time.
    pub fn fails(&mut self, prober: &Prober, now: Duration) -> u64 {
        loop {
            match self.probe {
                Probe::FailsAt(at) if at <= now => {
                    self.fails = self.fails.saturating_add(1);
                    self.probe = Probe::SentAt(at.saturating_add(prober.interval.max(LATENESS)));
                }
                Probe::SentAt(at) if at <= now => self.send(prober, at, now),
                _ => return self.fails,
            }
        }
    }

    /// Works out the probe that is sent at `at`, and with it all those that fail alike before `now`.
    fn send(&mut self, prober: &Prober, at: Duration, now: Duration) {
        let Some(cost) = self.time_to_fail(prober, at) else {
            *self = Self::default();
            return;
        };
        let period = cost.saturating_add(prober.interval.max(LATENESS));
        let steady_until = prober
            .network
            .next_change(at)
            .map_or(now, |change| (change - LATENESS.min(change - at)).min(now));
        let rounds =
            u32::try_from((steady_until - at).as_nanos() / period.as_nanos()).unwrap_or(u32::MAX);
        self.fails = self.fails.saturating_add(rounds.into());
        self.probe = Probe::FailsAt(at + period * rounds + cost);
    }

    /// How long a probe that is sent at `at` takes to fail, or `None` if it is answered. Any code is an answer.
    fn time_to_fail(&self, prober: &Prober, at: Duration) -> Option<Duration> {
        let is_still_silent = self.silent_since.is_some_and(|since| {
            prober
                .network
                .next_change(since)
                .is_none_or(|change| at < change)
        });
        match prober.network.state(prober.names, at) {
            _ if !prober.is_reachable => Some(Duration::ZERO),
            UpstreamState::Refuses => Some(Duration::ZERO),
            UpstreamState::NoTcp if prober.via.uses_tcp() => Some(Duration::ZERO),
            UpstreamState::Drops if prober.via == Via::Tls => {
                Some(PROBE_HANDSHAKE_TIMEOUT + LATENESS)
            }
            UpstreamState::Drops => Some(PROBE_TIMEOUT + LATENESS),
            _ if is_still_silent => Some(PROBE_TIMEOUT + LATENESS),
            _ => None,
        }
    }

    /// Starts probing, unless that is under way.
    pub fn start(&mut self, prober: &Prober, now: Duration) {
        self.fails(prober, now);
        if matches!(self.probe, Probe::Idle) {
            self.probe = Probe::SentAt(now);
        }
    }

    /// Like [`Self::start`], for a simulated listener. If this says so, the caller sends the first probe and reports.
    pub fn start_by_task(&mut self, prober: &Prober, now: Duration) -> bool {
        self.fails(prober, now);
        let is_idle = matches!(self.probe, Probe::Idle);
        if is_idle {
            self.probe = Probe::InFlight;
        }
        is_idle
    }

    pub fn report_answer(&mut self) {
        *self = Self::default();
    }

    pub fn report_silence(&mut self, probe: Range<Duration>) {
        self.silent_since = Some(probe.start);
        self.probe = Probe::FailsAt(probe.end + LATENESS);
    }
}
