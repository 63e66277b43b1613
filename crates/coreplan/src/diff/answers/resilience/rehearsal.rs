//! How one query fares on one side while upstreams fail.

use std::time::Duration;

use coreplan_coredns::Servers;
use coreplan_coredns::dns::{RecordType, ResponseCode};
use coreplan_coredns::go::time_text;
use coreplan_coredns::server::session::{Dice, Event, Session, explore};
use coreplan_coredns::server::{Query, Reply};
use coreplan_coredns::world::{Outage, UpstreamName, UpstreamState};

use crate::diff::classify::{ReplyWorth, worth_of};

const FAILURES: [UpstreamState; 5] = [
    UpstreamState::Drops,
    UpstreamState::Replies(ResponseCode::ServFail),
    UpstreamState::Replies(ResponseCode::Refused),
    UpstreamState::Refuses,
    UpstreamState::NoTcp,
];
const MAX_COURSES: usize = 64;
/// How many other queries may go by until one has met the failing upstream.
const MAX_EARLIER_QUERIES: u16 = 64;
/// The first of the types for private use. Earlier queries ask for these, so that they leave nothing in the cache.
const PRIVATE_TYPES: u16 = 65_280;
/// Long enough for health probes to have marked an upstream as down.
const SETTLING_TIME: Duration = Duration::from_secs(60);
/// Smaller differences are not reported.
const LEAST_SHARE: f64 = 0.01;
const LEAST_WAIT: f64 = 0.25;

/// When in an outage the query is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It is the first query to meet the outage.
    First,
    /// Other queries have met the outage a while ago.
    Settled,
    /// It was asked before the outage, this long ago, and its reply has expired.
    Expired(Duration),
}

#[derive(Clone, Debug)]
pub struct Scenario {
    pub outages: Vec<Outage>,
    pub phase: Phase,
}

impl Scenario {
    /// Each of the upstreams failing in each way by itself, and then all of them together.
    pub fn outages_of(upstreams: &[String]) -> Vec<Vec<Outage>> {
        let outage = |upstream: &String, state| Outage {
            upstream: UpstreamName::parse(upstream),
            state,
        };
        let mut all = Vec::new();
        for state in FAILURES {
            all.extend(
                upstreams
                    .iter()
                    .map(|upstream| vec![outage(upstream, state)]),
            );
        }
        if upstreams.len() > 1 {
            all.extend(FAILURES.map(|state| {
                upstreams
                    .iter()
                    .map(|upstream| outage(upstream, state))
                    .collect()
            }));
        }
        all
    }

    /// Such as "while 10.0.0.53:53 is silent".
    pub fn text(&self) -> String {
        let clauses: Vec<String> = self
            .outages
            .chunk_by(|first, second| first.state == second.state)
            .map(|alike| match alike {
                [only] => format!("{} {}", only.upstream, state_text(only.state)),
                _ => format!(
                    "each of {} upstreams {}",
                    alike.len(),
                    state_text(alike[0].state)
                ),
            })
            .collect();
        let phase = match self.phase {
            Phase::First => "",
            Phase::Settled => ", after the first queries",
            Phase::Expired(_) => ", for a name that has expired from the cache",
        };
        format!("while {}{phase}", clauses.join(" and "))
    }

    pub fn rehearse(&self, servers: &Servers, query: &Query) -> Fate {
        let courses = explore(MAX_COURSES, |dice| {
            let mut session = self.prepare(servers, query);
            session.set_dice(dice);
            (
                ask(&mut session, servers, query.clone()),
                session.into_dice(),
            )
        });
        let explored: f64 = courses.all.iter().map(|course| course.share).sum();
        let mut failing = 0.0;
        let mut wait = 0.0;
        for course in &courses.all {
            if fails(&course.result) {
                failing += course.share / explored;
            }
            wait += course.result.waited.as_secs_f64() * course.share / explored;
        }
        let replies = courses.all.into_iter().map(|course| course.result);
        let worst = replies.max_by_key(|reply| (fails(reply), reply.waited));
        Fate {
            failing,
            wait,
            worst: worst.expect("chance takes at least one course"),
        }
    }

    /// The session as the query finds it.
    fn prepare(&self, servers: &Servers, query: &Query) -> Session {
        let mut session = Session::new(&[], Dice::seeded());
        if let Phase::Expired(age) = self.phase {
            ask(&mut session, servers, query.clone());
            session.advance(&[servers], age);
        }
        for outage in &self.outages {
            session.schedule(
                session.now(),
                Event::State(outage.upstream.clone(), outage.state),
            );
        }
        if self.phase == Phase::Settled {
            self.settle(&mut session, servers, query);
        }
        session.join_midway();
        session
    }

    /// Sends other queries until each failing upstream has been tried, and lets the health probes do their work.
    fn settle(&self, session: &mut Session, servers: &Servers, query: &Query) {
        let mut untried: Vec<&UpstreamName> =
            self.outages.iter().map(|outage| &outage.upstream).collect();
        for number in 0..MAX_EARLIER_QUERIES {
            let mut earlier = query.clone();
            earlier
                .request
                .set_record_type(RecordType::from(PRIVATE_TYPES + number));
            let throws = session.throws();
            let reply = ask(session, servers, earlier);
            let before = untried.len();
            untried.retain(|name| {
                !reply
                    .attempts
                    .iter()
                    .any(|attempt| name.covers(&attempt.upstream))
            });
            // Without chance or a turn to wait for, further queries would take the same way.
            let is_stuck = untried.len() == before
                && session.throws() == throws
                && usize::from(number) > reply.hops.iter().map(|hop| hop.to.len()).sum();
            if untried.is_empty() || is_stuck {
                break;
            }
        }
        session.advance(&[servers], session.now() + SETTLING_TIME);
    }
}

fn ask(session: &mut Session, servers: &Servers, query: Query) -> Reply {
    let ticket = session.submit(session.now(), 0, query);
    session.finish(&[servers], ticket)
}

fn fails(reply: &Reply) -> bool {
    worth_of(reply) == ReplyWorth::Failure
}

fn state_text(state: UpstreamState) -> String {
    match state {
        UpstreamState::Up => "is up".into(),
        UpstreamState::Drops => "is silent".into(),
        UpstreamState::Refuses => "refuses connections".into(),
        UpstreamState::NoTcp => "takes no TCP".into(),
        UpstreamState::Replies(_) => format!("answers {state}"),
    }
}

/// What clients get, over all the courses that chance can take.
pub struct Fate {
    /// The share of queries that get an error or no reply.
    pub failing: f64,
    /// The mean wait, in seconds.
    pub wait: f64,
    pub worst: Reply,
}

impl Fate {
    /// How much worse it is than `other`, or `None` if clients could hardly tell. Any more failures outweigh any wait.
    pub fn harm_beyond(&self, other: &Self) -> Option<Harm> {
        if (self.failing - other.failing).abs() >= LEAST_SHARE {
            Some(Harm::Failures(self.failing - other.failing))
        } else if (self.wait - other.wait).abs() >= LEAST_WAIT {
            Some(Harm::Wait(self.wait - other.wait))
        } else {
            None
        }
    }

    pub fn always_fails(&self) -> bool {
        self.failing > 1.0 - LEAST_SHARE
    }

    /// Such as "an answer after 2s", or "50% fail".
    pub fn text(&self) -> String {
        let what = if self.always_fails() {
            "a failure".into()
        } else if self.failing < LEAST_SHARE {
            "an answer".into()
        } else {
            format!("{:.0}% fail", self.failing * 100.0)
        };
        let wait = Duration::from_millis((self.wait * 10.0).round() as u64 * 100);
        if wait.is_zero() {
            format!("{what} at once")
        } else if self.worst.waited.abs_diff(wait) < Duration::from_millis(100) {
            format!("{what} after {}", time_text(wait))
        } else {
            format!("{what} after {} on average", time_text(wait))
        }
    }
}

/// A change for the worse. One for the better is negative.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Harm {
    /// In seconds.
    Wait(f64),
    /// As a share of all queries.
    Failures(f64),
}

impl Harm {
    pub fn is_worse(self) -> bool {
        let (Self::Wait(amount) | Self::Failures(amount)) = self;
        amount > 0.0
    }

    /// The same amount, whichever way it goes.
    pub fn size(self) -> Self {
        match self {
            Self::Wait(amount) => Self::Wait(amount.abs()),
            Self::Failures(amount) => Self::Failures(amount.abs()),
        }
    }
}
