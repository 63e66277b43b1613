use std::cell::LazyCell;
use std::collections::HashSet;
use std::net::IpAddr;

use coreplan_analysis::Loaded;
use coreplan_analysis::search::Probe;
use coreplan_coredns::dns::RecordType;
use coreplan_coredns::plugins::forward::Upstream;
use coreplan_coredns::server::{Act, Block, Outcome};
use coreplan_coredns::world::ResolvConf;
use coreplan_sources::Node;
use coreplan_syntax::Code;

use super::evidence::claims::{self, Claim};
use super::evidence::{MAX_TRIALS, Trial, cluster, names};
use super::reading::deployed;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "forward-loop",
    severity: Severity::Error,
    summary: "CoreDNS forwards queries to itself.",
    explanation: "A query that is forwarded to CoreDNS's own address comes back to the same block without end. With \
        `loop` the process exits at start; without it, queries time out and memory fills. It is a warning where only \
        some of the upstreams lead back, or where the pod's `dnsPolicy` makes it ask itself. \
        127.0.0.11 is taken for Docker's resolver, except with `--closed-world`.",
    cure: "Forward to a resolver outside this server.",
    example: "
. {
    loop
    forward . 127.0.0.1 # fires
}
",
    check: Check::IfItStarts(check),
};

/// Where a forwarded query enters this CoreDNS again.
#[derive(Clone, Copy)]
struct WayBack {
    /// `None` if it comes by way of the Service.
    address: Option<IpAddr>,
    port: u16,
}

fn check(loaded: &Loaded) -> Vec<Problem> {
    let crashes = loaded
        .servers
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.code == Code::ForwardLoop);
    let mut reported: HashSet<_> = crashes.map(|crash| crash.span).collect();
    let service = LazyCell::new(|| {
        cluster::domain(loaded)
            .map(|_| cluster::dns_addresses(loaded))
            .unwrap_or_default()
    });
    let way_back = |upstream: &Upstream| {
        let to = upstream.address()?;
        match upstream.own_listener(&loaded.servers) {
            Some(_) => Some(WayBack {
                address: Some(to.ip()),
                port: to.port(),
            }),
            None if to.port() == 53 && service.contains(&to.ip()) => Some(WayBack {
                address: None,
                port: loaded.configuration.pod_port.unwrap_or(53),
            }),
            None => None,
        }
    };
    let mut problems = Vec::from_iter(through_own_policy(loaded));
    for block in &loaded.servers.blocks {
        for claim in claims::of(block).iter().take(MAX_TRIALS) {
            let upstreams = claim.route.map_or(&[][..], |route| &route.upstreams);
            let back: Vec<_> = upstreams
                .iter()
                .filter_map(|upstream| Some((upstream, way_back(upstream)?)))
                .collect();
            let found = back.iter().find_map(|(upstream, way)| {
                Some((upstream, comes_back(loaded, block, claim, *way)?))
            });
            let Some((upstream, trial)) = found else {
                continue;
            };
            if !reported.insert(claim.span) {
                continue;
            }
            let is_certain = back.len() == upstreams.len();
            let fate = if is_certain {
                "queries go round until they time out"
            } else {
                "queries sent there go round and are slow or fail"
            };
            let problem = Problem::new(
                claim.span,
                format!("{} is this CoreDNS, so {fate}", upstream.label()),
            )
            .severity(if is_certain {
                Severity::Error
            } else {
                Severity::Warning
            })
            .help("forward to a resolver other than this CoreDNS");
            problems.push(problem.witness(&trial.probe));
        }
    }
    problems
}

/// A query that `claim` sends to this address and port, and then gets again.
fn comes_back(
    loaded: &Loaded,
    block: &Block,
    claim: &Claim,
    WayBack { address, port }: WayBack,
) -> Option<Trial> {
    let names = claim
        .zones_in(block)
        .into_iter()
        .take(2)
        .flat_map(names::fresh);
    let trials =
        names.filter_map(|name| Trial::inside(loaded, block, &name, names::usual_type(&name)));
    trials
        .filter(|trial| trial.ends_at(claim.span))
        .find(|trial| {
            let sendings = trial
                .reply
                .trace
                .iter()
                .filter(|step| step.act == Act::Forwarded && step.span == Some(claim.span));
            let is_endless = trial.reply.outcome == Outcome::Dropped && sendings.count() > 2;
            // The simulator follows only the first upstream.
            let client = address.unwrap_or(trial.probe.client);
            let again = Trial::new(
                loaded,
                Probe {
                    client,
                    address,
                    port: Some(port),
                    ..trial.probe.clone()
                },
            );
            let is_renamed = again.rewrites().any(|span| {
                names::rules_of(block)
                    .iter()
                    .any(|rule| rule.span == span && rule.rename().is_some())
            });
            is_endless || again.entered(block) && again.ends_at(claim.span) && !is_renamed
        })
}

/// The cluster's DNS forwards to its resolv.conf, in which the kubelet has written the cluster's DNS.
fn through_own_policy(loaded: &Loaded) -> Option<Problem> {
    let workload = deployed::whole(loaded)?;
    let policy = workload.pod.at("spec.dnsPolicy");
    let is_on_host = workload.pod.str_at("spec.hostNetwork") == Some("true");
    let asks_cluster = match policy.map(Node::as_str) {
        None | Some(Some("ClusterFirst")) => !is_on_host,
        Some(written) => written == Some("ClusterFirstWithHostNet"),
    };
    // Only the Service `kube-dns` shows for certain that this is the server which pods ask.
    let is_clusters = deployed::beside(loaded, workload, "Service").any(|service| {
        service.name() == "kube-dns"
            && service.namespace() == Some("kube-system")
            && workload.is_behind(service)
    });
    let mut mounts = workload.container.items_at("volumeMounts").iter();
    let has_own_file = mounts.any(|mount| mount.str_at("mountPath") == Some(ResolvConf::PATH));
    if !asks_cluster || !is_clusters || has_own_file {
        return None;
    }
    let block = deployed::main_block(loaded)?;
    let trial = Trial::inside(loaded, block, "www.example.com.", RecordType::A)?;
    let route = trial.route(loaded)?;
    if !route
        .upstreams
        .iter()
        .all(|upstream| upstream.label() == ResolvConf::PATH)
    {
        return None;
    }
    let problem = Problem::new(route.span, "this pod's /etc/resolv.conf names the cluster's DNS, which is this CoreDNS, so queries go round")
        .severity(Severity::Warning)
        .label(policy.or(workload.object.get("kind"))?, "pods ask the cluster's DNS unless their `dnsPolicy` says otherwise")
        .help("give the pod `dnsPolicy: Default`, which is the node's resolver");
    Some(problem.witness(&trial.probe))
}
