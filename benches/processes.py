"""What a whole process costs."""

import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    """In seconds. The CPU time is that of all threads, in user and kernel mode."""

    wall: float
    cpu: float


def finish(process: subprocess.Popen[bytes], started: float) -> Cost:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime)


@dataclass
class Command:
    words: Sequence[str | Path]
    folder: Path
    status: int = 0

    def cost(self) -> Cost:
        started = time.perf_counter()
        process = subprocess.Popen(self.words, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        cost = finish(process, started)
        self.require(process.returncode, "")
        return cost

    def output(self) -> str:
        done = subprocess.run(self.words, cwd=self.folder, capture_output=True, text=True)
        self.require(done.returncode, done.stdout[-2000:] + done.stderr)
        return done.stdout

    def megabytes(self) -> float:
        """The peak resident size. A child of this script would inherit the script's own peak, so GNU time starts it."""
        report = self.folder / "peak"
        Command(["time", "-f", "%M", "-o", report, *self.words], self.folder, self.status).cost()
        return int(report.read_text().split()[-1]) * 1024 / 1e6

    def require(self, status: int, printed: str) -> None:
        if status != self.status:
            sys.exit(f"{' '.join(map(str, self.words))} ended with status {status}, not {self.status}\n{printed}")


def serving(coredns: Path, folder: Path, work: Callable[[], object] = lambda: None) -> Cost:
    """Starts CoreDNS on the folder's Corefile, and kills it after `work`."""
    started = time.perf_counter()
    process = subprocess.Popen([coredns], cwd=folder, stdout=subprocess.PIPE)
    assert process.stdout
    with process.stdout:
        try:
            # It prints its version once it listens.
            if not any(line.startswith(b"CoreDNS-") for line in process.stdout):
                sys.exit(f"{coredns} did not start")
            work()
        finally:
            process.kill()
        return finish(process, started)


def medians(rounds: int, *runs: Callable[[], Cost]) -> list[Cost]:
    """The runs take turns, so that a change in the machine's load meets them all."""
    costs = zip(*([run() for run in runs] for _ in range(rounds)), strict=True)
    return [Cost(*map(statistics.median, zip(*each, strict=True))) for each in costs]


def loopback_socket() -> socket.socket:
    bound = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    bound.bind(("127.0.0.1", 0))
    return bound


def free_port() -> int:
    with loopback_socket() as bound:
        return int(bound.getsockname()[1])
