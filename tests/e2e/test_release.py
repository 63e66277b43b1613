"""The files of a release, and how the Action gets its binary from them or else from a build.

The release is served on loopback. Cargo is a script here that copies the built binary; test_install.py has the real one.
"""

import functools
import http.server
import shutil
import threading
import tomllib

import pytest
import recipes
from conftest import BINARY, ROOT, Folder
from runner import act
from test_gates import pull_request

TAG = "v" + tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
DOWNLOADS = f"/owner/tool/releases/download/{TAG}"
ARCHIVE = "coreplan-linux-x64.tar.gz"
ANNOTATION = "::error file=dns/Corefile,line=3,"
# The archives hold this in place of the unoptimised binary, which takes seconds to compress.
PROGRAM = f'#!/bin/sh\nexec "{BINARY}" "$@"\n'
CARGO = """#!/bin/bash
echo "cargo was run"
mkdir -p "${*: -1}/bin" && cp "$(dirname "$0")/../program" "${*: -1}/bin/coreplan"
"""


class Releases(http.server.SimpleHTTPRequestHandler):
    """Like GitHub, it sends each download on to another address."""

    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path.startswith(DOWNLOADS):
            self.send_response(302)
            self.send_header("Location", self.path.removeprefix(DOWNLOADS))
            self.end_headers()
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("release")).write({"coreplan": PROGRAM, "coreplan.exe": PROGRAM})
    folder.run(f"""set -e; chmod +x coreplan*
        {ROOT}/scripts/release archive dist linux-x64 "$PWD/coreplan"
        {ROOT}/scripts/release archive dist windows-x64 "$PWD/coreplan.exe"
        {ROOT}/scripts/release checksums dist""")
    return folder.path / "dist"


@pytest.fixture
def server(dist, folder):
    shutil.copytree(dist, folder.path / "served")
    handler = functools.partial(Releases, directory=folder.path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def clone(folder, server):
    """A broken pull request on a runner that has no coreplan."""
    folder.write({"bin/cargo": CARGO, "program": PROGRAM}).run("chmod +x bin/cargo program")
    clone = pull_request(folder, recipes.BROKEN)
    clone.env |= {"PATH": f"{folder.path}/bin:/usr/bin:/bin", "no_proxy": "127.0.0.1"}
    clone.env["GITHUB_SERVER_URL"] = f"http://127.0.0.1:{server.server_port}"
    return clone


def action_at(folder, ref):
    """The Action's own files, where a runner puts them."""
    action = Folder(folder.path / "_actions/owner/tool" / ref)
    action.write({"Cargo.toml": (ROOT / "Cargo.toml").read_text(), "Cargo.lock": "", "crates/main.rs": "old"})
    shutil.copytree(ROOT / "integrations", action.path / "integrations")
    return action


def test_a_tag_takes_the_binary_of_its_release(folder, clone):
    log = act(clone, 1, action_at(folder, TAG).path).log
    assert ANNOTATION in log and "cargo was run" not in log
    assert not (folder.path / "cache").exists()


def test_a_windows_runner_takes_the_zip_file(folder, clone):
    action = action_at(folder, TAG)
    clone.env |= {"RUNNER_OS": "Windows", "RUNNER_ARCH": "X64", "RUNNER_TEMP": str(folder.path)}
    clone.env |= {"GITHUB_ACTION_PATH": str(action.path), "GITHUB_PATH": f"{folder.path}/path"}
    clone.run(f"{action.path}/integrations/github/install.sh download")
    assert clone.run(f"{folder.read('path').strip()}/coreplan.exe --version").stdout == f"coreplan {TAG[1:]}\n"


@pytest.mark.parametrize(
    "damage", [f"echo >> {ARCHIVE}", "sed -i /linux/d SHA256SUMS", ": > SHA256SUMS", "echo '<html>' > SHA256SUMS"]
)
def test_a_binary_that_is_not_the_published_one_fails_the_job(folder, clone, damage):
    folder.run(f"cd served && {damage}")
    log = act(clone, 2, action_at(folder, TAG).path).log
    assert "does not have the checksum" in log and "cargo was run" not in log
    assert list((folder.path / "runner").rglob("coreplan")) == []


@pytest.mark.parametrize("missing", ["*", ARCHIVE])
def test_a_tag_without_a_binary_is_built(folder, clone, missing):
    folder.run(f"rm served/{missing}")
    log = act(clone, 1, action_at(folder, TAG).path).log
    assert ANNOTATION in log and "cargo was run" in log


@pytest.mark.parametrize("ref", ["main", "0123456789abcdef0123456789abcdef01234567", "v0.0.1"])
def test_any_other_ref_is_built_once_for_its_sources(folder, clone, server, ref):
    action = action_at(folder, ref)

    def builds():
        log = act(clone, 1, action.path, base="").log
        assert ANNOTATION in log
        return "cargo was run" in log

    assert [builds(), builds()] == [True, False]
    action.write({"crates/main.rs": "new"})
    assert builds()
    assert server.asked == []


def test_a_runner_without_rust_is_told_what_to_do(folder, clone):
    folder.run("rm bin/cargo && cd bin && ln -s /usr/bin/{bash,tr,sed,find,sort,sha256sum} .")
    clone.env["PATH"] = f"{folder.path}/bin"
    assert "This runner has no Rust" in act(clone, 2, action_at(folder, "main").path).log


def test_an_archive_holds_the_manual_and_completions(dist):
    names = Folder(dist).run(f"sha256sum --check --quiet SHA256SUMS && tar -tzf {ARCHIVE}").stdout.split()
    wanted = ["coreplan", "LICENSE", "man/coreplan-check.1", "completions/zsh"]
    assert {f"coreplan-linux-x64/{name}" for name in wanted} <= set(names)


def test_every_package_has_the_version_of_the_tag(folder):
    folder.run(f"{ROOT}/scripts/release version {TAG}")
    folder.run(f"{ROOT}/scripts/release version v0.0.1", status=1)


def test_the_trial_for_other_systems_passes_on_this_one(folder):
    folder.run(f"{ROOT}/scripts/smoke {BINARY}")
