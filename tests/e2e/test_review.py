"""The changes that a reviewer of a repository meets, through `diff`, `list`, `test` and `query`."""

import json

import pytest

COREFILE = ".:53 {\n    ready\n    kubernetes cluster.local in-addr.arpa {\n        ttl 30\n    }\n}\n"
STUB = "corp.test {\n    forward . 10.0.0.53\n}\n"
DEPLOYMENT = """apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: kube-dns}}
  template:
    metadata: {labels: {k8s-app: kube-dns}}
    spec:
      containers:
      - name: coredns
        image: coredns/coredns:1.11.3
        args: [-conf, /etc/coredns/Corefile]
        readinessProbe: {httpGet: {path: /ready, port: 8181}}
        volumeMounts: [{name: config, mountPath: /etc/coredns}]
      volumes: [{name: config, configMap: {name: coredns}}]
"""
VALUES = """image:
  tag: 1.11.1
extraConfig: {import: {parameters: /opt/*.server}}
extraVolumes: [{name: custom, configMap: {name: coredns-custom}}]
extraVolumeMounts: [{name: custom, mountPath: /opt}]
servers:
- {zones: [{zone: .}], port: 53, plugins: [{name: health}, {name: ready}, {name: whoami}]}
"""
ADD_ON = """variable "zone" { default = "corp.test" }
resource "aws_eks_addon" "dns" {
  addon_name           = "coredns"
  configuration_values = jsonencode({ corefile = templatefile("Corefile.tftpl", { stub = var.zone }) })
}
"""
COMPOSE = """services:
  dns:
    image: coredns/coredns:1.10.1
    command: -conf /conf/Corefile
    environment: {UP: 192.0.2.9}
    volumes: ["./conf:/conf:ro"]
"""


def config_map(name, key, text, namespace="kube-system"):
    metadata = {"name": name, "namespace": namespace}
    return json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {key: text}}) + "\n"


TREE = {
    "base/Corefile": COREFILE,
    "base/deploy.yaml": DEPLOYMENT,
    "base/kustomization.yaml": "namespace: kube-system\nresources: [deploy.yaml]\n"
    "configMapGenerator: [{name: coredns, files: [Corefile]}]\n",
    "clusters/dev/kustomization.yaml": "resources: [../../base]\n",
    "clusters/prod-a/kustomization.yaml": "resources: [../../base]\n",
    "clusters/prod-b/kustomization.yaml": "resources: [../../base, 'https://example.test/dns?ref=v1']\n",
    "chart/values.yaml": VALUES,
    "chart/custom.yaml": config_map("coredns-custom", "corp.server", STUB),
    "eks/main.tf": ADD_ON,
    "eks/Corefile.tftpl": COREFILE + STUB.replace("corp.test", "${stub}"),
    "lab/compose.yaml": COMPOSE,
    "lab/conf/Corefile": ". {\n    forward . {$UP}\n}\n",
    "misc/edge.conf": STUB,
    "misc/nginx.conf": "server {\n    root /srv;\n}\n",
    "misc/logstash.conf": 'input {\n  file {\n    path => "/a"\n  }\n}\n',
}


@pytest.fixture
def tree(folder):
    folder.write(TREE).run("git init -qb main && git add -A && git commit -qm first")
    return folder


def printed(folder, command, status=0, stdin=""):
    return json.loads(folder.run(f"coreplan {command} --format json", stdin, status).stdout)


def test_each_server_is_found_once(tree):
    found = {it["name"]: it["coredns"] for it in printed(tree, "list")["configurations"]}
    clusters = [f"clusters/{name}" for name in ("dev", "prod-a", "prod-b")]
    assert sorted(found) == ["chart/values.yaml", *clusters, "eks/main.tf", "lab/conf/Corefile", "misc/edge.conf"]
    assert found["lab/conf/Corefile"] == "1.10.1"
    assert "corp.test {" in tree.run("coreplan render eks").stdout


@pytest.mark.parametrize("file", ["base/deploy.yaml", "base/kustomization.yaml", "chart/values.yaml", "eks/main.tf"])
def test_a_file_that_can_no_longer_be_read_is_broken(tree, file):
    tree.write({file: TREE[file] + " x: [\n"})
    found = printed(tree, "diff --base main --fail-on broken", status=1)
    assert [(it["class"], it["cause"]["file"]) for it in found["changes"]] == [("broken", file)]
    assert found["removed"] == []
    assert "base/Corefile" not in found["added"]
    tree.run("git commit -qam broken && git checkout -q HEAD~ -- .")
    mended = printed(tree, "diff --base main", status=None)
    assert (mended["added"], mended["changes"], mended["complete"]) == ([], [], False)


@pytest.mark.parametrize(
    ("edit", "classes"),
    [
        ("sed -i /ready/d base/Corefile", ["broken"]),
        ("sed -i 's/ttl 30/ttl 9/' base/Corefile", ["ttl"]),
        ("sed -i s/192.0.2.9/192.0.2.7/ lab/compose.yaml", ["rerouted"]),
        ("mkdir new && echo 'data: {Corefile: [' > new/dns.yaml", ["broken"]),
        ("sed -i s/10.0.0.53/10.0.0.54/ eks/Corefile.tftpl", ["rerouted"]),
        ("sed -i s/corp.test/lab.test/ eks/main.tf", ["lost", "gained"]),
        ("sed -i s/v1/v2/ clusters/prod-b/kustomization.yaml", ["unverified"]),
        ("git mv misc/edge.conf misc/dns.conf", []),
        (r"sed -i 's/$/\r/' $(git ls-files)", []),
    ],
)
def test_what_an_edit_comes_to(tree, edit, classes):
    tree.run(edit)
    found = printed(tree, "diff --base main", status=int(bool(classes)))
    assert [change["class"] for change in found["changes"]] == classes
    assert found["complete"] == ("unverified" not in classes)


def test_reverse_lookups_of_unknown_services_are_a_gap(tree):
    tree.run("sed -i 's/ in-addr.arpa//' base/Corefile")
    assert "--cluster" in printed(tree, "diff --base main", status=1)["gaps"][0]["text"]


@pytest.mark.parametrize("line", ["  tag:\xa01.11.1", "  tag\xa0: 1.11.1", "\xa0\xa0tag: 1.11.1"])
def test_a_no_break_space_beside_a_key_is_named(folder, line):
    folder.write({"values.yaml": VALUES.replace("  tag: 1.11.1", line)})
    assert "values.yaml:2:" in (error := folder.run("coreplan list values.yaml", status=2).stderr)
    assert "U+00A0" in error
    folder.write({"values.yaml": VALUES + "note: Attention\xa0:\xa0prose\n"}).run("coreplan list values.yaml")


def test_clusters_are_selected_by_folder_or_pattern_and_fail_together(tree):
    assert len(printed(tree, "list --select clusters")["configurations"]) == 3
    assert len(printed(tree, "diff --base main --select '*/prod-*'")["configurations"]) == 2
    tree.write({"clusters/coreplan-test.yaml": "select: prod-*\ntests: [{name: a.test, rcode: NXDOMAIN}]\n"})
    out = tree.run("coreplan test", status=1).stdout
    assert out.count("FAIL clusters") == 1
    assert "on clusters/prod-a, clusters/prod-b\n" in out


def test_tests_do_not_pass_over_a_cluster_that_cannot_be_read(tree):
    tree.write({"clusters/coreplan-test.yaml": "tests: [{name: cluster.local, rcode: NOERROR}]\n"}).run("coreplan test")
    tree.write({"clusters/dev/kustomization.yaml": "resources: [../../base, dns.yaml]\n"})
    tree.write({"clusters/dev/dns.yaml": "data: {Corefile: [\n"})
    assert "clusters/dev/dns.yaml:" in tree.run("coreplan test", status=2).stderr


def test_a_dump_with_several_corefiles_is_asked_at_the_clusters_dns(folder):
    service = "{kind: Service, metadata: {name: db, namespace: shop, uid: a}, spec: {clusterIP: None}}\n"
    endpoints = (
        "{kind: EndpointSlice, addressType: IPv4, endpoints: [{addresses: [10.1.0.5], conditions: {ready: false}}],\n"
        " metadata: {name: db-a, namespace: shop, labels: {kubernetes.io/service-name: db}}}\n"
    )
    maps = [config_map("coredns", "Corefile", STUB, "tenant"), config_map("coredns", "Corefile", COREFILE)]
    dump = "---\n".join([*maps, DEPLOYMENT, service, endpoints])
    done = folder.run("coreplan query db -n shop -f -", dump)
    assert "NXDOMAIN, authoritative: Service shop/db has no ready" in done.stdout
    assert "-:kube-system/coredns" in done.stderr
    assert printed(folder, "query a.corp.test -f - --select -:tenant/coredns", stdin=dump)["outcome"] == "forwarded"


@pytest.mark.parametrize("words", ["10.0.0.1", "api:8080", "http://api/x", "api @10.0.0.1"])
def test_what_is_no_name_is_refused(folder, words):
    assert "help: " in folder.run(f"coreplan query {words} --platform k3s", status=2).stderr


def test_a_misspelt_kind_is_named(folder):
    folder.write({"dns.yaml": config_map("coredns", "Corefile", STUB).replace("ConfigMap", "configmap")})
    assert "`configmap`, not `ConfigMap`" in folder.run("coreplan check dns.yaml", status=2).stderr


def test_what_init_writes_finds_the_same_servers(tree):
    names = sorted(it["name"] for it in printed(tree, "list")["configurations"])
    tree.run("coreplan init")
    assert sorted(it["name"] for it in printed(tree, "list")["configurations"]) == names
