"""A made-up log of a busy cluster's DNS, and the Corefile that it fits."""

import itertools
import random
from collections.abc import Iterator

from workloads import Files, stock_with

PODS = 3_000
NAMESPACES = 50
SERVICES = 2_000
OUTSIDE_NAMES = 5_000
# Each pod looks up this many names again and again.
NAMES_OF_A_POD = 8
# This share of the lookups is for a name that nothing else asks, as with object stores and tracing.
ONE_OFF_SHARE = 0.01

STUB_ZONE = "corp.internal:53 {\n    log\n    cache 30\n    forward . 10.0.0.53\n}\n"
REWRITE = r"rewrite name regex ^(.*)\.apps\.test\.$ {1}.team0.svc.cluster.local answer auto"


def walk(name: str, namespace: str) -> Iterator[tuple[str, str]]:
    """The names that a pod with `ndots:5` asks until one exists, each with its response code."""
    for suffix in [f"{namespace}.svc.cluster.local.", "svc.cluster.local.", "cluster.local.", "ec2.internal.", ""]:
        exists = suffix == "" or (name.startswith("app") and suffix == "svc.cluster.local.")
        yield f"{name}.{suffix}", "NOERROR" if exists else "NXDOMAIN"
        if exists:
            return


def lines() -> Iterator[str]:
    dice = random.Random(1)
    names = [f"app{number}.team{number % NAMESPACES}" for number in range(SERVICES)]
    zones = itertools.cycle(["example.com", "example.net", "corp.internal", "apps.test"])
    names += [f"host{number}.{zone}" for number, zone in zip(range(OUTSIDE_NAMES), zones, strict=False)]
    dice.shuffle(names)
    # As in real traffic, the popularity of names follows Zipf's law.
    popularity = list(itertools.accumulate(1 / rank for rank in range(1, len(names) + 1)))
    habits = [dice.choices(names, cum_weights=popularity, k=NAMES_OF_A_POD) for _ in range(PODS)]
    while True:
        pod = dice.randrange(PODS)
        is_one_off = dice.random() < ONE_OFF_SHARE
        name = f"b{dice.getrandbits(48):x}.store.example.com" if is_one_off else dice.choice(habits[pod])
        for (asked, code), kind in itertools.product(walk(name, f"team{pod % NAMESPACES}"), ["A", "AAAA"]):
            prefix = f"[pod/coredns-7db6d8ff4d-m4qzt/coredns] 2026-03-04T10:15:00.{dice.randrange(10**9):09}Z"
            sender = f"10.244.{pod // 100}.{pod % 100 + 2}:{dice.randrange(32768, 61000)} - {dice.randrange(65536)}"
            question = f"{kind} IN {asked} udp {len(asked) + 17} false 512"
            reply = f"{code} qr,aa,rd {len(asked) + 110} 0.000{dice.randrange(10**6):06}s"
            yield f'{prefix} [INFO] {sender} "{question}" {reply}\n'


def files(count: int) -> Files:
    return {"Corefile": stock_with(f"log\n{REWRITE}\n") + STUB_ZONE, "log": "".join(itertools.islice(lines(), count))}
