"""How many threads BLAS may use."""

import contextlib
from typing import Any

from cuelearn.core.tasks import n_threads

_THREADS_MATTER = 1e8  # steps; below this, finding the BLAS libraries takes longer than the work


def blas_threads(n_steps: float, limit: int = 0) -> contextlib.AbstractContextManager[Any]:
    """Keep BLAS within `limit`, or this call's threads. A lower limit, the user's, stays."""
    if n_steps < _THREADS_MATTER:
        return contextlib.nullcontext()
    from threadpoolctl import ThreadpoolController

    libraries, limit = ThreadpoolController().select(user_api="blas"), limit or n_threads()
    too_many = [found["filepath"] for found in libraries.info() if found["num_threads"] > limit]
    return libraries.select(filepath=too_many).limit(limits=limit)
