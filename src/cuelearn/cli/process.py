"""Settings of the whole process, which a command may make and a library must not."""

import atexit
import contextlib
import gc
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def quick_start(needs_dask: bool) -> Iterator[None]:
    """Skip the costs of starting and ending, which on a small file exceed all the work."""
    if "xarray" in sys.modules or "dask" in sys.modules:  # called from a larger program
        yield
        return
    # Imports make many objects and no garbage. Don't search them now, nor at exit.
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if not needs_dask:  # xarray imports dask.array, and with it much of SciPy, if it can
        sys.modules["dask"] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        if not needs_dask:
            del sys.modules["dask"]
