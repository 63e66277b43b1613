//! The language server, which puts the protocol around the library's `check`, `hover`, `complete` and `format`.
//!
//! One thread reads the editor's messages, and [`server`] handles them. It keeps the documents in a [`workspace`], which
//! knows what each change outdates, and the [`scheduler`] works that out again on other threads.
//!
//! Of a message, only the fields that are used are read, so that an editor's slip in another field does no harm.

mod buffers;
mod client;
mod diagnostics;
mod document;
mod edits;
mod lines;
mod questions;
mod reads;
mod rpc;
mod scheduler;
mod server;
mod snapshot;
mod uri;
mod view;
mod words;
mod workspace;

use std::io;
use std::sync::mpsc::{self, Receiver, Sender};

use coreplan::Error;
use serde_json::{Value, json};

use crate::inputs::SettingsArgs;
use client::Client;
use questions::field;
use rpc::{Code, Failure, Message, Request};
use scheduler::Event;
use server::Server;
use workspace::Workspace;

/// Returns whether the editor asked for a shutdown before it left.
pub fn serve(settings: SettingsArgs) -> Result<bool, Error> {
    converse(settings).map_err(|error| {
        Error::new(format!("the editor's connection failed: {error}"))
            .with_help("an editor starts this command itself")
    })
}

fn converse(settings: SettingsArgs) -> io::Result<bool> {
    let (sender, events) = mpsc::channel();
    let input_sender = sender.clone();
    std::thread::Builder::new().spawn(move || read_input(&input_sender))?;

    let Some(Request { id, params, .. }) = await_initialize(&events)? else {
        return Ok(false);
    };
    let has_root = root(&params).is_some_and(|root| std::env::set_current_dir(root).is_ok());
    let client = Client::new(&params["capabilities"]);
    let result = json!({
        "capabilities": client.server_capabilities(),
        "serverInfo": { "name": "coreplan", "version": env!("CARGO_PKG_VERSION") },
    });
    rpc::respond(&id, Ok(result))?;
    Server::new(client, Workspace::new(settings, has_root), sender).run(&events)
}

/// Input that can no longer be read has ended as far as the server goes.
fn read_input(events: &Sender<Event>) {
    let mut input = io::stdin().lock();
    while let Ok(Some(message)) = rpc::read(&mut input) {
        if events.send(Event::Message(message)).is_err() {
            return;
        }
    }
    // This fails only if the server is already on its way out.
    let _ = events.send(Event::EndOfInput);
}

/// The `initialize` request, or `None` if the editor sends `exit` first.
fn await_initialize(events: &Receiver<Event>) -> io::Result<Option<Request>> {
    while let Ok(Event::Message(message)) = events.recv() {
        match message {
            Message::Request(request) if request.method == "initialize" => {
                return Ok(Some(request));
            }
            Message::Request(request) => {
                let failure = Failure::new(Code::ServerNotInitialized, "send `initialize` first");
                rpc::respond(&request.id, Err(failure))?;
            }
            Message::Malformed { id, failure } => rpc::respond(&id, Err(failure))?,
            Message::Notification { method, .. } if method == "exit" => return Ok(None),
            Message::Notification { .. } | Message::Response => {}
        }
    }
    Err(io::Error::other("the input ended before `initialize`"))
}

/// The editor's project folder. Each version of the protocol has named it in another field.
fn root(params: &Value) -> Option<String> {
    let uri = field(params, "/workspaceFolders/0/uri").or_else(|_| field(params, "/rootUri"));
    match uri {
        Ok(uri) => uri::to_path(&uri),
        Err(_) => field(params, "/rootPath").ok(),
    }
}
