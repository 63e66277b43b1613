"""`check` in CI and on a terminal: formats, --base, and users' text in the output."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest
from conftest import BINARY, ROOT

FORMATS = ["text", "json", "sarif", "github", "gitlab"]
SHADOWED = ". {\n    forward . 10.0.0.53\n    hosts {\n        10.0.0.9 nas.lan\n    }\n}\n"
ODD_NAME = "a b,c:d%0A[é]\n::error::x ##[error]\x1b[2J/Corefile"
ODD_TEXT = (
    '. {\n    lgo # ##[error]x ##vso[task.complete] \x1b[31m \x9b \u202e \r::error::cr\n    "a\n::error::b"\n'
    '    "[x](y) {0} %0A ##[warning]"\n    hosts {\n::warning::c\n    }\n}\n'
)


def commands(output):
    """The lines that a GitHub or Azure runner would obey."""
    lines = re.split(r"\r\n|\r|\n", output)
    return [line for line in lines if re.match(r"\s*::[a-zA-Z-]+( .*)?::", line) or re.search(r"##(vso)?\[", line)]


@pytest.mark.parametrize("flags", [*(f"--format {it}" for it in FORMATS), "--diff --unsafe-fixes"])
def test_users_text_steers_no_terminal_and_no_runner(folder, flags):
    folder.write({ODD_NAME: ODD_TEXT, "b/Corefile": ". {\n lgo # ##[error] \x1b\n hosts {\n::error::x\n }\n}\n"})
    done = folder.run(f"coreplan check {flags}", status=1)
    output = done.stdout + done.stderr
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", output)
    if "github" in flags:
        findings = json.loads(folder.run("coreplan check --format json", status=1).stdout)["findings"]
        assert len(commands(output)) == len(findings)
        shape = r"::(error|warning|notice) file=[^,:]+(,[a-zA-Z]+=\d+)+,title=[a-z-]+::.+"
        assert all(re.fullmatch(shape, line) and "##[" not in line for line in commands(output))
    else:
        assert commands(output) == []


def test_json_escapes_change_no_value(folder):
    report = json.loads(folder.write({ODD_NAME: ODD_TEXT}).run("coreplan check --format json", status=1).stdout)
    assert report["findings"][0]["file"] == ODD_NAME


def test_sarif_is_valid(folder):
    schema = json.loads(Path(os.environ.get("SARIF_SCHEMA", ROOT / ".tools/sarif-schema.json")).read_text())
    folder.write({ODD_NAME: ODD_TEXT, "Corefile": SHADOWED, "ok/Corefile": ". {\n    whoami\n}\n"})
    logs = [folder.run(f"coreplan check --format sarif {it}", status=None) for it in [".", "ok", "$PWD/Corefile"]]
    logs = [json.loads(it.stdout) for it in logs]
    for log in logs:
        jsonschema.validate(log, schema)
    run = logs[0]["runs"][0]
    uris = {it["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for it in run["results"]}
    assert all(re.fullmatch(r"[\w./%-]+", uri, re.ASCII) for uri in uris)
    assert {"Corefile", ODD_NAME} <= set(map(unquote, uris))
    assert {it["ruleId"] for it in run["results"]} <= {it["id"] for it in run["tool"]["driver"]["rules"]}
    assert any(r"\[x\](y) {{0}}" in it["message"]["text"] for it in run["results"])
    run["results"][0]["level"] = "fatal"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(logs[0], schema)


def test_gitlab_has_the_fields_that_it_requires(folder):
    issues = json.loads(folder.write({"Corefile": SHADOWED}).run("coreplan check --format gitlab", status=1).stdout)
    [issue] = [it for it in issues if it["check_name"] == "shadowed-backend"]
    assert issue["location"] == {"path": "Corefile", "lines": {"begin": 3}}
    assert issue["severity"] == "major" and issue["description"] and re.fullmatch("[0-9a-f]{32}", issue["fingerprint"])


@pytest.mark.parametrize("flags", ["--diff", "--diff --format json"])
def test_a_preview_shows_no_secret_and_a_fix_keeps_it(folder, flags):
    folder.write({"Corefile": ". {\n    lgo\n    tsig {\n        secret a. aHVudGVy\n    }\n}\n"})
    shown = folder.run(f"coreplan check --unsafe-fixes {flags}", status=1).stdout
    assert ("json" in flags or "secret a. ********" in shown) and "aHVudGVy" not in shown
    folder.run("coreplan check --unsafe-fixes", status=None)
    assert "log\n    tsig {\n        secret a. aHVudGVy\n" in folder.read("Corefile")


def test_base_leaves_only_new_findings(folder):
    def new(status, path="."):
        done = folder.run(f"coreplan check {path} --base start --format json", status=status)
        return [(it["file"], it["line"]) for it in json.loads(done.stdout)["findings"] if it["severity"] != "note"]

    folder.write({"Corefile": SHADOWED, "broken.yaml": "data:\n  Corefile: [\n"})
    folder.run("git init -q && git add . && git commit -qm one && git tag start")
    folder.write({"Corefile": "# moved\n\n" + SHADOWED, "broken.yaml": "data:\n  Corefile: |\n    . {\n    }\n"})
    assert new(0, "Corefile --fail-on note") == new(0, "broken.yaml") == []
    folder.write({"new/Corefile": SHADOWED})
    assert new(1) == new(1, "new") == [("new/Corefile", 3)]
    assert "no commit `nope`" in folder.run("coreplan check --base nope", status=2).stderr


def test_ignores_hold_for_one_configuration(folder):
    toml = '[[configuration]]\nname = "a"\npaths = ["a"]\nignore = ["shadowed-backend"]\n'
    toml += '[[configuration]]\nname = "b"\npaths = ["b"]\nseverity = { shadowed-backend = "error" }\n'
    folder.write({"a/Corefile": SHADOWED, "b/Corefile": SHADOWED, "coreplan.toml": toml})
    findings = json.loads(folder.run("coreplan check --format json", status=1).stdout)["findings"]
    assert [(it["file"], it["severity"]) for it in findings if it["severity"] != "note"] == [("b/Corefile", "error")]
    folder.run("coreplan check --ignore shadowed-backend")
    assert "did you mean `shadowed-backend`" in folder.run("coreplan check --ignore shadow-backend", status=2).stderr


@pytest.mark.parametrize("command", [*(f"check --format {it}" for it in FORMATS), "explain"])
def test_a_closed_pipe_is_no_failure(folder, command):
    folder.write({"Corefile": SHADOWED})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([BINARY, *command.split()], cwd=folder.path, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (int(command != "explain"), b"")


@pytest.mark.parametrize("variables, is_coloured", [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_follows_the_terminal(folder, variables, is_coloured):
    folder.write({"Corefile": SHADOWED})
    screen, terminal = pty.openpty()
    subprocess.run([BINARY, "check"], cwd=folder.path, stdout=terminal, env={"TERM": "xterm"} | variables)
    assert (b"\x1b[" in os.read(screen, 4096)) == is_coloured
    os.close(screen)
    os.close(terminal)
    assert "\x1b" not in folder.run("coreplan check", status=1).stdout


def test_explain_says_when_a_release_is_newer_than_any_known(folder):
    done = folder.run("coreplan explain cache --coredns 9.0.0 --format json")
    assert json.loads(done.stdout)["kind"] == "plugin" and "treated as" in done.stderr


def test_a_brace_left_open_in_a_fragment_is_shown_there(folder):
    folder.write({"Corefile": ". {\n    import part\n    forward . 10.0.0.1\n}\n", "part": "cache 30 {\n"})
    shown = folder.run("coreplan check Corefile", status=1).stdout
    assert "part:1:1" in shown and "its braces are still open" in shown
