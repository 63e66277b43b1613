//! Placeholders and templates make only their own text unknown.

mod common;

use std::sync::Arc;

use coreplan_coredns::server::Starts;
use coreplan_sources::{Files, MemoryFiles, Settings, discover, lower};
use coreplan_syntax::{Edit, Grade};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use common::{as_saved, marked, one, zones};

/// Each has one true error, `lgo`, which must be the only one.
fn assert_only_the_slip(name: &str, text: &str) {
    for file in as_saved(text) {
        let found = one(&[(name, &file)], json!({"coredns": "1.12.1"}));
        assert_eq!(
            marked(&found, Grade::Fatal),
            ["lgo"],
            "{file}\n{}",
            found.text().content()
        );
    }
}

#[test]
fn each_form_is_unknown_until_it_is_filled() {
    for (written, name) in [
        ("${UP}", "UP"),
        ("${UP:-192.0.2.9}", "UP"),
        ("${var.up}", "var.up"),
        ("$${up}", "up"),
        ("$(UP)", "UP"),
        ("%{UP}%", "UP"),
        ("%%up%%", "up"),
        ("---UP---", "UP"),
        ("[UP_IP]", "UP_IP"),
        ("__UP__", "UP"),
        ("__PILLAR__UP__", "UP"),
        ("{{ .Values.up }}", "Values.up"),
        ("{{up}}", "up"),
        ("<%= up %>", "up"),
        ("UPSTREAM", "UPSTREAM"),
    ] {
        let file = format!(". {{\n    forward . {written}\n}}\n");
        let with = |mut settings: serde_json::Value| {
            settings["coredns"] = "1.12.1".into();
            one(&[("Corefile", &file)], settings)
        };
        assert_eq!(marked(&with(json!({})), Grade::Unchecked), [written]);
        assert_eq!(
            with(json!({})).load().starts(),
            Starts::Unknown,
            "{written}"
        );
        assert_eq!(
            with(json!({"rendered": true})).load().starts(),
            Starts::No,
            "{written}"
        );
        assert_eq!(
            with(json!({"var": {name: "192.0.2.1"}})).text().content(),
            file.replace(written, "192.0.2.1")
        );
        assert_eq!(
            marked(&with(json!({"var": {name: "bad"}})), Grade::Fatal),
            [written]
        );
    }
}

#[test]
fn the_syntax_of_coredns_is_left_alone() {
    for line in [
        "forward . {$UP} {%UP%}",
        "log . \"{remote} {>id} {/a/b}\"",
        r"rewrite name regex ^[A-Z]{2,3}\.[AB]{1}(.*)$ {1}.test",
        "template IN A {\n answer \"{{ .Name }} 60 IN A {{ index .Match 1 }}.{{.Group.a}}\"\n rcode NXDOMAIN\n}",
        "template ANY TXT {\n answer \"{{ if eq .Type \\\"A\\\" }}a{{ else }}{{ $n := .Name }}{{ $n }}{{ end }}\"\n}",
        "template IN A {\n answer {{ .Name }} 60 IN A 192.0.2.1\n}",
        "kubernetes CLUSTER.LOCAL",
        "template IN A {\n rcode NXDOMIAN\n}",
        "FORWARD . 192.0.2.1",
        "forward . $UPSTREAM",
    ] {
        let file = format!(". {{\n{line}\n}}\n");
        let text = one(
            &[("Corefile", &file)],
            json!({"coredns": "1.12.1", "var": {"UP": "x"}}),
        )
        .text();
        assert_eq!((text.content(), &*text.text().holes), (&*file, &[][..]));
    }
}

#[test]
fn templated_corefiles_keep_only_true_errors() {
    for text in [
        ". {\n{{- if .a }}\n hosts\n{{- else }}\n hosts /x\n{{- end }}\n lgo\n}\n",
        "{% if a %}\n. {\n}\n{% endif %}\n{% if not a %}\n. {\n}\n{% endif %}\na.test {\n lgo\n}\n",
        "{% if a %}\na.test {\n{% else %}\nb.test {\n{% endif %}\n log\n}\nc.test {\n lgo\n}\n",
        "c.test {\n lgo\n}\n. {\n forward . 192.0.2.1 {{ if .a }}{ {{ end }}\n{{ if .a }}\n force_tcp\n }\n{{ end }}\n}\n",
        ". {\n hosts\n{{ if .a }}\n}\nb.test {\n{{ end }}\n hosts\n}\nc.test {\n lgo\n}\n",
        ". {\n hosts {\n%{ for ip, name in hosts ~}\n ${ip} ${name}\n%{ endfor ~}\n fallthrough\n }\n lgo\n}\n",
        ". {\n forward . {% for up in ups %}{{ up }} {% endfor %}\n lgo\n}\n",
        ". {\n forward .\n {{- range .ups }} {{ . }}{{ end }}\n lgo\n}\n",
        ". {\n forward . ${join(\" \", [for up in ups : \"${up}:53\"])}\n lgo\n}\n",
        ". {\n cache {\n }${more}\n lgo\n}STUBDOMAINS\n",
        "STUBDOMAINS\n. {\n lgo\n}\n",
        "{{ .a }} {{ .b }}\n{# it's {\n a note #}\n{{/* it's } */}}\n. {\n lgo\n}\n",
        ". {\n template IN A {\n answer \"{{ `{{ .Name }}` }} IN A {{ address | default(\"::1\") }}\"\n }\n lgo\n}\n",
        ". {\n rewrite stop {\n{{ .rule }}\n }\n view a {\n{% if a %}\n expr true\n{% endif %}\n }\n lgo\n}\n",
        ". {\n template IN A {\n ${body}\n }\n acl {\n ${rules}\n }\n transfer {\n ${to}\n }\n lgo\n}\n",
    ] {
        assert_only_the_slip("Corefile", text);
    }
}

#[test]
fn templated_yaml_is_read() {
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: coredns-custom\n";
    for text in [
        "{{- if .on }}\nHEAD  namespace: {{ .Release.Namespace }}-a\n  labels:\n    {{- include \"a\" . | nindent 4 }}\ndata:\n  a.override: |\n    lgo\n{{- end }}\n",
        "{{/*\na: [note\n*/}}\nHEADdata:\n  a.override: |\n{{- if .a }}\n    hosts\n{{- else }}\n    hosts\n{{- end }}\n    lgo\n{{- with .more }}\n{{ toYaml . | indent 2 }}\n{{- end }}\n",
        "HEADdata:\n  a.override: |\n{{ .text | indent 4 }}\n  b.override: lgo\n  c.override: | {{ .c | nindent 4 }}\n  d.override:\n{{ .d }}\n",
        "HEADdata:\n{% if a %}\n  a.server: |\n    a.test {\n    }\n{% else %}\n  b.server: |\n    a.test {\n    }\n{% endif %}\n{% if not a %}\n  c.server: \"a.test {\\n}\"\n{% endif %}\n  d.override: lgo\n",
        "HEADdata:\n  {{- range .zones }}\n  {{ .name }}.server: |\n    {{ .name }} {\n    }\n  {{- end }}\n  a.override: |\n    lgo\n%{ for a in b ~}\n    log ${a}\n%{ endfor ~}",
        "HEAD  annotations: {a: \"{{ .a | default \"b\" }}\", b: ${b}}\ndata:\n  a.override: {{ .a | quote }}\n  b.override: lgo\n",
    ] {
        assert_only_the_slip("map.yaml.j2", &text.replace("HEAD", head));
    }
}

#[test]
fn a_control_character_in_templated_yaml_is_no_tag() {
    let map = "kind: ConfigMap\ndata:\n  Corefile: {{ .a }}\n  \u{1}\n";
    let files: Arc<dyn Files> = Arc::new([("m.yaml", map)].into_iter().collect::<MemoryFiles>());
    let found = discover(&files, &[".".into()], &Settings::default()).unwrap();
    assert_eq!(found.unread.len(), 1);
}

#[test]
fn a_templated_workload_may_mount_more() {
    let file = "kind: ConfigMap\nmetadata:\n  name: {{ .name }}\ndata:\n  Corefile: |\n    import /more/a\n    . {\n      lgo\n    }\n---\nkind: Pod\nspec:\n  \
        containers:\n  - image: coredns/coredns:{{ .tag }}\n    args:\n      {{- toYaml .args | nindent 6 }}\n    volumeMounts:\n    - {name: v, mountPath: /etc/coredns}\n    \
        {{- toYaml .mounts | nindent 4 }}\n  volumes:\n  - name: v\n    configMap:\n      name: {{ .name }}\n";
    assert_only_the_slip("all.yaml", file);
    let found = one(&[("all.yaml", file)], json!({"var": {"tag": "1.9.3"}}));
    assert_eq!(
        (found.release.release.to_string(), found.reported().count()),
        ("1.9.3".into(), 0)
    );
}

#[test]
fn edits_keep_the_template() {
    let text = "{{- if .on }}\nkind: ConfigMap\ndata:\n  Corefile: |\n    ${ZONE} {\n{{- if .log }}\n      log\n{{- end }}\n      cache 30\n    }\n{{- end }}\n";
    for file in as_saved(text) {
        let found = one(&[("map.yaml", &file)], json!({"var": {"ZONE": "a.test"}}));
        assert_eq!(zones(&found), ["a.test:53"]);
        let at = found.text().content().find("30").unwrap();
        let written = lower(vec![(found.text(), Edit::new(at..at + 2, "5"))]).unwrap();
        assert_eq!(written[0].1, file.replace("30", "5"));
    }
}

#[rustfmt::skip]
const PARTS: &[&str] = &[
    "\n", "\n", "\r\n", "\n  ", "\n    ", "\n    ", " ", "{", "}", ". {", "log", "é", "\"", "#", " #", "- ", "a: ", "b.override: |",
    "{{ if a }}", "{{- if a -}}", "{{ else }}", "{{- end }}", "{% for a %}", "{% endfor %}", "{{ .a | indent 4 }}", "{{ é\n}}",
    "${A}", "${B}", "%{C}%", "WORD", "{{", "}}", "answer \"", "{{ .Name }}", "|",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn findings_in_any_template_lie_in_the_file(parts in prop::collection::vec(prop::sample::select(PARTS), 0..16)) {
        let text = parts.concat();
        let map = format!("kind: ConfigMap\ndata:\n  Corefile: |\n    {text}");
        let files: Arc<dyn Files> = Arc::new([("Corefile", &text), ("m.yaml", &map)].into_iter().collect::<MemoryFiles>());
        let settings: Settings = serde_json::from_value(json!({"var": {"A": "é"}})).unwrap();
        for (name, content) in [("Corefile", &text), ("m.yaml", &map)] {
            for found in discover(&files, &[name.into()], &settings).into_iter().flat_map(|it| it.configurations) {
                for written in [Grade::Fatal, Grade::Unchecked].into_iter().flat_map(|grade| marked(&found, grade)) {
                    prop_assert!(content.replace('\r', "").contains(&written));
                }
            }
        }
    }
}
