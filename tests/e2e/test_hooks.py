"""The commit hooks under real pre-commit, with the built binary. test_install.py has pre-commit build its own."""

import shutil

import pytest
import recipes
from conftest import ROOT, Folder

HOOKS = ".pre-commit-hooks.yaml"
UNTIDY = "corp.internal:53 {\n    forward   .   10.0.0.53\n}\n"
TEMPLATE = "kind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n{{- toYaml .Values.more | nindent 2 }}\n"


@pytest.fixture
def repository(folder):
    source = Folder(folder.path / "source").write({HOOKS: (ROOT / HOOKS).read_text()})
    source.run("git init -q && git add . && git commit -qm hooks")
    user = Folder(folder.path / "user")
    shutil.copytree(ROOT / "examples/gitops", user.path / "gitops")
    user.write({"edge/Corefile": recipes.SOUND + "import zones/*\n", "edge/zones/old": UNTIDY.replace("corp", "old")})
    return recipes.with_hooks(user, source)


@pytest.mark.parametrize(
    ("file", "added"),
    [
        ("edge/zones/root", recipes.SOUND),
        ("gitops/base/coredns.yaml", "    corp.internal:53 {\n        forward . 10.0.0.53\n    }\n"),
    ],
)
def test_a_part_that_is_sound_alone_is_checked_with_the_whole(repository, file, added):
    repository.run(f"cat >> {file} && git add .", stdin=added)
    assert "duplicate-zone" in repository.run("git commit -m change", status=1).stderr


def test_unrelated_files_pass_in_silence(repository):
    repository.write({"edge/Corefile": recipes.BROKEN}).run("git commit -qam broken --no-verify")
    repository.write({"app.yaml": "a:   1\n", "bad.yaml": "a: [\n", "chart/templates/a.yaml": TEMPLATE, "--fix": "\n"})
    said = repository.run("git add . && pre-commit run --verbose").stdout
    assert said.count("Passed") == 2
    assert [line for line in said.splitlines() if line and not line.startswith(("- ", "coreplan ", "[INFO]"))] == []


def test_only_the_commits_files_are_formatted(repository):
    repository.write({"edge/zones/corp": UNTIDY}).run("git add . && git commit -m change", status=1)
    assert repository.read("edge/zones/corp") == UNTIDY.replace("   .   ", " . ")
    assert repository.run("git diff --name-only").stdout == "edge/zones/corp\n"
    repository.run("git commit -am change")
