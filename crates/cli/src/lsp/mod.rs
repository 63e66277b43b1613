//! The language server: the protocol around the library's `check`, `hover`, `complete` and `format`.

mod answers;
mod buffers;
mod lines;
mod uri;
mod workspace;

use coreplan::Error;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::inputs::SettingsArgs;
use workspace::Workspace;

/// Returns whether the editor asked for a shutdown before it left.
pub fn serve(settings: SettingsArgs) -> Result<bool, Error> {
    let (connection, threads) = Connection::stdio();
    let (id, hello) = connection.initialize_start().map_err(broken)?;
    let root = hello["workspaceFolders"][0]["uri"]
        .as_str()
        .or(hello["rootUri"].as_str())
        .and_then(uri::to_path);
    let has_root = root.is_some_and(|root| std::env::set_current_dir(root).is_ok());
    let about = json!({ "name": "coreplan", "version": env!("CARGO_PKG_VERSION") });
    connection
        .initialize_finish(
            id,
            json!({ "capabilities": capabilities(), "serverInfo": about }),
        )
        .map_err(broken)?;
    let was_shut_down = converse(&connection, Workspace::new(settings, has_root))?;
    drop(connection);
    threads.join().map_err(broken)?;
    Ok(was_shut_down)
}

fn broken(error: impl std::fmt::Display) -> Error {
    Error::new(format!("the editor's connection failed: {error}"))
        .with_help("an editor starts this command itself")
}

fn capabilities() -> Value {
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "hoverProvider": true,
        "completionProvider": {},
        "codeActionProvider": { "codeActionKinds": ["quickfix", answers::FIX_ALL] },
        "documentFormattingProvider": true,
        "semanticTokensProvider": {
            "legend": { "tokenTypes": answers::TOKEN_TYPES.map(|(_, name)| name), "tokenModifiers": [] },
            "full": true,
        },
    })
}

fn converse(connection: &Connection, mut workspace: Workspace) -> Result<bool, Error> {
    let send = |message: Message| connection.sender.send(message).map_err(broken);
    let publish = |uri: &str, version: &Value, diagnostics: Vec<Value>| {
        let mut params = json!({ "uri": uri, "diagnostics": diagnostics });
        if !version.is_null() {
            params["version"] = version.clone();
        }
        send(Notification::new("textDocument/publishDiagnostics".into(), params).into())
    };
    let mut is_stale = false;
    for message in &connection.receiver {
        match message {
            Message::Request(request)
                if connection.handle_shutdown(&request).map_err(broken)? =>
            {
                return Ok(true);
            }
            Message::Request(request) => send(respond(&mut workspace, request).into())?,
            Message::Notification(Notification { method, .. }) if method == "exit" => break,
            Message::Notification(Notification { method, params }) => {
                is_stale |= workspace.notice(&method, &params);
                if let ("textDocument/didClose", Some(uri)) =
                    (&*method, params["textDocument"]["uri"].as_str())
                {
                    publish(uri, &Value::Null, Vec::new())?;
                }
            }
            Message::Response(_) => {}
        }
        // While keystrokes are waiting, nobody wants to hear of the text before them.
        if is_stale && connection.receiver.is_empty() {
            for uri in workspace.uris() {
                let Some(view) = workspace.view(&uri) else {
                    continue;
                };
                publish(&uri, &view.document.version, view.diagnostics())?;
            }
            is_stale = false;
        }
    }
    Ok(false)
}

fn respond(workspace: &mut Workspace, Request { id, method, params }: Request) -> Response {
    let answer = match &*method {
        "textDocument/hover" => answers::hover,
        "textDocument/completion" => answers::completion,
        "textDocument/codeAction" => answers::code_actions,
        "textDocument/formatting" => answers::formatting,
        "textDocument/semanticTokens/full" => answers::semantic_tokens,
        _ => {
            return Response::new_err(
                id,
                ErrorCode::MethodNotFound as i32,
                format!("there is no method {method}"),
            );
        }
    };
    let Some(uri) = params["textDocument"]["uri"].as_str() else {
        return Response::new_err(
            id,
            ErrorCode::InvalidParams as i32,
            "no document is named".into(),
        );
    };
    Response::new_ok(
        id,
        workspace.view(uri).and_then(|view| answer(&view, &params)),
    )
}
