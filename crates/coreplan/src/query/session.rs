//! Questions and events that meet one running server.

use std::cell::{RefCell, RefMut};
use std::collections::BTreeSet;
use std::time::Duration;

use coreplan_analysis::{Loaded, Question};
use coreplan_coredns::server::Query;
use coreplan_coredns::server::session::{self, Dice};
use coreplan_sources::Error;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::outage::require_upstream;
use super::{Answer, Event, Route};
use crate::project::Project;

/// About 32 years.
const LATEST_TIME: f64 = 1e9;
/// The steps of a timeline can overlap, so all their replies are held until the last has come.
const MAX_STEPS: usize = 100_000;

/// A running server, with any node cache before it: a clock, what its plugins remember, and its upstreams.
///
/// Nothing sleeps, and idle time costs nothing. Where CoreDNS would leave something to chance, a session takes one
/// possible course, which is the same every time.
///
/// ```
/// use std::sync::Arc;
/// use std::time::Duration;
/// use coreplan::query::{CacheUse, Event, Outage};
/// use coreplan::{MemoryFiles, Project, Question, Settings};
///
/// let corefile = ". {\n cache 30 {\n serve_stale\n }\n forward . 10.0.0.53\n}";
/// let files = MemoryFiles::from_iter([("Corefile", corefile)]);
/// let project = Project::open(Arc::new(files), &["Corefile".into()], &Settings::default())?;
/// let question = Question::new("db.corp.test", "A");
///
/// let mut session = project.session()?;
/// session.apply(&Event::records("10.0.0.53", &["db.corp.test. 60 IN A 10.1.0.5".into()])?);
/// session.ask(&question)?;
/// session.apply(&"10.0.0.53=drops".parse::<Outage>()?.into());
/// session.advance(Duration::from_secs(600));
/// let answer = session.ask(&question)?;
/// assert_eq!(answer.cache, Some(CacheUse::Stale));
/// assert_eq!(answer.answer, ["db.corp.test. 0 IN A 10.1.0.5"]);
/// # Ok::<(), coreplan::Error>(())
/// ```
pub struct Session {
    node_cache: Option<Loaded>,
    cluster: Loaded,
    state: RefCell<session::Session>,
}

/// A question or an event, with its time. It is written as that question or event with the further key `at`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct Timed {
    /// The time since the server started. It is written as a number of seconds.
    pub at: Duration,
    /// What happens then.
    pub what: Happening,
}

/// What happens at one point of a timeline.
#[derive(Clone, Debug)]
pub enum Happening {
    /// A client asks.
    Question(Question),
    /// An upstream changes, or the server reloads.
    Event(Event),
}

impl TryFrom<Map<String, Value>> for Timed {
    type Error = Error;

    fn try_from(mut fields: Map<String, Value>) -> Result<Self, Error> {
        let at = parse_time(fields.remove("at").as_ref().and_then(Value::as_f64))?;
        let what = if is_event(&fields) {
            serde_json::from_value(fields.into()).map(Happening::Event)
        } else {
            serde_json::from_value(fields.into()).map(Happening::Question)
        };
        Ok(Self {
            at,
            what: what.map_err(|error| Error::new(error.to_string()))?,
        })
    }
}

impl Timed {
    /// Whether an object with these keys is part of a timeline, and not a question that stands alone.
    pub fn fits(fields: &Map<String, Value>) -> bool {
        fields.contains_key("at") || is_event(fields)
    }
}

pub(crate) fn is_event(fields: &Map<String, Value>) -> bool {
    ["upstream", "state", "records", "reload"]
        .iter()
        .any(|key| fields.contains_key(*key))
}

pub(crate) fn parse_time(seconds: Option<f64>) -> Result<Duration, Error> {
    match seconds {
        Some(seconds) if (0.0..=LATEST_TIME).contains(&seconds) => {
            Ok(Duration::from_secs_f64(seconds))
        }
        _ => Err(Error::new(
            "each step of a timeline needs `at`, a number of seconds from 0 to 1000000000",
        )),
    }
}

impl Project {
    /// Starts the server that [`query`](Self::query) would ask. It is refused if CoreDNS would not start.
    pub fn session(&self) -> Result<Session, Error> {
        let route = Route::through(self)?;
        route.cluster.require_start("CoreDNS would not start")?;
        route.require_outages()?;
        let own = |loaded: &Loaded| Loaded::new(loaded.configuration.clone());
        Ok(Session {
            node_cache: route.node_cache.map(own),
            cluster: own(route.cluster),
            state: RefCell::new(route.start(Dice::seeded())),
        })
    }
}

impl Session {
    fn route(&self) -> Route<'_> {
        Route {
            node_cache: self.node_cache.as_ref(),
            cluster: &self.cluster,
            session: Some(&self.state),
        }
    }

    /// The time since the server started.
    pub fn now(&self) -> Duration {
        self.state.borrow().now()
    }

    /// Lets time pass.
    pub fn advance(&mut self, time: Duration) {
        let until = self
            .now()
            .saturating_add(time)
            .min(Duration::from_secs_f64(LATEST_TIME));
        self.route().advance(until);
    }

    /// Makes the event happen now.
    pub fn apply(&mut self, event: &Event) {
        self.route().schedule(self.now(), event);
    }

    /// Asks now, and lets the clock run until the reply comes.
    pub fn ask(&mut self, question: &Question) -> Result<Answer, Error> {
        let mut answer = self.route().answer(question)?;
        self.note_chance(&mut answer);
        Ok(answer)
    }

    /// Makes each step happen at its time, and gives the reply to each question, in the order of the steps.
    ///
    /// A step does not wait for the replies to earlier ones. One whose time has passed happens now.
    pub fn play(&mut self, steps: &[Timed]) -> Vec<Result<Answer, Error>> {
        let route = self.route();
        let mut unknown = BTreeSet::new();
        for step in steps {
            if let Happening::Event(event) = &step.what
                && let Some(name) = event.upstream()
                && require_upstream(name, route.upstreams()).is_err()
            {
                unknown.insert(format!(
                    "the events for {name} do not matter, since it is not an upstream"
                ));
            }
        }
        let mut answers = route.play(steps);
        for answer in answers.iter_mut().flatten() {
            answer.assumptions.extend(unknown.iter().cloned());
            self.note_chance(answer);
        }
        answers
    }

    fn note_chance(&self, answer: &mut Answer) {
        if self.state.borrow().throws() > 0 {
            answer.assumptions.push(
                "chance has a part in this timeline, and this is one course that it can take"
                    .into(),
            );
        }
    }
}

/// A question of a timeline that has yet to get its reply.
enum Pending<'a> {
    Sent(Box<Query>, session::Ticket),
    /// A pod's lookup, which asks one name after another.
    Lookup(Duration, &'a Question),
    Done(Box<Result<Answer, Error>>),
}

impl Route<'_> {
    fn running(&self) -> RefMut<'_, session::Session> {
        self.session
            .expect("a timeline is played in a session")
            .borrow_mut()
    }

    fn advance(self, until: Duration) {
        self.running().advance(&self.configurations(), until);
    }

    fn schedule(self, at: Duration, event: &Event) {
        for part in event.parts(self.cluster_process()) {
            self.running().schedule(at, part);
        }
    }

    /// Plays the steps in the route's session. All are put on its agenda first, so that they can overlap.
    pub(crate) fn play(self, steps: &[Timed]) -> Vec<Result<Answer, Error>> {
        if steps.len() > MAX_STEPS {
            let error =
                Error::new(format!("this timeline has more than {MAX_STEPS} steps")).limit();
            let questions = steps
                .iter()
                .filter(|step| matches!(step.what, Happening::Question(_)));
            return questions.map(|_| Err(error.clone())).collect();
        }
        let mut pending = Vec::new();
        for step in steps {
            match &step.what {
                Happening::Event(event) => self.schedule(step.at, event),
                Happening::Question(question) => pending.push(self.send(step.at, question)),
            }
        }
        // A lookup makes the clock run, so each must be made before the replies to later questions are awaited.
        for slot in &mut pending {
            if let Pending::Lookup(at, question) = *slot {
                self.advance(at);
                *slot = Pending::Done(Box::new(self.answer(question)));
            }
        }
        pending.into_iter().map(|slot| self.collect(slot)).collect()
    }

    fn send<'q>(self, at: Duration, question: &'q Question) -> Pending<'q> {
        if question.namespace.is_some() || question.pod.is_some() {
            return Pending::Lookup(at, question);
        }
        match self.query_for(question) {
            Ok(query) => {
                let ticket = self
                    .running()
                    .submit(at, self.cluster_process(), query.clone());
                Pending::Sent(Box::new(query), ticket)
            }
            Err(error) => Pending::Done(Box::new(Err(error))),
        }
    }

    fn collect(self, slot: Pending) -> Result<Answer, Error> {
        match slot {
            Pending::Sent(query, ticket) => {
                let reply = self.running().finish(&self.configurations(), ticket);
                Ok(Answer::among(
                    &self.processes(),
                    self.cluster_process(),
                    &query,
                    reply,
                ))
            }
            Pending::Lookup(_, question) => self.answer(question),
            Pending::Done(answer) => *answer,
        }
    }
}
