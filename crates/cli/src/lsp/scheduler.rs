//! Starts the slow work on other threads, and passes its results on to the editor.
//!
//! There are four kinds of work, and one job of each kind runs at a time: the search for the documents' homes, a check,
//! an answer about words, and an answer with edits. So a hover waits for no check, and a check waits for no fix.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use lsp_types::Uri;
use serde_json::Value;

use super::buffers::Job;
use super::client::Client;
use super::diagnostics;
use super::questions::{Asked, Question, Step};
use super::rpc::{self, Code, Failure, Message};
use super::snapshot::{Checked, Home};
use super::view::View;
use super::workspace::Workspace;

/// The limits on nesting are set for a stack of this size, which is the main thread's.
const STACK_BYTES: usize = 8 << 20;

/// Something for the server's own thread to handle.
pub enum Event {
    Message(Message),
    EndOfInput,
    Finished(Finished),
}

/// The result of a job.
pub enum Finished {
    Search(Vec<(Uri, Home)>),
    Check(Arc<Checked>),
    Answer {
        question: Question,
        result: Value,
        is_early: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Work {
    Search,
    Check,
    Words,
    Edits,
}

impl Work {
    fn for_question(question: &Question) -> Self {
        match question.asked {
            Asked::Words(_) => Self::Words,
            Asked::Edits(_) => Self::Edits,
        }
    }
}

pub struct Scheduler {
    client: Arc<Client>,
    events: Sender<Event>,
    running: Vec<Work>,
    /// In the order in which they came.
    waiting: Vec<Question>,
}

impl Scheduler {
    pub fn new(client: Arc<Client>, events: Sender<Event>) -> Self {
        Self {
            client,
            events,
            running: Vec::new(),
            waiting: Vec::new(),
        }
    }

    /// After [`start_due`](Self::start_due), this means that nothing is left to do.
    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    pub fn ask(&mut self, question: Question) {
        self.waiting.push(question);
    }

    /// A question whose answer is already being worked out still gets that answer.
    pub fn cancel(&mut self, id: &Value) -> io::Result<()> {
        for question in self.waiting.extract_if(.., |question| question.id == *id) {
            let failure = Failure::new(Code::RequestCancelled, "the editor cancelled it");
            rpc::respond(&question.id, Err(failure))?;
        }
        Ok(())
    }

    /// Starts each job that is due, unless one of its kind is running.
    pub fn start_due(&mut self, workspace: &mut Workspace) -> io::Result<()> {
        for question in std::mem::take(&mut self.waiting) {
            self.start_answer(question, workspace)?;
        }
        let job = Arc::<Job>::default();
        if !self.running.contains(&Work::Search)
            && let Some(documents) = workspace.begin_search(&job)
        {
            let snapshot = workspace.snapshot();
            self.start(Work::Search, move || {
                Finished::Search(snapshot.find_homes(&documents, &job))
            })?;
        }
        let job = Arc::<Job>::default();
        if !self.running.contains(&Work::Check)
            && let Some((document, home)) = workspace.begin_check(&job)
        {
            let snapshot = workspace.snapshot();
            self.start(Work::Check, move || {
                Finished::Check(Arc::new(snapshot.check(&document, &home, &job)))
            })?;
        }
        Ok(())
    }

    fn start_answer(&mut self, question: Question, workspace: &Workspace) -> io::Result<()> {
        let work = Work::for_question(&question);
        let step = if self.running.contains(&work) {
            Step::Wait
        } else {
            question.step(workspace, &self.client)
        };
        match step {
            Step::Wait => {
                self.waiting.push(question);
                Ok(())
            }
            Step::Fail(failure) => rpc::respond(&question.id, Err(failure)),
            Step::Run { answer, is_early } => self.start(work, move || Finished::Answer {
                question,
                result: answer(),
                is_early,
            }),
        }
    }

    fn start(
        &mut self,
        work: Work,
        job: impl FnOnce() -> Finished + Send + 'static,
    ) -> io::Result<()> {
        let events = self.events.clone();
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn(move || {
            // This fails only if the server is already on its way out.
            let _ = events.send(Event::Finished(job()));
        })?;
        self.running.push(work);
        Ok(())
    }

    pub fn finish(&mut self, finished: Finished, workspace: &mut Workspace) -> io::Result<()> {
        let work = match &finished {
            Finished::Search(_) => Work::Search,
            Finished::Check(_) => Work::Check,
            Finished::Answer { question, .. } => Work::for_question(question),
        };
        self.running.retain(|running| *running != work);
        match finished {
            Finished::Search(homes) => workspace.end_search(homes),
            Finished::Check(checked) => {
                if let Some(document) = workspace.end_check(&checked) {
                    let view = View {
                        client: &self.client,
                        document: &document,
                        opened: &checked.opened,
                    };
                    let found = diagnostics::of(&view, &checked);
                    diagnostics::publish(&document.uri, document.version, found)?;
                }
            }
            Finished::Answer {
                question,
                result: Value::Null,
                is_early: true,
            } => self.ask(Question {
                needs_home: true,
                ..question
            }),
            Finished::Answer {
                question, result, ..
            } => rpc::respond(&question.id, Ok(result))?,
        }
        Ok(())
    }
}
