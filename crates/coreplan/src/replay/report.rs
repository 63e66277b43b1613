//! What a replay found.

use coreplan_analysis::{Location, Question};
use serde::Serialize;

use crate::query::{Answer, Rcode};
use crate::traffic::{LogTotals, Weight};

/// What a configuration does with the queries of some logs.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Replay {
    /// The name of the configuration that was asked.
    pub configuration: String,
    /// The CoreDNS release that it was loaded on.
    pub coredns: String,
    /// How much the logs hold.
    pub log: LogTotals,
    /// Where the queries end, the busiest place first. Each query is in exactly one.
    pub destinations: Vec<Destination>,
    /// The queries that got NXDOMAIN for a name that a resolver made by adding a search domain.
    pub search_misses: Weight,
    /// The server blocks that no logged query enters.
    pub unused_blocks: Vec<LoggedBlock>,
    /// The rules of the other blocks that no logged query uses.
    pub unused_rules: Vec<UnusedRule>,
    /// The server blocks that do not log every query. Neither they nor their rules are ever called unused.
    pub unlogged_blocks: Vec<LoggedBlock>,
    /// How many queries have the same response code in the log and in the simulation.
    pub agreeing: u64,
    /// The queries whose codes differ, the busiest group first.
    pub disagreements: Vec<Disagreement>,
    /// The queries whose codes cannot be compared, by the reason.
    pub unchecked: Vec<Unchecked>,
    /// What was taken for granted, each with the flag that would settle it.
    pub assumptions: Vec<String>,
}

/// A directive at which some of the queries end.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Destination {
    /// The keys of the server block, unless none takes these queries.
    pub block: Option<String>,
    /// The plugin's name, or "server" if no plugin takes them.
    pub plugin: &'static str,
    /// What it does with them.
    pub ending: Ending,
    /// The upstreams that it may ask: `ADDRESS:PORT`, or a file or variable that was not supplied.
    pub upstreams: Vec<String>,
    /// The directive's place.
    #[serde(flatten)]
    pub location: Option<Location>,
    /// The queries.
    pub traffic: Weight,
}

/// How a plugin ends a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Ending {
    /// It gives records, or says that there are none.
    Answered,
    /// It asks another server.
    Forwarded,
    /// It gives an error such as SERVFAIL or REFUSED, or no reply.
    Failed,
    /// What it does depends on something that was not supplied.
    Unknown,
}

/// A server block.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LoggedBlock {
    /// Its keys.
    pub block: String,
    /// The place of its keys.
    #[serde(flatten)]
    pub location: Location,
}

/// A rule of `rewrite` or `acl` that matches no logged query, or a directive such as `hosts` that answers none.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct UnusedRule {
    /// The keys of its server block.
    pub block: String,
    /// The plugin that it belongs to.
    pub plugin: &'static str,
    /// Its words, on one line.
    pub text: String,
    /// Its place.
    #[serde(flatten)]
    pub location: Location,
}

/// Queries that end at one directive, and got another response code than it gives.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Disagreement {
    /// The code in the log. It is null where the log has a dash, which stands for no reply or for an error.
    pub logged: Option<Rcode>,
    /// The code that the configuration gives. It is null if no reply comes.
    pub simulated: Option<Rcode>,
    /// Why the configuration gives that code to the witness.
    pub cause: String,
    /// The line that decides it.
    #[serde(flatten)]
    pub location: Option<Location>,
    /// The busiest of the queries, as `query --batch` takes it.
    pub witness: Question,
    /// The simulated reply to the witness, with its trace.
    pub reply: Answer,
    /// The queries.
    pub traffic: Weight,
}

/// Queries whose response codes say nothing about the configuration.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Unchecked {
    /// Why they do not.
    pub reason: UncheckedReason,
    /// How many they are.
    pub queries: u64,
    /// For the reason `unsupplied`, what the busiest of them needs or assumes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub example: Option<String>,
}

/// Why a logged response code cannot be compared with the simulated one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum UncheckedReason {
    /// The code comes from an upstream that was not supplied.
    Upstream,
    /// The query is forwarded and the log has an error, so the upstream may have been failing.
    UpstreamFailure,
    /// The code depends on something else that was not supplied, such as the cluster's Services.
    Unsupplied,
    /// The log has the simulated code for this question too, and a cache may have kept an older reply.
    Cache,
    /// The line leaves out the code, or something that decides it, such as a TSIG signature.
    NotInLog,
}
