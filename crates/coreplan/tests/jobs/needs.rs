use std::sync::Arc;

use coreplan::diff::{ChangeClass, DiffOptions};
use coreplan::needs::{FileKind, file_kind};
use coreplan::text::Color;
use coreplan::{Files, MemoryFiles, Question, Settings};
use serde_json::json;

use crate::open;

const COREFILE: &str = ".:53 {\n    hosts /etc/coredns/NodeHosts\n    forward . 10.0.0.53\n}\n";
const SERVICE: &str = "apiVersion: v1\nkind: Service\nmetadata: {name: db, namespace: shop}\nspec: {ports: [{port: 80}]}\n";

/// The output of `kubectl describe configmap`, whose last lines depend on kubectl's release.
fn described(ending: &str) -> String {
    format!(
        "Name:         coredns\nNamespace:    kube-system\nLabels:       <none>\nAnnotations:  <none>\n\n\
         Data\n====\nCorefile:\n----\n{COREFILE}\n\nNodeHosts:\n----\n10.0.0.9 nas.test\n{ending}"
    )
}

#[test]
fn a_file_is_known_by_its_content() {
    let cases = [
        ("a.yaml", COREFILE, FileKind::Configuration),
        (
            "a.json",
            "# Ours.\n(common) {\n    errors\n}\n. {\n    import common\n}\n",
            FileKind::Configuration,
        ),
        ("a.yaml", &described(""), FileKind::Configuration),
        (
            "a",
            "servers:\n- port: 53\n  zones: [{zone: .}]\n  plugins: [{name: errors}]\n",
            FileKind::Configuration,
        ),
        (
            "a",
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\n",
            FileKind::Configuration,
        ),
        (
            "a.yaml",
            "lan {$ZONE}:53 { # Ours.\n    whoami\n}\n",
            FileKind::Configuration,
        ),
        (
            "a.yaml",
            "import /more/*\n. {\n    whoami\n}\n",
            FileKind::Configuration,
        ),
        ("a.yaml", "log: { errors: 1 }\n", FileKind::Other),
        ("a", SERVICE, FileKind::Cluster),
        ("a", "cache 60\n-loadbalance\n", FileKind::Fragment),
        ("a.yaml", "example.org: { a: 1 }\n", FileKind::Other),
        (
            "a",
            "$ORIGIN a.test.\n@ 60 IN SOA ns host 1 2 3 4 5\n",
            FileKind::Other,
        ),
        ("a", "10.0.0.9 nas.test\n", FileKind::Other),
        (
            "a",
            "Name:  db\nNamespace:  shop\nType:  ClusterIP\n",
            FileKind::Other,
        ),
        ("Corefile", "", FileKind::Other),
    ];
    for (name, text, expected) in cases {
        let files: Arc<dyn Files> = Arc::new(MemoryFiles::from_iter([(name, text)]));
        assert_eq!(
            file_kind(&files, name, &Settings::default()),
            Ok(expected),
            "{name}: {text}"
        );
    }
}

#[test]
fn a_described_config_map_is_read_with_all_its_keys() {
    for ending in [
        "",
        "\nEvents:  <none>\n",
        "\n\nBinaryData\n====\n\nEvents:  <none>\n",
    ] {
        let clean = described(ending);
        let from_windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let with_prompt = format!("$ kubectl describe cm coredns\n{clean}");
        for (text, hosts_line) in [(clean, 11), (from_windows, 11), (with_prompt, 12)] {
            let project = open(&[("out.txt", &text)], json!({}));
            let answer = project.query(&Question::new("nas.test", "A")).unwrap();
            assert_eq!(answer.answer, ["nas.test. 3600 IN A 10.0.0.9"], "{text}");
            let findings = project.check().unwrap().findings;
            let shadowed = findings
                .iter()
                .find(|finding| finding.rule.name() == "shadowed-backend");
            assert_eq!(shadowed.unwrap().location.line, hosts_line, "{text}");
        }
    }
}

#[test]
fn what_was_not_supplied_is_typed() {
    let corefile = ". {\n import more\n import /extra/*.conf\n file /zones/db.a a.test\n forward . {$UP} ${NEXT}\n widget\n}\n";
    let project = open(
        &[("Corefile", corefile), ("more", "errors\n"), ("unused", "")],
        json!({}),
    );
    let zone = json!({"kind": "file", "path": "/zones/db.a"});
    let variable = json!({"kind": "variable", "name": "UP"});
    assert_eq!(
        json!(project.needs().unwrap()),
        json!({
            "read": ["Corefile", "more"],
            "unsupplied": [zone, {"kind": "files", "pattern": "/extra/*.conf"}, variable],
        })
    );
    let findings = project.check().unwrap().findings;
    let supplies: Vec<_> = findings
        .iter()
        .filter_map(|finding| finding.supply.as_ref())
        .collect();
    assert_eq!(
        json!(supplies),
        json!([zone, variable, {"kind": "placeholder", "name": "NEXT"}, {"kind": "plugin", "name": "widget"}])
    );
}

#[test]
fn a_typed_question_is_taken_as_it_was_meant() {
    let meant = |name, record_type| Question::new(name, record_type).as_meant();
    assert_eq!(
        meant("10.96.12.7", "ptr").unwrap().name,
        "7.12.96.10.in-addr.arpa."
    );
    for name in [
        "a.test",
        "10.96.12.7.",
        "a\\ b.test",
        "My Printer._ipp._tcp.local",
    ] {
        assert_eq!(meant(name, "A").unwrap().name, name);
    }
    for name in ["https://me@a.test:8443/x?y", "a.test:53"] {
        assert!(
            meant(name, "A")
                .unwrap_err()
                .help()
                .unwrap()
                .ends_with("`a.test`")
        );
    }
    assert!(meant("10.96.12.7", "A").is_err());
    assert!(meant("a.test A", "A").is_err());
    let mut from_nowhere = Question::new("a.test", "A");
    from_nowhere.namespace = Some("shop/web".into());
    assert!(from_nowhere.as_meant().is_err());
}

#[test]
fn a_service_without_an_address_is_not_doubted() {
    let files = [
        ("Corefile", ". {\n kubernetes cluster.local\n}\n"),
        ("db.yaml", SERVICE),
    ];
    let text = |settings| {
        let answer = open(&files, settings).query(&Question::new("db.shop.svc.cluster.local", "A"));
        answer.unwrap().to_text(Color::Off)
    };
    assert!(text(json!({})).contains("if the Service exists"));
    assert!(!text(json!({"cluster": ["db.yaml"]})).contains("if the Service exists"));
}

#[test]
fn the_stock_is_put_back_in_the_form_that_the_file_has() {
    let map = |name: &str, key: &str, text: &str| {
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n  {key}: |\n    {text}\n"
        )
    };
    let block = "corp.test {\n      forward . 10.0.0.53\n    }";
    let settings = || json!({"platform": "k3s"});
    let stock = open(&[], settings())
        .query(&Question::new("a.corp.test", "A"))
        .unwrap();
    for text in [
        map("coredns", "Corefile", block),
        map("coredns-custom", "corp.server", block),
    ] {
        let project = open(&[("dns.yaml", &text)], settings());
        let changes = project.stock_changes("k3s").unwrap();
        let old = open(&[("dns.yaml", &changes[0].after)], settings());
        let answer = old.query(&Question::new("a.corp.test", "A")).unwrap();
        assert_eq!(answer.forwarded, stock.forwarded, "{text}");
        let diff = old.diff(&project, &DiffOptions::default()).unwrap();
        assert!(
            diff.changes
                .iter()
                .all(|change| change.class != ChangeClass::Unverified),
            "{text}"
        );
    }
}
