//! Rendering charts, their values, and the resources and Helmfiles that install them.
#![no_main]

use coreplan_fuzz::{assert_reads, split_among};

const CONFIG_MAP: &str = r#"kind: ConfigMap
apiVersion: v1
metadata: {name: coredns}
data:
  Corefile: |
    . {
      {{- include (print $.Template.BasePath "/_body.tpl") . | nindent 6 }}
    }
"#;

const CHART: [(&str, &str); 3] = [
    ("Chart.yaml", "apiVersion: v2\nname: dns\nversion: 0.1.0\n"),
    (
        "values.yaml",
        include_str!("../../tests/e2e/helm/expressions.yaml"),
    ),
    ("templates/map.yaml", CONFIG_MAP),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert_reads(&split_among(bytes, "templates/_body.tpl", &CHART));
});
