use coreplan_analysis::Loaded;
use coreplan_coredns::dns::name;
use coreplan_coredns::plugins::forward::Upstream;
use coreplan_coredns::plugins::rewrite::{self, ANSWER_AUTO, Field, Mapping, Match, Rename};
use coreplan_coredns::server::Block;
use coreplan_syntax::Edit;

use super::evidence::{Trial, claims, names, shown};
use super::{Check, Rule, reading};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "rewrite-no-answer",
    severity: Severity::Warning,
    summary: "A rewritten name is not turned back in the answer.",
    explanation: "Only an exact `rewrite name` puts the name asked for back in the answer. After any other kind the \
        records keep the new name. `dig` shows them, but glibc and other strict resolvers discard them, so lookups \
        fail in some images and work in others.",
    cure: "Add `answer auto`. Before 1.8.4, use a `regex` rule with an `answer name` rule that undoes it.",
    example: "
. {
    rewrite name suffix .example.test .default.svc.cluster.local # fires
    kubernetes cluster.local
    forward . 10.0.0.53
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut problems = Vec::new();
    for block in &loaded.servers.blocks {
        if is_behind_foreign_plugin(loaded, block) {
            continue;
        }
        let mut is_chained = false;
        for (rule, rename) in names::rules_of(block)
            .iter()
            .filter_map(|rule| Some((rule, rule.rename()?)))
        {
            // Behind a `continue`, an `answer name` may be written for the name that the chain began with.
            if !is_chained || rename.leaves_new_name(loaded.servers.release) {
                problems.extend(unrestored(loaded, block, rule));
            }
            is_chained |= !rule.stops && rename.leaves_new_name(loaded.servers.release);
        }
    }
    problems
}

/// Whether another block forwards to this one through a plugin that is not modelled, and may restore the names.
fn is_behind_foreign_plugin(loaded: &Loaded, block: &Block) -> bool {
    let is_own = |upstream: &Upstream| {
        upstream.address().is_some_and(|address| {
            address.ip().is_loopback() && block.keys.iter().any(|key| key.port == address.port())
        })
    };
    loaded.servers.blocks.iter().any(|other| {
        other.index != block.index
            && reading::is_foreign(other)
            && claims::routes_of(other).any(|route| route.upstreams.iter().any(is_own))
    })
}

fn unrestored(loaded: &Loaded, block: &Block, rule: &rewrite::Rule) -> Option<Problem> {
    let rename = rule.rename().filter(|rename| {
        rename.auto.is_none() && !matches!(rename.mapping.from, Match::Exact(_))
    })?;
    let has_answer_rule = !rename.leaves_new_name(loaded.servers.release);
    let mut found = None;
    for trial in names::taken_by(loaded, block, rule) {
        if found.is_none()
            && rename.mapping.apply(&trial.name()) == Some(trial.name())
            && !rename.mapping.is_constant()
        {
            return None;
        }
        match owner(&trial, rule, rename) {
            // A pattern often matches more than was meant, so one name that comes back acquits an `answer name`.
            Some(owner) if owner == trial.name() && has_answer_rule => return None,
            Some(owner) if owner != trial.name() => found = found.or(Some((trial, owner))),
            _ => {}
        }
    }
    let (trial, owner) = found?;
    let message = format!(
        "the answer for {} carries the name {}, so glibc and other strict resolvers discard it",
        shown(&trial.name()),
        shown(&owner)
    );
    let problem = Problem::new(rule.span, message).witness(&trial.probe);
    if let Some(answer) = rename
        .answers
        .iter()
        .find(|answer| answer.field == Field::Owner)
    {
        let problem = problem.label(
            answer.mapping.from_span,
            "this does not give the name that was asked for",
        );
        return Some(replace_answer(problem, loaded, &answer.mapping));
    }
    if let Match::Suffix(suffix) = &rename.mapping.from
        && suffix.len() > 1
        && suffix.starts_with('.')
        && !rename.mapping.to.starts_with(['.', '-'])
    {
        let pattern = suffix.replace('.', r"\.");
        let to = shown(&rename.mapping.to);
        let problem = problem.note(
            "only the suffix is replaced, dot and all, so the label in front runs into the new one",
        );
        return Some(problem.help(format!(
            "to send all these names to one, write `name regex {pattern}$ {to}`, and restore the name"
        )));
    }
    Some(add_answer(problem, loaded, rule, &rename.mapping))
}

/// The name on the answer. Where the sample has no records, the one that they would have.
fn owner(trial: &Trial, rule: &rewrite::Rule, rename: &Rename) -> Option<String> {
    if let Some(record) = trial.answers().first() {
        return Some(name::key(&record.name));
    }
    let is_denied =
        rename.mapping.is_constant() && trial.reply.message.is_some() && !trial.lacks_objects();
    if is_denied || !trial.rewrites().eq([rule.span]) {
        return None;
    }
    let new = rename.mapping.apply(&trial.name())?;
    let undos = rename
        .answers
        .iter()
        .filter(|answer| answer.field == Field::Owner);
    Some(undos.fold(new, |name, answer| {
        answer.mapping.apply(&name).unwrap_or(name)
    }))
}

fn replace_answer(problem: Problem, loaded: &Loaded, answer: &Mapping) -> Problem {
    if !loaded.servers.release.has(&ANSWER_AUTO) {
        return problem.help("make `answer name` match the new name and give the old one");
    }
    let source = answer.from_span.source;
    let pattern = answer.from_span.range();
    let start = loaded.tree(source).content()[..pattern.start]
        .trim_end()
        .strip_suffix("name")
        .map(str::len);
    let edit = start.map(|start| Edit::new(start..answer.to_span.range().end, "auto"));
    problem.fix(
        "write `answer auto` in its place",
        Safety::Unsafe,
        source,
        edit,
    )
}

fn add_answer(
    problem: Problem,
    loaded: &Loaded,
    rule: &rewrite::Rule,
    mapping: &Mapping,
) -> Problem {
    let source = rule.last_word.source;
    let tree = loaded.tree(source);
    let path = tree.path_to(rule.last_word.range().start);
    let Some(line) = path.last() else {
        return problem;
    };
    let has_own_line =
        line.name() != "rewrite" && line.words.first().is_some_and(|word| word.starts_line);
    let add = |words: &str| {
        if has_own_line {
            tree.insert_after(line, words)
        } else {
            tree.append_words(line, words)
        }
    };
    if loaded.servers.release.has(&ANSWER_AUTO) {
        return problem.fix(
            "add `answer auto`",
            Safety::Unsafe,
            source,
            [add("answer auto")],
        );
    }
    let (pattern, to, mut edits) = match &mapping.from {
        Match::Regex(_, written) => (written.clone(), mapping.to.clone(), Vec::new()),
        Match::Suffix(suffix)
            if let Some(kind) = line.words.iter().find(|word| word.text == "suffix") =>
        {
            let pattern = format!("^(.*){}$", suffix.replace('.', r"\."));
            let to = format!("{{1}}{}", mapping.to);
            let edit = Edit::new(
                kind.range.start..mapping.to_span.range().end,
                format!("regex {pattern} {to}"),
            );
            (pattern, to, vec![edit])
        }
        _ => Default::default(),
    };
    let Some(answer) = inverse(&pattern, &to) else {
        return problem
            .help("write a `regex` rule with an `answer name` that undoes it, or an exact rule for each name");
    };
    edits.push(add(&answer));
    problem.fix(
        format!("undo it with `{answer}`"),
        Safety::Unsafe,
        source,
        edits,
    )
}

/// The `answer name` rule for a pattern of plain text and groups, if `to` uses each group once.
fn inverse(pattern: &str, to: &str) -> Option<String> {
    let mut texts = Vec::new();
    for (at, piece) in pattern
        .trim_start_matches('^')
        .trim_end_matches('$')
        .split('(')
        .enumerate()
    {
        let text = if at == 0 {
            piece
        } else if piece.starts_with('?') {
            return None;
        } else {
            piece.split_once(')')?.1
        };
        texts.push(
            text.replace(r"\.", ".")
                .replace(r"\-", "-")
                .replace("[.]", "."),
        );
    }
    let is_plain = |text: &str| {
        text.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    };
    let marks: Vec<String> = (1..texts.len())
        .map(|group| format!("{{{group}}}"))
        .collect();
    let is_used_once = |mark: &String| to.matches(mark).count() == 1;
    if pattern.is_empty()
        || !texts.iter().all(|text| is_plain(text))
        || !marks.iter().all(is_used_once)
    {
        return None;
    }
    let new = marks.iter().fold(to.replace('.', r"\."), |new, mark| {
        new.replace(mark, "(.*)")
    });
    let position = |mark| {
        marks
            .iter()
            .filter(|other| to.find(*other) <= to.find(mark))
            .count()
    };
    let rest: String = marks
        .iter()
        .zip(&texts[1..])
        .map(|(mark, text)| format!("{{{}}}{text}", position(mark)))
        .collect();
    Some(format!("answer name ^{new}$ {}{rest}", texts[0]))
}
