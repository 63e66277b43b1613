"""A dump that is too large to read whole is streamed, however it is given."""

import json

import pytest

COREFILE = ".:53 {\n    kubernetes cluster.local {\n        pods verified\n    }\n    cache  30\n    cache 5\n}\n"
QUERY = "coreplan query 10-244-0-7.shop.pod.cluster.local --short"
MIB = 1 << 20


def dump(mebibytes):
    """Each pod has a mebibyte that DNS has no use for, and the Corefile comes after them all."""
    items = [
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": f"p{number}", "namespace": "shop"},
            "spec": {"nodeName": "é" + "n" * MIB},
            "status": {"podIP": f"10.244.0.{number}"},
        }
        for number in range(mebibytes)
    ]
    items.append({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}})
    items.append({"kind": "ConfigMap", "metadata": {"name": "coredns"}, "data": {"Corefile": COREFILE}})
    return json.dumps({"apiVersion": "v1", "items": items, "kind": "List"}, indent=4, ensure_ascii=False)


LARGE = dump(9)
WORKING = LARGE.replace("    cache 5\\n", "")


@pytest.mark.parametrize(
    "command",
    [
        f"{QUERY} -f dump.json",
        f"{QUERY} -f - <dump.json",
        f"{QUERY} -f dns --cluster <(cat dump.json)",
        f"{QUERY} --via 'cat dump.json'",
    ],
)
def test_each_way_in(folder, command):
    folder.write({"dump.json": WORKING, "dns/Corefile": COREFILE.replace("    cache 5\n", "")})
    assert folder.run(command).stdout == "10.244.0.7\n"


@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_a_finding_has_its_place_in_the_whole_file(folder, codec):
    folder.write({"dump.json": LARGE.replace("\n", "\r\n").encode(codec)})
    findings = json.loads(folder.run("coreplan check --format json", status=1).stdout)["findings"]
    [finding] = [it for it in findings if it["rule"] == "once-only"]
    assert LARGE.splitlines()[finding["line"] - 1][finding["column"] - 1 :].startswith("cache 5")


def test_a_command_that_edits_reads_it_whole(folder):
    folder.write({"dump.json": WORKING})
    folder.run("coreplan fmt dump.json")
    assert folder.read("dump.json") == WORKING.replace("cache  30", "cache 30")
