//! The NodeLocal DNSCache that RKE2's chart adds with `nodelocal.enabled`.

use super::model::{Kind, Model};
use crate::document::Node;

/// Where RKE2 has its DNS Service, unless it is told otherwise.
const CLUSTER_DNS: &str = "10.43.0.10";

/// The cache sends the cluster's names and all reverse names to CoreDNS, and every other past it.
pub(super) fn config_map(model: &Model) -> Option<Node> {
    let switch = model
        .given("nodelocal.enabled")
        .filter(|_| model.is_rke2())?;
    let value = |keys: &str| model.given(keys).and_then(Node::as_str);
    let address = value("nodelocal.ip_address").unwrap_or("169.254.20.10");
    let addresses = value("service.clusterIP")
        .or(value("global.clusterDNS"))
        .unwrap_or(CLUSTER_DNS);
    let cluster_dns = addresses.split(',').next().unwrap_or_default();
    let has_ipvs = model.is_on("nodelocal.ipvs", false);
    let (bind, health) = if model.is_on("nodelocal.use_cilium_lrp", false) {
        ("0.0.0.0".to_string(), "health".to_string())
    } else if has_ipvs {
        (address.into(), format!("health {address}:8080"))
    } else {
        (
            format!("{address} {cluster_dns}"),
            format!("health {address}:8080"),
        )
    };
    let upstream = if has_ipvs {
        cluster_dns
    } else {
        "__PILLAR__CLUSTER__DNS__"
    };
    let to_cluster = format!("{upstream} {{\n        force_tcp\n    }}");
    let block = |zones: &str, cache: &str, forward: &str, last: Option<&str>| {
        let own = [
            "errors",
            &format!("cache {cache}"),
            "reload",
            "loop",
            &format!("bind {bind}"),
            &format!("forward . {forward}"),
            "prometheus :9253",
        ]
        .join("\n    ");
        let last = last.map(|line| format!("    {line}\n")).unwrap_or_default();
        format!("{zones} {{\n    {own}\n{last}}}\n")
    };
    let extra = model
        .values
        .items_at("nodelocal.extraClusterDomains")
        .iter()
        .filter_map(Node::as_str);
    let domains = [value("global.clusterDomain").unwrap_or("cluster.local")]
        .into_iter()
        .chain(extra);
    let domains: Vec<String> = domains.map(|domain| format!("{domain}:53")).collect();
    let own_cache = "{\n        success 9984 30\n        denial 9984 5\n    }";
    let corefile = [
        block(&domains.join(" "), own_cache, &to_cluster, Some(&health)),
        block("in-addr.arpa:53", "30", &to_cluster, None),
        block("ip6.arpa:53", "30", &to_cluster, None),
        block(".:53", "30", "__PILLAR__UPSTREAM__SERVERS__", None),
    ];
    let data = switch.made_map([("Corefile", Some(switch.made_text(&corefile.concat())))]);
    let name = switch.made_text("node-local-dns");
    Some(model.object(switch, Kind::ConfigMap, Some(&name), [("data", Some(data))]))
}
