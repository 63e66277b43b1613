"""Runs every example in the manual.

A page's `console` blocks run in order in one copy of examples/. A line that starts with `$ ` is a command, and the lines
after it are its output, where a line `…` stands for any lines. A block marked `file=NAME` is written there first.
"""

import re
import shutil

import pytest
from conftest import ROOT

BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
ALL_PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
PAGES = [page for page in ALL_PAGES if "```console" in page.read_text()]


def tidy(text):
    return "".join(line.rstrip() + "\n" for line in text.rstrip().splitlines())


def matches(shown, printed):
    parts = ("(?:.*\n)*?" if line.strip() == "…" else re.escape(line) for line in shown.splitlines(keepends=True))
    return re.fullmatch("".join(parts), printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_print_what_the_page_shows(page, folder):
    shutil.copytree(ROOT / "examples", folder.path, dirs_exist_ok=True)
    for info, body in BLOCK.findall(page.read_text()):
        if name := re.search(r"file=(\S+)", info):
            folder.write({name[1]: body})
        elif info == "console":
            for example in re.split(r"^\$ ", body.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
                command, _, shown = example.partition("\n")
                printed = tidy(folder.run(f"exec 2>&1; {command}", status=None).stdout)
                assert matches(tidy(shown), printed), f"$ {command}\n{printed}"


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text()
    pages = [page.relative_to(ROOT / "docs") for page in ROOT.glob("docs/*/*.md")]
    assert [page for page in pages if f"]({page})" not in index] == []
