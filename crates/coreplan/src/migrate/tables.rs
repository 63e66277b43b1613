//! Runs the rewrites that named changes carry, in the order in which the move meets them.

use std::collections::{BTreeSet, HashSet};

use coreplan_coredns::core_changes::{CORE, Subject};
use coreplan_coredns::plugins::{self, transfer};
use coreplan_coredns::release::Change;
use coreplan_coredns::server::Block;
use coreplan_coredns::spec::{PluginSpec, Repeat};
use coreplan_syntax::{Directive, Span};

use super::work::{ChangeId, Rewrite, Work, Written, directives, written};

pub(super) fn migrate(work: &mut Work) {
    remove_unread(work);
    guard_transfers(work);

    let all = plugins::ALL
        .iter()
        .flat_map(|spec| own_changes(spec))
        .chain(core_changes())
        .map(|(_, change)| change);
    let met = all
        .filter(|change| change.migrate.is_some())
        .filter_map(|change| Some((work.crossing(change)?.1, change.id)));
    let mut passes = Vec::from_iter(BTreeSet::from_iter(met));
    if !work.is_upwards() {
        passes.reverse();
    }
    for (edge, id) in passes {
        let mut rewrites = Vec::new();
        let mut settled = Vec::new();
        for directive in directives(&work.loaded) {
            let own = plugins::find(directive.name())
                .into_iter()
                .flat_map(own_changes);
            for (subject, change) in own.chain(core_changes()) {
                let is_due =
                    change.id == id && work.crossing(change).is_some_and(|(_, at)| at == edge);
                if !is_due {
                    continue;
                }
                let Some(rewrite) = rewrite(work, &directive, change) else {
                    continue;
                };
                rewrites.push(rewrite);
                settled.push(ChangeId::new(subject, change));
            }
        }
        work.settled.extend(settled);
        work.apply(rewrites);
    }
}

fn own_changes(spec: &'static PluginSpec) -> impl Iterator<Item = (Subject, &'static Change)> {
    spec.changes
        .iter()
        .map(|change| (Subject::Plugin(spec.name), *change))
}

fn core_changes() -> impl Iterator<Item = (Subject, &'static Change)> {
    CORE.iter()
        .flat_map(|(list, subject)| list.iter().map(|change| (*subject, *change)))
}

fn rewrite(work: &Work, directive: &Written, change: &Change) -> Option<Rewrite> {
    let name = directive.name();
    match change.migrate?(directive.tree, directive.node, work.crossing(change)?.0) {
        Ok(edits) if edits.is_empty() => None,
        Ok(edits) => Some(Rewrite::new(
            directive.at,
            format!("`{name}` is rewritten. {}", work.sentence(change)),
            edits,
        )),
        Err(why) => Some(Rewrite::refused(
            directive.at,
            format!("`{name}` cannot be rewritten: {why}"),
        )),
    }
}

/// A repeat that the first release skips would take effect, or be an error, in one that reads it.
fn remove_unread(work: &mut Work) {
    let loaded = &work.loaded;
    let from = work.from;
    let to = work.to;
    let instances = || {
        loaded
            .servers
            .blocks
            .iter()
            .flat_map(|block| &block.plugins)
    };
    let read: HashSet<Span> = instances()
        .map(|instance| instance.stanzas[0].name.span)
        .collect();
    let skips = |repeat| matches!(repeat, Repeat::FirstOnly);
    let mut rewrites = Vec::new();
    for instance in instances().filter(|instance| {
        skips(instance.spec.repeat_in(from)) && !skips(instance.spec.repeat_in(to))
    }) {
        for name in instance
            .stanzas
            .iter()
            .map(|stanza| &stanza.name)
            .filter(|name| !read.contains(&name.span))
        {
            let reason = format!(
                "This `{name}` is removed. {from} reads only a block's first, and {to} reads all."
            );
            rewrites.extend(
                loaded
                    .node(name.span)
                    .map(|(tree, node)| Rewrite::new(name.span, reason, [tree.remove(node)])),
            );
        }
    }
    work.apply(rewrites);
}

/// The rewrites of `transfer` see one directive's neighbours, so they cannot tell who may copy a zone that is imported.
fn guard_transfers(work: &mut Work) {
    let loaded = &work.loaded;
    let parent = |directive: &Directive| {
        let Written { at, tree, .. } = written(loaded, directive)?;
        Some((
            at.source,
            tree.path_to(at.range().start)
                .iter()
                .rev()
                .nth(1)
                .map(|parent| parent.range.start),
        ))
    };
    let scattered = |block: &Block| {
        let is_involved = |directive: &&Directive| {
            directive.name().is("transfer") || transfer::HOLDERS.contains(&&*directive.name().text)
        };
        let involved = || block.written.directives.iter().filter(is_involved);
        let grant =
            involved().find(|directive| directive.tokens.iter().any(|word| word.is("to")))?;
        let why = "zone transfers cannot be rewritten safely while imports spread the block's zones over several \
                   places; write them in one";
        let home = parent(grant);
        if involved().all(|directive| parent(directive) == home) {
            return None;
        }
        Some(Rewrite::refused(grant.name().span, why))
    };
    if work.crossing(&transfer::SERVES_ZONES).is_some() {
        work.apply(loaded.servers.blocks.iter().filter_map(scattered).collect());
    }
}
