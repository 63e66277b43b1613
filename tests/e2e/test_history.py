"""What `--base` and a search take from git, and `--via` on each side of a change."""

import json

import pytest
from conftest import Folder

SOUND = ".:53 {\n    forward . 10.0.0.53\n}\n"
REFUSING = ".:53 {\n    acl {\n        block\n    }\n    forward . 10.0.0.53\n}\n"
MISSPELT = SOUND.replace("forward", "foward")
COMMIT = "git add -Af && git commit -qm change"
ADD_SUBMODULE = "git -c protocol.file.allow=always submodule -q add ../inner dns"


def repository(folder, files):
    folder.write(files).run(f"git init -qb main && {COMMIT} && git checkout -qb change")
    return folder


def classes(folder, flags="", status=1):
    printed = folder.run(f"coreplan diff --base main --fail-on lost --format json {flags}", status=status).stdout
    return {it["class"] for it in json.loads(printed)["changes"]}


@pytest.mark.parametrize("file", [".k8s/Corefile", "build/Corefile"])
def test_a_tracked_file_is_searched_though_hidden_or_ignored(folder, file):
    repository(folder, {file: SOUND, ".gitignore": "build\n"}).write({file: REFUSING})
    assert classes(folder) == {"lost"}


def test_files_that_git_would_not_track_are_left_out(folder):
    repository(folder, {"Corefile": SOUND, ".gitignore": "build\n"})
    folder.write({"build/Corefile": MISSPELT, ".terraform/modules/dns/Corefile": MISSPELT}).run("coreplan check")


def test_a_file_of_tests_feeds_no_configuration(folder):
    repository(folder, {"Corefile": SOUND}).write({"coreplan-test.yaml": "coredns: 1.14.7\ntests: []\n"})
    assert classes(folder, status=0) == set()


def test_a_search_runs_no_program_that_the_repository_names(folder):
    repository(folder, {"Corefile": SOUND}).run("git config core.fsmonitor 'touch ran'")
    folder.run("coreplan check && coreplan diff --base main && test ! -e ran")


@pytest.fixture
def outer(folder):
    """A repository whose submodule `dns` has a sound Corefile on main."""
    Folder(folder.path / "inner").write({"Corefile": SOUND}).run(f"git init -qb main && {COMMIT}")
    outer = Folder(folder.path / "outer").write({"own/Corefile": SOUND})
    outer.run(f"git init -qb main && {ADD_SUBMODULE} && {COMMIT} && git checkout -qb change")
    return outer


def test_a_submodule_is_read_at_each_of_its_commits(outer):
    assert classes(outer, status=0) == set()
    outer.write({"dns/Corefile": REFUSING}).run(f"git -C dns commit -qam change && {COMMIT}")
    assert classes(outer) == {"lost"}
    outer.write({"dns/Corefile": MISSPELT}).run("coreplan check --base main", status=1)


def test_a_submodule_that_moved_and_is_not_checked_out_is_unverified(outer):
    outer.write({"dns/Corefile": REFUSING}).run(f"git -C dns commit -qam change && {COMMIT}")
    outer.run("git submodule -q deinit -f dns")
    assert classes(outer) == {"unverified"}
    assert classes(outer, "own", status=0) == set()
    assert classes(outer, "--expect dns", status=0) == {"unverified"}


def test_the_trailer_that_a_failure_prints_lets_it_pass_from_any_folder(folder):
    template = ".:53 {\n{{ if .Private }}\n    forward . 10.0.0.53\n{{ end }}\n}\n"
    repository(folder, {"dns/Corefile": template}).write({"dns/Corefile": template.replace(".53\n", ".54\n")})
    trailer = folder.run("cd dns && coreplan diff --base main", status=1).stdout.splitlines()[-1]
    assert trailer == "DNS-Expect: dns/Corefile"
    folder.run("git commit -qaF -", stdin=f"Move the resolver\n\n{trailer}\n")
    folder.run("coreplan diff --base main && cd dns && coreplan diff --base main")
    # Once it is merged, it excuses no later change.
    folder.run("git branch -f main")
    folder.write({"dns/Corefile": template}).run("coreplan diff --base main", status=1)


def test_a_trailer_may_hold_a_pattern_with_a_comma(folder):
    old = ".:53 {\n    forward . 10.0.0.53\n}\n"
    new = old.replace("{\n", "{\n    rewrite name regex ^db[0-9]{1,2}\\. db.example.org\n")
    repository(folder, {"Corefile": old}).write({"Corefile": new})
    trailer = folder.run("coreplan diff --base main", status=1).stdout.splitlines()[-1]
    assert trailer == r"DNS-Expect: /^db[0-9]{1,2}\./"
    folder.run(r"coreplan diff --base main --expect '/^db[0-9]{1,2}\./'")
    assert "regular expression" in folder.run("coreplan diff --base main --expect '/(/'", status=2).stderr
    folder.run("git commit -qaF -", stdin=f"Pool the databases\n\n{trailer}\n")
    folder.run("coreplan diff --base main")


def test_via_runs_in_an_export_of_each_side(folder):
    script = "#!/bin/sh\ntouch left-behind\ncat link\n"
    folder.write({"site/render": script, "site/text.in": SOUND}).run("chmod +x site/render && ln -s text.in site/link")
    repository(folder, {}).write({"site/text.in": REFUSING})
    assert classes(Folder(folder.path / "site"), "--via ./render") == {"lost"}
    assert not (folder.path / "site/left-behind").exists()


@pytest.mark.parametrize("command", ["check", "list", "render", "query example.org", "diff --base main"])
def test_via_gives_the_input_or_fails(folder, command):
    repository(folder, {"text.in": SOUND}).run(f"coreplan {command} --via 'cat text.in'")
    assert "--via failed" in folder.run(f"coreplan {command} --via 'cat text.in; exit 3'", status=2).stderr


def test_no_file_can_name_a_command(folder):
    folder.write({"Corefile": SOUND, "coreplan.toml": 'via = "touch ran"\n'}).run("coreplan check", status=2)
    assert not (folder.path / "ran").exists()
