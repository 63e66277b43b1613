//! A finding or an error names the cause, in the terms of the user's own file.

use coreplan::Question;
use coreplan::text::Color;
use serde_json::json;

use crate::open;

const CHART: &str = "servers:\n- zones: [{zone: .}]\n  port: 53\n  plugins: [{name: kubernetes, parameters: cluster.local}]\n";

#[test]
fn a_report_names_the_cause() {
    let cases = [
        (
            "Corefile",
            ". {\r  errors\r  health\r}\r".to_string(),
            "end in CR alone",
        ),
        (
            "Corefile",
            "# DNS\r. {\r  errors\r}\r".into(),
            "the first comment takes the whole file",
        ),
        (
            "Corefile",
            ". {\n  template IN A {\n    answer “{{ .Name }} A 10.0.0.1”\n  }\n}".into(),
            "`“` is part of",
        ),
        (
            "Corefile",
            ". {\n  cache 30 // seconds\n}".into(),
            "comments start with `#`",
        ),
        (
            "Corefile",
            ". {\n  kubernetes {\n    upstream\n  }\n}".into(),
            "`coreplan migrate`",
        ),
        (
            "Corefile",
            ". {\n  kubernetes\n  fallthrough\n}".into(),
            "`kubernetes … { … }`",
        ),
        (
            "Corefile",
            ". {\n  hosts\n  10.0.0.9 nas.lan\n}".into(),
            "`hosts { … }`",
        ),
        (
            "Corefile",
            ". {\n  hosts {\n    fallthough\n  }\n  forward . 10.0.0.53\n}".into(),
            "in place of `fallthough`",
        ),
        (
            "values.yaml",
            format!("replicaCount: 1\n{CHART}"),
            "replicaCount: 2",
        ),
        (
            "values.yaml",
            format!("replicaCount: 2\n{CHART}"),
            "podDisruptionBudget:",
        ),
        (
            "values.yaml",
            CHART.replace("zone: .", "zone: ., scheme: dns"),
            "write `scheme: dns://`",
        ),
    ];
    for (name, text, cause) in cases {
        let report = open(&[(name, &text)], json!({}))
            .check()
            .unwrap()
            .to_text(Color::Off, &[]);
        assert!(report.contains(cause), "{text}\n{report}");
    }
}

#[test]
fn lines_that_end_in_cr_get_one_error() {
    let project = open(
        &[("Corefile", ". {\r  errors\r  health {\r  }\r  loop\r}\r")],
        json!({}),
    );
    assert_eq!(project.check().unwrap().findings.len(), 1);
    assert!(
        project
            .query(&Question::new("a.test", "A"))
            .unwrap_err()
            .to_string()
            .contains("CR alone")
    );
}

#[test]
fn the_forms_of_dig_get_their_equivalents() {
    let project = open(&[("Corefile", ". {\n  whoami\n}\n")], json!({}));
    let cases = [
        ("@10.0.0.1", "a.test", "--to"),
        ("a.test", "+short", "--short"),
        ("MX", "a.test", "name first"),
    ];
    for (first, second, help) in cases {
        assert!(
            project
                .query(&Question::new(first, second))
                .unwrap_err()
                .help()
                .unwrap()
                .contains(help),
            "{help}"
        );
    }
}

#[test]
fn a_loop_is_shown_for_two_rounds() {
    let answer = open(
        &[("Corefile", ". {\n  forward . 127.0.0.1\n}\n")],
        json!({}),
    )
    .query(&Question::new("a.test", "A"));
    let text = answer.unwrap().to_text(Color::Off);
    assert_eq!(text.matches("asks 127.0.0.1").count(), 2, "{text}");
    assert!(text.contains("keeps coming back"), "{text}");
}
