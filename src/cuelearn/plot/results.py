"""A model's predictions beside people's answers, from any run or fit."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.plot.inputs import numbered, table


class Pair(NamedTuple):
    """The columns of a prediction and of what people did, and what both measure."""

    predicted: str
    observed: str
    quantity: str


_SHARES = Pair("p_choice", "share", "share of choices")
_CURVES = Pair("accuracy", "observed_accuracy", "accuracy")
_TRIALS = Pair("p_correct", "observed_accuracy", "accuracy")
_PAIRS = [  # the first that a table has is drawn
    _SHARES,
    _CURVES,
    Pair("predicted_rating", "rating", "rating"),
    Pair("p_correct", "accuracy", "accuracy"),
    Pair("perf", "accuracy", "accuracy"),
    Pair("p_correct", "correct", "accuracy"),
]


def as_run(source: Any) -> Any:
    """A fit to trials as a run of the fitted model, lapses included. Others are left alone."""
    if not _is_fit(source) or not hasattr(source.task.problem.data, "roles"):
        return source
    from cuelearn.trials.running import run

    fitted = source.task.problem.at(source.params)
    lapse = pd.DataFrame({"lapse": [fitted.lapse]}) if fitted.has_lapse else None
    return run(source.model, fitted.data, params=lapse, n_sim=fitted.n_sim, seed=fitted.seed)


def is_rated(source: Any) -> bool:
    return getattr(getattr(source, "data", None), "rated", False) is True


def design_groups(run: Any) -> list[str]:
    """The column that names a design's groups, if it has several. A mean over them says nothing."""
    learners = run.data.coding.learners
    return ["group"] if "group" in learners and learners["group"].nunique() > 1 else []


def paired(source: Any, needed: list[str], detail: bool) -> tuple[pd.DataFrame, Pair | None]:
    """The table of a result, and the pair of its columns to draw, if it has one.

    With `detail`, a run's table of trials is not replaced by that of its means.
    """
    source = as_run(source)
    if hasattr(getattr(source, "data", None), "roles"):
        return _of_trials(source, needed, detail)
    names = dict.fromkeys(name for pair in _PAIRS for name in pair[:2])
    frame = table(source.predict() if _is_fit(source) else source, needed, list(names))
    if {"p_response", "p_correct", "correct"} <= set(frame):  # any `accuracy` is the user's own
        return frame, _PAIRS[-1]
    return frame, next((pair for pair in _PAIRS if set(pair[:2]) <= set(frame)), None)


def _is_fit(source: Any) -> bool:
    return not isinstance(source, pd.DataFrame) and hasattr(source, "task")


def _of_trials(run: Any, needed: list[str], detail: bool) -> tuple[pd.DataFrame, Pair | None]:
    data, pair = run.data, None
    if data.curves and data.curves.choices is not None and not detail:
        return table(run.shares(), needed), _SHARES
    if data.curves and not detail:
        means = run.curve(list(dict.fromkeys([*data.curves.by, *needed])))
        return table(means, needed), _CURVES
    frame = numbered(run, None)[0]
    if is_rated(run):
        pair = Pair("predicted_rating", "observed_rating", "rating")
    elif "observed_accuracy" in frame:
        pair = _TRIALS
    elif data.roles.response and data.categories:  # no answer is right, so every choice counts
        said = data.coded.response
        asked = (said >= 0) & (data.coded.query == len(data.roles.dimensions))
        chosen = data.coding.offered[data.coding.group[data.learner], np.where(asked, said, 0)]
        chosen = data.in_table_order(np.where(asked, chosen, np.nan))
        shares = [
            frame.assign(choice=c, p_choice=frame[f"p_{c}"], share=(chosen == k) + 0 * chosen)
            for k, c in enumerate(data.categories)
        ]
        frame, pair = pd.concat(shares), _SHARES
    return table(frame, needed), pair
