//! One query's way through a chain of plugins.

use std::cell::RefCell;
use std::fmt::Display;
use std::net::{IpAddr, SocketAddr};

use coreplan_syntax::{Need, Span};

use super::session::Run;
use super::{
    Act, Attempt, Block, CacheUse, Hop, Listener, Lives, Protocol, Request, Servers, Step,
    StepReason,
};
use crate::dns::{Message, ResponseCode};
use crate::plugin::Role;
use crate::release::{Change, Release};

/// The name under which the server's own steps are recorded.
pub(super) const SERVER: &str = "server";

pub type Served = Result<Response, Halt>;

/// In CoreDNS, what a plugin writes and what it returns are separate, and both matter.
#[derive(Clone, Debug)]
pub struct Response {
    /// The first message written, which is the one that the client takes.
    pub written: Option<Message>,
    /// For SERVFAIL, REFUSED, FORMERR and NOTIMP the server writes a reply. Any other code means "already sent".
    pub code: ResponseCode,
    /// Whether a Go error came with the code.
    pub is_error: bool,
}

impl Response {
    pub fn write(message: Message) -> Self {
        Self {
            written: Some(message),
            code: ResponseCode::NoError,
            is_error: false,
        }
    }

    /// Writes nothing.
    pub fn code(code: ResponseCode) -> Self {
        Self {
            written: None,
            code,
            is_error: false,
        }
    }

    pub fn error(code: ResponseCode) -> Self {
        Self {
            written: None,
            code,
            is_error: true,
        }
    }

    pub fn leaves_reply_to_server(&self) -> bool {
        use ResponseCode::{FormErr, NotImp, Refused, ServFail};
        matches!(self.code, ServFail | Refused | FormErr | NotImp)
    }
}

/// Ends a query without a return through the plugins.
#[derive(Clone, Debug)]
pub enum Halt {
    /// The rest cannot be known without this.
    Unknown(Need),
    /// CoreDNS panics here.
    Panic,
    /// The query goes round for ever, so no reply comes.
    Endless,
    /// The query has to wait, and the session will run it again. Plugins must pass this on and do nothing more.
    Suspended,
}

/// The plugins that are still to come.
#[derive(Clone, Copy, Debug)]
pub struct Next<'a> {
    pub block: &'a Block,
    position: usize,
}

impl<'a> Next<'a> {
    pub(super) fn first(block: &'a Block) -> Self {
        Self { block, position: 0 }
    }

    /// The plugins that follow the one with this name, for work that has left the query behind.
    pub fn after(block: &'a Block, plugin: &str) -> Self {
        let position = block
            .plugins
            .iter()
            .position(|instance| instance.spec.name == plugin);
        Self {
            block,
            position: position.map_or(0, |position| position + 1),
        }
    }

    /// Whether no plugin in the chain follows.
    pub fn is_end(self) -> bool {
        self.block.plugins[self.position..]
            .iter()
            .all(|instance| instance.plugin.role() == Role::Setting)
    }

    pub fn serve(self, exchange: &mut Exchange<'a>, request: &mut Request) -> Served {
        let mut rest = self.block.plugins.iter().enumerate().skip(self.position);
        let found = rest.find(|(_, instance)| match instance.plugin.role() {
            Role::Setting => false,
            Role::Observer => exchange.is_observed && instance.gap.is_none(),
            Role::Filter | Role::Backend => true,
        });
        let Some((at, instance)) = found else {
            let server = Exchange {
                plugin: SERVER,
                ..*exchange
            };
            server.step(
                Act::Failed,
                self.block.head(),
                "no plugin is left to answer, so SERVFAIL",
            );
            return Ok(Response::error(ResponseCode::ServFail));
        };
        let mut own = Exchange {
            plugin: instance.spec.name,
            ..*exchange
        };
        if let Some(gap) = &instance.gap {
            return Err(own.unknown(gap.span, &gap.need));
        }
        let rest = Self {
            position: at + 1,
            ..self
        };
        instance.plugin.serve(&mut own, request, rest)
    }
}

/// Where a query stands. Each plugin gets a copy of its own, so what it changes holds only for those behind it.
#[derive(Clone, Copy)]
pub struct Exchange<'a> {
    pub servers: &'a Servers,
    pub release: Release,
    pub listener: &'a Listener,
    /// The block that is serving.
    pub block: Option<&'a Block>,
    pub client: IpAddr,
    pub local: SocketAddr,
    pub protocol: Protocol,
    /// See [`super::Query::from_search`]. A rewrite that writes a name in full clears it.
    pub from_search: bool,
    /// See [`super::Query::in_own_namespace`].
    pub in_own_namespace: bool,
    pub context: Context<'a>,
    /// In releases that set a block's plugins up once for each of its keys, the position of the key that matched.
    pub(super) key: usize,
    pub(super) explain: bool,
    /// Whether plugins that change no reply see the query.
    pub(super) is_observed: bool,
    /// The name under which steps are recorded.
    pub(super) plugin: &'static str,
    pub(super) depth: usize,
    pub(crate) journal: &'a RefCell<Journal>,
    pub(super) run: &'a Run<'a>,
}

/// What plugins leave in Go's `context`. It follows a lookup within the process, but not a hop over the network.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// How many aliases have led out of a zone file on the way to this query.
    pub aliases: usize,
    /// Whether `siit` asked this query, or one that led to it. It then leaves the query alone.
    pub is_translating: bool,
    /// The block that last collected metadata, and the query as it stood then.
    pub metadata: Option<(&'a Block, &'a Request)>,
}

/// What is gathered about one query over its whole way, re-entries included.
#[derive(Clone, Default)]
pub(crate) struct Journal {
    pub origin: Origin,
    pub hops: Vec<Hop>,
    /// Their times count from the start of the session.
    pub attempts: Vec<Attempt>,
    pub cache: Option<CacheUse>,
    pub trace: Vec<Step>,
    pub(super) entries: usize,
    pub(super) assumptions: Vec<String>,
}

/// What is known of where a reply came from. It stays true of the reply while a cache keeps it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin {
    /// Whether an upstream that was not supplied had a part in it.
    pub has_stand_in: bool,
    /// See [`super::Reply::kept_for`].
    pub kept_for: Option<u32>,
    pub lives: Option<Lives>,
}

impl Journal {
    pub fn add_origin(&mut self, other: &Origin) {
        self.origin = Origin {
            has_stand_in: self.origin.has_stand_in || other.has_stand_in,
            kept_for: self.origin.kept_for.max(other.kept_for),
            lives: Lives::longer(self.origin.lives, other.lives),
        };
    }

    /// Adds what happened in a task that this query waited for.
    pub(super) fn add_steps(&mut self, other: &Self) {
        self.hops.extend_from_slice(&other.hops);
        self.attempts.extend_from_slice(&other.attempts);
        self.trace.extend_from_slice(&other.trace);
        self.cache = self.cache.or(other.cache);
        for assumption in &other.assumptions {
            self.assume(assumption.clone());
        }
    }

    fn assume(&mut self, assumption: String) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }
}

impl Exchange<'_> {
    pub fn has(&self, change: &Change) -> bool {
        self.release.has(change)
    }

    /// How many times the query has re-entered a server to get here.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Whether anyone will read the trace's words. A plugin may skip work that only serves them.
    pub fn explains(&self) -> bool {
        self.explain
    }

    /// Records what the current plugin did. Pass `format_args!`, so that unread text costs nothing.
    pub fn step(&self, act: Act, span: impl Into<Option<Span>>, text: impl Display) {
        self.step_for(None, act, span, text);
    }

    /// Like [`Self::step`], with a reason that callers can act on.
    pub fn step_for(
        &self,
        reason: Option<StepReason>,
        act: Act,
        span: impl Into<Option<Span>>,
        text: impl Display,
    ) {
        if act == Act::Skipped && !self.explain {
            return;
        }
        let text = if self.explain {
            text.to_string()
        } else {
            String::new()
        };
        self.journal.borrow_mut().trace.push(Step {
            plugin: self.plugin,
            act,
            span: span.into(),
            text,
            reason,
            depth: self.depth,
            configuration: self.run.configuration(),
            block: self.block.map(|block| block.index),
        });
    }

    pub fn unknown(&self, span: Span, need: &Need) -> Halt {
        self.step(Act::Unknown, span, need);
        Halt::Unknown(need.clone())
    }

    /// Records that the reply rests on something which was not verified.
    pub fn assume(&self, assumption: impl Display) {
        self.journal.borrow_mut().assume(assumption.to_string());
    }
}
