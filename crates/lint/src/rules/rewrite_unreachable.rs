use std::mem::discriminant;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::RecordType;
use coreplan_coredns::go::regex::Pattern;
use coreplan_coredns::plugins::rewrite::{self, Action, Match, Rewrite};
use coreplan_coredns::server::Block;
use coreplan_syntax::Edit;
use regex_syntax::hir::literal::{ExtractKind, Extractor};
use regex_syntax::hir::{Look, LookSet};

use super::evidence::{Trial, fixes, names};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "rewrite-unreachable",
    severity: Severity::Warning,
    summary: "An earlier rewrite takes every query that this one matches.",
    explanation: "Rules are tried in written order, and the first that matches ends the list unless it says \
        `continue`. That holds for `edns0`, `ttl` and `cname` rules too. The rule is silent unless it can show that \
        the earlier test includes the later one.",
    cure: "Put the narrower rule first, or write `rewrite continue` on the earlier one.",
    example: "
. {
    rewrite edns0 nsid set
    rewrite edns0 subnet set 24 48 # fires
    forward . 10.0.0.53
}
",
    check: Check::IfItStarts(check),
};

/// Each rule is compared with at most this many others.
const MAX_COMPARED: usize = 64;

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (block, plugin) in loaded
        .servers
        .blocks
        .iter()
        .filter_map(|block| Some((block, block.plugin::<Rewrite>()?)))
    {
        // A `continue` rule that changes the question can lead past the rules before it.
        let mut first = 0;
        let mut any_stops = false;
        for (at, rule) in plugin.rules.iter().enumerate() {
            if any_stops {
                let candidates = plugin.candidates(rule.names().map_or("", Match::literal));
                let earlier = candidates
                    .into_iter()
                    .filter(|position| (first..at).contains(position))
                    .take(MAX_COMPARED);
                let mut stopping = earlier
                    .map(|position| &plugin.rules[position])
                    .filter(|other| other.stops && other.span != rule.span);
                let found = stopping.find(|other| includes(other, rule));
                problems
                    .extend(found.and_then(|earlier| unreachable(loaded, block, earlier, rule)));
            }
            any_stops |= rule.stops;
            // One finding speaks for all the rules behind one that takes every query.
            if rule.stops && rule.matches_every_query() {
                let mut behind = plugin.rules[at + 1..].iter().take(MAX_COMPARED);
                let found = behind.find_map(|later| unreachable(loaded, block, rule, later));
                let more = |problem: Problem| {
                    if at + 2 < plugin.rules.len() {
                        problem.note("no rule behind it applies either")
                    } else {
                        problem
                    }
                };
                problems.extend(found.map(more));
                break;
            }
            if !rule.stops
                && !matches!(
                    rule.action,
                    Action::Edns(_) | Action::Ttl { .. } | Action::Rcode { .. }
                )
            {
                first = at + 1;
            }
        }
    }
    problems
}

fn includes(wide: &rewrite::Rule, narrow: &rewrite::Rule) -> bool {
    match (&wide.action, &narrow.action) {
        (Action::Unknown { .. }, _) => false,
        (Action::Type { from: wide, .. }, Action::Type { from: narrow, .. }) => wide == narrow,
        (Action::Class { from: wide, .. }, Action::Class { from: narrow, .. }) => wide == narrow,
        _ => wide
            .names()
            .is_some_and(|wide| includes_names(wide, narrow.names())),
    }
}

/// With no `narrow`, whether `wide` matches every name.
fn includes_names(wide: &Match, narrow: Option<&Match>) -> bool {
    let fixed = narrow.map_or(".", Match::literal);
    match (wide, narrow) {
        (_, Some(Match::Exact(name))) => wide.matches(name),
        (Match::Regex(_, wide), Some(Match::Regex(_, narrow))) if wide == narrow => true,
        (Match::Suffix(suffix), _) if suffix == "." => true,
        (Match::Prefix(_), Some(Match::Prefix(_))) | (Match::Suffix(_), Some(Match::Suffix(_))) => {
            wide.matches(fixed)
        }
        (Match::Suffix(suffix), Some(Match::Regex(pattern, _))) => always_ends_in(pattern, suffix),
        (Match::Substring(_), _) => wide.matches(fixed),
        // A match within the fixed text is one in every name that holds it, unless it leans on an end that may move.
        (Match::Regex(pattern, _), _) if pattern.is_match(fixed) => {
            let firm = match narrow {
                Some(Match::Prefix(_)) => LookSet::singleton(Look::Start),
                Some(Match::Suffix(_)) | None => LookSet::singleton(Look::End),
                _ => LookSet::empty(),
            };
            regex_syntax::parse(pattern.as_str())
                .is_ok_and(|tree| tree.properties().look_set().subtract(firm).is_empty())
        }
        _ => false,
    }
}

fn always_ends_in(pattern: &Pattern, suffix: &str) -> bool {
    let Ok(tree) = regex_syntax::parse(pattern.as_str()) else {
        return false;
    };
    let endings = Extractor::new().kind(ExtractKind::Suffix).extract(&tree);
    tree.properties().look_set_suffix().contains(Look::End)
        && endings.literals().is_some_and(|all| {
            all.iter()
                .all(|ending| ending.as_bytes().ends_with(suffix.as_bytes()))
        })
}

fn unreachable(
    loaded: &Loaded,
    block: &Block,
    earlier: &rewrite::Rule,
    later: &rewrite::Rule,
) -> Option<Problem> {
    let kind = if let Action::Type { from, .. } = later.action {
        from
    } else {
        RecordType::A
    };
    let names = match later.names() {
        Some(_) => names::matching(later, block),
        None => names::fresh(&block.keys.first()?.zone),
    };
    let mut trials = names
        .iter()
        .filter_map(|name| Trial::inside(loaded, block, name, kind));
    let trial = trials.find(|trial| trial.rewrites().last() == Some(earlier.span))?;
    let problem = Problem::new(
        later.span,
        "this rule never applies, because an earlier one takes all its queries",
    )
    .label(
        earlier.span,
        "this matches first, and no later rule is tried",
    )
    .witness(&trial.probe);
    let is_rival = discriminant(&earlier.action) == discriminant(&later.action)
        && !earlier.matches_every_query();
    if is_rival && includes(later, earlier) {
        return Some(problem.help("remove one of the two"));
    }
    if is_rival {
        let edits = fixes::move_above(loaded, later.span, earlier.span);
        return Some(problem.fix(
            "move it above the wider rule",
            Safety::Unsafe,
            later.span.source,
            edits,
        ));
    }
    if earlier.rename().is_some() {
        return Some(problem.help("move it above the earlier rule, as `rewrite continue`"));
    }
    let (_, node) = loaded.node(earlier.span)?;
    let edit = match node
        .arguments()
        .first()
        .filter(|word| word.text.eq_ignore_ascii_case("stop"))
    {
        Some(stop) => Some(Edit::new(stop.range.clone(), "continue")),
        None => node
            .words
            .first()
            .map(|word| Edit::insert(word.range.end, " continue")),
    };
    Some(problem.fix(
        "write `rewrite continue` on the earlier rule",
        Safety::Unsafe,
        earlier.span.source,
        edit,
    ))
}
