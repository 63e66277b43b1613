//! The model of the published charts, against what the real charts gave. `helm/record_charts.py` makes the recording.

mod common;

use coreplan_sources::{Carrier, Configuration, Node};
use serde_json::{Value, json};

fn of_kind<'a>(configuration: &'a Configuration, kind: &'a str) -> impl Iterator<Item = &'a Node> {
    let objects = configuration.objects.iter();
    objects.filter(move |object| object.kind() == kind && object.name() != "node-local-dns")
}

fn sorted(texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut texts: Vec<String> = texts.collect();
    texts.sort();
    texts
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn facts(configuration: &Configuration) -> Value {
    let workload = configuration.workload.as_ref().unwrap();
    let map = of_kind(configuration, "ConfigMap").next().unwrap();
    let text = |node: &Node| node.as_str().unwrap().to_string();
    let port = |port: &Node| {
        let [published, target, protocol] =
            ["port", "targetPort", "protocol"].map(|key| port.str_at(key).unwrap());
        format!("{published}:{target}/{protocol}")
    };
    let ports =
        of_kind(configuration, "Service").flat_map(|service| service.items_at("spec.ports"));
    let rules = of_kind(configuration, "ClusterRole").flat_map(|role| role.items_at("rules"));
    let named = [map, &workload.object]
        .into_iter()
        .chain(of_kind(configuration, "Service"));
    let caches = configuration
        .objects
        .iter()
        .filter(|object| object.name() == "node-local-dns");
    json!({
        "corefile": configuration.text().content(),
        "node_cache": caches.map(|cache| words(cache.str_at("data.Corefile").unwrap())).collect::<Vec<_>>(),
        "files": sorted(map.get("data").unwrap().entries().iter().map(|(key, _)| text(key))),
        "names": named.map(Node::name).collect::<Vec<_>>(),
        "release": configuration.release.release.to_string(),
        "replicas": workload.object.at("spec.replicas").map(Node::to_json),
        "ports": sorted(ports.map(port)),
        "readable": sorted(rules.flat_map(|rule| rule.items_at("resources")).map(text)),
        "account": workload.pod.str_at("spec.serviceAccountName"),
        "token": workload.pod.at("spec.automountServiceAccountToken").map(Node::to_json),
        "policy": workload.pod.str_at("spec.dnsPolicy"),
        "has_readiness_probe": workload.container.get("readinessProbe").is_some(),
    })
}

#[test]
fn the_model_makes_what_the_charts_make() {
    let recording = include_str!("helm/published.jsonl");
    let mut differences = Vec::new();
    for line in recording.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let resource = json!({
            "kind": "HelmChart",
            "metadata": {"name": case["name"]},
            "spec": {"chart": case["chart"], "version": case["version"], "values": case["values"]},
        });
        let found = common::all(&[("chart.json", &resource.to_string())], json!({}));
        let ours = facts(
            found
                .iter()
                .find(|found| found.carrier == Carrier::Helm)
                .unwrap(),
        );
        for (fact, real) in case["facts"].as_object().unwrap() {
            // RKE2's charts differ in their spaces, and the older ones name the default domain twice.
            let tidy = |corefile: &Value| {
                words(corefile.as_str().unwrap())
                    .replace("cluster.local cluster.local", "cluster.local")
            };
            let agrees = match fact.as_str() {
                "corefile" if case["chart"] == "rke2-coredns" => tidy(&ours[fact]) == tidy(real),
                _ => ours[fact] == *real,
            };
            if !agrees {
                differences.push(format!(
                    "{fact} is {}, not {real}, for {resource}",
                    ours[fact]
                ));
            }
        }
    }
    assert!(recording.lines().count() >= 60);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
