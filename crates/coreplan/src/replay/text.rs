//! A replay, for a terminal.

use anstyle::Style;

use super::{Destination, Disagreement, Ending, Replay, Unchecked, UncheckedReason};
use crate::query::Rcode;
use crate::text::{BAD, BOLD, Color, DIM, align};

/// Each list is cut after this many entries. JSON has them all.
const MAX_SHOWN: usize = 30;
const MAX_BUSIEST: usize = 3;

/// A report that is being written.
struct Page {
    color: Color,
    lines: Vec<String>,
}

impl Page {
    /// Adds a title with the entries below it, unless there are none. An entry may have several lines.
    fn section(&mut self, style: Style, title: &str, entries: Vec<Vec<String>>) {
        if entries.is_empty() {
            return;
        }
        self.lines.push(self.color.paint(style, title));
        for line in entries.iter().take(MAX_SHOWN).flatten() {
            self.lines
                .push(self.color.paint(Style::new(), format_args!("  {line}")));
        }
        if entries.len() > MAX_SHOWN {
            let rest = entries.len() - MAX_SHOWN;
            self.lines
                .push(format!("  and {rest} more, which --format json lists"));
        }
        self.lines.push(String::new());
    }

    fn table<const N: usize>(&mut self, title: &str, rows: impl Iterator<Item = [String; N]>) {
        let lines = align(&Vec::from_iter(rows));
        self.section(
            BOLD,
            title,
            lines.into_iter().map(|line| vec![line]).collect(),
        );
    }
}

impl Replay {
    /// The report for a terminal.
    pub fn to_text(&self, color: Color) -> String {
        let mut page = Page {
            color,
            lines: Vec::new(),
        };
        let destinations = self.destinations.iter();
        page.table(
            "where the queries end",
            destinations.map(|destination| self.destination_row(destination)),
        );

        let misses = &self.search_misses;
        let share = self.log.share(misses.queries);
        let busiest = misses.busiest.iter().take(MAX_BUSIEST);
        page.table(
            &format!("search-path misses: {share}, {}", misses.amount()),
            busiest.map(|busy| [self.amount(busy.queries), busy.name.clone()]),
        );

        let blocks = self.unused_blocks.iter().map(|unused| {
            [
                unused.location.to_string(),
                format!("the server block {}", unused.block),
            ]
        });
        let rules = self
            .unused_rules
            .iter()
            .map(|rule| [rule.location.to_string(), rule.text.clone()]);
        page.table("used by no logged query", blocks.chain(rules));
        let unlogged = self.unlogged_blocks.iter();
        page.table(
            "server blocks that do not log every query",
            unlogged.map(|block| [block.location.to_string(), block.block.clone()]),
        );

        let unchecked = self.unchecked.iter();
        page.table(
            "response codes that cannot be compared",
            unchecked.map(|unchecked| [self.amount(unchecked.queries), unchecked.why()]),
        );
        let disagreements = self.disagreements.iter().map(Disagreement::lines);
        page.section(
            BAD,
            "response codes that differ from the log",
            disagreements.collect(),
        );

        page.lines
            .push(color.paint(DIM, format_args!("the log has {}", self.log.text())));
        page.lines.push(color.paint(BOLD, self.verdict()));
        page.lines.join("\n") + "\n"
    }

    /// The share and the number, each in a column of its own.
    fn amount(&self, queries: u64) -> String {
        let width = self.log.queries.to_string().len();
        format!("{:>4}  {queries:>width$}", self.log.share(queries))
    }

    fn destination_row(&self, destination: &Destination) -> [String; 5] {
        let upstreams = destination.upstreams.iter();
        let upstreams: Vec<&str> = upstreams
            .map(|to| to.strip_suffix(":53").unwrap_or(to))
            .collect();
        let plugin = destination.plugin;
        let what = match destination.ending {
            Ending::Answered => plugin.into(),
            Ending::Forwarded => format!("{plugin} to {}", upstreams.join(" or ")),
            Ending::Failed => format!("{plugin}, which fails them"),
            Ending::Unknown => format!("{plugin}, with an unknown result"),
        };
        [
            self.amount(destination.traffic.queries),
            destination.block.clone().unwrap_or("no block".into()),
            what,
            destination
                .location
                .iter()
                .map(ToString::to_string)
                .collect(),
            destination.traffic.busiest_text(1),
        ]
    }

    fn verdict(&self) -> String {
        let differing: u64 = self
            .disagreements
            .iter()
            .map(|group| group.traffic.queries)
            .sum();
        let unchecked: u64 = self.unchecked.iter().map(|group| group.queries).sum();
        format!(
            "replayed on {}, CoreDNS {}: of the response codes, {} agree, {differing} differ and {unchecked} cannot be compared",
            self.configuration, self.coredns, self.agreeing
        )
    }
}

impl Unchecked {
    fn why(&self) -> String {
        let why = match self.reason {
            UncheckedReason::Upstream => {
                "they come from an upstream that was not supplied (--upstream ADDR=FILE)"
            }
            UncheckedReason::UpstreamFailure => {
                "they are errors, which a failing upstream may have caused"
            }
            UncheckedReason::Unsupplied => "they depend on what was not supplied",
            UncheckedReason::Cache => {
                "a cache may have kept them, since the log has the simulated code too"
            }
            UncheckedReason::NotInLog => {
                "the log leaves out the code, or something that decides it"
            }
        };
        match &self.example {
            Some(example) => format!("{why}, as in: {example}"),
            None => why.into(),
        }
    }
}

impl Disagreement {
    fn lines(&self) -> Vec<String> {
        let text = |code: Option<Rcode>, otherwise: &str| {
            code.map_or(otherwise.into(), |code| code.to_string())
        };
        let witness = &self.witness;
        let mut query = format!("{} {}", witness.name, witness.record_type);
        if let Some(client) = witness.client {
            query += &format!(" from {client}");
        }
        if let Some(server) = &witness.server {
            query += &format!(" to {server}");
        }
        let place: String = self
            .location
            .iter()
            .map(|location| format!("{location}: "))
            .collect();
        vec![
            format!(
                "{} in the log, but {} here",
                text(self.logged, "no reply or an error"),
                text(self.simulated, "no reply")
            ),
            format!(
                "  log    {}: {}",
                self.traffic.amount(),
                self.traffic.busiest_text(MAX_BUSIEST)
            ),
            format!("  query  {query}"),
            format!("  cause  {place}{}", self.cause),
        ]
    }
}
