//! What no recording covers: CoreDNS 1.15.0, and plugins that are published apart from it.
//!
//! The expected values were read from the source of each.

use coreplan::check::Starts;
use coreplan::query::Question;
use serde_json::{Value, json};

const ZONE: &str = "@ 60 SOA ns admin 1 2 3 4 60
www 900 A 10.0.0.6
six 900 AAAA 64:ff9b::a00:7
far 900 AAAA 2001:db8::7
short 900 AAAA 2001:db8:a:0:7::
self 60 CNAME self
";

fn project(lines: &str, mut settings: Value) -> coreplan::Project {
    settings["coredns"] = "1.15.0".into();
    let corefile = format!("a.test b.test {{\n{lines}\n}}\n");
    crate::open(&[("Corefile", &corefile), ("db", ZONE)], settings)
}

/// The answer's records or, without any, its response code or its outcome.
fn reply(project: &coreplan::Project, name: &str, kind: &str) -> String {
    let question: Question = serde_json::from_value(json!({"name": name, "type": kind})).unwrap();
    let answer = serde_json::to_value(project.query(&question).unwrap()).unwrap();
    let record = answer["answer"][0].as_str();
    let text = match answer["outcome"].as_str().unwrap() {
        "answered" => record.or(answer["rcode"].as_str()).unwrap(),
        outcome => outcome,
    };
    text.trim_start_matches(name)
        .trim_start_matches(". ")
        .into()
}

#[test]
fn replies_of_the_newest_release() {
    let update = "dynupdate a.test {\nfile db\nallow key. * A\n}\nforward . 10.0.0.53";
    let computed = r#"template IN A {
        match ^n(?P<n>[0-9]+)[.]
        var host int(group('n')) + 1
        expr host < 255 && group(0) != 'n9.'
        answer "{{ .Name }} 60 IN A 10.0.0.{{ .Var.host }}"
        fallthrough
    }
    forward . 10.0.0.53"#;
    let failing = "template IN A {\nvar n int(name())\nfallthrough\n}\nforward . 10.0.0.53";
    #[rustfmt::skip]
    let cases = [
        (update, "www.a.test", "900 IN A 10.0.0.6"),
        (update, "new.a.test", "NXDOMAIN"),
        (update, "www.b.test", "forwarded"),
        ("siit\nfile db", "six.a.test", "60 IN A 10.0.0.7"),
        ("siit\nfile db", "www.a.test", "900 IN A 10.0.0.6"),
        ("siit\nfile db", "far.a.test", "NOERROR"),
        ("siit\nfile db", "new.a.test", "NXDOMAIN"),
        ("siit {\neam 192.0.2.7 2001:db8::7\n}\nfile db", "far.a.test", "60 IN A 192.0.2.7"),
        ("siit {\nipv6_prefix 2001:db8::/40\n}\nfile db", "short.a.test", "60 IN A 10.0.0.7"),
        ("file db", "self.a.test", "SERVFAIL"),
        (computed, "n7.a.test", "60 IN A 10.0.0.8"),
        (computed, "n9.a.test", "forwarded"),
        (computed, "n254.a.test", "forwarded"),
        (failing, "www.a.test", "SERVFAIL"),
    ];
    for (lines, name, expected) in cases {
        assert_eq!(
            reply(&project(lines, json!({})), name, "A"),
            expected,
            "{name} in {lines}"
        );
    }
}

#[test]
fn what_the_newest_release_refuses() {
    let update = |line: &str| format!("dynupdate a.test {{\nfile db\n{line}\n}}");
    let template = |line: &str| format!("template IN A {{\n{line}\n}}");
    let cases = [
        (update("allow key. @ TXT any"), Starts::Yes),
        (update(""), Starts::No),
        (update("allow key. www A"), Starts::No),
        (update("allow key. * A *"), Starts::No),
        (update("allow key. * RRSIG"), Starts::No),
        (update("allow key. * *\nfile db"), Starts::No),
        ("dynupdate {\nfile db\nallow key. * *\n}".into(), Starts::No),
        ("dns64 64:ff9b::/72".into(), Starts::No),
        ("siit {\neam 2001:db8::7 192.0.2.7\n}".into(), Starts::No),
        (template("var name 1"), Starts::No),
        (template("var nil 1"), Starts::No),
        (template("var a b\nvar b 1"), Starts::No),
        (template("expr b == 1\nvar b 1"), Starts::No),
        ("view v {\nexpr group(1) == ''\n}".into(), Starts::No),
        (
            "rewrite name regex (.*) {1}.{kubernetes/client-namespace} metadata".into(),
            Starts::Unknown,
        ),
    ];
    for (lines, expected) in cases {
        let report = project(&lines, json!({})).check().unwrap();
        assert_eq!(report.configurations[0].starts, expected, "{lines}");
    }
}

#[test]
fn only_the_queries_that_an_out_of_tree_plugin_takes_are_unknown() {
    const BASE: &str =
        "hosts {\n10.0.0.9 nas.a.test\nfallthrough\n}\nfile db b.test\nforward . 10.0.0.53";
    const NAS: &str = "3600 IN A 10.0.0.9";
    let own = |plugin: Value| json!({"plugins": {"own": plugin}});
    let in_zones = json!({"before": "hosts", "zones": "arguments"});
    #[rustfmt::skip]
    let cases = [
        ("k8s_gateway a.test", json!({}), [NAS, "unknown", "NXDOMAIN"]),
        ("k8s_gateway apps.a.test", json!({}), [NAS, "forwarded", "NXDOMAIN"]),
        ("fanout a.test 10.0.0.1 b.test", json!({}), [NAS, "unknown", "NXDOMAIN"]),
        ("records", json!({}), [NAS, "unknown", "unknown"]),
        ("alternate NXDOMAIN . 10.0.0.1", json!({}), [NAS, "forwarded", "NXDOMAIN"]),
        ("alternate NXDOMAIN . 10.0.0.1", json!({"plugins": {"alternate": {"before": "file"}}}), [NAS, "forwarded", "unknown"]),
        ("ocp_dnsnameresolver", json!({}), [NAS, "forwarded", "NXDOMAIN"]),
        ("own", json!({"plugin": ["own"]}), ["unknown"; 3]),
        ("own", own(json!({"before": "forward"})), [NAS, "unknown", "NXDOMAIN"]),
        ("own b.test", own(in_zones), [NAS, "forwarded", "unknown"]),
    ];
    for (line, settings, expected) in cases {
        let project = project(&format!("{line}\n{BASE}"), settings);
        let replies =
            ["nas.a.test", "new.a.test", "new.b.test"].map(|name| reply(&project, name, "A"));
        assert_eq!(replies, expected, "{line}");
    }
}
