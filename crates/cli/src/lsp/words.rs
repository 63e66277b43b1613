//! Answers to the requests about words: what one means, what may be typed, and how to colour them.

use coreplan::assist::{Completion, WordKind};
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionItemTag, Documentation, Hover, MarkupContent,
    MarkupKind, Position, Range, SemanticToken, SemanticTokens, TextEdit,
};

use super::client::{Client, Deprecation};
use super::view::View;

pub fn hover(view: &View, position: Position) -> Option<Hover> {
    let lines = &view.document.lines;
    let hover = view
        .project()?
        .hover(&view.document.path, lines.to_library(position))?;
    let kind = view.client.hover_format.clone();
    let usage = match kind {
        MarkupKind::Markdown => format!("```text\n{}\n```", hover.usage),
        _ => hover.usage,
    };
    let mut paragraphs = vec![usage, hover.summary.into()];
    paragraphs.extend(hover.notes);
    let value = paragraphs.join("\n\n");
    Some(Hover {
        contents: MarkupContent { kind, value }.into(),
        range: Some(lines.range(&hover.location)),
    })
}

pub fn completion(view: &View, position: Position) -> Option<Vec<CompletionItem>> {
    let lines = &view.document.lines;
    let completions = view
        .project()?
        .complete(&view.document.path, lines.to_library(position))?;
    let replaced = lines.range(&completions.location);
    let items = completions.items.into_iter();
    let items = items.map(|item| completion_item(view.client, item, replaced));
    Some(items.collect())
}

fn completion_item(client: &Client, completion: Completion, replaced: Range) -> CompletionItem {
    let summary = completion.summary.to_string();
    let documentation = match client.documentation_format.clone() {
        MarkupKind::PlainText => Documentation::String(summary),
        kind => Documentation::MarkupContent(MarkupContent {
            kind,
            value: summary,
        }),
    };
    let mut item = CompletionItem {
        label: completion.word.clone(),
        kind: Some(match completion.kind {
            WordKind::Plugin => CompletionItemKind::Function,
            WordKind::Option => CompletionItemKind::Property,
            _ => CompletionItemKind::Keyword,
        }),
        detail: Some(completion.usage),
        documentation: Some(documentation),
        text_edit: Some(TextEdit::new(replaced, completion.word).into()),
        ..CompletionItem::default()
    };
    if completion.deprecated {
        match client.deprecation {
            Deprecation::Tag => item.tags = Some(vec![CompletionItemTag::Deprecated]),
            // The protocol has replaced this field by the tag, which such an editor does not know.
            #[allow(deprecated)]
            Deprecation::Flag => item.deprecated = Some(true),
            Deprecation::Unmarked => {}
        }
    }
    item
}

/// The protocol gives each token's place relative to the token before it.
pub fn semantic_tokens(view: &View) -> Option<SemanticTokens> {
    let lines = &view.document.lines;
    let mut tokens = SemanticTokens::default();
    let mut previous = Position::new(0, 0);
    for word in view.project()?.highlight(&view.document.path) {
        let start = lines.to_protocol(word.line, word.column);
        let end = lines.to_protocol(word.end_line, word.end_column);
        let mut types = view.client.token_types.iter();
        let Some(token_type) = types.position(|(kind, _)| *kind == word.kind) else {
            continue;
        };
        // Not every editor takes a token that spans lines.
        if start.line != end.line {
            continue;
        }
        let origin = if start.line == previous.line {
            previous.character
        } else {
            0
        };
        tokens.data.push(SemanticToken {
            delta_line: start.line - previous.line,
            delta_start: start.character - origin,
            length: end.character - start.character,
            token_type: token_type as u32,
            token_modifiers_bitset: 0,
        });
        previous = start;
    }
    Some(tokens)
}
