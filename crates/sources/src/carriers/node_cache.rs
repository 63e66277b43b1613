//! NodeLocal DNSCache: a few of CoreDNS's plugins, in an image with version numbers of its own.

use std::sync::Arc;

use coreplan_coredns::Release;

use super::Draft;
use crate::configuration::Carrier;
use crate::container::{Content, Mount};
use crate::document::Node;
use crate::error::Error;
use crate::record::Fields;
use crate::release::version_in;
use crate::text::{Builder, Located, Verbatim};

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
const KUBE_DNS: Fields = Fields {
    title: "the ConfigMap `kube-dns`",
    evaluated: &["kind", "data.stubDomains", "data.upstreamNameservers"],
    irrelevant: &["apiVersion", "metadata"],
    unevaluated: &[],
};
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

/// Applies the ConfigMap `kube-dns`, from which the cache takes further zones and its own upstreams.
///
/// Models `cmd/node-cache/app/configmap.go` of kubernetes/dns.
pub(super) fn add_kube_dns_settings(draft: &mut Draft, maps: &[&Node]) -> Result<(), Error> {
    let own = draft.config_map.as_ref();
    let is_settings = |map: &&&Node| {
        map.name() == "kube-dns" && own.is_some_and(|own| own.may_share_namespace(map))
    };
    let Some(settings) = maps.iter().find(is_settings) else {
        return Ok(());
    };
    let volumes = draft
        .workload
        .as_ref()
        .map(|workload| workload.pod.items_at("spec.volumes"));
    if volumes.is_some_and(|volumes| {
        !volumes
            .iter()
            .any(|volume| volume.str_at("configMap.name") == Some("kube-dns"))
    }) {
        return Ok(());
    }
    let json = |key| -> Result<Option<Node>, Error> {
        let documents = settings.at(key).map(Node::documents).transpose()?;
        Ok(documents.unwrap_or_default().into_iter().next())
    };
    if let Some(servers) = json("data.upstreamNameservers")? {
        let addresses: Vec<&str> = servers.items().iter().filter_map(Node::as_str).collect();
        let preset = draft
            .presets
            .iter_mut()
            .find(|(name, _)| name == "__PILLAR__UPSTREAM__SERVERS__");
        if let Some((_, value)) = preset
            && !addresses.is_empty()
        {
            *value = Some(addresses.join(" "));
        }
    }
    if let (Some(stubs), Some(base)) = (
        json("data.stubDomains")?,
        draft.container.afresh().located(&draft.corefile),
    ) {
        let text = with_stubs(&base, &stubs);
        draft
            .container
            .mounts
            .push(Mount::exact(&draft.corefile, Content::File(text)));
    }
    draft.record.read(settings, &KUBE_DNS);
    Ok(())
}

/// The Corefile `base`, followed by a block for each stub zone.
fn with_stubs(base: &Located, stubs: &Node) -> Located {
    // The new blocks listen where the cache does, which is where its own blocks do.
    let mut lines = base.content().lines().map(str::trim);
    let bind = lines
        .find(|line| line.starts_with("bind "))
        .unwrap_or("bind __PILLAR__LOCAL__DNS__");
    let mut text = Builder::default();
    let copy = |text: &mut Builder, part: Option<Located>| {
        if let Some(part) = part {
            text.copy(&part, 0..part.content().len());
        }
    };
    copy(&mut text, Some(base.clone()));
    for (zone, servers) in stubs.entries() {
        text.glue("\n");
        copy(&mut text, zone.located());
        text.glue(&format!(
            ":53 {{\n    errors\n    cache 30\n    {bind}\n    forward ."
        ));
        for server in servers.items() {
            text.glue(" ");
            copy(&mut text, server.located());
        }
        text.glue("\n}\n");
    }
    text.finish(Arc::new(Verbatim))
}
