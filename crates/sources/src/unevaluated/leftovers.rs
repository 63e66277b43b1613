//! Settings for CoreDNS in files that gave no configuration, such as the variables of an installer.

use std::collections::HashSet;

use coreplan_syntax::path;

use crate::discover::Discovery;
use crate::document::Node;
use crate::hcl;
use crate::library::Library;
use crate::record::{Gap, GapKind};
use crate::settings::Settings;
use crate::sniff::{self, Interest};

/// Parts of the keys by which installers name CoreDNS's settings, in lower case and without separators.
const OWN_WORDS: &[&str] = &[
    "coredns",
    "corefile",
    "kubedns",
    "nodelocaldns",
    "upstreamdnsservers",
    "dnsetchosts",
];

/// Parts of keys that say that a setting is about scheduling, size or monitoring.
#[rustfmt::skip]
const IRRELEVANT_WORDS: &[&str] = &[
    "resource", "memory", "cpu", "request", "toleration", "affinity", "nodeselector", "priority",
    "annotation", "label", "monitor", "metric", "dashboard", "alert", "scrape", "checksum", "autoscal",
    "disruption",
];

/// Keys beside which one named `coreDns` only says what is monitored, or below which it names a CI job.
const OTHER_PRODUCTS_KEYS: &[&str] = &[
    "kubeApiServer",
    "kubeEtcd",
    "alertmanager",
    "prometheus",
    "jobs",
    "panels",
];

pub(super) fn find(library: &Library, found: &Discovery) -> Vec<Gap> {
    let homes = found
        .configurations
        .iter()
        .map(|configuration| configuration.home.file());
    let unread = found
        .unread
        .iter()
        .flat_map(|unread| &unread.files)
        .map(String::as_str);
    let evaluated = found
        .configurations
        .iter()
        .flat_map(|configuration| &configuration.record.files)
        .map(String::as_str);
    let read: HashSet<&str> = homes.chain(unread).chain(evaluated).collect();
    let mut gaps = Vec::new();
    for file in found
        .skipped
        .iter()
        .map(|skipped| &skipped.file)
        .chain(
            found
                .configurations
                .iter()
                .flat_map(|configuration| &configuration.origin.files),
        )
        .collect::<HashSet<_>>()
    {
        if read.contains(file.as_str())
            || sniff::is_test_file(file)
            || !hcl::has_its_name(file) && library.interest(file) != Ok(Interest::Carrier)
        {
            continue;
        }
        let Ok(documents) = library.objects(file, &Settings::default()) else {
            continue;
        };
        for document in documents.iter().filter(|document| !is_built_in(document)) {
            visit(document, false, &mut gaps);
        }
    }
    gaps.sort_by_key(|gap| (gap.place.file().to_string(), gap.place.range.start));
    gaps
}

/// Kubernetes' own kinds are judged by how they refer to CoreDNS's workload, and not by their words.
fn is_built_in(document: &Node) -> bool {
    let group = document
        .str_at("apiVersion")
        .map(|api| api.split_once('/').map_or("", |(group, _)| group));
    group.is_some_and(|group| {
        [
            "",
            "apps",
            "batch",
            "policy",
            "monitoring.coreos.com",
            "kustomize.config.k8s.io",
        ]
        .contains(&group)
    })
}

fn visit(node: &Node, is_own: bool, gaps: &mut Vec<Gap>) {
    if OTHER_PRODUCTS_KEYS
        .iter()
        .any(|key| node.entry(key).is_some())
        && !is_own
    {
        return;
    }
    gaps.extend(unread_chart(node));
    for item in node.items().iter().filter(|_| !is_own) {
        visit(item, false, gaps);
    }
    for (key, value) in node.entries() {
        let name = key.as_str().unwrap_or_default();
        let plain = name.to_lowercase().replace(['_', '-'], "");
        let has = |words: &[&str]| words.iter().any(|word| plain.contains(word));
        if has(IRRELEVANT_WORDS) || plain.contains("replica") && value.as_str() != Some("0") {
            continue;
        }
        let is_own = is_own || has(OWN_WORDS);
        if is_own && !value.is_map() {
            let what = format!("`{name}`, which seems to be a setting for CoreDNS");
            let help =
                "coreplan cannot tell what it fills; render the manifests with --via COMMAND";
            let mut gap = Gap::new(GapKind::Candidate, value, what, help);
            for feed in &mut gap.feeds {
                feed.content.insert_str(0, name);
            }
            gaps.push(gap);
        } else {
            visit(value, is_own, gaps);
        }
    }
}

/// The version of a chart that is named after CoreDNS, though it is neither a known one nor in the repository.
fn unread_chart(node: &Node) -> Option<Gap> {
    let name = node.str_at("chart").or(node.str_at("name"))?.to_lowercase();
    let version = node.get("version").or(node.get("targetRevision"))?;
    let is_known = matches!(path::file_name(&name), "coredns" | "rke2-coredns");
    let is_irrelevant = IRRELEVANT_WORDS.iter().any(|word| name.contains(word));
    if !name.contains("coredns") || is_known || is_irrelevant {
        return None;
    }
    let help = "render the chart with --via COMMAND";
    Some(Gap::new(
        GapKind::Candidate,
        version,
        "the version of a chart that seems to hold CoreDNS",
        help,
    ))
}
