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
