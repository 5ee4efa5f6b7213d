"""The cache of kernels, in new processes and on a copy of the package that can be edited."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cuelearn

KERNEL = """
from cuelearn.core.jit import kernel
from cuelearn.core.helper import bonus

@kernel
def add(x):
    return x + bonus()
"""
HELPER = """
from cuelearn.core.jit import inline

@inline
def bonus():
    return {}
"""
CALL = "from cuelearn.core.sample import add; print(add(1), sum(add.stats.cache_hits.values()))"


@pytest.fixture
def call(tmp_path):
    """A function that gives the kernel's result in a new process, and whether it was cached."""
    package = Path(cuelearn.__file__).parent
    shutil.copytree(package / "core", tmp_path / "cuelearn" / "core")
    (tmp_path / "cuelearn" / "__init__.py").touch()
    (tmp_path / "cuelearn" / "core" / "sample.py").write_text(KERNEL)

    def call(bonus=1):
        (tmp_path / "cuelearn" / "core" / "helper.py").write_text(HELPER.format(bonus))
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-c", CALL]
        printed = subprocess.check_output(command, env=settings, cwd=tmp_path)
        return [int(number) for number in printed.split()]

    return call


def test_an_edit_to_a_helper_is_compiled(call):
    assert [call(), call(), call(bonus=20)] == [[2, 0], [2, 1], [21, 0]]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_made_again(call, pattern, tmp_path):
    call()
    (file,) = (tmp_path / "cache").rglob(pattern)
    file.write_bytes(file.read_bytes()[:40])
    assert [call()[0], call()[0], call()] == [2, 2, [2, 1]]


def test_a_cache_that_cannot_be_written_is_done_without(call, tmp_path):
    (tmp_path / "cache").touch()
    assert call() == [2, 0]
