//! One query's way through a chain of plugins.

use std::any::Any;
use std::fmt::Display;
use std::net::{IpAddr, SocketAddr};

use coreplan_syntax::{Need, Span};

use super::{Act, Block, Hop, Listener, Protocol, Request, Servers, Step};
use crate::dns::{Message, ResponseCode};
use crate::plugin::Role;
use crate::release::{Change, Release};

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
    /// The rest cannot be known, for this reason.
    Unknown(String),
    /// CoreDNS panics here.
    Panic,
    /// The query goes round for ever, so no reply comes.
    Endless,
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
        let caller = std::mem::replace(
            &mut exchange.plugin,
            found.map_or("server", |(_, instance)| instance.spec.name),
        );
        let served = match found {
            Some((at, instance)) => match &instance.gap {
                Some(gap) => Err(exchange.unknown(gap.span, &gap.need)),
                None => instance.plugin.serve(
                    exchange,
                    request,
                    Self {
                        position: at + 1,
                        ..self
                    },
                ),
            },
            None => {
                exchange.step(
                    Act::Failed,
                    self.block.head(),
                    "no plugin is left to answer, so SERVFAIL",
                );
                Ok(Response::error(ResponseCode::ServFail))
            }
        };
        exchange.plugin = caller;
        served
    }
}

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
    /// Whether a reply holds stand-in records.
    pub has_stand_in: bool,
    pub hops: Vec<Hop>,
    /// See [`super::Reply::kept_for`].
    pub kept_for: Option<u32>,
    pub(super) explain: bool,
    /// Whether plugins that change no reply see the query.
    pub(super) is_observed: bool,
    /// The name under which steps are recorded.
    pub(super) plugin: &'static str,
    pub(super) depth: usize,
    pub(super) entries: usize,
    pub(super) trace: Vec<Step>,
    pub(super) assumptions: Vec<String>,
    pub(super) state: Vec<Box<dyn Any>>,
}

impl Exchange<'_> {
    pub fn has(&self, change: &Change) -> bool {
        self.release.has(change)
    }

    /// Whether anyone will read the trace's words. A plugin may skip work that only serves them.
    pub fn explains(&self) -> bool {
        self.explain
    }

    /// Records what the current plugin did. Pass `format_args!`, so that unread text costs nothing.
    pub fn step(&mut self, act: Act, span: impl Into<Option<Span>>, text: impl Display) {
        if self.explain || act != Act::Skipped {
            let text = if self.explain {
                text.to_string()
            } else {
                String::new()
            };
            let block = self.block.map(|block| block.index);
            self.trace.push(Step {
                plugin: self.plugin,
                act,
                span: span.into(),
                text,
                depth: self.depth,
                block,
            });
        }
    }

    pub fn unknown(&mut self, span: Span, need: &Need) -> Halt {
        self.step(Act::Unknown, span, need);
        Halt::Unknown(need.to_string())
    }

    /// Records that the reply rests on something which was not verified.
    pub fn assume(&mut self, assumption: impl Display) {
        let assumption = assumption.to_string();
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }

    /// A plugin's own state for the length of this query, re-entries included.
    pub fn state<T: Any + Default>(&mut self) -> &mut T {
        if !self.state.iter().any(|state| state.is::<T>()) {
            self.state.push(Box::<T>::default());
        }
        self.state
            .iter_mut()
            .find_map(|state| state.downcast_mut())
            .expect("it was just added")
    }
}
