//! Moves permissions between the `transfer to` option and the `transfer` plugin, without widening any.

use std::collections::{BTreeSet, HashMap};

use coreplan_syntax::{Edit, Node, Tree, Word};

use crate::dns::name;
use crate::plugins::rewrites::without_options;
use crate::release::{Direction, Release};
use crate::zones;

/// The plugins that had the option.
pub const HOLDERS: &[&str] = &["file", "auto", "secondary", "kubernetes"];

/// The directives that stand beside one, and the zones that they inherit.
struct Surroundings<'a> {
    directives: &'a [Node],
    keys: Vec<String>,
    /// The first `transfer` directive that lists each zone.
    grants: HashMap<String, &'a Node>,
}

impl<'a> Surroundings<'a> {
    fn of(tree: &'a Tree, directive: &Node) -> Self {
        let (directives, keys) = match tree.path_to(directive.range.start).as_slice() {
            [block, _, ..] if !block.name().starts_with('(') => {
                (block.children(), names(&block.words))
            }
            // A snippet or an imported file may be used in any block.
            [snippet, _, ..] => (snippet.children(), vec![".".into()]),
            _ => (tree.nodes.as_slice(), vec![".".into()]),
        };
        let mut around = Self {
            directives,
            keys,
            grants: HashMap::new(),
        };
        for grant in around.named(&["transfer"]) {
            for zone in around.zones(grant) {
                around.grants.entry(zone).or_insert(grant);
            }
        }
        around
    }

    fn zones(&self, directive: &Node) -> Vec<String> {
        if zone_words(directive).is_empty() {
            self.keys.clone()
        } else {
            names(zone_words(directive))
        }
    }

    fn named(&self, plugins: &'static [&str]) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.directives
            .iter()
            .filter(|directive| plugins.contains(&directive.name()))
    }

    /// The `transfer` directive that rules `zone`: the first with the longest zone above it.
    fn grant_for(&self, zone: &str) -> Option<&'a Node> {
        name::ancestors(zone).find_map(|above| self.grants.get(above).copied())
    }
}

fn names(words: &[Word]) -> Vec<String> {
    words
        .iter()
        .flat_map(|word| zones::normalize(word.text.trim_end_matches(','), Release::newest()))
        .collect()
}

fn zone_words(directive: &Node) -> &[Word] {
    directive
        .arguments()
        .get(usize::from(directive.name() == "file")..)
        .unwrap_or_default()
}

/// `kubernetes` transfers only its cluster domain.
fn is_handed_out(holder: &Node, zone: &str) -> bool {
    holder.name() != "kubernetes" || !name::is_reverse(&name::join("1", zone))
}

fn is_option(line: &Node) -> bool {
    line.name() == "transfer"
        && line
            .arguments()
            .first()
            .is_some_and(|word| word.text == "to")
}

/// The addresses that a directive allows, in either form.
fn peers<'a>(directive: &'a Node) -> Vec<&'a Word> {
    let listed = |line: &'a Node| match line.name() {
        "to" => line.arguments(),
        _ if is_option(line) => &line.arguments()[1..],
        _ => &[],
    };
    directive.children().iter().flat_map(listed).collect()
}

fn allowed(directive: &Node) -> BTreeSet<&str> {
    peers(directive)
        .into_iter()
        .map(|word| word.text.as_str())
        .collect()
}

/// Each word as it is written, after a space.
fn spelt<'a>(tree: &Tree, words: impl IntoIterator<Item = &'a Word>) -> String {
    words
        .into_iter()
        .flat_map(|word| [" ", &tree.content()[word.range.clone()]])
        .collect()
}

/// Turns a plugin's `transfer to` options into a `transfer` directive.
pub fn migrate_option(
    tree: &Tree,
    directive: &Node,
    direction: Direction,
) -> Result<Vec<Edit>, String> {
    if direction == Direction::Into {
        return Ok(Vec::new());
    }
    let mut edits = without_options(tree, directive, is_option);
    let around = Surroundings::of(tree, directive);
    let ours = allowed(directive);
    if ours.is_empty() {
        return Ok(edits);
    }
    let mut zones = around.zones(directive);
    zones.retain(|zone| zone_words(directive).is_empty() || is_handed_out(directive, zone));
    let own_grant = |zone: &String| around.grants.get(zone).copied();
    for other in around
        .named(HOLDERS)
        .filter(|other| other.range != directive.range)
    {
        let differs = |zone: &String| allowed(own_grant(zone).unwrap_or(other)) != ours;
        let is_covered = |zone: &String| zones.iter().any(|ours| name::is_in(zone, ours));
        if let Some(zone) = around
            .zones(other)
            .into_iter()
            .filter(is_covered)
            .find(differs)
        {
            let plugin = other.name();
            return Err(format!(
                "a `transfer` directive for this zone would also cover {zone}, which `{plugin}` does not hand to the \
                 same servers; give one of them a server block of its own"
            ));
        }
    }
    if let Some(zone) = zones
        .iter()
        .find(|zone| own_grant(zone).is_some_and(|grant| allowed(grant) != ours))
    {
        return Err(format!(
            "a `transfer` directive already lists other servers for {zone}; keep one of the two lists"
        ));
    }
    if zones.iter().any(|zone| own_grant(zone).is_none()) {
        let listed = zone_words(directive).iter();
        let listed = listed.filter(|word| {
            names(std::slice::from_ref(word))
                .iter()
                .all(|zone| is_handed_out(directive, zone))
        });
        let zones = spelt(tree, listed);
        let peers = spelt(tree, peers(directive));
        edits.push(tree.insert_after(directive, &format!("transfer{zones} {{\n\tto{peers}\n}}")));
    }
    Ok(edits)
}

/// Turns a `transfer` directive into a `transfer to` option of each plugin whose zones it rules.
pub fn migrate_plugin(
    tree: &Tree,
    grant: &Node,
    direction: Direction,
) -> Result<Vec<Edit>, String> {
    if direction == Direction::Into {
        return Ok(Vec::new());
    }
    let around = Surroundings::of(tree, grant);
    let is_ours = |zone: &String| {
        around
            .grant_for(zone)
            .is_some_and(|ruling| ruling.range == grant.range)
    };
    let mut edits = Vec::new();
    let granted = around.zones(grant);
    for holder in around.named(HOLDERS) {
        let mut zones = around.zones(holder);
        zones.retain(|zone| is_handed_out(holder, zone));
        let is_scanned = |zone: &String| {
            holder.name() == "auto" && granted.iter().any(|granted| name::is_in(granted, zone))
        };
        let Some(first) = zones.iter().find(|zone| is_ours(zone) || is_scanned(zone)) else {
            continue;
        };
        let differs = |zone: &&String| {
            around
                .grant_for(zone)
                .is_none_or(|other| allowed(other) != allowed(grant))
        };
        if let Some(zone) = zones.iter().find(differs) {
            let plugin = holder.name();
            return Err(format!(
                "`transfer to` in `{plugin}` would also cover {zone}, which is not handed to the same servers; \
                 give it a directive or a server block of its own"
            ));
        }
        if is_ours(first) && allowed(holder) != allowed(grant) {
            edits.extend(
                tree.append_inside(holder, &format!("transfer to{}", spelt(tree, peers(grant)))),
            );
        }
    }
    let may_hold_zones = ["import", "k8s_external"];
    if let Some(other) = around
        .directives
        .iter()
        .find(|directive| edits.is_empty() && may_hold_zones.contains(&directive.name()))
    {
        let plugin = other.name();
        return Err(format!(
            "its zones may come from `{plugin}`, where `transfer to` cannot be added"
        ));
    } else if around.named(HOLDERS).next().is_none() {
        return Err(
            "no plugin beside it holds a zone; add `transfer to` to the one that does".into(),
        );
    }
    edits.push(tree.remove(grant));
    Ok(edits)
}
