"""A long run shows on a terminal that it is getting on, and leaves nothing of that behind."""

import os
import pty
import subprocess

import pytest
from conftest import BINARY

COREFILE = ".:53 {\n    whoami\n    reload\n}\n"
SERVICE = b"apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n"


def waiting_check(folder, stderr):
    """It lasts until the cluster's objects come."""
    folder.write({"Corefile": COREFILE})
    words = [BINARY, "check", "--format", "json", "--cluster", "-"]
    env = folder.env | {"TERM": "xterm"}
    return subprocess.Popen(
        words, cwd=folder.path, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr
    )


def test_a_terminal_gets_a_line_that_is_erased(folder):
    screen, terminal = pty.openpty()
    process = waiting_check(folder, terminal)
    shown = os.read(screen, 4096)
    assert shown.startswith(b"working: ")
    stdout, _ = process.communicate(SERVICE)
    os.write(terminal, b"$")
    while not shown.endswith(b"$"):
        shown += os.read(screen, 4096)
    *_, last, erased, _ = shown.split(b"\r")
    assert erased == b" " * len(last.rstrip())
    assert b"working" not in stdout


def test_a_pipe_gets_none(folder):
    process = waiting_check(folder, subprocess.PIPE)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(timeout=1.5)
    assert process.communicate(SERVICE)[1] == b""
