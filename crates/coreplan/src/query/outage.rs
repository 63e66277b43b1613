//! Upstreams that fail, and other things that happen around a running server.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::zonefile;
use coreplan_coredns::plugins::forward::{Upstream, routes_in};
use coreplan_coredns::server::session;
use coreplan_coredns::world::{self, Resolver, UpstreamName, UpstreamState};
use coreplan_sources::Error;
use serde::Deserialize;

use crate::project::Project;
use crate::text::some_of;

/// An upstream that fails, written `ADDRESS` or `ADDRESS=STATE`.
///
/// The address is `IP` for every port, `IP:PORT`, or a file, variable or host name as the Corefile has it. The state is
/// `drops` (the default), `refuses`, `no-tcp`, or a response code such as `SERVFAIL`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outage(pub(crate) world::Outage);

impl FromStr for Outage {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (upstream, state) = text.rsplit_once('=').unwrap_or((text, "drops"));
        Ok(Self(world::Outage {
            upstream: UpstreamName::parse(upstream),
            state: parse_state(state)?,
        }))
    }
}

impl fmt::Display for Outage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}={}", self.0.upstream, self.0.state)
    }
}

impl Project {
    pub(crate) fn outages(&self) -> Vec<Outage> {
        let first = self.found.configurations.first();
        first
            .into_iter()
            .flat_map(|configuration| configuration.world.outages.iter().cloned().map(Outage))
            .collect()
    }

    /// The same configurations while these upstreams fail, for queries and comparisons.
    pub fn during(mut self, outages: &[Outage]) -> Self {
        if !outages.is_empty() {
            self.change_worlds(|world| {
                world.outages = outages.iter().map(|outage| outage.0.clone()).collect()
            });
        }
        self
    }
}

fn parse_state(text: &str) -> Result<UpstreamState, Error> {
    UpstreamState::parse(text).ok_or_else(|| {
        Error::new(format!("`{text}` is not a state of an upstream"))
            .with_help("write drops, refuses, no-tcp, up, or a response code such as SERVFAIL")
    })
}

/// Something that happens to an upstream or to the server during a [`Session`](super::Session).
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "EventFields")]
pub struct Event {
    #[cfg_attr(feature = "schema", schemars(skip))]
    upstream: Option<UpstreamName>,
    #[cfg_attr(feature = "schema", schemars(skip))]
    state: Option<UpstreamState>,
    #[cfg_attr(feature = "schema", schemars(skip))]
    records: Option<Arc<Resolver>>,
}

/// An event as it is written: `upstream` with `state`, `records` or both, or else `reload`.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(default, deny_unknown_fields)]
struct EventFields {
    /// `IP` for every port, `IP:PORT`, or a file, variable or host name as the Corefile has it.
    upstream: Option<String>,
    /// `up`, `drops`, `refuses`, `no-tcp`, or a response code such as `SERVFAIL`.
    state: Option<String>,
    /// All that the upstream knows from then on, as lines of a zone file.
    records: Option<Vec<String>>,
    /// Whether the server reloads, which empties its caches and forgets which upstreams are down.
    reload: bool,
}

impl TryFrom<EventFields> for Event {
    type Error = Error;

    fn try_from(fields: EventFields) -> Result<Self, Error> {
        let is_about_upstream = fields.state.is_some() || fields.records.is_some();
        if fields.upstream.is_some() != is_about_upstream || fields.reload == is_about_upstream {
            return Err(Error::new(
                "an event has `upstream` with `state` or `records`, or else `reload: true`",
            ));
        }
        Ok(Self {
            upstream: fields.upstream.as_deref().map(UpstreamName::parse),
            state: fields.state.as_deref().map(parse_state).transpose()?,
            records: fields.records.as_deref().map(resolver).transpose()?,
        })
    }
}

fn resolver(lines: &[String]) -> Result<Arc<Resolver>, Error> {
    match zonefile::records(&lines.join("\n")) {
        Ok(records) => Ok(Arc::new(Resolver::new(records))),
        Err(error) => Err(
            Error::new(format!("the records cannot be read: {}", error.message)).with_help(
                "write each as a line of a zone file, such as `db.corp.test. 60 IN A 10.1.0.5`",
            ),
        ),
    }
}

impl Event {
    /// From then on the upstream knows exactly these records, which are lines of a zone file.
    pub fn records(upstream: &str, records: &[String]) -> Result<Self, Error> {
        Ok(Self {
            upstream: Some(UpstreamName::parse(upstream)),
            state: None,
            records: Some(resolver(records)?),
        })
    }

    /// The server reloads, which empties its caches and forgets which upstreams are down.
    pub fn reload() -> Self {
        Self {
            upstream: None,
            state: None,
            records: None,
        }
    }

    pub(crate) fn upstream(&self) -> Option<&UpstreamName> {
        self.upstream.as_ref()
    }

    /// What it is for the simulator, in which the cluster's DNS is the process at this position.
    pub(super) fn parts(&self, process: usize) -> Vec<session::Event> {
        let Some(upstream) = &self.upstream else {
            return vec![session::Event::Reload {
                process,
                configuration: process,
            }];
        };
        let records = self
            .records
            .clone()
            .map(|records| session::Event::Records(upstream.clone(), records));
        let state = self
            .state
            .map(|state| session::Event::State(upstream.clone(), state));
        records.into_iter().chain(state).collect()
    }
}

/// The upstream is in that state from then on. `ADDRESS=up` ends an outage.
impl From<Outage> for Event {
    fn from(outage: Outage) -> Self {
        Self {
            upstream: Some(outage.0.upstream),
            state: Some(outage.0.state),
            records: None,
        }
    }
}

pub(crate) fn upstreams_of(loaded: &Loaded) -> impl Iterator<Item = &Upstream> {
    loaded
        .servers
        .blocks
        .iter()
        .flat_map(routes_in)
        .flat_map(|route| &route.upstreams)
}

/// Refuses a name that none of these upstreams has. An outage of it would change nothing, and so seem harmless.
pub(crate) fn require_upstream<'a>(
    name: &UpstreamName,
    upstreams: impl Iterator<Item = &'a Upstream>,
) -> Result<(), Error> {
    let mut labels = BTreeSet::new();
    for upstream in upstreams {
        if upstream.names().contains(name) {
            return Ok(());
        }
        labels.insert(upstream.label());
    }
    let help = if labels.is_empty() {
        "no query is forwarded here".into()
    } else {
        format!("the upstreams are {}", some_of(&Vec::from_iter(labels), 8))
    };
    Err(Error::new(format!("`{name}` is not an upstream")).with_help(help))
}
