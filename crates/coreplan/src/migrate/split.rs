//! Gives upstreams that cannot share a server block one each.

use std::collections::{BTreeSet, HashMap, HashSet};

use coreplan_analysis::{Loaded, SourceEdit};
use coreplan_coredns::dns::name;
use coreplan_coredns::plugin::{Matcher, Role};
use coreplan_coredns::server::{Block, Instance, Key};
use coreplan_syntax::{Edit, Node, Span};

use super::lines;
use super::routes::Line;
use super::work::Rewrite;

/// Settings that say how a block listens and where its files are. The others belong to the process.
const LISTENING: &[&str] = &["bind", "debug", "multisocket", "root", "timeouts", "tls"];

/// The block keeps the line for its first zone. Each zone that another line serves gets a block of its own.
///
/// The zones in question are those of the lines, of their `except` options and of the block's keys. For each that
/// queries can reach, it finds the line that takes it. A zone needs a new block unless the same line takes the nearest
/// zone above it, whose block then covers it. `lines` are in the order of their priority.
pub(super) fn split(
    loaded: &Loaded,
    block: &Block,
    lines: &[Line],
    served: &HashSet<(&str, u16)>,
) -> Vec<Rewrite> {
    let Some((home, (tree, node))) = block.keys.first().zip(loaded.node(block.head())) else {
        return Vec::new();
    };
    let mut by_zone: HashMap<&str, Vec<usize>> = HashMap::new();
    for (at, line) in lines.iter().enumerate() {
        by_zone.entry(&line.route.from).or_default().push(at);
    }
    let taker = |zone: &str| {
        let candidates = name::ancestors(zone)
            .filter_map(|above| by_zone.get(above))
            .flatten()
            .copied();
        candidates.filter(|at| lines[*at].route.takes(zone)).min()
    };
    let zones = lines
        .iter()
        .flat_map(|line| line.route.except.names().chain([line.route.from.as_str()]));
    let zones: BTreeSet<&str> = zones
        .chain(block.keys.iter().map(|key| key.zone.as_str()))
        .collect();
    let own: HashSet<(&str, u16)> = block
        .keys
        .iter()
        .map(|key| (key.zone.as_str(), key.port))
        .collect();
    // The block's keys through which queries for a zone arrive, if no other block is nearer.
    let entries = |zone: &str| -> Vec<&Key> {
        let nearest = |port| name::ancestors(zone).find(|above| served.contains(&(*above, port)));
        block
            .keys
            .iter()
            .filter(|key| nearest(key.port) == Some(&key.zone))
            .collect()
    };
    let reached = |zone: &&&str| !entries(zone).is_empty();
    let keeper = taker(&home.zone)
        .or_else(|| {
            zones
                .iter()
                .filter(reached)
                .filter_map(|zone| taker(zone))
                .max()
        })
        .unwrap_or(0);
    let mut new_blocks: Vec<Vec<SourceEdit>> = vec![Vec::new(); lines.len()];
    let others = others(loaded, block);
    let source = block.head().source;
    for zone in zones.iter().filter(reached) {
        let Some(at) = taker(zone) else { continue };
        let is_key = entries(zone)
            .iter()
            .any(|key| own.contains(&(*zone, key.port)));
        let above = name::ancestors(zone)
            .skip(1)
            .filter(|above| !is_key && zones.contains(above))
            .find_map(taker);
        if at == above.unwrap_or(keeper) {
            continue;
        }
        let keys: Vec<String> = entries(zone)
            .iter()
            .map(|key| key_for(loaded, key, zone, &lines[at]))
            .collect();
        let Line {
            tree: own_tree,
            node: own,
            ..
        } = lines[at];
        // The comments of the line that the old block keeps stay there.
        let range = if at == keeper {
            own.range.clone()
        } else {
            lines::with_comments(own_tree, own)
        };
        let body = lines::copy(own_tree, range) + &copies(loaded, &others, zone);
        let text = format!("{} {{\n{body}}}", keys.join(" "));
        // A block without braces runs to the end of its file.
        let edit = if node.body.as_ref().is_some_and(|body| body.open.is_none()) {
            tree.insert_before(node, &format!("{text}\n\n"))
        } else {
            tree.insert_after(node, &format!("\n{text}"))
        };
        new_blocks[at].push((source, edit));
        let given_up = entries(zone).into_iter().filter(|key| key.zone == *zone);
        new_blocks[at].extend(
            given_up
                .filter_map(|key| without_key(node, key))
                .map(|edit| (source, edit)),
        );
    }
    let mut rewrites = Vec::new();
    for (at, (line, mut edits)) in lines.iter().zip(new_blocks).enumerate() {
        let plugin = line.node.name();
        let zone = &line.route.from;
        let reason = if at == keeper {
            if edits.is_empty() {
                continue;
            }
            format!("This `{plugin}` is repeated in a block for the zones that another excepts.")
        } else if edits.is_empty() {
            format!("This `{plugin}` is removed. No query for {zone} reaches it.")
        } else {
            format!(
                "`{plugin}` for {zone} moves to a block of its own, with copies of the plugins that its queries \
                 pass. It can no longer share a block with the other upstreams."
            )
        };
        if at != keeper {
            edits.push((line.route.span.source, lines::cut(line.tree, line.node)));
        }
        rewrites.push(Rewrite {
            at: line.route.span,
            reason,
            edits: Ok(edits),
        });
    }
    rewrites
}

/// `zone` with the scheme and port of `key`, as they are written.
fn key_for(loaded: &Loaded, key: &Key, zone: &str, line: &Line) -> String {
    let written = loaded
        .servers
        .sources
        .slice(key.span)
        .trim_matches(['"', ',']);
    let (scheme, rest) = written.split_at(written.find("://").map_or(0, |at| at + 3));
    let port = rest
        .rfind(':')
        .map(|at| &rest[at..])
        .filter(|port| !port.contains('/'))
        .unwrap_or_default();
    let spelt = line
        .node
        .arguments()
        .first()
        .filter(|word| line.route.from == zone && word.text.contains(['{', '_']));
    format!(
        "{scheme}{}{port}",
        spelt.map_or(zone.trim_end_matches('.'), |word| &word.text)
    )
}

/// The first key stays, so another has one before it, whose comma it takes along.
fn without_key(block: &Node, key: &Key) -> Option<Edit> {
    let pair = block
        .words
        .windows(2)
        .find(|pair| pair[1].range == key.span.range())?;
    let [start, end] =
        [0, 1].map(|at| pair[at].range.end - usize::from(pair[at].text.ends_with(',')));
    Some(Edit::delete(start..end))
}

/// A directive that a new block may need, with the only zones that it answers for, if it is limited so.
struct Other {
    at: Span,
    zones: Option<HashSet<String>>,
}

fn others(loaded: &Loaded, block: &Block) -> Vec<Other> {
    let zones = |instance: &Instance| {
        let mut zones = HashSet::new();
        let mut has_zone = false;
        instance
            .plugin
            .matchers(&loaded.servers, &mut |matcher, _| {
                has_zone |= matches!(matcher, Matcher::Zone(_));
                if let Matcher::Zone(name) | Matcher::Name(name) = matcher {
                    zones.insert(name);
                }
            });
        instance.plugin.entries(&loaded.servers, &mut |entry| {
            zones.insert(entry.name.into());
        });
        if has_zone { Some(zones) } else { None }
    };
    let is_backend =
        |instance: &&Instance| instance.plugin.role() == Role::Backend && instance.gap.is_none();
    let limits: HashMap<&str, _> = block
        .plugins
        .iter()
        .filter(is_backend)
        .map(|instance| (instance.spec.name, zones(instance)))
        .collect();
    let is_needed = |name: &str| match block.instance(name).map(|instance| instance.plugin.role()) {
        Some(Role::Setting) => LISTENING.contains(&name),
        _ => !matches!(name, "forward" | "proxy"),
    };
    let names = block
        .written
        .directives
        .iter()
        .map(|directive| directive.name())
        .filter(|name| is_needed(&name.text));
    let known = names.map(|name| Other {
        at: name.span,
        zones: limits.get(&*name.text).cloned().flatten(),
    });
    known
        .chain(block.written.gaps.iter().map(|gap| Other {
            at: gap.span,
            zones: None,
        }))
        .collect()
}

/// The other directives that a new block for `zone` needs.
fn copies(loaded: &Loaded, others: &[Other], zone: &str) -> String {
    let overlaps = |other: &String| name::is_in(other, zone) || name::is_in(zone, other);
    let needed = others.iter().filter(|other| {
        other
            .zones
            .as_ref()
            .is_none_or(|zones| zones.iter().any(overlaps))
    });
    needed
        .filter_map(|other| loaded.node(other.at))
        .map(|(tree, node)| lines::copy(tree, node.range.clone()))
        .collect()
}
