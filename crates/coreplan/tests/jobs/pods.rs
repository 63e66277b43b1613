//! What the comparison with a real glibc does not reach: musl, DNS policies and the node cache.

use coreplan::query::{Answer, Ending};
use serde_json::json;

const CLUSTER: &str = "
kind: ConfigMap
metadata: {name: coredns}
data:
  Corefile: |
    . {
      template ANY ANY empty.test {
        rcode NOERROR
      }
      template ANY AAAA four.test {
        rcode NXDOMAIN
      }
      hosts {
        10.0.0.9 nas.test a.four.test
        fallthrough
      }
      rewrite name suffix .old.test. .shop.svc.cluster.local.
      kubernetes cluster.local
      forward . 192.0.2.53
    }
---
{kind: Service, metadata: {name: web, namespace: shop}, spec: {clusterIP: 10.96.0.20, ports: [{port: 80}]}}
---
{kind: Pod, metadata: {name: empty, namespace: shop}, spec: {dnsConfig: {searches: [empty.test]}}}
---
{kind: Pod, metadata: {name: host, namespace: shop}, spec: {hostNetwork: true}}
---
{kind: Pod, metadata: {name: own, namespace: shop}, spec: {dnsPolicy: None, dnsConfig: {nameservers: [10.0.0.53]}}}
";

const NODE_CACHE: &str = "
---
kind: ConfigMap
metadata: {name: node-local-dns}
data:
  Corefile: |
    cluster.local {
      bind 169.254.20.10
      cache 30
      forward . __PILLAR__CLUSTER__DNS__
    }
    . {
      bind 169.254.20.10
      forward . __PILLAR__UPSTREAM__SERVERS__
    }
";

fn ask(dump: &str, question: serde_json::Value) -> Answer {
    crate::open(&[("dump.yaml", dump)], json!({}))
        .query(&serde_json::from_value(question).unwrap())
        .unwrap()
}

fn endings(answer: Answer) -> (Ending, Ending) {
    answer
        .lookup
        .map(|lookup| (lookup.glibc.ending, lookup.musl.ending))
        .unwrap()
}

#[test]
fn musl_stops_where_glibc_goes_on() {
    let only_glibc = (Ending::Resolved, Ending::NotFound);
    assert_eq!(
        endings(ask(
            CLUSTER,
            json!({"name": "nas.test", "namespace": "shop"})
        )),
        (Ending::Resolved, Ending::Resolved)
    );
    assert_eq!(
        endings(ask(
            CLUSTER,
            json!({"name": "nas.test", "pod": "shop/empty"})
        )),
        only_glibc
    );
    assert_eq!(
        endings(ask(
            CLUSTER,
            json!({"name": "a.four.test", "namespace": "shop"})
        )),
        only_glibc
    );
}

/// As glibc 2.36 did with CoreDNS 1.14.7.
#[test]
fn glibc_takes_no_records_for_another_name() {
    assert_eq!(
        endings(ask(
            CLUSTER,
            json!({"name": "web.old.test", "namespace": "shop"})
        ))
        .0,
        Ending::NotFound
    );
}

#[test]
fn some_pods_never_ask_the_cluster() {
    for (pod, server) in [
        ("shop/host", "the node's resolv.conf"),
        ("shop/own", "10.0.0.53:53"),
    ] {
        let answer = ask(CLUSTER, json!({"name": "web", "pod": pod}));
        assert_eq!(
            (&*answer.forwarded[0].name, &*answer.forwarded[0].to[0]),
            ("web.", server)
        );
    }
}

#[test]
fn the_node_cache_sends_on_only_the_clusters_names() {
    let dump = format!("{CLUSTER}{NODE_CACHE}");
    let service = ask(&dump, json!({"name": "web", "namespace": "shop"}));
    assert_eq!(
        service.answer,
        ["web.shop.svc.cluster.local. 5 IN A 10.96.0.20"]
    );
    assert_eq!(
        (service.block.as_deref(), service.cached_for),
        (Some("cluster.local"), Some(5))
    );
    assert_eq!(
        endings(ask(&dump, json!({"name": "nas.test", "namespace": "shop"}))).0,
        Ending::Forwarded
    );
    assert_eq!(
        ask(&dump, json!({"name": "nas.test"})).answer,
        ["nas.test. 3600 IN A 10.0.0.9"]
    );
}

#[test]
fn go_goes_on_where_both_c_libraries_stop() {
    let lookup = ask(
        CLUSTER,
        json!({"name": "web.old.test", "namespace": "shop"}),
    )
    .lookup
    .unwrap();
    assert_eq!(
        (lookup.glibc.ending, lookup.go.ending),
        (Ending::NotFound, Ending::Resolved)
    );
    let lookup = ask(CLUSTER, json!({"name": "nas.test", "pod": "shop/empty"}))
        .lookup
        .unwrap();
    assert_eq!(
        (lookup.musl.ending, lookup.go.ending),
        (Ending::NotFound, Ending::Resolved)
    );
}

/// Asks as a pod with this `spec`.
fn ask_as(spec: serde_json::Value, name: &str) -> Answer {
    let pod = json!({"kind": "Pod", "metadata": {"name": "it", "namespace": "shop"}, "spec": spec});
    let failing = CLUSTER.replacen("rcode NOERROR", "rcode SERVFAIL", 1);
    ask(
        &format!("{failing}---\n{pod}"),
        json!({"name": name, "pod": "shop/it"}),
    )
}

#[test]
fn the_hosts_file_comes_before_dns() {
    let spec = json!({"hostAliases": [{"ip": "10.0.0.200", "hostnames": ["nas.test"]}]});
    assert_eq!(
        ask_as(spec.clone(), "NAS.test").answer[0].to_string(),
        "NAS.test. 0 IN A 10.0.0.200"
    );
    assert_eq!(
        endings(ask_as(spec, "a.empty.test")),
        (Ending::Failed, Ending::Failed)
    );
}

#[test]
fn a_further_name_server_is_asked_after_an_error() {
    let spec = json!({"dnsConfig": {"nameservers": ["10.0.0.99"]}});
    assert_eq!(
        ask_as(spec.clone(), "a.empty.test").forwarded[0].to,
        ["10.0.0.99:53"]
    );
    assert!(ask_as(spec, "nas.test").forwarded.is_empty());
}

#[test]
fn musl_drops_a_search_line_that_is_too_long() {
    let searches: Vec<String> = (0..4)
        .map(|number| format!("{}.test", number.to_string().repeat(50)))
        .collect();
    let answer = ask_as(json!({"dnsConfig": {"searches": searches}}), "web");
    let lookup = answer.lookup.unwrap();
    assert_eq!(lookup.glibc.ending, Ending::Resolved);
    assert_eq!(lookup.musl.tried, ["web."]);
}

#[test]
fn autopath_takes_the_namespace_of_a_pod_that_was_not_supplied() {
    let dump = CLUSTER.replace(
        "kubernetes cluster.local",
        "autopath @kubernetes\n      kubernetes cluster.local {\n        pods verified\n      }",
    );
    let answer = ask(&dump, json!({"name": "nas.test", "namespace": "shop"}));
    let walk = answer.lookup.unwrap().glibc;
    assert_eq!(walk.ending, Ending::Resolved);
    assert_eq!(walk.tried, ["nas.test.shop.svc.cluster.local."]);
}

#[test]
fn a_client_without_edns_gets_a_truncated_reply_sooner() {
    let entries: String = (1..=40)
        .map(|last| format!("10.0.1.{last} many.test\n        "))
        .collect();
    let dump = CLUSTER.replace("10.0.0.9", &format!("{entries}10.0.0.9"));
    assert!(!ask(&dump, json!({"name": "many.test"})).truncated);
    assert!(ask(&dump, json!({"name": "many.test", "no_edns": true})).truncated);
}

#[test]
fn an_assumed_client_is_stated_only_where_it_matters() {
    let acl = "acl nas.test {\n        block net 192.168.0.0/16\n      }\n      hosts {";
    let dump = CLUSTER.replace("hosts {", acl);
    let is_stated = |question| {
        ask(&dump, question)
            .assumptions
            .iter()
            .any(|text| text.contains("--client"))
    };
    assert!(is_stated(json!({"name": "nas.test"})));
    assert!(!is_stated(
        json!({"name": "nas.test", "client": "10.0.0.1"})
    ));
    assert!(!is_stated(json!({"name": "a.four.test"})));
}
