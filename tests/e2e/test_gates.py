"""The GitHub Action's step and the GitLab job's script, run against scratch repositories."""

import json
import shutil

import pytest
import recipes
import yaml
from conftest import ROOT, Folder
from runner import act

REROUTED = recipes.SOUND + "corp.internal:53 {\n    forward . 10.0.0.54\n}\n"
SHADOWED = ".:53 {\n    hosts {\n        10.0.0.9 nas.lan\n    }\n    forward . 10.0.0.53\n}\n"


def pull_request(folder, after, before=recipes.SOUND, file="dns/Corefile", message="change"):
    """A clone as actions/checkout leaves it: the merge commit alone, without its parents or any branch."""
    origin = Folder(folder.path / "origin").write({file: before})
    origin.run("git init -qb main && git add . && git commit -qm base && git checkout -q --detach")
    origin.write({file: after}).run("git commit -qaF - --allow-empty", stdin=message)
    origin.run("git update-ref refs/pull/1/merge $(git commit-tree -m merge -p main -p HEAD HEAD^{tree})")
    folder.run(f"git init -q clone && git -C clone remote add origin file://{origin.path}")
    clone = Folder(folder.path / "clone")
    clone.run("git fetch -q --depth 1 origin +refs/pull/1/merge:refs/remotes/pull/1/merge")
    clone.run("git checkout -q refs/remotes/pull/1/merge")
    return clone


def sarif_rules(clone, outputs):
    return [it["ruleId"] for it in json.loads(clone.read(outputs["sarif-file"]))["runs"][0]["results"]]


def test_a_broken_corefile_is_annotated_logged_and_summarised(folder):
    clone = pull_request(folder, recipes.BROKEN)
    log, summary, outputs = act(clone, 1)
    assert "::error file=dns/Corefile,line=3," in log
    assert "broken" in summary
    assert "not-in-release" in sarif_rules(clone, outputs)
    assert clone.run("git status --porcelain").stdout == ""


@pytest.mark.parametrize(
    ("inputs", "status"),
    [
        ({}, 0),
        ({"fail_on_change": "rerouted"}, 1),
        ({"fail_on_change": "rerouted", "expect": "other.test\r\n\n corp.internal \n"}, 0),
    ],
)
def test_a_change_is_summarised_and_fails_only_if_asked(folder, inputs, status):
    log, summary, _ = act(pull_request(folder, REROUTED), status, **inputs)
    assert "corp.internal" in summary and "10.0.0.54" in summary
    assert ("::error" in log) == bool(status)


def test_a_log_weighs_the_change(folder):
    line = '[INFO] 10.0.0.7:4000 - 1 "A IN db.corp.internal. udp 34 false 512" NOERROR qr,rd 66 0.001s\n'
    folder.write({"dns.log": line * 3})
    _, summary, _ = act(pull_request(folder, REROUTED), 0, traffic=f"{folder.path}/dns.log\n")
    assert "| 3 (100%) | 1 | `db.corp.internal (3)` |" in summary


def test_the_defaults_stop_a_change_that_refuses_every_query(folder):
    refusing = recipes.SOUND.replace("{\n", "{\n    acl {\n        block\n    }\n", 1)
    log, summary, _ = act(pull_request(folder, refusing), 1)
    assert "::error title=coreplan::" in log
    assert "**lost**" in summary and "REFUSED" in summary


@pytest.mark.parametrize(("message", "status"), [("Retire it", 1), ("Retire it\n\nDNS-Expect: corp.internal\n", 0)])
def test_a_lost_zone_passes_once_a_trailer_declares_it(folder, message, status):
    summary = act(pull_request(folder, recipes.SOUND, before=REROUTED, message=message), status)[1]
    assert ("    DNS-Expect: corp.internal\n" in summary) == bool(status)
    assert ("Declared: `corp.internal`" in summary) != bool(status)


def test_the_summary_lists_more_findings_than_github_annotates(folder):
    blocks = "".join(f"zone{n}.test:53 {{\n    forwrd . 10.0.0.{n}\n}}\n" for n in range(12))
    assert act(pull_request(folder, recipes.SOUND + blocks), 1)[1].count("| error |") == 12


@pytest.mark.parametrize(("only_new", "status"), [("false", 1), ("true", 0)])
def test_old_findings_can_be_excused_but_stay_in_the_log(folder, only_new, status):
    clone = pull_request(folder, f"# a comment\n{SHADOWED}", before=SHADOWED)
    assert "shadowed-backend" in sarif_rules(clone, act(clone, status, only_new=only_new)[2])


def test_without_a_base_there_is_only_the_check(folder):
    summary = act(pull_request(folder, recipes.BROKEN), 1, base="", only_new="true")[1]
    assert "| error | not-in-release | `dns/Corefile:3" in summary and "compared" not in summary


def test_a_clone_that_cannot_be_deepened_says_what_to_set(folder):
    clone = pull_request(folder, REROUTED)
    shutil.rmtree(folder.path / "origin")
    assert "::warning title=coreplan::The history could not be fetched. Set fetch-depth: 0" in act(clone, 2)[0]


@pytest.mark.parametrize("name", ["my dns", "$(touch ran)", "--fix", "*"])
def test_inputs_are_data(folder, name):
    clone = pull_request(folder, REROUTED, file=f"{name}/Corefile")
    clone.write({"elsewhere/Corefile": recipes.BROKEN})
    assert "corp.internal" in act(clone, 0, paths=f"{name}\n")[1]
    assert not (clone.path / "ran").exists()


def test_a_path_that_is_not_there_fails_without_a_sarif_file(folder):
    log, _, outputs = act(pull_request(folder, REROUTED), 2, paths="dsn")
    assert "dsn: no such file" in log and outputs == {}


def test_actionlint_accepts_the_action_and_its_recipe(folder):
    [(name, workflow)] = recipes.files(".github/workflows/dns.yml").items()
    local = workflow.replace("OWNER/THIS-REPOSITORY@TAG-OR-COMMIT", "./")
    folder.write({name: local, "action.yml": (ROOT / "action.yml").read_text()}).run("git init -q && actionlint")
    folder.write({name: local.replace("uses: ./", "uses: ./\n        with: {no-such-input: x}")}).run(
        "actionlint", status=1
    )


@pytest.mark.parametrize(("after", "status"), [(REROUTED, 0), (recipes.BROKEN, 1), (SHADOWED, 1)])
def test_the_gitlab_job(folder, after, status):
    job = yaml.safe_load(recipes.files(".gitlab-ci.yml")[".gitlab-ci.yml"])["coreplan"]
    clone = pull_request(folder, after)
    clone.run("git fetch -q --unshallow origin")
    clone.env["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = clone.run("git rev-parse origin/main").stdout.strip()
    clone.run("\n".join(["set -e", *job["script"]]), status=status)
    report = json.loads(clone.read(job["artifacts"]["reports"]["codequality"]))
    assert any(it["severity"] != "info" for it in report) == bool(status)
