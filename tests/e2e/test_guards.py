"""No command's report shows a secret or steers a terminal, and none fails on a closed pipe.

`check` and its formats have cases of their own in test_check.py.
"""

import os
import re
import subprocess

import pytest
from conftest import BINARY

OLD, NEW, PASSWORD = "b2xkIHNlY3JldA==", "bmV3IHNlY3JldA==", "hunter22"
ODD = "\x1b[31m\u202e##[error]"
COREFILE = f""".:53 {{
 tsig {{
 secret key. {OLD}
 }}
 etcd lan {{
 credentials me {PASSWORD}
 fallthrough
 }}
 log . "{ODD}
::error::x"
 forward . 10.0.0.1
}}
"""
FILES = {
    "dns/Corefile": COREFILE,
    "dns/coreplan-test.yaml": 'tests:\n  - {title: "\\e[31m ##[error]", name: a.test, rcode: NXDOMAIN}\n',
    "next/Corefile": COREFILE.replace(OLD, NEW).replace("10.0.0.1", "10.0.0.2"),
    f"bad{ODD}/Corefile": COREFILE.replace(OLD, f"{OLD} {ODD}").replace(PASSWORD, f"{PASSWORD} more"),
    "old/Corefile": f". {{\n etcd lan {{\n credentials me {PASSWORD}\n }}\n proxy . 10.0.0.1 # {ODD}\n}}\n",
    "dns.log": f'{ODD}\n[INFO] 10.0.0.7:1 - 1 "A IN ##[error].test. udp 30 false 512" NOERROR qr,rd 64 0.1s\n',
    "key.overlay": f"tsig {{\n secret key. {NEW}\n}}\n",
}
MERGE = "merge dns --overlay key.overlay"
REPORTS = [
    "list",
    "test dns",
    "query a.lan -f dns",
    "query a.lan -f bad*",
    "diff dns next",
    "diff dns bad*",
    "diff dns next --traffic dns.log",
    "replay dns.log -f dns",
    "replay dns.log -f bad*",
    "fmt --check dns bad*",
    "fmt --diff dns bad*",
    f"{MERGE} --check",
    f"{MERGE} --diff",
    f"{MERGE} --diff --emit eks --output values.json",
    "merge bad* --overlay key.overlay",
    "migrate old --from 1.3.1 --to 1.6.9 --diff",
    "migrate bad* --from 1.12.0 --to 1.14.0",
]


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize("command", REPORTS)
def test_a_report_shows_no_secret_and_steers_nothing(command, form, folder):
    done = folder.write(FILES).run(f"coreplan {command} --format {form} 2>&1", status=None)
    assert done.returncode in (0, 1) and done.stdout, done.stdout
    assert not re.search(f"(?i){OLD}|{NEW}|{PASSWORD}", done.stdout)
    assert not re.search(r"(?m)[\x00-\x08\x0b-\x1f\u202e]|##\[|^\s*::error", done.stdout)


def test_a_changed_secret_shows_as_a_change(folder):
    shown = folder.write(FILES).run(f"coreplan {MERGE} --diff").stdout
    assert f"- secret key. {'*' * len(OLD)}\n+ secret key. {'*' * len(NEW)}\n" in shown


@pytest.mark.parametrize("command", ["render dns", "fmt - <dns/Corefile", MERGE, "migrate dns --to 1.14.7"])
def test_a_document_is_exact(command, folder):
    shown = folder.write(FILES).run(f"coreplan {command}").stdout
    assert PASSWORD in shown and ODD in shown


@pytest.mark.parametrize("command", [*REPORTS, MERGE, "render dns", "query --batch - -f dns", "--help"])
def test_closed_pipes_change_no_status(command, folder):
    status = folder.write(FILES).run(f"coreplan {command}", stdin="a.lan A\n", status=None).returncode
    reader, writer = os.pipe()
    os.close(reader)
    words = ["bash", "-c", f'"$0" {command}', BINARY]
    done = subprocess.run(words, cwd=folder.path, input=b"a.lan A\n", stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == status
