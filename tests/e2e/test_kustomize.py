"""Kustomize and Flux trees. UPDATE=1 records again what real Kustomize builds of the fixtures."""

import json
import os

import pytest
from conftest import ROOT

TREES = sorted((ROOT / "crates/sources/tests/kustomize").glob("*/"))
ROOT_BLOCK = ". {\n    forward . 10.0.0.1\n    reload\n}\n"
STUB = "corp.internal {\n    forward . 10.0.0.53\n}\n"


def config_map(key, text):
    body = "".join(f"    {line}\n" for line in text.splitlines())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: coredns\ndata:\n  {key}: |\n{body}"


BASE = {"base/kustomization.yaml": "resources: [map.yaml]\n", "base/map.yaml": config_map("Corefile", ROOT_BLOCK)}
ON_BASE = "resources: [../base]\n"


def report(folder, words="", status=0):
    return json.loads(folder.run(f"coreplan check {words} --format json", status=status).stdout)


def rendered(folder, command):
    found = json.loads(folder.run(f"{command} --format json").stdout)["configurations"]
    return {it["name"]: it["corefile"] for it in found}


def found(checked, rule):
    return [it for it in checked["findings"] if it["rule"] == rule]


@pytest.mark.parametrize("tree", TREES, ids=lambda tree: tree.stem)
def test_a_tree_gives_what_kustomize_builds(tree, folder):
    files = {str(path.relative_to(tree)): path.read_text() for path in tree.rglob("*") if path.is_file()}
    built = folder.write(files).run("kustomize build leaf").stdout
    if os.environ.get("UPDATE"):
        tree.with_suffix(".built").write_text(built)
    assert built == tree.with_suffix(".built").read_text()
    piped = rendered(folder, "kustomize build leaf | coreplan render -")
    assert rendered(folder, "coreplan render") == {"leaf": piped["-"]}
    release = json.loads(folder.run("kustomize build leaf | coreplan list - --format json").stdout)
    assert report(folder, status=None)["configurations"][0]["coredns"] == release["configurations"][0]["coredns"]
    folder.write({name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items() if ".y" in name})
    assert rendered(folder, "coreplan render") == {"leaf": piped["-"]}


def test_a_stub_zone_in_the_base_breaks_the_one_cluster_that_has_it(folder):
    folder.write({f"clusters/c{n:02}/kustomization.yaml": "resources: [../../base]\n" for n in range(1, 13)})
    folder.write(BASE | {"base/map.yaml": config_map("Corefile", ROOT_BLOCK + "import *.server\n")})
    folder.write({"clusters/c07/patch.yaml": config_map("corp.server", STUB)})
    folder.run("echo 'patches: [{path: patch.yaml}]' >> clusters/c07/kustomization.yaml")
    assert [it["starts"] for it in report(folder, "--fail-on error")["configurations"]].count("no") == 0
    folder.write({"base/map.yaml": config_map("Corefile", ROOT_BLOCK + STUB + "import *.server\n")})
    checked = report(folder, status=1)
    assert len(checked["configurations"]) == 12
    assert [it["name"] for it in checked["configurations"] if it["starts"] == "no"] == ["clusters/c07"]
    [twice] = found(checked, "duplicate-zone")
    assert (twice["file"], twice["line"], twice["configurations"]) == ("clusters/c07/patch.yaml", 7, ["clusters/c07"])


def test_edits_land_in_the_file_that_holds_the_text(folder):
    patch = "- op: replace\n  path: /data/Corefile\n  value: |\n    . {\n        forwrd . 10.0.0.2\n    }\n"
    inline = "patches:\n- target: {kind: ConfigMap}\n  patch: |\n" + "".join(f"    {it}\n" for it in patch.splitlines())
    generator = "configMapGenerator: [{name: coredns, behavior: merge, files: [Corefile]}]\n"
    files = BASE | {"a/kustomization.yaml": ON_BASE + inline, "b/kustomization.yaml": ON_BASE + generator}
    files["b/Corefile"] = ". {\n    forwrd . 10.0.0.3\n}\n"
    errors = [it for it in report(folder.write(files), status=1)["findings"] if it["severity"] == "error"]
    places = [(it["file"], it["line"], it["column"]) for it in errors]
    assert places == [("a/kustomization.yaml", 9, 13), ("b/Corefile", 2, 5)]
    folder.run("coreplan check --fix --unsafe-fixes --fail-on error")
    assert {name: folder.read(name) for name in files} == {k: v.replace("forwrd", "forward") for k, v in files.items()}


@pytest.mark.parametrize(
    "field",
    [
        "resources: [../base, 'https://example.test/dns.yaml']",
        "resources: [../base, more-dns.yaml]",
        ON_BASE + "transformers: [function.yaml]",
        ON_BASE + "replacements: [{path: values.yaml}]",
        ON_BASE + "patches: [{path: missing.yaml}]",
        ON_BASE + "patches: [{target: {kind: ConfigMap}, patch: '[{op: remove, path: /data/none}]'}]",
        ON_BASE + "configMapGenerator: [{name: coredns, namespace: other, behavior: merge}]",
    ],
)
def test_what_is_not_followed_is_a_note_with_the_command(field, folder):
    checked = report(folder.write(BASE | {"leaf/kustomization.yaml": field}), "--fail-on error")
    [note] = [it for it in found(checked, "unchecked") if it["file"] == "leaf/kustomization.yaml"]
    assert "--via 'kustomize build leaf'" in note["help"]


def test_what_is_not_followed_and_cannot_concern_dns_gets_no_note(folder):
    leaf = "resources: [../base, 'https://example.test/monitoring.yaml']"
    assert found(report(folder.write(BASE | {"leaf/kustomization.yaml": leaf})), "unchecked") == []


def test_a_patch_for_a_remote_base_is_still_checked(folder):
    kustomization = "resources: ['https://example.test/dns']\npatches: [{path: patch.yaml}]\n"
    folder.write({"a/kustomization.yaml": kustomization, "a/patch.yaml": config_map("Corefile", STUB + STUB)})
    assert [it["configurations"] for it in found(report(folder, status=1), "duplicate-zone")] == [["a"]]


def doubling(field, kind):
    level = "kind: {kind}\n{field}: [../l{n}, ../l{n}]\n"
    files = {f"l{n}/kustomization.yaml": level.format(kind=kind, field=field, n=n + 1) for n in range(40)}
    last = "resources: [../base]\n" if field == "resources" else "namespace: dns\n"
    leaf = f"{field}: [../l0]\n" + (ON_BASE if field == "components" else "")
    return files | {"l40/kustomization.yaml": f"kind: {kind}\n{last}", "a/kustomization.yaml": leaf}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a/kustomization.yaml": "resources: [../base, ../b]", "b/kustomization.yaml": "resources: [../a]"}, "cycle"),
        ({"a/kustomization.yaml": "resources: [../base, .]"}, "cycle: a → a"),
        (doubling("resources", "Kustomization"), "more than 50000 objects"),
        (doubling("components", "Component"), "10000 kustomizations"),
    ],
)
def test_cycles_and_blow_ups_end_with_a_message(files, message, folder):
    checked = report(folder.write(BASE | files | {"sound/kustomization.yaml": ON_BASE}), status=1)
    assert [it["name"] for it in checked["configurations"]] == ["sound"]
    assert [message in it["message"] for it in found(checked, "invalid-file")] == [True]
    assert message in folder.run("coreplan check a/kustomization.yaml", status=2).stderr


def flux(spec):
    head = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: dns}\n"
    return f"{head}spec:\n  path: ./base\n  {spec}\n"


@pytest.mark.parametrize("has_kustomization", [True, False])
def test_flux_fills_in_each_clusters_variables(has_kustomization, folder):
    corefile = config_map("Corefile", ". {\n    forward . ${UPSTREAM}\n    cache ${TTL:=30}\n}\n")
    files = {
        "base/map.yaml": corefile,
        "clusters/a/dns.yaml": flux("postBuild: {substitute: {UPSTREAM: 10.0.0.1, TTL: '5'}}"),
        "clusters/b/dns.yaml": flux("postBuild: {substituteFrom: [{kind: ConfigMap, name: site}]}"),
        "clusters/b/site.yaml": "kind: ConfigMap\nmetadata: {name: site}\ndata: {UPSTREAM: 10.0.0.2}\n",
        "clusters/c/dns.yaml": flux("postBuild: {substituteFrom: [{kind: Secret, name: site}]}"),
    }
    folder.write((BASE if has_kustomization else {}) | files).run("git init -q")
    text = ". {{\n    forward . {}\n    cache {}\n}}\n".format
    assert rendered(folder, "coreplan render") == {
        "clusters/a:dns": text("10.0.0.1", 5),
        "clusters/b:dns": text("10.0.0.2", 30),
        "clusters/c:dns": text("${UPSTREAM}", "${TTL:=30}"),
    }
    assert rendered(folder, "cd clusters/a && coreplan render --var UPSTREAM=10.9.9.9") == {
        ".:dns": text("10.9.9.9", 5)
    }
    before = rendered(folder, "coreplan render")
    assert rendered(folder, "coreplan init >&2 && coreplan render") == before
    affected = report(folder, "--affected clusters/b/site.yaml", status=None)["configurations"]
    assert [it["name"] for it in affected] == ["clusters/b:dns"]


APPLICATION = """apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: dns}
spec:
  source:
    path: leaf
    kustomize: {images: ["coredns/coredns:1.10.1"]}
"""
FLUX = """apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: dns}
spec:
  path: ./base
  postBuild: {substitute: {RESOLVER: 10.0.0.1}}
"""


def test_an_application_replaces_the_image_that_its_kustomization_sets(folder):
    [tree] = [it for it in TREES if it.name == "plugins"]
    folder.write({"apps/dns.yaml": APPLICATION}).run(f"git init -q && cp -r {tree}/base .")
    images = "images: [{name: coredns/coredns, newName: registry.k8s.io/coredns/coredns, newTag: v1.12.1}]\n"
    folder.write({"leaf/kustomization.yaml": ON_BASE + images})
    assert [it["coredns"] for it in report(folder, status=None)["configurations"]] == ["1.10.1"]


@pytest.mark.parametrize(("name", "starts"), [("RESOLVER", "yes"), ("RESOLVR", "no")])
def test_flux_leaves_a_variable_that_it_lacks_empty(folder, name, starts):
    corefile = ROOT_BLOCK.replace("10.0.0.1", f"${{{name}}}")
    folder.write(BASE | {"base/map.yaml": config_map("Corefile", corefile), "east/dns.yaml": FLUX}).run("git init -q")
    [found] = report(folder, status=None)["configurations"]
    assert found["starts"] == starts
    assert any("RESOLVR" in it for it in found["assumptions"]) == (starts == "no")
