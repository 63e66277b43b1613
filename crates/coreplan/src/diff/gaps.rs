//! What could hide a change from the search.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use coreplan_analysis::Loaded;
use coreplan_coredns::plugin::{Matcher, Role};
use coreplan_coredns::server::{Block, Outcome, Reply};
use coreplan_syntax::Span;

use super::cause::data_files;
use super::edits::{Edit, Edits};
use super::{NEW, Note, OLD, Sides};

/// Outside the chain or only watching it, yet with a say in what is answered.
const STEERING: [&str; 5] = ["bind", "root", "view", "metadata", "geoip"];
/// Plugins, and words of theirs, that act on what an upstream says. An empty word stands for all.
const READING_REPLIES: [(&str, &str); 9] = [
    ("forward", "next"),
    ("forward", "next_on_nodata"),
    ("forward", "failover"),
    ("forward", "policy"),
    ("cache", "denial"),
    ("rewrite", "rcode"),
    ("autopath", ""),
    ("dns64", ""),
    ("minimal", ""),
];
/// Options that pick among the cluster's objects, so that one change which they make says nothing of the others.
/// The plugin's own line does so by its reverse zones.
const SELECTING: [&str; 5] = [
    "kubernetes",
    "labels",
    "namespace_labels",
    "ignore",
    "endpoint_pod_names",
];
const READING_CLUSTER: [&str; 3] = ["kubernetes", "k8s_external", "autopath"];

pub struct Gaps<'a> {
    sides: Sides<'a>,
    /// Whether the release or a data file differs, which can touch any block.
    differs_throughout: bool,
    /// The blocks of each side with an edit that can matter to a query.
    edited: [HashSet<usize>; 2],
    has_stand_in: bool,
    /// By their reason.
    unknown: BTreeMap<String, (usize, Option<Span>)>,
}

fn data(loaded: &Loaded) -> BTreeSet<Vec<&str>> {
    data_files(loaded)
        .map(|text| text.split_whitespace().collect())
        .collect()
}

fn unknown_text(loaded: &Loaded) -> BTreeMap<String, Span> {
    let all = loaded
        .servers
        .gaps
        .iter()
        .chain(loaded.servers.blocks.iter().flat_map(|block| &block.gaps));
    all.map(|gap| (gap.need.to_string(), gap.span)).collect()
}

fn can_matter(edit: &Edit, block: &Block) -> bool {
    let role = block
        .instance(edit.plugin)
        .map(|instance| instance.plugin.role());
    !matches!(role, Some(Role::Setting | Role::Observer)) || STEERING.contains(&edit.plugin)
}

impl<'a> Gaps<'a> {
    pub fn new(sides: Sides<'a>, edits: &Edits) -> Self {
        let edited = [OLD, NEW].map(|side| {
            let blocks = edits.by_block[side]
                .iter()
                .map(|(at, edits)| (&sides[side].servers.blocks[*at], edits));
            let edited = blocks
                .filter(|(block, own)| own.iter().any(|at| can_matter(&edits.all[*at], block)));
            edited.map(|(block, _)| block.index).collect()
        });
        let [old, new] = sides;
        let differs_throughout =
            old.servers.release != new.servers.release || data(old) != data(new);
        Self {
            sides,
            differs_throughout,
            edited,
            has_stand_in: false,
            unknown: BTreeMap::new(),
        }
    }

    fn differs(&self, side: usize, block: usize) -> bool {
        self.differs_throughout || self.edited[side].contains(&block)
    }

    fn differs_anywhere(&self) -> bool {
        self.differs_throughout || self.edited.iter().any(|blocks| !blocks.is_empty())
    }

    pub fn observe(&mut self, replies: &[Reply; 2]) {
        self.has_stand_in |= replies
            .iter()
            .any(|reply| reply.outcome == Outcome::Forwarded);
        let Some(side) = [NEW, OLD]
            .into_iter()
            .find(|side| replies[*side].outcome == Outcome::Unknown)
        else {
            return;
        };
        let meets_edit = |side: usize| {
            replies[side]
                .trace
                .iter()
                .filter_map(|step| step.block)
                .any(|block| self.differs(side, block))
        };
        if replies[OLD].reason != replies[NEW].reason || meets_edit(OLD) || meets_edit(NEW) {
            let span = replies[side].ending().and_then(|step| step.span);
            self.unknown
                .entry(
                    replies[side]
                        .reason
                        .as_ref()
                        .map(ToString::to_string)
                        .unwrap_or_default(),
                )
                .or_insert((side, span));
        }
    }

    /// `involved` are the edits to which a change was traced.
    pub fn finish(self, is_cut: bool, edits: &[Edit], involved: &HashSet<usize>) -> Vec<Note> {
        let gap = |text: String, side: usize, span: Option<Span>| {
            Note::new(text, span.map(|span| self.sides[side].location(span)))
        };
        let mut unknown = self.unknown.clone();
        let texts = self.sides.map(unknown_text);
        for side in [NEW, OLD] {
            for (need, span) in texts[side]
                .iter()
                .filter(|(need, _)| !texts[1 - side].contains_key(*need))
            {
                unknown.entry(need.clone()).or_insert((side, Some(*span)));
            }
        }
        // No query reaches a block whose zone is unknown.
        for side in [NEW, OLD] {
            let edited = self.sides[side]
                .servers
                .blocks
                .iter()
                .filter(|block| self.differs(side, block.index));
            for (need, span) in edited
                .flat_map(|block| &block.keys)
                .filter_map(|key| Some((key.unknown.as_ref()?, key.span)))
            {
                unknown
                    .entry(need.to_string())
                    .or_insert((side, Some(span)));
            }
        }
        let unknown = unknown.into_iter();
        let mut gaps: Vec<_> = unknown
            .map(|(why, (side, span))| gap(format!("some replies are unknown: {why}"), side, span))
            .collect();
        for side in [NEW, OLD] {
            for block in self.sides[side].servers.blocks.iter() {
                gaps.extend(
                    self.sampled(side, block)
                        .into_iter()
                        .map(|(text, span)| gap(text, side, Some(span))),
                );
            }
        }
        let selects = |edit: &Edit| edit.options.iter().any(|word| SELECTING.contains(word));
        for (_, edit) in edits
            .iter()
            .enumerate()
            .filter(|(at, edit)| !involved.contains(at) || selects(edit))
        {
            let need = self
                .need(edit)
                .map(|need| format!("{}: its effect depends on {need}", edit.text));
            gaps.extend(need.map(|text| gap(text, edit.side, Some(edit.span))));
        }
        if is_cut && self.differs_anywhere() {
            gaps.push(Note::new(
                "there are too many combinations of names, clients and listeners to try them all",
                None,
            ));
        }
        gaps
    }

    /// The tests in `block` that the search cannot cover, and that an edit can bear on.
    fn sampled(&self, side: usize, block: &Block) -> Vec<(String, Span)> {
        let mut found = Vec::new();
        let mut partial = None;
        let mut patterns = 0;
        // A view also decides which queries are left for other blocks.
        let is_near =
            |name| self.differs(side, block.index) || name == "view" && self.differs_anywhere();
        for instance in block
            .plugins
            .iter()
            .filter(|instance| is_near(instance.spec.name))
        {
            let name = instance.spec.name;
            instance.plugin.matchers(
                &self.sides[side].servers,
                &mut |matcher, span| match matcher {
                    Matcher::Regex(_) if found.len() < 8 => found.push((
                        format!("a regular expression in `{name}` was only sampled"),
                        span,
                    )),
                    Matcher::Opaque(what) if found.len() < 8 => {
                        found.push((format!("the search cannot cover {what}"), span))
                    }
                    Matcher::Prefix(_) | Matcher::Substring(_) if name != "local" => {
                        (partial, patterns) = (Some(span), patterns + 1)
                    }
                    Matcher::Suffix(_) => patterns += 1,
                    _ => {}
                },
            );
        }
        let text = "names that match several rules on parts of the name at once were only sampled";
        found.extend(
            partial
                .filter(|_| patterns > 1)
                .map(|span| (text.to_string(), span)),
        );
        found
    }

    /// What was not supplied, and might have shown what `edit` does.
    fn need(&self, edit: &Edit) -> Option<&'static str> {
        let is_it = |(plugin, word): &(&str, &str)| {
            *plugin == edit.plugin && (word.is_empty() || edit.options.contains(word))
        };
        let servers = &self.sides[edit.side].servers;
        let lacks_file = |block: &Block| {
            let stanzas = block
                .instance(edit.plugin)
                .into_iter()
                .flat_map(|instance| &instance.stanzas);
            stanzas
                .flat_map(|stanza| &stanza.files)
                .any(|file| file.exists.is_none())
        };
        if READING_CLUSTER.contains(&edit.plugin) && servers.world.cluster.is_none() {
            Some("the cluster's objects (--cluster)")
        } else if self.has_stand_in && READING_REPLIES.iter().any(is_it) {
            Some("what the upstream answers (--upstream)")
        } else if edit.plugin == "hosts"
            && edit.options.contains(&"hosts")
            && servers.blocks.iter().any(lacks_file)
        {
            Some("a file that was not supplied (--mount)")
        } else {
            None
        }
    }
}
