"""How every kernel is compiled and cached."""

import contextlib
import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import platformdirs
from numba.core import caching, event
from numba.core.runtime import rtsys
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Enough to vectorise a sum. The other fast-math flags would remove our NaN checks.
_REORDER = {"reassoc", "contract", "nsz"}
_PACKAGE = Path(__file__).parent.parent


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
    compiled = numba.njit(
        function,
        nogil=True,
        error_model="numpy",
        fastmath=_REORDER if reorder else False,
        no_cfunc_wrapper=True,
        _nrt=allocates,
    )
    if cache and function.__module__.startswith("cuelearn."):
        _enable_cache(compiled, function.__module__.split(".")[1])
    return compiled


def inline(function: F, *, allocates: bool | None = None) -> F:
    """Mark a helper of kernels. It is inlined, with their settings, and stays plain Python too."""
    options = {} if allocates is None else {"_nrt": allocates}
    register_jitable(forceinline=True, no_cfunc_wrapper=True, **options)(function)
    return function


class _QuickCache(caching.FunctionCache):
    """Loads a kernel without first importing the whole compiler, which takes a quarter second."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return super().load_overload(sig, _RuntimeOnly(target_context))


class _RuntimeOnly:
    """Numba's context, set up only as far as machine code needs. Compiling sets up the rest."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def refresh(self) -> None:
        rtsys.initialize(self._context)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


def _enable_cache(compiled: Any, folder: str) -> None:
    shared = numba.config.CACHE_DIR
    root = Path(shared or platformdirs.user_cache_dir("cuelearn"))
    numba.config.CACHE_DIR = str(root / "kernels" / _fingerprint(folder))
    try:
        with contextlib.suppress(RuntimeError):  # nothing is writable: compile in each process
            compiled._cache = _QuickCache(compiled.py_func)  # what enable_caching does
    finally:
        numba.config.CACHE_DIR = shared


@functools.cache
def _fingerprint(folder: str) -> str:
    """Numba misses edits to helpers in other files, so the cache is named after them all."""
    digest = hashlib.sha256()
    for path in sorted({*(_PACKAGE / "core").glob("*.py"), *(_PACKAGE / folder).rglob("*.py")}):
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
