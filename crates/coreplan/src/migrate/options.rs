//! Options that the target release ignores, lacks, or takes with fewer arguments.

use std::collections::HashSet;

use coreplan_coredns::plugins::{self, rewrites::without_options};
use coreplan_coredns::spec::{Args, OTHER, OptionSpec, PluginSpec, Status};
use coreplan_syntax::{Directive, Edit, Node, Token};

use super::stock::only_tunes;
use super::work::{Rewrite, Work, directives};

pub(super) fn migrate(work: &mut Work) {
    let mut rewrites = Vec::new();
    for directive in directives(&work.loaded) {
        let Some(spec) = plugins::find(directive.name()) else {
            continue;
        };
        let own: HashSet<usize> = directive
            .node
            .children()
            .iter()
            .map(|line| line.range.start)
            .collect();
        let mut gone = HashSet::new();
        let mut last = None;
        for name in names(directive.directive) {
            let Some((tree, line)) = work.loaded.node(name.span) else {
                continue;
            };
            let Some(why) = why_gone(work, spec, &name.text) else {
                rewrites.extend(shorten(work, spec, name, line));
                continue;
            };
            let reason = format!("`{name}` is removed from `{}`. {why}.", spec.name);
            let is_imported =
                name.span.source != directive.at.source || !own.contains(&line.range.start);
            if is_imported {
                rewrites.push(Rewrite::new(name.span, reason, [tree.remove(line)]));
            } else {
                rewrites.push(Rewrite::new(name.span, reason, []));
                gone.insert(line.range.start);
                last = Some(rewrites.len() - 1);
            }
        }
        // The directive's own lines go together, since the braces go with the last of them.
        if let Some(Rewrite {
            edits: Ok(edits), ..
        }) = last.map(|at| &mut rewrites[at])
        {
            let removals = without_options(directive.tree, directive.node, |line| {
                gone.contains(&line.range.start)
            });
            edits.extend(removals.into_iter().map(|edit| (directive.at.source, edit)));
        }
    }
    work.apply(rewrites);
}

/// The first word of each line of the sub-block.
pub(super) fn names(directive: &Directive) -> impl Iterator<Item = &Token> {
    let starts = directive
        .tokens
        .windows(2)
        .filter(|pair| pair[0].is("{") || !pair[1].shares_line_with(&pair[0]));
    starts
        .map(|pair| &pair[1])
        .filter(|word| !word.is("{") && !word.is("}") && word.unknown.is_none())
}

fn why_gone(work: &Work, spec: &PluginSpec, word: &str) -> Option<String> {
    let from = work.from;
    let to = work.to;
    let old = spec.option(word, from);
    let name = old.map_or(word, |old| old.name);
    let new = spec
        .option(word, to)
        .filter(|new| new.name != OTHER || name == OTHER);
    let is_idle = |row: Option<&OptionSpec>| row.is_some_and(|row| row.status == Status::Ignored);
    let has_begun = |row: &&OptionSpec| {
        row.name == name && row.life.first.is_none_or(|first| first <= to.version())
    };
    let latest = spec
        .options
        .iter()
        .filter(has_begun)
        .max_by_key(|row| row.life.first);
    match new {
        Some(_) if work.is_upwards() && name != OTHER && is_idle(new) => {
            Some(format!("It does nothing in {to}"))
        }
        Some(_) => None,
        None if is_idle(old) => Some(format!("It does nothing in {from}, and {to} refuses it")),
        None if name != OTHER && work.is_upwards() && is_idle(latest) => {
            latest.map(|row| format!("It ceased to do anything, and {}", row.life.absence(to)))
        }
        None => old
            .filter(|old| only_tunes(spec.name, old.name))
            .map(|_| format!("{to} lacks it, and it only tunes the plugin")),
    }
}

/// Takes off the arguments that the target refuses, if the first release skips them or they only tune.
fn shorten(work: &Work, spec: &PluginSpec, name: &Token, line: &Node) -> Option<Rewrite> {
    let old = spec.option(&name.text, work.from)?;
    let new = spec.option(&name.text, work.to)?;
    let (Args::Line(took, _), Args::Line(takes, _)) = (&old.args, &new.args) else {
        return None;
    };
    let count = line.arguments().len();
    let most = *takes.end();
    if count <= most
        || !took.contains(&count)
        || !work.is_upwards() && !only_tunes(spec.name, old.name)
    {
        return None;
    }
    let reason = format!(
        "`{name}` loses its last arguments. {} takes only `{}`.",
        work.to,
        new.synopsis()
    );
    Some(Rewrite::new(
        name.span,
        reason,
        [Edit::delete(
            line.words[most].range.end..line.words[count].range.end,
        )],
    ))
}
