#!/usr/bin/env python3
"""Measures how soon the language server answers after 50 quick edits in a tree of 500 clusters.

It exits with status 1 if the median wait is over a second for diagnostics, or over 100 ms for a hover.
"""

import argparse
import json
import queue
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from workloads import STOCK, Files, clusters, config_map, write

Message = dict[str, Any]

CLUSTERS = 500
EDITS = 50
SECONDS_BETWEEN_EDITS = 0.02
ROUNDS = 5


class Waits(NamedTuple):
    """The seconds from the last edit."""

    hover: float
    diagnostics: float


TARGETS = Waits(hover=0.1, diagnostics=1.0)


class Editor:
    def __init__(self, binary: Path, root: Path) -> None:
        self.server = subprocess.Popen([binary, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.arrivals: queue.Queue[tuple[float, Message]] = queue.Queue()
        self.received: list[tuple[float, Message]] = []
        threading.Thread(target=self.listen, daemon=True).start()
        self.send(id="start", method="initialize", params={"rootUri": root.as_uri(), "capabilities": {}})
        self.await_message(lambda message: message.get("id") == "start")
        self.send(method="initialized", params={})

    def listen(self) -> None:
        assert self.server.stdout
        while header := self.server.stdout.readline():
            self.server.stdout.readline()
            body = self.server.stdout.read(int(header.split(b":")[1]))
            self.arrivals.put((time.perf_counter(), json.loads(body)))

    def send(self, **message: Any) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def await_message(self, is_wanted: Callable[[Message], bool]) -> tuple[float, Message]:
        """The first such message, with the time at which it came."""
        while not (found := [arrival for arrival in self.received if is_wanted(arrival[1])]):
            self.received.append(self.arrivals.get(timeout=120))
        return found[0]

    def await_diagnostics(self, version: int) -> tuple[float, Message]:
        return self.await_message(lambda message: message.get("params", {}).get("version") == version)


def measure(binary: Path, file: Path, root: Path) -> Waits:
    """Types a comment into the Corefile in `file`, ends with a mistake, and asks for a hover at once."""
    editor = Editor(binary, root)
    try:
        text, uri = file.read_text(), file.as_uri()
        editor.send(method="textDocument/didOpen", params={"textDocument": {"uri": uri, "version": 0, "text": text}})
        editor.await_diagnostics(0)
        for version in range(1, EDITS + 1):
            time.sleep(SECONDS_BETWEEN_EDITS)
            word = "lop" if version == EDITS else "loop"
            changes = [{"text": text.replace(" loop\n", f" {word} # {'a' * version}\n")}]
            document = {"uri": uri, "version": version}
            editor.send(method="textDocument/didChange", params={"textDocument": document, "contentChanges": changes})
        edited = time.perf_counter()
        above = text[: text.index("cache")].split("\n")
        position = {"line": len(above) - 1, "character": len(above[-1])}
        editor.send(id="hover", method="textDocument/hover", params={"textDocument": document, "position": position})
        hovered, hover = editor.await_message(lambda message: message.get("id") == "hover")
        checked, published = editor.await_diagnostics(EDITS)
        assert "cache" in hover["result"]["contents"]["value"]
        assert any("`lop`" in finding["message"] for finding in published["params"]["diagnostics"])
        return Waits(hovered - edited, checked - edited)
    finally:
        editor.server.kill()
        editor.server.wait()


def one_folder() -> Files:
    return {name.replace("/coredns.yaml", ".yaml"): text for name, text in clusters(CLUSTERS).items()}


def overlays() -> Files:
    """Each cluster is a Kustomize overlay that adds a key to one base, so an edit of the base reaches them all."""
    base = STOCK.replace("    ready\n", "    ready\n    import /etc/coredns/*.override\n")
    files = {"base/kustomization.yaml": "resources: [coredns.yaml]\n", "base/coredns.yaml": config_map(base)}
    for number in range(CLUSTERS):
        patch = config_map(f"rewrite name exact git.c{number}.test gitea.apps.svc.cluster.local\n")
        folder = f"clusters/c{number}"
        files[f"{folder}/kustomization.yaml"] = "resources: [../../base]\npatches: [{path: dns.yaml}]\n"
        files[f"{folder}/dns.yaml"] = patch.replace("Corefile:", "own.override:")
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda path: Path(path).resolve())
    binary = parser.parse_args().binary
    are_met = True
    for title, files, edited in (
        ("a folder for each cluster", clusters(CLUSTERS), "clusters/c7/coredns.yaml"),
        ("all clusters in one folder", one_folder(), "clusters/c7.yaml"),
        ("a base that all clusters read", overlays(), "base/coredns.yaml"),
    ):
        with tempfile.TemporaryDirectory() as temporary:
            root = Path(temporary).resolve()
            write(root, files)
            subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
            rounds = [measure(binary, root / edited, root) for _ in range(ROUNDS)]
        waits = Waits(*map(statistics.median, zip(*rounds, strict=True)))
        print(f"{title}: hover after {waits.hover * 1000:.0f} ms, diagnostics after {waits.diagnostics * 1000:.0f} ms")
        are_met &= waits.hover <= TARGETS.hover and waits.diagnostics <= TARGETS.diagnostics
    sys.exit(not are_met)


if __name__ == "__main__":
    main()
