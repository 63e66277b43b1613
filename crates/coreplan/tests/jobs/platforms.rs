//! What a platform ships gives no error and no warning.

use std::sync::Arc;

use coreplan::check::Severity;
use coreplan::text::Color;
use coreplan::{MemoryFiles, Project, Settings};
use coreplan_sources::{Platform, platforms};

#[test]
fn stock_configurations_are_quiet() {
    for spec in platforms::all() {
        for version in spec.versions() {
            let name = format!("{}@{version}", spec.name);
            let corefile = Platform::parse(&name).unwrap().corefile();
            let map = serde_json::json!({
                "kind": "ConfigMap", "metadata": {"name": spec.config_map}, "data": {"Corefile": corefile.content()}
            });
            let files = Arc::new(MemoryFiles::from_iter([(
                "coredns.json",
                map.to_string().as_str(),
            )]));
            let settings: Settings =
                serde_json::from_value(serde_json::json!({"platform": name})).unwrap();
            // As the preset, and as a user's copy of it.
            for paths in [&[][..], &["coredns.json".to_string()]] {
                let report = Project::open(files.clone(), paths, &settings)
                    .unwrap()
                    .check()
                    .unwrap();
                let is_edited = report
                    .findings
                    .iter()
                    .any(|finding| finding.rule == "overwritten-by-platform");
                let is_quiet = report.worst() <= Some(Severity::Note) && !is_edited;
                assert!(
                    is_quiet && report.configurations.len() == 1,
                    "{name}\n{}",
                    report.to_text(Color::Off, &[])
                );
            }
        }
    }
}

const GATEWAY_RELEASE: &str = "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: gateway}
spec:
  chart:
    spec: {chart: k8s-gateway, version: 2.4.0}
  values:
    domain: apps.example.test
    ttl: 1
    dnsChallenge: {enabled: true, domain: challenges.example.test}
    fallthrough: {enabled: true}
";

fn open(files: &[(&str, &str)]) -> Project {
    let paths: Vec<String> = files.iter().map(|(path, _)| path.to_string()).collect();
    let files = Arc::new(MemoryFiles::from_iter(files.iter().copied()));
    Project::open(files, &paths, &Settings::default()).unwrap()
}

#[test]
fn the_gateway_chart_is_quiet_until_its_values_are_wrong() {
    let report = open(&[("release.yaml", GATEWAY_RELEASE)]).check().unwrap();
    let text = report.to_text(Color::Off, &[]);
    assert_eq!(report.configurations.len(), 1, "{text}");
    assert!(report.worst() <= Some(Severity::Note), "{text}");

    let wrong = format!(
        "{GATEWAY_RELEASE}    extraZonePlugins: [{{name: cache, configBlock: denial thirty}}]\n"
    );
    let report = open(&[("release.yaml", &wrong)]).check().unwrap();
    assert_eq!(report.worst(), Some(Severity::Error));
    assert!(report.to_text(Color::Off, &[]).contains("release.yaml:12"));
}

#[test]
fn a_fleet_gives_each_reply_once() {
    let project = open(&[
        ("east/Corefile", ". {\n  forward . 10.0.0.53\n}\n"),
        ("north/Corefile", ". {\n  forward . 10.8.0.53\n}\n"),
        ("west/Corefile", ". {\n  log\n  forward . 10.0.0.53\n}\n"),
    ]);
    let replies = project
        .query_each(&coreplan::Question::new("db.test", "A"))
        .unwrap();
    let groups: Vec<String> = replies
        .iter()
        .map(|reply| reply.configurations.join(" "))
        .collect();
    assert_eq!(groups, ["east/Corefile west/Corefile", "north/Corefile"]);
}
