"""Nothing is read outside the repository, the named inputs and the mounts, nor in .git.

Each case points at scratch files that hold a mark. It runs once with them in the repository, where the mark must show.
"""

from pathlib import Path

import pytest

MARK = "10.66.66.66"
BLOCK = f". {{\n    forward . {MARK}\n}}\n"
TARGETS = {
    "block": BLOCK,
    "zone": f"@ 60 IN SOA ns admin 1 60 60 60 60\nx 60 IN A {MARK}\n",
    "answers": f"x.lan. 60 IN A {MARK}\n",
    "hosts": f"{MARK} x.lan\n",
    "map.yml": f"kind: ConfigMap\nmetadata: {{name: coredns}}\ndata: {{Corefile: {BLOCK!r}}}\n".replace("'", '"'),
    "kustomization.yaml": "resources: [map.yml]\n",
    "settings": f'env = {{ UP = "{MARK}" }}\n',
}
FORWARD = ". {\n forward . 10.0.0.1\n}\n"
OWN_MAP = 'kind: ConfigMap\nmetadata: {name: coredns}\ndata: {Corefile: ". {\\n whoami\\n}"}\n'

# Files of the folder `dns`, in which THERE is the path to the targets, and links to make in it.
CASES = {
    "import": ({"Corefile": "import THERE/block\n"}, {}),
    "import pattern": ({"Corefile": "import THERE/bl*\n"}, {}),
    "import through a link": ({"Corefile": "import part\n"}, {"part": "THERE/block"}),
    "import through a linked folder": ({"Corefile": "import parts/bl*\n"}, {"parts": "THERE"}),
    "linked Corefile": ({}, {"Corefile": "THERE/block"}),
    "hosts": ({"Corefile": ". {\n hosts list\n}\n"}, {"list": "THERE/hosts"}),
    "$INCLUDE": ({"Corefile": "# THERE\nlan {\n file db\n}\n", "db": "$INCLUDE THERE/zone\n"}, {}),
    "resource": ({"kustomization.yaml": "resources: [THERE/map.yml]"}, {}),
    "base": ({"kustomization.yaml": "resources: [THERE]"}, {}),
    "linked base": ({"kustomization.yaml": "resources: [base]"}, {"base": "THERE"}),
    "patch": ({"kustomization.yaml": "resources: [m.yml]\npatches: [{path: THERE/map.yml}]", "m.yml": OWN_MAP}, {}),
    "generator": ({"kustomization.yaml": "configMapGenerator: [{name: dns, files: [Corefile=THERE/block]}]"}, {}),
    "mount": ({"coreplan.toml": 'mount = { "/m" = "THERE" }', "Corefile": "import /m/block\n"}, {}),
    "paths": (
        {"coreplan.toml": '[[configuration]]\npaths = ["own.yml", "THERE/map.yml"]', "own.yml": "kind: Role"},
        {},
    ),
    "upstream": ({"coreplan.toml": 'upstream = { "10.0.0.1" = "THERE/answers" }', "Corefile": FORWARD}, {}),
    "linked settings": ({"Corefile": ". {\n forward . {$UP}\n}\n"}, {"coreplan.toml": "THERE/settings"}),
}


def output(folder, case, there):
    files, links = CASES[case]
    folder.write({f"repo/dns/{name}": text.replace("THERE", there) for name, text in files.items()})
    folder.run("git init -q repo && mkdir -p repo/dns")
    for name, target in links.items():
        (folder.path / "repo/dns" / name).symlink_to(target.replace("THERE", there))
    folder.write({Path("repo/dns", there, name): text for name, text in TARGETS.items()})
    commands = ["check dns", "list dns", "render dns", "query x.lan -f dns", "check --affected dns/Corefile"]
    results = [folder.run(f"cd repo && coreplan {command} 2>&1", status=None) for command in commands]
    assert all(it.returncode in (0, 1, 2) for it in results)
    return "".join(it.stdout for it in results)


@pytest.mark.parametrize("case", CASES)
def test_files_in_the_repository_are_read(case, folder):
    assert MARK in output(folder, case, "../inside")


@pytest.mark.parametrize("there", ["../../outside", "../.git/scratch", "ABSOLUTE"])
@pytest.mark.parametrize("case", CASES)
def test_files_elsewhere_are_not(case, there, folder):
    assert MARK not in output(folder, case, there.replace("ABSOLUTE", str(folder.path / "outside")))


def test_a_flag_opens_what_it_names_and_no_more(folder):
    folder.write({"repo/Corefile": "import /m/block\nimport /m/link\n", "outside/mounted/block": BLOCK})
    folder.write({"outside/other": "other.test {\n whoami\n}\n"})
    folder.run("git init -q repo && ln -s ../other outside/mounted/link")
    shown = folder.run("cd repo && coreplan render --mount /m=../outside/mounted 2>&1", status=None).stdout
    assert MARK in shown
    assert "other.test" not in shown


def test_a_named_link_of_the_repository_does_not_lead_out(folder):
    folder.write({"outside/block": BLOCK}).run("git init -q repo && ln -s ../outside/block repo/Corefile")
    assert "leads outside" in folder.run("cd repo && coreplan render Corefile", status=2).stderr


def test_loops_of_links_end(folder):
    files = {"Corefile": BLOCK + "import one\n", "k/kustomization.yaml": "resources: [m.yml, self]", "k/m.yml": OWN_MAP}
    folder.write(files).run("ln -s two one; ln -s one two; ln -s . again; ln -s . k/self; ln -s x.yaml x.yaml")
    shown = folder.run("coreplan check; coreplan list", status=None, timeout=30).stdout
    assert "cycle" in shown
    assert "skipped x.yaml: cannot read" in shown
