use std::cell::LazyCell;
use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_coredns::Servers;
use coreplan_coredns::dns::name;
use coreplan_coredns::plugin::Role;
use coreplan_coredns::server::{Act, Block, Instance};

use super::evidence::customisations::{self, Customisation};
use super::evidence::{MAX_TRIALS, Trial, claims, names, shown};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "written-order",
    severity: Severity::Note,
    summary: "A line is written first, but a plugin below it takes its names.",
    explanation: "Plugins run in an order that is compiled in. The rule fires only where a line names a query, a \
        plugin written below it takes that query, and the written order would give another answer. A catch-all such \
        as `forward .` may stand anywhere.",
    cure: "Make the two lines cover different names. `coreplan render --order execution` shows the real order.",
    example: "
. {
    hosts {
        10.0.0.9 nas.example.test # fires
        fallthrough
    }
    rewrite name suffix .example.test .example.com answer auto
    forward . 10.0.0.53
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let as_written = LazyCell::new(|| in_written_order(loaded));
    let mut problems = Vec::new();
    for block in &loaded.servers.blocks {
        let deciding: Vec<&Instance> = block
            .plugins
            .iter()
            .filter(|instance| decides(instance))
            .collect();
        let is_overtaken = |at: &usize| {
            deciding[..*at]
                .iter()
                .any(|ahead| is_above(deciding[*at], ahead))
        };
        let mut overtaken: HashSet<_> = (0..deciding.len())
            .filter(is_overtaken)
            .map(|at| deciding[at].spec.name)
            .collect();
        if claims::routes_of(block).all(|route| takes_all(block, &route.from)) {
            overtaken.remove("forward");
        }
        if !["hosts", "template", "file", "auto", "forward"]
            .iter()
            .any(|plugin| overtaken.contains(plugin))
        {
            continue;
        }
        let mut reported = HashSet::new();
        for custom in customisations::all(block)
            .filter(|custom| overtaken.contains(custom.plugin))
            .take(MAX_TRIALS)
        {
            let Some((ahead, trial)) = taken_first(loaded, block, &custom) else {
                continue;
            };
            let other = Trial {
                reply: trial.probe.ask(&as_written),
                probe: trial.probe.clone(),
            };
            let differs = custom.is_kind_used_by(&other)
                && (other.answers() != trial.answers() || other.reply.hops != trial.reply.hops);
            if differs && reported.insert((custom.plugin, ahead.spec.name)) {
                problems.push(problem(&custom, ahead, &trial));
            }
        }
    }
    problems
}

fn decides(instance: &Instance) -> bool {
    instance.plugin.role() == Role::Backend || instance.spec.name == "rewrite"
}

fn takes_all(block: &Block, zone: &str) -> bool {
    block.keys.iter().all(|key| name::is_in(&key.zone, zone))
}

/// Where an import puts a line says nothing of what its author believes.
fn is_above(one: &Instance, other: &Instance) -> bool {
    one.head().source == other.head().source && one.head() < other.head()
}

/// The same servers, with the plugins that decide an answer run as they are written.
fn in_written_order(loaded: &Loaded) -> Servers {
    let mut servers = loaded.configuration.load();
    for Block {
        plugins, written, ..
    } in &mut servers.blocks
    {
        let position = |instance: &Instance| {
            written
                .directives
                .iter()
                .position(|directive| directive.name().is(instance.spec.name))
        };
        plugins.sort_by_cached_key(|instance| {
            if decides(instance) {
                position(instance)
            } else {
                None
            }
        });
    }
    servers
}

/// The plugin, written below `custom`, that takes its query. What `shadowed-backend` reports is left out.
fn taken_first<'a>(
    loaded: &Loaded,
    block: &'a Block,
    custom: &Customisation,
) -> Option<(&'a Instance, Trial)> {
    let trial = Trial::inside(loaded, block, &custom.name, custom.kind)?;
    let is_rename = |span| {
        names::rules_of(block)
            .iter()
            .any(|rule| rule.span == span && rule.rename().is_some())
    };
    let end = trial
        .end()
        .filter(|step| matches!(step.act, Act::Answered | Act::Forwarded))?;
    let ahead = if trial.rewrites().any(is_rename) {
        "rewrite"
    } else {
        end.plugin
    };
    let is_shadowed = match custom.plugin {
        "forward" => matches!(ahead, "file" | "auto" | "secondary"),
        _ => ahead == "template",
    };
    let position = |plugin| {
        block
            .plugins
            .iter()
            .position(|instance| instance.spec.name == plugin)
    };
    let ahead = position(ahead)?;
    let own = position(custom.plugin)?;
    let is_inverted = ahead < own && is_above(&block.plugins[own], &block.plugins[ahead]);
    if !is_inverted || is_shadowed {
        return None;
    }
    Some((&block.plugins[ahead], trial))
}

fn problem(custom: &Customisation, ahead: &Instance, trial: &Trial) -> Problem {
    let noun = custom.noun();
    let name = shown(&custom.name);
    let plugin = ahead.spec.name;
    let line = if plugin == "rewrite" {
        trial.rewrites().last()
    } else {
        trial.end().and_then(|step| step.span)
    };
    Problem::new(custom.span, format!("this {noun} is written first, but `{plugin}` runs before it and takes {name}"))
        .label(line.unwrap_or(ahead.head()), "this decides the answer")
        .help("make the two cover different names; `coreplan render --order execution` shows the real order")
        .witness(&trial.probe)
}
