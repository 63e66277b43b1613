//! The queries that a server's `log` plugin wrote down.
//!
//! A [`LogReader`] takes any number of logs, and counts equal queries instead of keeping their lines. The resulting
//! [`Traffic`] weighs the changes of a comparison, or is replayed.
//!
//! ```
//! use coreplan::traffic::Traffic;
//!
//! let log = r#"[INFO] 10.244.1.5:40000 - 1 "A IN nas.lan. udp 25 false 512" NOERROR qr,aa,rd 48 0.0001s"#;
//! let traffic = Traffic::from_text("coredns.log", log, &[])?;
//! assert_eq!(traffic.totals().queries, 1);
//! # Ok::<(), coreplan::Error>(())
//! ```

mod entry;
mod format;
mod line;
mod logging;
mod reader;
mod weight;

use std::fmt;
use std::net::IpAddr;

use coreplan_coredns::dns::ResponseCode;
use coreplan_coredns::server::Query;
use coreplan_sources::Error;
use serde::Serialize;

use crate::project::Project;

pub(crate) use entry::{Asked, LoggedCode};
pub(crate) use logging::{Arrival, Logging, type_rewrites};
pub use reader::LogReader;
pub use weight::{NameCount, Weight};

/// The distinct queries of some logs, each with how often each client sent it.
#[derive(Clone)]
pub struct Traffic {
    /// The busiest comes first.
    questions: Vec<Logged>,
    totals: LogTotals,
}

/// How much some logs hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LogTotals {
    /// The number of lines that are queries.
    pub queries: u64,
    /// The number of addresses that they came from. It is 0 if the log's format leaves the address out.
    pub clients: usize,
    /// The number of lines that are neither queries nor blank, such as the banner and errors.
    pub other_lines: u64,
}

/// One question, and all the lines that ask it.
#[derive(Clone)]
struct Logged {
    asked: Asked,
    /// They are sorted by response code, and then by client.
    lines: Vec<Lines>,
}

impl Logged {
    fn count(&self) -> u64 {
        self.lines.iter().map(|lines| lines.count).sum()
    }
}

/// The lines of one question that have the same client and response code.
#[derive(Clone, Copy)]
pub(crate) struct Lines {
    pub client: Option<IpAddr>,
    pub code: LoggedCode,
    pub count: u64,
}

/// Lines of one question for which one simulated query can stand.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub asked: &'a Asked,
    /// There is at least one.
    pub lines: &'a [Lines],
    /// The lines of the same question from every client.
    all_lines: &'a [Lines],
}

impl Batch<'_> {
    /// The same lines, parted so that those of each part have one response code.
    pub fn by_code(self) -> impl Iterator<Item = Self> {
        let parts = self.lines.chunk_by(|a, b| a.code == b.code);
        parts.map(move |lines| Self { lines, ..self })
    }

    /// Each response code that any client got for this question.
    pub fn codes_of_question(&self) -> impl Iterator<Item = LoggedCode> {
        let mut rest = self.all_lines;
        std::iter::from_fn(move || {
            let code = rest.first()?.code;
            rest = &rest[rest.partition_point(|lines| lines.code == code)..];
            Some(code)
        })
    }

    /// The number of logged queries.
    pub fn count(&self) -> u64 {
        self.lines.iter().map(|lines| lines.count).sum()
    }

    /// The query, as the first of the clients sent it.
    pub fn query(&self) -> Query {
        let denial = LoggedCode::of(ResponseCode::NXDomain);
        Query {
            client: self.lines[0].client.unwrap_or(Query::DEFAULT_CLIENT),
            // Where the cluster was not supplied, this keeps a Service from being assumed that the log says is not there.
            from_search: self.codes_of_question().all(|code| code == denial),
            ..self.asked.query()
        }
    }
}

impl Traffic {
    /// Reads one log that is in memory. The arguments are those of [`LogReader::new`] and [`LogReader::read`].
    pub fn from_text(name: &str, text: &str, projects: &[&Project]) -> Result<Self, Error> {
        let mut reader = LogReader::new(projects);
        reader.read(name, text.as_bytes())?;
        Ok(reader.finish())
    }

    /// How much the logs hold.
    pub fn totals(&self) -> LogTotals {
        self.totals
    }

    /// All the lines, the busiest question first. They are parted by client only if one of `servers` minds who asks.
    pub(crate) fn batches(
        &self,
        servers: &[&Logging],
    ) -> impl Iterator<Item = Batch<'_>> + use<'_> {
        let minds_client = servers.iter().any(|server| server.minds_client());
        self.questions.iter().flat_map(move |logged| {
            let size = if minds_client { 1 } else { logged.lines.len() };
            logged.lines.chunks(size).map(|lines| Batch {
                asked: &logged.asked,
                lines,
                all_lines: &logged.lines,
            })
        })
    }

    /// The weight of all the queries.
    pub(crate) fn weight(&self) -> Weight {
        Weight::of(self.batches(&[]))
    }
}

impl fmt::Debug for Traffic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_tuple("Traffic").field(&self.totals).finish()
    }
}
