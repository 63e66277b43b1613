//! What the editor says that it can do, and what the server offers in return.
//!
//! A capability that is missing, or is not of the expected type, counts as one that the editor lacks.

use coreplan::assist::WordKind;
use lsp_types::{self as lsp, CodeActionKind, MarkupKind};
use serde_json::Value;

use super::lines::Encoding;

pub const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.coreplan");
/// The command that carries a fix, for an editor that takes no edit in a code action.
pub const APPLY_COMMAND: &str = "coreplan.applyEdit";

/// The protocol's name for each kind of word that is coloured.
const TOKEN_TYPES: [(WordKind, &str); 8] = [
    (WordKind::Comment, "comment"),
    (WordKind::Key, "namespace"),
    (WordKind::Plugin, "function"),
    (WordKind::Option, "property"),
    (WordKind::Keyword, "keyword"),
    (WordKind::Number, "number"),
    (WordKind::String, "string"),
    (WordKind::Variable, "variable"),
];

/// The protocol's number for the tag of a deprecated completion.
const DEPRECATED_TAG: u64 = 1;

pub struct Client {
    pub encoding: Encoding,
    pub hover_format: MarkupKind,
    pub documentation_format: MarkupKind,
    pub deprecation: Deprecation,
    pub actions: Actions,
    pub takes_preferred_actions: bool,
    /// Whether an edit may name the version of the document that it was made for.
    pub takes_versioned_edits: bool,
    pub takes_related_information: bool,
    pub can_watch_files: bool,
    /// The kinds of word that it can colour. A token gives its kind as an index into this list.
    pub token_types: Vec<(WordKind, &'static str)>,
}

/// How a completion can be marked as deprecated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Deprecation {
    Tag,
    Flag,
    Unmarked,
}

/// How a fix can reach the editor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Actions {
    /// As a code action that holds the edit.
    Literals,
    /// As a command, on which the server asks the editor to apply the edit.
    Commands,
    None,
}

impl Client {
    pub fn new(capabilities: &Value) -> Self {
        let at = |pointer: &str| capabilities.pointer(pointer).unwrap_or(&Value::Null);
        let has = |pointer: &str| at(pointer) == true;
        let item = at("/textDocument/completion/completionItem");
        let tags = item["tagSupport"]["valueSet"].as_array();
        let deprecation = if tags.is_some_and(|tags| tags.contains(&DEPRECATED_TAG.into())) {
            Deprecation::Tag
        } else if item["deprecatedSupport"] == true {
            Deprecation::Flag
        } else {
            Deprecation::Unmarked
        };
        let actions = if at("/textDocument/codeAction/codeActionLiteralSupport").is_object() {
            Actions::Literals
        } else if has("/workspace/applyEdit") {
            Actions::Commands
        } else {
            Actions::None
        };
        let mut token_types = TOKEN_TYPES.to_vec();
        let known_types = at("/textDocument/semanticTokens/tokenTypes");
        if known_types.is_array() {
            token_types.retain(|(_, name)| names(known_types).any(|known| known == *name));
        }
        Self {
            encoding: preferred_encoding(at("/general/positionEncodings")),
            hover_format: preferred_format(at("/textDocument/hover/contentFormat")),
            documentation_format: preferred_format(&item["documentationFormat"]),
            deprecation,
            actions,
            takes_preferred_actions: has("/textDocument/codeAction/isPreferredSupport"),
            takes_versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            takes_related_information: has("/textDocument/publishDiagnostics/relatedInformation"),
            can_watch_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            token_types,
        }
    }

    /// What the server offers to this editor.
    pub fn server_capabilities(&self) -> lsp::ServerCapabilities {
        let sync = lsp::TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(lsp::TextDocumentSyncKind::Full),
            save: Some(true.into()),
            ..Default::default()
        };
        let token_types = self.token_types.iter().map(|(_, name)| name.to_string());
        let tokens = lsp::SemanticTokensOptions {
            legend: lsp::SemanticTokensLegend {
                token_types: token_types.collect(),
                token_modifiers: Vec::new(),
            },
            full: Some(true.into()),
            ..Default::default()
        };
        let mut offered = lsp::ServerCapabilities {
            position_encoding: Some(match self.encoding {
                Encoding::Utf8 => lsp::PositionEncodingKind::UTF8,
                Encoding::Utf16 => lsp::PositionEncodingKind::UTF16,
                Encoding::Utf32 => lsp::PositionEncodingKind::UTF32,
            }),
            text_document_sync: Some(sync.into()),
            hover_provider: Some(true.into()),
            completion_provider: Some(lsp::CompletionOptions::default()),
            document_formatting_provider: Some(true.into()),
            semantic_tokens_provider: Some(tokens.into()),
            ..Default::default()
        };
        match self.actions {
            Actions::Literals => {
                let options = lsp::CodeActionOptions {
                    code_action_kinds: Some(vec![CodeActionKind::QuickFix, FIX_ALL]),
                    ..Default::default()
                };
                offered.code_action_provider = Some(options.into());
            }
            Actions::Commands => {
                offered.code_action_provider = Some(true.into());
                offered.execute_command_provider = Some(lsp::ExecuteCommandOptions {
                    commands: vec![APPLY_COMMAND.into()],
                    ..Default::default()
                });
            }
            Actions::None => {}
        }
        offered
    }
}

/// The strings in a list, which an editor gives in the order of its preference.
fn names(list: &Value) -> impl Iterator<Item = &str> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(Value::as_str)
}

/// Every editor must take UTF-16.
fn preferred_encoding(list: &Value) -> Encoding {
    let known = names(list).find_map(|name| match name {
        "utf-8" => Some(Encoding::Utf8),
        "utf-16" => Some(Encoding::Utf16),
        "utf-32" => Some(Encoding::Utf32),
        _ => None,
    });
    known.unwrap_or(Encoding::Utf16)
}

fn preferred_format(list: &Value) -> MarkupKind {
    match names(list).find(|name| matches!(*name, "markdown" | "plaintext")) {
        Some("markdown") => MarkupKind::Markdown,
        _ => MarkupKind::PlainText,
    }
}
