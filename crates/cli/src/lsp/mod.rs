//! The language server, which puts the protocol around the library's `check`, `hover`, `complete` and `format`.
//!
//! Of a message, it reads only the fields that it uses, so that an editor's slip in another field does no harm.

mod buffers;
mod diagnostics;
mod edits;
mod lines;
mod uri;
mod words;
mod workspace;

use coreplan::Error;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::{
    self as lsp, LspNotificationMethod, LspRequestMethod, PublishDiagnosticsParams, Uri,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::inputs::SettingsArgs;
use workspace::{View, Workspace};

/// The parameters of `initialize`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Initialize {
    workspace_folders: Option<Vec<Named>>,
    root_uri: Option<Uri>,
}

#[derive(Deserialize)]
struct Named {
    uri: Uri,
}

/// The parameters of any message about one document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AboutDocument {
    text_document: DocumentState,
    /// The server asks for whole texts, so the last change is the document.
    #[serde(default)]
    content_changes: Vec<lsp::TextDocumentContentChangeWholeDocument>,
}

#[derive(Deserialize)]
struct DocumentState {
    uri: Uri,
    version: Option<i32>,
    /// The editor sends this when it opens the document.
    text: Option<String>,
}

/// Returns whether the editor asked for a shutdown before it left.
pub fn serve(settings: SettingsArgs) -> Result<bool, Error> {
    let (connection, threads) = Connection::stdio();
    let (id, params) = connection.initialize_start().map_err(broken)?;
    let params: Initialize = serde_json::from_value(params).unwrap_or_default();
    let first_folder = params.workspace_folders.into_iter().flatten().next();
    let root = first_folder.map(|folder| folder.uri).or(params.root_uri);
    let has_root = root
        .and_then(|root| uri::to_path(&root))
        .is_some_and(|root| std::env::set_current_dir(root).is_ok());
    let result = lsp::InitializeResult {
        capabilities: capabilities(),
        server_info: Some(lsp::ServerInfo {
            name: "coreplan".into(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
        }),
    };
    connection
        .initialize_finish(id, json!(result))
        .map_err(broken)?;

    let mut server = Server {
        connection,
        workspace: Workspace::new(settings, has_root),
    };
    let was_shut_down = server.run()?;
    // The connection's threads end when it is dropped.
    drop(server);
    threads.join().map_err(broken)?;
    Ok(was_shut_down)
}

fn broken(error: impl std::fmt::Display) -> Error {
    Error::new(format!("the editor's connection failed: {error}"))
        .with_help("an editor starts this command itself")
}

fn capabilities() -> lsp::ServerCapabilities {
    let sync = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(lsp::TextDocumentSyncKind::Full),
        save: Some(true.into()),
        ..Default::default()
    };
    let actions = lsp::CodeActionOptions {
        code_action_kinds: Some(vec![lsp::CodeActionKind::QuickFix, edits::FIX_ALL]),
        ..Default::default()
    };
    let tokens = lsp::SemanticTokensOptions {
        legend: lsp::SemanticTokensLegend {
            token_types: words::TOKEN_TYPES.map(|(_, name)| name.into()).into(),
            token_modifiers: Vec::new(),
        },
        full: Some(true.into()),
        ..Default::default()
    };
    lsp::ServerCapabilities {
        position_encoding: Some(lsp::PositionEncodingKind::UTF16),
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        completion_provider: Some(lsp::CompletionOptions::default()),
        code_action_provider: Some(actions.into()),
        document_formatting_provider: Some(true.into()),
        semantic_tokens_provider: Some(tokens.into()),
        ..Default::default()
    }
}

struct Server {
    connection: Connection,
    workspace: Workspace,
}

impl Server {
    /// Handles messages until the editor leaves. Returns whether it asked for a shutdown.
    fn run(&mut self) -> Result<bool, Error> {
        let mut is_stale = false;
        while let Ok(message) = self.connection.receiver.recv() {
            match message {
                Message::Request(request) => {
                    if self.connection.handle_shutdown(&request).map_err(broken)? {
                        return Ok(true);
                    }
                    let response = self.respond(request);
                    self.send(response.into())?;
                }
                Message::Notification(Notification { method, params }) => {
                    let method = LspNotificationMethod::from(method.as_str());
                    if method == LspNotificationMethod::Exit {
                        break;
                    }
                    is_stale |= self.take_in(method, params)?;
                }
                Message::Response(_) => {}
            }
            // Diagnostics of a text are of no use while later keystrokes are waiting.
            if is_stale && self.connection.receiver.is_empty() {
                self.publish_all()?;
                is_stale = false;
            }
        }
        Ok(false)
    }

    /// Handles a notification, and returns whether any finding may have changed.
    fn take_in(&mut self, method: LspNotificationMethod, params: Value) -> Result<bool, Error> {
        use LspNotificationMethod::*;
        match (method, read::<AboutDocument>(params)) {
            (TextDocumentDidOpen | TextDocumentDidChange, Some(mut about)) => {
                let document = about.text_document;
                let changed = about.content_changes.pop().map(|change| change.text);
                let Some(text) = changed.or(document.text) else {
                    return Ok(false);
                };
                self.workspace
                    .set_text(document.uri, document.version, &text);
            }
            (TextDocumentDidClose, Some(about)) => {
                let uri = about.text_document.uri;
                self.workspace.close(&uri);
                self.publish(PublishDiagnosticsParams {
                    uri,
                    version: None,
                    diagnostics: Vec::new(),
                })?;
            }
            (TextDocumentDidSave | WorkspaceDidChangeWatchedFiles, _) => {
                self.workspace.forget_disk()
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn respond(&mut self, Request { id, method, params }: Request) -> Response {
        use LspRequestMethod::*;
        let answer: fn(&View, Value) -> Option<Value> = match method.as_str().into() {
            TextDocumentHover => |view, params| Some(json!(words::hover(view, read(params)?))),
            TextDocumentCompletion => {
                |view, params| Some(json!(words::completion(view, read(params)?)))
            }
            TextDocumentCodeAction => {
                |view, params| Some(json!(edits::code_actions(view, read(params)?)))
            }
            TextDocumentFormatting => |view, _| Some(json!(edits::formatting(view))),
            TextDocumentSemanticTokensFull => |view, _| Some(json!(words::semantic_tokens(view))),
            _ => {
                let message = format!("there is no method {method}");
                return Response::new_err(id, ErrorCode::MethodNotFound as i32, message);
            }
        };
        let Some(about) = read::<AboutDocument>(params.clone()) else {
            return Response::new_err(
                id,
                ErrorCode::InvalidParams as i32,
                "no document is named".into(),
            );
        };
        let view = self.workspace.view(&about.text_document.uri);
        Response::new_ok(id, view.and_then(|view| answer(&view, params)))
    }

    fn publish_all(&mut self) -> Result<(), Error> {
        for uri in self.workspace.uris() {
            if let Some(view) = self.workspace.view(&uri) {
                let version = view.document.version;
                let diagnostics = view.diagnostics();
                self.publish(PublishDiagnosticsParams {
                    uri,
                    version,
                    diagnostics,
                })?;
            }
        }
        Ok(())
    }

    fn publish(&self, params: PublishDiagnosticsParams) -> Result<(), Error> {
        let method = LspNotificationMethod::TextDocumentPublishDiagnostics;
        self.send(Notification::new(method.into(), params).into())
    }

    fn send(&self, message: Message) -> Result<(), Error> {
        self.connection.sender.send(message).map_err(broken)
    }
}

fn read<Params: DeserializeOwned>(params: Value) -> Option<Params> {
    serde_json::from_value(params).ok()
}
