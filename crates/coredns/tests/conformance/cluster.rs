//! What the recordings' cluster cannot show: no objects at all, plain manifests, and ServiceImports.

use std::sync::Arc;

use coreplan_coredns::dns::{codes, name, record};
use coreplan_coredns::server::{Outcome, Query, Reply};
use coreplan_coredns::world::Cluster;
use coreplan_coredns::world::cluster::DnsPolicy;
use coreplan_coredns::{Release, Servers, World, load};
use coreplan_syntax::MemoryHost;
use serde_json::Value;

const MANIFESTS: &str = "
- {kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{name: http, port: 80}]}}
- {kind: Service, metadata: {name: six}, spec: {ipFamilies: [IPv6], clusterIP: '${ADDRESS}', ports: null}}
- {kind: Service, metadata: {name: set}, spec: {clusterIP: None, selector: {app: set}}}
- {kind: Service, metadata: {name: db, namespace: data}, spec: {clusterIP: 10.96.0.8}}
- {kind: Service, metadata: {name: db, namespace: data}, spec: {clusterIP: None}}
- kind: Endpoints
  metadata: {name: db, namespace: data}
  subsets: [{addresses: [{ip: 10.1.0.1, hostname: a}], notReadyAddresses: [{ip: 10.1.0.2}], ports: [{port: 5432}]}]
- {kind: Service, apiVersion: serving.knative.dev/v1, metadata: {name: knative}}
- {kind: ServiceImport, metadata: {name: far}, spec: {type: Headless}}
- kind: EndpointSlice
  metadata:
    name: far-east
    labels: {multicluster.kubernetes.io/service-name: far, multicluster.kubernetes.io/source-cluster: east}
  ports: [{port: 80}]
  endpoints: [{addresses: [10.2.0.1], hostname: a}]
- kind: Pod
  metadata: {name: agent, namespace: data}
  spec: {hostNetwork: true, dnsPolicy: None, dnsConfig: {searches: [corp], options: [{name: ndots, value: 2}]}}
  status: {podIP: 10.3.0.1}
- {kind: Pod, metadata: {name: job}, status: {podIP: 10.3.0.2, phase: Succeeded}}
";

fn cluster(yaml: &str) -> Result<Cluster, (usize, String)> {
    Cluster::from_objects(serde_saphyr::from_str::<Vec<Value>>(yaml).unwrap())
}

fn start(options: &str, objects: Option<&str>) -> Servers {
    let mut world = World::new(Arc::new(MemoryHost::default()));
    world.cluster = objects.map(|yaml| Arc::new(cluster(yaml).unwrap()));
    let corefile =
        format!(". {{\nkubernetes local set in-addr.arpa {{\n{options}\n}}\nk8s_external ext\n}}");
    load(
        "/Corefile",
        &corefile.as_str().into(),
        Release::newest(),
        &world,
    )
}

/// A question is `NAME TYPE`, with `searched` after it if a search suffix made the name.
fn ask(servers: &Servers, question: &str) -> Reply {
    let words: Vec<&str> = question.split(' ').collect();
    let mut query = Query::new(
        name::parse(words[0]).unwrap(),
        codes::record_type(words[1]).unwrap(),
    );
    query.from_search = words.len() > 2;
    servers.ask(&query)
}

/// Each row is a question, the answer's data or else its code, and the assumption if there is one.
fn expect(servers: &Servers, rows: &[(&str, &str, &str)]) {
    for (question, answer, assumption) in rows {
        let reply = ask(servers, question);
        assert_eq!(reply.outcome, Outcome::Answered, "{question}");
        let message = reply.message.unwrap();
        let data = |it: &coreplan_coredns::dns::Record| {
            if it.is_stand_in() {
                "stand-in".into()
            } else {
                record::data_text(&it.data)
            }
        };
        let found = message
            .answers
            .iter()
            .map(data)
            .reduce(|all, next| format!("{all}, {next}"));
        assert_eq!(
            found.unwrap_or(codes::rcode_text(message.metadata.response_code)),
            *answer,
            "{question}"
        );
        let assumed = reply
            .assumptions
            .join(" and ")
            .replace("; this was not verified (--cluster FILE)", "");
        assert_eq!(assumed, *assumption, "{question}");
    }
}

#[test]
fn without_objects_only_names_written_in_full_exist() {
    #[rustfmt::skip]
    expect(&start("pods verified\nnamespaces shop default", None), &[
        ("app.shop.svc.local A", "stand-in", "Service shop/app exists"),
        ("_http._tcp.app.shop.svc.local SRV", "stand-in", "Service shop/app exists"),
        ("app.shop.svc.local MX", "NOERROR", "Service shop/app exists"),
        ("a.app.shop.svc.local AAAA", "stand-in", "Service shop/app exists, with the endpoint a"),
        ("app.shop.ext A", "stand-in", "Service shop/app has an external address"),
        ("10-0-0-1.shop.pod.local A", "10.0.0.1", "a Pod in shop has the address 10.0.0.1"),
        ("app.default.svc.local A searched", "NXDOMAIN", "there is no Service default/app"),
        ("app.shop.svc.local A searched", "NXDOMAIN", "there is no namespace shop"),
        ("kubernetes.default.svc.local A searched", "stand-in", "Service default/kubernetes has an address in IPv4; the cluster assigns it"),
        ("1.0.0.10.in-addr.arpa PTR", "NXDOMAIN", "there is no Service or ready endpoint at 10.0.0.1"),
        ("app.data.svc.local A", "NXDOMAIN", ""),
        ("app.shop.local A", "NXDOMAIN", ""),
        ("www.example.app.shop.svc.local A", "NXDOMAIN", ""),
    ]);
}

#[test]
fn manifests_leave_addresses_and_endpoints_to_the_cluster() {
    #[rustfmt::skip]
    expect(&start("pods verified\nmulticluster set", Some(MANIFESTS)), &[
        ("web.default.svc.local A", "stand-in", "Service default/web has an address in IPv4; the cluster assigns it"),
        ("_http._tcp.web.default.svc.local SRV", "0 100 80 web.default.svc.local.", "Service default/web has an address in IPv4; the cluster assigns it"),
        ("six.default.svc.local A", "NOERROR", "Service default/six has an address in IPv6; the cluster assigns it"),
        ("set.default.svc.local A", "stand-in", "Service default/set has a ready endpoint"),
        ("db.data.svc.local SRV", "0 100 5432 a.db.data.svc.local.", ""),
        ("1.0.1.10.in-addr.arpa PTR", "a.db.data.svc.local.", ""),
        ("knative.default.svc.local A", "NXDOMAIN", "there is no Service default/knative"),
        ("10-3-0-1.data.pod.local A", "10.3.0.1", ""),
        ("10-3-0-2.default.pod.local A", "NXDOMAIN", "there is no Pod in default at 10.3.0.2"),
        ("far.default.svc.set SRV", "0 100 80 a.east.far.default.svc.set.", ""),
        ("a.east.far.default.svc.set A", "10.2.0.1", ""),
        ("a.west.far.default.svc.set A", "NXDOMAIN", ""),
    ]);
}

#[test]
fn the_trace_says_why() {
    let servers = start(
        "namespaces default\nfallthrough in-addr.arpa",
        Some(MANIFESTS),
    );
    for (question, text) in [
        ("web.default.svc.local A", "Service default/web"),
        (
            "web.default.svc.local AAAA",
            "Service default/web, with no AAAA record",
        ),
        (
            "_ftp._tcp.web.default.svc.local SRV",
            "Service default/web has no such port, so NXDOMAIN",
        ),
        (
            "db.data.svc.local A",
            "namespace data is not listed in `namespaces`, so NXDOMAIN",
        ),
        (
            "9.9.9.9.in-addr.arpa PTR",
            "no Service or ready endpoint at 9.9.9.9, falls through",
        ),
    ] {
        let trace = ask(&servers, question).trace;
        assert_eq!(
            trace
                .iter()
                .find(|step| step.plugin == "kubernetes")
                .unwrap()
                .text,
            text
        );
    }
}

#[test]
fn entries_name_the_objects() {
    let mut found = Vec::new();
    let servers = start("", Some(MANIFESTS));
    for instance in servers.blocks.iter().flat_map(|block| &block.plugins) {
        instance
            .plugin
            .entries(&servers, &mut |entry| found.push(entry.name.to_string()));
    }
    for name in [
        "_http._tcp.web.default.svc.local.",
        "a.db.data.svc.local.",
        "1.0.1.10.in-addr.arpa.",
        "web.default.ext.",
    ] {
        assert!(found.contains(&name.into()), "{name}");
    }
}

#[test]
fn pods_keep_their_resolver_settings() {
    let cluster = cluster(MANIFESTS).unwrap();
    let pod = cluster.pod("data", "agent").unwrap();
    assert_eq!(
        (pod.ip, pod.dns_policy, pod.host_network),
        (Some([10, 3, 0, 1].into()), DnsPolicy::None, true)
    );
    assert_eq!(pod.dns_config.searches, ["corp"]);
    assert_eq!(pod.dns_config.options, [("ndots".into(), Some("2".into()))]);
}

#[test]
fn malformed_objects_are_named() {
    for (object, why) in [
        ("{kind: Service}", "this Service has no `metadata.name`"),
        (
            "{kind: Service, metadata: {name: a}, spec: {clusterIP: 10.0.0.300}}",
            "Service default/a: `10.0.0.300` is not an IP address",
        ),
        (
            "{kind: Service, metadata: {name: a}, spec: {ports: [{port: 70000}]}}",
            "Service default/a: 70000 is not a port number",
        ),
        (
            "{kind: Endpoints, metadata: {name: a}, subsets: 1}",
            "Endpoints default/a: `subsets` must be a list",
        ),
    ] {
        assert_eq!(
            cluster(&format!("[{{kind: Secret}}, {object}]")).unwrap_err(),
            (1, why.into())
        );
    }
}

/// CoreDNS 1.14.7 gave these answers for such objects.
#[test]
fn odd_services() {
    let objects = "
- {kind: Service, metadata: {name: ip}, spec: {type: ExternalName, externalName: 10.1.2.3}}
- {kind: Service, metadata: {name: one}, spec: {type: ExternalName, externalName: two.default.svc.local}}
- {kind: Service, metadata: {name: two}, spec: {type: ExternalName, externalName: one.default.svc.local.}}
- {kind: Service, metadata: {name: bare}, spec: {clusterIP: None}}
- kind: EndpointSlice
  metadata: {name: bare, labels: {kubernetes.io/service-name: bare}}
  endpoints: [{addresses: [10.4.0.1], zone: EU-1a}, {addresses: [10.4.0.2], zone: eu.b}]
";
    #[rustfmt::skip]
    expect(&start("zonal", Some(objects)), &[
        ("ip.default.svc.local A", "NXDOMAIN", ""),
        ("one.default.svc.local A", "NOERROR", ""),
        ("bare.default.svc.local SRV", "NOERROR", ""),
        ("eu-1a.pin._zone.bare.default.svc.local A", "10.4.0.1", ""),
        ("eu.b.prefer._zone.bare.default.svc.local A", "10.4.0.2", ""),
        ("x.prefer._zone.bare.default.svc.local A", "10.4.0.1, 10.4.0.2", ""),
        ("x.pin._zone.bare.default.svc.local A", "NOERROR", ""),
    ]);
}
