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
    cure: "Add `disable success cluster.local` to `cache`, or list only the other zones on its line.",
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

fn check(loaded: &Loaded) -> Vec<Problem> {
    loaded
        .servers
        .blocks
        .iter()
        .filter_map(|block| outlived(loaded, block))
        .collect()
}

fn outlived(loaded: &Loaded, block: &Block) -> Option<Problem> {
    let (cache, instance, settings) = (
        block.plugin::<Cache>()?,
        block.instance("cache")?,
        block.plugin::<Kubernetes>(),
    );
    let relayed = block
        .keys
        .iter()
        .map(|key| key.zone.as_str())
        .find(|zone| *zone == cluster::USUAL_DOMAIN);
    let domain = settings.and_then(cluster::domain_of).or(relayed)?;
    let least = cache.success.minimum.min(cache.success.maximum);
    let keepttl = instance
        .stanzas
        .first()?
        .option("keepttl")
        .filter(|_| cache.keepttl);
    let (at, how) = match (
        cache.serve_stale,
        settings.filter(|kubernetes| least > kubernetes.ttl),
    ) {
        (Some(stale), _) => (
            stale.span,
            format!(
                "for up to {} seconds after their TTL has run out",
                stale.window
            ),
        ),
        (_, Some(it)) => (
            cache.success.span,
            format!(
                "for {least} seconds, though `kubernetes` gives them a TTL of {}",
                it.ttl
            ),
        ),
        _ => (
            keepttl?.span(),
            "for up to twice their TTL, which `keepttl` does not count down".into(),
        ),
    };
    let trial = Trial::inside(loaded, block, &names::api_service(domain), RecordType::A)?;
    cache.lifetime(
        trial
            .reply
            .message
            .as_ref()
            .filter(|_| !trial.answers().is_empty())?,
        loaded.servers.release,
    )?;
    let problem = Problem::new(
        at,
        format!("clients can get a Service's old addresses {how}"),
    )
    .witness(&trial.probe);
    if instance
        .spec
        .option("disable", loaded.servers.release)
        .is_none()
    {
        return Some(problem.help(format!(
            "serve {} from a block without `cache`",
            shown(domain)
        )));
    }
    let line = format!("disable success {}", shown(domain));
    // Only the last such line counts, and a cache that only relays the cluster domain would be left with no work.
    let node = loaded
        .node(instance.head())
        .filter(|_| cache.success.disabled.is_empty() && settings.is_some());
    let edits = node.map(|(tree, node)| tree.append_inside(node, &line));
    Some(problem.fix(
        format!("add `{line}`"),
        Safety::Unsafe,
        instance.head().source,
        edits.unwrap_or_default(),
    ))
}
