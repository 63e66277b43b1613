//! Puts a question to a configuration.

mod answer;
mod assumed_client;
mod lookup;
mod outage;
mod pod;
mod record;
mod route;
mod session;
mod text;
mod timing;
mod timing_text;

use coreplan_sources::Error;

use crate::project::Project;

pub use answer::{Action, Answer, Forwarded, Outcome, Step};
pub use coreplan_analysis::Question;
pub use lookup::{Ending, Lookup, Walk};
pub use outage::{Event, Outage};
pub use record::{Rcode, Record};
pub use session::{Happening, Session, Timed};
pub use timing::{
    AttemptResult, CacheUse, Chance, Outlives, Patience, Transport, UpstreamAttempt, Waiting,
};

pub(crate) use outage::{require_upstream, upstreams_of};
pub(crate) use route::{MAX_COURSES, Route};
pub(crate) use session::{is_event, parse_time};
pub(crate) use timing_text::seconds_text;

/// A reply, with the configurations that give it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SharedAnswer {
    /// Their names, as `--select` takes them.
    pub configurations: Vec<String>,
    /// The trace is that of the first configuration.
    pub answer: Answer,
}

impl Project {
    /// The reply and its trace. It is refused if CoreDNS would not start.
    ///
    /// The project must hold one configuration, besides any NodeLocal DNSCache, through which a pod's queries go.
    /// Of several among one cluster's objects, the cluster's own DNS is asked.
    pub fn query(&self, question: &Question) -> Result<Answer, Error> {
        let route = Route::through(self)?;
        route.require_outages()?;
        let mut answer = assumed_client::answer(route, question)?;
        if self.found.configurations.len() > 1 + usize::from(route.node_cache.is_some()) {
            let name = &route.cluster.configuration.name;
            answer.assumptions.push(format!(
                "the query goes to the cluster's own DNS, {name} (--select NAME)"
            ));
        }
        Ok(answer)
    }

    /// Whether there are several configurations, and none of them is the one that [`Self::query`] should ask.
    pub fn has_several_servers(&self) -> bool {
        self.found.configurations.len() > 1 && Route::through(self).is_err()
    }

    /// Asks every configuration, and gives each different reply once. It is refused if any of them would not start.
    pub fn query_each(&self, question: &Question) -> Result<Vec<SharedAnswer>, Error> {
        let routes = Route::all(self)?;
        if let Some(first) = routes.first() {
            for outage in &first.cluster.servers.world.outages {
                require_upstream(
                    &outage.upstream,
                    routes.iter().flat_map(|route| route.upstreams()),
                )?;
            }
        }
        let mut replies: Vec<SharedAnswer> = Vec::new();
        for route in routes {
            let answer = assumed_client::answer(route, question)?;
            let name = route.cluster.configuration.name.clone();
            match replies
                .iter_mut()
                .find(|reply| reply.answer.has_same_result(&answer))
            {
                Some(reply) => {
                    reply.configurations.push(name);
                    reply.answer.assumptions.extend(answer.assumptions);
                }
                None => replies.push(SharedAnswer {
                    configurations: vec![name],
                    answer,
                }),
            }
        }
        Ok(replies)
    }
}
