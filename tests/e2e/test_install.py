"""Installs coreplan as the manual says, but unoptimised and with the checkout's target folder, to save compiling."""

import os
import shlex
import shutil
import sys

import pytest
import recipes
from conftest import BINARY, ROOT, Folder
from runner import act
from test_gates import pull_request

pytestmark = pytest.mark.install

TARGET = (ROOT / os.environ.get("CARGO_TARGET_DIR", "target")).resolve()
# With only these, the commit and so Cargo's checkout stay the same until the code changes.
SOURCES = "Cargo.toml Cargo.lock benches crates xtask pyproject.toml .pre-commit-hooks.yaml README.md LICENSE"
LONG = 1800


def builder(path):
    folder = Folder(path)
    paths = [it for it in folder.env["PATH"].split(os.pathsep) if it != str(BINARY.parent)]
    folder.env |= {"CARGO_TARGET_DIR": str(TARGET), "MATURIN_PEP517_ARGS": "--profile dev"}
    folder.env["PATH"] = os.pathsep.join(paths)
    return folder


@pytest.fixture(scope="module")
def source():
    """A repository with the working tree's sources."""
    source = Folder(TARGET / "install-source")
    shutil.rmtree(source.path, ignore_errors=True)
    names = Folder(ROOT).run(f"git ls-files --cached --others --exclude-standard {SOURCES}").stdout.splitlines()
    source.write({name: (ROOT / name).read_bytes() for name in names if (ROOT / name).exists()})
    source.env |= {f"GIT_{who}_DATE": "2026-01-01T00:00:00Z" for who in ("AUTHOR", "COMMITTER")}
    source.run("git init -qb main && git add . && git commit -qm sources")
    return source


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    dist = tmp_path_factory.mktemp("wheel") / "dist"
    builder(ROOT).run(recipes.script("maturin").replace("--profile dist --out dist", f"--out {dist}"), timeout=LONG)
    return dist


def assert_works(user, binary):
    user.env = {"PATH": "/usr/bin:/bin"}
    assert "not-in-release" in user.write({"Corefile": recipes.BROKEN}).run(f"{binary} check", status=1).stdout


def test_the_wheel_needs_no_rust(dist):
    user = Folder(dist.parent)
    user.env["PATH"] = f"{user.path}/venv/bin:/usr/bin:/bin"
    user.run(f"{sys.executable} -m venv venv && {recipes.script('pip install')} --no-index")
    assert_works(user, "venv/bin/coreplan")


@pytest.mark.usefixtures("dist")
def test_pre_commit_builds_its_own_and_stops_a_bad_commit(source, tmp_path):
    user = recipes.with_hooks(builder(tmp_path / "user"), source)
    # That makes pre-commit clone without building. Cargo takes old files for those of the wheel's build.
    user.run("pre-commit install-hooks && find $PRE_COMMIT_HOME -type f -exec touch -t 200001010000 {} +")
    user.run("sed -i s/-system// .pre-commit-config.yaml && git commit -qam 'use the default'", timeout=LONG)
    assert user.run("$PRE_COMMIT_HOME/repo*/py_env*/bin/coreplan --version").stdout.startswith("coreplan ")
    refused = user.write({"Corefile": recipes.BROKEN}).run("git add . && git commit -m bad", status=1)
    assert "not-in-release" in refused.stderr


@pytest.mark.usefixtures("dist")
def test_cargo_installs_from_a_git_url(source, tmp_path):
    # Cargo does not look at the age of its own checkout's files, so this reuses the wheel's build too.
    user = builder(tmp_path)
    install = recipes.script("cargo install").replace("URL-OF-THIS-REPOSITORY", f"file://{source.path}")
    user.run(f"{install} --debug --root home", timeout=LONG)
    assert os.listdir(tmp_path / "home/bin") == ["coreplan"]
    assert_works(user, "home/bin/coreplan")


@pytest.mark.usefixtures("dist")
def test_the_action_builds_coreplan_if_the_runner_has_none(folder):
    clone = pull_request(folder, recipes.BROKEN)
    cargo = f'#!/bin/sh\nPATH={shlex.quote(os.environ["PATH"])} exec cargo "$@" --debug\n'
    folder.write({"bin/cargo": cargo}).run("chmod +x bin/cargo")
    clone.env |= {"PATH": f"{folder.path}/bin:/usr/bin:/bin", "CARGO_TARGET_DIR": str(TARGET)}
    assert "::error file=dns/Corefile,line=3," in act(clone, 1)[0]
    assert [path.name for path in folder.path.glob("cache/*/*")] == ["coreplan"]


def test_the_image_copies_all_that_cargo_needs(tmp_path):
    copied = [
        line.split()[1:-1]
        for line in (ROOT / "Dockerfile").read_text().split("\nFROM ")[0].splitlines()
        if line.startswith("COPY ")
    ]
    paths = [path for line in copied for path in line]
    assert {f"!{path}" for path in paths} <= set((ROOT / ".dockerignore").read_text().split())
    names = Folder(ROOT).run(f"git ls-files {shlex.join(paths)}").stdout.splitlines()
    image = builder(tmp_path)
    image.write({name: (ROOT / name).read_bytes() for name in names})
    assert "coreplan-cli" in image.run("cargo tree --locked --depth 0 --package coreplan-cli").stdout
