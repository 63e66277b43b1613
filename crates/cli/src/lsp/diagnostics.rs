//! The findings in a document, as the protocol's diagnostics.

use std::io;

use coreplan::check::{Finding, Severity};
use coreplan::{Error, Files, Location, Project};
use lsp_types::{
    self as lsp, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Range, Uri,
};
use serde_json::json;

use super::rpc;
use super::snapshot::Checked;
use super::view::View;

const SOURCE: &str = "coreplan";

/// A finding, and the place in the document at which it is shown.
pub struct Shown<'a> {
    pub finding: &'a Finding,
    pub location: &'a Location,
}

/// Replaces all that the editor shows for a document.
pub fn publish(uri: &Uri, version: Option<i32>, diagnostics: Vec<Diagnostic>) -> io::Result<()> {
    let params = lsp::PublishDiagnosticsParams {
        uri: uri.clone(),
        version,
        diagnostics,
    };
    rpc::notify("textDocument/publishDiagnostics", json!(params))
}

pub fn of(view: &View, checked: &Checked) -> Vec<Diagnostic> {
    match &checked.report {
        Ok(_) => findings(view, checked)
            .map(|shown| diagnostic(view, &shown))
            .chain(errors_out_of_sight(view, checked))
            .collect(),
        Err(_) if checked.is_alone && is_unrelated(view) => Vec::new(),
        Err(error) => vec![failure(view, error)],
    }
}

/// The findings in the document. An error or warning in another file is shown too, if it has a label here.
pub fn findings<'a>(view: &'a View, checked: &'a Checked) -> impl Iterator<Item = Shown<'a>> {
    let all = checked.report.iter().flat_map(|report| &report.findings);
    all.filter_map(|finding| {
        let mut places = vec![&finding.location];
        if finding.severity > Severity::Note {
            places.extend(finding.labels.iter().map(|label| &label.location));
        }
        let location = places
            .into_iter()
            .find(|place| place.file == view.document.path)?;
        Some(Shown { finding, location })
    })
}

/// The first error in a file that the editor does not have open, so that a broken configuration does not look clean.
fn errors_out_of_sight(view: &View, checked: &Checked) -> Option<Diagnostic> {
    let files = &view.opened.files;
    let is_open = |place: &Location| files.documents.contains_key(&files.real_path(&place.file));
    let all = checked.report.iter().flat_map(|report| &report.findings);
    let mut unseen = all.filter(|finding| {
        finding.severity == Severity::Error
            && !is_open(&finding.location)
            && !finding.labels.iter().any(|label| is_open(&label.location))
    });
    let first = unseen.next()?;
    let mut message = format!("{}: {}", first.location, first.message);
    if let more @ 1.. = unseen.count() {
        message += &format!("\nnote: files that are not open have {more} more");
    }
    let takes_related = view.client.takes_related_information;
    let place = takes_related.then(|| related(view, &first.location, &first.message));
    Some(Diagnostic {
        range: Range::default(),
        severity: Some(DiagnosticSeverity::Error),
        source: Some(SOURCE.into()),
        code: Some(first.rule.to_string().into()),
        message: message.into(),
        related_information: place.map(Vec::from_iter),
        ..Diagnostic::default()
    })
}

pub fn diagnostic(view: &View, shown: &Shown) -> Diagnostic {
    let finding = shown.finding;
    let labels = finding.labels.iter();
    let others = labels
        .map(|label| (&label.location, &label.message))
        .chain([(&finding.location, &finding.message)])
        .filter(|(location, _)| *location != shown.location);
    let mut message = finding.message.clone();
    let mut related_information = None;
    if view.client.takes_related_information {
        let related = others.filter_map(|(location, text)| related(view, location, text));
        related_information = Some(related.collect());
    } else {
        for (location, text) in others {
            message += &format!("\n{location}: {text}");
        }
    }
    for note in &finding.notes {
        message += &format!("\nnote: {note}");
    }
    if let Some(help) = &finding.help {
        message += &format!("\nhelp: {help}");
    }
    Diagnostic {
        range: view.document.lines.range(shown.location),
        severity: Some(match finding.severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            Severity::Note => DiagnosticSeverity::Information,
        }),
        source: Some(SOURCE.into()),
        code: Some(finding.rule.to_string().into()),
        message: message.into(),
        related_information,
        ..Diagnostic::default()
    }
}

fn related(view: &View, location: &Location, text: &str) -> Option<DiagnosticRelatedInformation> {
    let file = view.file(&location.file)?;
    Some(DiagnosticRelatedInformation {
        location: lsp::Location::new(file.uri, file.lines.range(location)),
        message: text.into(),
    })
}

/// Editors send every YAML file, and those that have nothing to do with CoreDNS get no diagnostic.
fn is_unrelated(view: &View) -> bool {
    let document = view.document;
    let mentions_corefile =
        document.path.contains("Corefile") || document.lines.text().contains("Corefile");
    view.project().map_or(!mentions_corefile, Project::is_empty)
}

/// An error that is about another file, or about none, stands at the start of the document.
fn failure(view: &View, error: &Error) -> Diagnostic {
    let (range, mut message) = match error.location() {
        Some(location) if location.file == view.document.path => (
            view.document.lines.range(&location),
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
