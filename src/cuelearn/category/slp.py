"""catlearn's `slpSUSTAIN`, call for call, on the same kernel as `Sustain`."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.category.models.sustain import Sustain
from cuelearn.category.sustain import engine
from cuelearn.category.sustain.kernel import N_REPORTED, Start, Stimuli
from cuelearn.category.sustain.padded import Source, check_table
from cuelearn.category.sustain.rule import Layout
from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_count, check_number
from cuelearn.core.errors import InputError
from cuelearn.core.random import check_seed
from cuelearn.io.tables import read_table

_REQUIRED = ("r", "beta", "d", "eta", "lambda", "dims", "colskip")
_OPTIONAL = ("tau", "cluster", "w", "maxcat", "k")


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
        st: `r`, `beta`, `d`, `eta` and `tau`; `lambda`, each dimension's initial tuning; `dims`,
            each one's number of units; and `colskip`, the number of columns before the stimulus.
            Optional are `cluster` and `w`, the initial positions and weights (None for R's NA),
            `maxcat` and `k`. `tau` may be left out if no trial has the code 3.
        tr: An array, a DataFrame or the path of a table, with one row per trial: the control
            code, any columns to skip, the stimulus's units, and the label's. The codes are 0
            (learn), 1 (reset, then learn) and 2 (frozen), and 3, 4 and 5 for the same without
            supervision.
        xtdo: Return `xtdo` in place of `probs`.
        ties: Which of equally active clusters wins: `"random"` or `"first"`.
        seed: Of random ties. None takes a fresh one.
        encoding: Of a text file.

    Returns:
        `probs`, trial × response, and the last learner's final `lambda`, `w` and `cluster`. `xtdo`
        is `probs` followed by the winner (from 1), its output, recognition and endorsement.
    """
    model, tuning, dims, colskip = _read_settings(st, ties)
    cells, source = _read_trials(tr, encoding)
    n_inputs = sum(dims)
    table, ctrl, n_codes = check_table(cells, source, colskip, dims)
    if n_codes[3] and st.get("tau") is None:
        raise InputError("st lacks 'tau', which trials with the control code 3 need")
    n_units = max(table.shape[1] - colskip, n_inputs)
    start = _read_start(st, tuning, n_units)
    if not len(table):
        given = ~np.isnan(start.H[:, 0])
        probs = np.zeros((0, (n_units - n_inputs or n_units) + 4 * bool(xtdo)))
        return _result(xtdo, probs, start.tuning[0, 0], start.H[given], start.w[given])

    first = 0 if n_codes[3:].any() else len(dims)
    layout = Layout(
        np.cumsum([0, *dims, n_units - n_inputs], dtype=np.uint32),
        np.zeros(len(dims) + 1, bool),
        len(dims),
        first,
        first,
    )
    resets = (ctrl == 1) | (ctrl == 4)
    resets[0] = True
    starts = np.append(resets.nonzero()[0], len(ctrl))
    stimuli = Stimuli(
        table=engine.read_only(table),
        column=np.arange(colskip, colskip + n_units, dtype=np.uint32),
        level=np.full(n_units, -1),
        ctrl=ctrl,
        query=np.full(len(ctrl), len(dims), np.int32),
        starts=starts,
        n_categories=np.full(len(starts) - 1, n_units - n_inputs),
        order=engine.longest_first(starts),
        ask_all=True,
    )
    settings = model.settings(model.candidates(), 1, check_seed(seed))
    outcome = engine.run_once(stimuli, layout, start, settings, N_REPORTED - 1 if xtdo else 0)
    columns = outcome.probs
    if xtdo:
        columns = np.vstack([columns, outcome.report, model.endorsement(outcome.report[2])])
    return _result(xtdo, columns.T, *outcome.final_state(len(starts) - 2))


def _result(xtdo: bool, columns: Floats, tuning: Floats, H: Floats, w: Floats) -> dict[str, Floats]:
    return {"xtdo" if xtdo else "probs": columns, "lambda": tuning[:-1], "w": w, "cluster": H}


def _read_settings(st: Any, ties: str) -> tuple[Sustain, list[float], list[int], int]:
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
    return (
        Sustain(ties=ties, **numbers),
        tuning,
        dims,
        check_count("colskip", _scalar(st["colskip"])),
    )


def _entries(value: Any) -> list[Any]:
    return np.asarray(value, object).ravel().tolist()


def _scalar(value: Any) -> Any:
    """R has no single numbers, only vectors of length 1."""
    return value.item() if isinstance(value, np.ndarray) and value.size == 1 else value


def _read_trials(tr: Any, encoding: str) -> tuple[Any, Source]:
    """`tr` as an array of numbers, and as it was given."""
    name = "tr"
    if isinstance(tr, str | os.PathLike):
        name, tr = str(tr), read_table(tr, columns=["ctrl"], encoding=encoding)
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


def _read_start(st: Mapping[str, Any], tuning: list[float], n_units: int) -> Start:
    start = engine.fresh_start(np.array([[*tuning, 1.0]]), n_units)
    H, w = _matrix(st, "cluster", n_units), _matrix(st, "w", n_units)
    if H is not None and (H.min() < 0 or H.max() > 1):
        raise InputError("the positions in st['cluster'] must lie from 0 to 1")
    H = start.H if H is None else H
    w = np.zeros_like(H) if w is None else w
    if len(w) != len(H):
        raise InputError(f"st['w'] must have one row per cluster, {len(H)}, not {len(w)}")
    return Start(start.tuning, H, w, np.array([[0, len(H)]]))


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
