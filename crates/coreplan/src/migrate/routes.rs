//! Keeps each query with its upstreams, where a block has several `forward` or `proxy` lines.
//!
//! The longest zone wins among `proxy` lines, the first among `forward` lines, and old releases allow one `forward`.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use coreplan_analysis::Loaded;
use coreplan_analysis::search::probes;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::plugins::forward::{Forward, Route, SEVERAL};
use coreplan_coredns::plugins::proxy::{DEPRECATED, Proxy};
use coreplan_coredns::server::Block;
use coreplan_syntax::{Edit, Node, Span, Tree};

use super::split::split;
use super::work::{Rewrite, Work, note};
use super::{lines, proxy};
use crate::diff::change_of_reply;
use crate::rewrite::on_release;

/// A route with its text.
pub(super) struct Line<'a> {
    pub route: &'a Route,
    pub tree: &'a Tree,
    pub node: &'a Node,
}

pub(super) fn migrate(work: &mut Work) {
    if !work.to.has(&DEPRECATED) && work.to.has(&SEVERAL) == work.from.has(&SEVERAL) {
        return;
    }
    let untouched = Work::new(&work.loaded, work.to);
    // The reasons are placed while the lines still stand where the user wrote them.
    let conversions = proxy::conversions(work).into_iter();
    work.reasons
        .extend(conversions.map(|conversion| note(&work.loaded, conversion.at, conversion.reason)));
    rearrange(work);
    let given = work.reasons.len();
    work.apply(proxy::conversions(work));
    work.reasons.truncate(given);
    // A deprecated `proxy` that cannot be converted still works.
    let fails = !work.obstacles.is_empty() || !work.to.has_plugin("grpc") && has_grpc(&work.loaded);
    if fails && work.to.has_plugin("proxy") && work.from.has_plugin("proxy") {
        *work = untouched;
    }
}

fn has_grpc(loaded: &Loaded) -> bool {
    loaded
        .servers
        .blocks
        .iter()
        .flat_map(|block| &block.written.directives)
        .any(|directive| directive.name().is("grpc"))
}

/// The new arrangement is one that the first release can read too, so the two are compared there.
fn rearrange(work: &mut Work) {
    let loaded = &work.loaded;
    let keys = loaded.servers.blocks.iter().flat_map(|block| &block.keys);
    let served: HashSet<(&str, u16)> = keys.map(|key| (key.zone.as_str(), key.port)).collect();
    let mut rewrites = Vec::new();
    for block in &loaded.servers.blocks {
        let lines = by_priority(loaded, block);
        let may_share =
            work.to.has(&SEVERAL) && !lines.iter().any(|line| proxy::speaks_grpc(line.node));
        match lines.len() {
            0 | 1 => {}
            _ if may_share && is_in_order(block, &lines) => {}
            _ if may_share && are_neighbours(&lines) => rewrites.push(reorder(&lines)),
            _ => rewrites.extend(split(loaded, block, &lines, &served)),
        }
    }
    if !rewrites.is_empty() {
        let before = on_release(loaded, work.from);
        work.apply(rewrites);
        let after = &work.loaded;
        work.obstacles
            .extend(rerouted(&before, after).map(|(at, why)| note(&before, at, why)));
    }
}

fn by_priority<'a>(loaded: &'a Loaded, block: &'a Block) -> Vec<Line<'a>> {
    let mut proxies = Vec::from_iter(
        block
            .plugin::<Proxy>()
            .into_iter()
            .flat_map(|proxy| &proxy.routes),
    );
    proxies.sort_by_key(|route| Reverse(route.from.len()));
    let routes = block
        .plugin::<Forward>()
        .into_iter()
        .flat_map(|forward| &forward.routes)
        .chain(proxies);
    routes
        .filter_map(|route| {
            loaded
                .node(route.span)
                .map(|(tree, node)| Line { route, tree, node })
        })
        .collect()
}

/// Whether each line is written after those that win over it.
fn is_in_order(block: &Block, lines: &[Line]) -> bool {
    let start = |span: Span| (span.source, span.range().start);
    let ranks: HashMap<_, _> = lines
        .iter()
        .zip(0..)
        .map(|(line, rank)| (start(line.route.span), (line.route, rank)))
        .collect();
    let mut weakest: HashMap<&str, usize> = HashMap::new();
    let mut written = block
        .written
        .directives
        .iter()
        .filter_map(|directive| ranks.get(&start(directive.name().span)));
    let is_mixed = block.plugin::<Forward>().is_some() && block.plugin::<Proxy>().is_some();
    if is_mixed {
        return written.map(|(_, rank)| rank).is_sorted();
    }
    written.all(|(route, rank)| {
        let is_clear = name::ancestors(&route.from)
            .all(|zone| weakest.get(zone).is_none_or(|above| above < rank));
        weakest.insert(&route.from, *rank);
        is_clear
    })
}

fn are_neighbours(lines: &[Line]) -> bool {
    let parent = |line: &Line| {
        let path = line.tree.path_to(line.node.range.start);
        (
            line.route.span.source,
            path.iter().rev().nth(1).map(|parent| parent.range.start),
        )
    };
    lines
        .windows(2)
        .all(|pair| parent(&pair[0]) == parent(&pair[1]))
}

fn reorder(lines: &[Line]) -> Rewrite {
    let texts: Vec<_> = lines
        .iter()
        .map(|line| lines::with_comments(line.tree, line.node))
        .collect();
    let mut slots = texts.clone();
    slots.sort_by_key(|slot| slot.start);
    let moves = slots
        .into_iter()
        .zip(texts)
        .map(|(slot, text)| Edit::new(slot, &lines[0].tree.content()[text]));
    let reason = "The longest zones move first. `proxy` took the longest match, and `forward` takes the first.";
    Rewrite::new(lines[0].route.span, reason, moves)
}

/// A query that gets something else after the split, as when a `rewrite` leads it from one zone into another.
fn rerouted(before: &Loaded, after: &Loaded) -> Option<(Span, String)> {
    if !before.may_start() || !after.may_start() {
        return None;
    }
    // A DS query goes to the parent zone's block by design.
    let all = probes(&[&before.servers, &after.servers])
        .into_iter()
        .filter(|probe| probe.record_type != RecordType::DS);
    let (probe, reply) = all
        .map(|probe| (probe.clone(), probe.ask(&before.servers)))
        .find(|(probe, reply)| change_of_reply(reply, &probe.ask(&after.servers)).is_some())?;
    let block = reply.block.map(|at| before.servers.blocks[at].head());
    let why = format!(
        "the block's upstreams need a server block each, which would change what {} gets; split it by hand",
        name::text(&probe.name)
    );
    Some((
        reply
            .hops
            .first()
            .map(|hop| hop.span)
            .or(block)
            .unwrap_or_default(),
        why,
    ))
}
