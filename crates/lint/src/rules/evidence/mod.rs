//! What the rules about behaviour share: queries aimed at one block, and readings of their traces.

pub mod claims;
pub mod cluster;
pub mod customisations;
pub mod fixes;
pub mod names;

use std::net::IpAddr;

use coreplan_analysis::Loaded;
use coreplan_analysis::search::{Networks, Probe};
use coreplan_coredns::dns::{Record, RecordType, ResponseCode, codes, name};
use coreplan_coredns::plugin::Matcher;
use coreplan_coredns::plugins::forward::Route;
use coreplan_coredns::server::{Act, Block, Reply, Step};
use coreplan_syntax::{Lookup, Span};

use crate::finding::Severity;
use crate::problem::Problem;

/// A query tries templates and routes one by one, so only so many of a kind are asked in one block.
pub const MAX_TRIALS: usize = 512;
const MAX_CLIENTS: usize = 8;
const INTERNET_CLIENT: IpAddr = IpAddr::V4(std::net::Ipv4Addr::new(198, 51, 100, 213));

/// A query, and what became of it.
pub struct Trial {
    pub probe: Probe,
    pub reply: Reply,
}

impl Trial {
    pub fn new(loaded: &Loaded, probe: Probe) -> Self {
        Self {
            reply: probe.ask(&loaded.servers),
            probe,
        }
    }

    /// Asks where `block` listens, as a client that its view admits. Another block may take the query.
    pub fn beside(loaded: &Loaded, block: &Block, name: &str, kind: RecordType) -> Option<Self> {
        let probe = aim(loaded, block, name, kind)?;
        let first = Self::new(loaded, probe.clone());
        if first.entered(block) || block.view.is_none() {
            return Some(first);
        }
        let ask = |client| {
            Self::new(
                loaded,
                Probe {
                    client,
                    ..probe.clone()
                },
            )
        };
        Some(
            clients(loaded, block, &["view"])
                .into_iter()
                .map(ask)
                .find(|trial| trial.entered(block))
                .unwrap_or(first),
        )
    }

    /// `None` unless `block` takes the query.
    pub fn inside(loaded: &Loaded, block: &Block, name: &str, kind: RecordType) -> Option<Self> {
        Self::beside(loaded, block, name, kind).filter(|trial| trial.entered(block))
    }

    /// Asks where `block` listens, as a client on the Internet that no list is likely to name.
    pub fn from_internet(
        loaded: &Loaded,
        block: &Block,
        name: &str,
        kind: RecordType,
    ) -> Option<Self> {
        let probe = Probe {
            client: INTERNET_CLIENT,
            ..aim(loaded, block, name, kind)?
        };
        Some(Self::new(loaded, probe))
    }

    pub fn entered(&self, block: &Block) -> bool {
        self.reply.block == Some(block.index)
    }

    /// The name that was asked, in lower case and with a final dot.
    pub fn name(&self) -> String {
        name::key(&self.probe.name)
    }

    /// The steps in the block that took the query first.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.reply.trace.iter().filter(|step| step.depth == 0)
    }

    /// The step that ended the query in the block that took it.
    pub fn end(&self) -> Option<&Step> {
        self.reply.ending()
    }

    pub fn ends_in(&self, plugin: &str) -> bool {
        self.end().is_some_and(|step| step.plugin == plugin)
    }

    /// Whether it stopped at these lines.
    pub fn ends_at(&self, lines: Span) -> bool {
        self.end()
            .and_then(|step| step.span)
            .is_some_and(|span| lines.contains(span))
    }

    /// The directive that sent it to another server.
    pub fn route<'a>(&self, loaded: &'a Loaded) -> Option<&'a Route> {
        claims::routes_of(&loaded.servers.blocks[self.reply.block?])
            .find(|route| self.ends_at(route.span))
    }

    /// Whether it passed every plugin, and none took it.
    pub fn runs_out(&self, block: &Block) -> bool {
        let is_refused_by_last =
            |step: &Step| step.plugin == "file" && self.rcode() == Some(ResponseCode::Refused);
        self.end().is_some_and(|step| {
            step.act == Act::Failed && (step.span == Some(block.head()) || is_refused_by_last(step))
        })
    }

    /// The `rewrite` rules that matched on the way down, in order.
    pub fn rewrites(&self) -> impl Iterator<Item = Span> {
        let matched = |step: &&Step| {
            step.plugin == "rewrite" && matches!(step.act, Act::Rewrote | Act::Passed)
        };
        self.steps().filter(matched).filter_map(|step| step.span)
    }

    /// Whether it gets NXDOMAIN only because the input holds just some of the cluster's objects.
    pub fn lacks_objects(&self) -> bool {
        self.ends_in("kubernetes")
            && self.rcode() == Some(ResponseCode::NXDomain)
            && !self.reply.assumptions.is_empty()
    }

    pub fn rcode(&self) -> Option<ResponseCode> {
        self.reply
            .message
            .as_ref()
            .map(|message| message.metadata.response_code)
    }

    pub fn answers(&self) -> &[Record] {
        self.reply
            .message
            .as_ref()
            .map_or(&[], |message| &message.answers)
    }

    /// What the client of a query that fails sees, to follow "gets".
    pub fn failure(&self) -> String {
        match self.rcode() {
            Some(ResponseCode::NoError) => "an empty answer".into(),
            Some(code) => codes::rcode_text(code).to_string(),
            None => "no reply".into(),
        }
    }
}

/// A query for where `block` listens.
pub fn aim(loaded: &Loaded, block: &Block, name: &str, kind: RecordType) -> Option<Probe> {
    let key = block
        .keys
        .iter()
        .find(|key| name::is_in(name, &key.zone))
        .or(block.keys.first())?;
    let address = block
        .binds
        .iter()
        .find_map(|bind| bind.address)
        .filter(|address| !address.is_unspecified());
    let is_default = key.port == 53 && loaded.configuration.port.is_none_or(|port| port == 53);
    Some(Probe {
        port: if is_default { None } else { Some(key.port) },
        address,
        ..Probe::new(name::parse(name)?, kind)
    })
}

/// A client outside the networks that these plugins of `block` mention, and one in each of the first few.
pub fn clients(loaded: &Loaded, block: &Block, plugins: &[&str]) -> Vec<IpAddr> {
    let mut listed = Vec::new();
    for instance in plugins.iter().filter_map(|plugin| block.instance(plugin)) {
        instance
            .plugin
            .matchers(&loaded.servers, &mut |matcher, _| {
                if let Matcher::Client(network) = matcher {
                    listed.push(network.trunc());
                }
            });
    }
    let networks = Networks::new(listed.iter().copied());
    networks
        .outsider()
        .into_iter()
        .chain(
            listed
                .iter()
                .take(MAX_CLIENTS)
                .filter_map(|network| networks.client(*network)),
        )
        .collect()
}

/// Makes a note of a problem that rests on what `block` lacks, if it imports files that were not supplied.
pub fn unless_imported(problem: Problem, loaded: &Loaded, block: &Block) -> Problem {
    let servers = &loaded.servers;
    let mut inside = servers
        .imports
        .iter()
        .filter(|import| !import.is_snippet && block.written.span.contains(import.span));
    match inside
        .find(|import| matches!(servers.world.host.glob(&import.target), Lookup::Unknown(_)))
    {
        Some(import) => problem
            .severity(Severity::Note)
            .label(import.span, "unless a file here supplies the plugin"),
        None => problem,
    }
}

/// A name or zone as people write it.
pub fn shown(name: &str) -> &str {
    name.strip_suffix('.')
        .filter(|name| !name.is_empty())
        .unwrap_or(name)
}
