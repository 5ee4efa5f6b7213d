"""Settings of the whole process, which a command may make and a library must not."""

import atexit
import contextlib
import gc
import sys
from collections.abc import Iterator
from typing import Any


class _WithoutDaskArrays:
    """xarray imports `dask.array`, and with it much of SciPy, if it can. No command uses it."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        if name == "dask.array":
            raise ModuleNotFoundError("cuelearn's commands do not load dask.array", name=name)


@contextlib.contextmanager
def quick_start(needs_dask: bool) -> Iterator[None]:
    """Skip the costs of starting and ending, which on a small file exceed all the work."""
    if "xarray" in sys.modules or needs_dask:  # part of a larger program, or of a long job
        yield
        return
    # Imports make many objects and no garbage. Don't search them now, nor at exit.
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    sys.meta_path.insert(0, _WithoutDaskArrays)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        sys.meta_path.remove(_WithoutDaskArrays)
