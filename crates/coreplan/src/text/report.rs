//! Findings as a compiler shows them.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use coreplan_carriers::Place;
use coreplan_syntax::edit::{line_end, line_start};

use super::{BOLD, Color, count, printable, shell_word};
use crate::{Finding, Location, Question, Report, Safety, Severity};

const MOST_NAMES: usize = 3;
const MOST_LINES: usize = 6;

impl Report {
    /// `inputs` are the command-line words that name the files and settings, for the `query` commands that it suggests.
    pub fn to_text(&self, color: Color, inputs: &[String]) -> String {
        let findings = self.findings.iter().map(|finding| self.finding_text(finding, color, inputs) + "\n\n");
        findings.chain([color.paint(BOLD, self.summary()), "\n".into()]).collect()
    }

    fn finding_text(&self, finding: &Finding, color: Color, inputs: &[String]) -> String {
        let level = match finding.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let title = level.primary_title(printable(&finding.message)).id(finding.rule);
        let mut group = title.elements(self.snippets(finding));
        if self.configurations.len() > 1
            && !finding.configurations.is_empty()
            && finding.configurations != [finding.location.file.as_str()]
        {
            let names = format!("in {}", some_of(&finding.configurations));
            group = group.element(Level::NOTE.message(printable(&names).into_owned()));
        }
        group = group.elements(finding.notes.iter().map(|note| Level::NOTE.message(printable(note))));
        if let Some(witness) = &finding.witness {
            let select = finding.configurations.first().filter(|_| self.configurations.len() > 1);
            let command = query_command(witness, inputs, select);
            group = group.element(Level::HELP.with_name("try").message(printable(&command).into_owned()));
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
        if color == Color::On { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }

    /// One snippet for each file, the finding's own first.
    fn snippets<'a>(&self, finding: &'a Finding) -> Vec<Snippet<'a, annotate_snippets::Annotation<'a>>> {
        let labels = finding.labels.iter().map(|label| (&label.location, Some(label.message.as_str())));
        let mut marks: Vec<(&Location, Option<&str>)> = [(&finding.location, None)].into_iter().chain(labels).collect();
        let mut snippets = Vec::new();
        while let Some(&(first, _)) = marks.first() {
            let here: Vec<_> = marks.extract_if(.., |(it, _)| it.file == first.file).collect();
            let content = first.place.content();
            let ranges: Vec<Range<usize>> = here.iter().map(|(location, _)| shown(&location.place)).collect();
            let start = ranges.iter().map(|range| line_start(content, range.start)).min().unwrap_or_default();
            let end = ranges.iter().map(|range| line_end(content, range.end).max(range.end)).max().unwrap_or_default();
            let annotations = here.iter().zip(&ranges).map(|((location, label), range)| {
                let kind =
                    if **location == finding.location { AnnotationKind::Primary } else { AnnotationKind::Context };
                kind.span(range.start - start..range.end - start).label(label.map(printable))
            });
            let first_line = here.iter().map(|(location, _)| location.line).min().unwrap_or(1);
            let source = Snippet::source(self.masked(&first.place, start..end)).line_start(first_line);
            snippets.push(source.path(printable(&first.file)).annotations(annotations));
        }
        snippets
    }

    /// The bytes `range` of a file, as long as they were, without secrets or control characters.
    fn masked(&self, file: &Place, range: Range<usize>) -> String {
        let secrets: Vec<_> = self.secrets.iter().filter(|it| it.file() == file.file()).map(|it| &it.range).collect();
        let mask = |(at, character): (usize, char)| match character {
            '\n' | '\t' | '\r' => character.to_string(),
            _ if secrets.iter().any(|secret| secret.contains(&(range.start + at))) => "*".repeat(character.len_utf8()),
            _ if character.is_control() => "?".repeat(character.len_utf8()),
            _ => character.to_string(),
        };
        file.content()[range.clone()].char_indices().map(mask).collect()
    }

    fn summary(&self) -> String {
        let mut releases: Vec<&str> = self.configurations.iter().map(|it| it.coredns.as_str()).collect();
        releases.sort_by_key(|release| coreplan_coredns::Release::parse(release));
        releases.dedup();
        let how = match &self.configurations[..] {
            [only] if only.platforms.is_empty() => format!(", CoreDNS {} ({})", only.coredns, only.coredns_reason),
            [only] if only.platforms.len() > 1 => format!(" as each of {}", only.platforms.join(", ")),
            [only] => format!(" as {}, CoreDNS {} ({})", only.platforms[0], only.coredns, only.coredns_reason),
            _ => format!(", CoreDNS {}", releases.join(", ")),
        };
        let of = |severity| self.findings.iter().filter(|finding| finding.severity == severity).count();
        let mut counts = vec![count(of(Severity::Error), "error"), count(of(Severity::Warning), "warning")];
        counts.extend((of(Severity::Note) > 0).then(|| count(of(Severity::Note), "note")));
        format!("checked {}{how}: {}", count(self.configurations.len(), "configuration"), counts.join(", "))
    }
}

/// A long range is marked on its first line only.
fn shown(place: &Place) -> Range<usize> {
    let is_long = place.end().0 - place.start().0 >= MOST_LINES;
    let first_line = line_start(place.content(), place.range.start).max(place.range.start);
    first_line..if is_long { line_end(place.content(), first_line) } else { place.range.end.max(first_line) }
}

/// "a, b, c and 9 more".
pub(crate) fn some_of(names: &[String]) -> String {
    match names.split_at_checked(MOST_NAMES) {
        Some((first, rest)) if rest.len() > 1 => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

fn query_command(question: &Question, inputs: &[String], select: Option<&String>) -> String {
    let name = question.name.strip_suffix('.').filter(|name| !name.is_empty()).unwrap_or(&question.name);
    let mut words: Vec<String> = vec!["coreplan".into(), "query".into(), name.into()];
    words.extend((question.record_type != "A").then(|| question.record_type.clone()));
    words.extend(inputs.iter().cloned());
    let client = question.client.map(|client| client.to_string());
    for (flag, value) in [("--client", client.as_ref()), ("--to", question.server.as_ref()), ("--select", select)] {
        words.extend(value.into_iter().flat_map(|value| [flag.into(), value.clone()]));
    }
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}
