"""What the end-to-end tests share. COREPLAN names the binary."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("COREPLAN", ROOT / "target/debug/coreplan")).resolve()


class Folder:
    """A scratch folder, in which commands run with coreplan on the PATH."""

    def __init__(self, path):
        self.path = path
        identity = {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
        self.env = os.environ | identity | {"PATH": f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}"}
        self.env.pop("CLICOLOR_FORCE", None)

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def run(self, command, stdin="", status=0, timeout=120):
        """Runs a shell command, which must exit with `status` unless that is None."""
        words = ["bash", "-o", "pipefail", "-c", command]
        done = subprocess.run(
            words, cwd=self.path, env=self.env, input=stdin, capture_output=True, text=True, timeout=timeout
        )
        assert status in (None, done.returncode), f"{command}: exit {done.returncode}\n{done.stdout}{done.stderr}"
        return done


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
