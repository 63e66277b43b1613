"""The manual's recipes, so that tests run what readers copy."""

import re

from conftest import ROOT

TEXT = "".join((ROOT / "docs/guide" / page).read_text() for page in ("install.md", "integrations.md"))
BLOCKS = re.findall(r"^```([^\n]*)\n(.*?)^```$", TEXT, re.MULTILINE | re.DOTALL)

SOUND = ".:53 {\n    forward . 10.0.0.53\n}\n"
BROKEN = ".:53 {\n    forward . 10.0.0.53\n    cach 30\n}\n"


def files(*names):
    """The blocks marked `file=NAME`."""
    return {name: next(body for info, body in BLOCKS if info.endswith(f" file={name}")) for name in names}


def script(start):
    """The `sh` block that starts so."""
    return next(body for info, body in BLOCKS if info == "sh" and body.startswith(start)).strip()


def with_hooks(user, source):
    """Makes `user` a repository with one commit, and with the hooks of the repository `source` installed."""
    [(name, config)] = files(".pre-commit-config.yaml").items()
    config = config.replace("URL-OF-THIS-REPOSITORY", f"file://{source.path}")
    config = config.replace("TAG-OR-COMMIT", source.run("git rev-parse HEAD").stdout.strip())
    user.env["PRE_COMMIT_HOME"] = str(user.path.parent / "pre-commit")
    user.write({name: config}).run("git init -q && git add . && git commit -qm start && pre-commit install")
    return user
