"""Finds a task's models, so that adding one takes no more than adding its file."""

import functools
import importlib
import inspect
import pkgutil
from typing import Any

import lazy_loader


@functools.cache
def find_models(package: str) -> dict[str, Any]:
    """The public models that the modules of `package` define, by class name."""
    from cuelearn.core.model import Model

    found = {}
    for info in pkgutil.iter_modules(importlib.import_module(package).__path__):
        module = importlib.import_module(f"{package}.{info.name}")
        for name, value in inspect.getmembers(module, inspect.isclass):
            own = value.__module__ == module.__name__ and not name.startswith("_")
            if own and issubclass(value, Model) and not inspect.isabstract(value):
                found[name] = value
    return found


def task_names(package: str, file: str) -> tuple[Any, Any, list[str]]:
    """A task's `__getattr__`, `__dir__` and `__all__`.

    Its names are those in its `__init__.pyi`, which are imported on first use, and any other
    model in its `models` folder.
    """
    listed, names, public = lazy_loader.attach_stub(package, file)

    def get(name: str) -> Any:
        unlisted = name not in public and name[:1].isupper()
        return (unlisted and find_models(f"{package}.models").get(name)) or listed(name)

    return get, names, public
