"""A test that a user's model gives each lane the result that it would get alone."""

from typing import Any

import numpy as np

from cuelearn.core.errors import InputError
from cuelearn.core.lanes import WIDTH
from cuelearn.engine.contents import Contents
from cuelearn.engine.driver import Feed, Jobs, Record, drive
from cuelearn.engine.state import Layout


def check_lanes(model: Any, feed: Feed, layout: Layout, given: Contents, jobs: Jobs) -> None:
    """Run some candidates on the longest learner, with and without rows that no lane has."""
    table = jobs.table[np.linspace(0, len(jobs.table) - 1, WIDTH).astype(int)]
    first = np.zeros(1, np.int64)
    longest = np.array([np.diff(feed.starts).argmax()])
    jobs = jobs._replace(
        order=longest, table=table, first_candidate=first, n_candidates=WIDTH, n_runs=1
    )
    fixed: list[int] = []
    in_rows: list[int] = []
    for name, variable in model.State.variables().items():
        if variable.role != "working":
            (in_rows if name in layout.growing else fixed).extend(layout.slots[name])
    own = np.zeros(len(feed.query), bool)
    own[slice(*feed.starts[jobs.order[0] :][:2])] = True
    record = Record(after=np.array(fixed), final=True).only(own)

    outcomes = [
        drive(model, feed, layout, given, jobs._replace(n_spare_rows=n), record) for n in (0, WIDTH)
    ]
    # Where weights have overflowed, even a cue that counts for 0 leaves NaN.
    sound = ~np.isnan(outcomes[0].values[:, 0, 0]).any(axis=1)
    alone, beside = (
        np.concatenate([values[sound], final.take(sound).tables(layout)[1][:, in_rows]], axis=None)
        for values, final, _ in outcomes
    )
    if alone.shape != beside.shape or not np.isclose(alone, beside, 1e-7)[np.isfinite(alone)].all():
        cues = "cue i only as much as trial.x[i], and " * bool(feed.n_cues)
        raise InputError(
            f"{type(model).__name__} reads {'cues or ' * bool(cues)}rows of its state that belong "
            f"to other lanes; count {cues}row j only where(j < s.n_rows, ..., 0), or set "
            "compiled = True"
        )
