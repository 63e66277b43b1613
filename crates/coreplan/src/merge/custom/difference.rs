//! What a merge did to the platform's own text, which keys of `coredns-custom` have to make up for.

use coreplan_analysis::Loaded;
use coreplan_sources::Error;
use coreplan_syntax::{SourceId, Span};

use super::{line, refusal};
use crate::merge::blocks::root_blocks;
use crate::merge::identity::is_repeatable;
use crate::merge::line::Line;
use crate::merge::plan::Target;

#[derive(Default)]
pub(super) struct Difference {
    /// New or changed in the root block.
    pub directives: Vec<(Line, Span)>,
    pub blocks: Vec<Line>,
}

pub(super) fn difference(
    base: &Loaded,
    intended: &Loaded,
    platform: &str,
) -> Result<Difference, Error> {
    let tops = |loaded| -> Vec<Target> {
        let tree = Loaded::tree(loaded, SourceId::ROOT);
        tree.nodes
            .iter()
            .map(|node| Target {
                source: SourceId::ROOT,
                tree,
                node,
            })
            .collect()
    };
    let old = tops(base);
    let new = tops(intended);
    let root = root_blocks(&intended.servers.blocks)
        .first()
        .map(|block| block.head());
    let mut difference = Difference::default();
    let fixed = |words: &[&str]| {
        refusal(format!(
            "`coredns-custom` cannot change or remove {platform}'s own `{}`",
            words.join(" ")
        ))
    };
    for was in &old {
        let now = new
            .iter()
            .find(|now| now.words() == was.words())
            .ok_or_else(|| fixed(&was.words()))?;
        let is_root = root.is_some_and(|root| now.span().contains(root));
        let stands_in = |target: Target, parent: &Target| {
            parent
                .children()
                .any(|child| line(intended, target).stands_as(child.node))
        };
        let changed: Vec<Target> = now
            .children()
            .filter(|child| !stands_in(*child, was))
            .collect();
        // A repeatable directive may still be outdone by one that is imported ahead of it.
        let is_outdone = |name: &str| {
            (is_repeatable(name) || name == "hosts")
                && changed.iter().any(|target| target.node.name() == name)
        };
        let is_kept = |child: &Target| {
            now.children()
                .any(|other| line(base, *child).stands_as(other.node))
        };
        if let Some(lost) = was
            .children()
            .find(|child| !is_kept(child) && !is_outdone(child.node.name()))
        {
            return Err(fixed(&lost.words()));
        }
        if !is_root && !changed.is_empty() {
            return Err(fixed(&was.words()));
        }
        difference.directives.extend(
            changed
                .into_iter()
                .map(|child| (line(intended, child), child.span())),
        );
    }
    let added = new
        .iter()
        .filter(|now| old.iter().all(|was| was.words() != now.words()));
    difference
        .blocks
        .extend(added.map(|block| line(intended, *block)));
    Ok(difference)
}
