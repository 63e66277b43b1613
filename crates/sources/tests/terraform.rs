//! Terraform files and plans.

mod common;

use std::sync::Arc;

use common::{all, as_saved, marked, one, rewritten, searched, zones};
use coreplan_sources::{Files, MemoryFiles, Settings, discover};
use coreplan_syntax::Grade;
use serde_json::json;

fn config_map(corefile: &str) -> String {
    format!(
        "resource \"kubernetes_config_map_v1\" \"a\" {{\n  metadata {{\n    name = \"coredns\"\n  }}\n  data = {{\n    Corefile = {corefile}\n  }}\n}}\n"
    )
}

const HEREDOC: &str =
    "<<-EOT\n      .:53 {\n        cach 5\n        forward . ${var.resolver}\n      }\n    EOT";

#[test]
fn errors_are_marked_in_each_resource() {
    for file in [
        config_map(HEREDOC),
        config_map(r#"".:53 {\n\tlog . \"\u00e9\"\n\tcach 5\n}""#),
        config_map(r#"join("\n", [".:53 {", "cach 5", "}"])"#),
        config_map("<<EOT\n.:53 {\n%{ for ip in var.ips ~}\n  bind ${ip}\n%{ endfor ~}\n  cach 5\n}\nEOT"),
        config_map("<<EOT\n.:53 {\n  log . é %{ if var.more }a%{ endif }\n  cach 5\n}\nEOT"),
        config_map("trimspace(local.all.text)") + &format!("locals {{\n  all = {{ text = {HEREDOC}\n}}\n}}\n"),
        config_map("var.text") + &format!("variable \"text\" {{\n  default = {HEREDOC}\n}}\n"),
        format!("resource \"aws_eks_addon\" \"a\" {{\n addon_name = \"coredns\"\n configuration_values = jsonencode({{\n corefile = {HEREDOC}\n}})\n}}\n"),
        format!("module \"eks\" {{\n addons = {{\n coredns = {{\n configuration_values = jsonencode({{\n corefile = {HEREDOC}\n}})\n}}\n}}\n}}\n"),
        format!("resource \"kubernetes_manifest\" \"coredns\" {{\n manifest = {{\n kind = \"ConfigMap\"\n data = {{\n Corefile = {HEREDOC}\n}}\n}}\n}}\n"),
        "resource \"kubectl_manifest\" \"a\" {\n yaml_body = <<YAML\nkind: ConfigMap\ndata:\n  Corefile: |\n    .:53 {\n%{ if var.log ~}\n      log\n%{ endif ~}\n      cach ${var.ttl}\n    }\nYAML\n}\n".into(),
        "resource \"helm_release\" \"a\" {\n chart = \"coredns\"\n values = [yamlencode({ servers = [{ port = 53, plugins = concat([{ name = \"cach\" }], var.more) }] })]\n}\n".into(),
    ] {
        for file in as_saved(&file) {
            assert_eq!(marked(&one(&[("main.tf", &file)], json!({})), Grade::Fatal), ["cach"], "{file}");
        }
    }
}

#[test]
fn the_module_supplies_locals_and_files() {
    let template = "${zone}:53 {\n  forward . ${to}\n}\n";
    let locals = "locals {\n  zone = \"corp.test\"\n}\nvariable \"to\" {\n  default = \"\"\n}\n";
    let main = config_map(
        r#"templatefile("${path.module}/dns.tftpl", { zone = local.zone, to = var.to })"#,
    );
    let files: Arc<dyn Files> = Arc::new(
        [
            ("m/main.tf", &*main),
            ("m/locals.tf", locals),
            ("m/dns.tftpl", template),
        ]
        .into_iter()
        .collect::<MemoryFiles>(),
    );
    let read = |settings| {
        let settings: Settings = serde_json::from_value(settings).unwrap();
        discover(&files, &["m/main.tf".into()], &settings)
            .unwrap()
            .configurations
            .remove(0)
    };
    assert_eq!(zones(&read(json!({}))), ["corp.test:53"]);
    assert!(marked(&read(json!({})), Grade::Fatal).is_empty());
    assert_eq!(
        read(json!({"var": {"to": "10.0.0.1"}})).text().content(),
        "corp.test:53 {\n  forward . 10.0.0.1\n}\n"
    );
}

#[test]
fn edits_keep_the_spelling() {
    for (before, old, new, after) in [
        (
            HEREDOC,
            "cach 5",
            "cache 5\n  log",
            HEREDOC.replace("cach 5", "cache 5\n        log"),
        ),
        (
            HEREDOC,
            "forward .",
            "forward a.test",
            HEREDOC.replace("forward .", "forward a.test"),
        ),
        (HEREDOC, "}\n", "}\n", HEREDOC.into()),
        (
            HEREDOC,
            "cach 5",
            "log . ${x}",
            HEREDOC.replace("cach 5", "log . $${x}"),
        ),
        (
            r#"". {\n  log\n  bind ${var.ip}\n}""#,
            "log",
            "log . \"a\"",
            r#"". {\n  log . \"a\"\n  bind ${var.ip}\n}""#.into(),
        ),
    ] {
        for (before, after) in as_saved(&config_map(before))
            .iter()
            .zip(as_saved(&config_map(&after)))
        {
            assert_eq!(rewritten("main.tf", before, old, new), after);
        }
    }
}

#[test]
fn a_deployment_gives_the_release() {
    let deployment = "resource \"kubernetes_deployment_v1\" \"a\" {\n spec {\n template {\n spec {\n container {\n image = \"coredns/coredns:1.9.4\"\n args = [\"-conf\", \"/etc/coredns/Corefile\"]\n volume_mount {\n name = \"a\"\n mount_path = \"/etc/coredns\"\n}\n}\n volume {\n name = \"a\"\n config_map {\n name = \"coredns\"\n}\n}\n}\n}\n}\n}\n";
    let found = one(
        &[("main.tf", &(config_map(HEREDOC) + deployment))],
        json!({}),
    );
    assert_eq!(found.release.release.to_string(), "1.9.4");
}

#[test]
fn a_plan_is_read_once() {
    let values =
        json!({"metadata": [{"name": "coredns"}], "data": {"Corefile": ". {\n cach 5\n}"}});
    let resources = json!([{"mode": "managed", "type": "kubernetes_config_map", "values": values}]);
    let module = json!({"root_module": {"child_modules": [{"resources": resources}]}});
    let plan = json!({"terraform_version": "1.9.0", "planned_values": module, "prior_state": {"values": module}});
    assert_eq!(
        marked(&one(&[("-", &plan.to_string())], json!({})), Grade::Fatal),
        ["cach"]
    );
}

#[test]
fn runaway_input_is_refused() {
    let doubling: String = (0..25)
        .map(|n| format!("a{n} = [local.a{0}, local.a{0}]\n", n + 1))
        .collect();
    for (file, why) in [
        (config_map(&"[".repeat(100_000)), "nesting depth"),
        (config_map(&"\"${".repeat(100_000)), "nesting depth"),
        (
            config_map("local.a0") + &format!("locals {{\n{doubling}}}\n"),
            "steps",
        ),
    ] {
        let files: Arc<dyn Files> =
            Arc::new([("main.tf", file)].into_iter().collect::<MemoryFiles>());
        let error = discover(&files, &["main.tf".into()], &Settings::default())
            .err()
            .unwrap();
        assert!(error.message().contains(why), "{error}");
    }
    assert_eq!(
        all(
            &[(
                "main.tf",
                &(config_map("local.a") + "locals {\n a = local.a\n}\n")
            )],
            json!({})
        )
        .len(),
        1
    );
}

#[test]
fn lines_that_follow_unknown_text_are_unknown() {
    let file = config_map(r#""${data.live.text}${local.more}""#)
        + "locals {\n more = \"# note: a\\nb.test {\\n}\"\n}\n";
    assert!(marked(&one(&[("main.tf", &file)], json!({})), Grade::Fatal).is_empty());
}

#[test]
fn a_search_finds_it() {
    let files: Arc<dyn Files> = Arc::new(
        [("dns/main.tf", config_map(HEREDOC))]
            .into_iter()
            .collect::<MemoryFiles>(),
    );
    assert_eq!(
        discover(&files, &[".".into()], &Settings::default())
            .unwrap()
            .configurations
            .len(),
        1
    );
}

#[test]
fn what_a_plan_leaves_out_is_unknown_unless_the_provider_computes_it() {
    let identity = json!({"address": "aws_eks_addon.a", "mode": "managed", "type": "aws_eks_addon", "name": "a"});
    let with = |key: &str, value| {
        let mut resource = identity.clone();
        resource[key] = value;
        resource
    };
    for (argument, is_unknown) in [("configuration_values", true), ("addon_name", false)] {
        let plan = json!({
            "terraform_version": "1.9.0",
            "planned_values": {"root_module": {"resources": [with("values", json!({"addon_name": "coredns"}))]}},
            "resource_changes": [with("change", json!({"after_unknown": {"configuration_values": true}}))],
            "configuration": {"root_module": {"resources": [with("expressions", json!({argument: {}}))]}},
        });
        let text = one(&[("-", &plan.to_string())], json!({})).text();
        assert_eq!(text.is_preset(), !is_unknown);
    }
}

#[test]
fn edits_reach_literal_text_of_a_template_or_are_refused() {
    let template = "<<EOT\n. {\n  forward . ${local.to}\n}\n%{ for zone in local.zones ~}\n${zone} {\n  log\n}\n%{ endfor ~}\nEOT";
    let file = config_map(template)
        + "locals {\n  to = \"10.0.0.1\"\n  zones = [\"a.test\", \"b.test\"]\n}\n";
    for (old, new, after) in [
        (
            "forward .",
            "forward c.test",
            file.replace("forward .", "forward c.test"),
        ),
        (
            "b.test {\n  log\n}\n",
            "b.test {\n  log\n}\nc.test {\n}\n",
            file.replace("~}\nEOT", "~}\nc.test {\n}\nEOT"),
        ),
    ] {
        assert_eq!(rewritten("main.tf", &file, old, new), after);
    }
    let text = one(&[("main.tf", &file)], json!({})).text();
    for (word, why) in [("log", "repeats"), ("0.0", "value of a placeholder")] {
        let at = text.content().find(word).unwrap();
        let edit = coreplan_syntax::Edit::new(at..at + word.len(), "x");
        let error = coreplan_sources::lower(vec![(text.clone(), edit)]).unwrap_err();
        assert!(error.message().contains(why), "{error}");
    }
}

#[test]
fn each_file_of_values_gives_a_configuration_and_equal_ones_give_one() {
    let main = config_map(r#"". {\n forward . ${var.to}\n}""#)
        + "variable \"to\" {}\nvariable \"other\" {\n default = 1\n}\n";
    let files = [
        ("m/main.tf", &*main),
        ("m/backend.tfvars", "bucket = \"state\""),
        ("m/dev.tfvars", "to = \"10.0.0.1\""),
        ("m/env/prod.tfvars", "to = \"10.0.0.2\""),
        ("m/test.tfvars", "to = \"10.0.0.1\"\nother = 2"),
    ];
    let names: Vec<String> = searched(&files)
        .into_iter()
        .map(|found| found.name)
        .collect();
    assert_eq!(
        names,
        [
            "m/main.tf:dev.tfvars+test.tfvars",
            "m/main.tf:env/prod.tfvars"
        ]
    );
}

#[test]
fn a_called_module_is_read_with_its_inputs_and_never_alone() {
    let child = config_map(r#""${var.zone} {\n}""#)
        + "variable \"zone\" {\n default = \"default.test\"\n}\n";
    let root = "module \"dns\" {\n source = \"../child\"\n for_each = toset([\"a\", \"b\"])\n zone = \"${each.key}.test\"\n}\n";
    let found = searched(&[("child/main.tf", &child), ("root/main.tf", root)]);
    let found: Vec<_> = found
        .iter()
        .map(|found| (found.name.as_str(), zones(found).concat()))
        .collect();
    assert_eq!(
        found,
        [
            ("root/module.dns[a]", "a.test:53".into()),
            ("root/module.dns[b]", "b.test:53".into())
        ]
    );
}

#[test]
fn a_dynamic_block_is_repeated() {
    let deployment = "resource \"kubernetes_deployment_v1\" \"a\" {\n spec {\n template {\n spec {\n container {\n image = \"coredns/coredns:1.9.4\"\n args = [\"-conf\", \"/etc/coredns/Corefile\"]\n dynamic \"env\" {\n for_each = { ZONE = \"a.test\" }\n content {\n name = env.key\n value = env.value\n}\n}\n volume_mount {\n name = \"a\"\n mount_path = \"/etc/coredns\"\n}\n}\n volume {\n name = \"a\"\n config_map {\n name = kubernetes_config_map_v1.a.metadata[0].name\n}\n}\n}\n}\n}\n}\n";
    let file = config_map(r#""{$ZONE} {\n}""#) + deployment;
    assert_eq!(zones(&one(&[("main.tf", &file)], json!({}))), ["a.test:53"]);
}
