use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{RecordType, ResponseCode, name};
use coreplan_coredns::plugins::rewrite::Match;
use coreplan_coredns::server::{Act, Block, Query};
use coreplan_coredns::world::ResolvConf;
use coreplan_coredns::world::cluster::DnsPolicy::{ClusterFirst, ClusterFirstWithHostNet};
use coreplan_sources::Node;
use coreplan_syntax::{Entry, Lookup, Span};

use super::evidence::cluster::{self, POD_NDOTS};
use super::evidence::{MAX_TRIALS, Trial, aim, claims, names, shown};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "search-path-capture",
    severity: Severity::Warning,
    summary: "A search domain answers for a name before it is tried as written.",
    explanation: "A pod tries a name with fewer than five dots under each of its search domains first. A catch-all \
        under one of them answers for every outside name. An empty success does harm too: musl stops there, while \
        glibc goes on. Search domains are the cluster's own, those of pods in the input, and those of `--resolv-conf`.",
    cure: "Limit the catch-all to one label, or take its domain off the search list.",
    example: r#"
. {
    template IN A cluster.local { # fires
        match \.default\.svc\.cluster\.local\.$
        answer "{{ .Name }} 30 IN A 192.0.2.10"
        fallthrough
    }
    kubernetes cluster.local
    forward . 10.0.0.53
}
"#,
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let may_catch_all = |block: &Block| {
        ["template", "rewrite", "file", "auto"]
            .iter()
            .any(|plugin| block.instance(plugin).is_some())
    };
    let mut problems = aliases(loaded);
    if loaded.servers.blocks.iter().any(may_catch_all) {
        let mut reported = HashSet::new();
        let found = search_domains(loaded)
            .into_iter()
            .take(MAX_TRIALS)
            .filter_map(|entry| capture(loaded, &entry.0, entry.1));
        problems.extend(
            found
                .filter(|(span, _)| reported.insert(*span))
                .map(|(_, problem)| problem),
        );
    }
    problems
}

/// Each known search domain, with the greatest `ndots` that goes with it.
fn search_domains(loaded: &Loaded) -> BTreeMap<String, usize> {
    let mut domains = BTreeMap::new();
    let mut add = |domain: &str, ndots: usize| {
        let most = domains.entry(name::normalize(domain)).or_default();
        *most = ndots.max(*most);
    };
    let domain = cluster::domain(loaded);
    for zone in domain.iter().flat_map(|domain| {
        [
            name::join("default.svc", domain),
            name::join("svc", domain),
            domain.to_string(),
        ]
    }) {
        add(&zone, POD_NDOTS);
    }
    if let Lookup::Known(Entry::File(text)) = loaded.servers.world.host.read(ResolvConf::PATH) {
        let conf = ResolvConf::parse(&text.content);
        for zone in conf.search.iter() {
            add(
                zone,
                if domain.is_some() {
                    POD_NDOTS
                } else {
                    conf.ndots
                },
            );
        }
    }
    let ndots = |policy_is_cluster: bool, given: Option<&str>| {
        given
            .and_then(|text| text.parse().ok())
            .unwrap_or(if policy_is_cluster { POD_NDOTS } else { 1 })
    };
    for pod in loaded.configuration.objects.iter().filter_map(pod_spec) {
        let option = pod
            .items_at("dnsConfig.options")
            .iter()
            .find(|option| option.str_at("name") == Some("ndots"));
        let is_cluster_first = pod
            .str_at("dnsPolicy")
            .is_none_or(|policy| policy.starts_with("ClusterFirst"));
        let ndots = ndots(
            is_cluster_first,
            option.and_then(|option| option.str_at("value")),
        );
        for zone in pod
            .items_at("dnsConfig.searches")
            .iter()
            .filter_map(Node::as_str)
        {
            add(zone, ndots);
        }
    }
    for pod in loaded
        .servers
        .world
        .cluster
        .iter()
        .flat_map(|cluster| cluster.pods())
    {
        let option = pod
            .dns_config
            .options
            .iter()
            .find(|(name, _)| name == "ndots");
        let is_cluster_first = matches!(pod.dns_policy, ClusterFirst | ClusterFirstWithHostNet);
        let ndots = ndots(
            is_cluster_first,
            option.and_then(|(_, value)| value.as_deref()),
        );
        for zone in pod.dns_config.searches.iter() {
            add(zone, ndots);
        }
    }
    domains
}

fn pod_spec(object: &Node) -> Option<&Node> {
    let path = [
        "spec.jobTemplate.spec.template.spec",
        "spec.template.spec",
        "spec",
    ];
    path.iter()
        .find_map(|path| object.at(path))
        .filter(|spec| spec.get("dnsConfig").is_some())
}

/// As a pod's resolver asks, which gives no reason to think that a Service of this name exists.
fn ask(loaded: &Loaded, name: &str) -> Option<Trial> {
    let blocks = &loaded.servers.blocks;
    let entrance = cluster::blocks(loaded)
        .map(|(block, _)| block)
        .next()
        .or(blocks.first())?;
    let probe = aim(loaded, entrance, name, RecordType::A)?;
    Some(Trial {
        reply: loaded.servers.ask(&Query {
            from_search: true,
            ..probe.query()
        }),
        probe,
    })
}

fn capture(loaded: &Loaded, domain: &str, ndots: usize) -> Option<(Span, Problem)> {
    let outside = ["www.example.org", "example.org"]
        .into_iter()
        .find(|name| name.matches('.').count() < ndots)?;
    let trial = ask(loaded, &name::join(outside, domain))
        .filter(|trial| trial.rcode() == Some(ResponseCode::NoError) || trial.lacks_objects())?;
    let block = &loaded.servers.blocks[trial.reply.block?];
    let is_constant = |span: &Span| {
        names::rules_of(block).iter().any(|rule| {
            rule.span == *span
                && rule
                    .rename()
                    .is_some_and(|rename| rename.mapping.is_constant())
        })
    };
    let end = trial.end().filter(|step| {
        step.act == Act::Answered && ["template", "file", "auto"].contains(&step.plugin)
    });
    let stanzas = block
        .instance("template")
        .into_iter()
        .flat_map(|instance| &instance.stanzas);
    let template = stanzas
        .filter(|stanza| trial.ends_at(stanza.span))
        .map(|stanza| stanza.head())
        .next();
    let at = trial
        .rewrites()
        .find(is_constant)
        .or(template)
        .or(end.and_then(|step| step.span))?;
    let plain = ask(loaded, &name::fqdn(outside))?;
    let is_alike = plain.end().map(|step| step.span) == trial.end().map(|step| step.span)
        && plain.rewrites().eq(trial.rewrites());
    if is_alike || domain == "." {
        return None;
    }
    let candidate = trial.name();
    let (message, resolvers) = match trial.answers() {
        [] if !trial.lacks_objects() => (
            format!(
                "lookups of outside names such as {outside} fail with musl: {} gets an empty success",
                shown(&candidate)
            ),
            "musl, as in Alpine, stops at an empty success; glibc goes on",
        ),
        _ => (
            format!(
                "outside names such as {outside} get this answer, since {} is tried first",
                shown(&candidate)
            ),
            "glibc and musl both take the first answer",
        ),
    };
    let problem = Problem::new(at, message)
        .note(format!(
            "{} is a search domain, with `ndots:{ndots}`; {resolvers}",
            shown(domain)
        ))
        .help(
            "match only one label in front of the domain, or take the domain off the search list",
        );
    Some((at, problem.witness(&trial.probe)))
}

/// One-label names that are also namespaces.
fn aliases(loaded: &Loaded) -> Vec<Problem> {
    let Some(domain) = cluster::domain(loaded) else {
        return Vec::new();
    };
    let namespaces = LazyCell::new(|| {
        let objects = loaded.configuration.objects.iter();
        let named = objects.filter_map(|object| {
            if object.kind() == "Namespace" {
                Some(object.name())
            } else {
                object.namespace()
            }
        });
        let listed = loaded
            .servers
            .world
            .cluster
            .iter()
            .flat_map(|cluster| cluster.namespaces())
            .map(|(name, _)| name);
        named
            .chain(listed)
            .chain(["default", "kube-system"])
            .collect::<HashSet<_>>()
    });
    let services = name::join("svc", domain);
    let problem = |block: &Block, alias: &str, at: Span, target: Option<&str>| {
        let label = shown(alias);
        if name::parent(alias) != Some(".") {
            return None;
        }
        let candidate = name::join(label, &services);
        let is_namespace = target.is_some_and(|target| name::is_in(target, &candidate))
            || namespaces.contains(label);
        if !is_namespace {
            return None;
        }
        let trial = Trial::beside(loaded, block, &candidate, RecordType::A)?;
        let is_empty = trial.ends_in("kubernetes")
            && trial.rcode() == Some(ResponseCode::NoError)
            && trial.answers().is_empty();
        let message = format!(
            "`{label}` is also a namespace, so with musl a pod's lookup ends before it gets here"
        );
        if !is_empty {
            return None;
        }
        let problem = Problem::new(at, message)
            .witness(&trial.probe)
            .note(format!(
                "{} gets an empty success; musl, as in Alpine, stops there, and glibc goes on",
                shown(&candidate)
            ));
        let Some(target) = target else {
            return Some(problem.help(format!("list {} too", shown(&candidate))));
        };
        let line = format!("rewrite name exact {} {}", shown(&candidate), shown(target));
        let edit = loaded
            .node(at)
            .map(|(tree, node)| tree.insert_after(node, &line));
        Some(problem.fix(format!("add `{line}`"), Safety::Unsafe, at.source, edit))
    };
    let rewrites = names::rules(loaded).filter_map(|(block, rule)| match &rule.rename()?.mapping {
        mapping if let Match::Exact(alias) = &mapping.from => {
            problem(block, alias, rule.span, Some(&mapping.to))
        }
        _ => None,
    });
    let entries = loaded
        .servers
        .blocks
        .iter()
        .flat_map(|block| claims::entries(block).map(move |entry| (block, entry)));
    rewrites
        .chain(entries.filter_map(|(block, entry)| problem(block, entry.name, entry.span, None)))
        .collect()
}
