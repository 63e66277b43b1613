//! Names worth asking for.

use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_analysis::search::{guesses, is_name};
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::plugin::Matcher;
use coreplan_coredns::plugins::rewrite::{Rewrite, Rule};
use coreplan_coredns::plugins::template::{Template, Templates};
use coreplan_coredns::server::Block;

use super::Trial;

const MAX_NAMES: usize = 8;

/// Names in `zone` that nothing is likely to list.
pub fn fresh(zone: &str) -> Vec<String> {
    match zone {
        "." => vec!["www.example.com.".into(), "unlisted.example.net.".into()],
        "in-addr.arpa." => vec![
            "10.2.0.192.in-addr.arpa.".into(),
            "10.100.51.198.in-addr.arpa.".into(),
        ],
        "ip6.arpa." => vec![name::reverse(
            std::net::Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 10).into(),
        )],
        _ if name::is_reverse(zone) => {
            let (labels, digit) = if zone.ends_with(".ip6.arpa.") {
                (34, "e.")
            } else {
                (6, "213.")
            };
            vec![digit.repeat(usize::saturating_sub(labels, zone.matches('.').count())) + zone]
        }
        _ => vec![
            name::join("unlisted", zone),
            name::join("other.0-unlisted", zone),
        ],
    }
}

/// The type that people ask for under this name.
pub fn usual_type(name: &str) -> RecordType {
    if name::is_reverse(name) {
        RecordType::PTR
    } else {
        RecordType::A
    }
}

/// The one Service that every cluster has.
pub fn api_service(zone: &str) -> String {
    name::join("kubernetes.default.svc", zone)
}

/// Names that pass `test` in the first few of `zones`, or elsewhere, the plainest first.
fn passing<'a>(
    matcher: &Matcher,
    zones: impl Iterator<Item = &'a str>,
    test: impl Fn(&str) -> bool,
) -> Vec<String> {
    let mut seen = HashSet::new();
    let names = zones.take(MAX_NAMES).flat_map(|zone| {
        let mut names = guesses(matcher, zone, MAX_NAMES);
        names.sort_by_key(|name| !name::is_in(name, zone));
        names
            .into_iter()
            .filter(|name| is_name(name) && test(name))
            .take(MAX_NAMES)
    });
    names.filter(|name| seen.insert(name.clone())).collect()
}

/// Names that `rule` matches, in the zones of `block` where that can be.
pub fn matching(rule: &Rule, block: &Block) -> Vec<String> {
    let zones = block.keys.iter().map(|key| key.zone.as_str());
    rule.names()
        .map(|test| passing(&test.matcher(), zones, |name| test.matches(name)))
        .unwrap_or_default()
}

/// Names that `template` matches.
pub fn of_template(template: &Template) -> Vec<String> {
    if template.patterns.is_empty() {
        return template
            .zones
            .names()
            .filter(|zone| !zone.is_empty())
            .take(MAX_NAMES)
            .flat_map(fresh)
            .collect();
    }
    let patterns = template
        .patterns
        .iter()
        .filter_map(|pattern| pattern.regex.as_ref().ok())
        .take(MAX_NAMES);
    let names = patterns.flat_map(|regex| {
        let test = |name: &str| template.zones.covers(name) && regex.is_match(name);
        passing(
            &Matcher::Regex(regex.as_str().into()),
            template.zones.names(),
            test,
        )
    });
    names.collect()
}

/// A type that `template` takes.
pub fn type_for(template: &Template) -> RecordType {
    if template.record_type == RecordType::ANY {
        RecordType::A
    } else {
        template.record_type
    }
}

pub fn templates_of(block: &Block) -> &[Template] {
    block
        .plugin::<Templates>()
        .map_or(&[], |plugin| &plugin.templates)
}

/// Queries that `rule` of `block` really takes.
pub fn taken_by<'a>(
    loaded: &'a Loaded,
    block: &'a Block,
    rule: &'a Rule,
) -> impl Iterator<Item = Trial> + 'a {
    let trials = matching(rule, block)
        .into_iter()
        .filter_map(|name| Trial::inside(loaded, block, &name, usual_type(&name)));
    trials.filter(|trial| trial.rewrites().any(|span| span == rule.span))
}

/// Every `rewrite` rule, with its block.
pub fn rules(loaded: &Loaded) -> impl Iterator<Item = (&Block, &Rule)> {
    loaded
        .servers
        .blocks
        .iter()
        .flat_map(|block| rules_of(block).iter().map(move |rule| (block, rule)))
}

pub fn rules_of(block: &Block) -> &[Rule] {
    block
        .plugin::<Rewrite>()
        .map_or(&[], |rewrite| &rewrite.rules)
}
