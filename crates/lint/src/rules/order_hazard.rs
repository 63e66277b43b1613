use coreplan_analysis::Loaded;
use coreplan_analysis::search::Probe;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::plugins::acl::Acl;
use coreplan_coredns::plugins::autopath::Autopath;
use coreplan_coredns::plugins::cache::Cache;
use coreplan_coredns::plugins::kubernetes::{Kubernetes, Pods};
use coreplan_coredns::server::{Act, Block};

use super::evidence::{MAX_TRIALS, Trial, aim, claims, clients, cluster, names, shown};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "order-hazard",
    severity: Severity::Warning,
    summary: "This release's plugin order lets a query past a check.",
    explanation: "The order of plugins is compiled in, and differs between releases. A `cache` ahead of `acl` gives \
        blocked clients what allowed ones have asked for. An `acl` ahead of `rewrite` does not see the new name. A \
        `cache` ahead of `autopath @kubernetes` gives one namespace's answer to all, which is a note.",
    cure: "Separate clients with `view`, block the alias too, or use a release with the other order.",
    example: r#"
=== {"coredns": "1.14.6"}
. {
    acl { # fires
        allow net 10.0.0.0/8
        block
    }
    cache 60
    forward . 198.51.100.53
}
"#,
    check: Check::IfItStarts(check),
};

const MAX_NAMES: usize = 32;

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut problems = Vec::new();
    for block in &loaded.servers.blocks {
        let position = |plugin| {
            block
                .plugins
                .iter()
                .position(|instance| instance.spec.name == plugin)
        };
        let is_ahead = |first, second| {
            position(first)
                .zip(position(second))
                .is_some_and(|(first, second)| first < second)
        };
        if is_ahead("cache", "acl") {
            problems.extend(cached_past_acl(loaded, block));
        }
        if is_ahead("cache", "autopath") {
            problems.extend(shared_autopath(loaded, block));
        }
        if is_ahead("acl", "rewrite") {
            problems.extend(aliases_past_acl(loaded, block));
        }
    }
    problems
}

fn is_blocked(trial: &Trial) -> bool {
    trial
        .end()
        .is_some_and(|step| step.plugin == "acl" && step.act != Act::Unknown)
}

fn as_client(
    loaded: &Loaded,
    block: &Block,
    probe: &Probe,
    client: std::net::IpAddr,
) -> Option<Trial> {
    Some(Trial::new(
        loaded,
        Probe {
            client,
            ..probe.clone()
        },
    ))
    .filter(|trial| trial.entered(block))
}

fn cached_past_acl(loaded: &Loaded, block: &Block) -> Option<Problem> {
    let acl = block.plugin::<Acl>()?;
    let cache = block.plugin::<Cache>()?;
    let clients = clients(loaded, block, &["view", "acl"]);
    let claims = claims::of(block);
    let is_kept = |trial: &&Trial| {
        let lifetime = trial
            .reply
            .message
            .as_ref()
            .and_then(|reply| cache.lifetime(reply, loaded.servers.release));
        !is_blocked(trial) && lifetime.is_some()
    };
    let mut lists = acl
        .lists
        .iter()
        .filter(|list| list.rules.iter().any(|rule| rule.clients.is_some()))
        .take(MAX_NAMES);
    lists.find_map(|list| {
        let served =
            claims.iter().flat_map(|claim| claim.zones_in(block).into_iter().flat_map(|zone| claim.names_in(zone)));
        let listed = claims::entries(block).take(1).map(|entry| entry.name.to_string());
        let names = listed.chain(served).chain(list.zones.names().chain(cache.zones.names()).flat_map(names::fresh));
        let kinds = list.rules.iter().filter_map(|rule| rule.types.as_ref()?.first().copied());
        let kinds: Vec<_> = [RecordType::A].into_iter().chain(kinds).take(4).collect();
        let names = names.filter(|name| list.zones.covers(name) && cache.zones.covers(name)).take(MAX_NAMES);
        let mut probes = names.flat_map(|name| kinds.iter().filter_map(move |kind| aim(loaded, block, &name, *kind)));
        probes.find_map(|probe| {
            let trials: Vec<_> = clients.iter().filter_map(|client| as_client(loaded, block, &probe, *client)).collect();
            let blocked = trials.iter().find(|trial| is_blocked(trial))?;
            let allowed = trials.iter().find(is_kept)?;
            let name = blocked.name();
            let release = loaded.servers.release;
            let message = format!(
                "a blocked client such as {} gets the cached answer for {} once {} has asked for it",
                blocked.probe.client,
                shown(&name),
                allowed.probe.client
            );
            let problem = Problem::new(list.span, message)
                .label(cache.span, "this answers before the client is checked")
                .note(format!("in {release} `cache` runs before `acl`, wherever it is written"))
                .help("separate the clients with `view`, or use a release in which `acl` runs first");
            Some(problem.witness(&blocked.probe))
        })
    })
}

fn shared_autopath(loaded: &Loaded, block: &Block) -> Option<Problem> {
    let autopath = block.plugin::<Autopath>()?;
    let cache = block.plugin::<Cache>()?;
    let settings = block
        .plugin::<Kubernetes>()
        .filter(|kubernetes| kubernetes.pods == Pods::Verified)?;
    autopath
        .source
        .as_ref()
        .filter(|(plugin, _)| plugin == "kubernetes")?;
    let name = name::join("www.example.com.default.svc", cluster::domain_of(settings)?);
    let is_shared = autopath.zones.covers(&name)
        && cache.zones.covers(&name)
        && !cache.success.disabled.covers(&name);
    if !is_shared {
        return None;
    }
    let trial = Trial::inside(loaded, block, &name, RecordType::A)?;
    let message = "an answer that `autopath` makes for one namespace is cached and given to pods in every other";
    let problem = Problem::new(cache.span, message)
        .severity(Severity::Note)
        .label(autopath.span, "its answers depend on who asks")
        .note(format!("in {} `cache` runs before `autopath`, wherever it is written", loaded.servers.release))
        .help("keep the cluster domain out of the cache, or use a release in which `autopath` runs first");
    Some(problem.witness(&trial.probe))
}

fn aliases_past_acl(loaded: &Loaded, block: &Block) -> Vec<Problem> {
    let clients = clients(loaded, block, &["view", "acl"]);
    let problem = |rule: &coreplan_coredns::plugins::rewrite::Rule| {
        let alias = names::matching(rule, block).into_iter().next()?;
        let target = rule.rename()?.mapping.apply(&alias)?;
        let [by_alias, by_target] =
            [&alias, &target].map(|name| aim(loaded, block, name, names::usual_type(name)));
        let (by_alias, by_target) = by_alias.zip(by_target)?;
        clients.iter().find_map(|client| {
            let direct = as_client(loaded, block, &by_target, *client).filter(is_blocked)?;
            let trial = as_client(loaded, block, &by_alias, *client)
                .filter(|trial| trial.rewrites().any(|span| span == rule.span))?;
            let message = format!(
                "{client} may not ask for {}, but gets its records as {}",
                shown(&target),
                shown(&alias)
            );
            let problem = Problem::new(rule.span, message)
                .label(
                    direct.end()?.span?,
                    "this sees only the name that was asked for",
                )
                .note(format!(
                    "in {} `acl` runs before `rewrite`, wherever it is written",
                    loaded.servers.release
                ))
                .help(format!("block {} too", shown(&alias)));
            Some(problem.witness(&trial.probe))
        })
    };
    names::rules_of(block)
        .iter()
        .take(MAX_TRIALS * 4)
        .filter_map(problem)
        .collect()
}
