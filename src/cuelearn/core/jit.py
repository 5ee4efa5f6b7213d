"""How every kernel is compiled and cached."""

import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import platformdirs
from numba.extending import register_jitable

from cuelearn.core.numba_internals import cache_in, event, settings

F = TypeVar("F", bound=Callable[..., Any])

# Enough to vectorise a sum. The other fast-math flags would remove our NaN checks.
_REORDER = {"reassoc", "contract", "nsz"}
_PACKAGE = Path(__file__).parent.parent
_BUILT_ON = {"ldl": "ndl"}  # kernels of the one inline helpers of the other


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(
    *, allocates: bool = True, reorder: bool = False, cache: bool = True
) -> Callable[[F], F]: ...
def kernel(
    function: Any = None, /, *, allocates: bool = True, reorder: bool = False, cache: bool = True
) -> Any:
    """Compile a function that Python calls. It releases the GIL, and x / 0 is as in NumPy.

    `allocates=False` turns off reference counting, which is costly in tight loops, for the kernel
    and its helpers. They then cannot make arrays. `reorder=True` lets sums be vectorised.
    """
    if function is None:
        return functools.partial(kernel, allocates=allocates, reorder=reorder, cache=cache)
    fastmath = _REORDER if reorder else False
    options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath, **settings(allocates)}
    compiled = numba.njit(function, **options)
    if cache and function.__module__.startswith("cuelearn."):
        cache_in(compiled, functools.partial(_cache_folder, function))
    return compiled


def inline(function: F, *, allocates: bool | None = None, checked: bool = False) -> F:
    """Mark a helper of kernels. It is inlined, with their settings, and stays plain Python too.

    With `checked`, an index that is out of bounds raises `IndexError`.
    """
    register_jitable(forceinline=True, boundscheck=checked, **settings(allocates))(function)
    return function


def _cache_folder(function: Any) -> Path:
    root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("cuelearn"))
    name = f"{function.__module__}.{function.__qualname__}".replace(".", "-")
    return root / "kernels" / _fingerprint(function.__module__.split(".")[1]) / name


@functools.cache
def _fingerprint(folder: str) -> str:
    """Numba misses edits to helpers in other files, so the cache is named after them all."""
    digest = hashlib.sha256()
    folders = "core", "engine", folder, _BUILT_ON.get(folder, folder)
    for path in sorted({p for f in folders for p in (_PACKAGE / f).rglob("*.py")}):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class _CompileNotice(event.Listener):
    """Logs, once, that the wait is the compiler's."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].__module__.startswith("cuelearn."):
            self.said = True
            logging.getLogger("cuelearn").info("compiling for this machine; later runs skip this")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
