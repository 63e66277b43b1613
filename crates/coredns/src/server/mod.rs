//! A loaded configuration, the contract between it and its plugins, and queries run through it.

pub mod changes;
mod choice;
mod claim;
mod endpoint;
mod exchange;
pub(crate) mod keys;
pub(crate) mod listeners;
mod lives;
pub mod plugin;
mod query;
mod reply;
mod route;
pub mod session;
pub mod setup;
pub mod spec;

use std::any::Any;

use coreplan_syntax::{Assumption, Diagnostic, Gap, Grade, Import, Sources, Span};

use crate::plugin::{Matcher, Plugin, Role};
use crate::setup::Stanza;
use crate::spec::PluginSpec;
use crate::{Release, World};

pub use endpoint::Endpoint;
pub(crate) use exchange::Origin;
pub use exchange::{Context, Exchange, Halt, Next, Response, Served};
pub use keys::Key;
pub use listeners::{Bind, Listener};
pub use lives::{Life, Lives};
pub use query::Query;
pub use reply::{
    Act, Attempt, AttemptResult, CacheUse, Hop, Outcome, Reason, Reply, Step, StepReason, Via,
};

pub use crate::dns::{Protocol, Request};

/// What one CoreDNS process would run. After an error it holds all that was sound.
pub struct Servers {
    pub release: Release,
    pub world: World,
    pub sources: Sources,
    pub imports: Vec<Import>,
    pub blocks: Vec<Block>,
    pub listeners: Vec<Listener>,
    /// Unknown text between blocks, which may hold further blocks.
    pub gaps: Vec<Gap>,
    pub diagnostics: Vec<Diagnostic>,
    pub assumptions: Vec<Assumption>,
    /// What CoreDNS serves in place of a Corefile that has no server block.
    pub(crate) default: Option<Box<Servers>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Starts {
    Yes,
    No,
    Unknown,
}

impl Servers {
    /// Whether the configuration loads.
    pub fn starts(&self) -> Starts {
        let any = |grade| {
            self.diagnostics
                .iter()
                .any(|diagnostic| diagnostic.grade == grade)
        };
        if any(Grade::Fatal) {
            Starts::No
        } else if any(Grade::Unchecked) || any(Grade::TooLarge) {
            Starts::Unknown
        } else {
            Starts::Yes
        }
    }

    /// Every distinction that the configuration draws between queries, with the block that draws it.
    pub fn matchers(&self, found: &mut dyn FnMut(&Block, Matcher, Span)) {
        for block in &self.blocks {
            for key in block.keys.iter() {
                found(block, Matcher::Zone(key.zone.to_lowercase()), key.span);
            }
            for instance in &block.plugins {
                instance
                    .plugin
                    .matchers(self, &mut |matcher, span| found(block, matcher, span));
            }
        }
    }
}

#[derive(Debug, Default)]
pub struct Block {
    /// Its position in [`Servers::blocks`].
    pub index: usize,
    pub keys: Vec<Key>,
    /// The text and tokens that it was made from.
    pub written: coreplan_syntax::Block,
    /// In execution order.
    pub plugins: Vec<Instance>,
    /// Unknown lines and out-of-tree plugins, either of which could take any query.
    pub gaps: Vec<Gap>,
    /// Set by `bind`; none means every address.
    pub binds: Vec<Bind>,
    /// Set by a `bind` that excepts all its addresses.
    pub is_unreachable: bool,
    /// Set by `root`.
    pub root: Option<String>,
    /// Set by `view`.
    pub view: Option<String>,
}

impl Block {
    pub fn instance(&self, name: &str) -> Option<&Instance> {
        self.plugins
            .iter()
            .find(|instance| instance.spec.name == name)
    }

    /// The typed settings of one plugin.
    pub fn plugin<P: Plugin>(&self) -> Option<&P> {
        self.plugins
            .iter()
            .find_map(|instance| (&*instance.plugin as &dyn Any).downcast_ref())
    }

    /// The plugins that see queries.
    pub fn chain(&self) -> impl Iterator<Item = &Instance> {
        self.plugins
            .iter()
            .filter(|instance| instance.plugin.role() != Role::Setting)
    }

    /// The keys as written.
    pub fn title(&self) -> String {
        let keys: Vec<&str> = self
            .written
            .keys
            .iter()
            .map(|key| key.text.as_str())
            .collect();
        match &self.view {
            Some(view) => format!("{} (view {view})", keys.join(" ")),
            None => keys.join(" "),
        }
    }

    /// The place of the keys.
    pub fn head(&self) -> Span {
        self.written
            .keys
            .iter()
            .map(|key| key.span)
            .reduce(Span::to)
            .unwrap_or(self.written.span)
    }
}

/// One plugin in one block.
#[derive(Debug)]
pub struct Instance {
    pub spec: &'static PluginSpec,
    pub plugin: Box<dyn Plugin>,
    /// Never empty.
    pub stanzas: Vec<Stanza>,
    /// Set when its answers depend on something that was not supplied.
    pub gap: Option<Gap>,
}

impl Instance {
    /// The line of its first use.
    pub fn head(&self) -> Span {
        self.stanzas.first().map(Stanza::head).unwrap_or_default()
    }
}
