use coreplan_analysis::Loaded;
use coreplan_coredns::dns::RecordType;
use coreplan_coredns::plugins::cache::Cache;
use coreplan_coredns::plugins::kubernetes::Kubernetes;
use coreplan_coredns::server::Block;

use super::evidence::{Trial, cluster, names, shown};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "cache-outlives-ttl",
    severity: Severity::Note,
    summary: "The cache can give out a Service's old addresses after their TTL.",
    explanation: "`kubernetes` answers from memory and is always current, but `cache` stands in front of it. With \
        `serve_stale`, `keepttl`, or a minimum TTL above that of `kubernetes`, clients go on getting the addresses of \
        pods that are gone. A plain `cache 30` only caps TTLs, and is fine.",
    cure: "Add `disable success cluster.local` to `cache`, or list only the other zones on its line. \
        A minimum TTL applies even to replies that are not stored, so lower it with `success`.",
    example: "
. {
    kubernetes cluster.local
    cache 30 {
        serve_stale # fires
    }
    forward . 10.0.0.53
}
",
    check: Check::IfItStarts(check),
};

/// The default capacity of the cache, as its manual writes it.
const USUAL_CAPACITY: u32 = 9984;

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut problems = Vec::new();
    for block in &loaded.servers.blocks {
        problems.extend(kept_too_long(loaded, block).or_else(|| raised(loaded, block)));
    }
    problems
}

/// A query for a Service that the block answers with addresses.
fn service_trial(loaded: &Loaded, block: &Block, domain: &str) -> Option<Trial> {
    Trial::inside(loaded, block, &names::api_service(domain), RecordType::A)
        .filter(|trial| !trial.answers().is_empty())
}

/// The cache's minimum TTL is above the one that `kubernetes` gives.
fn raised(loaded: &Loaded, block: &Block) -> Option<Problem> {
    let cache = block.plugin::<Cache>()?;
    let instance = block.instance("cache")?;
    let kubernetes = block.plugin::<Kubernetes>()?;
    let least = cache.success.minimum.min(cache.success.maximum);
    if least <= kubernetes.ttl {
        return None;
    }
    let trial = service_trial(loaded, block, cluster::domain_of(kubernetes)?)?;
    if !cache.zones.covers(&trial.name()) {
        return None;
    }
    let ttl = kubernetes.ttl;
    let message = format!(
        "clients can get a Service's old addresses for {least} seconds, though `kubernetes` gives them a TTL of {ttl}"
    );
    let problem = Problem::new(cache.success.span, message).witness(&trial.probe);
    if instance.stanzas.first()?.option("success").is_some() {
        return Some(problem.help(format!(
            "make the third argument of `success`, the minimum TTL, {ttl}"
        )));
    }
    let line = format!("success {USUAL_CAPACITY} {} {ttl}", cache.success.maximum);
    let edits = loaded
        .node(instance.head())
        .map(|(tree, node)| tree.append_inside(node, &line));
    Some(problem.fix(
        format!("add `{line}`"),
        Safety::Unsafe,
        instance.head().source,
        edits.unwrap_or_default(),
    ))
}

/// The cache gives a reply out after its TTL, or does not count the TTL down.
fn kept_too_long(loaded: &Loaded, block: &Block) -> Option<Problem> {
    let cache = block.plugin::<Cache>()?;
    let instance = block.instance("cache")?;
    let kubernetes = block.plugin::<Kubernetes>();
    let relayed = block
        .keys
        .iter()
        .map(|key| key.zone.as_str())
        .find(|zone| *zone == cluster::USUAL_DOMAIN);
    let domain = kubernetes.and_then(cluster::domain_of).or(relayed)?;
    let (at, how) = if let Some(stale) = cache.serve_stale {
        (
            stale.span,
            format!(
                "for up to {} seconds after their TTL has run out",
                stale.window
            ),
        )
    } else if cache.keepttl {
        let option = instance.stanzas.first()?.option("keepttl")?;
        (
            option.span(),
            "for up to twice their TTL, which `keepttl` does not count down".into(),
        )
    } else {
        return None;
    };
    let trial = service_trial(loaded, block, domain)?;
    let release = loaded.servers.release;
    cache.lifetime(trial.reply.message.as_ref()?, release)?;
    let problem = Problem::new(
        at,
        format!("clients can get a Service's old addresses {how}"),
    )
    .witness(&trial.probe);
    if instance.spec.option("disable", release).is_none() {
        return Some(problem.help(format!(
            "serve {} from a block without `cache`",
            shown(domain)
        )));
    }
    let line = format!("disable success {}", shown(domain));
    // Only the last such line counts, and a cache that only relays the cluster domain would be left with no work.
    let edits = match loaded.node(instance.head()) {
        Some((tree, node)) if cache.success.disabled.is_empty() && kubernetes.is_some() => {
            tree.append_inside(node, &line)
        }
        _ => Vec::new(),
    };
    Some(problem.fix(
        format!("add `{line}`"),
        Safety::Unsafe,
        instance.head().source,
        edits,
    ))
}
