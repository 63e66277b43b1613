"""Completions and man pages."""

import re

import pytest


@pytest.mark.parametrize(("typed", "offered"), [("mi", "migrate"), ("check --unsafe", "--unsafe-fixes")])
def test_bash_completes(folder, typed, offered):
    ask = f"""
        source <(coreplan completions bash)
        COMP_WORDS=(coreplan {typed}) && COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _coreplan coreplan "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}" && echo "${{COMPREPLY[@]}}"
    """
    assert folder.run(ask).stdout.split() == [offered]


@pytest.mark.parametrize("shell", ["zsh", "fish", "powershell", "elvish"])
def test_other_shells_get_the_flags(folder, shell):
    assert "unsafe-fixes" in folder.run(f"coreplan completions {shell}").stdout


def test_each_command_has_a_man_page(folder):
    commands = set(re.findall(r"(?m)^  ([a-z]+)  ", folder.run("coreplan -h").stdout)) - {"help"}
    pages = folder.run("coreplan man man1 && ls man1").stdout.split()
    assert set(pages) == {"coreplan.1"} | {f"coreplan-{command}.1" for command in commands}
    assert r"\-\-unsafe\-fixes" in folder.read("man1/coreplan-check.1")


def test_each_help_starts_with_what_the_command_does(folder):
    for command, summary in re.findall(r"(?m)^  ([a-z]+)  +(.+)$", folder.run("coreplan -h").stdout):
        assert command == "help" or folder.run(f"coreplan {command} -h").stdout.startswith(summary)
