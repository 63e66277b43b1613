//! Compose files, and Corefiles inside other tools' files.

mod common;

use common::{all, as_saved, marked, one, zones};
use coreplan_syntax::Grade;
use serde_json::json;

#[test]
fn a_compose_service_gives_the_release_the_flags_and_the_variables() {
    let file = "\
services:
  dns:
    image: coredns/coredns:1.11.1
    command: -conf /etc/dns.conf -dns.port=1053
    environment: [ZONE=corp.test]
    configs: [{source: main, target: /etc/dns.conf}]
configs:
  main:
    content: |
      {$$ZONE} {
        forward . ${UPSTREAM}
      }
";
    for file in as_saved(file) {
        let found = one(&[("compose.yaml", &file)], json!({}));
        assert_eq!(
            (zones(&found), found.release.release.to_string()),
            (vec!["corp.test:1053".into()], "1.11.1".into())
        );
        assert!(marked(&found, Grade::Fatal).is_empty());
    }
}

#[test]
fn errors_are_marked_in_other_tools_files() {
    for (name, file) in [
        (
            "defaults.yml",
            "dns_config: |\n  .:53 {\n    log\n    cach 5\n  }\n",
        ),
        (
            "butane.yaml",
            "variant: fcos\nstorage:\n  files:\n  - contents:\n      inline: |\n        . {\n          log\n          cach\n        }\n",
        ),
        (
            "talos.yaml",
            "cluster:\n  inlineManifests:\n  - contents: |\n      kind: ConfigMap\n      data:\n        Corefile: |\n          . {\n            cach\n          }\n",
        ),
        (
            "tasks.yml",
            "- k8s:\n    definition:\n      kind: ConfigMap\n      data:\n        Corefile: \". {\\n log\\n cach\\n}\"\n",
        ),
        (
            "kops.yaml",
            "kind: Cluster\nspec:\n  kubeDNS:\n    externalCoreFile: |\n      . {\n        log\n        cach\n      }\n",
        ),
        (
            "crossplane.yaml",
            "kind: Object\nspec:\n  manifest:\n    kind: ConfigMap\n    data:\n      Corefile: \". {\\n cach\\n}\"\n",
        ),
        (
            "k0s.yaml",
            "kind: ClusterConfig\npatch: |\n  data:\n    Corefile: |\n      . {\n        log\n        cach\n      }\n",
        ),
        (
            "secret.yaml",
            "kind: Secret\nstringData:\n  Corefile: |\n    . {\n      cach\n    }\n",
        ),
        (
            "dns.nix",
            "{\n  services.coredns.config = ''\n    . {\n      log . ''${x}\n      forward . ${lib.head [ \"a\" ]}\n      cach\n    }\n  '';\n}\n",
        ),
        (
            "dns.nomad",
            "job \"coredns\" {\n task \"a\" {\n template {\n data = <<EOH\n. {\n log\n cach\n}\nEOH\n}\n}\n}\n",
        ),
    ] {
        for file in as_saved(file) {
            assert_eq!(
                marked(&one(&[(name, &file)], json!({})), Grade::Fatal),
                ["cach"],
                "{name}"
            );
        }
    }
}

#[test]
fn other_servers_configurations_are_left_alone() {
    for text in [
        "example.test {\n  log\n  reverse_proxy app:80\n}",
        ":80 {\n  root * /srv\n  file_server\n}",
        "server {\n  root /srv;\n}",
    ] {
        assert!(
            all(
                &[("values.yaml", &json!({"config": text}).to_string())],
                json!({})
            )
            .is_empty(),
            "{text}"
        );
    }
}

#[test]
fn the_image_beside_a_corefile_decides_which_plugins_there_are() {
    let values = |repository: &str, tag: &str| {
        format!(
            "image: {{repository: {repository}, tag: {tag}}}\nblocks: |\n  a.test {{\n    log\n    acl\n  }}\n"
        )
    };
    let cases = [
        (
            "registry.k8s.io/dns/k8s-dns-node-cache",
            "1.22.28",
            vec!["acl"],
        ),
        ("coredns/coredns", "1.6.2", vec!["acl"]),
        ("coredns/coredns", "1.12.1", vec![]),
    ];
    for (repository, tag, refused) in cases {
        let found = one(&[("values.yaml", &values(repository, tag))], json!({}));
        assert_eq!(marked(&found, Grade::Fatal), refused, "{repository}:{tag}");
    }
}

#[test]
fn a_mirror_may_have_a_further_plugin_but_not_a_misspelt_or_a_removed_one() {
    let cases = [
        ("1.12.1", "cahce", true),
        ("1.12.1", "proxy", true),
        ("1.12.1", "sitefilter", false),
        ("1.12.1-site", "proxy", false),
    ];
    for (tag, plugin, is_refused) in cases {
        let file = format!(
            "services:\n  dns:\n    image: registry.example.test/mirror/coredns:{tag}\n    configs: [Corefile]\n\
             configs:\n  Corefile:\n    content: \". {{\\n {plugin}\\n}}\"\n"
        );
        let found = one(&[("compose.yaml", &file)], json!({}));
        assert_eq!(
            !marked(&found, Grade::Fatal).is_empty(),
            is_refused,
            "{tag} {plugin}"
        );
    }
}
