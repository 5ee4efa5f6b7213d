"""catlearn's `slpSUSTAIN`, call for call, with the rule of `Sustain`."""

import functools
import itertools
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.category.models.sustain import Sustain
from cuelearn.category.padded import Source, check_table
from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_count, check_number
from cuelearn.core.errors import InputError
from cuelearn.core.lanes import where
from cuelearn.core.random import check_seed
from cuelearn.engine.contents import Contents
from cuelearn.engine.driver import Feed, Record
from cuelearn.engine.trial import Trial
from cuelearn.io.folders import is_several, source_name
from cuelearn.io.tables import read_table, without_files
from cuelearn.trials.axes import Axis
from cuelearn.trials.plan import Plan, read_only

_REQUIRED = ("r", "beta", "d", "eta", "lambda", "dims", "colskip")
_OPTIONAL = ("tau", "cluster", "w", "maxcat", "k")
_EXTENDED = ("winner", "activation", "recognition", "endorsement")
# The units say which answer is right, so a trial's category only tells its kind, by control code:
# it is negative without supervision, and 1 or -2 on a reset.
_KINDS = np.array([0, 1, 0, -1, -2, -1], np.int8)
_LEARNS = np.array([True, True, False] * 2)


@dataclass(frozen=True)
class _Padded(Sustain):
    """SUSTAIN where the table has a column for each unit, and an answer is any unit."""

    def start(self, s: Any, trial: Trial) -> None:
        Sustain.start(self, s, trial)
        for u in range(len(s.x) if len(s.H) else 0):  # weights were given, but no position
            s.H[0, u] = where(np.isnan(s.H[0, u]), trial.features[u], s.H[0, u])

    def present(self, s: Any, trial: Trial) -> None:
        for u in range(len(s.x)):
            s.x[u] = trial.features[u]
        for i in range(len(s.tuning)):
            s.is_seen[i], s.is_input[i] = 1.0, trial.query != i
            s.is_taught[i] = (trial.category >= 0) ^ (trial.query != i)

    def surprised(self, s: Any, trial: Trial) -> Any:
        return Sustain.surprised(self, s, trial) & (trial.category != 1) & (trial.category != -2)

    def decide(self, s: Any, trial: Trial, evidence: Floats) -> None:
        for i in trial.asked:
            for u in trial.units(i):
                asked = (trial.category < 0) | (trial.query == i)
                k = u - len(s.x) + len(evidence)
                evidence[k] = where(asked, self.d * s.units[u], -np.inf)


def slp_sustain(
    st: Mapping[str, Any],
    tr: Any,
    xtdo: bool = False,
    ties: str = "random",
    seed: int | None = None,
    *,
    encoding: str = "utf-8",
) -> dict[str, Floats]:
    """Run SUSTAIN on a padded matrix, as catlearn's `slpSUSTAIN` does.

    Args:
        st: A dict of settings. It has the parameters `r`, `beta`, `d`, `eta` and `tau`, which
            `Sustain` describes; `lambda`, each dimension's initial tuning; `dims`,
            each one's number of units; and `colskip`, the number of columns before the stimulus.
            Optional are `cluster` and `w`, the initial positions and weights (None for R's NA),
            `maxcat` and `k`. `tau` may be left out if no trial has the code 3.
        tr: An array, a DataFrame or the path of a table, with one row per trial: the control
            code, any columns to skip, the stimulus's units, and the label's. The codes are 0
            (learn), 1 (reset, then learn) and 2 (frozen), and 3, 4 and 5 for the same without
            supervision.
        xtdo: Whether to return the extended output `xtdo` in place of `probs`.
        ties: Which of equally active clusters wins: `"random"`, or `"first"` (the oldest).
        seed: The seed of random ties. By default each call takes a fresh one, as R does.
        encoding: The encoding of `tr`, if it is a text file.

    Returns:
        A dict. `probs` has a row for each trial and a column for each response. `lambda`, `w` and
        `cluster` are the last learner's final tunings, weights and positions. `xtdo` is `probs`
        followed by the winner (from 1), its output, recognition and endorsement.

    References:
        Love, B. C., Medin, D. L., and Gureckis, T. M. (2004). SUSTAIN: A network model of category
        learning. *Psychological Review*, 111, 309–332.

    Examples:
        One binary dimension decides the category, and the learner sees each value twice.

        >>> from cuelearn import category
        >>> st = {"r": 9, "beta": 1.25, "d": 17, "eta": 0.1, "lambda": [1], "dims": [2]}
        >>> tr = [[1, 1, 0, 1, 0], [0, 0, 1, 0, 1], [0, 1, 0, 1, 0], [0, 0, 1, 0, 1]]
        >>> category.slp_sustain(st | {"colskip": 1}, tr)["probs"][:, 0].round(2).tolist()
        [0.5, 0.64, 0.8, 0.24]
    """
    model, dims, colskip = _read_settings(st, ties)
    cells, source = _read_trials(tr, encoding)
    table, ctrl, n_codes = check_table(cells, source, colskip, dims)
    if n_codes[3] and st.get("tau") is None:
        raise InputError("st lacks 'tau', which trials with the control code 3 need")
    n_inputs, unsupervised = sum(dims), bool(n_codes[3:].any())
    n_units = max(table.shape[1] - colskip, n_inputs)
    H, w = _read_start(st, n_units)
    if not len(table):
        probs, given = np.zeros((0, (n_units - n_inputs or n_units) + 4 * bool(xtdo))), H[:, 0] >= 0
        return _result(xtdo, probs, np.array(model.lambda_), H[given], w[given])

    plan = _plan(len(dims), n_units).fed(_feed(table, ctrl, colskip, dims, unsupervised))
    slots = plan.layout.slots
    if len(H):
        plan.given = Contents.of(plan.layout, {"learner": [0] * len(H), "H": H, "w": w}, 1)
    after = np.array([slots[name][0] for name in _EXTENDED if xtdo], np.int64)
    record = Record(after=after, final=True)
    values, final, _ = plan.run(model, model.candidates(), record, range(1), check_seed(seed))
    columns, (fixed, rows, _) = values[0, 0], final.take([plan.order.argmax()]).tables(plan.layout)
    if unsupervised:
        columns[:n_inputs, ctrl < 3] = np.nan
    if xtdo:
        columns[-4] += 1
    return _result(
        xtdo, columns.T, fixed[0, slots["tuning"][:-1]], rows[:, slots["H"]], rows[:, slots["w"]]
    )


@functools.lru_cache
def _plan(n_dims: int, n_units: int) -> Plan:
    return Plan(_Padded(), {"feature": Axis.of(range(n_dims + 1)), "unit": Axis.of(range(n_units))})


def _feed(table: Floats, ctrl: Ints, colskip: int, dims: list[int], unsupervised: bool) -> Feed:
    resets = np.empty(len(ctrl) + 1, bool)
    resets[:-1] = (ctrl == 1) | (ctrl == 4)
    resets[0] = resets[-1] = True
    starts = resets.nonzero()[0]
    first_unit = np.array([0, *itertools.accumulate(dims), table.shape[1] - colskip])
    first_asked = 0 if unsupervised else len(dims)
    return Feed(
        values=read_only(table, np.float64),
        first_column=colskip,
        query=np.full(len(ctrl), len(dims), np.int32),
        answer=_KINDS.take(ctrl),
        feedback=_LEARNS.take(ctrl),
        starts=starts,
        group=np.zeros(len(starts) - 1, np.int64),
        n_options=np.full((1, len(dims) + 1), first_unit[-1] - first_unit[first_asked]),
        nominal=np.ones(len(dims) + 1, bool),
        first_unit=first_unit.astype(np.uint32),
        n_shown=len(dims),
        first_asked=first_asked,
        first_taught=first_asked,
        unsupervised=True,
    )


def _result(xtdo: bool, columns: Floats, tuning: Floats, H: Floats, w: Floats) -> dict[str, Floats]:
    return {"xtdo" if xtdo else "probs": columns, "lambda": tuning, "w": w, "cluster": H}


def _read_settings(st: Any, ties: str) -> tuple[Sustain, list[int], int]:
    if not isinstance(st, Mapping):
        raise InputError(f"st must be a dict with the keys {', '.join(_REQUIRED)}, not {st!r}")
    if lacking := [key for key in _REQUIRED if st.get(key) is None]:
        raise InputError(f"st lacks {', '.join(map(repr, lacking))}")
    if unknown := [key for key in st if key not in _REQUIRED + _OPTIONAL]:
        raise InputError(f"st has no key {unknown[0]!r}; it has {', '.join(_REQUIRED + _OPTIONAL)}")
    keys = ("r", "beta", "d", "eta", "tau", "maxcat", "k")
    numbers = {key: _scalar(st[key]) for key in keys if st.get(key) is not None}
    tuning = [check_number("each of lambda", value, 0) for value in _entries(st["lambda"])]
    dims = [check_count("each of dims", value) for value in _entries(st["dims"])]
    if len(tuning) != len(dims) or not dims:
        raise InputError(
            "lambda and dims must each have one entry per dimension, "
            f"and have {len(tuning)} and {len(dims)}"
        )
    colskip = check_count("colskip", _scalar(st["colskip"]))
    return _Padded(ties=ties, lambda_=tuning, **numbers), dims, colskip


def _entries(value: Any) -> list[Any]:
    return np.asarray(value, object).ravel().tolist()


def _scalar(value: Any) -> Any:
    """R has no single numbers, only vectors of length 1."""
    return value.item() if isinstance(value, np.ndarray) and value.size == 1 else value


def _read_trials(tr: Any, encoding: str) -> tuple[Any, Source]:
    """`tr` as an array of numbers, and as it was given."""
    name = "tr"
    if isinstance(tr, str | os.PathLike) or is_several(tr):
        name = source_name(tr)
        tr = without_files(read_table(tr, columns=["ctrl"], encoding=encoding), tr)
    if isinstance(tr, pd.DataFrame) and "ctrl" in tr.columns.tolist()[1:]:
        raise InputError(f"the first column of {name} must be 'ctrl', not {tr.columns[0]!r}")
    try:
        table = tr.to_numpy() if isinstance(tr, pd.DataFrame) else np.asarray(tr)
    except ValueError:
        raise InputError("the rows of tr must all have the same length") from None
    if table.dtype.kind not in "biuf" and table.ndim == 2:
        # The skipped columns may hold text. Elsewhere it becomes NaN, which is then refused.
        cells = pd.DataFrame(tr).apply(pd.to_numeric, errors="coerce")
        table = cells.to_numpy(np.float64, na_value=np.nan)
    if table.shape == (0,):
        table = table.reshape(0, 0)
    if table.ndim != 2:
        raise InputError(f"tr must be a table with one row per trial, not of shape {table.shape}")
    return table, Source(name, tr)


def _read_start(st: Mapping[str, Any], n_units: int) -> tuple[Floats, Floats]:
    """The initial positions and weights. A position of NaN stands for the first stimulus."""
    H, w = _matrix(st, "cluster", n_units), _matrix(st, "w", n_units)
    if H is not None and (H.min() < 0 or H.max() > 1):
        raise InputError("the positions in st['cluster'] must lie from 0 to 1")
    H = np.full((int(w is not None), n_units), np.nan) if H is None else H
    w = np.zeros_like(H) if w is None else w
    if len(w) != len(H):
        raise InputError(f"st['w'] must have one row per cluster, {len(H)}, not {len(w)}")
    return H, w


def _matrix(st: Mapping[str, Any], key: str, n_units: int) -> Floats | None:
    value = st.get(key)
    if value is None or value is pd.NA:
        return None
    expected = (
        f"st[{key!r}] must be None, or finite numbers with a column for each of {n_units} units"
    )
    try:
        matrix: Floats = np.array(np.ma.array(value, float).filled(np.nan), order="C", ndmin=2)
    except (TypeError, ValueError):
        raise InputError(expected) from None
    if matrix.size <= 1 and np.isnan(matrix).all():  # R's NA
        return None
    if matrix.shape[1:] != (n_units,) or not np.isfinite(matrix).all():
        raise InputError(f"{expected}, the label's included; its shape is {matrix.shape}")
    return matrix
