"""The files that `compare` measures on."""

import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

Files = dict[str, str]

STOCK = Path(__file__).with_name("kubeadm.Corefile").read_text()

APPLICATION = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
  namespace: shop
  labels:
    app.kubernetes.io/name: {name}
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: {name}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {name}
    spec:
      containers:
        - name: {name}
          image: registry.example/shop/{name}:1.4.2
          ports:
            - containerPort: 8080
          env:
            - name: LOG_LEVEL
              value: info
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
          readinessProbe:
            httpGet:
              path: /healthz
              port: 8080
"""


def write(folder: Path, files: Files) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def address(number: int) -> str:
    return f"10.{96 + (number >> 16)}.{number >> 8 & 255}.{number & 255}"


def lines(count: int, line: Callable[[int], str]) -> str:
    return "".join(line(number) + "\n" for number in range(1, count + 1))


def config_map(corefile: str) -> str:
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: coredns\n  namespace: kube-system\n"
    return f"{head}data:\n  Corefile: |\n{textwrap.indent(corefile, '    ')}"


def service(number: int) -> str:
    head = f"apiVersion: v1\nkind: Service\nmetadata:\n  name: app{number}\n  namespace: team{number % 50}\n"
    return f"{head}spec:\n  clusterIP: {address(number)}\n  ports:\n    - name: http\n      port: 80\n"


def stock_with(directives: str) -> str:
    return STOCK.replace("    ready\n", "    ready\n" + textwrap.indent(directives, "    "))


def stock_on_loopback(port: int, upstream: int) -> str:
    """What is left of the stock Corefile without a cluster, and without ports that are open to others."""
    return f".:{port} {{\nbind 127.0.0.1\nerrors\nforward . 127.0.0.1:{upstream}\ncache 30\nloop\nreload\nloadbalance\n}}\n"


def site(port: int) -> Files:
    """Three rewrite rules and 100 hosts. Of the questions, a quarter meet each rule and a quarter meet none."""
    hosts = lines(100, lambda index: f"        {address(index)} host{index}.site.test")
    corefile = f"""\
.:{port} {{
    bind 127.0.0.1
    rewrite name exact git.site.test host1.site.test
    rewrite name suffix .old.test .site.test
    rewrite stop {{
        name regex ^(.*)\\.dev\\.test\\.$ {{1}}.site.test
        answer name ^(.*)\\.site\\.test\\.$ {{1}}.dev.test
    }}
    hosts {{
{hosts}    }}
}}
"""
    questions = lines(
        100, lambda index: f"host{index}.site.test A\ngit.site.test A\nhost{index}.old.test A\nhost{index}.dev.test A"
    )
    return {"Corefile": corefile, "questions": questions}


def clusters(count: int) -> Files:
    def corefile(number: int) -> str:
        return stock_with(f"rewrite name exact git.c{number}.test gitea.apps.svc.cluster.local\n")

    return {f"clusters/c{index}/coredns.yaml": config_map(corefile(index)) for index in range(count)}


def applications(count: int) -> Files:
    """Manifests that have nothing to do with DNS, ten to a folder."""
    texts = (service(index) if index % 2 else APPLICATION.format(name=f"app{index}") for index in range(count))
    return {f"apps/team{index // 200}/group{index // 10}/app{index}.yaml": text for index, text in enumerate(texts)}


def hosts_entries(count: int) -> Files:
    entries = lines(count, lambda index: f"    {address(index)} host{index}.site.test")
    return {"Corefile": stock_with(f"hosts {{\n{entries}    fallthrough\n}}\n")}


def zone_records(count: int) -> Files:
    head = "$ORIGIN site.test.\n$TTL 300\n@ SOA ns admin 1 7200 3600 86400 300\n@ NS ns\nns A 10.0.0.2\n"
    records = lines(count, lambda index: f"host{index} A {address(index)}")
    return {"Corefile": stock_with("file db.site site.test\n"), "db.site": head + records}


def services(count: int) -> Files:
    return {"Corefile": STOCK, "cluster.yaml": lines(count, lambda index: "---\n" + service(index))}


def rewrite_rules(count: int) -> Files:
    def rule(number: int) -> str:
        if number % 10:
            return f"rewrite name exact app{number}.site.test app{number}.shop.svc.cluster.local"
        return f"rewrite name regex ^(.*)\\.team{number}\\.test\\.$ {{1}}.team{number}.svc.cluster.local answer auto"

    return {"Corefile": stock_with(lines(count, rule))}


def server_blocks(count: int) -> Files:
    blocks = lines(
        count, lambda index: f"zone{index}.test:53 {{\n    errors\n    cache 30\n    forward . {address(index)}\n}}"
    )
    return {"Corefile": STOCK + blocks}


class Growth(NamedTuple):
    name: str
    largest: int
    files: Callable[[int], Files]
    flags: tuple[str, ...] = ()

    def sides(self, count: int) -> Files:
        """Two versions, of which the new has one item more and another upstream."""
        old, new = self.files(count - 1), self.files(count)
        new["Corefile"] = new["Corefile"].replace("/etc/resolv.conf", "10.0.0.53")
        return {f"{side}/{name}": text for side, files in [("old", old), ("new", new)] for name, text in files.items()}


GROWTHS = [
    Growth("hosts entries", 100_000, hosts_entries),
    Growth("zone records", 100_000, zone_records),
    Growth("Services", 100_000, services, ("--cluster", "new/cluster.yaml")),
    Growth("rewrite rules", 2_000, rewrite_rules),
    Growth("server blocks", 2_000, server_blocks),
]
