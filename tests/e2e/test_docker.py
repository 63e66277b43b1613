"""Compose projects and Dockerfiles. What a project comes to is held to real `docker-compose config`."""

import json

import pytest

COREFILE = ".:53 {\n    forward . {$UPSTREAM}\n}\n"
SERVICE = """services:
  dns:
    image: coredns/coredns:${TAG:-1.11.1}
    command: -conf /etc/coredns/Corefile
    env_file: [dns.env]
    ports: ["53:53/udp"]
    volumes: ["${PWD}/conf:/etc/coredns"]
"""
PROJECT = {
    "compose.yaml": SERVICE,
    "dns.env": "UPSTREAM=10.0.0.1\n",
    "conf/Corefile": COREFILE,
    "other/Corefile": COREFILE,
}
DOCKERFILE = """ARG TAG=1.11.4
FROM coredns/coredns:${TAG} AS base
WORKDIR /etc/coredns
FROM base
ENV UPSTREAM=10.0.0.7
COPY conf/ ./
"""


def override(lines):
    return {"compose.override.yaml": f"services:\n  dns:\n    {lines}\n"}


def derived(folder):
    """The release and the upstream of the one configuration that Docker runs."""
    listed = json.loads(folder.run("coreplan list --format json").stdout)["configurations"]
    [found] = [it for it in listed if it["carrier"] != "corefile"]
    reply = json.loads(folder.run(f"coreplan query example.org --select {found['name']} --format json").stdout)
    return found["name"], found["coredns"], reply["forwarded"][0]["to"]


@pytest.mark.parametrize(
    "files",
    [
        {},
        {".env": "TAG=1.12.1 # the newest that we have tried\n"},
        {".env": "\ufeffexport MINOR='12'\r\nTAG=\"1.${MINOR}.2\"\r\n"},
        {".env": "TAG=\n"},
        {"dns.env": "# The resolver.\nUPSTREAM=10.0.0.1\nUPSTREAM='10.0.0.2'"},
        override("image: coredns/coredns:1.12.1"),
        override("environment: [UPSTREAM=10.0.0.3]"),
        override("environment: {UPSTREAM: $RESOLVER}") | {".env": "RESOLVER=10.0.0.4\n"},
        override("environment: [UPSTREAM]") | {".env": "UPSTREAM=10.0.0.5\n"},
        override("env_file: [more.env]") | {"more.env": "UPSTREAM=10.0.0.6\n"},
        override("volumes: [./other:/etc/coredns]"),
        override("volumes: !override [./other/Corefile:/etc/coredns/Corefile]"),
    ],
)
def test_a_project_gives_what_compose_makes_of_it(folder, files):
    printed = folder.write(PROJECT | files).run("docker-compose config --format json").stdout
    real = json.loads(printed)["services"]["dns"]
    [volume] = real["volumes"]
    corefile = volume["source"].removeprefix(f"{folder.path}/").removesuffix("/Corefile") + "/Corefile"
    assert derived(folder) == (corefile, real["image"].partition(":")[2], [real["environment"]["UPSTREAM"] + ":53"])


def test_a_further_file_is_a_configuration_of_its_own(folder):
    folder.write(PROJECT | {"compose.old.yaml": "services:\n  dns:\n    image: coredns/coredns:1.9.0\n"})
    listed = json.loads(folder.run("rm -r other && coreplan list --format json").stdout)["configurations"]
    assert {it["name"]: it["coredns"] for it in listed} == {"conf/Corefile": "1.11.1", "compose.old.yaml": "1.9.0"}


@pytest.mark.parametrize(
    ("old", "new", "classes"),
    [
        ('"53:53/udp"', '"53:53"', {"broken"}),
        ('"53:53/udp"', '"127.0.0.1:53:53/udp"', {"unverified"}),
        ('"53:53/udp"', "{target: 53, published: 53, protocol: udp}", set()),
        ("    ports", "    restart: always\n    ports", set()),
        ("    ports", "    network_mode: none\n    ports", {"unverified"}),
        ("conf:/etc/coredns", "conf:/etc/dns", {"broken"}),
    ],
)
def test_a_change_to_the_service_gets_its_class(folder, old, new, classes):
    folder.write({f"{side}/{name}": text for side in ("old", "new") for name, text in PROJECT.items()})
    folder.write({"new/compose.yaml": SERVICE.replace(old, new)})
    printed = folder.run("coreplan diff old new --format json", status=int(bool(classes))).stdout
    assert {it["class"] for it in json.loads(printed)["changes"]} == classes


@pytest.mark.parametrize(
    ("files", "release"),
    [
        ({"Dockerfile": DOCKERFILE}, "1.11.4"),
        ({"docker/dns.Dockerfile": "\ufeff" + DOCKERFILE.replace("FROM", "from").replace("\n", "\r\n")}, "1.11.4"),
        (
            {"Dockerfile": DOCKERFILE, "compose.yaml": "services:\n  coredns:\n    build: {args: [TAG=1.12.1]}\n"},
            "1.12.1",
        ),
    ],
)
def test_a_dockerfile_gives_the_release_the_files_and_the_variables(folder, files, release):
    folder.run("git init -q")
    assert derived(folder.write(files | {"conf/Corefile": COREFILE})) == ("conf/Corefile", release, ["10.0.0.7:53"])
