//! How much of the traffic something has.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::{Batch, LogTotals};
use crate::text::count;

const MAX_BUSIEST: usize = 10;

/// Some of the logged queries, in numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Weight {
    /// How many queries there are.
    pub queries: u64,
    /// How many addresses they came from. It is 0 if the log's format leaves the address out.
    pub clients: usize,
    /// The ten names that were asked most, the busiest first.
    pub busiest: Vec<NameCount>,
}

/// A name, and how often it was asked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NameCount {
    /// The name, with its final dot.
    pub name: String,
    /// How many of the queries are for it, of any type.
    pub queries: u64,
}

impl Weight {
    pub(crate) fn of<'a>(batches: impl IntoIterator<Item = Batch<'a>>) -> Self {
        let mut clients = HashSet::new();
        let mut names: HashMap<&str, u64> = HashMap::new();
        for batch in batches {
            clients.extend(batch.lines.iter().filter_map(|lines| lines.client));
            *names.entry(&batch.asked.name).or_default() += batch.count();
        }
        let queries = names.values().sum();
        let mut names = Vec::from_iter(names);
        names.sort_unstable_by_key(|&(name, queries)| (Reverse(queries), name));
        let busiest = names.into_iter().take(MAX_BUSIEST);
        Self {
            queries,
            clients: clients.len(),
            busiest: busiest
                .map(|(name, queries)| NameCount {
                    name: name.into(),
                    queries,
                })
                .collect(),
        }
    }

    /// A phrase such as "5 queries from 3 clients".
    pub(crate) fn amount(&self) -> String {
        amount(self.queries, self.clients)
    }

    /// The first `most` of the busiest names, as in "db.corp.test (4), git.corp.test (1)".
    pub(crate) fn busiest_text(&self, most: usize) -> String {
        let entry = |busy: &NameCount| match busy.name.as_str() {
            "." => format!(". ({})", busy.queries),
            name => format!(
                "{} ({})",
                name.strip_suffix('.').unwrap_or(name),
                busy.queries
            ),
        };
        Vec::from_iter(self.busiest.iter().take(most).map(entry)).join(", ")
    }
}

impl LogTotals {
    /// A phrase such as "7 queries from 4 clients, among 2 other lines".
    pub(crate) fn text(&self) -> String {
        let amount = amount(self.queries, self.clients);
        match self.other_lines {
            0 => amount,
            1 => format!("{amount}, beside 1 other line"),
            others => format!("{amount}, beside {others} other lines"),
        }
    }

    /// The share that `queries` are of all, as in "71%". Only none is 0%, and only all is 100%.
    pub(crate) fn share(&self, queries: u64) -> String {
        let percent = 100.0 * queries as f64 / self.queries.max(1) as f64;
        if queries > 0 && percent < 1.0 {
            "<1%".into()
        } else if queries < self.queries && percent > 99.0 {
            ">99%".into()
        } else {
            format!("{percent:.0}%")
        }
    }
}

fn amount(queries: u64, clients: usize) -> String {
    let noun = if queries == 1 { "query" } else { "queries" };
    if clients == 0 {
        return format!("{queries} {noun}");
    }
    format!("{queries} {noun} from {}", count(clients, "client"))
}
