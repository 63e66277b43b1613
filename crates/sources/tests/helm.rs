//! The Helm chart's values.

mod common;

use common::{all, as_saved, marked, one, rewritten};
use coreplan_syntax::Grade;
use serde_json::json;

const VALUES: &str = "\
servers:
- zones:
  - zone: .
  port: 53
  plugins:
  # Keep this.
  - name: errors
  - name: cache
    parameters: 30
  - name: forward
    parameters: . 10.0.0.1
    configBlock: |-
      max_concurrent 10
replicaCount: 2
";

fn indented(text: &str, width: usize) -> String {
    text.lines()
        .map(|line| format!("{}{line}\n", " ".repeat(width)))
        .collect()
}

/// `printed.Corefile` is the output of `helm template` on chart 1.46.2.
#[test]
fn the_corefile_is_what_helm_prints() {
    for values in as_saved(include_str!("helm/values.yaml")) {
        assert_eq!(
            one(&[("-", &values)], json!({})).text().content(),
            include_str!("helm/printed.Corefile")
        );
    }
}

#[test]
fn each_wrapper_gives_the_values_and_the_release() {
    let values = VALUES.replace("name: cache", "name: cach");
    for (head, width, release) in [
        ("image: {tag: v1.9.4}\n", 0, "1.9.4"),
        ("coredns:\n", 2, "1.15.0"),
        (
            "kind: HelmRelease\nspec:\n  chart: {spec: {chart: coredns, version: 1.24.0}}\n  values:\n",
            4,
            "1.10.1",
        ),
        (
            "kind: Application\nspec:\n  source:\n    chart: coredns\n    targetRevision: 1.39.1\n    helm:\n      values: |\n",
            8,
            "1.12.0",
        ),
        (
            "kind: HelmChart\nspec:\n  chart: coredns\n  set: {image.tag: 1.11.1}\n  valuesContent: |-\n",
            4,
            "1.11.1",
        ),
        (
            "kind: HelmChartConfig\nmetadata: {name: rke2-coredns}\nspec:\n  valuesContent: |-\n",
            4,
            "1.14.7",
        ),
    ] {
        for file in as_saved(&format!("{head}{}", indented(&values, width))) {
            let found = one(&[("a.yaml", &file)], json!({}));
            assert_eq!(
                (
                    marked(&found, Grade::Fatal),
                    &*found.release.release.to_string()
                ),
                (vec!["cach".into()], release)
            );
        }
    }
}

#[test]
fn rke2_adds_the_cluster_domain() {
    let values = "servers: [{port: 53, plugins: [{name: kubernetes, parameters: ip6.arpa}]}]";
    let file = format!(
        "kind: HelmChartConfig\nmetadata: {{name: rke2-coredns}}\nspec:\n  valuesContent: '{values}'\n"
    );
    assert!(
        one(&[("a.yaml", &file)], json!({}))
            .text()
            .content()
            .contains("kubernetes  cluster.local  ip6.arpa")
    );
}

#[test]
fn files_and_variables_reach_the_container() {
    let values = "servers: [{port: 53, plugins: [{name: import, parameters: '{$FILE}'}]}]\nenv: [{name: FILE, value: more}]\n";
    let with_file = format!("{values}zoneFiles: [{{filename: more, contents: cach}}]\n");
    assert_eq!(
        marked(
            &one(&[("values.yaml", &with_file)], json!({})),
            Grade::Fatal
        ),
        ["cach"]
    );
    assert_eq!(
        marked(&one(&[("values.yaml", values)], json!({})), Grade::Fatal).len(),
        1
    );
    assert!(
        all(
            &[(
                "values.yaml",
                &format!("{values}deployment: {{skipConfig: true}}\n")
            )],
            json!({})
        )
        .is_empty()
    );
}

#[test]
fn edits_are_written_as_values() {
    for (old, new, was, is) in [
        ("cache 30", "cache 60", "30", "60"),
        ("cache 30", "cache", "    parameters: 30\n", ""),
        (
            "errors",
            "log . {\n class error\n }",
            "errors\n",
            "log\n    parameters: .\n    configBlock: class error\n",
        ),
        (
            "    cache 30\n",
            "",
            "  - name: cache\n    parameters: 30\n",
            "",
        ),
        (
            "errors",
            "errors\n    loop",
            "errors\n",
            "errors\n  - name: loop\n",
        ),
        (
            "10\n",
            "10\n        force_tcp\n",
            "10\n",
            "10\n      force_tcp\n",
        ),
        (
            "errors",
            "errors stdout\n    loop",
            "errors\n",
            "errors\n    parameters: stdout\n  - name: loop\n",
        ),
        (
            "cache 30",
            "cache 300\n    loop",
            "30\n",
            "300\n  - name: loop\n",
        ),
        (".:53", ".:54", "53", "54"),
        (
            "    }\n}",
            "    }\n}\na.test:53 {\n    whoami\n}",
            "replicaCount",
            "- zones:\n    - zone: a.test\n      use_tcp: true\n  port: 53\n  plugins:\n    - name: whoami\nreplicaCount",
        ),
    ] {
        for (before, after) in as_saved(VALUES)
            .iter()
            .zip(as_saved(&VALUES.replace(was, is)))
        {
            assert_eq!(rewritten("values.yaml", before, old, new), after);
        }
    }
}

#[test]
fn edits_follow_json_and_terraform() {
    let json =
        |plugins: &str| format!(r#"{{"servers": [{{"port": 53, "plugins": [{plugins}]}}]}}"#);
    let hcl = |plugins: &str| {
        let plugins = plugins
            .replace("\"name\":", "name =")
            .replace("\"parameters\":", "parameters =");
        format!(
            "resource \"helm_release\" \"coredns\" {{\n values = [yamlencode({{ servers = [{{ port = 53, plugins = [{plugins}] }}] }})]\n}}\n"
        )
    };
    let before = r#"{ "name": "log" }, { "name": "cache", "parameters": 30 }"#;
    for (old, new, after) in [
        ("    log\n", "", r#"{ "name": "cache", "parameters": 30 }"#),
        ("    cache 30\n", "", r#"{ "name": "log" }"#),
        (
            "cache 30",
            "cache",
            r#"{ "name": "log" }, { "name": "cache" }"#,
        ),
        (
            "log",
            "log .",
            r#"{ "name": "log", "parameters": "." }, { "name": "cache", "parameters": 30 }"#,
        ),
        (
            "30",
            "5\n loop",
            r#"{ "name": "log" }, { "name": "cache", "parameters": 5 }, { "name": "loop" }"#,
        ),
    ] {
        assert_eq!(
            rewritten("values.json", &json(before), old, new),
            json(after)
        );
        assert_eq!(rewritten("main.tf", &hcl(before), old, new), hcl(after));
    }
}

#[test]
fn an_autoscaler_and_a_budget_stand_beside_the_deployment() {
    let read = |more: &str| {
        let found = one(&[("values.yaml", &format!("{VALUES}{more}"))], json!({}));
        let kinds: Vec<String> = found
            .objects
            .iter()
            .map(|object| object.kind().to_string())
            .filter(|kind| kind.contains("Pod"))
            .collect();
        (
            found
                .workload
                .unwrap()
                .object
                .str_at("spec.replicas")
                .map(String::from),
            kinds.join(" "),
        )
    };
    assert_eq!(read(""), (Some("2".into()), String::new()));
    let more = "autoscaler: {enabled: true}\npodDisruptionBudget: {maxUnavailable: 1}\n";
    assert_eq!(
        read(more),
        (None, "HorizontalPodAutoscaler PodDisruptionBudget".into())
    );
}

#[test]
fn a_values_file_that_a_release_names_is_read_once() {
    let release = "resource \"helm_release\" \"a\" {\n chart = \"coredns\"\n version = \"1.24.0\"\n values = [file(\"values.yaml\")]\n}\n";
    assert_eq!(
        one(&[("main.tf", release), ("values.yaml", VALUES)], json!({}))
            .release
            .release
            .to_string(),
        "1.10.1"
    );
}
