//! Answers to the requests that change text: fixes and formatting.

use coreplan::change::FileChange;
use coreplan::check::Safety;
use coreplan::format::FormatOptions;
use lsp_types::{
    self as lsp, CodeAction, CodeActionKind, DocumentChange, Range, TextEdit, WorkspaceEdit,
};
use serde_json::{Value, json};

use super::client::{APPLY_COMMAND, Actions, FIX_ALL};
use super::diagnostics::{self, Shown};
use super::snapshot::Checked;
use super::view::View;

/// Each fix is applied and verified before it is offered, which takes time.
const MAX_FIXES: usize = 20;

/// The fixes of the findings on the lines of `range`. The safe fixes of the whole file come only if `only` asks for them.
pub fn code_actions(
    view: &View,
    checked: &Checked,
    range: Range,
    only: Option<&[String]>,
) -> Value {
    let actions = || find_actions(view, checked, range, only);
    match view.client.actions {
        Actions::Literals => json!(actions()),
        Actions::Commands => actions().into_iter().map(command).collect(),
        Actions::None => json!([]),
    }
}

fn find_actions(
    view: &View,
    checked: &Checked,
    range: Range,
    only: Option<&[String]>,
) -> Vec<CodeAction> {
    let mut actions = Vec::new();
    if only.is_none_or(|asked| includes(asked, &CodeActionKind::QuickFix)) {
        let first = view.document.lines.to_library(range.start).line;
        let last = view.document.lines.to_library(range.end).line;
        let fixable = diagnostics::findings(view, checked)
            .filter(|shown| shown.location.line <= last && first <= shown.location.end_line)
            .filter(|shown| shown.finding.fix.is_some())
            .take(MAX_FIXES);
        actions.extend(fixable.filter_map(|shown| quick_fix(view, &shown)));
    }
    if only.is_some_and(|asked| includes(asked, &FIX_ALL)) {
        actions.extend(fix_all(view));
    }
    actions
}

/// Kinds are nested at their dots, so `source` includes `source.fixAll`, and the empty kind includes all.
fn includes(asked: &[String], kind: &CodeActionKind) -> bool {
    asked.iter().any(|outer| {
        let rest = kind.as_str().strip_prefix(outer);
        outer.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    })
}

fn command(action: CodeAction) -> Value {
    json!({ "title": action.title, "command": APPLY_COMMAND, "arguments": [action.edit] })
}

fn quick_fix(view: &View, shown: &Shown) -> Option<CodeAction> {
    let fix = shown.finding.fix.as_ref()?;
    let changes = view.project()?.apply(fix).ok()?;
    let is_safe = fix.safety == Safety::Safe;
    let caveat = if is_safe { "" } else { " (may change answers)" };
    let mut action = CodeAction {
        title: format!("{}{caveat}", fix.title),
        kind: Some(CodeActionKind::QuickFix),
        diagnostics: Some(vec![diagnostics::diagnostic(view, shown)]),
        edit: Some(workspace_edit(view, &changes)?),
        ..CodeAction::default()
    };
    if view.client.takes_preferred_actions {
        action.is_preferred = Some(is_safe);
    }
    Some(action)
}

fn fix_all(view: &View) -> Option<CodeAction> {
    let mut changes = view.project()?.fix(Safety::Safe).ok()?.changes;
    changes.retain(|change| change.file == view.document.path);
    Some(CodeAction {
        title: "apply every safe fix".into(),
        kind: Some(FIX_ALL),
        edit: Some(workspace_edit(view, &changes)?),
        ..CodeAction::default()
    })
}

/// `None` if nothing changes, or if a changed text is in no file that the editor could open.
fn workspace_edit(view: &View, changes: &[FileChange]) -> Option<WorkspaceEdit> {
    if changes.is_empty() {
        return None;
    }
    let mut whole = WorkspaceEdit::default();
    for change in changes {
        let file = view.file(&change.file)?;
        // A file that is not open may have changed on disk since it was checked.
        if **file.lines.text() != change.before {
            return None;
        }
        let edit = file.lines.edit(&change.after);
        if view.client.takes_versioned_edits {
            let edit = lsp::TextDocumentEdit {
                text_document: lsp::OptionalVersionedTextDocumentIdentifier {
                    version: file.version,
                    text_document_identifier: lsp::TextDocumentIdentifier { uri: file.uri },
                },
                edits: vec![edit.into()],
            };
            let edits = whole.document_changes.get_or_insert_default();
            edits.push(DocumentChange::TextDocumentEdit(edit));
        } else {
            let edits = whole.changes.get_or_insert_default();
            edits.insert(file.uri, vec![edit]);
        }
    }
    Some(whole)
}

/// A Corefile has one format, so the editor's options play no part.
pub fn formatting(view: &View) -> Option<Vec<TextEdit>> {
    let mut options = FormatOptions::default();
    options.file = Some(view.document.path.clone());
    let changes = view.project()?.format(&options).ok()?.changes;
    let own = changes
        .iter()
        .filter(|change| change.file == view.document.path);
    let edits = own.map(|change| view.document.lines.edit(&change.after));
    Some(edits.collect())
}
