use coreplan_analysis::Loaded;
use coreplan_analysis::search::Probe;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::plugins::kubernetes::Kubernetes;
use coreplan_coredns::server::{Block, Outcome};
use coreplan_sources::{Configuration, Node};

use super::evidence::{Trial, claims, cluster, names, shown};
use super::reading::{SERVERS_REPLACE, respell};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "cluster-domain-unserved",
    severity: Severity::Warning,
    summary: "The cluster's Corefile does not answer for Services.",
    explanation: "A Corefile given to a platform, such as the `corefile` value of the EKS add-on, replaces the whole \
        stock file. Without `kubernetes`, or with the cluster domain routed to another block, no Service name \
        resolves. A Corefile counts as the cluster's if it has a platform, or is `coredns` in `kube-system`. The rule also \
        finds a cluster domain that is one slip away from `cluster.local`, and `kubernetes` with reverse zones alone.",
    cure: "Start from the stock Corefile, and add to it with `coreplan merge`.",
    example: r#"
=== {"platform": "eks"}
corp.internal { # fires
    forward . 10.0.0.53
}
"#,
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut served = cluster::blocks(loaded);
    let found = match served
        .find_map(|(block, kubernetes)| Some((block, kubernetes, cluster::domain_of(kubernetes)?)))
    {
        Some((block, kubernetes, domain)) => {
            misspelt(loaded, block, kubernetes, domain).or_else(|| {
                let problem = passed_by(loaded, block, domain)?;
                Some(problem.label(kubernetes.span, "these queries never get here"))
            })
        }
        None => match cluster::blocks(loaded).next() {
            Some((block, kubernetes)) => only_reverse(loaded, block, kubernetes),
            None if is_the_clusters(&loaded.configuration) => missing(loaded),
            None => None,
        },
    };
    found.into_iter().collect()
}

/// The query for the API server under the usual cluster domain, if nothing is there to answer it.
fn unanswered(loaded: &Loaded, block: &Block) -> Option<Trial> {
    let trial = Trial::beside(
        loaded,
        block,
        &names::api_service(cluster::USUAL_DOMAIN),
        RecordType::A,
    )?;
    let is_lost = match trial.route(loaded) {
        Some(route) => {
            route.from == "."
                && loaded.servers.blocks[trial.reply.block?]
                    .keys
                    .iter()
                    .any(|key| key.zone == ".")
        }
        None => trial.reply.outcome != Outcome::Unknown && trial.answers().is_empty(),
    };
    if !is_lost || trial.rewrites().next().is_some() {
        return None;
    }
    Some(trial)
}

/// Whether `domain` is more likely a slip for `cluster.local` than a choice, as `cluster2.local` is.
fn is_slip(domain: &str) -> bool {
    let usual = cluster::USUAL_DOMAIN;
    let one_more = |extra: &str| extra.len() == 1 && !["c", "r"].contains(&extra);
    let label = domain.strip_suffix(".local.").unwrap_or_default();
    let is_variant = label
        .strip_prefix("cluster")
        .or(label.strip_suffix("cluster"))
        .is_some_and(one_more)
        || domain.contains(|character: char| character.is_ascii_digit());
    ["svc.cluster.local.", "local.cluster."].contains(&domain)
        || strsim::damerau_levenshtein(domain, usual) == 1 && !is_variant
}

fn misspelt(
    loaded: &Loaded,
    block: &Block,
    kubernetes: &Kubernetes,
    domain: &str,
) -> Option<Problem> {
    if !is_slip(domain) {
        return None;
    }
    let trial = unanswered(loaded, block)?;
    let word = kubernetes.zones.longest(domain)?.span;
    let message = format!(
        "`{}` is not `cluster.local`, so the names that pods ask for Services do not resolve",
        shown(domain)
    );
    let problem = Problem::new(word, message)
        .note("pods take their domain from the kubelet's `clusterDomain`; if that is spelt so too, ignore this")
        .witness(&trial.probe);
    let meant = loaded
        .servers
        .sources
        .slice(word)
        .to_lowercase()
        .replace(shown(domain), shown(cluster::USUAL_DOMAIN));
    Some(respell(problem, loaded, word, &meant))
}

/// `kubernetes` has the reverse zones alone, as when a variable for the domain was empty.
fn only_reverse(loaded: &Loaded, block: &Block, kubernetes: &Kubernetes) -> Option<Problem> {
    let is_unknown = block.instance("kubernetes")?.gap.is_some()
        || block.keys.iter().any(|key| key.unknown.is_some());
    let is_for_all =
        block.keys.iter().any(|key| key.zone == ".") || is_the_clusters(&loaded.configuration);
    if is_unknown
        || !is_for_all
        || kubernetes.zones.is_empty()
        || !kubernetes
            .zones
            .names()
            .all(|zone| zone.ends_with(".arpa."))
    {
        return None;
    }
    let trial = unanswered(loaded, block)?;
    let problem = Problem::new(
        kubernetes.span,
        "`kubernetes` has only reverse zones, so no Service name resolves",
    );
    Some(
        problem
            .help("write the cluster's domain, such as `cluster.local`, before them")
            .witness(&trial.probe),
    )
}

fn is_the_clusters(configuration: &Configuration) -> bool {
    let is_stock_name =
        |map: &Node| map.name() == "coredns" && map.namespace() == Some("kube-system");
    let can_link = configuration.world.image.linked.is_none();
    can_link
        && (configuration.platform.is_some()
            || configuration.config_map.as_ref().is_some_and(is_stock_name))
}

/// The block has `kubernetes`, but does not get its names.
fn passed_by(loaded: &Loaded, block: &Block, domain: &str) -> Option<Problem> {
    let name = names::api_service(domain);
    let trial = Trial::beside(loaded, block, &name, RecordType::A)
        .filter(|trial| !trial.entered(block) && block.view.is_none())?;
    let has_other_work = block.instance("rewrite").is_some()
        || claims::of(block)
            .iter()
            .any(|claim| claim.route.is_none() && claim.plugin() != "kubernetes");
    let holds = |block: &Block| {
        block
            .keys
            .iter()
            .any(|key| name::is_in(&name, &key.zone) || key.unknown.is_some())
    };
    let is_served = trial
        .reply
        .trace
        .iter()
        .any(|step| step.plugin == "kubernetes");
    // A block that serves a zone of its own may have the plugin for rewritten names, or from a chart's defaults.
    let is_incidental = !holds(block) && has_other_work && !is_the_clusters(&loaded.configuration);
    if is_served || is_incidental || trial.reply.outcome == Outcome::Unknown {
        return None;
    }
    let taker = trial.reply.block.map(|index| &loaded.servers.blocks[index]);
    let problem = match taker {
        Some(other) if holds(block) && other.view.is_none() => Problem::new(
            other.head(),
            format!(
                "this block takes the names of Services, such as {}, away from `kubernetes`",
                shown(&name)
            ),
        )
        .help("narrow this block's zone, or add `kubernetes` to it"),
        _ if holds(block) => return None,
        _ => {
            let message = format!(
                "Service names do not resolve, because {} is not among this block's zones",
                shown(domain)
            );
            let problem = Problem::new(block.head(), message);
            match glued_scheme(loaded, block) {
                Some(scheme) => problem
                    .note(format!(
                        "the chart writes `scheme` right before `zone`, which gives `{}`",
                        block.title()
                    ))
                    .help(format!("write `scheme: {scheme}://`")),
                None => problem.help(format!("add `{}` to the block's keys", shown(domain))),
            }
        }
    };
    Some(problem.witness(&trial.probe))
}

/// A `scheme` of the chart's values that lacks its `://`, and so became part of a zone of `block`.
fn glued_scheme<'a>(loaded: &'a Loaded, block: &Block) -> Option<&'a str> {
    let zones = loaded
        .configuration
        .values
        .as_ref()?
        .items_at("servers")
        .iter()
        .flat_map(|server| server.items_at("zones"));
    let mut schemes = zones
        .filter_map(|zone| zone.str_at("scheme"))
        .filter(|scheme| !scheme.is_empty());
    schemes.find(|scheme| block.keys.iter().any(|key| key.zone.starts_with(scheme)))
}

fn missing(loaded: &Loaded) -> Option<Problem> {
    let servers = &loaded.servers;
    if !servers.gaps.is_empty() || servers.blocks.iter().any(|block| !block.gaps.is_empty()) {
        return None;
    }
    let name = name::parse(&names::api_service(cluster::USUAL_DOMAIN))?;
    let trial = Trial::new(
        loaded,
        Probe {
            port: loaded.configuration.port,
            ..Probe::new(name, RecordType::A)
        },
    );
    let block = trial.reply.block.map(|index| &servers.blocks[index]);
    let is_for_cluster = |zone: &str| zone != "." && name::is_in(&trial.name(), zone);
    let is_delegated = block
        .is_some_and(|block| block.keys.iter().any(|key| is_for_cluster(&key.zone)))
        || trial.route(loaded).is_some_and(|route| {
            is_for_cluster(&route.from) || cluster::may_lead_to_dns(route, &[])
        });
    let fate = match trial.route(loaded) {
        _ if is_delegated || trial.reply.outcome == Outcome::Unknown => return None,
        Some(route) => format!("are sent to {}", cluster::upstreams(route)),
        None if trial.answers().is_empty() => format!("get {}", trial.failure()),
        None => return None,
    };
    let message = format!(
        "no block has `kubernetes`, so Service names such as {} {fate}",
        shown(&trial.name())
    );
    let has_servers = loaded
        .configuration
        .values
        .as_ref()
        .is_some_and(|values| values.get("servers").is_some());
    let cause = if has_servers {
        SERVERS_REPLACE
    } else {
        "this is the whole Corefile: nothing of the stock one is kept"
    };
    let problem = Problem::new(block.or(servers.blocks.first())?.head(), message)
        .note(cause)
        .help("start from the stock Corefile, and add to it with `coreplan merge`");
    Some(problem.witness(&trial.probe))
}
