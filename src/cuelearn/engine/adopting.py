"""Gathers the code that a model's methods reach, so that Numba can compile it and cache it."""

import hashlib
import inspect
import types
from collections.abc import Iterable, Iterator
from typing import Any

from cuelearn.core.jit import inline
from cuelearn.core.model import fingerprint

_KNOWN = (
    "cuelearn.core.",
    "cuelearn.lanes.",
    "cuelearn.engine.choice.",
    "numpy.",
    "math.",
    "numba.",
    "builtins.",
)


def is_ours(definition: Any) -> bool:
    """Whether a class or function is built in. A user's code has its indices checked."""
    return str(definition.__module__).startswith("cuelearn.")


class Code:
    """Copies of some functions, in which the plain functions that they call can be compiled too.

    Attributes:
        names: Every global and attribute that they mention.
        files: The files of those that a user wrote.
        digest: A hash of their instructions, and of the constants that they read.
    """

    def __init__(self) -> None:
        self.names: dict[str, None] = {}
        self.files: set[str] = set()
        self.digest = hashlib.sha256()
        self._copies: dict[Any, Any] = {}

    def methods(self, owners: list[type], entries: Iterable[str]) -> list[dict[str, Any]]:
        """For each class, its methods that are among `entries` or that those may lead to."""
        self.names |= dict.fromkeys(entries)
        found: list[dict[str, Any]] = [{} for _ in owners]
        n_seen = 0
        while new := list(self.names)[n_seen:]:
            n_seen += len(new)
            for owner, methods in zip(owners, found, strict=True):
                members = {name: inspect.getattr_static(owner, name, None) for name in new}
                methods |= {n: self._copy(f) for n, f in members.items() if inspect.isfunction(f)}
        return found

    def _copy(self, function: Any) -> Any:
        if function not in self._copies:
            code, scope = function.__code__, dict(function.__globals__)
            cells = tuple(types.CellType() for _ in code.co_freevars)
            copy = types.FunctionType(code, scope, None, function.__defaults__, cells)
            self._copies[function] = inline(copy, checked=not is_ours(function))
            self.files |= set() if is_ours(function) else {code.co_filename}
            self.digest.update(fingerprint(function.__qualname__, function.__defaults__))
            names = list(self._read(code))
            self.names |= dict.fromkeys(names)
            scope |= {name: self._adopt(scope[name], names) for name in names if name in scope}
            for cell, own in zip(cells, function.__closure__ or (), strict=True):
                cell.cell_contents = self._adopt(own.cell_contents, names)
        return self._copies[function]

    def _read(self, code: types.CodeType) -> Iterator[str]:
        plain = [c for c in code.co_consts if not inspect.iscode(c)]
        self.digest.update(fingerprint(code.co_code, code.co_names, code.co_varnames, plain))
        yield from code.co_names
        for inner in filter(inspect.iscode, code.co_consts):
            yield from self._read(inner)

    def _adopt(self, value: Any, names: list[str]) -> Any:
        home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
        if hasattr(value, "py_func"):  # the user has compiled it, so it only needs to be hashed
            self._copy(value.py_func)
        elif callable(value) + inspect.ismodule(value) and f"{home}.".startswith(_KNOWN):
            self.digest.update(fingerprint(home, getattr(value, "__name__", None)))
        elif inspect.isfunction(value):
            return self._copy(value)
        elif inspect.ismodule(value) or hasattr(value, "compiled"):
            # A module of helpers, or a model's class, as in `Sustain.tune(self, s, trial)`.
            namespace = types.ModuleType(value.__name__)
            for i, name in enumerate(names):
                if hasattr(value, name):
                    setattr(namespace, name, self._adopt(getattr(value, name), names[i + 1 :]))
            return namespace
        else:
            self.digest.update(fingerprint(value, getattr(value, "_fields", None)))
        return value
