//! Answers to the requests that change text: fixes and formatting.

use std::collections::HashMap;

use coreplan::change::FileChange;
use coreplan::check::Safety;
use coreplan::format::FormatOptions;
use lsp_types::{CodeAction, CodeActionKind, CodeActionParams, TextEdit, WorkspaceEdit};

use super::diagnostics::Shown;
use super::workspace::View;

pub const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.coreplan");
/// Each fix is applied and verified before it is offered, which takes time.
const MAX_FIXES: usize = 20;

/// The fixes of the findings on the lines asked about. The safe fixes of the whole file come only when asked for.
pub fn code_actions(view: &View, params: CodeActionParams) -> Option<Vec<CodeAction>> {
    let only = params.context.only.as_deref();
    let includes = |asked: &[CodeActionKind], kind: CodeActionKind| {
        asked
            .iter()
            .any(|prefix| kind.as_str().starts_with(prefix.as_str()))
    };
    let mut actions = Vec::new();
    if only.is_none_or(|asked| includes(asked, CodeActionKind::QuickFix)) {
        let first = view.document.lines.to_library(params.range.start).line;
        let last = view.document.lines.to_library(params.range.end).line;
        let fixable = view
            .findings()
            .filter(|shown| shown.location.line <= last && first <= shown.location.end_line)
            .filter(|shown| shown.finding.fix.is_some());
        actions.extend(
            fixable
                .take(MAX_FIXES)
                .filter_map(|shown| quick_fix(view, &shown)),
        );
    }
    if only.is_some_and(|asked| includes(asked, FIX_ALL)) {
        actions.extend(fix_all(view));
    }
    Some(actions)
}

fn quick_fix(view: &View, shown: &Shown) -> Option<CodeAction> {
    let fix = shown.finding.fix.as_ref()?;
    let changes = view.project()?.apply(fix).ok()?;
    let is_safe = fix.safety == Safety::Safe;
    let caveat = if is_safe { "" } else { " (may change answers)" };
    Some(CodeAction {
        title: format!("{}{caveat}", fix.title),
        kind: Some(CodeActionKind::QuickFix),
        is_preferred: Some(is_safe),
        diagnostics: Some(vec![view.diagnostic(shown)]),
        edit: Some(workspace_edit(view, &changes)?),
        ..CodeAction::default()
    })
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
    let mut edits = HashMap::new();
    for change in changes {
        view.in_file(&change.file, |uri, lines| {
            edits.insert(uri, vec![lines.edit(&change.after)]);
        })?;
    }
    Some(WorkspaceEdit {
        changes: Some(edits),
        ..WorkspaceEdit::default()
    })
}

/// A Corefile has one format, so the editor's options play no part.
pub fn formatting(view: &View) -> Option<Vec<TextEdit>> {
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
