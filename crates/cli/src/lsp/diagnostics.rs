//! The findings in a document, as the protocol's diagnostics.

use coreplan::check::{Finding, Severity};
use coreplan::{Error, Location, Project};
use lsp_types::{self as lsp, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Range};

use super::workspace::View;

const SOURCE: &str = "coreplan";

/// A finding, and the place in the document at which it is shown.
pub struct Shown<'a> {
    pub finding: &'a Finding,
    pub location: &'a Location,
}

impl View<'_> {
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        match self.opened.report() {
            Ok(_) => self
                .findings()
                .map(|shown| self.diagnostic(&shown))
                .collect(),
            Err(_) if self.is_unrelated() => Vec::new(),
            Err(error) => vec![self.failure(error)],
        }
    }

    /// The findings in this document. An error or warning in another file is shown too, if it has a label here.
    pub fn findings(&self) -> impl Iterator<Item = Shown<'_>> {
        let all = self
            .opened
            .report()
            .iter()
            .flat_map(|report| &report.findings);
        all.filter_map(|finding| {
            let mut places = vec![&finding.location];
            if finding.severity > Severity::Note {
                places.extend(finding.labels.iter().map(|label| &label.location));
            }
            let location = places
                .into_iter()
                .find(|place| place.file == self.document.path)?;
            Some(Shown { finding, location })
        })
    }

    pub fn diagnostic(&self, shown: &Shown) -> Diagnostic {
        let finding = shown.finding;
        let mut message = finding.message.clone();
        for note in &finding.notes {
            message += &format!("\nnote: {note}");
        }
        if let Some(help) = &finding.help {
            message += &format!("\nhelp: {help}");
        }
        let labels = finding
            .labels
            .iter()
            .map(|label| (&label.location, &label.message));
        let related = labels
            .chain([(&finding.location, &finding.message)])
            .filter(|(location, _)| *location != shown.location)
            .filter_map(|(location, message)| self.related(location, message));
        Diagnostic {
            range: self.document.lines.range(shown.location),
            severity: Some(match finding.severity {
                Severity::Error => DiagnosticSeverity::Error,
                Severity::Warning => DiagnosticSeverity::Warning,
                Severity::Note => DiagnosticSeverity::Information,
            }),
            source: Some(SOURCE.into()),
            code: Some(finding.rule.to_string().into()),
            message: message.into(),
            related_information: Some(related.collect()),
            ..Diagnostic::default()
        }
    }

    fn related(&self, location: &Location, message: &str) -> Option<DiagnosticRelatedInformation> {
        self.in_file(&location.file, |uri, lines| DiagnosticRelatedInformation {
            location: lsp::Location::new(uri, lines.range(location)),
            message: message.into(),
        })
    }

    /// Editors send every YAML file, and those that have nothing to do with CoreDNS get no diagnostic.
    fn is_unrelated(&self) -> bool {
        let mentions_corefile = self.document.path.contains("Corefile")
            || self.document.lines.text().contains("Corefile");
        self.is_alone && self.project().map_or(!mentions_corefile, Project::is_empty)
    }

    /// An error that is about another file, or about none, stands at the start of the document.
    fn failure(&self, error: &Error) -> Diagnostic {
        let (range, mut message) = match error.location() {
            Some(location) if location.file == self.document.path => (
                self.document.lines.range(&location),
                error.cause().to_string(),
            ),
            _ => (Range::default(), error.message().to_string()),
        };
        if let Some(help) = error.help() {
            message += &format!("\nhelp: {help}");
        }
        Diagnostic {
            range,
            severity: Some(DiagnosticSeverity::Error),
            source: Some(SOURCE.into()),
            message: message.into(),
            ..Diagnostic::default()
        }
    }
}
