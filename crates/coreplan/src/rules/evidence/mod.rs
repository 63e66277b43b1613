//! What the rules about behaviour share: queries aimed at one block, and readings of their traces.

pub mod claims;
pub mod cures;
pub mod names;

use coreplan_coredns::dns::{Record, RecordType, ResponseCode, name};
use coreplan_coredns::plugin::Matcher;
use coreplan_coredns::server::{Act, Block, Query, Reply, Step};
use coreplan_syntax::Span;

use crate::loaded::Loaded;
use crate::search::Probe;

/// A query tries templates and routes one by one, so only so many of a kind are asked in one block.
pub const MOST_TRIALS: usize = 512;
const MOST_CLIENTS: usize = 4;

/// A query, and what became of it.
pub struct Trial {
    pub probe: Probe,
    pub reply: Reply,
}

impl Trial {
    pub fn new(loaded: &Loaded, probe: Probe) -> Self {
        Self { reply: probe.ask(&loaded.servers), probe }
    }

    /// Asks where `block` listens. Another block may take the query.
    pub fn beside(loaded: &Loaded, block: &Block, name: &str, kind: RecordType) -> Option<Self> {
        let key = block.keys.iter().find(|key| name::is_in(name, &key.zone)).or(block.keys.first())?;
        let port = Some(key.port).filter(|port| *port != loaded.configuration.port.unwrap_or(53));
        let address = block.binds.iter().find_map(|bind| bind.address).filter(|it| !it.is_unspecified());
        let probe = Probe { port: Some(key.port), address, ..Probe::new(name::parse(name)?, kind) };
        let mut clients = vec![Query::DEFAULT_CLIENT];
        if let Some(view) = block.instance("view") {
            view.plugin.matchers(&loaded.servers, &mut |matcher, _| {
                if let Matcher::Client(network) = matcher {
                    clients.extend(network.hosts().next());
                }
            });
        }
        let ask = |client| Self::new(loaded, Probe { client, ..probe.clone() });
        let mut trials = clients.into_iter().take(MOST_CLIENTS).map(ask);
        let first = trials.next()?;
        let mut trial = if first.entered(block) { first } else { trials.find(|it| it.entered(block)).unwrap_or(first) };
        trial.probe.port = port.or(address.and(trial.probe.port).filter(|port| *port != 53));
        Some(trial)
    }

    /// `None` unless `block` takes the query.
    pub fn inside(loaded: &Loaded, block: &Block, name: &str, kind: RecordType) -> Option<Self> {
        Self::beside(loaded, block, name, kind).filter(|trial| trial.entered(block))
    }

    pub fn entered(&self, block: &Block) -> bool {
        self.reply.block == Some(block.index)
    }

    /// In lower case, with a final dot.
    pub fn name(&self) -> String {
        name::key(&self.probe.name)
    }

    /// Those in the block that took the query first.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.reply.trace.iter().filter(|step| step.depth == 0)
    }

    /// Where the query stopped on its way down.
    pub fn end(&self) -> Option<&Step> {
        self.steps().find(|step| matches!(step.act, Act::Answered | Act::Forwarded | Act::Failed | Act::Unknown))
    }

    pub fn ends_in(&self, plugin: &str) -> bool {
        self.end().is_some_and(|step| step.plugin == plugin)
    }

    /// Whether it stopped at these lines.
    pub fn ends_at(&self, lines: Span) -> bool {
        self.end().and_then(|step| step.span).is_some_and(|span| lines.contains(span))
    }

    /// The `rewrite` rules that matched on the way down, in order.
    pub fn rewrites(&self) -> impl Iterator<Item = Span> {
        let matched = |step: &&Step| step.plugin == "rewrite" && matches!(step.act, Act::Rewrote | Act::Passed);
        self.steps().filter(matched).filter_map(|step| step.span)
    }

    pub fn rcode(&self) -> Option<ResponseCode> {
        self.reply.message.as_ref().map(|message| message.metadata.response_code)
    }

    pub fn answers(&self) -> &[Record] {
        self.reply.message.as_ref().map_or(&[], |message| &message.answers)
    }

    /// What the client of a query that fails sees, to follow "gets".
    pub fn failure(&self) -> String {
        match self.rcode() {
            Some(ResponseCode::NoError) => "an empty answer".into(),
            Some(code) => coreplan_coredns::dns::codes::rcode_text(code).to_string(),
            None => "no reply".into(),
        }
    }
}

/// A name or zone as people write it.
pub fn shown(name: &str) -> &str {
    name.strip_suffix('.').filter(|name| !name.is_empty()).unwrap_or(name)
}
