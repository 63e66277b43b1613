//! What tells the uses of a plugin in one block apart.

use std::collections::HashMap;

use coreplan_coredns::dns::name;
use coreplan_coredns::plugins;
use coreplan_coredns::spec::Repeat;

use super::line::{Line, Mark};
use super::plan::{Phase, Target};

/// A plugin's name and, if it may be repeated, what tells its uses apart.
fn identity(words: &[&str], inner: &[&str]) -> String {
    let (name, arguments) = words.split_first().unwrap_or((&"", &[]));
    match plugins::find(name).map(|spec| spec.repeat) {
        Some(Repeat::Each(identify)) => format!("{name} {}", identify(arguments, inner)),
        _ if *name == "import" => words.join(" "),
        _ => name.to_string(),
    }
}

pub(super) fn of_line(line: &Line) -> String {
    let words: Vec<&str> = line.words.iter().map(String::as_str).collect();
    identity(
        &words,
        &line
            .kept()
            .flat_map(|child| &child.words)
            .map(String::as_str)
            .collect::<Vec<_>>(),
    )
}

pub(super) fn of_target(target: Target) -> String {
    identity(
        &target.words(),
        &target
            .children()
            .flat_map(Target::words)
            .collect::<Vec<_>>(),
    )
}

/// Whether `line` gives arguments that replace the base's, and do not only say which use it means.
pub(super) fn sets_arguments(line: &Line) -> bool {
    match line.name() {
        "forward" | "log" => line.arguments().len() > 1,
        name => !is_repeatable(name) && !line.arguments().is_empty(),
    }
}

pub(super) fn is_repeatable(name: &str) -> bool {
    plugins::find(name).is_some_and(|spec| matches!(spec.repeat, Repeat::Each(_)))
}

/// The `match` lines of a template, which tell it from others of the same class, type and zones.
fn patterns<'a>(name: &str, options: impl Iterator<Item = Vec<&'a str>>) -> Vec<&'a str> {
    let matches = options.filter(|words| name == "template" && words.first() == Some(&"match"));
    matches
        .flat_map(|words| words.into_iter().skip(1))
        .collect()
}

pub(super) fn patterns_of(line: &Line) -> Vec<&str> {
    patterns(
        line.name(),
        line.kept()
            .map(|option| option.words.iter().map(String::as_str).collect()),
    )
}

/// A block's directives, by identity.
#[derive(Default)]
pub(super) struct Uses<'a> {
    all: HashMap<String, Vec<Target<'a>>>,
    by_patterns: HashMap<(String, Vec<&'a str>), Vec<Target<'a>>>,
}

impl<'a> Uses<'a> {
    pub fn add(&mut self, target: Target<'a>) {
        let identity = of_target(target);
        let patterns = patterns(target.node.name(), target.children().map(Target::words));
        self.all.entry(identity.clone()).or_default().push(target);
        self.by_patterns
            .entry((identity, patterns))
            .or_default()
            .push(target);
    }

    /// The uses that `line` may mean. `namesakes` counts the overlay's lines that have its `identity`, itself included.
    pub fn matching(
        &self,
        line: &Line,
        identity: &str,
        namesakes: usize,
        phase: Phase,
    ) -> Vec<Target<'a>> {
        let all = self.all.get(identity).map_or(&[][..], Vec::as_slice);
        let patterns = patterns_of(line);
        let is_new_match = all.len() == 1 && line.mark != Mark::Remove && phase != Phase::Undo;
        let means_any = namesakes == 1 && (patterns.is_empty() || is_new_match);
        let same = self
            .by_patterns
            .get(&(identity.to_string(), patterns))
            .map(Vec::as_slice);
        same.unwrap_or(if means_any { all } else { &[] }).to_vec()
    }
}

/// The zone of a use, if the first use whose zone holds a name takes the query.
pub(super) fn first_wins_zone(plugin: &str, first_argument: Option<&str>) -> Option<String> {
    match plugin {
        "forward" | "log" => Some(name::normalize(first_argument.unwrap_or("."))),
        _ => None,
    }
}
