"""A secret that stands beside a Corefile is in no report, whatever the carrier, the command and the format."""

import json
import random
import textwrap

import pytest

MARKER = "hunter2"
# Every job has something to say about this Corefile: a finding with a fix, bad spacing, and an option to migrate.
COREFILE = """\
.:53 {
    forward .   10.0.0.53
    header {
        set ra
    }
    hosts {
        10.0.0.9 nas.lan
    }
}
"""
IMAGE = "coredns/coredns:1.9.4"
SERVERS = [
    {
        "zones": [{"zone": "."}],
        "port": 53,
        "plugins": [
            {"name": "forward", "parameters": ". 10.0.0.53"},
            {"name": "hosts", "configBlock": "10.0.0.9 nas.lan"},
        ],
    }
]


class Planter:
    """Makes maps with a secret at a random place among their keys."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def secret(self):
        return self.random.choice(["{}", "{}==", "user:{}@db", "a b {} c", "{}:", "x\n{}\n"]).format(MARKER)

    def __call__(self, key="password", **entries):
        pairs = list(entries.items())
        pairs.insert(self.random.randint(0, len(pairs)), (key, self.secret()))
        return dict(pairs)


def config_map(plant, name="coredns", **data):
    metadata = {"name": name, "namespace": "kube-system", "annotations": plant()}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": plant(**data)}


def manifests(plant):
    container = {"name": "coredns", "env": [{"name": "TOKEN", "value": plant.secret()}], "image": IMAGE}
    container |= {"args": ["-conf", "/etc/coredns/Corefile"], "livenessProbe": {"httpGet": {"port": 8080}}}
    container |= {"volumeMounts": [{"name": "config", "mountPath": "/etc/coredns"}]}
    pod = {"containers": [container], "volumes": [{"name": "config", "configMap": {"name": "coredns"}}]}
    metadata = {"name": "coredns", "namespace": "kube-system", "annotations": plant()}
    deployment = {"kind": "Deployment", "metadata": metadata, "spec": {"replicas": 1, "template": {"spec": pod}}}
    secret = {"kind": "Secret", "metadata": {"name": "db"}, "stringData": plant()}
    return {"apiVersion": "v1", "kind": "List", "items": [deployment, config_map(plant, Corefile=COREFILE), secret]}


def compose(plant):
    service = {"image": IMAGE, "environment": plant(), "command": "-conf /Corefile"}
    service["configs"] = [{"source": "corefile", "target": "/Corefile"}]
    return {"services": {"dns": service}, "configs": {"corefile": {"content": COREFILE}, "key": plant("content")}}


def plan(plant):
    values = {"data": plant(Corefile=COREFILE), "metadata": [{"name": "dns"}]}
    resources = [
        {"address": "aws_db_instance.db", "mode": "managed", "type": "aws_db_instance", "values": plant()},
        {"address": "kubernetes_config_map.dns", "mode": "managed", "type": "kubernetes_config_map", "values": values},
    ]
    return {"format_version": "1.2", "planned_values": {"root_module": {"resources": resources}}}


def operator(plant):
    spec = plant(corefile=COREFILE, version="1.9.4")
    return {"apiVersion": "addons.x-k8s.io/v1alpha1", "kind": "CoreDNS", "metadata": {"name": "dns"}, "spec": spec}


def custom(plant):
    return config_map(plant, "coredns-custom", **{"lan.server": COREFILE.replace(".:53", "lan:53")})


DOCUMENTS = {
    "configmap": manifests,
    "node-local-dns": lambda plant: config_map(plant, "node-local-dns", Corefile=COREFILE),
    "coredns-custom": custom,
    "operator": operator,
    "eks-addon": lambda plant: {"podAnnotations": plant(), "corefile": COREFILE, "podLabels": plant()},
    "helm-values": lambda plant: plant(image={"repository": "coredns/coredns", "tag": "1.9.4"}, servers=SERVERS),
    "compose": compose,
    "embedded": lambda plant: plant(coredns_config=COREFILE),
    "plan": plan,
}


def as_yaml(value):
    """Block YAML, with a literal scalar for each text of several lines."""
    if isinstance(value, dict):
        return "".join(
            f"\n{key}:{textwrap.indent(as_yaml(item), '  ').lstrip(' ') if isinstance(item, dict | list) else ' ' + as_yaml(item)}"
            for key, item in value.items()
        )
    if isinstance(value, list):
        return "".join(f"\n- {textwrap.indent(as_yaml(item), '  ').lstrip()}" for item in value)
    if isinstance(value, str) and "\n" in value:
        return "|\n" + textwrap.indent(value.rstrip(), "  ")
    return json.dumps(value)


def terraform(plant):
    data = ", ".join(f"{key} = {json.dumps(text)}" for key, text in plant(Corefile=COREFILE).items())
    return f'resource "kubernetes_config_map" "dns" {{\n  metadata {{\n    name = "coredns"\n  }}\n  data = {{ {data} }} # {MARKER}\n}}\n'


LAYOUTS = {
    "block.yaml": lambda value: as_yaml(value).lstrip() + f"\n# {MARKER}\n",
    "pretty.json": lambda value: json.dumps(value, indent=2),
    "line.json": json.dumps,
}

REPORTS = [
    *(f"check {{file}} --format {name}" for name in ["text", "json", "sarif", "github", "gitlab"]),
    *(f"diff {{file}} new/{{file}} --format {name}" for name in ["text", "json", "markdown"]),
    *(
        f"{command} --format {name}"
        for name in ["text", "json"]
        for command in [
            "list {file}",
            "query nas.lan -f {file}",
            "check {file} --unsafe-fixes --diff",
            "fmt {file} --diff",
            "migrate {file} --to 1.14.7 --diff",
            "merge {file} --overlay site.overlay --diff",
            "merge {file} --overlay site.overlay --emit configmap -o generated.yaml --diff",
        ]
    ),
    "fmt {file} --format json",
    "merge {file} --overlay site.overlay --write --format json",
    "migrate {file} --to 1.14.7 --write --format json",
    "check {file} --unsafe-fixes",
]


def files(carrier):
    plant = Planter(carrier)
    if carrier == "terraform":
        return {"main.tf": terraform(plant)}
    return {name: lay_out(DOCUMENTS[carrier](plant)) for name, lay_out in LAYOUTS.items()}


@pytest.mark.parametrize("carrier", [*DOCUMENTS, "terraform"])
def test_no_report_shows_a_secret_beside_the_corefile(folder, carrier):
    flags = " --platform k3s" if carrier == "coredns-custom" else ""
    for name, text in files(carrier).items():
        edited = text.replace("10.0.0.53", "10.0.0.54").replace(MARKER, MARKER + "new")
        folder.write({name: text, f"new/{name}": edited, "site.overlay": "corp.test:53 {\n    whoami\n}\n"})
        script = "".join(
            f"echo '$ {command}'; coreplan {command.format(file=name)}{flags} 2>&1\n" for command in REPORTS
        )
        shown = folder.run(script, status=None).stdout
        leaks = [report for report in shown.split("\n$ ") if MARKER in report]
        assert not leaks, f"{name}: {leaks[0]}"
        assert "shadowed-backend" in shown and "10.0.0.9 nas.lan" in shown and "panicked" not in shown, shown
        assert folder.read(name).count(MARKER) == text.count(MARKER)


@pytest.mark.parametrize(
    "lines",
    [
        "redis {\n        password hunter2\n    }",
        "redis { connect hunter2 }",
        "pdsql mysql root:hunter2@tcp(db)/dns",
        "redis\n    password hunter2",
        "# password hunter2",
    ],
)
def test_no_report_shows_the_options_of_an_out_of_tree_plugin(folder, lines):
    text = f". {{\n    forward .  10.0.0.53\n    {lines}\n    lgo\n}}\n"
    folder.write({"Corefile": text, "new/Corefile": text.replace(MARKER, MARKER + "new"), "site.overlay": "log\n"})
    for flags in ["", " --plugin redis --plugin pdsql"]:
        script = "".join(f"coreplan {command.format(file='Corefile')}{flags} 2>&1\n" for command in REPORTS)
        shown = folder.write({"Corefile": text}).run(script, status=None).stdout
        assert MARKER not in shown and "forward . 10.0.0.53" in shown, shown


@pytest.mark.parametrize(
    "files",
    [
        {
            "main.tf": 'resource "aws_eks_addon" "dns" {\n  addon_name = "coredns"\n  configuration_values = sops("hunter2")\n}\n'
        },
        {"kustomization.yaml": "resources:\n  - map.json\n  - https://bot:hunter2@example.test/coredns.yaml\n"},
        {"broken.yaml": "Corefile: |\n  . {\n  }\npassword: hunter2: x\n"},
    ],
)
def test_a_finding_about_a_value_shows_no_secret_inside_it(folder, files):
    folder.write(files | {"map.json": json.dumps(config_map(dict, Corefile=COREFILE))})
    for name in ["text", "json"]:
        shown = folder.run(f"coreplan check --format {name} 2>&1", status=1).stdout
        assert MARKER not in shown and next(iter(files)) in shown, shown
