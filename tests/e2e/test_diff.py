"""`coreplan diff` on folders and on git history."""

import json

import pytest
from conftest import BINARY, ROOT

STOCK = ".:53 {\n    forward . 10.0.0.1\n    cache 30\n}\n"
STUB = "corp.internal {\n    forward . 10.0.0.53\n}\n"
COMMIT = "git add -A && git commit -qm step"


def diff(folder, words, status=1):
    return json.loads(folder.run(f"coreplan diff {words} --format json", status=status).stdout)


@pytest.fixture
def repository(folder):
    """On the branch `work`, which left `main` before main's last commit."""
    folder.write({"dns/Corefile": STOCK + "import extra\n", "dns/shared": "", "gone/Corefile": STOCK})
    folder.run(f"ln -s shared dns/extra && git init -qb main && {COMMIT} && git branch work")
    folder.write({"gone/Corefile": STOCK.replace("30", "5")}).run(f"{COMMIT} && git checkout -q work")
    return folder


def test_folders_are_paired_by_name_and_changes_are_grouped(folder):
    folder.write({f"old/c{at:02}/Corefile": STOCK for at in range(51)})
    folder.write({f"new/c{at:02}/Corefile": STOCK + STUB * (2 if at == 7 else 1) for at in range(1, 52)})
    found = diff(folder, "old new")
    assert (found["added"], found["removed"]) == (["new/c51/Corefile"], ["old/c00/Corefile"])
    broken, rerouted = found["changes"]
    assert (broken["class"], broken["configurations"], broken["witness"]) == ("broken", ["new/c07/Corefile"], None)
    assert (rerouted["class"], len(rerouted["configurations"])) == ("rerouted", 49)
    assert set(rerouted["witness"]) == {"name", "type", "client", "server"}
    assert len(folder.run("coreplan diff old new --format markdown", status=1).stdout.splitlines()) < 50
    assert len(diff(folder, "old new --select new/c07/Corefile")["changes"]) == 1


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("", 1),
        ("--fail-on lost", 0),
        ("--fail-on rerouted", 1),
        ("--fail-on never", 0),
        ("--expect corp.internal", 0),
        ("--expect git.corp.internal", 1),
        ("--expect corp.internal --require-complete", 0),
        ("--expect a..b", 2),
        ("extra", 2),
    ],
)
def test_exit_status(folder, flags, status):
    folder.write({"old": STOCK, "new": STOCK + STUB}).run(f"coreplan diff old new {flags}", status=status)


def test_a_gap_fails_by_its_class_or_on_request(folder):
    folder.write({"old": ". {\n file a.db\n}", "new": ". {\n file b.db\n}"})
    assert [it["class"] for it in diff(folder, "old new")["changes"]] == ["unverified"]
    folder.run("coreplan diff old new --fail-on broken")
    assert not diff(folder, "old new --fail-on broken --require-complete")["complete"]


def test_base_is_the_merge_base_and_links_are_followed_in_it(repository):
    assert diff(repository, "--base main", status=0)["complete"]
    repository.write({"dns/shared": STUB})
    for command in ["coreplan diff --base main", "cd dns && coreplan diff --base main $PWD/Corefile"]:
        found = json.loads(repository.run(f"{command} --format json", status=1).stdout)
        assert [change["names"] for change in found["changes"]] == [["*.corp.internal"]]


def test_paths_may_be_new_or_deleted(repository):
    repository.write({"fresh/Corefile": STOCK}).run("rm -r gone")
    found = diff(repository, "--base main")
    assert (found["added"], found["removed"]) == (["fresh/Corefile"], ["gone/Corefile"])
    assert diff(repository, "--base main fresh")["added"] == ["fresh/Corefile"]
    assert diff(repository, "--base main gone")["removed"] == ["gone/Corefile"]
    assert "no such file" in repository.run("coreplan diff --base main slip", status=2).stderr


def test_a_bad_base_is_explained(repository):
    assert "git knows no commit `--all`" in repository.run("coreplan diff --base=--all", status=2).stderr
    repository.run('git clone -q --depth 1 "file://$PWD" shallow')
    assert "--unshallow" in repository.run("cd shallow && coreplan diff --base origin/main", status=2).stderr


def test_a_platform_version_brings_its_release(folder):
    (compared,) = diff(folder, "--platform k3s@1.22 --to k3s@1.33", status=None)["configurations"]
    assert compared["coredns_before"] != compared["coredns_after"]
    assert "not a known platform" in folder.run("coreplan diff --platform k3s --to k4s@1.33", status=2).stderr


def test_generated_pairs(folder):
    folder.run(f"{ROOT}/tests/conformance/pairs {BINARY} --seed 2 --count 12 --copies 3", timeout=600)
