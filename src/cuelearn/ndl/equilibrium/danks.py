"""The weights at which learning comes to rest (Danks, 2003)."""

from typing import Any

import numpy as np
import xarray as xr
from scipy import sparse

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_memory, check_option
from cuelearn.core.labels import Ragged
from cuelearn.ndl.blas import blas_threads
from cuelearn.ndl.equilibrium.least_squares import minimum_norm
from cuelearn.ndl.events.coded import with_label
from cuelearn.ndl.events.coding import BACKGROUND, check_no_background, coding_attrs
from cuelearn.ndl.events.reading import EventSource, read_events
from cuelearn.ndl.weights import label_weights


def estimate_weights(
    events: EventSource,
    add_background: bool = False,
    *,
    words: str | None = None,
    remove_duplicates: bool = True,
    **reading: Any,
) -> xr.DataArray:
    """Compute the weights at which Rescorla-Wagner learning comes to rest.

    They need no learning rate and no order of events. With X the event × cue matrix, Y the
    event × outcome matrix and F the frequencies, they are the solution of

        (Xᵀ F X) W = Xᵀ F Y

    that has the least sum of squares. The result is exact at every size, but memory grows with
    the square of the number of cues. A job that cannot fit is refused; `learn` needs far less.

    Args:
        events: The events, as a DataFrame, a path or anything else that `read_events` takes.
            Frequencies may be fractions, and only their ratios matter. A label that occurs only
            at frequency 0 gets weights of 0.
        add_background: True adds the cue `Environ` to every event. It stands for the context,
            and acts like the intercept of a regression.
        words: The name of a column of words, whose letter trigrams are then the cues. Each row
            counts once, unless `frequency=` names a column.
        remove_duplicates: True counts a cue once in an event. False counts it as often as it is
            written, so that X holds counts.
        **reading: Other options of `read_events`: the names of your own columns, how words are
            cut, and which rows to use.

    Returns:
        The weights, with the dimensions `cue` and `outcome` and sorted labels. Their `attrs`
        record how the cues were coded and counted, which activations and measures then follow.

    References:
        Danks, D. (2003). Equilibria of the Rescorla-Wagner model. *Journal of Mathematical
        Psychology*, 47, 109–121.

    Examples:
        >>> from cuelearn import ndl
        >>> events = [("pot_red", "flowers", 3), ("pot_red", "bare", 1), ("pot", "bare", 4)]
        >>> weights = ndl.estimate_weights(events)
        >>> weights.sel(cue="red").to_series().round(2).to_dict()
        {'bare': -0.75, 'flowers': 0.75}
    """
    check_option("add_background", add_background, (True, False))
    check_option("remove_duplicates", remove_duplicates, (True, False))
    events = read_events(events, words=words, **reading)
    cues, outcomes = events.cue_side.distinct(remove_duplicates), events.outcome_side.distinct()
    labels, rows = cues.labels, cues.rows
    if add_background:
        check_no_background(labels)
        labels, rows = labels.insert(len(labels), BACKGROUND), with_label(rows, len(labels))
    x = incidence(rows, len(labels))
    shape = x.shape[0], outcomes.rows.n_rows
    together = sparse.csr_array((events.frequency, (cues.index, outcomes.index)), shape)
    values = _solve(x, together, incidence(outcomes.rows, len(outcomes.labels)))
    return label_weights(
        values,
        labels,
        outcomes.labels,
        method="equilibrium",
        n_events=float(events.frequency.sum()),
        add_background=bool(add_background),
        remove_duplicates=bool(remove_duplicates),
        **coding_attrs(events.coding),
    )


def incidence(rows: Ragged, n_labels: int) -> Any:
    """A sparse matrix that counts each label in each row."""
    parts = np.ones(len(rows.codes)), rows.codes.astype(np.int64), rows.starts.copy()
    matrix = sparse.csr_array(parts, shape=(rows.n_rows, n_labels))
    matrix.sum_duplicates()
    return matrix


def _solve(x: Any, together: Any, y: Any) -> Floats:
    """The weights, where the cues `x[i]` occur `together[i, j]` times with the outcomes `y[j]`."""
    frequency = together.sum(axis=1)
    seen = frequency > 0
    x, targets, frequency = x[seen], together[seen] @ y, frequency[seen]
    # Events with the same cues act as one whose targets are their outcomes' mean.
    targets.data /= np.repeat(frequency, np.diff(targets.indptr))
    n_cues, n_outcomes = x.shape[1], y.shape[1]
    n_shared = np.count_nonzero(np.bincount(x.indices) > 1)
    check_memory(
        f"the equilibrium of {n_cues:,} cues and {n_outcomes:,} outcomes",
        8.0 * (n_cues * n_outcomes + n_shared * (2 * n_shared + n_cues)),
        "use fewer of them, or learn the weights incrementally into a Zarr store",
    )
    with blas_threads(n_cues**3):
        return minimum_norm(x, targets, frequency)
