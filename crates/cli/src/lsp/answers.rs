//! The library's results in the protocol's shapes.

use coreplan::assist::WordKind;
use coreplan::change::FileChange;
use coreplan::check::{Finding, Safety, Severity};
use coreplan::format::FormatOptions;
use coreplan::{Error, Location, Project};
use serde_json::{Map, Value, json};

use super::lines::{self, Lines};
use super::uri;
use super::workspace::View;

pub const FIX_ALL: &str = "source.fixAll.coreplan";
/// Each fix is written and read back before it is offered.
const MAX_FIXES: usize = 20;

pub const TOKEN_TYPES: [(WordKind, &str); 8] = [
    (WordKind::Comment, "comment"),
    (WordKind::Key, "namespace"),
    (WordKind::Plugin, "function"),
    (WordKind::Option, "property"),
    (WordKind::Keyword, "keyword"),
    (WordKind::Number, "number"),
    (WordKind::String, "string"),
    (WordKind::Variable, "variable"),
];

impl View<'_> {
    fn project(&self) -> Option<&Project> {
        self.opened.project.as_ref().ok()
    }

    /// Each finding that has a place in this document, with that place: its own or, unless it is a note, a label's.
    fn findings(&self) -> impl Iterator<Item = (&Finding, &Location)> {
        self.opened
            .report()
            .iter()
            .flat_map(|report| &report.findings)
            .filter_map(|finding| {
                let places = [&finding.location]
                    .into_iter()
                    .chain(finding.labels.iter().map(|label| &label.location));
                let own = if finding.severity > Severity::Note {
                    usize::MAX
                } else {
                    1
                };
                Some((
                    finding,
                    places
                        .take(own)
                        .find(|place| place.file == self.document.path)?,
                ))
            })
    }

    pub fn diagnostics(&self) -> Vec<Value> {
        match self.opened.report() {
            Ok(_) => self
                .findings()
                .map(|(finding, place)| self.diagnostic(finding, place))
                .collect(),
            Err(error) => Vec::from_iter(self.failure(error)),
        }
    }

    /// Editors send every YAML file, and those that have nothing to do with CoreDNS get no word.
    fn failure(&self, error: &Error) -> Option<Value> {
        let is_unrelated = self.is_alone
            && !(self.document.path.clone() + self.document.lines.text()).contains("Corefile");
        if is_unrelated && self.project().is_none()
            || self.is_alone && self.project().is_some_and(Project::is_empty)
        {
            return None;
        }
        let (at, message) = match error.location() {
            Some(location) if location.file == self.document.path => (
                self.document.lines.units(location.line, location.column),
                error.cause(),
            ),
            _ => ((0, 0), error.message()),
        };
        let message = error
            .help()
            .map_or(message.into(), |help| format!("{message}\nhelp: {help}"));
        Some(
            json!({ "range": lines::range(at, at), "severity": 1, "source": "coreplan", "message": message }),
        )
    }

    fn diagnostic(&self, finding: &Finding, place: &Location) -> Value {
        let notes = finding.notes.iter().map(|note| format!("\nnote: {note}"));
        let help = finding.help.iter().map(|help| format!("\nhelp: {help}"));
        let labels = finding
            .labels
            .iter()
            .map(|label| (&label.location, &label.message));
        let others = labels
            .chain([(&finding.location, &finding.message)])
            .filter(|(other, _)| *other != place);
        let related = others.filter_map(|(other, message)| {
            let location = self.in_file(
                &other.file,
                |uri, lines| json!({ "uri": uri, "range": lines.range(other) }),
            )?;
            Some(json!({ "location": location, "message": message }))
        });
        json!({
            "range": self.document.lines.range(place),
            "severity": match finding.severity {
                Severity::Error => 1,
                Severity::Warning => 2,
                Severity::Note => 3,
            },
            "source": "coreplan",
            "code": finding.rule,
            "message": finding.message.clone() + &notes.chain(help).collect::<String>(),
            "relatedInformation": related.collect::<Value>(),
        })
    }

    /// `None` for text that a platform supplies.
    fn in_file<T>(&self, file: &str, job: impl FnOnce(String, &Lines) -> T) -> Option<T> {
        if file == self.document.path {
            return Some(job(self.uri.into(), &self.document.lines));
        }
        let files = &self.opened.files;
        Some(job(
            uri::from_path(&files.real_path(file)),
            &Lines::new(&files.text(file).ok()?),
        ))
    }

    fn workspace_edit(&self, changes: &[FileChange]) -> Option<Value> {
        let edits = changes.iter().map(|change| {
            self.in_file(&change.file, |uri, lines| {
                (uri, json!([lines.edit(&change.after)]))
            })
        });
        Some(
            json!({ "changes": edits.collect::<Option<Map<_, _>>>().filter(|edits| !edits.is_empty())? }),
        )
    }
}

pub fn hover(view: &View, params: &Value) -> Option<Value> {
    let lines = &view.document.lines;
    let hover = view
        .project()?
        .hover(&view.document.path, lines.read(&params["position"])?)?;
    let text = format!(
        "```text\n{}\n```\n\n{}\n\n{}",
        hover.usage,
        hover.summary,
        hover.notes.join("\n\n")
    );
    Some(
        json!({ "contents": { "kind": "markdown", "value": text.trim_end() }, "range": lines.range(&hover.location) }),
    )
}

pub fn completion(view: &View, params: &Value) -> Option<Value> {
    let lines = &view.document.lines;
    let completions = view
        .project()?
        .complete(&view.document.path, lines.read(&params["position"])?)?;
    let items = completions.items.iter().map(|item| {
        json!({
            "label": item.word,
            "kind": match item.kind {
                WordKind::Plugin => 3,
                WordKind::Option => 10,
                _ => 14,
            },
            "detail": item.usage,
            "documentation": { "kind": "markdown", "value": item.summary },
            "tags": if item.deprecated { vec![1] } else { Vec::new() },
            "textEdit": { "range": lines.range(&completions.location), "newText": item.word },
        })
    });
    Some(items.collect())
}

/// The fixes of the findings on the lines asked about. The safe fixes of the whole file come only when asked for.
pub fn code_actions(view: &View, params: &Value) -> Option<Value> {
    let project = view.project()?;
    let lines = &view.document.lines;
    let only = params["context"]["only"].as_array();
    let is_asked = |kind: &str| {
        only.map(|only| {
            only.iter()
                .filter_map(Value::as_str)
                .any(|prefix| kind.starts_with(prefix))
        })
    };
    let first = lines.read(&params["range"]["start"])?.line;
    let last = lines.read(&params["range"]["end"])?.line;
    let near = view
        .findings()
        .filter(|(_, place)| place.line <= last && first <= place.end_line);
    let fixable = near.filter_map(|(finding, place)| Some((finding, place, finding.fix.as_ref()?)));
    let quick = fixable.take(if is_asked("quickfix") == Some(false) {
        0
    } else {
        MAX_FIXES
    });
    let quick = quick.filter_map(|(finding, place, fix)| {
        let is_safe = fix.safety == Safety::Safe;
        Some(json!({
            "title": format!("{}{}", fix.title, if is_safe { "" } else { " (may change answers)" }),
            "kind": "quickfix",
            "isPreferred": is_safe,
            "diagnostics": [view.diagnostic(finding, place)],
            "edit": view.workspace_edit(&project.apply(fix).ok()?)?,
        }))
    });
    let all = is_asked(FIX_ALL).filter(|is_asked| *is_asked).and_then(|_| {
        let mut changes = project.fix(Safety::Safe).ok()?.changes;
        changes.retain(|change| change.file == view.document.path);
        Some(json!({ "title": "apply every safe fix", "kind": FIX_ALL, "edit": view.workspace_edit(&changes)? }))
    });
    Some(quick.chain(all).collect())
}

pub fn formatting(view: &View, _: &Value) -> Option<Value> {
    let mut options = FormatOptions::default();
    options.file = Some(view.document.path.clone());
    let changes = view.project()?.format(&options).ok()?.changes;
    let own = changes
        .iter()
        .filter(|change| change.file == view.document.path);
    Some(
        own.map(|change| view.document.lines.edit(&change.after))
            .collect(),
    )
}

/// Five numbers a word, of which the first two count from the word before.
pub fn semantic_tokens(view: &View, _: &Value) -> Option<Value> {
    let lines = &view.document.lines;
    let mut data = Vec::new();
    let mut previous = (0, 0);
    for word in view.project()?.highlight(&view.document.path) {
        let start = lines.units(word.line, word.column);
        let end = lines.units(word.end_line, word.end_column);
        if let Some(kind) = TOKEN_TYPES
            .iter()
            .position(|(kind, _)| *kind == word.kind)
            .filter(|_| start.0 == end.0)
        {
            let from = if start.0 == previous.0 { previous.1 } else { 0 };
            data.extend([
                start.0 - previous.0,
                start.1 - from,
                end.1 - start.1,
                kind as u32,
                0,
            ]);
            previous = start;
        }
    }
    Some(json!({ "data": data }))
}
