//! The Service by which queries reach the chart's pods, and the role by which those read the cluster.

use super::deployment::service_account;
use super::edition::Feature;
use super::fleet::labels;
use super::model::{Kind, Model, plain, texts, words};
use crate::charts::is_set;
use crate::document::Node;

/// One port of the container, which several servers may share.
struct Port {
    target: Node,
    published: Node,
    /// The zone or the server that puts each protocol on it.
    udp: Option<Node>,
    tcp: Option<Node>,
}

pub(super) fn service(model: &Model) -> Option<Node> {
    if model.edition.has(Feature::CiliumHasTheService)
        && model.is_on("nodelocal.use_cilium_lrp", false)
    {
        return None;
    }
    let home = &model.home;
    let of_cluster = model.given("global.clusterDNS").filter(|_| model.is_rke2());
    let first_of_cluster =
        of_cluster.and_then(|list| Some(list.made_text(list.as_str()?.split(',').next()?)));
    let spec = home.made_map([
        (
            "selector",
            Some(
                model
                    .given("service.selector")
                    .cloned()
                    .unwrap_or_else(|| labels(model)),
            ),
        ),
        (
            "clusterIP",
            model
                .given("service.clusterIP")
                .cloned()
                .or(first_of_cluster),
        ),
        ("clusterIPs", model.given("service.clusterIPs").cloned()),
        ("type", model.given("serviceType").cloned()),
        ("ports", Some(entries(model)?)),
    ]);
    Some(model.object(
        home,
        Kind::Service,
        model.given("service.name"),
        [("spec", Some(spec))],
    ))
}

/// The Service's `ports`. `None` if a part of `servers` is not known.
fn entries(model: &Model) -> Option<Node> {
    let home = &model.home;
    let zone = home.made_map([(
        "use_tcp",
        model
            .edition
            .has(Feature::DnsByDefault)
            .then(|| plain(home, "true")),
    )]);
    let default = home.made_map([
        ("zones", Some(home.made_list([zone]))),
        ("port", Some(plain(home, "53"))),
    ]);
    let servers = match model.values.entry("servers") {
        Some((_, servers)) if servers.as_str().is_some() => return None,
        Some((_, servers)) => servers.items(),
        None => std::slice::from_ref(&default),
    };
    let mut ports: Vec<Port> = Vec::new();
    for server in servers {
        let target = server.get("port")?;
        let position = ports
            .iter()
            .position(|port| port.target.as_str() == target.as_str());
        let position = position.unwrap_or_else(|| {
            let published = server
                .get("servicePort")
                .filter(|port| is_set(port) && model.edition.has(Feature::ServicePort));
            ports.push(Port {
                target: target.clone(),
                published: published.unwrap_or(target).clone(),
                udp: None,
                tcp: None,
            });
            ports.len() - 1
        });
        add_protocols(model, server, &mut ports[position])?;
    }
    let mut entries = Vec::new();
    for port in ports {
        for (protocol, at) in [("UDP", port.udp), ("TCP", port.tcp)] {
            entries.extend(at.map(|at| {
                let name = format!(
                    "{}-{}",
                    protocol.to_lowercase(),
                    port.target.as_str().unwrap_or_default()
                );
                at.made_map([
                    ("name", Some(at.made_text(&name))),
                    ("port", Some(port.published.clone())),
                    ("targetPort", Some(port.target.clone())),
                    ("protocol", Some(at.made_text(protocol))),
                ])
            }));
        }
    }
    Some(home.made_list(entries))
}

/// `None` if the server's zones are not known.
fn add_protocols(model: &Model, server: &Node, port: &mut Port) -> Option<()> {
    // Old charts gave a port both protocols by default, so TCP is missing only where the chart is surely not one.
    let edition = model.oldest_likely_edition();
    let has = |feature| edition.has(feature);
    let zones = server.items_at("zones");
    if server.str_at("zones").is_some() || !zones.iter().all(Node::is_map) {
        return None;
    }
    for zone in zones {
        let scheme = zone.str_at("scheme").unwrap_or_default();
        let is_plain = scheme == "dns://" || scheme.is_empty() && has(Feature::DnsByDefault);
        let is_stream = ["tls://", "grpc://"].contains(&scheme)
            || scheme == "https://" && model.edition.has(Feature::HttpsOverTcp);
        if is_plain {
            port.udp.get_or_insert_with(|| zone.clone());
        }
        if is_stream || is_plain && zone.get("use_tcp").is_some_and(is_set) {
            port.tcp.get_or_insert_with(|| zone.clone());
        }
    }
    if port.udp.is_none() && port.tcp.is_none() {
        let at = zones.first().unwrap_or(server);
        port.udp = Some(at.clone());
        port.tcp = (!has(Feature::UdpByDefault)).then(|| at.clone());
    }
    Some(())
}

/// The ClusterRole and its binding, unless the user brings their own.
pub(super) fn permissions(model: &Model) -> Vec<Node> {
    if !model.is_on("rbac.create", true) {
        return Vec::new();
    }
    let at = model
        .values
        .at("rbac.multiclusterEnable")
        .unwrap_or(&model.home);
    let rule = |group: &str, resources: &[&str]| {
        at.made_map([
            ("apiGroups", Some(words(at, &[group]))),
            ("resources", Some(words(at, resources))),
            ("verbs", Some(words(at, &["list", "watch"]))),
        ])
    };
    let mut rules = vec![rule("", &["endpoints", "services", "pods", "namespaces"])];
    if model.edition.has(Feature::EndpointSlices) {
        rules.push(rule("discovery.k8s.io", &["endpointslices"]));
    }
    if model.edition.has(Feature::Multicluster) && model.is_on("rbac.multiclusterEnable", false) {
        rules.push(rule(
            "multicluster.x-k8s.io",
            &["serviceexports", "serviceimports"],
        ));
    }
    let name = model.given("clusterRole.nameOverride");
    let role = model.object(
        at,
        Kind::ClusterRole,
        name,
        [("rules", Some(at.made_list(rules)))],
    );
    let home = &model.home;
    let subject = home.made_map([
        ("kind", Some(home.made_text("ServiceAccount"))),
        ("name", Some(service_account(model))),
        ("namespace", model.namespace()),
    ]);
    let fields = [
        (
            "roleRef",
            Some(texts(
                home,
                [("kind", "ClusterRole"), ("name", role.name())],
            )),
        ),
        ("subjects", Some(home.made_list([subject]))),
    ];
    let binding = model.object(home, Kind::ClusterRoleBinding, name, fields);
    vec![role, binding]
}
