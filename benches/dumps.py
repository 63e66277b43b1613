#!/usr/bin/env python3
"""Measures the time and memory of `query` and `check` on a dump of a large cluster, as JSON and as YAML."""

import argparse
import json
import re
import tempfile
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from processes import Command
from workloads import STOCK

Object = dict[str, Any]

PODS_OF_WORKLOAD = 15
TIME = "2026-01-05T10:00:00Z"


def head(version: str, kind: str, name: str, namespace: str, labels: dict[str, str]) -> Object:
    metadata = {"creationTimestamp": TIME, "labels": labels, "name": name, "namespace": namespace}
    return {"apiVersion": version, "kind": kind, "metadata": metadata | {"uid": f"{name:0>36}"}}


def pod_spec(app: str) -> Object:
    probe = {"failureThreshold": 3, "httpGet": {"path": "/healthz", "port": 8080}, "periodSeconds": 10}
    container = {
        "env": [{"name": f"SETTING_{number}", "value": f"the value of setting {number}"} for number in range(20)],
        "image": f"registry.example/shop/{app}:1.4.2",
        "imagePullPolicy": "IfNotPresent",
        "livenessProbe": probe,
        "name": app,
        "ports": [{"containerPort": 8080, "name": "http", "protocol": "TCP"}],
        "readinessProbe": probe,
        "resources": {"limits": {"memory": "256Mi"}, "requests": {"cpu": "100m", "memory": "128Mi"}},
        "volumeMounts": [{"mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "name": "token"}],
    }
    tolerations = [
        {"effect": "NoExecute", "key": f"node.kubernetes.io/{key}", "operator": "Exists", "tolerationSeconds": 300}
        for key in ("not-ready", "unreachable")
    ]
    sources = [{"serviceAccountToken": {"path": "token"}}, {"configMap": {"name": "kube-root-ca.crt"}}]
    return {
        "containers": [container],
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "serviceAccountName": app,
        "tolerations": tolerations,
        "volumes": [{"name": "token", "projected": {"defaultMode": 420, "sources": sources}}],
    }


def pod_status(app: str, ip: str) -> Object:
    kinds = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
    container = {"containerID": "containerd://" + "c" * 64, "name": app, "ready": True, "restartCount": 0}
    return {
        "conditions": [{"lastTransitionTime": TIME, "status": "True", "type": kind} for kind in kinds],
        "containerStatuses": [container | {"state": {"running": {"startedAt": TIME}}}],
        "hostIP": "192.0.2.1",
        "phase": "Running",
        "podIP": ip,
        "podIPs": [{"ip": ip}],
        "qosClass": "Burstable",
    }


def workload() -> Iterator[Object]:
    """A Deployment with its Service, its EndpointSlice and its Pods. `write` fills in the words in capitals."""
    app, namespace = "app-NUMBER", "team-GROUP"
    labels = {"app.kubernetes.io/name": app, "app.kubernetes.io/version": "1.4.2", "team": namespace, "tier": "web"}
    spec = pod_spec(app)
    template = {"metadata": {"labels": labels}, "spec": spec}
    yield head("apps/v1", "Deployment", app, namespace, labels) | {"spec": {"template": template}}
    ports = [{"name": "http", "port": 80, "protocol": "TCP"}]
    service = {"clusterIP": "SUBNET.200", "ports": ports, "selector": {"app.kubernetes.io/name": app}}
    yield head("v1", "Service", app, namespace, labels) | {"spec": service}
    endpoints = []
    for replica in range(PODS_OF_WORKLOAD):
        name, ip = f"{app}-{replica}", f"SUBNET.{replica + 1}"
        pod = head("v1", "Pod", name, namespace, labels | {"pod-template-hash": "7c5ddbdf54"})
        pod["metadata"]["ownerReferences"] = [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app}]
        yield pod | {"spec": spec, "status": pod_status(app, ip)}
        conditions = {"ready": True, "serving": True, "terminating": False}
        target = {"kind": "Pod", "name": name, "namespace": namespace, "uid": pod["metadata"]["uid"]}
        endpoints.append({"addresses": [ip], "conditions": conditions, "nodeName": "node-1", "targetRef": target})
    endpoint_slice = head("discovery.k8s.io/v1", "EndpointSlice", app, namespace, {"kubernetes.io/service-name": app})
    yield endpoint_slice | {"addressType": "IPv4", "endpoints": endpoints, "ports": ports}


def yaml_lines(value: Any) -> list[str]:
    """The layout of kubectl, in which a list is not indented below its key."""
    lines = []
    if isinstance(value, dict):
        for key, inner in value.items():
            if isinstance(inner, dict | list):
                indent = "  " if isinstance(inner, dict) else ""
                lines += [f"{key}:", *(indent + line for line in yaml_lines(inner))]
            else:
                lines.append(f"{key}: {yaml_lines(inner)[0]}")
    elif isinstance(value, list):
        for item in value:
            first, *rest = yaml_lines(item)
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
    else:
        is_plain = isinstance(value, str) and re.fullmatch(r"[\w/][\w./ -]*", value) and value != "True"
        lines.append(value if is_plain else json.dumps(value))
    return lines


def json_item(item: Object) -> str:
    return textwrap.indent(json.dumps(item, indent=4), " " * 8)


def yaml_item(item: Object) -> str:
    return "\n".join(yaml_lines([item]))


class Format(NamedTuple):
    file: str
    start: str
    item: Callable[[Object], str]
    between: str
    end: str


FORMATS = [
    Format("dump.json", '{\n    "apiVersion": "v1",\n    "items": [\n', json_item, ",\n", '],\n"kind": "List"}\n'),
    Format("dump.yaml", "apiVersion: v1\nitems:\n", yaml_item, "\n", "\nkind: List\n"),
]


def write(file: Path, form: Format, pods: int) -> None:
    template = "".join(form.item(item) + form.between for item in workload())
    config = head("v1", "ConfigMap", "coredns", "kube-system", {"tier": "dns"}) | {"data": {"Corefile": STOCK}}
    with file.open("w") as out:
        out.write(form.start)
        for number in range(pods // PODS_OF_WORKLOAD):
            text = template.replace("NUMBER", str(number)).replace("GROUP", str(number % 500))
            out.write(text.replace("SUBNET", f"10.{128 + number // 256}.{number % 256}"))
        out.write(form.item(config) + form.end)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda path: Path(path).resolve())
    parser.add_argument("--pods", type=int, default=150_000)
    arguments = parser.parse_args()
    for form in FORMATS:
        with tempfile.TemporaryDirectory() as temporary:
            folder, name = Path(temporary), form.file
            write(folder / name, form, arguments.pods)
            print(f"{name}: {arguments.pods:,} pods in {(folder / name).stat().st_size / 1e6:,.0f} MB")
            for words in (["query", "app-7", "--pod", "team-7/app-7-0", "-f", name], ["check", name]):
                # One run gives both figures, since GNU time's own cost is nothing beside it.
                cost = Command(["time", "-f", "%M", "-o", "peak", arguments.binary, *words], folder).cost()
                megabytes = int((folder / "peak").read_text()) * 1024 / 1e6
                print(f"  {words[0]}: {cost.cpu:.1f} s of CPU, {megabytes:,.0f} MB", flush=True)


if __name__ == "__main__":
    main()
