//! `--remove`: restores what the base had before a merge, or refuses.
//!
//! A merge leaves no record, so the merged text is the only evidence. A line is taken to have come from the overlay if
//! all of the overlay stands in the base, and the platform's stock Corefile has no such line. What is left must still
//! answer as before for every name but those that the removed lines answered.

use std::collections::{HashMap, HashSet};

use coreplan_analysis::Loaded;
use coreplan_analysis::search::probes;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::plugin::Role;
use coreplan_coredns::plugins;
use coreplan_coredns::server::{Act, Block, Reply};
use coreplan_coredns::spec::Merge;
use coreplan_sources::{Error, Platform};
use coreplan_syntax::edit::line_end;
use coreplan_syntax::{Node, Shape, SourceId, Tree};

use super::blocks::Identity;
use super::layers::{self, Layered, Owner, changed_files};
use super::line::{Line, Mark};
use super::overlay::Overlay;
use super::plan::{Plan, Target, refuse};
use super::verdict::Origins;
use super::{braces, identity};
use crate::diff::change_of_reply;
use crate::rewrite::have_same_words;

const HELP: &str =
    "restore the file from version control, or pass a copy of the overlay without that line";

/// `base` as it was before `overlays` were merged into it.
pub(super) fn restore(base: &Loaded, overlays: &[Overlay]) -> Result<Layered, Error> {
    let undone = layers::take_out(base, overlays, Owner::User)?;
    let has_changed = !changed_files(base, &undone.result).is_empty();
    if is_merged(base, overlays) {
        require_nothing_lost(overlays)?;
    } else if has_changed {
        let message =
            "only a part of the overlay is in the base, so those lines may be the base's own";
        return Err(Error::new(message)
            .with_help("`merge --diff` shows what differs; pass a copy of the overlay with only the lines to take out")
            .refusal());
    }
    if has_changed {
        require_backends(base, &undone.result)?;
        require_other_names_unchanged(base, &undone.result, overlays)?;
    }
    Ok(undone)
}

/// Whether merging again would change nothing.
fn is_merged(base: &Loaded, overlays: &[Overlay]) -> bool {
    let Ok(again) = layers::add(base, overlays) else {
        return false;
    };
    changed_files(base, &again.result)
        .iter()
        .all(|(path, text)| {
            base.configuration
                .container
                .located(path)
                .is_some_and(|old| have_same_words(old.content(), text))
        })
}

/// Refuses if an overlay has a line with `-` or `=`, since it does not say what stood there.
pub(super) fn require_nothing_lost(overlays: &[Overlay]) -> Result<(), Error> {
    let mut lines: Vec<&Line> = overlays.iter().flat_map(Overlay::lines).collect();
    while let Some(line) = lines.pop() {
        match line.mark {
            Mark::Merge => lines.extend(line.children()),
            Mark::Replace => {
                return Err(refuse(
                    line,
                    "what this line replaced cannot be brought back",
                    HELP,
                ));
            }
            Mark::Remove => {
                return Err(refuse(
                    line,
                    "what this line removed cannot be brought back",
                    HELP,
                ));
            }
        }
    }
    Ok(())
}

/// Refuses to leave a server block with nothing that could answer.
pub(super) fn require_backends(base: &Loaded, result: &Loaded) -> Result<(), Error> {
    let release = base.servers.release;
    let can_answer = |block: &Block| {
        block
            .chain()
            .any(|instance| instance.plugin.role() == Role::Backend)
    };
    let answering: Vec<Identity> = base
        .servers
        .blocks
        .iter()
        .filter(|block| can_answer(block))
        .map(|block| Identity::of_block(block, release))
        .collect();
    for block in result
        .servers
        .blocks
        .iter()
        .filter(|block| !can_answer(block))
    {
        if answering.contains(&Identity::of_block(block, release)) {
            let message = format!(
                "without the overlay's lines, `{}` could answer nothing",
                block.title()
            );
            return Err(Error::at(&result.place(block.head()), message)
                .with_help(
                    "the block has other lines too; remove it, or give it a `forward`, by hand",
                )
                .refusal());
        }
    }
    Ok(())
}

fn require_other_names_unchanged(
    base: &Loaded,
    result: &Loaded,
    overlays: &[Overlay],
) -> Result<(), Error> {
    if !base.may_start() || !result.may_start() {
        return Ok(());
    }
    let release = base.servers.release;
    let origins = Origins::new(overlays);
    let remaining: Vec<Identity> = result
        .servers
        .blocks
        .iter()
        .map(|block| Identity::of_block(block, release))
        .collect();
    let gone: HashSet<usize> = base
        .servers
        .blocks
        .iter()
        .filter(|block| !remaining.contains(&Identity::of_block(block, release)))
        .map(|block| block.index)
        .collect();
    let is_overlays_own = |reply: &Reply| {
        reply.trace.iter().any(|step| {
            let is_by_its_line = step
                .span
                .and_then(|span| Target::at(base, span))
                .is_some_and(|target| origins.line(target.first_line()).is_some());
            // An overlay may give a plugin an option without repeating its arguments.
            let is_by_its_plugin =
                origins.has_plugin(step.plugin) && !identity::is_repeatable(step.plugin);
            match step.act {
                _ if step.block.is_some_and(|block| gone.contains(&block)) => true,
                Act::Entered | Act::Skipped | Act::Passed => false,
                Act::Answered => is_by_its_line || is_by_its_plugin,
                _ => is_by_its_line,
            }
        })
    };
    // A DS query goes to the parent zone's block, whose choice depends on which other blocks there are.
    let all = probes(&[&base.servers, &result.servers]);
    for probe in all
        .iter()
        .filter(|probe| probe.record_type != RecordType::DS)
    {
        let before = probe.ask(&base.servers);
        // A query that no block took was refused by a listener that may exist only for the overlay's block.
        if before.block.is_none() {
            continue;
        }
        if !is_overlays_own(&before)
            && change_of_reply(&before, &probe.ask(&result.servers)).is_some()
        {
            let message = format!(
                "taking the overlay out would change the answer for {}, which is not one of its own names",
                name::text(&probe.name)
            );
            let help = "the base may have had one of these lines before; pass a copy of the overlay without it";
            return Err(Error::new(message).with_help(help).refusal());
        }
    }
    Ok(())
}

/// The Corefile that the base probably started from.
pub(super) struct Stock {
    tree: Tree,
    /// Where its lines are found, as in "k3s's stock Corefile".
    title: String,
}

impl Stock {
    /// Without a known platform it is kubeadm's, whose lines most Corefiles have.
    pub fn of(loaded: &Loaded) -> Option<Self> {
        let (platform, title) = match loaded.configuration.platform {
            Some(platform) => (platform, format!("{}'s stock Corefile", platform.spec.name)),
            None => (
                Platform::parse("kubeadm").ok()?,
                "the usual Corefile".into(),
            ),
        };
        Some(Self {
            tree: Tree::parse(platform.corefile().text(), Shape::Blocks),
            title,
        })
    }

    /// Its use of the plugin that an overlay's line would have merged with.
    fn counterpart(&self, line: &Line) -> Option<&Node> {
        let wanted = identity::of_line(line);
        let mut directives = self.tree.nodes.iter().flat_map(Node::children);
        directives.find(|node| {
            identity::of_target(Target {
                source: SourceId::ROOT,
                tree: &self.tree,
                node,
            }) == wanted
        })
    }

    fn doubt(&self, line: &Line) -> Error {
        let message = format!(
            "cannot tell whether the base had `{}` before the merge, as {} does",
            line.name(),
            self.title
        );
        refuse(line, message, HELP)
    }
}

impl Plan<'_> {
    /// Takes out a directive that goes entirely or not at all.
    pub fn undo_whole(&mut self, line: &Line, target: Target) -> Result<(), Error> {
        if !line.stands_as(target.node) || !self.is_users(target) {
            return Ok(());
        }
        if let Some(stock) = &self.stock
            && stock.counterpart(line).is_some()
        {
            return Err(stock.doubt(line));
        }
        self.take_back(line, target)
    }

    /// Removes a block or directive that stands as `line` gives it, unless someone has written a comment in it since.
    pub fn take_back(&mut self, line: &Line, target: Target) -> Result<(), Error> {
        let content = target.tree.content();
        let range = &target.node.range;
        let text = &content[range.start..line_end(content, range.end)];
        if text.matches('#').count() > line.text().matches('#').count() {
            let place = self.loaded.place(target.span());
            return Err(Error::at(
                &place,
                "this has a comment that is not the overlay's, which would be lost",
            )
            .with_help("move the comment above it, or delete it")
            .refusal());
        }
        self.remove(line, target);
        Ok(())
    }

    /// Takes out a directive if it has nothing but what `line` gives, and otherwise the options that `line` gives.
    pub fn undo(&mut self, line: &Line, target: Target) -> Result<(), Error> {
        let were_empty = braces::were_empty(target);
        if line.stands_as(target.node) && !were_empty {
            return self.undo_whole(line, target);
        }
        if !self.is_users(target) {
            return Ok(());
        }
        let given: Vec<&str> = line.words.iter().map(String::as_str).collect();
        if identity::sets_arguments(line) && target.words().starts_with(&given) {
            return Err(refuse(
                line,
                "cannot tell which arguments the base had here before the merge",
                HELP,
            ));
        }
        let mut options: HashMap<Vec<&str>, &Line> = line
            .kept()
            .map(|option| (option.words.iter().map(String::as_str).collect(), option))
            .collect();
        let mut standing = Vec::new();
        for child in target.children() {
            if let Some(option) = options.remove(&child.words())
                && option.stands_as(child.node)
            {
                if !were_empty {
                    self.require_added(line, option)?;
                }
                standing.push((option, child));
            }
        }
        // A merge adds only those names of a hosts entry that the base lacks.
        let is_partly_there = |option: &&Line| {
            self.rule(plugins::find(line.name()), option.name()) == Merge::HostsEntry
                && target.children().any(|child| {
                    let words = child.words();
                    words[0] == option.name()
                        && option
                            .arguments()
                            .iter()
                            .any(|host| words.contains(&host.as_str()))
                })
        };
        if let Some(entry) = line
            .kept()
            .filter(|option| options.values().any(|left| std::ptr::eq(*left, *option)))
            .find(is_partly_there)
        {
            return Err(refuse(
                entry,
                "cannot tell which of these names the base had before the merge",
                HELP,
            ));
        }
        self.remove_inside(target, &standing);
        Ok(())
    }

    /// Refuses an `option` of `line` that may have replaced or repeated one of the base's.
    fn require_added(&self, line: &Line, option: &Line) -> Result<(), Error> {
        if matches!(
            self.rule(plugins::find(line.name()), option.name()),
            Merge::List | Merge::SameName
        ) {
            return Err(refuse(
                option,
                "this line is one of a list, which replaced any that the base had",
                HELP,
            ));
        }
        if let Some(stock) = &self.stock
            && let Some(theirs) = stock.counterpart(line)
            && theirs
                .children()
                .iter()
                .any(|child| child.name() == option.name())
        {
            return Err(stock.doubt(option));
        }
        if let Merge::Keyed(keys) = self.rule(plugins::find(line.name()), option.name())
            && option.arguments().len() > keys
        {
            return Err(refuse(
                option,
                "cannot tell whether this value replaced one of the base's",
                HELP,
            ));
        }
        Ok(())
    }

    fn is_users(&self, target: Target) -> bool {
        self.owner == Owner::User || target.source != SourceId::ROOT
    }
}
