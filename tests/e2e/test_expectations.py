import json
import re
import xml.etree.ElementTree as ET

import jsonschema
import pytest
import yaml
from conftest import ROOT

SCHEMA = json.loads((ROOT / "schemas/test.schema.json").read_text())
COREFILE = """\
.:53 {
    rewrite name suffix .old.test .apps.svc.cluster.local
    kubernetes cluster.local
    forward . 192.0.2.53 192.0.2.54
}
corp.internal {
    forward . 10.0.0.54
}
"""
HEADER = """\
services: {apps/web: [10.96.0.20, "fd00::20"]}
cluster:
  - {kind: Service, metadata: {name: pay, namespace: apps}, spec: {type: ExternalName, externalName: pay.corp.internal}}
upstreams: {10.0.0.54: corp.zone}
"""
WEB = "name: web.apps.svc.cluster.local"


def suite(folder, *tests):
    text = HEADER + "tests:\n" + "".join(f"  - {{{test}}}\n" for test in tests)
    zone = "pay.corp.internal. 60 IN A 10.0.0.25\n"
    folder.write({"dns/Corefile": COREFILE, "dns/coreplan-test.yaml": text, "dns/corp.zone": zone})
    return text


def test_a_pass_reports_what_no_test_reached(folder):
    text = suite(
        folder,
        f"{WEB}, answer: 10.96.0.20, rcode: NOERROR, answered_by: kubernetes, never_forwarded_to: '*'",
        "name: web, namespace: apps, type: AAAA, answer: 'fd00::20'",
        "name: pay.apps.svc.cluster.local, answer: [CNAME pay.corp.internal, 10.0.0.25], answered_by: kubernetes",
        "name: gone.apps.svc.cluster.local, rcode: NXDOMAIN, answer: []",
        "name: example.org, forwarded_to: [192.0.2.53, '192.0.2.54:53'], answered_by: forward",
    )
    jsonschema.validate(yaml.safe_load(text), SCHEMA)
    assert folder.run("coreplan test").stdout == "not reached: rewrite at dns/Corefile:2\n5 tests: 5 passed, 0 failed\n"
    folder.write({"dns/coreplan-test.yaml": "\ufeff" + text.replace("\n", "\r\n")}).run("coreplan test dns/Corefile")


@pytest.mark.parametrize(
    ("test", "failure"),
    [
        (f"{WEB}, answer: 10.96.0.2", "expected 10.96.0.2, got A 10.96.0.20"),
        (f"{WEB}, answer: []", "expected nothing, got A 10.96.0.20"),
        (f"{WEB}, rcode: NXDOMAIN", "expected NXDOMAIN, got NOERROR"),
        (f"{WEB}, answered_by: hosts", "but it came from `kubernetes`"),
        (f"{WEB}, forwarded_to: 192.0.2.53", "but it goes nowhere"),
        ("name: example.org, forwarded_to: 192.0.2.53", "but it goes to 192.0.2.53:53, 192.0.2.54:53"),
        ("name: example.org, never_forwarded_to: 192.0.2.54", "example.org. is forwarded to 192.0.2.54:53"),
        ("name: example.org, rcode: NOERROR", "under `upstreams:`"),
        ("name: web.old.test, answer: 10.96.0.20", "not the name asked"),
    ],
)
def test_a_failure_says_why_and_shows_the_trace(folder, test, failure):
    suite(folder, f"title: a <b> & c, {test}")
    printed = folder.run("coreplan test --junit junit.xml", status=1).stdout
    assert printed.startswith("FAIL dns/coreplan-test.yaml:6: a <b> & c on ")
    assert failure in printed
    assert "server block .:53" in printed
    case = ET.fromstring(folder.read("junit.xml")).find("testsuite/testcase")
    assert case.get("name") == "a <b> & c"
    assert failure in case.find("failure").get("message")


def test_every_configuration_is_tested_unless_one_is_selected(folder):
    tests = "tests:\n  - {name: example.org, forwarded_to: 10.0.0.1}\n"
    folder.write(
        {"a/Corefile": ". {\n forward . 10.0.0.1\n}", "b/Corefile": ". {\n forward\n}", "coreplan-test.yaml": tests}
    )
    results = json.loads(folder.run("coreplan test --format json", status=1).stdout)["results"]
    assert [len(result["failures"]) for result in results] == [0, 1]
    assert "would not start" in results[1]["failures"][0]
    folder.write({"coreplan-test.yaml": f"select: {results[0]['configuration']}\n{tests}"}).run("coreplan test")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tests:\n  - name: a\n", "coreplan-test.yaml:2:5: this test expects nothing"),
        ("tests:\n  - name: a\n    anser: b\n", "coreplan-test.yaml:3:5: unknown field `anser`"),
        ("tests:\n  - name: a\n    type: Q\n    rcode: NOERROR\n", "`Q` is not a record type"),
        ("services: {web: 10.0.0.1}\ntests: [{name: a, rcode: NOERROR}]", "coreplan-test.yaml:1:12: expected"),
        ("tests: []", "there are no tests here"),
    ],
)
def test_a_bad_file_is_refused_at_its_place(folder, text, message):
    assert (
        message
        in folder.write({"Corefile": COREFILE, "coreplan-test.yaml": text}).run("coreplan test", status=2).stderr
    )


@pytest.mark.parametrize(("text", "schema"), [("x: 1", SCHEMA), ("tests: [{x: 1}]", SCHEMA["definitions"]["test"])])
def test_the_schema_has_the_keys_that_are_read(folder, text, schema):
    said = folder.write({"coreplan-test.yaml": text}).run("coreplan test", status=2).stderr
    assert re.findall(r"`(\w+)`", said.partition("expected one of")[2]) == list(schema["properties"])
