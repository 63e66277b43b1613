//! Findings in the formats that code hosts read.

use coreplan_analysis::Location;
use coreplan_lint::rules;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Finding, Report, Severity};
use crate::text::printable;

const SARIF_SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const NOT_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

impl Report {
    /// A SARIF 2.1.0 log with one run.
    pub fn to_sarif(&self) -> Value {
        let rules = rules::ALL.iter().map(|rule| {
            json!({
                "id": rule.name,
                "shortDescription": { "text": sarif_text(rule.summary) },
                "fullDescription": { "text": sarif_text(rule.explanation) },
                "help": { "text": sarif_text(rule.cure) },
                "defaultConfiguration": { "level": rule.severity },
            })
        });
        let results = self.findings.iter().zip(self.fingerprints()).map(|(finding, fingerprint)| {
            let labels = finding.labels.iter().filter(|label| !label.location.place.is_preset()).enumerate();
            let related = labels.map(|(id, label)| {
                let message = json!({ "text": sarif_text(&printable(&label.message)) });
                json!({ "id": id, "message": message, "physicalLocation": physical(&label.location) })
            });
            json!({
                "ruleId": finding.rule,
                "level": finding.severity,
                "message": { "text": sarif_text(&self.lines(finding).join("\n")) },
                "locations": [{ "physicalLocation": physical(&finding.location) }],
                "relatedLocations": related.collect::<Value>(),
                "partialFingerprints": { "coreplan/v1": fingerprint },
            })
        });
        let driver = json!({ "name": "coreplan", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>() });
        let mut log = json!({ "$schema": SARIF_SCHEMA, "version": "2.1.0" });
        log["runs"] = json!([{ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints" }]);
        log["runs"][0]["results"] = results.collect();
        log
    }

    /// A GitLab Code Quality report.
    pub fn to_gitlab(&self) -> Value {
        let issue = |(finding, fingerprint): (&Finding, String)| {
            json!({
                "description": printable(&finding.message),
                "check_name": finding.rule,
                "fingerprint": fingerprint,
                "severity": match finding.severity {
                    Severity::Error => "critical",
                    Severity::Warning => "major",
                    Severity::Note => "info",
                },
                "location": { "path": finding.location.file, "lines": { "begin": finding.location.line } },
            })
        };
        self.findings
            .iter()
            .zip(self.fingerprints())
            .map(issue)
            .collect()
    }

    /// One GitHub Actions annotation a line, and then the summary.
    pub fn to_github(&self) -> String {
        let annotation = |finding: &Finding| {
            let Location {
                file,
                line,
                column,
                end_line,
                end_column,
                ..
            } = &finding.location;
            let command = if finding.severity == Severity::Note {
                "notice"
            } else {
                finding.severity.name()
            };
            let file = printable(file)
                .replace('%', "%25")
                .replace(':', "%3A")
                .replace(',', "%2C");
            // GitHub takes columns only within one line.
            let columns = if line == end_line {
                format!(",col={column},endColumn={end_column}")
            } else {
                String::new()
            };
            let message = self
                .lines(finding)
                .join("\n")
                .replace('%', "%25")
                .replace('\n', "%0A");
            format!(
                "::{command} file={file},line={line},endLine={end_line}{columns},title={}::{message}\n",
                finding.rule
            )
        };
        self.findings
            .iter()
            .map(annotation)
            .chain([printable(&self.summary()).into(), "\n".into()])
            .collect()
    }

    /// All that a finding says, for a reader who does not see the source beside it.
    fn lines(&self, finding: &Finding) -> Vec<String> {
        let labels = finding
            .labels
            .iter()
            .map(|label| format!("{}: {}", label.location, label.message));
        let notes = self
            .whereabouts(finding)
            .into_iter()
            .chain(finding.notes.clone())
            .map(|note| format!("note: {note}"));
        let witness = finding.witness.iter().map(|witness| {
            format!(
                "shown by the query: {} {}",
                witness.name, witness.record_type
            )
        });
        let help = finding.help.as_ref().map(|help| format!("help: {help}"));
        let help = help.iter().flat_map(|help| help.lines()).map(String::from);
        let all = [finding.message.clone()]
            .into_iter()
            .chain(labels)
            .chain(notes)
            .chain(witness)
            .chain(help);
        all.map(|line| printable(&line).into()).collect()
    }
}

/// In a SARIF message, braces mark placeholders and `[text](target)` is a link.
fn sarif_text(text: &str) -> String {
    let text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text.replace('\\', r"\\")
            .replace('[', r"\[")
            .replace(']', r"\]")
    } else {
        text
    }
}

fn physical(location: &Location) -> Value {
    let encoded = |path| utf8_percent_encode(path, NOT_IN_PATHS).to_string();
    let uri = match location.file.split_once(":/") {
        Some((drive, path)) if drive.len() == 1 => {
            format!("file:///{}:/{}", encoded(drive), encoded(path))
        }
        _ if location.file.starts_with('/') => format!("file://{}", encoded(&location.file)),
        _ => encoded(&location.file),
    };
    json!({
        "artifactLocation": { "uri": uri },
        "region": {
            "startLine": location.line,
            "startColumn": location.column,
            "endLine": location.end_line,
            "endColumn": location.end_column,
        },
    })
}
