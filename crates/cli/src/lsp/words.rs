//! Answers to the requests about words: what one means, what may be typed, and how to colour them.

use coreplan::assist::WordKind;
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionItemTag, Hover, MarkupContent, MarkupKind,
    Position, SemanticToken, SemanticTokens, TextDocumentPositionParams, TextEdit,
};

use super::workspace::View;

/// The protocol's name for each kind of word that is coloured. A token gives its kind as an index into this list.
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

pub fn hover(view: &View, params: TextDocumentPositionParams) -> Option<Hover> {
    let lines = &view.document.lines;
    let hover = view
        .project()?
        .hover(&view.document.path, lines.to_library(params.position))?;
    let text = format!(
        "```text\n{}\n```\n\n{}\n\n{}",
        hover.usage,
        hover.summary,
        hover.notes.join("\n\n")
    );
    Some(Hover {
        contents: markdown(text.trim_end()).into(),
        range: Some(lines.range(&hover.location)),
    })
}

pub fn completion(view: &View, params: TextDocumentPositionParams) -> Option<Vec<CompletionItem>> {
    let lines = &view.document.lines;
    let completions = view
        .project()?
        .complete(&view.document.path, lines.to_library(params.position))?;
    let replaced = lines.range(&completions.location);
    let items = completions.items.into_iter().map(|item| CompletionItem {
        label: item.word.clone(),
        kind: Some(match item.kind {
            WordKind::Plugin => CompletionItemKind::Function,
            WordKind::Option => CompletionItemKind::Property,
            _ => CompletionItemKind::Keyword,
        }),
        detail: Some(item.usage),
        documentation: Some(markdown(item.summary).into()),
        tags: Some(if item.deprecated {
            vec![CompletionItemTag::Deprecated]
        } else {
            Vec::new()
        }),
        text_edit: Some(TextEdit::new(replaced, item.word).into()),
        ..CompletionItem::default()
    });
    Some(items.collect())
}

/// The protocol gives each token's place relative to the token before it.
pub fn semantic_tokens(view: &View) -> Option<SemanticTokens> {
    let lines = &view.document.lines;
    let mut tokens = SemanticTokens::default();
    let mut previous = Position::new(0, 0);
    for word in view.project()?.highlight(&view.document.path) {
        let start = lines.to_protocol(word.line, word.column);
        let end = lines.to_protocol(word.end_line, word.end_column);
        let Some(token_type) = TOKEN_TYPES.iter().position(|(kind, _)| *kind == word.kind) else {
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

fn markdown(text: &str) -> MarkupContent {
    MarkupContent {
        kind: MarkupKind::Markdown,
        value: text.into(),
    }
}
