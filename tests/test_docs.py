"""The manual's examples and the example scripts run."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import types
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from cuelearn.cli import main

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES = [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    plt.switch_backend("Agg")
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_page(page, request, monkeypatch):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    if any("datasets." in code for _, code in blocks):
        request.getfixturevalue("public")
    module = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    for language, code in blocks:
        if language == "python":
            exec(compile(code, page, "exec"), vars(module))
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if words := shlex.split(line, comments=True):
                assert words[0] == "cuelearn"
                assert main(words[1:]) == 0, line


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_example(script, public, tmp_path, monkeypatch):
    quick = ["--quick"] if "--quick" in script.read_text("utf-8") else []
    monkeypatch.setattr(sys, "argv", [script.name, "out", *quick])
    runpy.run_path(str(script), run_name="__main__")
    assert list((tmp_path / "out").glob("*.png"))


def test_from_r():
    has_it = ["Rscript", "-e", "library(reticulate)"]
    if not shutil.which("Rscript") or subprocess.run(has_it, capture_output=True).returncode:
        pytest.skip("needs R with its package reticulate")
    page = (ROOT / "docs/how-to/from-r.md").read_text("utf-8")
    code = re.findall(r"^```r\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    code.append((ROOT / "tests/io/from_r.R").read_text("utf-8"))  # R takes seconds to start Python
    Path("page.R").write_text("\n".join(code), "utf-8")
    settings = os.environ | {"RETICULATE_PYTHON": sys.executable, "MPLBACKEND": "Agg"}
    done = subprocess.run(["Rscript", "page.R"], env=settings, capture_output=True, timeout=600)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    assert Path("curves.pdf").exists() and Path("every.xlsx").exists()
