//! Names worth asking for.

use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::plugin::Plugin;
use coreplan_coredns::plugins::rewrite::{Match, Rewrite, Rule};
use coreplan_coredns::server::Block;

use super::Trial;
use crate::loaded::Loaded;

const MOST_NAMES: usize = 8;

/// Names in `zone` that nothing is likely to list.
pub fn fresh(zone: &str) -> Vec<String> {
    match zone {
        "." => vec!["www.example.com.".into(), "unlisted.example.net.".into()],
        "in-addr.arpa." => vec!["10.2.0.192.in-addr.arpa.".into(), "10.100.51.198.in-addr.arpa.".into()],
        "ip6.arpa." => vec![name::reverse(std::net::Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 10).into())],
        _ if name::is_reverse(zone) => {
            let (labels, digit) = if zone.ends_with(".ip6.arpa.") { (34, "e.") } else { (6, "213.") };
            vec![digit.repeat(usize::saturating_sub(labels, zone.matches('.').count())) + zone]
        }
        _ => vec![name::join("unlisted", zone), name::join("other.0-unlisted", zone)],
    }
}

/// The type that people ask for under this name.
pub fn usual_type(name: &str) -> RecordType {
    if name::is_reverse(name) { RecordType::PTR } else { RecordType::A }
}

/// The one Service that every cluster has.
pub fn api_service(zone: &str) -> String {
    name::join("kubernetes.default.svc", zone)
}

/// Names that `rule` matches, the plainest first, and then the same within the zones of `block`.
pub fn matching(rule: &Rule, block: &Block) -> Vec<String> {
    let Some(test) = rule.names() else { return Vec::new() };
    let mut names = match test {
        Match::Exact(text) | Match::Substring(text) | Match::Suffix(text) | Match::Prefix(text) => {
            vec![format!("www{text}"), text.clone(), format!("www.{text}"), format!("{text}example.com.")]
        }
        Match::Regex(..) => {
            let target = rule
                .rename()
                .map(|it| (0..10).fold(it.mapping.to.clone(), |to, n| to.replace(&format!("{{{n}}}"), "x")));
            block.plugin::<Rewrite>().zip(target).map(|(it, target)| it.preimages(&target)).unwrap_or_default()
        }
    };
    names.sort_by_key(|name| !matches!(test, Match::Regex(..)) && name.starts_with("www") && !name.starts_with("www."));
    names.retain(|name| test.matches(name) && name::parse(name).is_some());
    names.truncate(MOST_NAMES);
    let zones = block.keys.iter().map(|key| key.zone.as_str()).filter(|zone| *zone != ".").take(MOST_NAMES);
    let moved = zones.flat_map(|zone| names.first().map(|name| format!("{name}{zone}")).into_iter().chain(fresh(zone)));
    let is_stray = !names.iter().any(|name| block.keys.iter().any(|key| name::is_in(name, &key.zone)));
    let moved: Vec<String> = moved.filter(|name| is_stray && test.matches(name)).collect();
    [names, moved].concat()
}

/// Queries that `rule` of `block` really takes.
pub fn taken_by<'a>(loaded: &'a Loaded, block: &'a Block, rule: &'a Rule) -> impl Iterator<Item = Trial> + 'a {
    let trials = matching(rule, block).into_iter().filter_map(|it| Trial::inside(loaded, block, &it, usual_type(&it)));
    trials.filter(|trial| trial.rewrites().any(|span| span == rule.span))
}

/// Every `rewrite` rule, with its block.
pub fn rules(loaded: &Loaded) -> impl Iterator<Item = (&Block, &Rule)> {
    loaded.servers.blocks.iter().flat_map(|block| rules_of(block).iter().map(move |rule| (block, rule)))
}

pub fn rules_of(block: &Block) -> &[Rule] {
    block.plugin::<Rewrite>().map_or(&[], |rewrite| &rewrite.rules)
}
