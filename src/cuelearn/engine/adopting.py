"""Gathers the code that a model's methods reach, so that Numba can compile it and cache it."""

import dis
import hashlib
import inspect
import itertools
import secrets
import types
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numba
import numpy as np

from cuelearn.core.jit import inline
from cuelearn.core.model import fingerprint

_KNOWN = ("cuelearn.core.", "cuelearn.engine.choice.", "numpy.", "math.", "numba.", "builtins.")
_CONSTANTS = (bool, int, float, complex, str, bytes, type(None), np.ndarray)


def is_ours(definition: Any) -> bool:
    """Whether a class or function is built in. A user's code has its indices checked."""
    return str(definition.__module__).startswith("cuelearn.")


class Code:
    """Copies of some functions, in which the plain functions that they call can be compiled too.

    Attributes:
        names: Every global and attribute that they mention.
        files: The files of those that a user wrote.
        asked_if_none: The attributes that a user's code tests with `is None`.
        digest: A hash of their instructions, and of the constants that they read.
        can_be_cached: Whether the hash covers all that they read.
    """

    def __init__(self) -> None:
        self.names: dict[str, None] = {}
        self.files: set[str] = set()
        self.asked_if_none: set[str] = set()
        self.digest, self.can_be_cached = hashlib.sha256(), True
        self._copies: dict[Any, Any] = {}
        self._watched: list[tuple[Callable[[], Any], Any, bytes | None]] = []

    def is_current(self) -> bool:
        """Whether nothing that a user's code reads has been changed since, as in a notebook."""
        return all(
            read() is value and (cells is None or value.tobytes() == cells)
            for read, value, cells in self._watched
        )

    def reads_own(self, name: str) -> bool:
        """Whether some function reads `self.<name>`."""
        steps = (dis.get_instructions(f) for f in self._copies if name in f.__code__.co_names)
        pairs = itertools.chain.from_iterable(map(itertools.pairwise, steps))
        return any(a.argrepr.endswith("self") and b.argval == name for a, b in pairs)

    def methods(self, owners: list[type], entries: Iterable[str]) -> list[dict[str, Any]]:
        """For each class, its methods that are among `entries` or that those may lead to."""
        self.names |= dict.fromkeys(entries)
        found: list[dict[str, Any]] = [{} for _ in owners]
        n_seen = 0
        while new := list(self.names)[n_seen:]:
            n_seen += len(new)
            for owner, methods in zip(owners, found, strict=True):
                for name in new:
                    if inspect.isfunction(inspect.getattr_static(owner, name, None)):
                        methods[name] = self._adopt(partial(getattr, owner, name), [], owner)
        return found

    def _copy(self, function: Any) -> Any:
        if function not in self._copies:
            code, scope = function.__code__, dict(function.__globals__)
            cells = tuple(types.CellType() for _ in code.co_freevars)
            copy = types.FunctionType(code, scope, None, function.__defaults__, cells)
            self._copies[function] = inline(copy, checked=not is_ours(function))
            self.digest.update(fingerprint(function.__qualname__, function.__defaults__))
            names = list(self._read(code, is_ours(function)))
            self.names |= dict.fromkeys(names)
            for name in filter(scope.__contains__, names):
                scope[name] = self._adopt(partial(function.__globals__.get, name), names, function)
            for cell, own in zip(cells, function.__closure__ or (), strict=True):
                read = partial(getattr, own, "cell_contents")
                cell.cell_contents = self._adopt(read, names, function)
        return self._copies[function]

    def _read(self, code: types.CodeType, ours: bool) -> Iterator[str]:
        plain = [c for c in code.co_consts if not inspect.iscode(c)]
        self.digest.update(fingerprint(code.co_code, code.co_names, code.co_varnames, plain))
        if not ours:
            self.files.add(code.co_filename)
            steps = [*dis.get_instructions(code)]
            for first, second, third in zip(steps, steps[1:], steps[2:], strict=False):
                is_none = "NONE" in second.opname or (second.argval, third.opname) == (
                    None,
                    "IS_OP",
                )
                if first.opname == "LOAD_ATTR" and is_none:
                    self.asked_if_none.add(first.argval)
        yield from code.co_names
        for inner in filter(inspect.iscode, code.co_consts):
            yield from self._read(inner, ours)

    def _adopt(self, read: Callable[[], Any], names: list[str], reader: Any) -> Any:
        """What Numba gets in place of a value that `reader` reads, of which it may use `names`."""
        value = read()
        if not is_ours(reader):
            cells = value.tobytes() if isinstance(value, np.ndarray) else None
            self._watched.append((read, value, cells))
        home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
        is_code = inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value)
        if hasattr(value, "py_func"):  # anew, since the user's has kept the constants that it met
            options = value.targetoptions | {"boundscheck": True}
            return numba.jit(self._copy(value.py_func), locals=value.locals, **options)
        if isinstance(value, np.ufunc) or (is_code and f"{home}.".startswith(_KNOWN)):
            self.digest.update(fingerprint(value.__name__))
        elif inspect.isfunction(value):
            return self._copy(value)
        elif inspect.ismodule(value) or hasattr(value, "compiled"):
            # A module of helpers, or a model's class, as in `Sustain.tune(self, s, trial)`.
            namespace = types.ModuleType(value.__name__)
            for i, name in enumerate(names):
                if hasattr(value, name):
                    member = self._adopt(partial(getattr, value, name), names[i + 1 :], reader)
                    setattr(namespace, name, member)
            return namespace
        elif _is_constant(value) or is_ours(reader):
            self.digest.update(fingerprint(value, getattr(value, "_fields", None)))
        else:
            self.digest.update(secrets.token_bytes())
            self.can_be_cached = False
        return value


def _is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return type(value) in _CONSTANTS or isinstance(value, np.generic)
