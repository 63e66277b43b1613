use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::rewrite::{Mapping, Match};

use super::evidence::{names, shown};
use super::reading::respell;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "rewrite-literal",
    severity: Severity::Warning,
    summary: "A rewrite takes a wildcard or a reference to a group as plain text.",
    explanation: "Only a `regex` rule has patterns: in any other, `*` and `(` are part of the name, so it matches no \
        real query. In the new name, only `{1}` and its like stand for a group, and only if the pattern has that \
        group.",
    cure: "Use `rewrite name regex`, and write its groups as `{1}`, `{2}` and so on.",
    example: "
. {
    rewrite name *.apps.test ingress.example.test # fires
    forward . 10.0.0.53
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let renames = names::rules(loaded).filter_map(|(_, rule)| rule.rename());
    let mappings = renames.flat_map(|rename| {
        rename
            .answers
            .iter()
            .map(|answer| &answer.mapping)
            .chain([&rename.mapping])
    });
    let problems = mappings.filter_map(|mapping| match &mapping.from {
        Match::Regex(pattern, _) => unfilled(loaded, mapping, pattern.groups()),
        _ => no_pattern(mapping),
    });
    problems.collect()
}

fn no_pattern(mapping: &Mapping) -> Option<Problem> {
    let text = shown(mapping.from.literal());
    // Clients of old releases do ask for `*.NAMESPACE.svc`.
    if text.contains(".svc.") {
        return None;
    }
    let mark = text.chars().find(|character| "*(^".contains(*character))?;
    let message =
        format!("this rule takes the `{mark}` in `{text}` literally, so it matches no real name");
    let help = match text
        .strip_prefix("*.")
        .filter(|zone| !zone.contains(['*', '(', '\\']))
    {
        Some(zone) => format!(
            "use `rewrite name regex` with the pattern `^.+\\.{}\\.$`",
            zone.replace('.', "\\.")
        ),
        None => "only `rewrite name regex` takes a pattern".into(),
    };
    Some(Problem::new(mapping.from_span, message).help(help))
}

fn unfilled(loaded: &Loaded, mapping: &Mapping, groups: usize) -> Option<Problem> {
    let written = loaded.servers.sources.slice(mapping.to_span);
    let problem = |mark: &str| {
        Problem::new(
            mapping.to_span,
            format!("`{mark}` stands for no group, so it stays in the new name as it is"),
        )
    };
    let foreign = |group| {
        [format!("${group}"), format!("\\{group}")].map(|mark| (mark, format!("{{{group}}}")))
    };
    let marks: Vec<_> = (1..=groups.min(9))
        .flat_map(foreign)
        .filter(|(mark, _)| written.contains(mark))
        .collect();
    if let Some((first, _)) = marks.first() {
        let meant = marks.iter().fold(written.to_string(), |text, (mark, own)| {
            text.replace(mark, own)
        });
        return Some(respell(problem(first), loaded, mapping.to_span, &meant));
    }
    let mut numbers = mapping
        .to
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split_once('}')?.0.parse::<usize>().ok());
    let missing = numbers.find(|number| *number > groups)?;
    Some(problem(&format!("{{{missing}}}")).help(match groups {
        0 => "put the part that it should stand for in parentheses".into(),
        _ => format!("the pattern's last group is `{{{groups}}}`"),
    }))
}
