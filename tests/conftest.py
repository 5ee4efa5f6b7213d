import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
gc.set_threshold(200_000, 50, 100)  # at its usual pace, collecting takes a fifth of compiling


@pytest.fixture(scope="session")
def public():
    """The folder of public data."""
    if not os.environ.get("CUELEARN_DATA"):
        pytest.skip("CUELEARN_DATA is not set")
    return Path(os.environ["CUELEARN_DATA"])


@pytest.fixture(scope="session")
def conditions(public):
    """The 53 word-learning conditions."""
    from cuelearn import xsl

    return xsl.read_conditions(public / "XSLmodels" / "xsl_datasets.rda")
