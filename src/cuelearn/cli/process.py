"""Settings of the whole process, which a command may make and a library must not."""

import atexit
import contextlib
import gc
import signal
import sys
import threading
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


@contextlib.contextmanager
def stop_at_once() -> Iterator[None]:
    """Let Ctrl-C end the process, for work that has nothing to clean up.

    Python hears a signal only between calls, and one call to LAPACK can take minutes.
    """
    in_main = threading.current_thread() is threading.main_thread()
    if not in_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
