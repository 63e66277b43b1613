use std::mem::discriminant;
use std::ops::Range;

use coreplan_analysis::Loaded;
use coreplan_analysis::sets::{Budget, Partition, Style, TooLarge};
use coreplan_coredns::dns::RecordType;
use coreplan_coredns::plugins::rewrite::{self, Action, Match, Rewrite};
use coreplan_coredns::server::Block;
use coreplan_syntax::Edit;

use super::evidence::{Trial, fixes, names};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "rewrite-unreachable",
    severity: Severity::Warning,
    summary: "Earlier rewrites take every query that this one matches.",
    explanation: "Rules are tried in written order, and the first that matches ends the list unless it says \
        `continue`. That holds for `edns0`, `ttl` and `cname` rules too. The rule compares the whole sets of \
        names that the tests take, and is silent if any name of the block's zones gets through.",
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

/// A rule is compared with at most this many others.
const MAX_COMPARED: usize = 64;

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut problems = Vec::new();
    let budget = &mut Budget::default();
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
            if any_stops && let Ok(takers) = takers(block, plugin, first..at, budget) {
                problems.extend(unreachable(loaded, block, &takers, rule, budget));
            }
            any_stops |= rule.stops;
            // One finding speaks for all the rules behind one that takes every query.
            if rule.stops && rule.matches_every_query() {
                let mut behind = plugin.rules[at + 1..].iter().take(MAX_COMPARED);
                let found =
                    behind.find_map(|later| unreachable(loaded, block, &[rule], later, budget));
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

/// The stopping rules among `earlier` that together take every query of the rule right behind those. There are none if
/// some query gets through.
///
/// It picks a name that is left, looks for a rule that takes it, and takes away all that this rule takes. So it needs
/// the sets of only those rules that matter.
fn takers<'p>(
    block: &Block,
    plugin: &'p Rewrite,
    earlier: Range<usize>,
    budget: &mut Budget,
) -> Result<Vec<&'p rewrite::Rule>, TooLarge> {
    let rule = &plugin.rules[earlier.end];
    let taker = |name: &str| {
        let positions = plugin
            .candidates(name)
            .into_iter()
            .filter(|position| earlier.contains(position));
        let mut rivals = positions
            .take(MAX_COMPARED)
            .map(|position| &plugin.rules[position]);
        rivals.find(|other| other.stops && other.span != rule.span && takes(other, rule, name))
    };
    let examples = examples(rule, block);
    let Some(first) = examples.first().and_then(|name| taker(name)) else {
        return Ok(Vec::new());
    };
    let mut found = vec![first];
    if first.names().is_none() || matches!(rule.names(), Some(Match::Exact(_))) {
        return Ok(found);
    }
    // An earlier `continue` rule may have led the name out of the block's zones.
    let mut left = match earlier.start {
        0 => Partition::zones(block.keys.iter().map(|key| key.zone.as_str()), budget)?,
        _ => Partition::everything(),
    };
    left = left
        .and(&Partition::names(), budget)?
        .and(&set_of(rule, budget)?, budget)?;
    while found.len() <= MAX_COMPARED {
        left = left.and(
            &set_of(found[found.len() - 1], budget)?.complement(),
            budget,
        )?;
        let Some(name) = left.example(Style::Shortest) else {
            return Ok(found);
        };
        match taker(&name) {
            Some(other) => found.push(other),
            None => break,
        }
    }
    Ok(Vec::new())
}

/// Whether `wide` takes every query for `name` that `narrow` would.
fn takes(wide: &rewrite::Rule, narrow: &rewrite::Rule, name: &str) -> bool {
    match (&wide.action, &narrow.action) {
        (Action::Unknown { .. }, _) => false,
        (Action::Type { from: wide, .. }, Action::Type { from: narrow, .. }) => wide == narrow,
        (Action::Class { from: wide, .. }, Action::Class { from: narrow, .. }) => wide == narrow,
        _ => wide.names().is_some_and(|names| names.matches(name)),
    }
}

/// The names that `rule` can take.
fn set_of(rule: &rewrite::Rule, budget: &mut Budget) -> Result<Partition, TooLarge> {
    match rule.names() {
        Some(names) => Partition::matching(&names.matcher(), budget),
        None => Ok(Partition::everything()),
    }
}

fn is_wider(
    wide: &rewrite::Rule,
    narrow: &rewrite::Rule,
    budget: &mut Budget,
) -> Result<bool, TooLarge> {
    let only_wide = set_of(wide, budget)?.and(&set_of(narrow, budget)?.complement(), budget)?;
    Ok(!only_wide.and(&Partition::names(), budget)?.is_empty())
}

fn examples(rule: &rewrite::Rule, block: &Block) -> Vec<String> {
    match (rule.names(), block.keys.first()) {
        (Some(_), _) => names::matching(rule, block),
        (None, Some(key)) => names::fresh(&key.zone),
        (None, None) => Vec::new(),
    }
}

fn unreachable(
    loaded: &Loaded,
    block: &Block,
    takers: &[&rewrite::Rule],
    later: &rewrite::Rule,
    budget: &mut Budget,
) -> Option<Problem> {
    let (earlier, others) = takers.split_first()?;
    let kind = if let Action::Type { from, .. } = later.action {
        from
    } else {
        RecordType::A
    };
    let names = examples(later, block);
    let mut trials = names
        .iter()
        .filter_map(|name| Trial::inside(loaded, block, name, kind));
    let trial = trials.find(|trial| trial.rewrites().last() == Some(earlier.span))?;
    if !others.is_empty() {
        let message = "this rule never applies, because earlier ones together take all its queries";
        let label = |problem: Problem, taker: &&rewrite::Rule| {
            problem.label(taker.span, "this takes some of them first")
        };
        let problem = takers.iter().fold(Problem::new(later.span, message), label);
        return Some(
            problem
                .witness(&trial.probe)
                .help("remove it, or move it above those rules"),
        );
    }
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
    if is_rival && is_wider(earlier, later, budget) == Ok(false) {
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
