"""Logs and batches as they reach the command line: from files in any form, from pipes, and without end."""

import gzip
import json
import subprocess

import pytest
from conftest import BINARY

COREFILE = ". {\n    log\n    hosts {\n        10.0.0.9 nas.lan\n    }\n}\n"
LINE = '[INFO] 10.0.0.7:4000 - 1 "A IN nas.lan. udp 25 false 512" NOERROR qr,aa,rd 48 0.0001s\n'
FORMS = {
    "plain": (LINE * 2).encode(),
    "crlf and no final newline": (LINE * 2).replace("\n", "\r\n").rstrip().encode(),
    "cr": (LINE * 2).replace("\n", "\r").encode(),
    "bom": (LINE * 2).encode("utf-8-sig"),
    "powershell": (LINE * 2).replace("\n", "\r\n").encode("utf-16"),
    "gzip": gzip.compress((LINE * 2).encode()),
    "bytes that are not text": LINE.encode() + b"\xff\x00\xfe\n\n" + LINE.encode(),
}


@pytest.mark.parametrize("source", ["dns.log", "- <dns.log"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_log_gives_the_same(form, source, folder):
    folder.write({"Corefile": COREFILE, "dns.log": FORMS[form]})
    replay = json.loads(folder.run(f"coreplan replay -f Corefile --format json {source}").stdout)
    assert (replay["log"]["queries"], replay["agreeing"]) == (2, 2)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("replay dns.log empty.log -f Corefile", "empty.log holds no query"),
        ("diff Corefile Corefile --traffic empty.log", "empty.log holds no query"),
        ("replay missing.log -f Corefile", "cannot read missing.log"),
        ("replay . -f Corefile", "cannot read ."),
        ("replay /dev/zero -f Corefile", "/dev/zero:1: the line is longer than"),
        ("replay - -f -", "standard input cannot hold both"),
    ],
)
def test_a_log_that_shows_nothing_is_an_error(command, said, folder):
    folder.write({"Corefile": COREFILE, "dns.log": LINE, "empty.log": ""})
    assert said in folder.run(f"coreplan {command}", status=2).stderr


def test_drift_fails_the_run(folder):
    folder.write({"Corefile": COREFILE.replace("nas", "tv"), "dns.log": LINE})
    assert "NOERROR in the log, but SERVFAIL here" in folder.run("coreplan replay dns.log", status=1).stdout


def test_a_batch_answers_each_line_before_the_next_comes(folder):
    folder.write({"Corefile": COREFILE})
    words = ["timeout", "60", BINARY, "query", "--batch", "-"]
    with subprocess.Popen(words, cwd=folder.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as batch:
        for name, code in [("nas.lan", "NOERROR"), ("tv.lan", "SERVFAIL")]:
            print(name, file=batch.stdin, flush=True)
            assert json.loads(batch.stdout.readline())["rcode"] == code
    assert batch.returncode == 0


def test_an_endless_batch_stops_with_its_reader(folder):
    done = folder.write({"Corefile": COREFILE}).run("coreplan query --short --batch - < <(yes nas.lan) | head -1")
    assert done.stdout == "10.0.0.9\n"
