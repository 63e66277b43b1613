"""As much of GitHub's runner as the Action needs: its steps, their outputs, the PATH, and a cache."""

import os
import re
import shutil
from typing import NamedTuple

import yaml
from conftest import ROOT, Folder

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


class Job(NamedTuple):
    log: str
    summary: str
    outputs: dict[str, str]


def act(clone, status, action_path=ROOT, **given):
    """Runs the Action in a checkout, as one job. Jobs in checkouts of one folder share a cache."""
    temp = clone.path.parent / "runner"
    shutil.rmtree(temp, ignore_errors=True)
    files = Folder(temp).write({"summary": ""})
    job = Folder(clone.path)
    job.env = {"RUNNER_OS": "Linux", "RUNNER_ARCH": "X64"} | clone.env
    job.env |= {"GITHUB_ACTION_PATH": str(action_path), "RUNNER_TEMP": str(temp)}
    job.env |= {"GITHUB_STEP_SUMMARY": f"{temp}/summary", "GITHUB_OUTPUT": f"{temp}/output"}
    job.env["GITHUB_PATH"] = f"{temp}/path"

    inputs = {name: spec["default"] for name, spec in ACTION["inputs"].items()} | {"base": "origin/main"}
    inputs |= {name.replace("_", "-"): value for name, value in given.items()}
    context = {f"inputs.{name}": value for name, value in inputs.items()}

    log, last_status = "", 0
    for step in ACTION["runs"]["steps"]:
        if last_status != 0 or not holds(step.get("if"), context):
            continue
        if "uses" in step:
            outputs = use_cache(step["uses"], filled(step["with"], context), clone.path.parent / "cache")
        else:
            assert "${{" not in step["run"], "an input must not become part of a script"
            files.write({"output": "", "path": ""})
            job.env |= filled(step.get("env", {}), context)
            done = job.run(step["run"], status=None, timeout=1800)
            log, last_status = log + done.stdout + done.stderr, done.returncode
            job.env["PATH"] = os.pathsep.join([*files.read("path").splitlines(), job.env["PATH"]])
            outputs = dict(line.split("=", 1) for line in files.read("output").splitlines())
        context |= {f"steps.{step.get('id')}.outputs.{name}": value for name, value in outputs.items()}

    assert last_status == status, log
    declared = filled({name: spec["value"] for name, spec in ACTION["outputs"].items()}, context)
    return Job(log, files.read("summary"), {name: value for name, value in declared.items() if value})


def filled(values, context):
    return {name: context.get(re.fullmatch(r"\${{ (\S+) }}", text)[1], "") for name, text in values.items()}


def holds(condition, context):
    for term in condition.split(" && ") if condition else []:
        name, unwanted = re.fullmatch(r"(\S+)(?: != '(.*)')?", term).groups(default="")
        if context.get(name, "") == unwanted:
            return False
    return True


def use_cache(action, settings, cache):
    entry = cache / settings["key"]
    if action.startswith("actions/cache/save@"):
        shutil.copytree(settings["path"], entry)
        return {}
    assert action.startswith("actions/cache/restore@")
    if not entry.exists():
        return {}
    shutil.copytree(entry, settings["path"])
    return {"cache-hit": "true"}
