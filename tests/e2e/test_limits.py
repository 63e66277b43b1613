"""Input past a limit, and input that leads back to itself, ends with a message that has the place."""

import re

import limits
import pytest


@pytest.mark.parametrize("name", limits.CASES)
def test_past_a_limit(name, folder):
    case = limits.CASES[name]
    limits.write(case, folder.path)
    # The stack of the threads that check many files. An unoptimised build needs far more of it than a release.
    shown = folder.run(f"ulimit -s 2048; coreplan {case.command} 2>&1", status=case.status).stdout
    assert re.search(case.message, shown), shown[:1000]
