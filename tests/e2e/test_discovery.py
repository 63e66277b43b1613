"""How files are found, coreplan.toml, `list`, `init` and `check --affected`."""

import json
import tomllib

import jsonschema
import pytest
from conftest import ROOT

GOOD = ". {\n    forward . 10.0.0.1\n}\n"
ZONE = "$ORIGIN lan.\n@ 60 IN SOA ns admin 1 60 60 60 60\nlog 60 IN A 10.0.0.9\n"
MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: coredns}\ndata:\n  Corefile: |\n    . {\n      whoami\n    }\n"


def workload(release):
    container = f"{{name: coredns, image: 'coredns/coredns:{release}', args: [-conf, /etc/coredns/Corefile], "
    container += "volumeMounts: [{name: c, mountPath: /etc/coredns}]}"
    pod = f"{{containers: [{container}], volumes: [{{name: c, configMap: {{name: coredns}}}}]}}"
    return f"apiVersion: v1\nkind: Pod\nmetadata: {{name: coredns}}\nspec: {pod}\n"


def listed(folder, words="", where=".", field="coredns"):
    listing = json.loads(folder.run(f"cd {where} && coreplan list {words} --format json").stdout)
    return {it["name"]: it[field] for it in listing["configurations"]}


def test_a_search_finds_configurations_and_says_why_it_skips(folder):
    files = {
        ".gitignore": "build/\n",
        "build/Corefile": GOOD,
        "edge/Corefile": GOOD + "import Corefile.lan\n",
        "edge/Corefile.lan": "lan {\n    whoami\n}\n",
        "edge/Corefile.bak": GOOD,
        "lab/Corefile-dev": GOOD,
        "lab/corefile.go": "package corefile\n",
        "k8s/map.yaml": MAP,
        "other/app.yaml": "a: b\n",
        "other/broken.yaml": "coredns: [\n",
        "other/image.json": b"\x89\x00\xff",
    }
    listing = json.loads(folder.write(files).run("coreplan list --format json").stdout)
    assert [it["name"] for it in listing["configurations"]] == ["edge/Corefile", "lab/Corefile-dev", "k8s/map.yaml"]
    skipped = {it["file"]: it["why"] for it in listing["skipped"]}
    assert list(skipped) == ["edge/Corefile.lan", "other/app.yaml", "other/broken.yaml", "other/image.json"]
    assert skipped["edge/Corefile.lan"] == "edge/Corefile reads it"
    assert "invalid YAML" in skipped["other/broken.yaml"]
    assert "broken" not in folder.run("coreplan check --fail-on error").stdout


def test_a_gitignore_above_the_repository_does_not_count(folder):
    folder.write({".gitignore": "*\n", "repo/dns/Corefile": GOOD}).run("git init -q repo")
    assert list(listed(folder, where="repo")) == ["dns/Corefile"]


@pytest.mark.parametrize(("tail", "rule", "status"), [("", "invalid-file", 1), ("{{ end }}\n", "unchecked", 0)])
def test_a_broken_carrier_is_reported_and_the_rest_is_checked(tail, rule, status, folder):
    folder.write({"a/Corefile": GOOD, "b/map.yaml": MAP + " stray: [\n" + tail})
    report = json.loads(folder.run("coreplan check --fail-on error --format json", status=status).stdout)
    assert [it["name"] for it in report["configurations"]] == ["a/Corefile"]
    assert [(it["rule"], it["line"]) for it in report["findings"] if it["file"] == "b/map.yaml"] == [(rule, 9)]
    assert "b/map.yaml:9" in folder.run("coreplan check b", status=2).stderr
    assert (
        "b/map.yaml"
        not in folder.write({"coreplan.toml": f'ignore = ["{rule}"]'}).run("coreplan check", status=None).stdout
    )


@pytest.mark.parametrize(
    "paths",
    [
        ["a/map.yaml", "a/pod.yaml", "b/map.yaml", "b/pod.yaml"],
        ["dev-map.yaml", "dev-pod.yaml", "prod-map.yaml", "prod-pod.yaml"],
    ],
)
@pytest.mark.parametrize("are_named", [False, True])
def test_sibling_clusters_are_not_pooled(paths, are_named, folder):
    folder.write(dict(zip(paths, [MAP, workload("1.9.4"), MAP, workload("1.11.3")], strict=True)))
    assert listed(folder, " ".join(paths) if are_named else "") == {paths[0]: "1.9.4", paths[2]: "1.11.3"}


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("Corefile", "\ufeff \r\n", "empty"),
        ("app.yaml", "a: b\n", "holds no Corefile"),
        ("db.lan", ZONE, "zone file"),
        ("notes.txt", "Remember the milk.\n", "no server block"),
        ("tool", b"\x7fELF\x00\xff{", "not text"),
        ("Corefile", GOOD.encode("utf-16"), "UTF-16"),
    ],
)
def test_a_named_file_that_is_no_configuration_is_an_error(name, content, why, folder):
    folder.write({name: content, "k8s/map.yaml": MAP})
    assert why in folder.run(f"coreplan check {name}", status=2).stderr
    assert why in folder.run(f"coreplan check {name} k8s/map.yaml", status=2).stderr


def test_a_blank_corefile_counts_in_a_closed_world(folder):
    assert list(listed(folder.write({"Corefile": "\n"}), "Corefile --closed-world")) == ["Corefile"]


@pytest.mark.parametrize(
    "path", ["./a", "a/", "a//.", "b/../a", "$PWD/a", "../top/a", "./a/Corefile", "a ./a/Corefile"]
)
def test_a_path_can_be_spelt_in_any_way(path, folder):
    folder.write({"top/a/Corefile": "import  part\n", "top/a/part": GOOD.replace("forward", "forwrd"), "top/b/x": ""})
    folder.run(f"cd top && coreplan check {path} --fix --unsafe-fixes --fail-on error")
    assert folder.read("top/a/part") == GOOD


TOML = """\
coredns = "1.9.4"
exclude = ["**/fixtures"]

[[configuration]]
name = "edge"
paths = ["edge/Corefile"]
coredns = "1.11.3"
mount = { "/zones" = "zones" }
env = { UPSTREAM = "10.0.0.7" }

[[configuration]]
name = "sites"
paths = ["sites"]
"""
PROJECT = {
    "coreplan.toml": TOML,
    "edge/Corefile": "lan {\n    file /zones/db.lan\n}\n. {\n    forward . {$UPSTREAM}\n}\n",
    "zones/db.lan": ZONE,
    "sites/a/Corefile": GOOD + "import parts/*.conf\n",
    "sites/a/parts/one.conf": "one.test {\n    whoami\n}\n",
    "sites/b/Corefile": GOOD,
    "new/Corefile": GOOD,
    "new/fixtures/Corefile": "broken {",
    "team/coreplan.toml": 'coredns = "1.10.1"\n',
    "team/Corefile": GOOD,
}


@pytest.mark.parametrize("toml", [TOML, "\ufeff" + TOML.replace("\n", "\r\n").rstrip()])
def test_settings_come_from_the_entry_the_top_and_the_flags(toml, folder):
    folder.write(PROJECT | {"coreplan.toml": toml}).run("git init -q")
    sites = {"sites:sites/a/Corefile": "1.9.4", "sites:sites/b/Corefile": "1.9.4"}
    assert listed(folder) == {"edge": "1.11.3", "new/Corefile": "1.9.4", "team/Corefile": "1.10.1"} | sites
    assert set(listed(folder, "--coredns 1.12.1").values()) == {"1.12.1"}
    assert listed(folder, "--select sites") == sites
    assert listed(folder, "team/Corefile") == {"team/Corefile": "1.10.1"}
    assert listed(folder, where="edge", field="file") == {"edge": "Corefile"}
    assert "10.0.0.9" in folder.run("cd edge && coreplan query log.lan").stdout
    assert "10.0.0.8" in folder.run("coreplan render --select edge --env UPSTREAM=10.0.0.8").stdout
    assert "`edge`" in folder.run("coreplan check --select egde", status=2).stderr


def test_settings_above_the_repository_do_not_count(folder):
    folder.write({"coreplan.toml": "nonsense", "repo/Corefile": GOOD}).run("git init -q repo")
    assert listed(folder, where="repo", field="settings_file") == {"Corefile": None}


@pytest.mark.parametrize(
    ("toml", "place", "words"),
    [
        ("closed-world = true", "1:1", "did you mean `closed_world`"),
        ("coredns = 1.9", "1:11", "a string in quotes"),
        ('coredns = "1.9"', "1:11", "names no CoreDNS release"),
        ('\nplatform = "k4s"', "2:12", "k3s"),
        ('server = "dns.test"', "1:10", "IP address"),
        ('mount = { "/a" = "missing" }', "1:11", "no such file"),
        ('ignore = ["uncheked"]', "1:11", "did you mean `unchecked`"),
        ('severity = { unchecked = "fatal" }', "1:26", "`warning`"),
        ('select = ["a"]', "1:1", "unknown key"),
        ('rendered = "yes"', "1:12", "true or false"),
        ('plugin = ["a", 1]', "1:16", "a list of strings"),
        ("cluster = {}", "1:11", "a list of strings"),
        ('[configuration]\npaths = ["."]', "1:1", "[[configuration]]"),
        ('[[configuration]]\npaths = "."', "2:9", "a list of strings"),
        ('[[configuration]]\npaths = ["."]\nexclude = []', "3:1", "above the first"),
        ('exclude = ["a**"]', "1:12", "invalid pattern"),
        ('paths = ["."]', "1:1", "[[configuration]]"),
        ('[[configuration]]\nname = "a"', "1:1", "no paths"),
        ('[[configuration]]\npaths = ["missing"]', "2:10", "no such file"),
        ('[[configuration]]\nname = "a"\npaths = ["."]\n' * 2, "5:8", "another configuration"),
        ('coredns = "1.9.4', "1:17", "invalid TOML"),
    ],
)
def test_a_bad_setting_is_an_error_with_its_place(toml, place, words, folder):
    error = folder.write({"coreplan.toml": toml, "Corefile": GOOD}).run("coreplan check", status=2).stderr
    assert f"coreplan.toml:{place}: " in error
    assert words in error


def test_init_writes_what_was_found_and_never_overwrites(folder):
    tree = {"k/kustomization.yaml": "resources: [map.yaml]", "k/map.yaml": MAP}
    folder.write(tree | {'a "b"/Corefile': GOOD, "c/map.yaml": MAP, "c/pod.yaml": workload("1.9.4")})
    before = listed(folder)
    folder.run("coreplan init --env A=b --closed-world")
    written = folder.read("coreplan.toml")
    assert listed(folder) == before
    assert [it["name"] for it in tomllib.loads(written)["configuration"]] == list(before)
    assert tomllib.loads(written)["env"] == {"A": "b"}
    schema = json.loads((ROOT / "schemas/coreplan.schema.json").read_text())
    for text in (written, TOML):
        jsonschema.validate(tomllib.loads(text), schema)
    assert not jsonschema.Draft7Validator(schema).is_valid({"configuration": [{"name": "a"}]})
    assert "exists already" in folder.run("coreplan init", status=2).stderr
    assert folder.read("coreplan.toml") == written


@pytest.mark.parametrize(
    ("changed", "names"),
    [
        ("README.md sites/a/notes.txt", []),
        ("zones/db.lan", ["edge"]),
        ("./sites/a/parts/one.conf", ["sites:sites/a/Corefile"]),
        ("sites/a/parts/removed.conf", ["sites:sites/a/Corefile"]),
        ("$PWD/base/map.yaml", ["k/a", "k/b"]),
        ("k/b/patch.yaml new/Corefile", ["k/b", "new/Corefile"]),
        ("team/coreplan.toml", ["team/Corefile"]),
        ("tf/dns.txt", ["tf/main.tf"]),
    ],
)
def test_affected_checks_the_configurations_that_read_a_file(changed, names, folder):
    terraform = 'resource "aws_eks_addon" "dns" {\n  addon_name = "coredns"\n'
    terraform += '  configuration_values = jsonencode({ corefile = file("${path.module}/dns.txt") })\n}\n'
    files = {
        "base/kustomization.yaml": "resources: [map.yaml]",
        "base/map.yaml": MAP,
        "k/a/kustomization.yaml": "resources: [../../base]",
        "k/b/kustomization.yaml": "resources: [../../base]\npatches: [{path: patch.yaml}]",
        "k/b/patch.yaml": MAP,
        "tf/main.tf": terraform,
        "tf/dns.txt": GOOD,
    }
    folder.write(PROJECT | files).run("git init -q")
    report = json.loads(folder.run(f"coreplan check --affected {changed} --format json", status=None).stdout)
    assert [it["name"] for it in report["configurations"]] == names
    if not names:
        assert folder.run(f"coreplan check --affected {changed} 2>&1").stdout == ""


def test_affected_fixes_only_what_it_checks(folder):
    broken = GOOD.replace("forward", "forwrd")
    folder.write({"a/Corefile": broken, "b/Corefile": broken}).run("git init -q")
    folder.run("cd a && coreplan check --affected Corefile --fix --unsafe-fixes --fail-on error")
    assert (folder.read("a/Corefile"), folder.read("b/Corefile")) == (GOOD, broken)
