//! Handles the editor's messages after `initialize`. It does nothing slow itself, so it is always ready for the next.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use coreplan::Files;
use lsp_types::{Range, Uri};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{APPLY_COMMAND, Client};
use super::document::Document;
use super::lines::Lines;
use super::questions::{Asked, Question, document_uri, field};
use super::reads::Change;
use super::rpc::{self, Code, Failure, Message, Request};
use super::scheduler::{Event, Scheduler};
use super::workspace::Workspace;
use super::{diagnostics, uri};
use crate::disk::Disk;

/// How often the server looks for changes on disk that the editor has not reported.
const LOOK_AT_DISK: Duration = Duration::from_secs(1);
/// The protocol's number for a watched file whose content changed, as opposed to one that was created or deleted.
const FILE_CHANGED: u32 = 2;

#[derive(Deserialize)]
struct ContentChange {
    /// The server asks for whole texts, but takes a part too.
    range: Option<Range>,
    text: String,
}

#[derive(Deserialize)]
struct FileEvent {
    uri: Uri,
    r#type: u32,
}

pub struct Server {
    client: Arc<Client>,
    workspace: Workspace,
    scheduler: Scheduler,
    requests_sent: u32,
    /// The id of the `shutdown` request, until all earlier work is done and it is answered.
    shutdown_id: Option<Value>,
    is_shut_down: bool,
    /// Whether the editor has sent `exit`, or has closed the input.
    has_left: bool,
}

impl Server {
    pub fn new(client: Client, workspace: Workspace, events: Sender<Event>) -> Self {
        let client = Arc::new(client);
        Self {
            scheduler: Scheduler::new(client.clone(), events),
            client,
            workspace,
            requests_sent: 0,
            shutdown_id: None,
            is_shut_down: false,
            has_left: false,
        }
    }

    /// Handles events until the editor has left. Returns whether it asked for a shutdown.
    pub fn run(&mut self, events: &Receiver<Event>) -> io::Result<bool> {
        let mut next_look = Instant::now() + LOOK_AT_DISK;
        loop {
            let wait = next_look.saturating_duration_since(Instant::now());
            // All that has come is taken in before work starts, so that no check is spent on an earlier keystroke.
            let first = events.recv_timeout(wait).ok();
            for event in first.into_iter().chain(events.try_iter()) {
                self.handle(event)?;
            }
            if Instant::now() >= next_look {
                if !self.is_shut_down && !self.has_left {
                    self.workspace.look_at_disk();
                }
                next_look = Instant::now() + LOOK_AT_DISK;
            }
            self.scheduler.start_due(&mut self.workspace)?;
            if self.scheduler.is_idle() {
                if let Some(id) = self.shutdown_id.take() {
                    rpc::respond(&id, Ok(Value::Null))?;
                }
                if self.has_left {
                    return Ok(self.is_shut_down);
                }
            }
        }
    }

    fn handle(&mut self, event: Event) -> io::Result<()> {
        match event {
            Event::Finished(finished) => self.scheduler.finish(finished, &mut self.workspace),
            Event::EndOfInput => {
                self.has_left = true;
                Ok(())
            }
            Event::Message(Message::Request(request)) => self.take_request(request),
            Event::Message(Message::Notification { method, params }) => {
                self.take_notification(&method, &params)
            }
            Event::Message(Message::Malformed { id, failure }) => rpc::respond(&id, Err(failure)),
            Event::Message(Message::Response) => Ok(()),
        }
    }

    fn take_request(&mut self, Request { id, method, params }: Request) -> io::Result<()> {
        let refusal = |why| Err(Failure::new(Code::InvalidRequest, why));
        let outcome = match method.as_str() {
            _ if self.is_shut_down => refusal("the server has been shut down"),
            "initialize" => refusal("the server has been initialized"),
            "shutdown" => {
                self.is_shut_down = true;
                self.shutdown_id = Some(id);
                return Ok(());
            }
            "workspace/executeCommand" => match params["arguments"].get(0) {
                Some(edit) if params["command"] == APPLY_COMMAND => {
                    self.request("workspace/applyEdit", json!({ "edit": edit }))?;
                    Ok(Value::Null)
                }
                _ => Err(Failure::new(
                    Code::InvalidParams,
                    "there is no such command",
                )),
            },
            _ => match self.question(&id, &method, &params) {
                Ok(Some(question)) => {
                    self.scheduler.ask(question);
                    return Ok(());
                }
                Ok(None) => Ok(Value::Null),
                Err(failure) => Err(failure),
            },
        };
        rpc::respond(&id, outcome)
    }

    /// `None` if it is about a document that is not open.
    fn question(
        &self,
        id: &Value,
        method: &str,
        params: &Value,
    ) -> Result<Option<Question>, Failure> {
        let asked = Asked::read(method, params)?;
        let entry = self.workspace.entry(&document_uri(params)?);
        Ok(entry.map(|entry| Question {
            id: id.clone(),
            asked,
            document: entry.document.clone(),
            needs_home: false,
        }))
    }

    /// A notification has no answer, so one that is unknown or malformed is passed over.
    fn take_notification(&mut self, method: &str, params: &Value) -> io::Result<()> {
        match method {
            "exit" => self.has_left = true,
            "$/cancelRequest" => self.scheduler.cancel(&params["id"])?,
            _ if self.is_shut_down => {}
            "initialized" if self.client.can_watch_files => self.watch_files()?,
            "textDocument/didOpen" => {
                if let Some(document) = self.opened(params) {
                    self.workspace.set(document);
                }
            }
            "textDocument/didChange" => {
                if let Some(document) = self.changed(params) {
                    self.workspace.set(document);
                }
            }
            "textDocument/didClose" => {
                if let Ok(uri) = document_uri(params) {
                    self.workspace.close(&uri);
                    diagnostics::publish(&uri, None, Vec::new())?;
                }
            }
            "textDocument/didSave" => self.workspace.note_save(),
            "workspace/didChangeWatchedFiles" => {
                self.note_on_disk(field(params, "/changes").unwrap_or_default());
            }
            _ => {}
        }
        Ok(())
    }

    fn opened(&self, params: &Value) -> Option<Document> {
        let text = params["textDocument"]["text"].as_str()?;
        let lines = Lines::new(text.into(), self.client.encoding);
        let uri = document_uri(params).ok()?;
        Some(Document::new(uri, version(params), lines))
    }

    fn changed(&self, params: &Value) -> Option<Document> {
        let earlier = &self.workspace.entry(&document_uri(params).ok()?)?.document;
        let changes: Vec<ContentChange> = field(params, "/contentChanges").ok()?;
        let mut lines = earlier.lines.clone();
        for ContentChange { range, text } in changes {
            lines = match range {
                Some(range) => lines.replaced(range, &text),
                None => Lines::new(text.into(), self.client.encoding),
            };
        }
        Some(earlier.next_version(version(params), lines))
    }

    fn note_on_disk(&mut self, events: Vec<FileEvent>) {
        let disk = Disk::new(&[], &[]);
        for event in events {
            let Some(path) = uri::to_path(&event.uri) else {
                continue;
            };
            let real_path = disk.real_path(&path);
            self.workspace.note_on_disk(&match event.r#type {
                FILE_CHANGED => Change::Edited(real_path),
                _ => Change::AddedOrRemoved(real_path),
            });
        }
    }

    /// A Corefile may import a file of any name, so all are watched.
    fn watch_files(&mut self) -> io::Result<()> {
        let registration = json!({
            "id": "files",
            "method": "workspace/didChangeWatchedFiles",
            "registerOptions": { "watchers": [{ "globPattern": "**/*" }] },
        });
        let params = json!({ "registrations": [registration] });
        self.request("client/registerCapability", params)
    }

    fn request(&mut self, method: &str, params: Value) -> io::Result<()> {
        self.requests_sent += 1;
        rpc::request(self.requests_sent, method, params)
    }
}

fn version(params: &Value) -> Option<i32> {
    field(params, "/textDocument/version").ok()
}
