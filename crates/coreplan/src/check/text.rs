//! Findings as a compiler shows them.

use std::collections::HashMap;

use annotate_snippets::{Level, Renderer};
use coreplan_analysis::{Location, Question};

use super::excerpt::excerpts;
use super::{Finding, Report, Safety, Severity, Starts};
use crate::text::{BOLD, Color, count, no_command, printable, shell_word};

const MAX_NAMES: usize = 3;
/// Further findings of one rule get a line each.
const MAX_IN_FULL: usize = 20;

impl Report {
    /// `inputs` are the command-line words that name the files and settings, for the `query` commands that it suggests.
    pub fn to_text(&self, color: Color, inputs: &[String]) -> String {
        let mut full = String::new();
        let mut brief = String::new();
        let mut counts = HashMap::new();
        for finding in &self.findings {
            let (
                Finding {
                    rule,
                    severity,
                    message,
                    ..
                },
                Location {
                    file, line, column, ..
                },
            ) = (finding, &finding.location);
            if *counts
                .entry((rule, severity))
                .and_modify(|count| *count += 1)
                .or_insert(1)
                <= MAX_IN_FULL
            {
                let text = self.finding_text(finding, color, inputs);
                // The renderer heads the excerpt of a cut line, which has no path of its own, with a bare `:::`.
                let lines = text.lines().filter(|line| line.trim() != ":::");
                full.extend(
                    lines
                        .chain([""])
                        .flat_map(|line| [no_command(line), "\n".into()]),
                );
            } else {
                brief.extend([
                    &printable(&format!(
                        "{file}:{line}:{column}: {}[{rule}]: {message}",
                        severity.name()
                    )),
                    "\n",
                ]);
            }
        }
        let gap = if brief.is_empty() { "" } else { "\n" };
        format!("{full}{brief}{gap}{}\n", color.paint(BOLD, self.summary()))
    }

    /// The configurations that have a finding, unless its file says as much.
    pub(crate) fn whereabouts(&self, finding: &Finding) -> Option<String> {
        let names = &finding.configurations;
        let is_plain = self.configurations.len() < 2
            || names.is_empty()
            || *names == [finding.location.file.as_str()];
        (!is_plain).then(|| format!("in {}", some_of(names)))
    }

    fn finding_text(&self, finding: &Finding, color: Color, inputs: &[String]) -> String {
        let level = match finding.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let title = level
            .primary_title(printable(&finding.message))
            .id(finding.rule.name());
        let mut group = title.elements(excerpts(finding, &self.secrets));
        group = group.elements(
            self.whereabouts(finding)
                .map(|note| Level::NOTE.message(printable(&note).into_owned())),
        );
        group = group.elements(
            finding
                .notes
                .iter()
                .map(|note| Level::NOTE.message(printable(note))),
        );
        if let Some(witness) = &finding.witness {
            let select = finding
                .configurations
                .first()
                .filter(|_| self.configurations.len() > 1);
            let command = query_command(witness, inputs, select);
            group = group.element(
                Level::HELP
                    .with_name("try")
                    .message(printable(&command).into_owned()),
            );
        }
        if let Some(help) = &finding.help {
            let flag = match finding.fix.as_ref().map(|fix| fix.safety) {
                Some(Safety::Safe) => " (fixable with --fix)",
                Some(Safety::Unsafe) => " (fixable with --fix --unsafe-fixes)",
                None => "",
            };
            let lines: Vec<_> = help.lines().map(printable).collect();
            group = group.element(Level::HELP.message(lines.join("\n") + flag));
        }
        if color == Color::On {
            Renderer::styled()
        } else {
            Renderer::plain()
        }
        .render(&[group])
    }

    pub(crate) fn summary(&self) -> String {
        let mut releases: Vec<&str> = self
            .configurations
            .iter()
            .map(|summary| summary.coredns.as_str())
            .collect();
        releases.sort_by_key(|release| coreplan_coredns::Release::parse(release));
        releases.dedup();
        let how = match &self.configurations[..] {
            [only] if only.platforms.is_empty() => {
                let range = only
                    .starts_on
                    .iter()
                    .map(|range| format!("; it starts on {} to {}", range.first, range.last));
                format!(
                    ", CoreDNS {} ({}{})",
                    only.coredns,
                    only.coredns_reason,
                    String::from_iter(range)
                )
            }
            [only] if only.platforms.len() > 1 => {
                format!(" as each of {}", only.platforms.join(", "))
            }
            [only] => format!(
                " as {}, CoreDNS {} ({})",
                only.platforms[0], only.coredns, only.coredns_reason
            ),
            all => match all
                .iter()
                .filter(|summary| summary.coredns_is_guess)
                .count()
            {
                0 => format!(", CoreDNS {}", releases.join(", ")),
                guesses => format!(", CoreDNS {} (a guess for {guesses})", releases.join(", ")),
            },
        };
        let of = |severity| {
            self.findings
                .iter()
                .filter(|finding| finding.severity == severity)
                .count()
        };
        let mut counts = vec![
            count(of(Severity::Error), "error"),
            count(of(Severity::Warning), "warning"),
        ];
        counts.extend((of(Severity::Note) > 0).then(|| count(of(Severity::Note), "note")));
        counts.extend(
            (self.in_base > 0).then(|| format!("besides {} that the base has too", self.in_base)),
        );
        let stopped = self
            .configurations
            .iter()
            .filter(|summary| summary.starts == Starts::No)
            .count();
        counts.extend(
            (stopped > 0 && of(Severity::Error) == 0)
                .then(|| format!("but {stopped} will not start")),
        );
        format!(
            "checked {}{how}: {}",
            count(self.configurations.len(), "configuration"),
            counts.join(", ")
        )
    }
}

/// "a, b, c and 9 more".
pub(crate) fn some_of(names: &[String]) -> String {
    match names.split_at_checked(MAX_NAMES) {
        Some((first, rest)) if rest.len() > 1 => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

fn query_command(question: &Question, inputs: &[String], select: Option<&String>) -> String {
    let name = question
        .name
        .strip_suffix('.')
        .filter(|name| !name.is_empty())
        .unwrap_or(&question.name);
    let mut words: Vec<String> = vec!["coreplan".into(), "query".into(), name.into()];
    words.extend((question.record_type != "A").then(|| question.record_type.clone()));
    words.extend(inputs.iter().cloned());
    let client = question.client.map(|client| client.to_string());
    for (flag, value) in [
        ("--client", client.as_ref()),
        ("--to", question.server.as_ref()),
        ("--select", select),
    ] {
        words.extend(
            value
                .into_iter()
                .flat_map(|value| [flag.into(), value.clone()]),
        );
    }
    words
        .iter()
        .map(|word| shell_word(word))
        .collect::<Vec<_>>()
        .join(" ")
}
