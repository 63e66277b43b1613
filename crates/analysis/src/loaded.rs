//! A configuration with the servers that it makes: what every job works on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use coreplan_coredns::Servers;
use coreplan_coredns::plugin::Matcher;
use coreplan_coredns::server::Starts;
use coreplan_sources::text::Lowered;
use coreplan_sources::{Configuration, Error, Located, Place};
use coreplan_syntax::{Diagnostic, Edit, Grade, Node, Shape, SourceId, Span, Tree, edit};
use ipnet::IpNet;

use crate::Location;
use crate::search::Probe;

/// An edit to one of the files that CoreDNS reads.
pub type SourceEdit = (SourceId, Edit);

pub struct Loaded {
    pub configuration: Configuration,
    pub servers: Servers,
    /// Those that are applied with it, which pods ask first.
    pub node_caches: Vec<Configuration>,
    sources: BTreeMap<SourceId, (Located, OnceLock<Tree>)>,
    probes: OnceLock<Vec<Probe>>,
    client_networks: OnceLock<BTreeSet<IpNet>>,
}

impl Loaded {
    pub fn new(configuration: Configuration) -> Self {
        let servers = configuration.load();
        let sources = servers.sources.iter().map(|(id, source)| {
            let located = configuration.container.located(&source.path);
            (
                id,
                (
                    located.unwrap_or_else(|| Located::preset(&source.path, &source.text.content)),
                    OnceLock::new(),
                ),
            )
        });
        Self {
            sources: sources.collect(),
            configuration,
            servers,
            node_caches: Vec::new(),
            probes: OnceLock::new(),
            client_networks: OnceLock::new(),
        }
    }

    pub fn within_limits(&self) -> Result<&Self, Error> {
        match self
            .servers
            .diagnostics
            .iter()
            .find(|diagnostic| diagnostic.grade == Grade::TooLarge)
        {
            Some(past) => Err(Error::past_limit(&self.place(past.span), &past.message)),
            None => Ok(self),
        }
    }

    /// False only if it is known not to.
    pub fn may_start(&self) -> bool {
        self.servers.starts() != Starts::No
    }

    /// The first reason why it would not start, as a refusal that begins with `what`.
    pub fn require_start(&self, what: &str) -> Result<(), Error> {
        let Some(fatal) = self
            .servers
            .diagnostics
            .iter()
            .find(|diagnostic| diagnostic.grade == Grade::Fatal)
        else {
            return Ok(());
        };
        Err(refusal_to_start(what, &self.location(fatal.span), fatal))
    }

    pub fn assumptions(&self) -> Vec<String> {
        let loading = self.servers.assumptions.iter().map(ToString::to_string);
        self.configuration
            .assumptions
            .iter()
            .cloned()
            .chain(loading)
            .collect()
    }

    pub fn located(&self, source: SourceId) -> &Located {
        &self.sources[&source].0
    }

    pub fn place(&self, span: Span) -> Place {
        self.located(span.source).place(span.range())
    }

    pub fn location(&self, span: Span) -> Location {
        Location::new(self.place(span))
    }

    /// The lossless tree of a Corefile or imported file, at which edits are aimed.
    pub fn tree(&self, source: SourceId) -> &Tree {
        let (located, tree) = &self.sources[&source];
        tree.get_or_init(|| {
            let has_blocks = self
                .servers
                .blocks
                .iter()
                .any(|block| block.head().source == source);
            Tree::parse(
                located.text(),
                if source == SourceId::ROOT || has_blocks {
                    Shape::Blocks
                } else {
                    Shape::Lines
                },
            )
        })
    }

    /// The innermost block, directive or option that holds the start of `span`, with its tree.
    pub fn node(&self, span: Span) -> Option<(&Tree, &Node)> {
        let tree = self.tree(span.source);
        Some((tree, tree.node_at(span.range().start)?))
    }

    /// Queries that cover every distinction which the configuration draws.
    pub fn probes(&self) -> &[Probe] {
        self.probes
            .get_or_init(|| crate::search::probes(&[&self.servers]))
    }

    /// The networks of clients that the configuration tells apart.
    pub fn client_networks(&self) -> &BTreeSet<IpNet> {
        self.client_networks.get_or_init(|| {
            let mut networks = BTreeSet::new();
            self.servers.matchers(&mut |_, matcher, _| {
                if let Matcher::Client(network) = matcher {
                    networks.insert(network);
                }
            });
            networks
        })
    }

    /// What it would be after `edits`, without writing them anywhere. `None` if two overlap.
    pub fn edited(&self, edits: &[SourceEdit]) -> Option<Self> {
        let mut by_source: BTreeMap<SourceId, Vec<Edit>> = BTreeMap::new();
        for (source, edit) in edits.iter() {
            by_source.entry(*source).or_default().push(edit.clone());
        }
        let mut files = Vec::new();
        for (source, mut edits) in by_source {
            edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
            edits.dedup();
            edit::apply(self.located(source).content(), &edits)?;
            let text = self.located(source).filled(
                edits
                    .iter()
                    .map(|edit| (edit.range.clone(), edit.text.as_str())),
            );
            files.push((
                self.servers.sources[source].path.clone(),
                (self.configuration.container.prepare)(text),
            ));
        }
        Some(Self::new(self.configuration.with_files(files)))
    }

    pub fn aimed(&self, edits: &[SourceEdit]) -> Lowered {
        edits
            .iter()
            .map(|(source, edit)| (self.located(*source).clone(), edit.clone()))
            .collect()
    }
}

/// The refusal of a job, since `fatal` at `place` keeps CoreDNS from starting. `what` opens the message.
pub fn refusal_to_start(what: &str, place: &Location, fatal: &Diagnostic) -> Error {
    let help = fatal
        .help
        .as_deref()
        .unwrap_or("`coreplan check` shows every error");
    Error::new(format!("{what}: {place}: {}", fatal.message))
        .with_help(help)
        .refusal()
}
