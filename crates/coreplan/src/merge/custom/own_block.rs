//! Server blocks that stand in for a `forward` or for hosts entries of the root block.

use std::collections::{BTreeSet, HashSet};

use coreplan_analysis::Loaded;
use coreplan_analysis::search::Probe;
use coreplan_coredns::dns::name;
use coreplan_coredns::plugin::Role;
use coreplan_coredns::plugins::forward::Forward;
use coreplan_coredns::plugins::hosts::Hosts;
use coreplan_coredns::server::{Act, Block};
use coreplan_syntax::{Span, path};

use super::{line, stem};
use crate::merge::blocks::root_blocks;
use crate::merge::hosts::is_entry;
use crate::merge::identity::{self, is_repeatable};
use crate::merge::line::{Line, Mark, comments_above, lay_out};
use crate::merge::overlay::Overlay;
use crate::merge::plan::Target;

/// The zones that hold all that the `forward` or the inline hosts entries at `span` answer for.
pub(super) fn zones_of(root: &Block, span: Span) -> Vec<String> {
    let routes = root
        .plugin::<Forward>()
        .into_iter()
        .flat_map(|forward| &forward.routes);
    let forwarded = routes
        .filter(|route| span.contains(route.span) && route.from != ".")
        .map(|route| route.from.clone());
    let hosts = root
        .plugin::<Hosts>()
        .filter(|hosts| span.contains(hosts.span));
    let entries = || hosts.into_iter().flat_map(|hosts| &hosts.inline.entries);
    let names = entries().map(|entry| entry.name.trim_start_matches("*.").to_string());
    let addresses = entries()
        .filter(|_| hosts.is_some_and(|hosts| !hosts.no_reverse))
        .filter_map(|entry| entry.address.clone().ok());
    forwarded
        .chain(names)
        .chain(addresses.map(name::reverse))
        .collect()
}

/// A block for `zones`, with those of the root block's directives that such queries meet.
pub(super) fn own_block(
    intended: &Loaded,
    root: &Block,
    zones: &[String],
    all_probes: &[Probe],
) -> String {
    let wanted: HashSet<&str> = zones.iter().map(String::as_str).collect();
    let inside = all_probes.iter().filter(|probe| {
        name::ancestors(&name::key(&probe.name)).any(|ancestor| wanted.contains(ancestor))
    });
    let steps = inside
        .flat_map(|probe| probe.ask(&intended.servers).trace)
        .filter(|step| step.depth == 0);
    let acts: BTreeSet<(Span, bool)> = steps
        .filter_map(|step| Some((step.span?, step.act == Act::Passed)))
        .collect();
    let mut lines = Vec::new();
    for directive in &root.written.directives {
        let found =
            Target::at(intended, directive.name().span).zip(root.instance(&directive.name().text));
        let Some((target, instance)) = found else {
            continue;
        };
        let is_needed = match instance.plugin.role() {
            Role::Setting => instance.spec.name == "bind",
            Role::Observer => instance.spec.name != "loop",
            Role::Filter => {
                !is_repeatable(instance.spec.name)
                    || acts.iter().any(|(at, _)| target.span().contains(*at))
            }
            Role::Backend => acts
                .iter()
                .any(|(at, passed)| !passed && target.span().contains(*at)),
        };
        lines.extend(is_needed.then(|| line(intended, target)));
    }
    let port = root
        .keys
        .iter()
        .find(|key| key.zone == ".")
        .map_or(53, |key| key.port);
    let keys: String = zones
        .iter()
        .map(|zone| format!("{}:{port} ", zone.trim_end_matches('.')))
        .collect();
    let body: String = lay_out(&lines)
        .lines()
        .map(|line| format!("\t{line}\n"))
        .collect();
    format!("{keys}{{\n{body}}}\n")
}

/// `base` without the blocks that an earlier merge made for lines like those of `overlays`, and the lines that they
/// stood in for. Such a block would take the queries that the overlays mean to change.
///
/// To `remove`, the lines lack what the overlays give.
pub(in crate::merge) fn take_back(
    base: &Loaded,
    overlays: &[Overlay],
    remove: bool,
) -> Option<(Loaded, Overlay)> {
    let root = *root_blocks(&base.servers.blocks).first()?;
    let directives = |block: &Block| -> Vec<Target> {
        block
            .written
            .directives
            .iter()
            .filter_map(|directive| Target::at(base, directive.name().span))
            .collect()
    };
    let shared = directives(root);
    let key = format!("{}.server", stem(overlays));
    let is_root =
        |block: &&Line| matches!(&block.words[..], [key] if key == "." || key.starts_with(".:"));
    let headed = overlays
        .iter()
        .flat_map(|overlay| &overlay.blocks)
        .filter(is_root)
        .flat_map(Line::children);
    let given: Vec<&Line> = overlays
        .iter()
        .flat_map(|overlay| &overlay.loose)
        .chain(headed)
        .collect();
    let mut edits = Vec::new();
    let mut lines = Vec::new();
    for block in &base.servers.blocks {
        if path::file_name(&base.servers.sources[block.head().source].path) != key {
            continue;
        }
        let is_copy = |target: &Target| {
            shared
                .iter()
                .any(|theirs| line(base, *target).stands_as(theirs.node))
        };
        let own: Vec<Target> = directives(block)
            .into_iter()
            .filter(|target| !is_copy(target))
            .collect();
        let [own] = own[..] else { continue };
        let zones: BTreeSet<String> = zones_of(block, own.span())
            .iter()
            .map(|zone| name::normalize(zone))
            .collect();
        let identity = identity::of_target(own);
        let ours: Vec<&Line> = given
            .iter()
            .copied()
            .filter(|line| identity::of_line(line) == identity)
            .collect();
        if ours.is_empty() || !block.keys.iter().all(|key| zones.contains(&key.zone)) {
            continue;
        }
        let whole = Target::at(base, block.head())?;
        if comments_above(whole.tree.content(), whole.node.range.start).is_empty() {
            edits.push((whole.source, whole.tree.remove(whole.node)));
            lines.extend(if remove {
                remainder(base, own, &ours)
            } else {
                Some(line(base, own))
            });
        }
    }
    let without = base.edited(&edits).filter(|_| !edits.is_empty())?;
    Some((without, Overlay::of_lines(&key, lines)))
}

/// What `--remove` leaves of `own`.
fn remainder(base: &Loaded, own: Target, ours: &[&Line]) -> Option<Line> {
    let ours = || ours.iter().filter(|line| line.mark != Mark::Remove);
    let mut left = line(base, own);
    if left.name() != "hosts" {
        return Some(left).filter(|_| !ours().any(|line| line.stands_as(own.node)));
    }
    let given: HashSet<&[String]> = ours()
        .flat_map(|line| line.kept())
        .map(|entry| &entry.words[..])
        .collect();
    let lines = own.children().zip(left.body.take()?);
    let kept: Vec<_> = lines
        .filter(|(child, line)| !is_entry(child) || !given.contains(&line.words[..]))
        .collect();
    let has_entries = kept.iter().any(|(child, _)| is_entry(child));
    left.body = Some(kept.into_iter().map(|(_, line)| line).collect());
    has_entries.then_some(left)
}
