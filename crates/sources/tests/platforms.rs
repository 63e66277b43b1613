//! What each platform supplies.

mod common;

use common::{one, zones};
use coreplan_coredns::server::Starts;
use coreplan_sources::platforms;
use serde_json::json;

fn custom(data: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: coredns-custom}}\ndata:\n  {data}\n"
    )
}

#[test]
fn every_stock_configuration_starts() {
    for spec in platforms::all() {
        for version in spec.versions() {
            let platform = format!("{}@{version}", spec.name);
            let stock = one(&[], json!({"platform": platform}));
            assert_eq!(
                stock.load().starts(),
                Starts::Yes,
                "{platform}: {:?}",
                stock.load().diagnostics
            );
            assert_eq!(zones(&stock)[0], format!(".:{}", stock.pod_port.unwrap()));
        }
    }
}

#[test]
fn the_release_follows_the_version() {
    for (platform, release) in [
        ("k3s@v1.31.3+k3s1", "1.11.3"),
        ("k3s@1.31.4", "1.12.0"),
        ("rke2@v1.33.2+rke2r1", "1.12.2"),
        ("kubeadm@1.30.4", "1.11.1"),
        ("kubeadm@1.30", "1.11.3"),
        ("EKS@1.34", "1.13.2"),
        ("aks", "1.14.3"),
        ("eks@1.23", "1.8.7"),
        ("k3s@v1.36.2+k3s1", "1.14.4"),
        ("k3s@v1.36.5+k3s1", "1.14.7"),
        ("k0s@v1.32.6+k0s.0", "1.12.2"),
        ("talos@1.11", "1.12.2"),
        ("talos@1.34", "1.12.2"),
        ("microk8s@1.30", "1.10.1"),
        ("openshift@4.18", "1.11.3"),
    ] {
        assert_eq!(
            one(&[], json!({"platform": platform}))
                .release
                .release
                .to_string(),
            release,
            "{platform}"
        );
    }
}

#[test]
fn k3s_imports_what_its_version_does() {
    let file = custom("a.server: \"a.test {\\n whoami\\n}\"\n  b.override: log");
    for (version, blocks, logs) in [
        ("1.21", 1, false),
        ("1.23.0", 1, false),
        ("1.27.2", 2, false),
        ("1.27.3", 2, true),
    ] {
        let servers = one(
            &[("c.yaml", &file)],
            json!({"platform": format!("k3s@{version}")}),
        )
        .load();
        assert_eq!(
            (
                servers.blocks.len(),
                servers.blocks[0].instance("log").is_some()
            ),
            (blocks, logs),
            "{version}"
        );
    }
}

#[test]
fn a_base_in_the_input_wins() {
    let base = ".:53 {\n hosts /etc/coredns/NodeHosts\n forward . /etc/resolv.conf\n}\na.test {\n}\nimport custom/*.server\n";
    let found = one(&[("Corefile", base)], json!({"platform": "k3s@1.33.4"}));
    assert_eq!(zones(&found), [".:53", "a.test:53"]);
    assert_eq!(
        (found.load().starts(), found.release.release.to_string()),
        (Starts::Yes, "1.12.3".into())
    );
}

#[test]
fn fragments_go_under_a_corefile_that_is_named_with_them() {
    let files = [
        ("Corefile", "own.test {\n}\nimport custom/*.server\n"),
        ("c.yaml", &custom("a.server: \"a.test {\\n}\"")),
    ];
    assert_eq!(zones(&one(&files, json!({}))), ["own.test:53", "a.test:53"]);
}

#[test]
fn the_likeliest_platform_comes_first() {
    for (data, first) in [
        ("a.override: log", "k3s"),
        ("a.server: \"a.test:8053 {\\n}\"", "gardener"),
        (
            "a.server: \"a.test {\\n forward . 168.63.129.16\\n}\"",
            "aks",
        ),
    ] {
        let found = one(&[("c.yaml", &custom(data))], json!({}));
        assert_eq!(
            (found.platform.unwrap().spec.name, found.alternatives.len()),
            (first, 3)
        );
    }
}

#[test]
fn the_cluster_domain_can_be_set() {
    let stock = one(
        &[],
        json!({"platform": "gardener", "var": {"CLUSTER_DOMAIN": "k8s.test"}}),
    )
    .text();
    assert!(
        stock.content().contains("kubernetes k8s.test ") && !stock.content().contains("cluster")
    );
}
