//! What `check` leaves out: ignored findings, those of a base, and secrets.

use coreplan::check::{Report, Safety, Severity, Starts};
use coreplan::text::Color;
use serde_json::{Value, json};

use crate::open;

fn check(name: &str, text: &str, settings: Value) -> Report {
    open(&[(name, text)], settings).check().unwrap()
}

fn lines(report: &Report, rule: &str) -> Vec<usize> {
    report
        .findings
        .iter()
        .filter(|it| it.rule == rule)
        .map(|it| it.location.line)
        .collect()
}

#[test]
fn a_comment_silences_one_line_in_any_carrier() {
    let corefile = ". {\n  lgo # coreplan: ignore[not-in-release]\n  cahce\n  #coreplan:ignore[once-only,not-in-release]\n  lopo\n}\n";
    let indented: String = corefile
        .lines()
        .map(|line| format!("    {line}\n"))
        .collect();
    let terraform = |entry: &str| {
        format!("resource \"kubernetes_config_map\" \"dns\" {{\n data = {{\n{entry}\n }}\n}}\n")
    };
    let cases = [
        ("Corefile", corefile.to_string()),
        (
            "Corefile",
            format!("\u{feff}{}", corefile.replace('\n', "\r\n")),
        ),
        (
            "a.yaml",
            format!("kind: ConfigMap\ndata:\n  Corefile: |\n{indented}"),
        ),
        (
            "a.json",
            json!({ "kind": "ConfigMap", "data": { "Corefile": corefile } }).to_string(),
        ),
        (
            "a.tf",
            terraform(&format!("Corefile = <<-EOT\n{indented}EOT")),
        ),
    ];
    for (name, text) in cases {
        let report = check(name, &text, json!({}));
        let left: Vec<_> = report
            .findings
            .iter()
            .filter(|it| it.rule == "not-in-release")
            .collect();
        assert!(
            matches!(&left[..], [only] if only.message.contains("`cahce`")),
            "{text}: {left:?}"
        );
    }
    let entry = r#"". {\n lgo\n}""#;
    let outer = [
        (
            "a.yaml",
            format!("kind: ConfigMap\ndata:\n  # MARK\n  Corefile: {entry}\n"),
        ),
        (
            "a.yaml",
            format!("kind: ConfigMap\ndata:\n  Corefile: {entry} # MARK\n"),
        ),
        ("a.tf", terraform(&format!("// MARK\nCorefile = {entry}"))),
        ("a.tf", terraform(&format!("Corefile = {entry} /* MARK */"))),
    ];
    for (name, text) in outer {
        assert_eq!(
            check(name, &text, json!({})).worst(),
            Some(Severity::Error),
            "{text}"
        );
        let report = check(
            name,
            &text.replace("MARK", "coreplan: ignore[not-in-release]"),
            json!({}),
        );
        assert!(report.worst() < Some(Severity::Warning), "{text}");
        assert_eq!(report.configurations[0].starts, Starts::No);
    }
}

#[test]
fn settings_ignore_rules_and_change_their_severity() {
    let text = ". {\n cache\n cache\n}";
    let report = check("Corefile", text, json!({ "ignore": ["once-only"] }));
    assert_eq!(
        (
            lines(&report, "once-only").len(),
            report.configurations[0].starts
        ),
        (0, Starts::No)
    );
    assert!(
        report
            .to_text(Color::Off, &[])
            .ends_with("but 1 will not start\n")
    );
    assert_eq!(
        check(
            "Corefile",
            text,
            json!({ "severity": { "once-only": "note" } })
        )
        .worst(),
        Some(Severity::Note)
    );
    let refusal = |settings| {
        open(&[("Corefile", text)], settings)
            .check()
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(json!({ "ignore": ["once-onyl"] })).ends_with("did you mean `once-only`?"));
    assert!(refusal(json!({ "severity": { "nope": "note" } })).contains("no rule `nope`"));
    assert!(refusal(json!({ "severity": { "once-only": "fatal" } })).contains("not a severity"));
}

#[test]
fn an_ignored_finding_is_not_fixed() {
    let text = ". {\n forward . 10.0.0.53\n hosts { # MARK\n 10.0.0.9 nas.lan\n }\n}";
    let changes = |text: &str| {
        open(&[("Corefile", text)], json!({}))
            .fix(Safety::Unsafe)
            .unwrap()
            .changes
            .len()
    };
    assert_eq!(
        (
            changes(text),
            changes(&text.replace("MARK", "coreplan: ignore[shadowed-backend]"))
        ),
        (1, 0)
    );
}

#[test]
fn only_findings_that_the_base_lacks_are_new() {
    let base = check(
        "Corefile",
        "a.test {\n  lgo\n}\nb.test {\n  whoami\n}\n",
        json!({}),
    );
    let cases = [
        (
            "# moved\n\nb.test {\n}\na.test {\n\terrors\n\tlgo # why\n}\n",
            vec![],
        ),
        ("a.test {\n  lgo .\n}\n", vec![]),
        ("a.test {\n  lgo x\n  lgo\n}\n", vec![2]),
        ("a.test {\n}\nb.test {\n  lgo\n}\n", vec![4]),
    ];
    for (text, expected) in cases {
        let mut report = check("Corefile", text, json!({}));
        report.retain_new(&base);
        assert_eq!(lines(&report, "not-in-release"), expected, "{text}");
    }
}

#[test]
fn fingerprints_differ_and_survive_a_move() {
    let prints = |text: &str| -> Vec<Value> {
        let report = check("Corefile", text, json!({})).to_gitlab();
        report
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["check_name"] == "not-in-release")
            .map(|it| it["fingerprint"].clone())
            .collect()
    };
    let before = prints("a.test {\n lgo\n lgo\n}");
    let after = prints("b.test {\r\n lgo\r\n}\r\na.test {\r\n\tlgo # x\r\n\tlgo\r\n}");
    assert_eq!(before, after[1..]);
    assert!(after[0] != after[1] && after[1] != after[2]);
}

#[test]
fn secrets_are_in_no_format() {
    let cases = [
        "tsig {\n secret a. hunter2x extra\n}",
        "tsig {\n secert a. hunter2x\n}",
        "tsig { secret a. hunter2x }",
        "tsgi { secret a. hunter2x }",
        "tsig\nsecret a. hunter2x",
        "azure g:a.test {\n secret two hunter2x\n}",
        "azure g:a.test {\n secret two {$KEY}\n}",
        "route53 a.test.:Z1 {\n aws_access_key hunter2x\n}",
        "etcd {\n credentials root \"hunter2x hunter2x\" more\n}",
        "nomad {\n token hunter2x 5\n}",
        "cache\n# secret a. hunter2x\ncache",
    ];
    for case in cases {
        let corefile = format!(". {{\n{case}\n}}");
        let json = json!({ "kind": "ConfigMap", "data": { "Corefile": corefile } }).to_string();
        for (name, text) in [("Corefile", &corefile), ("a.json", &json)] {
            let report = check(name, text, json!({ "env": { "KEY": "hunter2x" } }));
            assert_eq!(report.worst(), Some(Severity::Error), "{case}");
            let documents = json!([report, report.to_sarif(), report.to_gitlab()]).to_string();
            let all = documents + &report.to_github() + &report.to_text(Color::Off, &[]);
            assert!(
                !all.contains("hunter"),
                "{case}\n{}",
                report.to_text(Color::Off, &[])
            );
        }
    }
}

#[test]
fn a_preview_masks_what_the_change_keeps() {
    let text = ". {\n lgo\n tsig {\n secret a. abc\n secret b. aHVudGVy\n }\n}\n";
    let project = open(&[("Corefile", text)], json!({}));
    let fixed = project.fix(Safety::Unsafe).unwrap();
    assert!(
        fixed.changes[0]
            .after
            .contains("a. abc\n secret b. aHVudGVy")
    );
    assert!(
        project.preview(&fixed.changes)[0]
            .hunks
            .ends_with("- lgo\n+ log\n  tsig {\n  secret a. ***\n  secret b. ********\n")
    );
}

#[test]
fn a_long_line_is_cut_around_the_mark_and_keeps_its_column() {
    let pad = "é".repeat(50_000);
    let text =
        json!({ "kind": "ConfigMap", "a": pad, "data": { "Corefile": ". {\n lgo\n}" }, "z": pad })
            .to_string();
    let shown = check("a.json", &text, json!({})).to_text(Color::Off, &[]);
    let column = text[..text.find("lgo").unwrap()].chars().count() + 1;
    assert!(
        shown.contains(&format!("--> a.json:1:{column}\n"))
            && shown.contains("lgo\\n")
            && shown.len() < 2000,
        "{shown}"
    );
    assert!(
        check("Corefile", &format!(". {{\n {pad}\n}}"), json!({}))
            .to_text(Color::Off, &[])
            .len()
            < 2000
    );
}

#[test]
fn thousands_of_findings_get_a_line_each() {
    let text = format!(
        ". {{\n{}}}",
        (0..2000)
            .map(|at| format!(" plugin{at}\n"))
            .collect::<String>()
    );
    let shown = check("Corefile", &text, json!({})).to_text(Color::Off, &[]);
    assert_eq!(
        (
            shown.matches("--> ").count(),
            shown.matches("error[not-in-release]").count()
        ),
        (20, 2000)
    );
    assert!(shown.contains("\nCorefile:2001:2: error[not-in-release]: "));
}

#[test]
fn a_comment_in_one_quoted_corefile_does_not_reach_another_on_its_line() {
    let map = |name, text| json!({ "kind": "ConfigMap", "metadata": { "name": name }, "data": { "Corefile": text } });
    let items = [
        map("a", ". {\n lgo # coreplan: ignore[not-in-release]\n}"),
        map("b", ". {\n lgo\n}"),
    ];
    let report = check(
        "a.json",
        &json!({ "kind": "List", "items": items }).to_string(),
        json!({}),
    );
    assert_eq!(lines(&report, "not-in-release"), [1]);
}

#[test]
fn a_byte_order_mark_in_a_data_file_is_named_where_it_does_harm() {
    let soa = "60 SOA ns admin 1 1 1 1 1\n";
    let cases = [
        ("hosts", "10.0.0.1 a.lan\n".to_string(), true),
        ("hosts", "# The office\n10.0.0.1 a.lan\n".into(), false),
        ("file", format!("@ {soa}"), true),
        ("file", format!("$ORIGIN lan.\n@ {soa}"), true),
    ];
    for (plugin, text, is_harmful) in cases {
        let corefile = format!("lan {{\n{plugin} data\n}}\n");
        let marked = format!("\u{feff}{text}");
        let project = open(&[("Corefile", &corefile), ("data", &marked)], json!({}));
        let mut findings = project.check().unwrap().findings;
        findings.retain(|it| it.severity > Severity::Note);
        assert_eq!(findings.len(), usize::from(is_harmful), "{text}");
        assert!(
            findings
                .iter()
                .all(|it| it.message.contains("byte order mark")),
            "{findings:?}"
        );
    }
}
