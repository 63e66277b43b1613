//! A comparison, by the configurations that share each change.

use std::collections::{BTreeMap, HashMap};

use anstyle::Style;
use coreplan_analysis::Location;
use coreplan_coredns::server::Query;

use super::{ChangeClass, Diff, Difference, Note, Witness};
use crate::query::{Answer, seconds_text};
use crate::text::{BAD, BOLD, Color, DIM, GOOD, WARN, count, listed, printable, some_of};

/// Of changes, of other edits and of gaps. JSON has them all.
const MAX_SHOWN: usize = 100;
const MAX_RECORDS: usize = 4;
const MAX_TYPES: usize = 4;
pub(super) const MAX_BUSIEST: usize = 3;

impl Diff {
    /// The report for a terminal.
    pub fn to_text(&self, color: Color) -> String {
        let mut lines = Vec::new();
        for (names, changes) in self.by_configurations(MAX_SHOWN) {
            lines.push(color.paint(BOLD, some_of(names, 2)));
            for change in changes.iter() {
                lines.extend(change.lines(color));
            }
            lines.push(String::new());
        }
        lines.extend(left_out(self.changes.len(), MAX_SHOWN));
        for (verb, names) in [("added", &self.added), ("removed", &self.removed)] {
            lines.extend(
                names
                    .iter()
                    .map(|name| color.paint(BOLD, format_args!("{verb} configuration {name}"))),
            );
        }
        for (title, notes) in [
            ("no change of answer found in", &self.settings),
            ("could hide a change", &self.gaps),
        ] {
            if !notes.is_empty() {
                lines.push(color.paint(BOLD, title));
                let shown = notes.iter().take(MAX_SHOWN).map(Note::line);
                lines.extend(shown.map(|line| color.paint(Style::new(), format_args!("  {line}"))));
                lines.extend(
                    left_out(notes.len(), MAX_SHOWN)
                        .into_iter()
                        .chain([String::new()]),
                );
            }
        }
        lines.extend(
            self.delivery_lines()
                .iter()
                .map(|line| color.paint(DIM, line)),
        );
        if !self.declared.is_empty() {
            lines.push(color.paint(DIM, format_args!("declared: {}", self.declared.join(", "))));
        }
        if let Some(totals) = &self.traffic {
            lines.push(color.paint(DIM, format_args!("the log has {}", totals.text())));
        }
        lines.push(color.paint(BOLD, format_args!("{}: {}", self.scope(), self.verdict())));
        lines.join("\n") + "\n"
    }

    /// The commit trailers that would declare each change of the class `mildest` or a graver one. It may be empty.
    pub fn trailers_to_text(&self, mildest: ChangeClass) -> String {
        let trailers = self.trailers(mildest);
        if trailers.is_empty() {
            return String::new();
        }
        let lines: String = trailers
            .iter()
            .map(|line| format!("{}\n", printable(line)))
            .collect();
        let caution = self.caution(mildest);
        format!(
            "\n{caution}If this is intended, end a commit message of the change with:\n\n{lines}"
        )
    }

    /// A sentence to go before the trailers, if one of them is the root zone.
    pub(super) fn caution(&self, mildest: ChangeClass) -> &'static str {
        if self.undeclared(mildest).contains(&".") {
            "Declaring `.` lets every change of a name pass, so keep other edits for another pull request.\n"
        } else {
            ""
        }
    }

    pub(super) fn trailers(&self, mildest: ChangeClass) -> Vec<String> {
        let values = self.undeclared(mildest).into_iter().take(MAX_SHOWN);
        values.map(|value| format!("DNS-Expect: {value}")).collect()
    }

    /// The first `most` changes, with those together that the same configurations have.
    pub(super) fn by_configurations(&self, most: usize) -> Vec<(&[String], Vec<&Difference>)> {
        let mut groups = Vec::<(&[String], Vec<_>)>::new();
        let mut positions = HashMap::new();
        for change in self.changes.iter().take(most) {
            let position = *positions
                .entry(&change.configurations)
                .or_insert(groups.len());
            if position == groups.len() {
                groups.push((&change.configurations, Vec::new()));
            }
            groups[position].1.push(change);
        }
        groups
    }

    /// "compared 2 configurations, CoreDNS 1.14.2 → 1.14.7"
    pub(super) fn scope(&self) -> String {
        let mut releases: Vec<_> = self
            .configurations
            .iter()
            .map(|compared| (&compared.coredns_before, &compared.coredns_after))
            .collect();
        releases.dedup();
        let releases = match releases[..] {
            [(before, after)] if before == after => format!(", CoreDNS {after}"),
            [(before, after)] => format!(", CoreDNS {before} → {after}"),
            _ => {
                let mut moves: BTreeMap<_, usize> = BTreeMap::new();
                let moved = self
                    .configurations
                    .iter()
                    .filter(|compared| compared.coredns_before != compared.coredns_after);
                for compared in moved {
                    *moves
                        .entry((&compared.coredns_before, &compared.coredns_after))
                        .or_default() += 1;
                }
                moves
                    .iter()
                    .map(|((before, after), count)| {
                        format!(", CoreDNS {before} → {after} in {count}")
                    })
                    .collect()
            }
        };
        let are_guesses = !self.configurations.is_empty()
            && self
                .configurations
                .iter()
                .all(|compared| compared.coredns_is_guess);
        let guess = if are_guesses { " (a guess)" } else { "" };
        format!(
            "compared {}{releases}{guess}",
            count(self.configurations.len(), "configuration")
        )
    }

    /// "1 lost, 2 rerouted (1 expected)"
    pub(super) fn verdict(&self) -> String {
        let of_class = |changes: &[Difference]| match changes
            .iter()
            .filter(|change| change.expected)
            .count()
        {
            0 => format!("{} {}", changes.len(), changes[0].class.name()),
            expected => format!(
                "{} {} ({expected} expected)",
                changes.len(),
                changes[0].class.name()
            ),
        };
        let mut parts: Vec<String> = self
            .changes
            .chunk_by(|a, b| a.class == b.class)
            .map(of_class)
            .collect();
        if parts.is_empty() && self.added.is_empty() && self.removed.is_empty() {
            parts.push(
                if self.complete {
                    "no answer changes"
                } else {
                    "no change of answer found"
                }
                .into(),
            );
        }
        for (verb, names) in [("added", &self.added), ("removed", &self.removed)] {
            parts.extend(
                (!names.is_empty())
                    .then(|| format!("{} {verb}", count(names.len(), "configuration"))),
            );
        }
        parts.join(", ")
            + if self.complete {
                ""
            } else {
                "; the search was not complete"
            }
    }
}

pub(super) fn left_out(total: usize, shown: usize) -> Option<String> {
    (total > shown).then(|| format!("and {} more, which --format json lists", total - shown))
}

pub(super) fn placed(location: &Option<Location>, text: &str) -> String {
    location
        .as_ref()
        .map_or_else(|| text.into(), |location| format!("{location}: {text}"))
}

impl Note {
    pub(super) fn line(&self) -> String {
        let others = match (&self.location, &self.configurations[..]) {
            (Some(_), [_]) => String::new(),
            (_, names) => format!(" ({})", some_of(names, 1)),
        };
        placed(&self.location, &self.text) + &others
    }
}

impl Difference {
    /// The names, with the types and the clients if the change is not for all: "nas.lan (AAAA) from 10.0.0.0/8".
    pub(super) fn subject(&self) -> String {
        let mut subject = listed(&self.names, 2, self.name_count);
        if !self.every_type {
            subject += &format!(" ({})", some_of(&self.types, MAX_TYPES));
        }
        if !self.clients.is_empty() {
            subject += &format!(" from {}", some_of(&self.clients, 2));
        }
        subject
    }

    /// The cause, the witness and its replies, each with a label.
    pub(super) fn evidence(&self) -> Vec<(&'static str, String)> {
        let mut rows = vec![("cause", placed(&self.cause.location, &self.cause.text))];
        rows.extend(self.cause.notes.iter().map(|note| ("", note.clone())));
        rows.extend(self.traffic_line().map(|line| ("log", line)));
        rows.extend(self.witness.iter().map(|witness| ("query", witness.line())));
        for (label, answer) in [("before", &self.before), ("after", &self.after)] {
            let lines = answer
                .iter()
                .flat_map(|answer| reply(answer, self.class))
                .enumerate();
            rows.extend(lines.map(|(at, line)| (if at == 0 { label } else { "" }, line)));
        }
        rows
    }

    /// A line such as "5 queries from 3 clients: db.corp.test (4), git.corp.test (1)".
    fn traffic_line(&self) -> Option<String> {
        let weight = self.traffic.as_ref()?;
        let mut line = weight.amount();
        if self.unlogged {
            line += ", but the old side does not log all such queries";
        }
        if weight.queries > 0 {
            line += &format!(": {}", weight.busiest_text(MAX_BUSIEST));
        }
        Some(line)
    }

    fn lines(&self, color: Color) -> Vec<String> {
        let style = match self.class {
            _ if self.expected => DIM,
            class if class <= ChangeClass::Lost => BAD,
            ChangeClass::Gained => GOOD,
            _ => WARN,
        };
        let title = format!(
            "{}  {}{}",
            self.subject(),
            self.summary,
            if self.expected { " (expected)" } else { "" }
        );
        let class = color.paint(style, format_args!("{:8}", self.class.name()));
        let row = |(label, text)| {
            format!(
                "    {}  {}",
                color.paint(DIM, format_args!("{label:6}")),
                printable(text)
            )
        };
        let evidence = self.evidence();
        let rows = evidence
            .iter()
            .map(|(label, text)| row((*label, text.as_str())));
        [format!(
            "  {class}  {}",
            color.paint(BOLD, title.trim_start())
        )]
        .into_iter()
        .chain(rows)
        .collect()
    }
}

impl Witness {
    fn line(&self) -> String {
        let client =
            (self.client != Query::DEFAULT_CLIENT).then(|| format!(" from {}", self.client));
        let server = self.is_aimed.then(|| format!(" to {}", self.server));
        let outages: String = self
            .outages
            .iter()
            .map(|outage| format!(" --outage {outage}"))
            .collect();
        format!(
            "{} {}{}{}{outages}",
            self.name,
            self.record_type,
            client.unwrap_or_default(),
            server.unwrap_or_default()
        )
    }
}

fn reply(answer: &Answer, class: ChangeClass) -> Vec<String> {
    let mut headline = answer.headline().1;
    if let Some(hop) = answer
        .forwarded
        .last()
        .filter(|_| answer.rcode.is_some() && class != ChangeClass::Resilience)
    {
        headline += &format!(", from {}", hop.to.join(" or "));
    }
    if answer.waited > 0.0 {
        headline += &format!(", after {}", seconds_text(answer.waited));
    }
    let shows_all = matches!(class, ChangeClass::Changed | ChangeClass::Ttl);
    let shows_unverified = shows_all || answer.rcode.is_some();
    let own = answer
        .telling_records()
        .filter(|record| shows_unverified || answer.answer.contains(record));
    let others = answer
        .authority
        .iter()
        .chain(&answer.additional)
        .filter(|_| shows_all);
    let records: Vec<String> = own.chain(others).map(ToString::to_string).collect();
    let more =
        (records.len() > MAX_RECORDS).then(|| format!("and {} more", records.len() - MAX_RECORDS));
    [headline]
        .into_iter()
        .chain(records.into_iter().take(MAX_RECORDS))
        .chain(more)
        .collect()
}
