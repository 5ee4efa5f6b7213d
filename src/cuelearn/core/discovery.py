"""Finds a task's models, so that adding one takes no more than adding its file."""

import functools
import importlib
import inspect
import pkgutil

from cuelearn.core.model import Model


@functools.cache
def find_models(package: str) -> dict[str, type[Model]]:
    """The public models that the modules of `package` define, by class name."""
    found = {}
    for info in pkgutil.iter_modules(importlib.import_module(package).__path__):
        module = importlib.import_module(f"{package}.{info.name}")
        for name, value in inspect.getmembers(module, inspect.isclass):
            own = value.__module__ == module.__name__ and not name.startswith("_")
            if own and issubclass(value, Model) and not inspect.isabstract(value):
                found[name] = value
    return found
