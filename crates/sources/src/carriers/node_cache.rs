//! NodeLocal DNSCache: a few of CoreDNS's plugins, in an image with version numbers of its own.

use coreplan_coredns::Release;

use super::Draft;
use crate::configuration::Carrier;
use crate::document::Node;
use crate::release::version_in;

/// The first tag with each CoreDNS release and with each further plugin, from the tags of kubernetes/dns.
/// Unconfirmed: the number of the last, which is the tag after 1.26.7.
const TAGS: &[([u16; 3], &str, &[&str])] = &[
    (
        [1, 15, 0],
        "1.2.6",
        &[
            "bind",
            "cache",
            "errors",
            "forward",
            "health",
            "log",
            "loop",
            "prometheus",
            "reload",
        ],
    ),
    ([1, 15, 6], "1.2.6", &["debug"]),
    ([1, 15, 8], "1.6.4", &["pprof"]),
    ([1, 15, 10], "1.6.7", &["loadbalance", "whoami"]),
    ([1, 15, 13], "1.6.7", &["template"]),
    ([1, 16, 0], "1.7.0", &[]),
    ([1, 17, 0], "1.7.0", &["hosts", "rewrite", "trace"]),
    ([1, 20, 0], "1.8.3", &[]),
    ([1, 21, 0], "1.7.0", &[]),
    ([1, 21, 3], "1.7.0", &["dns64"]),
    ([1, 22, 7], "1.7.0", &["bufsize"]),
    ([1, 22, 14], "1.10.0", &[]),
    ([1, 24, 0], "1.11.3", &[]),
    ([1, 26, 5], "1.12.2", &[]),
    ([1, 26, 6], "1.13.1", &[]),
    ([1, 26, 8], "1.13.2", &["timeouts"]),
];
const USUAL_ADDRESS: &str = "169.254.20.10";

/// Whether a ConfigMap is the node cache's, where no workload tells.
pub(super) fn is_its_map(map: &Node, corefile: &str) -> bool {
    let marks = [
        "__PILLAR__CLUSTER__DNS__",
        "__PILLAR__UPSTREAM__SERVERS__",
        "__PILLAR__LOCAL__DNS__",
    ];
    // Some run CoreDNS itself under this name, but not on the cache's link-local address.
    let is_named = ["node-local-dns", "nodelocaldns"].contains(&map.name())
        && corefile.contains("bind 169.254.");
    is_named || marks.iter().any(|mark| corefile.contains(mark))
}

/// What the DaemonSet and its Services say, where they are in the input.
#[derive(Default)]
pub(super) struct Facts<'a> {
    pub image: Option<&'a str>,
    /// The value of `-localip`.
    pub addresses: Option<String>,
    /// The address of the Service that `-upstreamsvc` names.
    pub cluster_dns: Option<String>,
}

pub(super) fn apply(draft: &mut Draft, facts: Facts) {
    let tag = facts.image.and_then(version_in).map(|(version, _)| version);
    let rows = &TAGS[..TAGS
        .partition_point(|row| tag.is_none_or(|tag| row.0 <= tag.0))
        .max(1)];
    let release = Release::parse(rows[rows.len() - 1].1).expect("the table names known releases");
    let why = tag.map_or("the newest NodeLocal DNSCache".into(), |tag| {
        format!("NodeLocal DNSCache {tag}")
    });
    draft.implied_release = Some((release, why));
    draft.image.linked = Some(
        rows.iter()
            .flat_map(|row| row.2)
            .map(ToString::to_string)
            .collect(),
    );
    (draft.carrier, draft.platform) = (Carrier::NodeCache, None);
    // The installer fills the addresses in the arguments and in the Corefile at once. What it left, the cache fills.
    let leftover = facts.addresses.as_ref().map(|_| String::new());
    let addresses = facts.addresses.map_or(USUAL_ADDRESS.into(), |addresses| {
        addresses.replace(',', " ")
    });
    let presets = [
        ("DNS__DOMAIN", Some("cluster.local".into())),
        ("LOCAL__DNS", Some(addresses)),
        ("DNS__SERVER", leftover),
        ("CLUSTER__DNS", facts.cluster_dns),
        ("UPSTREAM__SERVERS", Some("/etc/resolv.conf".into())),
    ];
    draft
        .presets
        .extend(presets.map(|(name, value)| (format!("__PILLAR__{name}__"), value)));
}
