use std::collections::HashSet;
use std::net::IpAddr;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::plugins::kubernetes::Kubernetes;
use coreplan_coredns::server::{Act, Block};

use super::evidence::{Trial, cluster, names};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "reverse-zone-diverted",
    severity: Severity::Warning,
    summary: "A block for a reverse zone takes the lookups of Service addresses away from `kubernetes`.",
    explanation: "A stub such as `10.in-addr.arpa` is more specific than the root block, so it also gets the reverse \
        lookups of Services in that range. If the input shows no Service's address, and the zone holds a range that \
        installers use by default, it is a note.",
    cure: "Narrow the zone to the networks that are outside the cluster, or add `kubernetes` with `fallthrough` to it.",
    example: "
. {
    kubernetes cluster.local in-addr.arpa {
        fallthrough in-addr.arpa
    }
    forward . 198.51.100.53
}
in-addr.arpa { # fires
    forward . 192.168.0.53
}
",
    check: Check::IfItStarts(check),
};

/// The API server's Service in each platform's default range. The first stands for any other cluster.
const USUAL_ADDRESSES: &[(&str, [u8; 4])] = &[
    ("kubeadm", [10, 96, 0, 1]),
    ("k3s", [10, 43, 0, 1]),
    ("rke2", [10, 43, 0, 1]),
    ("aks", [10, 0, 0, 1]),
    ("eks", [10, 100, 0, 1]),
    ("eks", [172, 20, 0, 1]),
];

fn check(loaded: &Loaded) -> Vec<Problem> {
    let stubs = loaded
        .servers
        .blocks
        .iter()
        .filter(|block| block.instance("kubernetes").is_none());
    let mut zones: HashSet<&str> = stubs
        .flat_map(|block| &block.keys)
        .map(|key| key.zone.as_str())
        .collect();
    zones.retain(|zone| zone.ends_with(".arpa."));
    let Some((home, settings)) = cluster::blocks(loaded).next().filter(|_| !zones.is_empty())
    else {
        return Vec::new();
    };
    let dns = cluster::dns_addresses(loaded);
    let services = loaded
        .servers
        .world
        .cluster
        .iter()
        .flat_map(|cluster| cluster.services())
        .flat_map(|service| service.cluster_ips());
    let known: Vec<IpAddr> = services.chain(&dns).copied().collect();
    let platform = loaded
        .configuration
        .platform
        .map_or(USUAL_ADDRESSES[0].0, |platform| platform.spec.name);
    let usual = USUAL_ADDRESSES
        .iter()
        .filter(|(name, _)| *name == platform && known.is_empty());
    let is_whole = |zone: &&str| {
        name::is_in(zone, "in-addr.arpa.")
            && name::ancestors(zone).any(|ancestor| zones.contains(ancestor))
    };
    let whole: Vec<String> = settings
        .zones
        .names()
        .filter(is_whole)
        .flat_map(names::fresh)
        .collect();
    let certain = known
        .iter()
        .map(|address| (name::reverse(*address), Some(*address), true))
        .chain(whole.into_iter().map(|name| (name, None, true)));
    let guessed = usual
        .map(|(_, octets)| IpAddr::from(*octets))
        .map(|address| (name::reverse(address), Some(address), false));
    let mut problems = Vec::new();
    let mut reported = HashSet::new();
    for (name, address, is_certain) in certain.chain(guessed) {
        let is_new = name::ancestors(&name)
            .find(|zone| zones.contains(zone))
            .is_some_and(|zone| zones.remove(zone));
        let found = is_new
            .then(|| diverted(loaded, (home, settings), &name, &dns))
            .flatten();
        let Some((stub, trial)) = found.filter(|(stub, _)| reported.insert(stub.index)) else {
            continue;
        };
        let message = match (address, is_certain) {
            (None, _) => "reverse lookups of Service addresses come to this block and never reach `kubernetes`".into(),
            (Some(address), true) => {
                format!(
                    "reverse lookups of Service addresses such as {address} come to this block and never reach `kubernetes`"
                )
            }
            (Some(address), false) => {
                format!(
                    "if Services have their usual addresses, such as {address}, their reverse lookups come to this block"
                )
            }
        };
        let problem = Problem::new(stub.head(), message)
            .severity(if is_certain { RULE.severity } else { Severity::Note })
            .label(settings.span, "these queries never get here")
            .help(
                "narrow the zone to networks outside the cluster, or add `kubernetes` with `fallthrough` to this block",
            );
        problems.push(problem.witness(&trial.probe));
    }
    problems
}

fn diverted<'a>(
    loaded: &'a Loaded,
    (home, settings): (&Block, &Kubernetes),
    name: &str,
    dns: &[IpAddr],
) -> Option<(&'a Block, Trial)> {
    let would_answer =
        settings.zones.covers(name) && home.keys.iter().any(|key| name::is_in(name, &key.zone));
    let trial = Trial::beside(loaded, home, name, RecordType::PTR).filter(|_| would_answer)?;
    let may_arrive = trial.reply.trace.iter().any(|step| {
        step.plugin == "kubernetes" || step.plugin == "server" && step.act == Act::Unknown
    }) || trial
        .route(loaded)
        .is_some_and(|route| !dns.is_empty() && cluster::may_lead_to_dns(route, dns));
    let stub = &loaded.servers.blocks[trial
        .reply
        .block
        .filter(|_| !may_arrive && !trial.entered(home))?];
    Some((stub, trial))
}
