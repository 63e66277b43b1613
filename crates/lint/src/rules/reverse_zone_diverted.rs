use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr};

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

/// The address of the API server's Service in the default range of kubeadm, which stands for an unknown platform.
const USUAL_API_ADDRESS: IpAddr = IpAddr::V4(Ipv4Addr::new(10, 96, 0, 1));

/// The reverse name of a Service's address.
struct Lookup {
    name: String,
    /// `None` for a name that was made up, in a reverse zone that `kubernetes` lists.
    address: Option<IpAddr>,
    /// Whether the address is only the platform's default.
    is_guess: bool,
}

impl Lookup {
    fn of(address: IpAddr) -> Self {
        Self {
            name: name::reverse(address),
            address: Some(address),
            is_guess: false,
        }
    }
}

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
    let Some((home, kubernetes)) = cluster::blocks(loaded).next() else {
        return Vec::new();
    };
    if zones.is_empty() {
        return Vec::new();
    }
    let dns = cluster::dns_addresses(loaded);
    let mut problems = Vec::new();
    let mut reported = HashSet::new();
    for lookup in lookups(loaded, kubernetes, &zones, &dns) {
        // One lookup is enough for each zone.
        let zone = name::ancestors(&lookup.name).find(|zone| zones.contains(zone));
        if !zone.is_some_and(|zone| zones.remove(zone)) {
            continue;
        }
        if let Some((stub, trial)) = diverted(loaded, home, kubernetes, &lookup.name, &dns)
            && reported.insert(stub.index)
        {
            let problem =
                problem(stub, &lookup).label(kubernetes.span, "these queries never get here");
            problems.push(problem.witness(&trial.probe));
        }
    }
    problems
}

/// The lookups that `kubernetes` is there to answer, the certain ones first.
fn lookups(
    loaded: &Loaded,
    kubernetes: &Kubernetes,
    stub_zones: &HashSet<&str>,
    dns: &[IpAddr],
) -> Vec<Lookup> {
    let cluster = loaded.servers.world.cluster.iter();
    let listed = cluster
        .flat_map(|cluster| cluster.services())
        .flat_map(|service| service.cluster_ips());
    let mut lookups: Vec<Lookup> = listed.chain(dns).copied().map(Lookup::of).collect();
    let usual = match loaded.configuration.platform {
        _ if !lookups.is_empty() => &[][..],
        Some(platform) => &platform.spec.api_addresses,
        None => &[USUAL_API_ADDRESS],
    };
    let is_taken_whole = |zone: &&str| {
        name::is_in(zone, "in-addr.arpa.")
            && name::ancestors(zone).any(|ancestor| stub_zones.contains(ancestor))
    };
    let made_up = kubernetes
        .zones
        .names()
        .filter(is_taken_whole)
        .flat_map(names::fresh);
    lookups.extend(made_up.map(|name| Lookup {
        name,
        address: None,
        is_guess: false,
    }));
    lookups.extend(usual.iter().map(|address| Lookup {
        is_guess: true,
        ..Lookup::of(*address)
    }));
    lookups
}

fn problem(stub: &Block, lookup: &Lookup) -> Problem {
    let example = lookup
        .address
        .map(|address| format!(" such as {address}"))
        .unwrap_or_default();
    let problem = if lookup.is_guess {
        let message = format!(
            "if Services have their usual addresses,{example}, their reverse lookups come to this block"
        );
        Problem::new(stub.head(), message).severity(Severity::Note)
    } else {
        let message = format!(
            "reverse lookups of Service addresses{example} come to this block and never reach `kubernetes`"
        );
        Problem::new(stub.head(), message)
    };
    problem.help("narrow the zone to networks outside the cluster, or add `kubernetes` with `fallthrough` to this block")
}

/// The block that takes the query for `name`, if `kubernetes` in the block `home` would have answered it.
fn diverted<'a>(
    loaded: &'a Loaded,
    home: &Block,
    kubernetes: &Kubernetes,
    name: &str,
    dns: &[IpAddr],
) -> Option<(&'a Block, Trial)> {
    if !kubernetes.zones.covers(name) || !home.keys.iter().any(|key| name::is_in(name, &key.zone)) {
        return None;
    }
    let trial = Trial::beside(loaded, home, name, RecordType::PTR)?;
    let may_arrive = trial.reply.trace.iter().any(|step| {
        step.plugin == "kubernetes" || step.plugin == "server" && step.act == Act::Unknown
    });
    let is_sent_back = trial
        .route(loaded)
        .is_some_and(|route| !dns.is_empty() && cluster::may_lead_to_dns(route, dns));
    if may_arrive || is_sent_back || trial.entered(home) {
        return None;
    }
    Some((&loaded.servers.blocks[trial.reply.block?], trial))
}
