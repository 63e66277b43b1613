#!/usr/bin/env python3
"""Records what `helm template` makes of seeded values, for the tests of coreplan's model of the published charts.

    record_charts.py CASES CHART... > published.jsonl

Each CHART is the folder of one version of the CoreDNS project's chart or of rke2-coredns, and gets CASES sets of values.
"""

import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

Data = dict[str, Any]

PLUGINS: list[Data] = [
    {"name": "errors"},
    {"name": "cache", "parameters": 30},
    {"name": "kubernetes", "parameters": "in-addr.arpa", "configBlock": "pods insecure\nttl 30"},
    {"name": "forward", "parameters": ". 192.0.2.53", "configBlock": "force_tcp\n"},
    {"name": "prometheus", "parameters": ":9153"},
    {"name": "log", "parameters": 0},
]
OPTIONS: dict[str, list[Any]] = {
    "image": [{"tag": "1.11.3"}],
    "replicaCount": [3],
    "isClusterService": [False],
    "fullnameOverride": ["dns"],
    "nameOverride": ["resolver"],
    "automountServiceAccountToken": [False, True],
    "rbac": [{"create": False}, {"multiclusterEnable": True}],
    "serviceAccount": [{"create": True}, {"name": "own"}],
    "service": [{"name": "kube-dns", "clusterIP": "10.96.0.10"}],
    "deployment": [{"dnsPolicy": "ClusterFirst"}, {"name": "pods"}],
    "readinessProbe": [{"enabled": False}, {"enabled": None}],
    "hpa": [{"enabled": True}],
    "extraConfig": [{"import": {"parameters": "/opt/*.conf"}}],
    "zoneFiles": [[{"filename": "a.db", "contents": "a.test. 60 IN A 192.0.2.1\n"}]],
}
RKE2_OPTIONS: dict[str, list[Any]] = {
    "nodelocal": [{"enabled": True}, {"enabled": True, "ipvs": True}, {"enabled": True, "use_cilium_lrp": True}],
}


def server(chance: random.Random) -> Data:
    def zone() -> Data:
        scheme = chance.choice([{}, {}, {"scheme": "dns://"}, {"scheme": "tls://"}, {"scheme": "https://"}])
        return {"zone": chance.choice([".", "corp.test"])} | scheme | chance.choice([{}, {"use_tcp": True}])

    return {
        "zones": [zone() for _ in range(chance.randrange(3))],
        "port": chance.choice([53, 53, 5353]),
        "plugins": chance.sample(PLUGINS, chance.randrange(1, 4)),
    } | chance.choice([{}, {}, {"servicePort": 53}])


def values(chance: random.Random, chart: str) -> Data:
    options = OPTIONS | (RKE2_OPTIONS if chart == "rke2-coredns" else {})
    chosen = {key: chance.choice(choices) for key, choices in options.items() if chance.random() < 0.25}
    if chance.random() < 0.85:
        chosen["servers"] = [server(chance) for _ in range(chance.randrange(1, 3))]
    if chart == "rke2-coredns":
        if "nodelocal" in chosen:
            # With both, the chart prints invalid YAML.
            chosen.pop("service", None)
        # RKE2 always passes these.
        chosen["global"] = {"clusterDNS": "10.43.0.10", "clusterDomain": chance.choice(["cluster.local", "k8s.test"])}
    return chosen


def facts(objects: list[Data]) -> Data:
    """What decides how CoreDNS behaves. The Rust test takes the same from the model's objects."""

    def of_kind(kind: str) -> list[Data]:
        others = ("autoscaler", "node-local-dns", "kube-dns-upstream")
        return [item for item in objects if item["kind"] == kind and not item["metadata"]["name"].endswith(others)]

    [deployment] = of_kind("Deployment")
    [config_map] = of_kind("ConfigMap")
    pod = deployment["spec"]["template"]["spec"]
    container = pod["containers"][0]
    ports = [port for service in of_kind("Service") for port in service["spec"]["ports"]]
    rules = [rule for role in of_kind("ClusterRole") for rule in role["rules"]]
    caches = [item for item in objects if item["kind"] == "ConfigMap" and item["metadata"]["name"] == "node-local-dns"]
    return {
        "corefile": config_map["data"]["Corefile"],
        "node_cache": [" ".join(cache["data"]["Corefile"].split()) for cache in caches],
        "files": sorted(config_map["data"]),
        "names": [item["metadata"]["name"] for item in [config_map, deployment, *of_kind("Service")]],
        "release": container["image"].split(":")[1].lstrip("v").split("-")[0],
        "replicas": deployment["spec"].get("replicas"),
        "ports": sorted(f"{port['port']}:{port.get('targetPort', port['port'])}/{port['protocol']}" for port in ports),
        "readable": sorted(resource for rule in rules for resource in rule["resources"]),
        "account": pod["serviceAccountName"],
        "token": pod.get("automountServiceAccountToken"),
        "policy": pod.get("dnsPolicy"),
        "has_readiness_probe": "readinessProbe" in container,
    }


def main() -> None:
    for folder in sys.argv[2:]:
        chart = yaml.safe_load((Path(folder) / "Chart.yaml").read_text())
        for seed in range(int(sys.argv[1])):
            chance = random.Random(f"{chart['name']} {chart['version']} {seed}")
            given = values(chance, chart["name"])
            name = chance.choice([chart["name"], "edge"])
            command = ["helm", "template", name, folder, "--values", "-"]
            printed = subprocess.run(command, input=json.dumps(given), capture_output=True, text=True, check=True)
            objects = [item for item in yaml.safe_load_all(printed.stdout) if item]
            case = {"chart": chart["name"], "version": chart["version"], "name": name, "values": given}
            print(json.dumps(case | {"facts": facts(objects)}, separators=(",", ":")))


if __name__ == "__main__":
    main()
