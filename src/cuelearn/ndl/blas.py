"""How many threads BLAS may use."""

import contextlib
from typing import Any

from cuelearn.core.tasks import n_threads

_THREADS_MATTER = 1e8  # steps; below this, finding the BLAS libraries takes longer than the work


def blas_threads(n_steps: float) -> contextlib.AbstractContextManager[Any]:
    """Keep BLAS within this call's threads. A lower limit, which is the user's, stays."""
    if n_steps < _THREADS_MATTER:
        return contextlib.nullcontext()
    from threadpoolctl import ThreadpoolController

    libraries = ThreadpoolController().select(user_api="blas")
    too_many = [
        found["filepath"] for found in libraries.info() if found["num_threads"] > n_threads()
    ]
    return libraries.select(filepath=too_many).limit(limits=n_threads())
