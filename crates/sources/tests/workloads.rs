//! What a workload gives its CoreDNS, and the shapes that ConfigMaps come in.

mod common;

use common::{all, as_saved, marked, one, zones};
use coreplan_coredns::server::Starts::{self, No, Unknown, Yes};
use coreplan_sources::{Carrier, Configuration};
use coreplan_syntax::{Grade, Host, Lookup};
use serde_json::json;

const IMAGE: &str = "image: coredns/coredns:1.12.1";
const CONF: &str = "args: [-conf, /etc/coredns/Corefile]";
const MOUNT: &str = "volumeMounts: [{name: v, mountPath: /etc/coredns}]";
const VOLUME: &str = "{name: v, configMap: {name: dns}}";

fn map(name: &str, data: serde_json::Value) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {data}\n---\n")
}

fn deployment(container: &[&str], volumes: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: coredns, namespace: kube-system}}\nspec:\n  template:\n    \
         metadata: {{labels: {{app: dns}}}}\n    spec:\n      volumes: [{volumes}]\n      containers:\n      - name: coredns\n        {}\n---\n",
        container.join("\n        ")
    )
}

fn run(corefile: &str, container: &[&str], volumes: &str, others: &str) -> Configuration {
    let data = json!({"Corefile": corefile, "extra": "extra.test {\n}\n"});
    let [plain, windows] = as_saved(&(map("dns", data) + &deployment(container, volumes) + others));
    let [plain, windows] = [plain, windows].map(|file| one(&[("m.yaml", &file)], json!({})));
    assert_eq!(
        (zones(&plain), remarks(&plain)),
        (zones(&windows), remarks(&windows))
    );
    plain
}

fn remarks(configuration: &Configuration) -> Vec<String> {
    let each = configuration.reported();
    each.map(|it| {
        format!(
            "{:?} {}",
            it.code,
            &it.span.content()[it.span.range.clone()]
        )
    })
    .collect()
}

#[test]
fn mounts_decide_what_can_be_imported() {
    let items = |more: &str| {
        format!(
            "{{name: v, configMap: {{name: dns, items: [{{key: Corefile, path: Corefile}}{more}]}}}}"
        )
    };
    let second = |mount: &str| {
        format!("volumeMounts: [{{name: v, mountPath: /etc/coredns}}, {{name: w, {mount}}}]")
    };
    let with = |volume: &str| format!("{VOLUME}, {{name: w, {volume}}}");
    let projected = |more: &str| {
        format!("{{name: v, projected: {{sources: [{{configMap: {{name: dns}}}}, {more}]}}}}")
    };
    let cases: &[(&str, &str, &str, Starts, usize)] = &[
        ("extra", MOUNT, VOLUME, Yes, 1),
        ("other", MOUNT, VOLUME, No, 0),
        ("/srv/other", MOUNT, VOLUME, No, 0),
        ("extra", MOUNT, &items(""), No, 0),
        (
            "d/*.conf",
            MOUNT,
            &items(", {key: extra, path: d/a.conf}"),
            Yes,
            1,
        ),
        (
            "/x/a",
            &second("mountPath: /x/a, subPath: extra"),
            &with("configMap: {name: dns}"),
            Yes,
            1,
        ),
        (
            "/x/a",
            &second("mountPath: /x"),
            &with("hostPath: {path: /x}"),
            Unknown,
            0,
        ),
        (
            "/x/a",
            &second("mountPath: /x"),
            &with("secret: {secretName: s, items: [{key: b, path: b}]}"),
            No,
            0,
        ),
        (
            "/x/*.server",
            &second("mountPath: /x"),
            &with("configMap: {name: gone, optional: true}"),
            Yes,
            0,
        ),
        (
            "/x/*",
            &second("mountPath: /x"),
            &with("configMap: {name: more}"),
            No,
            1,
        ),
        (
            "more",
            MOUNT,
            &projected("{configMap: {name: more}}"),
            Yes,
            1,
        ),
        (
            "other",
            MOUNT,
            &projected("{configMap: {name: more}}"),
            No,
            0,
        ),
        (
            "other",
            MOUNT,
            &projected("{secret: {name: s}}"),
            Unknown,
            0,
        ),
    ];
    for (target, mounts, volumes, starts, blocks) in cases {
        let more = map("more", json!({"more": "more.test {\n}\n"}));
        let servers = run(
            &format!("import {target}\n"),
            &[IMAGE, CONF, mounts],
            volumes,
            &more,
        )
        .load();
        assert_eq!(
            (servers.starts(), servers.blocks.len()),
            (*starts, *blocks),
            "{target} in {volumes}"
        );
    }
}

#[test]
fn an_item_needs_its_key() {
    for (corefile, optional, key, expected) in [
        (". {\n}", false, "zone", vec!["FileNotMounted zone"]),
        (". {\n}", true, "zone", vec![]),
        (". {\n}", false, "extra", vec![]),
    ] {
        let items = format!("[{{key: Corefile, path: Corefile}}, {{key: {key}, path: p}}]");
        let volume =
            format!("{{name: v, configMap: {{name: dns, optional: {optional}, items: {items}}}}}");
        assert_eq!(
            remarks(&run(corefile, &[IMAGE, CONF, MOUNT], &volume, "")),
            expected
        );
    }
}

#[test]
fn a_workload_that_mounts_another_map_is_noted() {
    let found = run(
        ". {\n}",
        &[IMAGE, CONF, MOUNT],
        "{name: v, configMap: {name: other}}",
        "",
    );
    assert_eq!(remarks(&found), ["Unchecked coredns/coredns:1.12.1"]);
}

#[test]
fn k3s_fills_its_own_manifest() {
    let corefile = ".:53 {\n kubernetes %{CLUSTER_DOMAIN}%\n hosts /etc/coredns/NodeHosts\n forward . /etc/resolv.conf\n}\n";
    let image = "image: \"%{SYSTEM_DEFAULT_REGISTRY}%rancher/mirrored-coredns-coredns:1.12.3\"";
    let volume = "{name: v, configMap: {name: coredns, items: [{key: Corefile, path: Corefile}, {key: NodeHosts, path: NodeHosts}]}}";
    let service = "kind: Service\nmetadata: {name: kube-dns}\nspec:\n  selector: {app: dns}\n  clusterIP: %{CLUSTER_DNS}%\n  clusterIPs: %{CLUSTER_DNS_LIST}%\n";
    for file in as_saved(
        &(map("coredns", json!({"Corefile": corefile}))
            + &deployment(&[image, CONF, MOUNT], volume)
            + service),
    ) {
        let found = one(&[("m.yaml", &file)], json!({}));
        assert_eq!((found.load().starts(), remarks(&found)), (Yes, vec![]));
        assert_eq!(
            (
                found.platform.unwrap().spec.name,
                &*found.release.release.to_string()
            ),
            ("k3s", "1.12.3")
        );
        assert_eq!(
            found.world.service_addresses,
            ["10.43.0.10".parse::<std::net::IpAddr>().unwrap()]
        );
        assert_eq!(
            found.assumptions,
            ["`%{CLUSTER_DOMAIN}%` is cluster.local (--var CLUSTER_DOMAIN=VALUE)"]
        );
    }
}

#[test]
fn the_command_line_names_the_corefile_and_the_port() {
    let at_root = "volumeMounts: [{name: v, mountPath: /Corefile, subPath: Corefile}]";
    let cases: &[(&[&str], &[&str], &[&str])] = &[
        (
            &[IMAGE, MOUNT, "args: [--conf=/etc/coredns/extra]"],
            &["extra.test:53"],
            &[],
        ),
        (
            &[
                IMAGE,
                MOUNT,
                "workingDir: /etc/coredns",
                "args: [-dns.port, '1053']",
            ],
            &["a.test:1053"],
            &[],
        ),
        (
            &[
                IMAGE,
                MOUNT,
                "command: [/coredns, -conf, $(D)/Corefile, -p=54]",
                "env: [{name: D, value: /etc/coredns}]",
            ],
            &["a.test:54"],
            &[],
        ),
        (
            &[
                IMAGE,
                MOUNT,
                "command: [sh, -c, 'exec /coredns -conf /etc/coredns/extra']",
            ],
            &["extra.test:53"],
            &[],
        ),
        (
            &[
                IMAGE,
                MOUNT,
                "args: [-conf, /etc/coredns/Corefile, '-dns.port=${P}']",
            ],
            &["a.test:53"],
            &["Unchecked '-dns.port=${P}'"],
        ),
        (
            &[IMAGE, MOUNT, "args: [-conf, /etc/Corefile]"],
            &[],
            &["FileNotMounted /etc/Corefile"],
        ),
        (&[IMAGE, at_root], &["a.test:53"], &[]),
        (
            &["image: coredns/coredns:1.11.3", at_root],
            &[".:53"],
            &["FileNotMounted /Corefile"],
        ),
        (
            &["image: example.test/own/coredns:1.11.3", MOUNT],
            &["a.test:53"],
            &[],
        ),
    ];
    for (container, expected, remarked) in cases {
        let found = run("a.test {\n}\n", container, VOLUME, "");
        assert_eq!(zones(&found), *expected, "{container:?}");
        assert_eq!(remarks(&found), *remarked, "{container:?}");
        assert_eq!(found.load().starts() == No, expected.is_empty());
    }
}

#[test]
fn variables_come_from_every_source() {
    let env = "env: [{name: A, value: a}, {name: B, value: $(A)-$$(A)}, {name: C, valueFrom: {configMapKeyRef: {name: vars, key: K}}}, \
        {name: D, valueFrom: {secretKeyRef: {name: s, key: K}}}, {name: E, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]";
    let found = |from: &str| {
        run(
            ". {\n}",
            &[IMAGE, CONF, MOUNT, env, from],
            VOLUME,
            &map("vars", json!({"K": "k"})),
        )
    };
    let shown = |found: &Configuration, name: &str| match found.container.env(name) {
        Lookup::Known(value) => value,
        Lookup::Absent => "unset".into(),
        Lookup::Unknown(_) => "?".into(),
    };
    let whole = found("envFrom: [{prefix: P_, configMapRef: {name: vars}}]");
    let values = [
        "A",
        "B",
        "C",
        "D",
        "E",
        "P_K",
        "Z",
        "KUBERNETES_SERVICE_HOST",
    ]
    .map(|name| shown(&whole, name));
    assert_eq!(
        values,
        ["a", "a-$(A)", "k", "?", "kube-system", "k", "unset", "?"]
    );
    assert_eq!(shown(&found("envFrom: [{secretRef: {name: s}}]"), "Z"), "?");
}

#[test]
fn the_image_tells_the_release_and_the_plugins() {
    for (image, release, starts) in [
        (
            "registry.k8s.io/coredns/coredns:v1.11.1@sha256:00",
            Some("1.11.1"),
            No,
        ),
        (
            "mirror.example.test:5000/coredns/coredns:1.9.4",
            Some("1.9.4"),
            No,
        ),
        (
            "1.dkr.ecr.example.test/eks/coredns:v1.11.4-eksbuild.2",
            Some("1.11.4"),
            No,
        ),
        (
            "rancher/hardened-coredns:v1.12.0-build20241126",
            Some("1.12.0"),
            No,
        ),
        (
            "example.test/own/coredns:1.10.1-fanout",
            Some("1.10.1"),
            Unknown,
        ),
        ("example.test/own/coredns:1.0.0", None, Unknown),
        ("example.test/gateway:1.8.0", None, Unknown),
        ("${IMAGE}", None, Unknown),
    ] {
        let found = run(
            ". {\n office_names . 192.0.2.1\n}",
            &[&format!("image: {image}"), CONF, MOUNT],
            VOLUME,
            "",
        );
        let stated = found
            .release
            .stated
            .as_ref()
            .map(|_| found.release.release.to_string());
        assert_eq!(
            (stated.as_deref(), found.load().starts()),
            (release, starts),
            "{image}"
        );
    }
}

#[test]
fn its_service_gives_the_address_and_the_port() {
    let service = |app: &str, ip: &str| {
        format!(
            "kind: Service\nmetadata: {{name: kube-dns}}\nspec: {{selector: {{app: {app}}}, clusterIP: {ip}, ports: [{{port: 53, protocol: UDP, targetPort: dns}}]}}\n---\n"
        )
    };
    let ports = "ports: [{name: dns, containerPort: 5353, protocol: UDP}]";
    let found = run(
        ". {\n}",
        &[IMAGE, CONF, MOUNT, ports],
        VOLUME,
        &(service("web", "10.0.0.1") + &service("dns", "10.0.0.2")),
    );
    assert_eq!(
        (
            format!("{:?}", found.world.service_addresses),
            found.pod_port
        ),
        ("[10.0.0.2]".into(), Some(5353))
    );
}

#[test]
fn each_workload_is_a_configuration() {
    let other = deployment(&["image: coredns/coredns:1.9.3", CONF, MOUNT], VOLUME);
    let scaler = deployment(
        &["image: example.test/coredns-autoscaler:1.8.0", MOUNT],
        VOLUME,
    )
    .replace("- name: coredns", "- name: scaler");
    let file = map("dns", json!({"Corefile": ". {\n}"}))
        + &deployment(&[IMAGE, CONF, MOUNT], VOLUME)
        + &other
        + &scaler;
    let found = all(&[("m.yaml", &file)], json!({}));
    assert_eq!(
        found
            .iter()
            .map(|it| it.release.release.to_string())
            .collect::<Vec<_>>(),
        ["1.12.1", "1.9.3"]
    );
    assert_ne!(found[0].name, found[1].name);
}

#[test]
fn the_node_cache_has_its_own_release_and_plugins() {
    let corefile = "__PILLAR__DNS__DOMAIN__:53 {\n bind __PILLAR__LOCAL__DNS__ __PILLAR__DNS__SERVER__\n forward . __PILLAR__CLUSTER__DNS__\n hosts\n ready\n}\n";
    let volume = "{name: v, configMap: {name: dns, items: [{key: Corefile, path: Corefile.base}]}}";
    for (tag, release, refused) in [
        ("1.15.13", "1.6.7", vec!["hosts", "ready"]),
        ("1.26.4", "1.11.3", vec!["ready"]),
    ] {
        let image = format!("image: registry.k8s.io/dns/k8s-dns-node-cache:{tag}");
        let found = run(
            corefile,
            &[
                &image,
                "args: [-localip, '169.254.0.1,10.0.0.10', -conf, /etc/Corefile]",
                MOUNT,
            ],
            volume,
            "",
        );
        assert_eq!(
            (found.carrier, &*found.release.release.to_string()),
            (Carrier::NodeCache, release)
        );
        assert_eq!(marked(&found, Grade::Fatal), refused);
        assert_eq!(
            marked(&found, Grade::Unchecked),
            ["__PILLAR__CLUSTER__DNS__"]
        );
        assert!(
            found
                .text()
                .content()
                .starts_with("cluster.local:53 {\n bind 169.254.0.1 10.0.0.10 \n")
        );
    }
    let deployed = map(
        "node-local-dns",
        json!({"Corefile": ". {\n forward . __PILLAR__CLUSTER__DNS__\n}\n"}),
    );
    assert_eq!(
        one(
            &[("m.yaml", &deployed)],
            json!({"rendered": true, "coredns": "1.11.3"})
        )
        .load()
        .starts(),
        Unknown
    );
}

#[test]
fn a_name_alone_does_not_make_a_node_cache() {
    for (line, carrier) in [
        ("ready", Carrier::ConfigMap),
        ("bind 169.254.20.10", Carrier::NodeCache),
    ] {
        let file = map(
            "node-local-dns",
            json!({"Corefile": format!(". {{\n {line}\n}}\n")}),
        );
        assert_eq!(one(&[("m.yaml", &file)], json!({})).carrier, carrier);
    }
}

#[test]
fn the_platform_supplies_a_corefile_that_the_input_lacks() {
    let mounts = "volumeMounts: [{name: v, mountPath: /etc/coredns}, {name: w, mountPath: /etc/coredns/custom}]";
    let volumes =
        "{name: v, configMap: {name: coredns}}, {name: w, configMap: {name: coredns-custom}}";
    let file = deployment(&[IMAGE, CONF, mounts], volumes)
        + &map("coredns-custom", json!({"a.server": "a.test {\n}"}));
    let found = one(&[("m.yaml", &file)], json!({"platform": "k3s"}));
    assert_eq!(
        (zones(&found).join(" "), found.release.release.to_string()),
        (".:53 a.test:53".into(), "1.12.1".into())
    );
    assert_eq!(found.load().starts(), Yes);
}

#[test]
fn a_key_that_the_platform_does_not_mount_is_noted() {
    let file = map(
        "coredns",
        json!({"Corefile": ". {\n hosts /etc/coredns/more\n}", "more": "", "unused": ""}),
    );
    assert_eq!(
        remarks(&one(&[("m.yaml", &file)], json!({"platform": "kubeadm"}))),
        ["Unchecked \"more\""]
    );
}

#[test]
fn the_operator_states_its_release() {
    let file = "apiVersion: addons.x-k8s.io/v1alpha1\nkind: CoreDNS\nspec:\n  version: 1.8.0\n  dnsDomain: k.test\n  corefile: |\n    {{ .DNSDomain }} {\n    }\n";
    for file in as_saved(file) {
        let found = one(&[("m.yaml", &file)], json!({}));
        assert_eq!(
            (zones(&found), found.release.stated.unwrap().content()),
            (vec!["k.test:53".into()], "1.8.0")
        );
    }
}

#[test]
fn config_maps_come_in_many_shapes() {
    let block = "a.test {\n log\n}\n";
    let old = "old.test {\n log\n}\n";
    let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"Corefile": block, "Corefile-backup": old},
        "metadata": {"name": "coredns", "annotations": {"kubectl.kubernetes.io/last-applied-configuration": json!({"data": {"Corefile": old}}).to_string()}}});
    let cases: &[(String, &[&str])] = &[
        (format!("{object:#}"), &["a.test:53"]),
        (
            json!({"apiVersion": "v1", "kind": "List", "items": [object]}).to_string(),
            &["a.test:53"],
        ),
        (
            format!("data: {}\n", json!({"Corefile": block})),
            &["a.test:53"],
        ),
        (
            map("any", json!({"Corefile.prod": block, "Corefile.bak": old})),
            &["a.test:53"],
        ),
        (map("edge-dns", json!({"main.conf": block})), &["a.test:53"]),
        (
            map("stubs", json!({"a.server": block})),
            &[".:53", "a.test:53"],
        ),
        (
            map("coredns", json!({"Corefile": "import /custom/*.server"}))
                + &map("coredns-custom", json!({"a.server": block})),
            &["a.test:53"],
        ),
        (
            map(
                "web",
                json!({"a.server": "server {\n root /srv;\n}", "b.override": "log = 1", "site": block}),
            ),
            &[],
        ),
    ];
    for (file, expected) in cases {
        for file in as_saved(file) {
            let found = all(&[("m.yaml", &file)], json!({}));
            assert_eq!(
                found.iter().flat_map(zones).collect::<Vec<_>>(),
                *expected,
                "{file}"
            );
        }
    }
}
