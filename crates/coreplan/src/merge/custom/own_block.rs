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
    let reversed = hosts
        .filter(|hosts| !hosts.no_reverse)
        .into_iter()
        .flat_map(|hosts| &hosts.inline.entries);
    let addresses = reversed.filter_map(|entry| entry.address.clone().ok());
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
        if is_needed {
            lines.push(line(intended, target));
        }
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

/// The blocks that an earlier merge made for lines like those of some overlays. They would take the queries that the
/// overlays mean to change, so they are taken out first.
pub(super) struct StandIns<'a> {
    /// The base without those blocks.
    pub without: Loaded,
    key: String,
    /// The line that each block stood in for, with the overlays' lines of the same identity.
    originals: Vec<(Target<'a>, Vec<&'a Line>)>,
}

impl<'a> StandIns<'a> {
    /// The lines that the blocks stood in for.
    pub fn lines(&self, base: &Loaded) -> Overlay {
        Overlay::of_lines(
            &self.key,
            self.originals
                .iter()
                .map(|(own, _)| line(base, *own))
                .collect(),
        )
    }

    /// The same lines, without what the overlays give.
    pub fn other_lines(&self, base: &Loaded) -> Overlay {
        let lines = self
            .originals
            .iter()
            .filter_map(|(own, given)| remainder(base, *own, given));
        Overlay::of_lines(&self.key, lines.collect())
    }

    pub fn find(base: &'a Loaded, overlays: &'a [Overlay]) -> Option<Self> {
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
        let is_root = |block: &&Line| matches!(&block.words[..], [key] if key == "." || key.starts_with(".:"));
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
        let mut originals = Vec::new();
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
                originals.push((own, ours));
            }
        }
        if edits.is_empty() {
            return None;
        }
        Some(Self {
            without: base.edited(&edits)?,
            key,
            originals,
        })
    }
}

/// What `--remove` leaves of `own`.
fn remainder(base: &Loaded, own: Target, ours: &[&Line]) -> Option<Line> {
    let ours = || ours.iter().filter(|line| line.mark != Mark::Remove);
    let mut left = line(base, own);
    if left.name() != "hosts" {
        let is_given = ours().any(|line| line.stands_as(own.node));
        return if is_given { None } else { Some(left) };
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
    if has_entries { Some(left) } else { None }
}
