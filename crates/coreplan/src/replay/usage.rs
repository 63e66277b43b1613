//! Finds the server blocks and rules that no logged query uses.
//!
//! Someone may delete what is listed here, so a line is listed only if the log would show a query that used it.

use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_coredns::plugin::Role;
use coreplan_coredns::plugins::acl::Acl;
use coreplan_coredns::plugins::rewrite::{Action, Rewrite};
use coreplan_coredns::server::{Act, Block, Instance, Reply};
use coreplan_coredns::setup::Stanza;
use coreplan_syntax::Span;

use super::destinations::stanza_of;
use super::{LoggedBlock, UnusedRule};
use crate::traffic::Logging;

pub struct Usage<'a> {
    loaded: &'a Loaded,
    /// What happened in each block, by its position.
    blocks: Vec<BlockUsage>,
}

#[derive(Clone, Default)]
struct BlockUsage {
    is_entered: bool,
    /// Whether the simulator lost track of a query here, which may then have gone on to any rule.
    has_unknown: bool,
    /// The rules that matched a query.
    matches: HashSet<Span>,
    /// The places at which a query ended, each with its plugin.
    endings: HashSet<(&'static str, Span)>,
}

impl<'a> Usage<'a> {
    pub fn new(loaded: &'a Loaded) -> Self {
        Self {
            loaded,
            blocks: vec![BlockUsage::default(); loaded.servers.blocks.len()],
        }
    }

    pub fn add(&mut self, reply: &Reply) {
        for step in &reply.trace {
            let (Some(block), Some(span)) = (step.block, step.span) else {
                continue;
            };
            let usage = &mut self.blocks[block];
            match step.act {
                Act::Skipped => {}
                Act::Entered => usage.is_entered = true,
                Act::Unknown => usage.has_unknown = true,
                Act::Passed | Act::Rewrote | Act::Altered => {
                    usage.matches.insert(span);
                }
                Act::Answered | Act::Forwarded | Act::Failed => {
                    usage.matches.insert(span);
                    usage.endings.insert((step.plugin, span));
                }
            }
        }
    }

    /// The blocks that no query entered, and then those of which the log cannot tell.
    pub fn blocks(&self, logging: &Logging) -> (Vec<LoggedBlock>, Vec<LoggedBlock>) {
        let mut unused = Vec::new();
        let mut unlogged = Vec::new();
        // A query whose block could not be chosen may have entered any.
        let is_sure = !self
            .blocks
            .iter()
            .any(|usage| usage.has_unknown && !usage.is_entered);
        for (block, usage) in self.loaded.servers.blocks.iter().zip(&self.blocks) {
            let named = || LoggedBlock {
                block: block.title(),
                location: self.loaded.location(block.head()),
            };
            // A block with only settings, such as `health`, is not there for queries.
            if block.chain().next().is_none() && block.gaps.is_empty() {
                continue;
            }
            if !logging.logs_block(block) {
                unlogged.push(named());
            } else if !usage.is_entered && is_sure {
                unused.push(named());
            }
        }
        (unused, unlogged)
    }

    pub fn unused_rules(&self, logging: &Logging) -> Vec<UnusedRule> {
        let mut unused = Vec::new();
        for (block, usage) in self.loaded.servers.blocks.iter().zip(&self.blocks) {
            if !usage.is_entered || usage.has_unknown || !logging.logs_block(block) {
                continue;
            }
            let mut spans = usage.unmatched_rules(block);
            for backend in block
                .chain()
                .filter(|instance| instance.plugin.role() == Role::Backend)
            {
                let idle = usage.idle_directives(self.loaded, backend);
                spans.extend(
                    idle.into_iter()
                        .map(|stanza| (backend.spec.name, stanza.head())),
                );
            }
            spans.sort_by_key(|(_, span)| (span.source, span.range().start));
            unused.extend(
                spans
                    .into_iter()
                    .map(|(plugin, span)| self.rule(block, plugin, span)),
            );
        }
        unused
    }

    fn rule(&self, block: &Block, plugin: &'static str, span: Span) -> UnusedRule {
        let written = &self.loaded.servers.sources[span.source].text.content[span.range()];
        UnusedRule {
            block: block.title(),
            plugin,
            text: Vec::from_iter(written.split_whitespace()).join(" "),
            location: self.loaded.location(span),
        }
    }
}

impl BlockUsage {
    fn unmatched_rules(&self, block: &Block) -> Vec<(&'static str, Span)> {
        let mut rules = Vec::new();
        for rule in block
            .plugin::<Rewrite>()
            .iter()
            .flat_map(|rewrite| &rewrite.rules)
        {
            // The log has the type and the class as they are after the rules, and nothing of EDNS options.
            if !matches!(
                rule.action,
                Action::Type { .. } | Action::Class { .. } | Action::Edns(_)
            ) {
                rules.push(("rewrite", rule.span));
            }
        }
        for list in block.plugin::<Acl>().iter().flat_map(|acl| &acl.lists) {
            rules.extend(list.rules.iter().map(|rule| ("acl", rule.span)));
        }
        rules.retain(|(_, span)| !self.matches.contains(span));
        rules
    }

    /// The directives of a backend at which no query ended.
    fn idle_directives<'b>(&self, loaded: &Loaded, backend: &'b Instance) -> Vec<&'b Stanza> {
        let endings = self
            .endings
            .iter()
            .filter(|(plugin, _)| *plugin == backend.spec.name);
        let used: Option<HashSet<Span>> = endings
            .map(|(_, span)| Some(stanza_of(loaded, backend, *span)?.span))
            .collect();
        // An answer from a file that no directive names, such as an included one, may be that of any.
        let Some(used) = used else {
            return Vec::new();
        };
        let mut idle = Vec::new();
        for stanza in &backend.stanzas {
            if !used.contains(&stanza.span) {
                idle.push(stanza);
            } else if stanza
                .option("next")
                .or(stanza.option("next_on_nodata"))
                .is_some()
            {
                // The upstream's reply decides whether the later directives are asked.
                break;
            }
        }
        idle
    }
}
