"""Changes one line at a time in the repositories of `mutations/`, and holds `diff` on the sources to the real tools.

Each changed repository is built by its own tool. The change matters if the build wires CoreDNS up differently, which
this file works out by itself, or if `diff` on the two builds reports a change of answer. `diff` on the sources must
then not pass. SEED picks other changes, and `pytest -s` prints the counts.
"""

import json
import os
import random
import re
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml
from conftest import Folder

FIXTURES = Path(__file__).parent / "mutations"
SEED = int(os.environ.get("SEED", "1"))
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# OpenTofu's built-in resource stands in for the Kubernetes provider, which would need a cluster.
TOFU = """sed -i 's/"kubernetes_manifest"/"terraform_data"/; s/^  manifest =/  input =/' main.tf &&
    ! grep -q '^resource "[^t]' main.tf && tofu apply -auto-approve -input=false >&2 && cat terraform.tfstate"""
# The commands that build each repository, and how many changes that still build are tried.
REPOSITORIES = {
    "manifests": (["for file in *.yaml; do echo ---; cat $file; done"], 500),
    "kustomize": (["kustomize build site"], 250),
    "helm": ([f"helm template dns . -f values-{name}.yaml" for name in ("test", "prod")], 150),
    "terraform": ([TOFU], 100),
}


def variants(line, words):
    """Lines that may take the place of `line`, as slips and edits would leave them."""
    yield from ("", line + line, "# " + line, "  " + line, line.removeprefix("  "))
    for found in re.finditer(r"[A-Za-z]+|\d+", line):
        word = found[0]
        if word.isdigit():
            others = ["0", str(int(word) + 1)]
        else:
            others = [word[:-1], word + "s", {"true": "false", "false": "true"}.get(word) or words()]
        yield from (line[: found.start()] + other + line[found.end() :] for other in others)


def changes(source):
    """Each change as the file, the line's number and the new line, in a random order."""
    generator = random.Random(SEED)
    found = []
    for file in sorted(path for path in source.rglob("*") if path.is_file()):
        text = file.read_text()
        words = re.findall(r"[A-Za-z]+", text)
        for number, line in enumerate(text.splitlines(keepends=True)):
            lines = set(variants(line, lambda words=words: generator.choice(words))) - {line}
            found += [(file.relative_to(source), number, new) for new in sorted(lines)]
    generator.shuffle(found)
    return found


def build(source, commands):
    """The objects that each command gives, or None if one fails."""
    scratch = Folder(shutil.copytree(source, source.with_name("built")))
    builds = []
    for command in commands:
        done = scratch.run(command, status=None)
        try:
            objects = [it for it in yaml.load_all(done.stdout, LOADER) if it]
        except yaml.YAMLError:
            return None
        if command == TOFU and done.returncode == 0:
            objects = [it["instances"][0]["attributes"]["input"]["value"] for it in objects[0]["resources"]]
        if done.returncode or not all(isinstance(it, dict) for it in objects):
            return None
        builds.append(objects)
    return builds


def wiring(objects):
    """How queries reach a server and that server its Corefile. It is None if a link is missing."""
    try:
        maps = {
            (it["metadata"]["namespace"], it["metadata"]["name"]): it["data"]
            for it in objects
            if it.get("kind") == "ConfigMap" and it.get("metadata", {}).get("namespace")
        }
        workloads = [it for it in objects if it.get("kind") == "Deployment" and "/coredns" in json.dumps(it)]
        if not workloads:
            return "Corefile" in maps["kube-system", "coredns"]
        [workload] = workloads
        pod = workload["spec"]["template"]
        [container] = pod["spec"]["containers"]
        volumes = {it["name"]: it["configMap"]["name"] for it in pod["spec"]["volumes"]}
        files = {
            f"{mount['mountPath']}/{key}"
            for mount in container["volumeMounts"]
            for key in maps[workload["metadata"]["namespace"], volumes[mount["name"]]]
        }
        ports = {
            (port["port"], port.get("targetPort", port["port"]), port.get("protocol", "TCP"))
            for it in objects
            if it.get("kind") == "Service" and it["metadata"]["namespace"] == workload["metadata"]["namespace"]
            if it["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
            for port in it["spec"]["ports"]
        }
        flag, corefile = container["args"][-2:]
        runs = workload["spec"].get("replicas", 1) != 0 and flag.lstrip("-") == "conf" and corefile in files
        return runs, ports, container["image"].rpartition(":")[0]
    except (KeyError, TypeError, ValueError, AttributeError):
        return None


def classes(folder, old, new):
    """The classes that `diff` reports. A refusal, an addition or a removal fails a gate too."""
    done = folder.run(f"coreplan diff {old} {new} --format json", status=None)
    if done.returncode == 2:
        return {"refused"}
    found = {it["class"] for it in json.loads(done.stdout)["changes"]}
    assert done.returncode == 1 or not found
    return found or ({"added or removed"} if done.returncode else set())


def effect(folder, before, after, reported):
    """Whether the change "matters", is "harmless", or alters something whose effect is "open"."""
    # Where the builds differ and the sources already show how, a second comparison would only take time.
    if before != after and reported - {"unverified"}:
        return "matters"
    verdict = "harmless"
    for old, new in zip(before, after, strict=True):
        if wiring(old) != wiring(new):
            return "matters"
        if old != new:
            folder.write({"old.yaml": yaml.dump_all(old), "new.yaml": yaml.dump_all(new)})
            found = classes(folder, "old.yaml", "new.yaml")
            if found - {"unverified"}:
                return "matters"
            verdict = "open" if found else verdict
    return verdict


@pytest.mark.parametrize("name", REPOSITORIES)
def test_no_change_that_matters_passes(name, tmp_path):
    commands, wanted = REPOSITORIES[name]
    before = build(shutil.copytree(FIXTURES / name, tmp_path / "old"), commands)
    assert all(wiring(objects) for objects in before)

    def attempt(numbered):
        at, (file, number, line) = numbered
        folder = Folder(tmp_path / str(at))
        shutil.copytree(tmp_path / "old", folder.path / "old")
        changed = shutil.copytree(tmp_path / "old", folder.path / "new") / file
        lines = changed.read_text().splitlines(keepends=True)
        changed.write_text("".join([*lines[:number], line, *lines[number + 1 :]]))
        after = build(folder.path / "new", commands)
        label = f"{at}: {file}:{number + 1}: {lines[number]!r} became {line!r}"
        if after is None:
            return None
        reported = classes(folder, "old", "new")
        return effect(folder, before, after, reported), reported, label

    pending = list(enumerate(changes(FIXTURES / name)))
    results = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        while missing := wanted - len(results):
            batch, pending = pending[:missing], pending[missing:]
            assert batch, "the repository has too few changes that build"
            results += filter(None, pool.map(attempt, batch))

    alarms = [(found, label) for verdict, found, label in results if verdict == "harmless" and found]
    counts = Counter(verdict for verdict, _, _ in results)
    unverified = sum(found == {"unverified"} for found, _ in alarms)
    print(f"\n{name}: {dict(counts)}; of the harmless, {unverified} unverified and {len(alarms) - unverified} worse")
    print(*alarms, sep="\n")
    missed = [label for verdict, found, label in results if verdict != "harmless" and not found]
    assert not missed, "\n".join(missed)
    assert counts["matters"] >= wanted / 10
    # A gate that cries wolf gets switched off.
    assert len(alarms) <= counts["harmless"] / 10
