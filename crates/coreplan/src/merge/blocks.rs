//! Matches an overlay's server blocks with the base's, by their keys and view.

use std::collections::BTreeSet;

use coreplan_coredns::Release;
use coreplan_coredns::server::{Block, Key};
use coreplan_sources::Error;
use coreplan_syntax::SourceId;

use super::line::{Line, Mark, lay_out};
use super::overlay::Overlay;
use super::plan::{Phase, Plan, Target, refuse};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Identity {
    keys: BTreeSet<String>,
    view: Option<String>,
}

impl Identity {
    fn new<'a>(
        words: impl Iterator<Item = &'a str>,
        view: Option<String>,
        release: Release,
    ) -> Self {
        let keys = words
            .map(|word| word.trim_end_matches(','))
            .flat_map(|word| match &Key::parse(word, release)[..] {
                [] => vec![word.to_string()],
                keys => keys
                    .iter()
                    .map(|key| key.to_string().to_lowercase())
                    .collect(),
            });
        Self {
            keys: keys.collect(),
            view,
        }
    }

    pub fn of_block(block: &Block, release: Release) -> Self {
        Self::new(
            block.written.keys.iter().map(|key| key.text.as_str()),
            block.view.clone(),
            release,
        )
    }

    pub fn of_line(line: &Line, release: Release) -> Self {
        let view = line
            .children()
            .iter()
            .find(|child| child.name() == "view")
            .and_then(|view| view.words.get(1));
        Self::new(
            line.words.iter().map(String::as_str),
            view.cloned(),
            release,
        )
    }

    fn subject(&self) -> String {
        format!("{:?} {:?}", self.keys, self.view)
    }
}

/// The blocks that an overlay without a header could mean.
pub(super) fn root_blocks(blocks: &[Block]) -> Vec<&Block> {
    blocks
        .iter()
        .filter(|block| block.view.is_none() && block.keys.iter().any(|key| key.zone == "."))
        .collect()
}

impl<'a> Plan<'a> {
    pub fn overlay(&mut self, overlay: &Overlay) -> Result<(), Error> {
        let servers = &self.loaded.servers;
        let base: Vec<(Identity, &Block)> = servers
            .blocks
            .iter()
            .map(|block| (Identity::of_block(block, servers.release), block))
            .collect();
        let mut seen = BTreeSet::new();
        if let Some(first) = overlay.loose.first() {
            let [block] = root_blocks(&servers.blocks)[..] else {
                let message = match root_blocks(&servers.blocks).len() {
                    0 => "the base has no block for the root zone".into(),
                    count => format!("the base has {count} blocks for the root zone"),
                };
                return Err(refuse(
                    first,
                    message,
                    "put the overlay's lines in a block with the keys that you mean",
                ));
            };
            let identity = &base[block.index].0;
            seen.insert(identity.clone());
            self.within(identity.subject(), |plan| {
                plan.directives(&overlay.loose, block)
            })?;
        }
        let mut appended = Vec::new();
        for line in &overlay.blocks {
            if line.name() == "import" || line.name().starts_with('(') {
                self.top_level(line, &mut appended);
                continue;
            }
            let identity = Identity::of_line(line, servers.release);
            if !seen.insert(identity.clone()) {
                return Err(refuse(
                    line,
                    "the overlay gives this server block twice",
                    "make the two one",
                ));
            }
            self.within(identity.subject(), |plan| {
                plan.block(line, &identity, &base, &mut appended)
            })?;
        }
        if !appended.is_empty() {
            let tree = self.loaded.tree(SourceId::ROOT);
            let text = lay_out(appended);
            // A block without braces runs to the end of its file.
            let endless = tree
                .nodes
                .last()
                .filter(|last| last.body.as_ref().is_some_and(|body| body.open.is_none()));
            let edit = endless.map_or_else(
                || tree.append(&text),
                |last| tree.insert_before(last, &text),
            );
            self.edits.push((SourceId::ROOT, edit));
        }
        Ok(())
    }

    /// An `import` or a snippet, which is whole or absent.
    fn top_level<'o>(&mut self, line: &'o Line, appended: &mut Vec<&'o Line>) {
        let tree = self.loaded.tree(SourceId::ROOT);
        let mut targets = tree.nodes.iter().map(|node| Target {
            source: SourceId::ROOT,
            tree,
            node,
        });
        match (
            self.phase,
            line.mark,
            targets.clone().find(|target| target.words() == line.words),
        ) {
            (Phase::Remove, Mark::Remove, Some(target)) => self.remove(line, target),
            (Phase::Remove, ..) | (_, Mark::Remove, _) | (Phase::Undo, _, None) => {}
            (Phase::Undo, _, Some(target)) if line.stands_as(target.node) => {
                self.remove(line, target)
            }
            (Phase::Undo, ..) => {}
            (Phase::Add, _, Some(target)) => self.replace(line, target, Some(line.name())),
            // A snippet must be defined above its first use.
            (Phase::Add, _, None) => match targets.next() {
                Some(first) if line.name() != "import" => {
                    self.edit(first, [tree.insert_before(first.node, &lay_out([line]))])
                }
                _ => appended.push(line),
            },
        }
    }

    fn block<'o>(
        &mut self,
        line: &'o Line,
        identity: &Identity,
        base: &[(Identity, &'a Block)],
        appended: &mut Vec<&'o Line>,
    ) -> Result<(), Error> {
        let loaded = self.loaded;
        let target = |block: &Block| Target::at(loaded, block.head());
        let sharing: Vec<_> = base
            .iter()
            .filter(|(theirs, _)| !theirs.keys.is_disjoint(&identity.keys))
            .collect();
        let mut rivals: Vec<_> = sharing
            .iter()
            .filter(|(theirs, _)| theirs.view == identity.view)
            .collect();
        if let Some((_, partly)) = rivals.iter().find(|(theirs, _)| theirs != identity) {
            let message = format!(
                "these keys only partly match `{}` at {}",
                partly.title(),
                loaded.location(partly.head())
            );
            return Err(refuse(
                line,
                message,
                "give exactly that block's keys, or none of them",
            ));
        }
        // Blocks with the same keys listen on different addresses.
        if rivals.len() > 1
            && let Some(bind) = line.kept().find(|child| child.name() == "bind")
        {
            let binds = |block: &Block| {
                target(block)
                    .is_some_and(|found| found.children().any(|child| bind.stands_as(child.node)))
            };
            rivals.retain(|(_, block)| binds(block));
        }
        let matches: Vec<Target> = rivals
            .iter()
            .filter_map(|(_, block)| target(block))
            .collect();
        let help = "give the `bind` line of the one that you mean";
        let Some(found) = self
            .sole(line, &matches)
            .map_err(|error| error.with_help(help))?
        else {
            if line.mark == Mark::Remove {
                self.doubt_removal(line);
            }
            if self.phase == Phase::Add && line.mark != Mark::Remove && line.kept().count() > 0 {
                self.set(line, None);
                // A view is tried only if it stands ahead of the block that takes everyone.
                match sharing
                    .iter()
                    .find(|(theirs, _)| theirs.view.is_none())
                    .and_then(|(_, block)| target(block))
                {
                    Some(last) => {
                        self.edit(last, [last.tree.insert_before(last.node, &lay_out([line]))])
                    }
                    None => appended.push(line),
                }
            }
            return Ok(());
        };
        let is_whole = line.kept().count() == found.node.children().len()
            && line
                .kept()
                .zip(found.node.children())
                .all(|(ours, theirs)| ours.stands_as(theirs));
        match (self.phase, line.mark) {
            (Phase::Remove, Mark::Remove) => {
                self.change(line, None);
                self.remove(line, found);
            }
            (_, Mark::Remove) | (Phase::Remove, Mark::Replace) => {}
            (Phase::Undo, _) if is_whole => self.take_back(line, found)?,
            (Phase::Undo, Mark::Replace) => {}
            (Phase::Add, Mark::Replace) => self.replace(line, found, None),
            (Phase::Add, Mark::Merge) if is_whole => self.set(line, None),
            (_, Mark::Merge) => self.directives(line.children(), rivals[0].1)?,
        }
        Ok(())
    }
}
