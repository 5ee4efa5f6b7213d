"""The peers' results for small inputs."""

import json
from pathlib import Path

import pytest


def reference(name, having=None):
    """The cases of one file that have some part, for `pytest.mark.parametrize`."""
    cases = json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text("utf-8"))
    cases = [case for case in cases if not having or having in case]
    return [pytest.param(case, id=case.get("name", str(i))) for i, case in enumerate(cases)]
