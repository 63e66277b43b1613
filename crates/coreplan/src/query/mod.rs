//! Puts a question to a configuration.

mod answer;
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

impl Project {
    /// The reply and its trace. It is refused if CoreDNS would not start.
    ///
    /// The project must hold one configuration, besides any NodeLocal DNSCache, through which a pod's queries go.
    /// Of several among one cluster's objects, the cluster's own DNS is asked.
    pub fn query(&self, question: &Question) -> Result<Answer, Error> {
        let route = Route::through(self)?;
        route.require_outages()?;
        let mut answer = route.answer(question)?;
        if self.found.configurations.len() > 1 + usize::from(route.node_cache.is_some()) {
            let name = &route.cluster.configuration.name;
            answer.assumptions.push(format!(
                "the query goes to the cluster's own DNS, {name} (--select NAME)"
            ));
        }
        Ok(answer)
    }
}
