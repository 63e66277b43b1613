//! What a required check says of changes around the Corefile, and of changes that it cannot evaluate.

use coreplan::check::Severity;
use coreplan::diff::{ChangeClass, Diff, DiffOptions};
use serde_json::{Value, json};

use crate::open;

const MANIFESTS: &str = "apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    .:53 {
        forward . 10.0.0.53
        reload
        import extra.conf
    }
    corp.test:53 {
        file /etc/coredns/db.corp
    }
  extra.conf: cache 30
  db.corp: |
    @ 60 IN SOA ns ops 7 3600 600 86400 60
    www 60 IN A 192.0.2.1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  replicas: 2
  selector: {matchLabels: {app: dns}}
  template:
    metadata: {labels: {app: dns}}
    spec:
      dnsPolicy: Default
      tolerations: [{key: critical}]
      containers:
        - name: coredns
          image: coredns/coredns:1.12.1
          args: [-conf, /etc/coredns/Corefile]
          resources: {limits: {memory: 170Mi}}
          volumeMounts: [{name: config, mountPath: /etc/coredns}]
      volumes: [{name: config, configMap: {name: coredns}}]
---
apiVersion: v1
kind: Service
metadata: {name: kube-dns, namespace: kube-system}
spec:
  selector: {app: dns}
  ports: [{port: 53, targetPort: 53, protocol: UDP}]
";

fn compare(file: &str, old: &str, new: &str, settings: Value, options: Value) -> Diff {
    let options: DiffOptions = serde_json::from_value(options).unwrap();
    let [old, new] = [old, new].map(|text| open(&[(file, text)], settings.clone()));
    old.diff(&new, &options).unwrap()
}

fn corefiles(old: &str, new: &str) -> Diff {
    compare("Corefile", old, new, json!({}), json!({}))
}

fn edited(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "{old}");
    text.replacen(old, new, 1)
}

fn worst(diff: &Diff) -> &str {
    diff.worst().map_or("none", ChangeClass::name)
}

#[test]
fn each_edit_to_manifests_gets_its_class() {
    let cases = [
        ("replicas: 2", "replicas: 0", "broken"),
        (
            "{name: coredns, namespace",
            "{name: other, namespace",
            "broken",
        ),
        ("  extra.conf: cache 30\n", "", "broken"),
        ("targetPort: 53", "targetPort: 5353", "broken"),
        ("protocol: UDP", "protocol: TCP", "broken"),
        ("selector: {app: dns}", "selector: {app: web}", "broken"),
        (
            "dnsPolicy: Default",
            "dnsPolicy: ClusterFirst",
            "unverified",
        ),
        (
            "dnsPolicy: Default",
            "dnsPolicy: Default\n      newField: true",
            "unverified",
        ),
        ("coredns:1.12.1", "coredns:latest", "unverified"),
        (
            "image: coredns",
            "image: registry.example.test/coredns",
            "unverified",
        ),
        ("kind: ConfigMap\n", "", "unverified"),
        (
            "{name: coredns, namespace: kube-system}",
            "{name: coredns}",
            "unverified",
        ),
        ("coredns:1.12.1", "coredns:9.0.0", "unverified"),
        ("192.0.2.1", "192.0.2.2", "unapplied"),
        ("ops 7", "ops 8", "none"),
        ("replicas: 2", "replicas: 3", "none"),
        ("key: critical", "key: other", "none"),
        ("170Mi", "300Mi", "none"),
        ("kind: Service", "# A comment.\nkind: Service", "none"),
    ];
    for (old, new, class) in cases {
        let diff = compare(
            "dns.yaml",
            MANIFESTS,
            &edited(MANIFESTS, old, new),
            json!({}),
            json!({}),
        );
        assert_eq!(
            worst(&diff),
            class,
            "{old} became {new}: {:#?}",
            diff.changes
        );
        assert!(class != "none" || diff.complete, "{old} became {new}");
    }
}

#[test]
fn a_zone_edit_with_a_new_serial_is_applied() {
    let new = edited(
        &edited(MANIFESTS, "192.0.2.1", "192.0.2.2"),
        "ops 7",
        "ops 8",
    );
    assert_eq!(
        worst(&compare("dns.yaml", MANIFESTS, &new, json!({}), json!({}))),
        "changed"
    );
}

#[test]
fn an_edit_behind_a_sub_path_mount_is_unapplied() {
    let old = edited(
        MANIFESTS,
        "volumeMounts: [",
        "volumeMounts: [{name: config, mountPath: /etc/coredns/Corefile, subPath: Corefile}, ",
    );
    let diff = compare(
        "dns.yaml",
        &old,
        &edited(&old, "10.0.0.53", "10.0.0.54"),
        json!({}),
        json!({}),
    );
    assert_eq!(worst(&diff), "unapplied");
}

#[test]
fn an_edit_in_a_template_is_unverified_until_its_file_is_declared() {
    let old = ". {\n    {{ if .Private }}\n    forward . 10.0.0.53\n    {{ end }}\n}\n";
    let new = edited(old, "10.0.0.53", "10.0.0.54");
    let diff = corefiles(old, &new);
    assert_eq!(
        (worst(&diff), diff.complete, diff.settings.len()),
        ("unverified", false, 0)
    );
    assert_eq!(diff.undeclared(ChangeClass::Lost), ["Corefile"]);
    for (declared, class) in [
        ("Corefile", "none"),
        (".", "unverified"),
        ("other/Corefile", "unverified"),
    ] {
        assert_eq!(
            worst(&compare(
                "Corefile",
                old,
                &new,
                json!({}),
                json!({"declared": [declared]})
            )),
            class
        );
    }
}

#[test]
fn a_zone_that_falls_to_the_catch_all_is_lost() {
    let root = ". {\n    forward . 8.8.8.8\n}\n";
    let with_block = format!("{root}corp.test {{\n    forward . 10.0.0.53\n}}\n");
    let with_line = edited(root, "forward", "forward corp.test 10.0.0.53\n    forward");
    let with_plugin = edited(root, "forward", "k8s_gateway corp.test\n    forward");
    assert_eq!(worst(&corefiles(&with_plugin, root)), "lost");
    for old in [with_block, with_line] {
        let diff = corefiles(&old, root);
        assert_eq!(
            (worst(&diff), diff.undeclared(ChangeClass::Lost)),
            ("lost", vec!["corp.test"])
        );
        assert_eq!(worst(&corefiles(root, &old)), "rerouted");
    }
}

#[test]
fn a_row_is_true_of_every_name_in_it() {
    let old = ". {\n    rewrite name db.corp.internal db.example.org\n    forward . 8.8.8.8\n}\n";
    let diff = corefiles(
        old,
        &format!("{old}corp.internal {{\n    forward . 10.0.0.53\n}}\n"),
    );
    let mut rows: Vec<String> = diff
        .changes
        .iter()
        .map(|change| format!("{} {}", change.names[0], change.summary))
        .collect();
    rows.sort();
    assert_eq!(
        rows,
        [
            "*.corp.internal 8.8.8.8 → 10.0.0.53",
            "db.corp.internal 8.8.8.8 as db.example.org → 10.0.0.53"
        ]
    );
}

#[test]
fn a_change_for_some_types_and_clients_names_them() {
    let old = ". {\n    forward . 8.8.8.8\n}\n";
    let diff = corefiles(
        old,
        &edited(
            old,
            "forward",
            "acl {\n block type MX net 10.1.0.0/16\n }\n forward",
        ),
    );
    let [change] = &diff.changes[..] else {
        panic!("{:#?}", diff.changes)
    };
    assert_eq!(
        (change.every_type, &change.types[..], &change.clients[..]),
        (
            false,
            &["MX".to_string()][..],
            &["10.1.0.0/16".to_string()][..]
        )
    );
}

#[test]
fn the_loss_of_wildcard_lookups_is_no_gain() {
    let project = open(
        &[("Corefile", ". {\n    kubernetes cluster.local\n}\n")],
        json!({"coredns": "1.8.7"}),
    );
    let diff = project.diff_to("1.9.0", &DiffOptions::default()).unwrap();
    assert!(
        diff.changes
            .iter()
            .all(|change| change.class != ChangeClass::Gained),
        "{:#?}",
        diff.changes
    );
}

#[test]
fn a_guessed_release_decides_nothing() {
    let old = ". {\n    proxy . 10.0.0.53\n}\n";
    assert_eq!(
        worst(&corefiles(old, &edited(old, ".53", ".54"))),
        "rerouted"
    );
    let current = ". {\n    forward . 10.0.0.53\n}\n";
    assert_eq!(worst(&corefiles(current, old)), "unverified");
    assert_eq!(
        worst(&corefiles(current, &edited(current, "forward", "forwrd"))),
        "broken"
    );

    let report = open(
        &[("Corefile", &edited(current, "}", "    multisocket\n}"))],
        json!({}),
    )
    .check()
    .unwrap();
    let summary = &report.configurations[0];
    assert!(summary.coredns_is_guess);
    assert_eq!(summary.starts_on.as_ref().unwrap().first, "1.12.0");
}

#[test]
fn a_platforms_first_fragment_is_compared_with_its_stock() {
    let custom = "kind: ConfigMap\nmetadata: {name: coredns-custom}\ndata:\n  all.override: |\n    acl {\n      block\n    }\n";
    let diff = compare(
        "dns.yaml",
        "kind: Namespace\n",
        custom,
        json!({"platform": "k3s"}),
        json!({}),
    );
    assert_eq!(worst(&diff), "lost");
}

#[test]
fn one_cause_gives_one_unchecked_note() {
    let blocks: String = ["a", "b", "c"]
        .iter()
        .map(|zone| format!("{zone}.test {{\n    forward . {{$UPSTREAM}}\n}}\n"))
        .collect();
    let report = open(&[("Corefile", &blocks)], json!({})).check().unwrap();
    assert_eq!(
        report
            .findings
            .iter()
            .filter(|finding| finding.rule == "unchecked")
            .count(),
        1
    );
}

#[test]
fn an_edit_beside_a_condition_is_judged_if_every_branch_agrees() {
    let cases = [
        (
            "kubernetes cluster.local {% if a %}in-addr.arpa {% endif %}{\n    }",
            "rerouted",
        ),
        (
            "{{ if .A }}\n    hosts /etc/hosts lan\n    {{ else }}\n    hosts /etc/hosts home\n    {{ end }}",
            "rerouted",
        ),
        (
            "{{ if .A }}\n    acl {\n block\n }\n    {{ end }}",
            "unverified",
        ),
        (
            "{{ range .A }}\n    hosts /etc/hosts lan\n    {{ end }}",
            "unverified",
        ),
    ];
    for (lines, class) in cases {
        let old = format!(". {{\n    {lines}\n    forward . 10.0.0.53\n}}\n");
        assert_eq!(
            worst(&corefiles(&old, &edited(&old, ".53", ".54"))),
            class,
            "{lines}"
        );
    }
}

#[test]
fn a_refusal_of_the_newest_release_alone_is_an_error_only_if_that_is_stated() {
    let files = [
        ("Corefile", "b.test {\n    file db\n}\n"),
        ("db", "a.test. 60 IN SOA ns. ops. 1 2 3 4 5\n"),
    ];
    for (settings, severity) in [
        (json!({}), Severity::Warning),
        (json!({"coredns": "1.15.0"}), Severity::Error),
    ] {
        assert_eq!(
            open(&files, settings).check().unwrap().worst(),
            Some(severity)
        );
    }
}
