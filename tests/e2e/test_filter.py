"""`coreplan filter` under real Kustomize and Helm."""

import json
import shutil

import pytest
import recipes
import yaml
from conftest import ROOT

BUILD = "kustomize build --enable-alpha-plugins --enable-exec ."
CONFIG_MAP = (ROOT / "examples/gitops/base/coredns.yaml").read_text()
CONFIG_MAP = CONFIG_MAP.replace("  name: coredns\n", "  name: coredns\n  namespace: kube-system\n")
COREFILE = yaml.safe_load(CONFIG_MAP)["data"]["Corefile"]
DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  template:
    spec:
      containers:
        - name: coredns
          image: registry.k8s.io/coredns/coredns:v1.11.3
          args: [-conf, /etc/coredns/Corefile]
          volumeMounts: [{name: config, mountPath: /etc/coredns}]
      volumes: [{name: config, configMap: {name: coredns}}]
"""
OTHER = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\ndata: {mode: "0644", "on": "no", text: "é\\n"}\n'
LABELS = {"team": "dns", "on": "no", "mode": "0644", "release": "1.10"}
CORP = "forward corp.internal 10.0.0.53"
# Each overlay, and what is said of it.
STOPPED = [("cache soon often\ncach 30\n", "cach"), ("hosts {\n    10.0.0.9 nas.lan\n}\n", "shadowed-backend")]
HELMS = {
    "helm3": "helm3 template dns chart --post-renderer coreplan --post-renderer-args filter",
    "helm4": "helm4 template dns chart --post-renderer coreplan",
}


def kustomization(folder, field, args, metadata=None, **rest):
    function = json.dumps({"exec": {"path": "coreplan", "args": ["filter", *args.split()]}})
    metadata = {"name": "coredns", "namespace": "kube-system"} | (metadata or {})
    metadata["annotations"] = metadata.get("annotations", {}) | {"config.kubernetes.io/function": function}
    declared = {"apiVersion": "coreplan/v1", "kind": "Filter", "metadata": metadata}
    return folder.write(
        {"kustomization.yaml": yaml.dump({field: ["function.yaml"], **rest}), "function.yaml": yaml.dump(declared)}
        | {"map.yaml": CONFIG_MAP, "deployment.yaml": DEPLOYMENT, "other.yaml": OTHER, "Corefile": COREFILE}
        | recipes.files("corp.overlay")
    )


def objects(folder, command):
    return [it for it in yaml.safe_load_all(folder.run(command).stdout) if it]


def without_corp(manifests):
    [data] = [it["data"] for it in manifests if CORP in it.get("data", {}).get("Corefile", "")]
    data["Corefile"] = data["Corefile"].replace(f"    {CORP}\n", "")
    return manifests


def test_a_transformer_changes_only_the_corefile(folder):
    kustomization(folder, "transformers", "--overlay corp.overlay", resources=["map.yaml", "other.yaml"])
    merged = objects(folder, BUILD)
    folder.write({"kustomization.yaml": "resources: [map.yaml, other.yaml]\n"})
    assert without_corp(merged) == objects(folder, BUILD)


@pytest.mark.parametrize(
    ("field", "args", "rest"),
    [
        ("generators", "--emit configmap Corefile", {}),
        ("generators", "--emit configmap map.yaml", {}),
        (
            "transformers",
            "",
            {"configMapGenerator": [{"name": "coredns", "namespace": "kube-system", "files": ["Corefile"]}]},
        ),
    ],
)
def test_pods_roll_when_the_overlay_changes(folder, field, args, rest):
    kustomization(folder, field, f"{args} --overlay corp.overlay", resources=["deployment.yaml"], **rest)
    names = set()
    for line in (CORP, "forward corp.internal 10.0.0.54"):
        config_map, deployment = objects(folder.write({"corp.overlay": line}), BUILD)
        assert line in config_map["data"]["Corefile"]
        assert set(config_map["metadata"]) == {"name", "namespace"}
        [volume] = deployment["spec"]["template"]["spec"]["volumes"]
        assert volume["configMap"]["name"] == config_map["metadata"]["name"]
        names.add(config_map["metadata"]["name"])
    assert len(names) == 2


@pytest.mark.parametrize(
    ("args", "options", "resources", "name"),
    [
        ("--emit coredns-custom --platform k3s", {}, [], "coredns-custom"),
        ("--emit configmap Corefile", {"needs-hash": "false"}, [], "coredns"),
        ("--emit configmap Corefile", {"needs-hash": "false", "behavior": "replace"}, ["map.yaml"], "coredns"),
    ],
)
def test_a_generated_map_can_keep_its_name(folder, args, options, resources, name):
    annotations = {f"kustomize.config.k8s.io/{key}": value for key, value in options.items()}
    metadata = {"annotations": annotations, "labels": LABELS}
    kustomization(folder, "generators", f"{args} --overlay corp.overlay", metadata, resources=resources)
    [config_map] = objects(folder, BUILD)
    assert config_map["metadata"] == {"name": name, "namespace": "kube-system", "labels": LABELS}
    assert "10.0.0.53" in str(config_map["data"]) and "corp.internal" in str(config_map["data"])


@pytest.mark.parametrize(("overlay", "said"), STOPPED)
def test_a_bad_result_stops_kustomize(folder, overlay, said):
    kustomization(folder, "transformers", "--overlay bad.overlay", resources=["map.yaml"])
    done = folder.write({"bad.overlay": overlay}).run(BUILD, status=1)
    assert said in done.stderr and not done.stdout


@pytest.mark.parametrize(
    ("field", "args", "said"),
    [
        ("transformers", "--emit configmap Corefile", "under `generators:`"),
        ("transformers", "--overlay corp.overlay", "no CoreDNS configuration"),
        ("generators", "--emit configmap --overlay corp.overlay", "--platform"),
    ],
)
def test_a_misplaced_function_stops_kustomize(folder, field, args, said):
    assert said in kustomization(folder, field, args, resources=["other.yaml"]).run(BUILD, status=1).stderr


@pytest.mark.parametrize("manifests", ["", "# nothing\n---\n", OTHER, f"{OTHER}---\n{CONFIG_MAP}"])
def test_sound_manifests_pass_unchanged_and_in_silence(folder, manifests):
    done = folder.run("coreplan filter", stdin=manifests)
    assert (done.stdout, done.stderr) == (manifests, "")


def test_a_warning_below_fail_on_is_shown_and_passes(folder):
    folder.write({"hosts.overlay": STOPPED[1][0]})
    done = folder.run("coreplan filter --overlay hosts.overlay --fail-on error", stdin=CONFIG_MAP)
    assert "nas.lan" in done.stdout and "shadowed-backend" in done.stderr


def test_one_of_several_configurations_is_chosen_by_its_maps_name(folder):
    manifests = CONFIG_MAP.replace("name: coredns", "name: edge") + "---\n" + CONFIG_MAP
    command = "coreplan filter --overlay corp.overlay"
    assert "`-:coredns`" in folder.write(recipes.files("corp.overlay")).run(command, stdin=manifests, status=2).stderr
    merged = folder.run(f"{command} --select=-:coredns", stdin=manifests).stdout
    assert [CORP in document for document in merged.split("---")] == [False, True]


def test_an_overlay_is_not_taken_for_a_file_that_the_corefile_imports(folder):
    folder.write({"corp.server": "corp.internal:53 {\n    forward . 10.0.0.1\n}\n"})
    assert "10.0.0.1" in folder.run("coreplan filter --overlay corp.server", stdin=CONFIG_MAP).stdout


def test_a_mounted_file_is_not_merged_into(folder):
    folder.write({"etc/corp.server": "corp.internal:53 {\n    forward . 10.0.0.1\n}\n"})
    folder.write({"corp.overlay": "corp.internal:53 {\n    forward . 10.0.0.2\n}\n"})
    command = "coreplan filter --overlay corp.overlay --mount /etc/zones=etc"
    done = folder.run(command, stdin=CONFIG_MAP.replace("*.server", "/etc/zones/*.server"), status=1)
    assert "not among the manifests" in done.stderr and not done.stdout


@pytest.fixture
def chart(folder):
    folder.env |= {f"HELM_{kind}_HOME": str(folder.path / "helm") for kind in ("CACHE", "CONFIG", "DATA")}
    shutil.copytree(ROOT / "integrations/helm-plugin", folder.path / "integrations/helm-plugin")
    hook = OTHER.replace("{name: other}", "{name: hook, annotations: {helm.sh/hook: pre-install}}")
    templates = {"coredns.yaml": CONFIG_MAP, "other.yaml": OTHER, "hook.yaml": hook}
    folder.write({f"chart/templates/{name}": text for name, text in templates.items()})
    return folder.write(recipes.files("chart/Chart.yaml", "corp.overlay"))


def install_plugin(chart, helm):
    if helm == "helm4":
        chart.run("helm4 plugin install integrations/helm-plugin")


def test_the_helm_4_recipe(chart):
    assert CORP in chart.run(recipes.script("helm plugin install")).stdout
    assert chart.read("coreplan.txt") == ""


@pytest.mark.parametrize("helm", HELMS)
def test_helm_changes_only_the_corefile(chart, helm):
    install_plugin(chart, helm)
    merged = objects(chart, f"{HELMS[helm]} --post-renderer-args --overlay=corp.overlay")
    assert without_corp(merged) == objects(chart, f"{helm} template dns chart")


@pytest.mark.parametrize("helm", HELMS)
@pytest.mark.parametrize(("overlay", "said"), STOPPED)
def test_a_bad_result_stops_helm(chart, helm, overlay, said):
    install_plugin(chart.write({"bad.overlay": overlay}), helm)
    args = "--post-renderer-args --overlay=bad.overlay --post-renderer-args --report=report.txt"
    done = chart.run(f"{HELMS[helm]} {args}", status=1)
    assert said in chart.read("report.txt") and not done.stdout
    assert helm == "helm4" or said in done.stderr


@pytest.mark.parametrize("report", ["--report=report.txt", "--report report.txt"])
def test_a_mistyped_flag_replaces_the_report(folder, report):
    folder.write({"report.txt": "old"}).run(f"coreplan filter --overlya=a {report} </dev/null", status=2)
    assert "--overlya" in folder.read("report.txt")


def test_what_an_overlay_leaves_unchecked_is_said(folder):
    folder.write({"Corefile": ". {\n    whoami\n}\n", "zone.overlay": "file /etc/db.lan lan\n"})
    said = folder.run("coreplan merge Corefile --overlay zone.overlay").stderr
    assert "zone.overlay:1: in the result, not checked" in said
