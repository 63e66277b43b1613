//! Which queries a configuration writes to its log, and in what formats.

use std::net::IpAddr;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::plugin::Matcher;
use coreplan_coredns::plugins::log::{Log, Rule};
use coreplan_coredns::plugins::rewrite::{Action, Rewrite};
use coreplan_coredns::server::{Block, Key, Query, Reply};

use super::Batch;
use super::format::Format;
use crate::project::Project;

/// A configuration, seen as the server that may have written a log.
pub struct Logging<'a> {
    loaded: &'a Loaded,
    /// The rules of `log` in each block, by the block's position.
    blocks: Vec<Vec<Scope>>,
    /// Where a logged query may have come in. The listener that pods use is first.
    sockets: Vec<Socket>,
    minds_client: bool,
    is_off: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Socket {
    address: Option<IpAddr>,
    port: Option<u16>,
}

/// A logged query at one listener, with its reply.
pub struct Arrival {
    pub query: Query,
    pub reply: Reply,
}

/// A rule such as `rewrite type ANY HINFO`. It changes the query in place, so the log has the new type.
pub struct TypeRewrite {
    pub from: RecordType,
    pub to: RecordType,
}

/// One zone of a `log` directive.
struct Scope {
    zone: String,
    /// Whether every query in the zone gets a line that can be read, whatever its reply is.
    is_thorough: bool,
}

impl<'a> Logging<'a> {
    pub fn new(loaded: &'a Loaded) -> Self {
        let servers = &loaded.servers;
        let mut minds_client = false;
        servers.matchers(&mut |_, matcher, _| {
            minds_client |= matches!(matcher, Matcher::Client(_) | Matcher::Opaque(_));
        });
        let mut sockets = vec![Socket {
            address: None,
            port: loaded.configuration.port,
        }];
        if servers.listeners.len() > 1 {
            sockets.extend(servers.listeners.iter().map(|listener| Socket {
                address: listener.bind.as_ref().and_then(|bind| bind.address),
                port: Some(listener.port),
            }));
        }
        Self {
            loaded,
            blocks: servers.blocks.iter().map(scopes).collect(),
            sockets,
            minds_client,
            is_off: servers.blocks.iter().all(|block| rules(block).is_empty()),
        }
    }

    /// Whether two clients can get different treatment.
    pub(super) fn minds_client(&self) -> bool {
        self.minds_client
    }

    /// Whether no block has `log`. A log then comes from a time when the server had it, and nothing tells in which blocks.
    pub fn is_off(&self) -> bool {
        self.is_off
    }

    /// Whether every query that enters `block` is logged.
    pub fn logs_block(&self, block: &Block) -> bool {
        let is_thorough = self.blocks[block.index]
            .iter()
            .all(|scope| scope.is_thorough);
        let has_scope = |key: &Key| self.scope(block.index, &key.zone.to_lowercase()).is_some();
        self.is_off || is_thorough && block.keys.iter().all(has_scope)
    }

    /// Whether `query` gets a line that shows it as it was asked.
    pub fn logs_query(&self, query: &Query) -> bool {
        let request = &query.request;
        let Some(block) = self.loaded.servers.ask(query).block else {
            return false;
        };
        let is_rewritten = type_rewrites(&self.loaded.servers.blocks[block])
            .any(|rewrite| rewrite.from == request.record_type());
        let is_in_scope = self
            .scope(block, request.name())
            .is_some_and(|scope| scope.is_thorough);
        !is_rewritten && (self.is_off || is_in_scope)
    }

    /// Only the first zone that holds a name decides whether it is logged.
    fn scope(&self, block: usize, name: &str) -> Option<&Scope> {
        self.blocks[block]
            .iter()
            .find(|scope| name::is_in(name, &scope.zone))
    }

    /// The query of `batch` with its reply, at each listener that could have logged it. There is at least one.
    ///
    /// A line does not say where its query came in. If no listener would log it, it is taken to have come from a pod.
    pub fn arrivals(&self, batch: Batch) -> Vec<Arrival> {
        let ask = |socket: &Socket| {
            let query = Query {
                address: socket.address,
                port: socket.port,
                ..batch.query()
            };
            let reply = self.loaded.servers.ask(&query);
            Arrival { query, reply }
        };
        let is_logged = |Arrival { query, reply }: &Arrival| {
            reply.block.is_some_and(|block| {
                self.is_off || self.scope(block, query.request.name()).is_some()
            })
        };
        let mut arrivals: Vec<_> = self.sockets.iter().map(ask).collect();
        if arrivals.iter().any(is_logged) {
            arrivals.retain(is_logged);
        } else {
            arrivals.truncate(1);
        }
        arrivals
    }
}

pub fn type_rewrites(block: &Block) -> impl Iterator<Item = TypeRewrite> {
    let rules = block
        .plugin::<Rewrite>()
        .into_iter()
        .flat_map(|rewrite| &rewrite.rules);
    rules.filter_map(|rule| match rule.action {
        Action::Type { from, to } => Some(TypeRewrite { from, to }),
        _ => None,
    })
}

fn rules(block: &Block) -> &[Rule] {
    block.plugin::<Log>().map_or(&[], |log| &log.rules)
}

fn scopes(block: &Block) -> Vec<Scope> {
    let mut scopes = Vec::new();
    for rule in rules(block) {
        let has = |class: &str| rule.classes.iter().any(|word| word.text == class);
        let takes_all = rule.classes.is_empty()
            || has("all")
            || has("success") && has("denial") && has("error");
        let is_readable = rule
            .format
            .as_ref()
            .is_none_or(|format| Format::new(&format.text).has_question());
        let mut zones: Vec<String> = rule
            .names
            .iter()
            .map(|word| name::normalize(&word.text))
            .collect();
        if zones.is_empty() {
            zones.push(".".into());
        }
        scopes.extend(zones.into_iter().map(|zone| Scope {
            zone,
            is_thorough: takes_all && is_readable,
        }));
    }
    scopes
}

/// The distinct formats that the configurations give to `log`, as far as their lines hold a question.
pub(super) fn formats(projects: &[&Project]) -> Vec<Format> {
    let mut formats = Vec::new();
    for project in projects {
        // The job that follows reports a project that cannot be loaded.
        for loaded in project.map(|_, loaded| loaded).unwrap_or_default() {
            let rules = loaded.servers.blocks.iter().flat_map(rules);
            for written in rules.filter_map(|rule| rule.format.as_ref()) {
                let format = Format::new(&written.text);
                if format.has_question() && !formats.contains(&format) {
                    formats.push(format);
                }
            }
        }
    }
    formats
}
