//! Fixes that several rules offer.

use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::hosts::Hosts;
use coreplan_coredns::suggest::nearest;
use coreplan_syntax::{Edit, Span};

use super::claims::Claim;
use crate::finding::Safety;
use crate::problem::Problem;

/// Lets `claim` pass on what it does not know in `zones`, or anywhere if there are none.
pub fn fall_through(
    problem: Problem,
    loaded: &Loaded,
    claim: &Claim,
    zones: &[&str],
    safety: Safety,
) -> Problem {
    let Some(stanza) = claim.stanza() else {
        return problem;
    };
    if claim
        .instance
        .spec
        .option("fallthrough", loaded.servers.release)
        .is_none()
    {
        let plugin = claim.plugin();
        let release = loaded.servers.release;
        return problem.help(format!(
            "give `{plugin}` narrower zones: it has no `fallthrough` in {release}"
        ));
    }
    let hosts = (&*claim.instance.plugin as &dyn std::any::Any).downcast_ref::<Hosts>();
    let mut skipped = hosts.into_iter().flat_map(|hosts| &hosts.inline.skipped);
    if let Some((_, word)) =
        skipped.find(|(_, word)| word != "fallthrough" && nearest(word, ["fallthrough"]).is_some())
    {
        return problem.help(format!("write `fallthrough` in place of `{word}`"));
    }
    let words: String = zones
        .iter()
        .map(|zone| format!(" {}", super::shown(zone)))
        .collect();
    match stanza
        .option("fallthrough")
        .map(|option| (option.name.span, option.span()))
    {
        Some((word, line)) if zones.is_empty() => {
            let edit = Edit::delete(word.range().end..line.range().end);
            problem.fix(
                "take the zones off `fallthrough`",
                safety,
                line.source,
                [edit],
            )
        }
        Some((_, line)) => {
            let edit = Edit::insert(line.range().end, &words);
            problem.fix(
                format!("add `{}` to `fallthrough`", words.trim()),
                safety,
                line.source,
                [edit],
            )
        }
        None => {
            let line = format!("fallthrough{words}");
            let edits = loaded
                .node(stanza.head())
                .map(|(tree, node)| tree.append_inside(node, &line));
            problem.fix(
                format!("add `{line}`"),
                safety,
                stanza.head().source,
                edits.unwrap_or_default(),
            )
        }
    }
}

/// Moves the directive at `later` above the one at `earlier`, if they stand side by side on lines of their own.
pub fn move_above(loaded: &Loaded, later: Span, earlier: Span) -> Vec<Edit> {
    if later.source != earlier.source {
        return Vec::new();
    }
    let tree = loaded.tree(later.source);
    let [from, to] = [later, earlier].map(|span| tree.path_to(span.range().start));
    let (Some((moved, parents)), Some((first, others))) = (from.split_last(), to.split_last())
    else {
        return Vec::new();
    };
    let removal = tree.remove(moved);
    let lines = &tree.content()[removal.range.clone()];
    let is_beside =
        parents.last().map(|parent| &parent.range) == others.last().map(|parent| &parent.range);
    if !is_beside || !lines.ends_with('\n') {
        return Vec::new();
    }
    vec![
        Edit::insert(tree.insert_before(first, "_").range.start, lines),
        removal,
    ]
}
