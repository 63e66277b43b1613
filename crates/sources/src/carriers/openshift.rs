//! The DNS resource of OpenShift, from which its operator writes the Corefile.
//!
//! Models `pkg/operator/controller/controller_dns_configmap.go` of openshift/cluster-dns-operator.

use coreplan_coredns::go;

use super::generated::Generated;
use super::{COREFILE, Draft, Scope};
use crate::configuration::Carrier;
use crate::container::{Content, Mount};
use crate::document::Node;
use crate::error::Error;
use crate::platforms::Platform;
use crate::record::Fields;

const FIELDS: Fields = Fields {
    title: "the DNS resource",
    evaluated: &[
        "kind",
        "apiVersion",
        "spec.servers",
        "spec.upstreamResolvers",
        "spec.cache",
    ],
    irrelevant: &[
        "metadata",
        "status",
        "spec.logLevel",
        "spec.operatorLogLevel",
        "spec.nodePlacement",
    ],
    unevaluated: &[
        "spec.servers.forwardPlugin.transportConfig.tls.caBundle",
        "spec.upstreamResolvers.transportConfig.tls.caBundle",
    ],
};

const POSITIVE_TTL: i64 = 900;
const NEGATIVE_TTL: i64 = 30;

pub(super) fn find(scope: &Scope) -> Result<Vec<Draft>, Error> {
    let is_resource = |object: &&Node| {
        object.kind() == "DNS"
            && object
                .str_at("apiVersion")
                .is_some_and(|api| api.starts_with("operator.openshift.io/"))
    };
    scope
        .objects
        .iter()
        .filter(is_resource)
        .map(|resource| draft(scope, resource))
        .collect()
}

fn draft(scope: &Scope, resource: &Node) -> Result<Draft, Error> {
    let platform = Platform::named("openshift", scope.surroundings.platform)?;
    let home = resource.entry("spec").map_or(resource, |(key, _)| key);
    let mut draft = scope.draft(Carrier::Operator, home.place());
    draft.platform = Some(platform);
    let mut text = Generated::default();
    for server in resource.items_at("spec.servers") {
        for zone in server.items_at("zones") {
            text.value(zone).because(zone, ":5353").fixed(" ");
        }
        text.fixed("{\n    prometheus 127.0.0.1:9153\n");
        if let Some(settings) = server.get("forwardPlugin") {
            forward(&mut text, settings, "random");
        }
        text.fixed("    errors\n    bufsize 1232\n");
        cache(&mut text, resource);
        text.fixed("}\n");
    }
    // The main block is the platform's own, but for its `forward` and its `cache`, which stand together before `reload`.
    let stock = platform.corefile_for(resource.str_at("status.clusterDomain"));
    let position = |line| {
        stock
            .content()
            .find(line)
            .expect("a test renders a resource")
    };
    text.copy(&stock, 0..position("    forward "));
    if let Some(settings) = resource.at("spec.upstreamResolvers") {
        forward(&mut text, settings, "sequential");
    } else {
        text.copy(&stock, position("    forward ")..position("    cache "));
    }
    cache(&mut text, resource);
    text.copy(&stock, position("    reload")..stock.content().len());
    draft
        .container
        .mounts
        .push(Mount::exact(COREFILE, Content::File(text.finish())));
    draft.record.read(resource, &FIELDS);
    Ok(draft)
}

/// Writes the `forward` of a server, whose upstreams are strings, or of the main block, whose upstreams are maps.
fn forward(text: &mut Generated, settings: &Node, usual_policy: &str) {
    let is_encrypted = settings.str_at("transportConfig.transport") == Some("TLS");
    let upstreams = settings.items_at("upstreams");
    text.fixed("    ")
        .because(upstreams.first().unwrap_or(settings), "forward .");
    for upstream in upstreams {
        text.fixed(if is_encrypted { " tls://" } else { " " });
        match (upstream.str_at("address"), upstream.str_at("port")) {
            (Some(address), Some(port)) if address.contains(':') => {
                text.because(upstream, &format!("[{address}]:{port}"))
            }
            (Some(address), Some(port)) => text.because(upstream, &format!("{address}:{port}")),
            (Some(address), None) => text.because(upstream, address),
            (None, _) if upstream.as_str().is_some() => text.value(upstream),
            (None, _) => text.because(upstream, "/etc/resolv.conf"),
        };
    }
    if upstreams.is_empty() {
        text.fixed(" /etc/resolv.conf");
    }
    text.fixed(" {\n");
    if let (true, Some(name)) = (is_encrypted, settings.at("transportConfig.tls.serverName")) {
        text.fixed("        tls_servername ")
            .value(name)
            .fixed("\n");
    }
    let policy = match settings.str_at("policy") {
        Some("RoundRobin") => "round_robin",
        Some("Sequential") => "sequential",
        Some(_) => "random",
        None => usual_policy,
    };
    text.fixed(&format!("        policy {policy}\n"));
    if let Some(strategy) = settings
        .get("protocolStrategy")
        .filter(|strategy| strategy.as_str() == Some("TCP"))
    {
        text.fixed("        ")
            .because(strategy, "force_tcp")
            .fixed("\n");
    }
    text.fixed("    }\n");
}

fn cache(text: &mut Generated, resource: &Node) {
    let write = |text: &mut Generated, key: &str, usual: i64| {
        let setting = resource.at(key);
        let time = setting.and_then(Node::as_str).and_then(go::duration);
        let seconds = time.map_or(0, |time| time.saturating_add(go::SECOND / 2) / go::SECOND);
        match setting {
            Some(setting) if seconds > 0 => text.because(setting, &seconds.to_string()),
            _ => text.fixed(&usual.to_string()),
        };
    };
    text.fixed("    cache ");
    write(text, "spec.cache.positiveTTL", POSITIVE_TTL);
    text.fixed(" {\n        denial 9984 ");
    write(text, "spec.cache.negativeTTL", NEGATIVE_TTL);
    text.fixed("\n    }\n");
}
