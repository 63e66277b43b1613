use std::cell::LazyCell;
use std::net::IpAddr;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::name;
use coreplan_coredns::plugins::rewrite;
use coreplan_coredns::server::{Act, Block};

use super::evidence::{Trial, cluster, names, shown, unless_imported};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "rewrite-target-unserved",
    severity: Severity::Warning,
    summary: "A rewrite makes a name that its own server block cannot answer.",
    explanation: "A rewritten query stays in the block that rewrote it. If the new name is a Service's, or one that \
        another block serves, it goes to this block's upstream, which does not know it. The rule is silent where that \
        upstream is the cluster's DNS or this CoreDNS.",
    cure: "Move the rule to the block that serves the new name, or forward that name to the cluster's DNS.",
    example: "
. {
    kubernetes cluster.local
    forward . 198.51.100.53
}
example.test {
    rewrite name git.example.test gitea.apps.svc.cluster.local # fires
    forward . 198.51.100.53
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let facts = LazyCell::new(|| (cluster::domain(loaded), cluster::dns_addresses(loaded)));
    let problem = |(block, rule): (&Block, &rewrite::Rule)| {
        let mapping = &rule.rename()?.mapping;
        let trial = names::taken_by(loaded, block, rule).next()?;
        let target = mapping
            .apply(&trial.name())
            .filter(|target| *target != trial.name())?;
        let renames = |span| {
            names::rules_of(block)
                .iter()
                .any(|rule| rule.span == span && rule.rename().is_some())
        };
        if trial
            .rewrites()
            .any(|span| span != rule.span && renames(span))
        {
            return None;
        }
        let problem = unserved(
            loaded,
            block,
            &trial,
            (mapping, &target),
            (facts.0, &facts.1),
        )?;
        let problem = if trial.runs_out(block) {
            unless_imported(problem, loaded, block)
        } else {
            problem
        };
        Some(
            problem
                .note("a rewritten query stays in the server block that rewrote it")
                .witness(&trial.probe),
        )
    };
    names::rules(loaded).filter_map(problem).collect()
}

fn unserved(
    loaded: &Loaded,
    block: &Block,
    trial: &Trial,
    (mapping, target): (&rewrite::Mapping, &str),
    (domain, dns): (Option<&str>, &[IpAddr]),
) -> Option<Problem> {
    let is_known_here = trial.steps().any(|step| step.plugin == "kubernetes");
    if is_known_here || trial.reply.trace.iter().any(|step| step.depth > 0) {
        return None;
    }
    let at = mapping.from_span.to(mapping.to_span);
    let new = shown(target);
    let route = trial.route(loaded);
    let fate = match route {
        Some(route) => format!("is sent to {}", cluster::upstreams(route)),
        None if trial.runs_out(block) => format!(
            "reaches no plugin that answers it, and gets {}",
            trial.failure()
        ),
        None => return None,
    };
    let other = Trial::beside(loaded, block, target, trial.probe.record_type)
        .filter(|other| !other.entered(block));
    let served = other.as_ref().and_then(|other| {
        Some((
            &loaded.servers.blocks[other.reply.block?],
            other.end()?,
            other.route(loaded),
        ))
    });
    let is_in_cluster = [domain.unwrap_or("svc."), "svc.", "svc.cluster.local."]
        .iter()
        .any(|zone| name::is_in(target, zone));
    if let Some(route) = route {
        // A CoreDNS that is not the cluster's own has the cluster's DNS in its resolv.conf.
        let is_in_pod = domain.is_none() && route.upstreams.iter().any(cluster::is_resolv_conf);
        let is_served_apart = served.is_some_and(|(other, end, theirs)| match theirs {
            Some(theirs) => {
                let is_stub = other.keys.iter().all(|key| key.zone != ".")
                    && block.keys.iter().any(|key| name::is_in(target, &key.zone));
                is_stub && !cluster::share_upstream(route, theirs)
            }
            None => end.act == Act::Answered && other.instance(end.plugin).is_some(),
        });
        let has_records = other
            .as_ref()
            .is_some_and(|other| !other.answers().is_empty());
        if is_in_pod
            || cluster::may_lead_to_dns(route, dns)
            || !(is_in_cluster || is_served_apart && has_records)
        {
            return None;
        }
    }
    let problem = match served.filter(|(_, end, _)| end.act != Act::Failed) {
        Some((other, end, _)) => Problem::new(
            at,
            format!(
                "the new name {new} {fate}, because only the block `{}` serves it",
                other.title()
            ),
        )
        .label(
            end.span.unwrap_or(other.head()),
            "a query for the new name itself ends here",
        )
        .help("move the rule to that block, or give this one the plugin that answers there"),
        None if is_in_cluster => Problem::new(
            at,
            format!("the new name {new} {fate}, not answered from the cluster"),
        )
        .help(match domain.filter(|domain| !name::is_in(target, domain)) {
            Some(domain) => format!(
                "write the Service's name in full, ending in `svc.{}`",
                shown(domain)
            ),
            None => {
                "add `kubernetes` to this block, or forward the cluster domain to the cluster's DNS"
                    .into()
            }
        }),
        None => Problem::new(at, format!("the new name {new} {fate}"))
            .help("add a `forward` to this block"),
    };
    Some(problem)
}
