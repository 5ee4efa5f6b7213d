"""The examples in the docstrings run, and every public function has one."""

import doctest
import importlib
import inspect
import pkgutil

import matplotlib.pyplot as plt
import pytest

import cuelearn

NAMES = [m.name for m in pkgutil.walk_packages(cuelearn.__path__, "cuelearn.")]
MODULES = [importlib.import_module(name) for name in NAMES if not name.endswith("__main__")]
EXAMPLES = [t for module in MODULES for t in doctest.DocTestFinder().find(module) if t.examples]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_example(example, tmp_path, monkeypatch):
    plt.switch_backend("Agg")
    monkeypatch.chdir(tmp_path)
    report = []
    failed, _ = doctest.DocTestRunner().run(example, out=report.append)
    plt.close("all")
    assert not failed, "".join(report)


def test_every_public_function_and_model_has_an_example():
    packages = [
        cuelearn,
        *filter(inspect.ismodule, (getattr(cuelearn, n) for n in cuelearn.__all__)),
    ]
    packages.remove(cuelearn.lanes)  # one-line arithmetic
    public = {
        f"{p.__name__}.{name}": getattr(p, name)
        for p in packages
        for name in getattr(p, "__all__", ())
    }
    assert len(public) > 60
    lacking = [
        name
        for name, value in public.items()
        if inspect.isfunction(value)
        or (inspect.isclass(value) and issubclass(value, cuelearn.Model))
        if ">>>" not in value.__doc__
    ]
    assert lacking == []
