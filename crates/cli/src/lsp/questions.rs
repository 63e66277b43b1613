//! The requests about a document, and what each must wait for.

use std::sync::Arc;

use lsp_types::{Position, Range, Uri};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::buffers::Threads;
use super::client::Client;
use super::document::Document;
use super::rpc::{Code, Failure};
use super::snapshot::Home;
use super::view::View;
use super::workspace::{Check, Workspace};
use super::{edits, words};

/// A request that one configuration is enough to answer, so that it waits for no check.
#[derive(Clone)]
pub enum AboutWords {
    Hover(Position),
    Completion(Position),
    SemanticTokens,
}

/// A request for edits, which must be right for every configuration that reads the document.
#[derive(Clone)]
pub enum ForEdits {
    CodeActions {
        range: Range,
        /// The kinds of action that are wanted, if not all.
        only: Option<Vec<String>>,
    },
    Formatting,
}

#[derive(Clone)]
pub enum Asked {
    Words(AboutWords),
    Edits(ForEdits),
}

/// The field of `params` at `pointer`. A missing one is taken for null.
pub fn field<T: DeserializeOwned>(params: &Value, pointer: &str) -> Result<T, Failure> {
    Deserialize::deserialize(params.pointer(pointer).unwrap_or(&Value::Null))
        .map_err(|error| Failure::new(Code::InvalidParams, format!("{pointer}: {error}")))
}

pub fn document_uri(params: &Value) -> Result<Uri, Failure> {
    field(params, "/textDocument/uri")
}

impl Asked {
    pub fn read(method: &str, params: &Value) -> Result<Self, Failure> {
        let position = || field(params, "/position");
        Ok(match method {
            "textDocument/hover" => Self::Words(AboutWords::Hover(position()?)),
            "textDocument/completion" => Self::Words(AboutWords::Completion(position()?)),
            "textDocument/semanticTokens/full" => Self::Words(AboutWords::SemanticTokens),
            "textDocument/codeAction" => Self::Edits(ForEdits::CodeActions {
                range: field(params, "/range")?,
                only: field(params, "/context/only")?,
            }),
            "textDocument/formatting" => Self::Edits(ForEdits::Formatting),
            _ => {
                let message = format!("there is no method {method}");
                return Err(Failure::new(Code::MethodNotFound, message));
            }
        })
    }
}

/// A request that has not been answered yet.
#[derive(Clone)]
pub struct Question {
    pub id: Value,
    pub asked: Asked,
    /// The document as it was when the request came.
    pub document: Arc<Document>,
    /// Whether the document alone gave no answer, so that its home must be found first.
    pub needs_home: bool,
}

/// What can be done about a question now.
pub enum Step {
    Wait,
    Fail(Failure),
    Run {
        answer: Box<dyn FnOnce() -> Value + Send>,
        /// Whether it runs on the document alone, so that it may find an answer later if it finds none now.
        is_early: bool,
    },
}

impl Question {
    pub fn step(&self, workspace: &Workspace, client: &Arc<Client>) -> Step {
        let Some(entry) = workspace.entry(&self.document.uri) else {
            return Step::Fail(Failure::new(
                Code::ContentModified,
                "the document was closed",
            ));
        };
        let is_current = Arc::ptr_eq(&entry.document, &self.document);
        let client = client.clone();
        let document = self.document.clone();
        match (self.asked.clone(), &entry.check) {
            (Asked::Words(asked), _) => {
                // An editor asks for colours only once for each version, so those must not be a guess.
                let needs_home = self.needs_home || matches!(asked, AboutWords::SemanticTokens);
                let home = match &entry.home {
                    Some(home) => home.clone(),
                    None if needs_home => return Step::Wait,
                    None => Home::alone(&document.path),
                };
                let mut snapshot = workspace.snapshot();
                let mut sample = entry.sample.clone();
                if !is_current {
                    let real_path = document.real_path.clone();
                    snapshot.documents.insert(real_path, document.clone());
                    sample = Arc::default();
                }
                let answer = move || {
                    let open = || snapshot.open(&home.sampled, &Arc::default(), Threads::Own);
                    asked.answer(&View {
                        client: &client,
                        document: &document,
                        opened: sample.get_or_init(open),
                    })
                };
                Step::Run {
                    answer: Box::new(answer),
                    is_early: entry.home.is_none(),
                }
            }
            (Asked::Edits(_), _) if !is_current => Step::Fail(Failure::new(
                Code::ContentModified,
                "the document has changed",
            )),
            (Asked::Edits(_), Check::Due | Check::Running(_)) => Step::Wait,
            (Asked::Edits(asked), Check::Done(checked)) => {
                let checked = checked.clone();
                let answer = move || {
                    let view = View {
                        client: &client,
                        document: &document,
                        opened: &checked.opened,
                    };
                    match asked {
                        ForEdits::CodeActions { range, only } => {
                            edits::code_actions(&view, &checked, range, only.as_deref())
                        }
                        ForEdits::Formatting => json!(edits::formatting(&view)),
                    }
                };
                Step::Run {
                    answer: Box::new(answer),
                    is_early: false,
                }
            }
        }
    }
}

impl AboutWords {
    fn answer(self, view: &View) -> Value {
        match self {
            Self::Hover(position) => json!(words::hover(view, position)),
            Self::Completion(position) => json!(words::completion(view, position)),
            Self::SemanticTokens => json!(words::semantic_tokens(view)),
        }
    }
}
