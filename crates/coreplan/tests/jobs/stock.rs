use std::sync::Arc;

use coreplan::check::Severity;
use coreplan::text::Color;
use coreplan::{MemoryFiles, Project};
use coreplan_sources::platforms;
use serde_json::json;

#[test]
fn no_stock_configuration_gets_an_error_or_a_warning() {
    for spec in platforms::ALL {
        let versions = spec
            .corefiles
            .iter()
            .chain(spec.releases)
            .map(|(version, _)| version);
        for [major, minor, patch] in versions {
            let platform = format!("{}@{major}.{minor}.{patch}", spec.name);
            let settings = serde_json::from_value(json!({ "platform": platform })).unwrap();
            let report = Project::open(Arc::new(MemoryFiles::default()), &[], &settings)
                .unwrap()
                .check()
                .unwrap();
            let is_quiet = report
                .findings
                .iter()
                .all(|finding| finding.severity == Severity::Note);
            assert!(is_quiet, "{platform}\n{}", report.to_text(Color::Off, &[]));
        }
    }
}
