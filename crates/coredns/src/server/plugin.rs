//! A plugin once it is set up.

use std::any::Any;
use std::fmt::Debug;

use coreplan_syntax::{Diagnostic, Span};

pub use super::choice::{Branch, Choice, Effect, Renaming, Resumption};
pub use super::claim::{Claim, Coverage};
pub use crate::matcher::{Entry, Matcher, digest};
use crate::server::{Block, Exchange, Halt, Next, Request, Served, Servers};

/// The typed settings of one plugin in one server block. Rules reach them through [`Block::plugin`].
pub trait Plugin: Any + Debug + Send + Sync {
    fn role(&self) -> Role;

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        next.serve(exchange, request)
    }

    /// What goes wrong once every block is set up, as in CoreDNS's start-up hooks.
    fn start(&self, _block: &Block, _servers: &Servers) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// The zones that it has answers for, in the order in which it tries them. Only backends have any.
    fn claims(&self) -> Vec<Claim<'_>> {
        Vec::new()
    }

    /// Whether it has a say, through [`Self::admits`], in which queries enter its block.
    fn is_gate(&self) -> bool {
        false
    }

    /// Whether the block takes this query. Only `view` ever declines.
    fn admits<'a>(
        &'a self,
        _block: &'a Block,
        _exchange: &mut Exchange<'a>,
        _request: &Request,
    ) -> Result<bool, Halt> {
        Ok(true)
    }

    /// The value that it publishes under a metadata label.
    fn metadata(
        &self,
        _label: &str,
        _exchange: &Exchange,
        _request: &Request,
    ) -> Result<Option<String>, Halt> {
        Ok(None)
    }

    /// Every distinction that it draws between queries, except its [`Self::entries`]. Two queries that agree on all of
    /// them must be treated alike.
    fn matchers(&self, _servers: &Servers, _found: &mut dyn FnMut(Matcher, Span)) {}

    /// The names that its data lists.
    fn entries(&self, _servers: &Servers, _found: &mut dyn FnMut(Entry)) {}

    /// Its tests that hide later ones, and all those after which a name is made from the one that was asked.
    fn choices(&self, _servers: &Servers) -> Vec<Choice<'_>> {
        Vec::new()
    }

    /// The lines whose effect depends on the data in a reply's records.
    fn record_tests(&self) -> Vec<Span> {
        Vec::new()
    }

    /// Whether it may ask the server for a name in `zone`. This counts only if its table has `asks_server`.
    fn may_look_up(&self, _servers: &Servers, _zone: &str) -> bool {
        true
    }

    /// Some names that it would turn into `name` before passing the query on. Patterns may have more than it finds.
    fn preimages(&self, _name: &str) -> Vec<String> {
        Vec::new()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Not in the chain, like `health`. A block with nothing else refuses every query.
    Setting,
    /// In the chain, but changes no reply, like `log`.
    Observer,
    /// Changes or stops queries and replies on their way, like `rewrite`.
    Filter,
    /// Has answers of its own, like `hosts`.
    Backend,
}

/// A plugin whose settings nothing else needs to read.
#[derive(Debug)]
pub struct Plain(pub Role);

impl Plugin for Plain {
    fn role(&self) -> Role {
        self.0
    }
}
